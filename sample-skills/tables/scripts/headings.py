"""The columns' names in SQL, and whether they are surely headings. Only then may the model read them."""

from __future__ import annotations

from itertools import islice

from kinds import MISSING
from layout import ROWS_SEARCHED, Row, is_figure
from table import Table

_LONGEST_NAME = 100


def column_names(table: Table, used: list[int]) -> list[str]:
    names: dict[str, str] = {}
    for index in used:
        name = " ".join(table.headings[index].split())[:_LONGEST_NAME] or f"column{index + 1}"
        while name.lower() in names:
            name = f"{name}_{index + 1}"
        names[name.lower()] = name
    return list(names.values())


def are_surely_headings(table: Table) -> bool:
    """They are if words stand above a column of figures. In a table of text alone, the first row could be anybody's."""
    if not table.header_line:
        return True
    header, rows = Row(0, table.headings), list(islice(table.rows(), ROWS_SEARCHED))
    if header.has_figures or not any(row.has_figures for row in rows):
        return False
    # A full row above it, or a cell of it that comes again below, suggests that the row is data.
    if any(row.width >= header.width for row in table.above):
        return False
    if any(heading and heading == row.cell(index) for row in rows for index, heading in enumerate(table.headings)):
        return False
    above_figures = [
        name
        for index, name in enumerate(table.names)
        if 2 * sum(is_figure(row.cell(index)) for row in rows) > sum(bool(row.cell(index)) for row in rows)
    ]
    return any(above_figures) and MISSING.isdisjoint(above_figures)
