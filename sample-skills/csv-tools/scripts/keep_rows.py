"""Writes the rows of a CSV file whose cell in one column passes a test."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from dates import Dates
from figures import Ambiguous, Numbers
from outcome import Job, Refusal, counted, run
from table import Table, folded, open_csv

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
    table = open_csv(job, job.inputs[0])
    column, used = table.column("column") or 0, table.used_columns()
    kind, test = _test(table, column)
    passes = lru_cache(maxsize=10_000)(test)
    kept = failed = unreadable = 0
    with job.csv_file(_NAME) as write:
        if table.header_line:
            write(table.headings[index] for index in used)
        for row in table.checked_rows(remark_on_totals=True):
            try:
                verdict = passes(row.cells[column])
            except Ambiguous as doubt:
                raise Refusal(f"In line {row.line}, {doubt}.") from None
            if verdict is None:
                job.left_out.add(f"the cell is empty or not a plain {kind}", "", row.line)
                unreadable += 1
            elif verdict:
                write(row.cells[index] for index in used)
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


def _test(table: Table, column: int) -> tuple[str, Callable[[str], bool | None]]:
    """What the cells are read as, and the test, which gives None for a cell that cannot be read so."""
    parameters, cells = table.job.parameters, partial(table.cells, column)
    test, value = parameters["test"], folded(parameters.get("value", ""))
    if test.endswith("_empty") == bool(value):
        raise Refusal(f"The test `{test}` {'takes no' if value else 'needs a'} `value`.")
    if test in _ON_TEXT:
        return "text", lambda cell: _ON_TEXT[test](folded(cell), value)

    def compare(figure: object, limit: object) -> bool | None:
        return None if figure is None else _ON_FIGURES[test](figure, limit)

    if re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", value):
        numbers = Numbers(parameters.get("decimal_mark"), cells)
        return "number", lambda cell: compare((number := numbers.read(cell)) and number.value, Decimal(value))
    if re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", value) and (day := Dates(None).read(value)):
        dates = Dates(parameters.get("date_order"), cells)
        return "date", lambda cell: compare(dates.read(cell), day)
    raise Refusal(f"For `{test}`, `value` must be a number such as -1234.5 or a date such as 2024-12-31.")


if __name__ == "__main__":
    run(keep_rows)
