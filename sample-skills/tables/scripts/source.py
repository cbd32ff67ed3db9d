"""A table as the engine gets it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple


class Column(NamedTuple):
    name: str
    type: str
    # The SQL that gives its values.
    expression: str
    unit: str = ""
    # Why it cannot be read without a parameter. That stops only a query that uses it.
    doubt: str = ""

    @property
    def is_number(self) -> bool:
        return is_number_type(self.type)


class Source(NamedTuple):
    path: Path
    # What follows FROM in the view of the table.
    rows: str
    columns: list[Column]
    # The columns' names that could be data, which are not revealed.
    unsure_names: list[str]
    # An aggregate over the view that fails if the table was misread.
    check: str = ""


def is_number_type(name: str) -> bool:
    return re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\([0-9,]+\)|DOUBLE|FLOAT", name) is not None


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def csv_rows(path: Path, width: int, options: str) -> str:
    """Columns of text named c0, c1 and so on. Nothing is left to the engine's guesses."""
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(width))
    return (
        f"read_csv({literal(path)}, auto_detect = false, header = false, {options}, "
        f"""quote = '"', escape = '"', columns = {{{columns}}})"""
    )
