"""Finds the separator and the header of a table whose columns are unknown. Where in doubt, it asks for a parameter."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from outcome import Refusal

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
_ROWS_SEARCHED = 200
# A number, date or time, unlike the headings "Q1" and "2nd try".
_FIGURE = re.compile(r"\W*[0-9][\W0-9TZ]*")
_ASK_FOR_HEADER = "Ask the user which line names the columns, then set `header_line`."

# The input's size is the limit; the module's own would pass for a quoting fault.
csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """Without the empty cells at the end, with which spreadsheets pad short rows."""
        return max((number for number, cell in enumerate(self.cells, 1) if cell), default=0)

    @property
    def has_figures(self) -> bool:
        return any(map(_FIGURE.fullmatch, self.cells))


def read_rows(lines: list[str], separator: str, first_line: int = 1, strict: bool = False) -> Iterator[Row]:
    """The rows that are not blank, each with the line on which an editor shows its start."""
    reader = csv.reader(lines[first_line - 1 :], delimiter=separator, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error:
        raise Refusal(f"A quotation mark in the row at line {line} is left open or misplaced. Correct it.") from None


def find_separator(lines: list[str], header_line: int | None) -> str:
    """The one that splits the most rows in a row. A decimal comma loses, since it does not split the header."""
    samples = {each: _sample(lines, each, header_line or 1) for each in SEPARATORS.values()}
    if header_line:
        splitting = {each: rows for each, rows in samples.items() if rows and len(rows[0].cells) > 1}
        if not splitting:
            return "\t"  # One column, whose commas are text.
        samples = splitting
    scores = {each: _score(rows) for each, rows in samples.items()}
    best, *equals = [each for each, score in scores.items() if score == max(scores.values())]
    if not any(scores[best]):
        return best
    # Long titles can outnumber a short table, whose rows then look like single cells.
    first = next(row for row in samples[best] if len(row.cells) > 1)
    unsplit = {row.line for row in samples[best] if len(row.cells) == 1 and row.line > first.line}
    widest = max(row.width for row in samples[best])
    if equals or any(row.line in unsplit and row.width >= widest for rows in samples.values() for row in rows):
        raise Refusal("More than one character could separate the cells. Ask the user, then set `separator`.")
    return best


def find_header(lines: list[str], separator: str) -> int:
    """The line of the widest row without figures, if all above it can be titles."""
    rows = _sample(lines, separator, 1)
    header = max((row for row in rows if not row.has_figures), key=lambda row: row.width, default=None)
    if header is None:
        raise Refusal(f"No row looks like a header, since each holds a number or date. {_ASK_FOR_HEADER}")
    above, below = rows[: rows.index(header)], rows[rows.index(header) + 1 :]
    rival = max(above, key=lambda row: row.width, default=None)
    if rival and rival.width < header.width:
        # A row of text with one separator too many is wider than all the others, unlike a header.
        is_empty_table = not below and (len(above) == 1 or above[-1].line < header.line - 1)
        if is_empty_table or any(len(row.cells) >= header.width for row in below):
            rival = None
    # A title as wide as the table passes for its header. The real one is then the only row without figures.
    if len(below) > 2 and below[0].width == header.width and [row for row in below if not row.has_figures] == below[:1]:
        rival = below[0]
    if rival:
        first, second = sorted([rival.line, header.line])
        raise Refusal(f"Line {first} or line {second} could be the header. {_ASK_FOR_HEADER}")
    return header.line


def _sample(lines: list[str], separator: str, first_line: int) -> list[Row]:
    return list(islice(read_rows(lines, separator, first_line), _ROWS_SEARCHED))


def _score(rows: list[Row]) -> tuple[int, int]:
    """The longest run of rows that are split at all, then of rows that are split alike."""
    sizes = [len(row.cells) for row in rows]
    split = max((len(list(run)) for is_split, run in groupby(sizes, lambda size: size > 1) if is_split), default=0)
    return split, max((len(list(run)) for size, run in groupby(sizes) if size > 1), default=0)
