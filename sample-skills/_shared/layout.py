"""Splits text into rows, and finds a table's separator and header. Where in doubt, it asks for a parameter."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from outcome import Refusal

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
ROWS_SEARCHED = 200
# A number, date, account or address, unlike the headings "Q1", "2nd try" and "Sales 2024".
_FIGURE = re.compile(r"(?:[A-Z]{3} ?)?\W*[0-9][\W0-9TZ]*(?:[A-Z]{3})?|[A-Z]{2}[0-9]{2}[A-Z0-9 ]{11,}|\S+@\S+\.\w+")
_PERIOD = re.compile(r"(?:19|20)[0-9]{2}(?:-[01][0-9])?")
_DRAWN = re.compile(r"[- =_*+|`]{3,}|\x1a?")
_ASK_FOR_HEADER = "Ask the user which line names the columns, then set `header_line` (0 if none does)."

# The input's size is the limit; the module's own would pass for a quoting fault.
csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    # The line on which an editor shows the row's start.
    line: int
    cells: list[str]
    misquoted: bool = False
    spans_lines: bool = False

    def cell(self, index: int | None) -> str:
        return self.cells[index] if index is not None and index < len(self.cells) else ""

    @property
    def width(self) -> int:
        """Without the empty cells at the end, with which spreadsheets pad short rows."""
        return max((number for number, cell in enumerate(self.cells, 1) if cell), default=0)

    @property
    def has_figures(self) -> bool:
        """Years or months in rising order are headings, as in "region, 2023, 2024"."""
        figures = list(filter(is_figure, self.cells))
        are_periods = len(figures) > 1 and all(map(_PERIOD.fullmatch, figures)) and figures == sorted(set(figures))
        return bool(figures) and not are_periods


def is_figure(cell: str) -> bool:
    return len(cell) < 100 and _FIGURE.fullmatch(cell) is not None


def read_rows(lines: Iterable[str], separator: str, first_line: int = 1, strict: bool = True) -> Iterator[Row]:
    """The rows from that line on, without blank ones and drawn rules."""
    latest = ""

    def remembered() -> Iterator[str]:
        nonlocal latest
        for line in islice(lines, first_line - 1, None):
            latest = line
            yield line

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=strict)
    while True:
        before, misquoted = reader.line_num, False
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if reader.line_num > before + 1:
                raise open_quote(first_line + before) from None
            cells, misquoted = next(csv.reader([latest], delimiter=separator, skipinitialspace=True)), True
        cells = list(map(str.strip, cells))
        if not _DRAWN.fullmatch("".join(cells)):
            if "'" in latest or reader.line_num > before + 1:
                # This undoes the apostrophe that keeps a spreadsheet from taking text for a formula.
                cells = [cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell for cell in cells]
            yield Row(first_line + before, cells, misquoted, reader.line_num > before + 1)


def open_quote(line: int) -> Refusal:
    return Refusal(
        f"A quotation mark in the row at line {line} is not closed properly, so the rows after it cannot "
        "be told apart. The file is damaged; have it exported again."
    )


def find_separator(sample: Callable[[str], list[Row]], starts_with_header: bool) -> str:
    """The one that splits the most rows in a row. A decimal comma loses, since it does not split the header."""
    samples = {each: sample(each) for each in SEPARATORS.values()}
    regular = [each for each, rows in samples.items() if _score(rows)[1] == len(rows) > 1]
    # Without a header, decimal commas split every row alike too.
    if regular[:1] == [","] and len(regular) == 2:
        with_commas = [cell for row in samples[regular[1]] for cell in row.cells if "," in cell]
        regular = regular[1:] if all(map(is_figure, with_commas)) else regular
    if len(regular) == 1:
        return regular[0]
    if starts_with_header:
        samples = {each: rows for each, rows in samples.items() if rows and len(rows[0].cells) > 1}
        if not samples:
            return "\t"  # One column, whose commas are text.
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


def _score(rows: list[Row]) -> tuple[int, int]:
    """The longest run of rows that are split at all, then of rows that are split alike."""
    sizes = [len(row.cells) for row in rows]
    split = max((len(list(run)) for is_split, run in groupby(sizes, lambda size: size > 1) if is_split), default=0)
    return split, max((len(list(run)) for size, run in groupby(sizes) if size > 1), default=0)


def find_header(rows: list[Row]) -> int:
    """The line of the widest row without figures, if all above it can be titles. 0 if the first row is data."""
    if not rows:
        raise Refusal("The file is empty.")
    header = max((row for row in rows if not row.has_figures), key=lambda row: row.width, default=None)
    if header is None:
        if len({tuple(map(is_figure, row.cells)) for row in rows[:2]}) == 1:
            return 0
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
    # A lone title above rows that have no header.
    if not rival and below and header.width == 1 < min(row.width for row in below):
        rival = below[0]
    if rival:
        first, second = sorted([rival.line, header.line])
        raise Refusal(f"Line {first} or line {second} could be the header. {_ASK_FOR_HEADER}")
    return header.line
