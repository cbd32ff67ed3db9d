"""Writes the rows of a CSV file whose cell in one column passes a test."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

import figures
from outcome import Job, Refusal, counted, run
from table import Table, folded

_NAME = "kept.csv"
_ON_TEXT: dict[str, Callable[[str, str], bool]] = {
    "is": operator.eq,
    "is_not": operator.ne,
    "contains": operator.contains,
    "does_not_contain": lambda cell, value: value not in cell,
    "is_empty": operator.eq,
    "is_not_empty": operator.ne,
}
_ON_FIGURES: dict[str, Callable[[Any, Any], bool]] = {
    "less_than": operator.lt,
    "at_most": operator.le,
    "equal_to": operator.eq,
    "at_least": operator.ge,
    "greater_than": operator.gt,
}


def keep_rows(job: Job) -> tuple[str, dict[str, int]]:
    kind, test = _test(job.parameters)
    passes = lru_cache(maxsize=10_000)(test)
    table = Table(job.inputs[0], "", job)
    column = _column(table.names, folded(job.parameters["column"]))
    job.write_row(table.headings)
    kept = failed = unreadable = 0
    for row in table.rows():
        try:
            verdict = passes(row.cells[column])
        except Refusal as doubt:
            raise Refusal(f"The {kind} in line {row.line} is unclear: {doubt}.") from None
        if verdict is None:
            table.warn(f"Left out, since the cell is empty or not a plain {kind}", row)
            unreadable += 1
        elif verdict:
            job.write_row(row.cells)
            kept += 1
        else:
            failed += 1
    if unreadable and not kept + failed:
        raise Refusal(f"No cell of column {column + 1} is a plain {kind}. Check `column`, and how it is formatted.")
    total = kept + failed + unreadable
    return (
        f"Wrote {_NAME} with {kept} of {counted(total, 'row')}. {failed} did not pass the test"
        + (f", and {unreadable} could not be tested." if unreadable else "."),
        {"rows": total, "kept": kept, "not_passed": failed, "not_tested": unreadable},
    )


def _test(parameters: Mapping[str, str]) -> tuple[str, Callable[[str], bool | None]]:
    """What the cells are read as, and the test, which gives None for a cell that cannot be read so."""
    test, value = parameters["test"], folded(parameters.get("value", ""))
    if test.endswith("_empty") == bool(value):
        raise Refusal(f"The test `{test}` {'takes no' if value else 'needs a'} `value`.")
    if test in _ON_TEXT:
        return "text", lambda cell: _ON_TEXT[test](folded(cell), value)

    def compare(figure: object, limit: object) -> bool | None:
        return None if figure is None else _ON_FIGURES[test](figure, limit)

    if re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", value):
        return "number", lambda cell: compare(figures.number(cell, parameters.get("decimal_mark")), Decimal(value))
    if re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", value) and (day := figures.day(value, None)):
        return "date", lambda cell: compare(figures.day(cell, parameters.get("date_order")), day)
    raise Refusal(f"For `{test}`, `value` must be a number such as -1234.5 or a date such as 2024-12-31.")


def _column(names: list[str], wanted: str) -> int:
    if names.count(wanted) > 1:
        raise Refusal("Several columns have that heading. Set `column` to the number of one, counted from 1.")
    for choices in (names, [str(number) for number in range(1, len(names) + 1)]):
        if wanted in choices:
            return choices.index(wanted)
    raise Refusal(
        f"No column has that heading; the file has {counted(len(names), 'column')}. "
        "Ask the user for the heading, or for the column's number counted from 1."
    )


if __name__ == "__main__":
    run(keep_rows, _NAME)
