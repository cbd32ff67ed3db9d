"""Draws a table as a bar, line or pie chart."""

from __future__ import annotations

from typing import Any

import drawing
from engine import Connection, with_tables
from outcome import Job, Refusal, counted, numbered, run
from sheets import sheets_of
from source import Source, quoted
from table import folded

# More would not be legible.
_MAX_ROWS = {"bar": 60, "line": 10_000, "pie": 12}
_MAX_SERIES = 10


def chart(job: Job) -> tuple[str, dict[str, int]]:
    kind = job.parameters.get("kind", "bar")

    def fetch(connection: Connection, sources: dict[str, Source]) -> tuple[list[str], list[tuple[Any, ...]]]:
        names = _chosen_columns(job, sources["t1"])
        return names, connection.sql(f"SELECT {', '.join(map(quoted, names))} FROM t1").limit(
            _MAX_ROWS[kind] + 1
        ).fetchall()

    names, rows = with_tables(job, sheets_of(job)[:1], fetch)
    if not rows:
        raise Refusal("The table has no rows to draw.")
    if len(rows) > _MAX_ROWS[kind]:
        raise Refusal(f"A {kind} chart shows at most {_MAX_ROWS[kind]} rows. Group or limit them with `query` first.")
    if len({row[0] for row in rows}) < len(rows):
        raise Refusal("Several rows have the same label. Add them up with `query` first, or set `label_column`.")
    if kind == "pie" and (len(names) > 2 or len({row[1] > 0 for row in rows if row[1]}) != 1):
        raise Refusal("A pie chart needs one column in `value_columns`, whose numbers have the same sign.")

    name = f"{job.parameters.get('name', 'chart')}.{job.parameters.get('format', 'png')}"
    if not drawing.draw(job.output_dir / name, kind, job.parameters.get("title", ""), names, rows):
        job.warnings.append("The chart's font lacks some letters, which show as boxes. With `format` svg they appear.")
    return f"Wrote {name}, a {kind} chart of {counted(len(rows), 'row')}.", {"rows": len(rows)}


def _chosen_columns(job: Job, source: Source) -> list[str]:
    """The labels, then the values."""
    choices = {str(number): column for number, column in enumerate(source.columns, 1)}
    choices |= {folded(column.name): column for column in source.columns}
    wanted = [
        folded(each) for each in [job.parameters.get("label_column", "1"), *job.parameters.get("value_columns", [])]
    ]
    if not all(each in choices for each in wanted):
        raise Refusal("`label_column` or `value_columns` names no column. `describe` lists them.")
    label, *values = (choices[each] for each in wanted)
    values = values or [column for column in source.columns if column.is_number and column is not label]
    numbers = [number for number, column in enumerate(source.columns, 1) if column.is_number]
    if not 0 < len(values) <= _MAX_SERIES or not all(column.is_number for column in values):
        found = f"Numbers are in {numbered('column', numbers)}" if numbers else "No column holds only numbers"
        raise Refusal(f"`value_columns` must name 1 to {_MAX_SERIES} columns of numbers. {found}.")
    return [column.name for column in (label, *values)]


if __name__ == "__main__":
    run(chart)
