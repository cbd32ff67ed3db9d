"""A file's bytes as a header and rows, each row with the line on which an editor shows its start."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import accounts
import columns
from problems import Refusal

_SEPARATORS = ",;\t|"
_DECLARED_SEPARATOR = re.compile(r'"?sep=([^\w\s"])', re.IGNORECASE)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_LINES_SEARCHED = 100
# A heading that is wrapped in its spreadsheet cell spans lines.
_HEADER_LINES = 10
_LONGEST_HEADER = 50_000

# The input's size is the limit; the module's own would pass for a quoting fault.
csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    line: int
    cells: list[str]
    misquoted: bool = False


@dataclass(frozen=True)
class Table:
    separator: str
    above: list[Row]
    header: Row
    body: str
    body_line: int

    def rows(self) -> Iterator[Row]:
        """The rows below the header, without blank ones and drawn rules."""
        reader = csv.reader(_lines(self.body), delimiter=self.separator, skipinitialspace=True, strict=True)
        while True:
            before = reader.line_num
            line = self.body_line + before
            try:
                cells = next(reader, None)
            except csv.Error:
                if reader.line_num > before + 1:
                    raise _open_quote(line) from None
                yield Row(line, [], misquoted=True)
                continue
            if cells is None:
                return
            if reader.line_num > before + 1 and any(map(self._swallowed_a_row, cells)):
                raise _open_quote(line)
            if any(map(_LETTER_OR_DIGIT.search, cells)):
                yield Row(line, _trimmed(cells))

    def _swallowed_a_row(self, cell: str) -> bool:
        """Two stray quotes make valid CSV of the rows between them."""
        if self.separator not in cell:
            return False
        return any(map(accounts.looks_like_iban, re.split(f"[\r\n{re.escape(self.separator)}]", cell)))


def read_table(data: bytes, encoding: str) -> Table:
    text = _decode(data, encoding)
    if not text.strip():
        raise Refusal("The file is empty.")
    declared = _DECLARED_SEPARATOR.match(text)
    separators = (declared[1] if declared else "") + _SEPARATORS
    stream = _lines(text)
    lines = [stream.readline() for _ in range(_LINES_SEARCHED + _HEADER_LINES)]
    nearest_line, nearest_missing = 0, list(columns.REQUIRED)
    for start in range(_LINES_SEARCHED):
        for separator in separators:
            cells, length = _first_row(lines[start : start + _HEADER_LINES], separator)
            missing = columns.missing_roles(cells)
            if not missing:
                above = [Row(n + 1, _first_row([lines[n]], separator)[0]) for n in range(start)]
                body = text[sum(map(len, lines[: start + length])) :]
                return Table(separator, above, Row(start + 1, cells), body, start + length + 1)
            if len(missing) < len(nearest_missing):
                nearest_line, nearest_missing = start + 1, missing
    nearest = f" Line {nearest_line} comes closest, but lacks: {', '.join(nearest_missing)}."
    raise Refusal(
        f"No header row in the first {_LINES_SEARCHED} lines.{nearest if nearest_line else ''} "
        "Name the columns `name`, `iban` and `amount`, separated by commas, semicolons, tabs or |."
        + ("" if nearest_line else " If they are, check the `encoding` parameter.")
    )


def _decode(data: bytes, encoding: str) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Refusal("The file is a workbook or an archive, not CSV text. Save the sheet as CSV UTF-8.")
    wrong_encoding = (
        f"The file is not {encoding} text. Set the `encoding` parameter to the one it was saved in "
        "(from Excel windows-1252, on a Mac mac-roman, or utf-16), or save it again as CSV UTF-8."
    )
    try:
        text = data.decode(encoding)
    except LookupError:
        raise Refusal("The `encoding` parameter names no text encoding. Try windows-1252 or utf-16.") from None
    except UnicodeError:
        raise Refusal(wrong_encoding) from None
    # UTF-16 can pass for another encoding, but leaves NULs behind.
    if "\0" in text:
        raise Refusal(wrong_encoding)
    return text.removeprefix("\ufeff")


def _lines(text: str) -> io.StringIO:
    # Unlike splitlines(), this breaks only at CR, LF and CRLF.
    return io.StringIO(text, newline="")


def _first_row(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The cells of the row that starts these lines, and how many lines it takes."""
    if not lines[0].strip() or len(lines[0]) > _LONGEST_HEADER:
        return [], 1
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return _trimmed(next(reader)), reader.line_num


def _trimmed(cells: Iterable[str]) -> list[str]:
    # Files that were joined end to end bring byte-order marks into the middle.
    return [cell.strip().strip("\ufeff\u200b") for cell in cells]


def _open_quote(line: int) -> Refusal:
    return Refusal(
        f"A quotation mark in the row at line {line} is not closed properly, so the rows after it cannot "
        "be told apart. Close or remove it."
    )
