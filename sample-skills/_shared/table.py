"""A table's header and rows. Each pass reads the file again, so memory does not grow with it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

import labels
from layout import ROWS_SEARCHED, SEPARATORS, Row, find_header, find_separator, open_quote, read_rows
from outcome import Input, Job, Refusal, counted

_DECLARED_SEPARATOR = re.compile(r'"?sep=([^\w\s"]|\t)"?[,;\s]*', re.IGNORECASE)
# A heading that is wrapped in its spreadsheet cell spans lines.
_HEADER_LINES = 10
_LONGEST_HEADER = 50_000


def folded(text: str) -> str:
    """The same for texts that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def roles_named_in(cells: list[str], roles: Iterable[str], parameters: Mapping[str, object]) -> set[str]:
    """Those whose `_column` parameter gives one of the cells as its heading."""
    names = set(map(folded, cells))
    wanted = {role: parameters[f"{role}_column"] for role in roles if f"{role}_column" in parameters}
    return {role for role, heading in wanted.items() if folded(str(heading)) in names}


class Table:
    def __init__(
        self, job: Job, label: str, read: Callable[[int], Iterator[Row]], header_line: int, above: list[Row]
    ) -> None:
        """`read` gives the rows from a line on. A `header_line` of 0 means that there is no header."""
        self.job, self.label, self.header_line, self.above, self._read = job, label, header_line, above, read
        self.separator = "\t"
        if header_line:
            header = next(read(header_line), None)
            if header is None or header.line != header_line:
                raise Refusal(f"There is no header in line {header_line}. Check `header_line`.")
            self.headings = header.cells
        else:
            self.headings = [""] * max((len(row.cells) for row in islice(read(1), ROWS_SEARCHED)), default=0)
        self.names = [folded(heading) for heading in self.headings]
        self._skipped = self._lines_to_skip()

    def _lines_to_skip(self) -> list[range]:
        ranges = []
        for number, item in enumerate(self.job.parameters.get("skip_lines", []), 1):
            label, _, lines = item.rpartition(":")
            if len(self.job.inputs) > 1 and not label:
                raise Refusal(f"With several files, each of `skip_lines` starts with its own, as in {self.label}:5.")
            if label and label not in self.job.input_names:
                raise Refusal(
                    f"Entry {number} of `skip_lines` names none of the inputs. Before its colon, write the name "
                    "that the results use for that file or table, without a folder."
                )
            if label in ("", self.label) or not self.label:
                first, *last = map(int, lines.split("-"))
                ranges.append(range(first, max([first, *last]) + 1))
        return ranges

    def rows(self) -> Iterator[Row]:
        """The rows below the header as they are, without repeats of it and those in `skip_lines`."""
        names = set(self.names)
        for row in islice(self._read(self.header_line or 1), bool(self.header_line), None):
            if self._skipped and any(row.line in lines for lines in self._skipped):
                continue
            if row.cells[0].casefold() in names or row.cells[0] == self.headings[0]:
                cells = [folded(row.cell(index)) for index in range(len(self.names))]
                if cells == self.names and any(cells):
                    continue
                if len(set(cells) & names - {""}) > max(len(names) // 2, 1):
                    raise self.second_header(row)
            yield row

    def second_header(self, row: Row) -> Refusal:
        return Refusal(
            f"Line {row.line} is a second header, with other columns than the first. Read one list at a time: "
            f"the first with `skip_lines` {row.line}-9999999, and the second with `header_line` {row.line}."
        )

    def cells(self, index: int) -> Iterator[str]:
        return (row.cell(index) for row in self.rows())

    def swallowed_rows(self, row: Row) -> bool:
        """Two stray quotation marks make valid CSV of the rows between them."""
        return row.spans_lines and any(
            0 < (len(re.findall(r"[\r\n]+", cell)) * (len(self.headings) - 1)) <= cell.count(self.separator)
            for cell in row.cells
        )

    def intact_rows(self) -> Iterator[Row]:
        for row in self.rows():
            if self.swallowed_rows(row):
                raise open_quote(row.line)
            yield row

    def used_columns(self) -> list[int]:
        """Spreadsheets save columns that hold nothing, not even a heading."""
        unused = {index for index, heading in enumerate(self.headings) if not heading}
        for row in self.rows():
            unused = {index for index in unused if not row.cell(index)}
            if not unused:
                break
        return [index for index in range(len(self.headings)) if index not in unused]

    def checked_rows(self, remark_on_totals: bool = False) -> Iterator[Row]:
        """For scripts that pass on every cell: rows as long as the header, with a remark on whatever is odd."""
        size = len(self.headings)
        needed = Row(0, self.headings).width
        self.remark_on_titles()
        if not self.header_line:
            self.remark("no header, so the first row is data; otherwise set `header_line`")
        for row in self.rows():
            if len(row.cells) != size:
                if row.width > size:
                    raise Refusal(
                        f"Line {row.line} has {counted(row.width, 'cell')}, but the table has {size} columns. "
                        "Check `header_line` and `separator`, or whether a cell holds the separator without quotes."
                    )
                if len(row.cells) < needed:
                    self.remark("fewer cells than the header, so the last ones were taken as empty", row.line)
                row = row._replace(cells=(row.cells + [""] * size)[:size])
            if row.misquoted or self.swallowed_rows(row):
                self.remark("a quotation mark seems misplaced, so a cell may hold too much", row.line)
            if remark_on_totals and labels.TOTAL.fullmatch(next(filter(None, row.cells))):
                self.remark("looks like a totals row, but was treated like any other", row.line)
            yield row

    def remark_on_titles(self) -> None:
        for title in self.above:
            self.remark("skipped as a title above the header", title.line)

    def remark(self, cause: str, line: int = 0) -> None:
        self.job.remarks.add(cause, self.label, line)

    def column(self, parameter: str) -> int | None:
        """The column that a parameter names, by its heading or its number, if it names one."""
        wanted = self.job.parameters.get(parameter)
        return None if wanted is None else self._find(parameter, str(wanted))

    def columns(self, parameter: str) -> list[int]:
        found = (self._find(parameter, str(wanted)) for wanted in self.job.parameters.get(parameter, []))
        return [index for index in found if index is not None]

    def _find(self, parameter: str, wanted: str) -> int | None:
        wanted = folded(wanted)
        if self.names.count(wanted) > 1:
            raise Refusal(f"Several columns have the heading in `{parameter}`. Give one's number, counted from 1.")
        for choices in (self.names, [str(number) for number in range(1, len(self.names) + 1)]):
            if wanted in choices:
                self.job.found_columns.add(parameter)
                return choices.index(wanted)
        if len(self.job.inputs) > 1:
            return None
        raise Refusal(
            f"`{parameter}` names no column; the file has {counted(len(self.names), 'column')}. "
            "Ask the user for the heading, or for the column's number counted from 1."
        )


def open_csv(job: Job, file: Input, is_header: Callable[[list[str]], bool] | None = None) -> Table:
    """A script that knows its headings passes `is_header`, which finds them below any title."""
    separator, header_line = SEPARATORS.get(job.parameters.get("separator", "")), job.parameters.get("header_line")
    with file.path.open(encoding="utf-8-sig", newline="") as text:
        declared = _DECLARED_SEPARATOR.fullmatch(text.readline(100))
    separator = separator or (declared[1] if declared else None)

    def lines() -> Iterator[str]:
        with file.path.open(encoding="utf-8", newline="") as text:
            if declared:
                next(text)
                yield "\n"
            # Files that were joined end to end bring byte-order marks into the middle.
            yield from (line.replace("\ufeff", "") for line in text)

    def sample(separator: str) -> list[Row]:
        return list(islice(read_rows(lines(), separator, int(header_line or 1), strict=False), ROWS_SEARCHED))

    if is_header and header_line is None:
        head = list(islice(lines(), ROWS_SEARCHED))
        for start, each in ((start, each) for start in range(len(head)) for each in separator or SEPARATORS.values()):
            if head[start].strip() and len(head[start]) < _LONGEST_HEADER:
                row = next(read_rows(head[start : start + _HEADER_LINES], each, strict=False), None)
                if row and row.line == 1 and is_header(row.cells):
                    separator, header_line = each, start + 1
                    break
    chosen = separator or find_separator(sample, bool(header_line))
    line = find_header(sample(chosen)) if header_line is None else int(header_line)
    # Each title is read alone, so that a stray quotation mark in one does no harm.
    titles = enumerate(islice(lines(), max(line - 1, 0)), 1)
    above = [row._replace(line=number) for number, title in titles for row in read_rows([title], chosen)]
    table = Table(job, file.label, lambda first_line: read_rows(lines(), chosen, first_line), line, above)
    table.separator = chosen
    return table
