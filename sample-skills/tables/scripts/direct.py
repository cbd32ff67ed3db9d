"""Lets the engine read a large, regular CSV file itself, at its own speed.

The types come from the file's first and last rows. A cell that is spelled otherwise than those fails the query, which
is then run again on the careful reader's copy. So the two ways give the same result.
"""

from __future__ import annotations

import io
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path

import duckdb
import labels
from figures import parse_number
from headings import are_surely_headings, column_names
from kinds import Kind
from layout import Row, read_rows
from outcome import Refusal
from source import Column, Source, csv_rows, literal, quoted
from summaries import has_label, is_dated
from table import Table

_SMALLEST_FILE = 2**18
_FIRST_ROWS = 300
_LAST_BYTES = 2**14
_WHOLE_LINES = r"columns = {line: 'VARCHAR'}, header = false, delim = e'\x01', quote = '', escape = ''"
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
    with path.open("rb") as file:
        line_end = r"\r\n" if file.readline(_LAST_BYTES).endswith(b"\r\n") else r"\n"
    options = f"skip = {table.header_line}, new_line = '{line_end}'"
    if _count_labelled_rows(table, path, options) != bool(total):
        return None

    columns, totals = [], []
    for index, name in enumerate(column_names(table, list(range(len(samples))))):
        kind = Kind(table.job.parameters, samples[index].__iter__)
        for cell in samples[index]:
            kind.add(cell, 0)
        value = _value(f"c{index}", kind, [cell for cell in samples[index] if cell])
        columns.append(Column(name, kind.type, f"CAST(CASE WHEN c{index} IS NOT NULL THEN {value} END AS {kind.type})"))
        if total and columns[-1].is_number and (stated := parse_number(total.cells[index])):
            totals.append(f"sum({quoted(name)}) = {stated.value:f}")

    # A blank row, a note or a repeat of the header would spoil even a count.
    key, heading = f"c{filled[-1]}", literal(table.headings[filled[-1]])
    guard = f"WHEN {key} IS NULL OR ends_with({key}, {heading}) THEN {_IRREGULAR} ELSE true"
    check = ""
    if total:
        index = next(index for index, cell in enumerate(total.cells) if labels.TOTAL.fullmatch(cell))
        guard = f"WHEN c{index} = {literal(total.cells[index])} THEN false {guard}"
        check = f"CASE WHEN {' OR '.join(totals) or 'false'} THEN 1 ELSE {_IRREGULAR} END"
        table.remark("the last row was skipped as a total; `totals_rows` can keep it")
    for title in table.above:
        table.remark("skipped as a title above the header", title.line)
    options += f", delim = {literal(table.separator)}"
    rows_sql = f"{csv_rows(path, len(samples), options)} WHERE CASE {guard} END"
    return Source(path, rows_sql, columns, are_surely_headings(table), check)


def _could_be_a_sum(last: Row, samples: list[tuple[str, ...]]) -> bool:
    """A total with an unknown label has no date, and a number far beyond those of other rows."""
    for cell, cells in zip(last.cells, samples, strict=True) if not is_dated(last) else ():
        sizes = [abs(number.value) for number in map(parse_number, cells[:-1]) if number]
        if (number := parse_number(cell)) and sizes and abs(number.value) > 2 * max(sizes):
            return True
    return False


def _count_labelled_rows(table: Table, path: Path, options: str) -> int:
    """Those labelled like a total or a balance, up to two. The engine finds the lines that are worth parsing."""
    rows = f"read_csv({literal(path)}, auto_detect = false, {options}, {_WHOLE_LINES})"
    try:
        with duckdb.connect() as connection:
            lines = connection.sql(f"FROM {rows} WHERE regexp_matches(line, '(?i){labels.ANY_WORD.pattern}')")
            parsed = (row for (line,) in lines.iter_rows() for row in read_rows([line], table.separator))
            return len(list(islice(filter(has_label, parsed), 2)))
    except duckdb.Error:
        return 2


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
        # Only a cell that starts with a space or a sign, or ends in a space, can need cleaning.
        cleaned = rf"nullif(regexp_replace({cell}, '^[\s\pZ]*(?:''([-=+@]))?|[\s\pZ]+$', '\1', 'g'), '')"
        is_untidy = f"{cell} < '(' OR {cell} <> trim({cell}) OR ends_with({cell}, chr(9)) OR ends_with({cell}, chr(10))"
        return f"CASE WHEN {is_untidy} THEN {cleaned} ELSE {cell} END"
    if kind.holds_dates:
        formats = [each for each in _FORMATS if all(_reads_alike(each, text, kind) for text in sample[::10])]
        if len(formats) != 1:
            return _IRREGULAR
        # The length tells 01.02.24 from 01.02.2024, which the format alone would not.
        size = len(datetime(2000, 1, 1).strftime(formats[0]))
        return f"CASE WHEN strlen({cell}) = {size} THEN strptime({cell}, {literal(formats[0])}) ELSE {_IRREGULAR} END"
    pattern, plain = "-?(0|[1-9][0-9]{0,8})", cell
    if kind.decimals and len(marks := kind.marks - {""}) == 1:
        mark = marks.pop()
        group = "," if mark == "." else "."
        whole = f"0|[1-9][0-9]{{0,11}}|[1-9][0-9]{{0,2}}([{group}][0-9]{{3}}){{1,3}}"
        pattern = f"[-+]?({whole})([{mark}][0-9]{{1,{kind.decimals}}})?"
        plain = (
            f"replace(replace({cell}, '{group}', ''), '{mark}', '.')" if mark == "," else f"replace({cell}, ',', '')"
        )
    return f"CASE WHEN regexp_full_match({cell}, '{pattern}') THEN {plain} ELSE {_IRREGULAR} END"


def _reads_alike(date_format: str, cell: str, kind: Kind) -> bool:
    try:
        return datetime.strptime(cell, date_format).date() == kind.dates.read(cell)
    except ValueError:
        return False
