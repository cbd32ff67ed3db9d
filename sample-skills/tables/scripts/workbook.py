"""Writes a query's rows as an Excel workbook, with numbers as numbers, dates as dates, and text as text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import xlsxwriter  # type: ignore[import-untyped]
from outcome import Refusal
from source import is_number_type

# Excel's own limits.
_MAX_ROWS = 1_048_575
_MAX_CHARACTERS = 32_767
_MAX_DIGITS = 15
_NUMBER = re.compile(r"-?([0-9]+)(?:\.([0-9]+))?(?:e[-+][0-9]+)?")
_DATE_FORMATS = {"DATE": "yyyy-mm-dd", "TIMESTAMP": "yyyy-mm-dd hh:mm:ss"}
_DATE = re.compile(r"(?:19[1-9][0-9]|2[0-9]{3})-.*")


def write(path: Path, headings: list[str], types: list[str], rows: Iterable[Sequence[str]]) -> int:
    """Returns the number of rows."""
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet, bold = book.add_worksheet("Result"), book.add_format({"bold": True})
        dates = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _DATE_FORMATS.items()}
        cents = book.add_format({"num_format": "#,##0.00"})
        are_numbers = list(map(is_number_type, types))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(headings) - 1, 20)
        for column, heading in enumerate(headings):
            sheet.write_string(0, column, _text(heading), bold)
        count = 0
        for count, row in enumerate(rows, 1):
            if count > _MAX_ROWS:
                raise Refusal(f"A workbook holds only {_MAX_ROWS} rows. Set `format` to csv.")
            for column, cell in enumerate(row):
                number = _NUMBER.fullmatch(cell) if are_numbers[column] else None
                if number and len(number[1]) <= _MAX_DIGITS:
                    sheet.write_number(count, column, float(cell), cents if len(number[2] or "") == 2 else None)
                elif types[column] in dates and _DATE.fullmatch(cell):
                    sheet.write_datetime(count, column, datetime.fromisoformat(cell), dates[types[column]])
                elif cell:
                    sheet.write_string(count, column, _text(cell))
    return count


def _text(cell: str) -> str:
    if len(cell) >= _MAX_CHARACTERS:
        raise Refusal(f"A cell of a workbook holds only {_MAX_CHARACTERS} characters. Set `format` to csv.")
    # write_string() makes no formula or link. It does take <r>...</r> for its own markup.
    return f" {cell}" if cell.startswith("<r>") else cell
