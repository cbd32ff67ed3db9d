"""Reads any table cell by cell, and hands the engine a clean copy."""

from __future__ import annotations

import csv
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from headings import column_names, unsure_names
from kinds import Kind
from source import Column, Source, csv_rows, literal
from summaries import lines_to_skip
from table import Table

_CLEAN_FILE = r"delim = ',', new_line = '\r\n', max_line_size = 30000000, buffer_size = 32000000"


def load(table: Table) -> Source:
    used, skipped = table.used_columns(), lines_to_skip(table)

    def cells(index: int) -> Iterator[str]:
        return (row.cell(index) for row in table.rows() if row.line not in skipped)

    kinds = {index: Kind(table.job.parameters, partial(cells, index), table.names[index]) for index in used}
    for row in table.checked_rows():
        if row.line not in skipped:
            for index, kind in kinds.items():
                kind.add(row.cells[index], row.line)

    spellers = [(index, kind.speller()) for index, kind in kinds.items()]
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", suffix=".csv", delete=False) as clean:
        # The line comes first, since the engine would drop a row that has no value at all.
        rows = (row for row in table.rows() if row.line not in skipped)
        csv.writer(clean).writerows([row.line, *[spell(row.cell(i)) for i, spell in spellers]] for row in rows)

    columns = []
    for position, (name, (index, kind)) in enumerate(zip(column_names(table, used), kinds.items(), strict=True), 1):
        doubt = ""
        if kind.doubt and (kind.holds_numbers or kind.holds_dates):
            doubt = f"{table.label}: In column {index + 1}, {kind.doubt.removeprefix('in ')}."
        _remark_on_text(table, index, kind)
        value = f"error({literal(doubt)})" if doubt else f"c{position}"
        unit = next(iter(kind.currencies), "") if kind.holds_numbers else ""
        columns.append(Column(name, kind.type, f"CAST({value} AS {kind.type})", unit, doubt))
    path = Path(clean.name)
    return Source(
        path,
        csv_rows(path, len(used) + 1, _CLEAN_FILE),
        columns,
        unsure_names(table, [column.name for column in columns]),
    )


def _remark_on_text(table: Table, index: int, kind: Kind) -> None:
    if kind.type != "VARCHAR":
        return
    if kind.holds_numbers or kind.holds_dates:
        figures, cast = ("numbers", "DECIMAL(18,4)") if kind.holds_numbers else ("dates", "DATE")
        cause = f"column {index + 1} is text, since not all its cells are {figures}; TRY_CAST to {cast} reads the rest"
        table.remark(cause, kind.first_text_line)
    elif len(kind.units) > 1 and kind.number_count > kind.text_count:
        table.remark(f"column {index + 1} is text, since its numbers are in several currencies or units")
