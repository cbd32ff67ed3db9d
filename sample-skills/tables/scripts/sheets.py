"""The tables in a call's files: one for a CSV or Parquet file, and one for each sheet of a workbook that has cells."""

from __future__ import annotations

import copy
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from figures import Exact
from layout import ROWS_SEARCHED, Row, find_header
from outcome import Input, Job, Refusal
from table import Table, open_csv

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Sheet(NamedTuple):
    # Its name in SQL: t1 for the first file, and t1_2 for that file's second sheet.
    name: str
    file: Input
    cells: CalamineSheet | None = None

    @property
    def is_parquet(self) -> bool:
        return self.file.path.suffix.lower() == ".parquet"

    def open(self, job: Job) -> Table:
        lines = _header_lines(job)
        line = lines.get(self.name, lines.get(""))
        job = copy.copy(job)
        job.parameters = job.parameters | {"header_line": None if line is None else int(line)}
        if self.cells is None:
            return open_csv(job, self.file)
        head = list(islice(self._rows(1), ROWS_SEARCHED))
        header_line = find_header(head) if line is None else int(line)
        return Table(job, self.file.label, self._rows, header_line, [row for row in head if row.line < header_line])

    def _rows(self, first_line: int) -> Iterator[Row]:
        if self.cells is None:
            return
        # A label that is merged over several rows is that of each. A number is not, or it would count several times.
        left = (self.cells.start or (0, 0))[1]
        merged: defaultdict[int, list[int]] = defaultdict(list)
        ranges = self.cells.merged_cell_ranges if _tells_merges(self.file) else []
        for (top, column), (bottom, _) in ranges:
            for line in range(top + 2, min(bottom, self.cells.total_height) + 2):
                merged[line].append(column - left)
        above: list[str] = []
        # The rows start with the sheet's first, even if it is empty, so a line is the row's number in the workbook.
        rows: Iterator[Iterable[object]] = self.cells.iter_rows(preserve_errors=True)
        for line, values in enumerate(rows, 1):
            cells = [_written(value) for value in values]
            for index in merged.get(line, []) if any(cells) else []:
                if 0 <= index < len(above) and not isinstance(above[index], Exact):
                    cells[index] = above[index]
            if any(cells):
                above = cells
                if line >= first_line:
                    yield Row(line, cells)


def _tells_merges(file: Input) -> bool:
    """The reader does not tell which cells of an OpenDocument file are merged."""
    return file.path.suffix.lower() != ".ods"


def sheets_of(job: Job) -> list[Sheet]:
    sheets = []
    for number, file in enumerate(job.inputs, 1):
        found: list[CalamineSheet | None] = [None]
        if file.path.suffix.lower() in _WORKBOOKS:
            found = list(_workbook_sheets(file, f"t{number}"))
        for position, cells in enumerate(found, 1):
            name = f"t{number}" if position == 1 else f"t{number}_{position}"
            sheets.append(Sheet(name, file._replace(label=name), cells))
    job.input_names = {sheet.name for sheet in sheets}
    if _header_lines(job).keys() - job.input_names - {""}:
        raise Refusal("`header_line` names a table that is not among the inputs. `describe` lists their names.")
    return sheets


def _header_lines(job: Job) -> dict[str, str]:
    """By table. `header_line` is a list such as "t1=3, t2=0", or one number for all, which has an empty name."""
    return dict(re.findall(r"(?:(t[0-9_]+) *= *)?([0-9]+)", job.parameters.get("header_line", "")))


def _workbook_sheets(file: Input, name: str) -> list[CalamineSheet]:
    import python_calamine as calamine

    try:
        book = calamine.load_workbook(file.path)
        titles = [each.name for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
        loaded = (book.get_sheet_by_name(title, load_merged_cells=_tells_merges(file)) for title in titles)
        sheets = [sheet for sheet in loaded if sheet.height]
    except calamine.PasswordError:
        raise Refusal(f"{name}: The workbook has a password. Ask the user for a copy without one.") from None
    except calamine.CalamineError:
        raise Refusal(f"{name}: The file is damaged, or not the kind of workbook that its name says.") from None
    if not sheets:
        raise Refusal(f"{name}: The workbook is empty.")
    return sheets


def _written(value: object) -> str:
    """A workbook's cell in a spelling that has only one reading."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        # A spreadsheet shows 15 digits, and what lies beyond them is the noise of binary fractions.
        return Exact(f"{Decimal(f'{value:.15g}') + 0:f}")
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    # What is left is an error such as #DIV/0!, which must not pass for an empty cell.
    return value.isoformat() if isinstance(value, date | time) else str(getattr(value, "value", ""))
