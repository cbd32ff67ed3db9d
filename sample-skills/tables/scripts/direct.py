"""Lets the engine read a large, regular CSV file itself, at its own speed.

The types come from the file's first and last rows. A cell that is spelled otherwise than those, or a row that may be no
data, fails the query, which is then run again on the careful reader's copy.
"""

from __future__ import annotations

import io
import re
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

import labels
from figures import parse_number
from headings import column_names, unsure_names
from kinds import Kind
from layout import Row, read_rows
from outcome import Refusal
from source import Column, Source, csv_rows, literal, quoted
from summaries import has_label, is_dated
from table import Table

_SMALLEST_FILE = 2**18
_FIRST_ROWS = 100
_LAST_BYTES = 2**13
_BALANCE_WORDS = "balance|saldo|solde|kontostand|(anfangs|end)bestand|(brought|carried) forward"
_IRREGULAR = "error('irregular')"
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y")
_FORMATS = [day + time for day in _DAYS for time in ("", " %H:%M:%S", "T%H:%M:%S", " %H:%M")]


def load(table: Table, path: Path) -> Source | None:
    if path.stat().st_size < _SMALLEST_FILE or not table.header_line or table.job.parameters.get("skip_lines"):
        return None
    if not all(table.headings) or any("\n" in heading for heading in table.headings):
        return None
    rows = _first_and_last_rows(table, path)
    if not rows or any(len(row.cells) != len(table.headings) or row.misquoted for row in rows):
        return None
    is_total = any(map(labels.TOTAL.fullmatch, rows[-1].cells)) and not is_dated(rows[-1])
    total = rows.pop() if is_total and table.job.parameters.get("totals_rows") != "keep_all" else None
    samples = list(zip(*(row.cells for row in rows), strict=True))
    filled = [index for index, cells in enumerate(samples) if all(cells[:-1])]
    if not filled or not all(map(rows[-1].cell, filled)) or _could_be_a_sum(rows[-1], samples):
        return None
    if any(map(has_label, rows)):
        return None

    columns, totals = [], []
    for index, name in enumerate(column_names(table, list(range(len(samples))))):
        kind = Kind(table.job.parameters, samples[index].__iter__, table.names[index])
        for cell in samples[index]:
            kind.add(cell, 0)
        value = _value(f"c{index}", kind, [cell for cell in samples[index] if cell])
        columns.append(Column(name, kind.type, f"CAST(CASE WHEN c{index} IS NOT NULL THEN {value} END AS {kind.type})"))
        if total and columns[-1].is_number and (stated := parse_number(total.cells[index])):
            totals.append(f"sum({quoted(name)}) = {stated.value:f}")

    guard = f"WHEN {_irregular_row(table, columns, samples)} THEN {_IRREGULAR} ELSE true"
    check = ""
    if total:
        index = next(index for index, cell in enumerate(total.cells) if labels.TOTAL.fullmatch(cell))
        guard = f"WHEN c{index} = {literal(total.cells[index])} THEN false {guard}"
        check = f"CASE WHEN {' OR '.join(totals) or 'false'} THEN 1 ELSE {_IRREGULAR} END"
        table.remark("the last row was skipped as a total; `totals_rows` can keep it")
    table.remark_on_titles()
    with path.open("rb") as file:
        line_end = r"\r\n" if file.readline(_LAST_BYTES).endswith(b"\r\n") else r"\n"
    options = f"delim = {literal(table.separator)}, skip = {table.header_line}, new_line = '{line_end}'"
    rows_sql = f"{csv_rows(path, len(samples), options)} WHERE CASE {guard} END"
    return Source(path, rows_sql, columns, unsure_names(table, [column.name for column in columns]), check)


def _could_be_a_sum(last: Row, samples: list[tuple[str, ...]]) -> bool:
    """A total with an unknown label has no date, and a number far beyond those of other rows."""
    for cell, cells in zip(last.cells, samples, strict=True) if not is_dated(last) else ():
        sizes = [abs(number.value) for number in map(parse_number, cells[:-1]) if number]
        if (number := parse_number(cell)) and sizes and abs(number.value) > 2 * max(sizes):
            return True
    return False


def _irregular_row(table: Table, columns: list[Column], samples: list[tuple[str, ...]]) -> str:
    """The SQL test for a row that may be no data, and would spoil even a count.

    Blank rows, notes and most totals have a gap where the sample has none. A search for labels is slow, so it is kept
    to the column whose texts vary most, and in a table without dates also the first.
    """
    filled = [index for index, cells in enumerate(samples) if all(cells)]
    tests = [f"c{index} IS NULL" for index in filled]
    tests.append(f"c{filled[-1]} = {literal(table.headings[filled[-1]])}")
    dated = [index for index in filled if columns[index].type in ("DATE", "TIMESTAMP")][:1]
    tests += [f"c{index} >= ':'" for index in dated]
    texts = [index for index, column in enumerate(columns) if column.type == "VARCHAR"]
    searched = sorted(texts, key=lambda index: -len(set(samples[index])))[:1] + ([] if dated else [0])
    # A row with a date may name a supplier such as Total Energies.
    total = rf"^\s*{labels.TOTAL.pattern}\s*$" if dated else rf"\b{labels.TOTAL.pattern}\b|ergebnis|bertrag"
    tests += [f"regexp_matches(c{index}, {literal(f'(?i){total}|{_BALANCE_WORDS}')})" for index in set(searched)]
    return " OR ".join(tests)


def _first_and_last_rows(table: Table, path: Path) -> list[Row]:
    with path.open("rb") as file:
        file.seek(-_LAST_BYTES, io.SEEK_END)
        end = io.StringIO(file.read().decode(errors="ignore"), newline="")
    # The end may start inside a cell of several lines, and then looks damaged.
    with suppress(Refusal):
        last = list(read_rows(end, table.separator, first_line=2))
        return [*islice(table.rows(), _FIRST_ROWS), *last] if last else []
    return []


def _value(cell: str, kind: Kind, sample: list[str]) -> str:
    if kind.doubt or not sample:
        return _IRREGULAR
    if kind.type == "VARCHAR":
        if kind.holds_numbers or kind.holds_dates:
            return _IRREGULAR
        # Only a cell that starts with a space, a sign or a rare letter, or ends in a space, can need cleaning.
        cleaned = rf"nullif(regexp_replace({cell}, '^[\s\pZ]*(?:''([-=+@]))?|[\s\pZ]+$', '\1', 'g'), '')"
        ends = " OR ".join(f"ends_with({cell}, {literal(space)})" for space in " \t\n\u00a0\u3000")
        is_untidy = f"{cell} < '(' OR {cell} >= chr(160) OR {ends}"
        return f"CASE WHEN {is_untidy} THEN {cleaned} ELSE {cell} END"
    if kind.holds_dates:
        shaped = [each for each in _FORMATS if _shape(datetime(2000, 1, 1).strftime(each)) == _shape(sample[0])]
        formats = [each for each in shaped if all(_reads_alike(each, text, kind) for text in set(sample))]
        if len(formats) != 1:
            return _IRREGULAR
        # The length tells 01.02.24 from 01.02.2024, which the format alone would not.
        size = len(sample[0])
        return f"CASE WHEN strlen({cell}) = {size} THEN strptime({cell}, {literal(formats[0])}) ELSE {_IRREGULAR} END"
    if not kind.decimals or len(marks := kind.marks - {""}) != 1:
        return f"CASE WHEN regexp_full_match({cell}, '-?(0|[1-9][0-9]{{0,8}})') THEN {cell} ELSE {_IRREGULAR} END"
    mark = marks.pop()
    group = "," if mark == "." else "."
    whole = f"0|[1-9][0-9]{{0,11}}|[1-9][0-9]{{0,2}}([{group}][0-9]{{3}}){{1,3}}"
    fits = f"regexp_full_match({cell}, '[-+]?({whole})([{mark}][0-9]{{1,{kind.decimals}}})?')"
    plain = f"replace({cell}, '{group}', '')" if any(group in each for each in sample) else cell
    plain = plain if mark == "." else f"replace(replace({cell}, '.', ''), ',', '.')"
    # With all its decimals, a cell needs no pattern, which is slow. The cast fails if the rest is no number.
    is_usual = f"{cell} LIKE '%{mark}{'_' * kind.decimals}'"
    return f"CASE WHEN {is_usual} THEN {plain} WHEN {fits} THEN {plain} ELSE {_IRREGULAR} END"


def _shape(cell: str) -> str:
    return re.sub("[0-9]", "0", cell)


def _reads_alike(date_format: str, cell: str, kind: Kind) -> bool:
    try:
        return datetime.strptime(cell, date_format).date() == kind.dates.read(cell)
    except ValueError:
        return False
