"""A CSV file as headings and rows of equal length. Whatever is neither blank nor passed on gets a warning."""

from __future__ import annotations

import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from layout import SEPARATORS, Row, find_header, find_separator, read_rows
from outcome import Job, Refusal, counted

_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum:?|summe:?|gesamt(summe)?:?", re.IGNORECASE)


def folded(text: str) -> str:
    """The same for texts that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


class Table:
    def __init__(self, path: Path, label: str, job: Job) -> None:
        self._label, self._warnings = label, job.warnings
        # Unlike splitlines(), this breaks only at CR, LF and CRLF.
        self._lines = io.StringIO(_text(path), newline="").readlines()
        separator = SEPARATORS.get(job.parameters.get("separator", ""))
        if self._lines and (hint := re.fullmatch(r'"?sep=([^\w\s"]|\t)"?\s*', self._lines[0], re.IGNORECASE)):
            separator, self._lines[0] = separator or hint[1], "\n"
        line = int(float(job.parameters.get("header_line", 0))) or None
        self._separator = separator or find_separator(self._lines, line)
        if not any(read_rows(self._lines, self._separator)):
            raise Refusal("The file is empty.")
        self._header_line = line or find_header(self._lines, self._separator)
        header = next(self._read(), None)
        if header is None or header.line != self._header_line:
            raise Refusal(f"There is no header in line {self._header_line}. Check `header_line`.")
        for title in takewhile(lambda row: row.line < header.line, read_rows(self._lines, self._separator)):
            self.warn("Skipped as a title above the header", title)
        self._header = header.cells
        # Spreadsheets save columns that hold nothing, not even a heading.
        unused = {index for index, heading in enumerate(header.cells) if not heading}
        for row in self._read() if unused else ():
            unused.difference_update(index for index, cell in enumerate(row.cells) if cell)
        self._used = [index for index in range(len(header.cells)) if index not in unused]
        self.headings = [header.cells[index] for index in self._used]
        self.names = [folded(heading) for heading in self.headings]

    def rows(self) -> Iterator[Row]:
        rows, size = self._read(), len(self._header)
        next(rows)
        for row in rows:
            if any(row.cells[size:]):
                raise Refusal(
                    f"Line {row.line} has {counted(row.width, 'cell')}, but the header in line {self._header_line} has "
                    f"{size}. Put quotes around cells that hold the separator, or set `header_line` or `separator`."
                )
            padded = row.cells + [""] * (size - len(row.cells))
            cells = [padded[index] for index in self._used]
            if all(folded(cell) == name for cell, name in zip(cells, self.names)):
                self.warn("Skipped as a repeat of the header", row)
                continue
            if len(row.cells) <= self._used[-1]:
                self.warn("Fewer cells than the header, so the last ones were taken as empty", row)
            if any("\n" in cell and cell.count(self._separator) >= max(size - 1, 1) for cell in cells):
                self.warn("A cell seems to hold other rows; check its quotation marks", row)
            if _TOTAL.fullmatch(next(filter(None, cells))):
                self.warn("Looks like a totals row, but was treated like any other", row)
            yield Row(row.line, cells)

    def warn(self, cause: str, row: Row) -> None:
        self._warnings.add(cause, f"{self._label} line {row.line}".lstrip())

    def _read(self) -> Iterator[Row]:
        return read_rows(self._lines, self._separator, self._header_line, strict=True)


def _text(path: Path) -> str:
    # Files that were joined end to end bring byte-order marks into the middle.
    return path.read_bytes().decode().replace("\ufeff", "")
