"""Finds the rows that are no data: totals, balances and notes. Left in, they would double a sum."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from decimal import Decimal
from functools import partial

import labels
from dates import readings
from figures import Ambiguous, Numbers, parse_number
from layout import Row, is_figure
from outcome import Refusal
from table import Table


def has_label(row: Row) -> bool:
    if not labels.may_have_label(row.cells):
        return False
    if any(map(labels.may_name_a_total_or_balance, row.cells)):
        return True
    return any(labels.MAYBE_TOTAL.fullmatch(c) or c.lower() == "übertrag" for c in row.cells) and not is_dated(row)


def is_dated(row: Row) -> bool:
    return any(readings(cell) and not parse_number(cell) for cell in row.cells)


def lines_to_skip(table: Table) -> set[int]:
    choice = table.job.parameters.get("totals_rows")
    first = last = next(table.rows(), None)
    if choice == "keep_all" or not first or not last:
        return set()
    filled = [index for index, cell in enumerate(first.cells) if cell]
    candidates: set[int] = set()
    columns: set[int] = set()
    skipped = set()

    def consider(row: Row) -> None:
        candidates.add(row.line)
        columns.update(index for index, cell in enumerate(row.cells) if parse_number(cell))

    for row in table.rows():
        # A total may have no label, or one in another language. It then has gaps, or comes last.
        has_gaps = not all(map(row.cell, filled))
        if has_gaps and _is_note(row, first):
            table.remark("skipped as a note", row.line)
            skipped.add(row.line)
            continue
        last = row
        if has_label(row) or (has_gaps and not is_dated(row)):
            consider(row)
    if not is_dated(last):
        consider(last)
    sums = _Sums(table, columns)
    for row in table.rows() if candidates else ():
        if row.line in skipped:
            continue
        verdict = _is_summary(row, first, sums) if row.line in candidates else False
        if verdict is None and not choice:
            raise Refusal(
                f"Line {row.line} may be a total or a balance. Ask the user, then set `totals_rows` to skip or keep, "
                "or put such lines into `skip_lines`."
            )
        if verdict or (verdict is None and choice == "skip"):
            table.remark("skipped as a total or a balance; `totals_rows` can keep it", row.line)
            skipped.add(row.line)
            sums.start_group()
        else:
            sums.add(row)
    return skipped


def _is_note(row: Row, first: Row) -> bool:
    """One cell of words, in a column that has figures."""
    if len(first.cells) < 3 or any(row.cells[1:]) or not any(first.cells[1:]):
        return False
    return is_figure(first.cells[0]) and not is_figure(row.cells[0]) and " " in row.cells[0]


def _is_summary(row: Row, first: Row, sums: _Sums) -> bool | None:
    """`None` if only the user can tell."""
    if not any(map(parse_number, row.cells)):
        return False
    dated = is_dated(row)
    has_gaps = any(cell and not row.cell(index) for index, cell in enumerate(first.cells))
    rows_summed = sums.rows_matched_by(row)
    if any(map(labels.BALANCE.fullmatch, row.cells)):
        return True if dated or has_gaps else None
    if any(labels.may_name_a_balance(cell) or (cell.lower() == "übertrag" and not dated) for cell in row.cells):
        return None
    if any(map(labels.TOTAL.fullmatch, row.cells)):
        # With a date and no gaps, this is the petrol station.
        if dated and not has_gaps:
            return None if rows_summed > 1 else False
        return True if rows_summed else None
    if has_label(row):
        if not rows_summed:
            return None if has_gaps else False
        return True if has_gaps or rows_summed > 1 else None
    if rows_summed < 2:
        return False
    has_only_numbers = all(parse_number(cell) for cell in row.cells if cell)
    return True if has_gaps and has_only_numbers else None if has_gaps or rows_summed > 3 else False


class _Sums:
    """Of some columns, over all rows so far and over those since the last total."""

    def __init__(self, table: Table, columns: set[int]) -> None:
        mark = table.job.parameters.get("decimal_mark")
        self._numbers = {index: Numbers(mark, partial(table.cells, index)) for index in columns}
        self._all: defaultdict[int, Decimal] = defaultdict(Decimal)
        self._before_group: dict[int, Decimal] = {}
        self._rows = self._rows_before_group = 0

    def _values(self, row: Row) -> dict[int, Decimal]:
        values = {}
        for index, numbers in self._numbers.items():
            with suppress(Ambiguous):
                if number := numbers.read(row.cell(index)):
                    values[index] = number.value
        return values

    def add(self, row: Row) -> None:
        self._rows += 1
        for index, value in self._values(row).items():
            self._all[index] += value

    def start_group(self) -> None:
        self._before_group, self._rows_before_group = dict(self._all), self._rows

    def rows_matched_by(self, row: Row) -> int:
        """How many rows it is the sum of, or 0. A total of rounded figures may be a cent off."""
        for before, rows in (({}, self._rows), (self._before_group, self._rows - self._rows_before_group)):
            for index, value in self._values(row).items():
                if value and abs(value - self._all[index] + before.get(index, 0)) <= Decimal("0.01"):
                    return rows
        return 0
