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
    return bool(labels.ANY_WORD.search(" ".join(row.cells).lower())) and any(
        labels.MAYBE_TOTAL.fullmatch(cell) or labels.BALANCE.fullmatch(cell) for cell in row.cells
    )


def lines_to_skip(table: Table) -> set[int]:
    choice = table.job.parameters.get("totals_rows")
    if choice == "keep":
        return set()
    candidates, skipped, first, last = {}, set(), None, None
    for row in table.rows():
        if first and _is_note(row, first):
            table.remark("skipped as a note", row.line)
            skipped.add(row.line)
            continue
        first, last = first or row, row
        if has_label(row):
            candidates[row.line] = row
    if not first or not last:
        return skipped
    # A total may have no label, or one in another language.
    candidates[last.line] = last
    sums = _Sums(table, {index for row in candidates.values() for index, c in enumerate(row.cells) if parse_number(c)})
    for row in table.rows():
        if row.line in skipped:
            continue
        verdict = _is_summary(row, first, sums) if row.line in candidates else False
        if verdict is None and not choice:
            raise Refusal(f"Line {row.line} may be a totals row. Ask the user, then set `totals_rows` to skip or keep.")
        if verdict is False:
            sums.add(row)
        else:
            table.remark("skipped as a total or a balance; `totals_rows` can keep it", row.line)
            skipped.add(row.line)
            sums.start_group()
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
    is_dated = any(readings(cell) and not parse_number(cell) for cell in row.cells)
    has_gaps = any(cell and not row.cell(index) for index, cell in enumerate(first.cells))
    adds_up = sums.is_matched_by(row)
    if any(map(labels.BALANCE.fullmatch, row.cells)):
        return True if is_dated or has_gaps else None
    if any(map(labels.TOTAL.fullmatch, row.cells)):
        # With a date and no gaps, this is the petrol station.
        if is_dated and not has_gaps:
            return None if adds_up and sums.rows > 1 else False
        return True if adds_up else None
    if is_dated:
        return False
    if has_label(row):
        return (True if has_gaps or sums.rows > 1 else None) if adds_up else None if has_gaps else False
    if not adds_up or sums.rows < 2:
        return False
    has_only_numbers = all(parse_number(cell) for cell in row.cells if cell)
    return True if has_gaps and has_only_numbers else None if has_gaps or sums.rows > 3 else False


class _Sums:
    """Of some columns, over all rows so far and over those since the last total."""

    def __init__(self, table: Table, columns: set[int]) -> None:
        mark = table.job.parameters.get("decimal_mark")
        self._numbers = {index: Numbers(mark, partial(table.cells, index)) for index in columns}
        self._all: defaultdict[int, Decimal] = defaultdict(Decimal)
        self._before_group: dict[int, Decimal] = {}
        self.rows = 0

    def _values(self, row: Row) -> dict[int, Decimal]:
        values = {}
        for index, numbers in self._numbers.items():
            with suppress(Ambiguous):
                if number := numbers.read(row.cell(index)):
                    values[index] = number.value
        return values

    def add(self, row: Row) -> None:
        self.rows += 1
        for index, value in self._values(row).items():
            self._all[index] += value

    def start_group(self) -> None:
        self._before_group = dict(self._all)

    def is_matched_by(self, row: Row) -> bool:
        """A total of rounded figures may be a cent off."""
        return any(
            value and abs(value - total) <= Decimal("0.01")
            for index, value in self._values(row).items()
            for total in (self._all[index], self._all[index] - self._before_group.get(index, 0))
        )
