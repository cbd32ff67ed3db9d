"""Runs one SELECT over the inputs, and writes its rows to a file. The model learns only how many there are."""

from __future__ import annotations

import re
from collections.abc import Iterator

from duckdb import DuckDBPyRelation
from engine import Connection, select, with_tables
from outcome import Job, counted, run
from sheets import sheets_of


def query(job: Job) -> tuple[str, dict[str, int]]:
    sql, name = job.parameters["sql"], f"{job.parameters.get('name', 'result')}.{job.parameters.get('format', 'csv')}"

    def write_result(connection: Connection, _: object) -> tuple[int, int]:
        result = select(connection, sql)
        if name.endswith(".xlsx"):
            import workbook

            types = list(map(str, result.types))
            return workbook.write(job.output_dir / name, result.columns, types, _rows(result)), len(types)
        count = 0
        with job.csv_file(name) as write:
            write(result.columns)
            for row in _rows(result):
                write(row)
                count += 1
        return count, len(result.columns)

    # A sheet that the query does not name may be no table at all.
    sheets = [sheet for sheet in sheets_of(job) if re.search(rf"\b{sheet.name}\b", sql, re.IGNORECASE)]
    rows, columns = with_tables(job, sheets, write_result, sql)
    summary = f"Wrote {name} with {counted(rows, 'row')} and {counted(columns, 'column')}."
    return summary, {"rows": rows, "columns": columns}


def _rows(result: DuckDBPyRelation) -> Iterator[tuple[str, ...]]:
    """Each value as text that any script reads back as that value."""
    values = []
    for number, kind in enumerate(result.types, 1):
        value = f"CAST(#{number} AS VARCHAR)"
        if kind.id in ("double", "float"):
            value = f"printf('%.{15 if kind.id == 'double' else 7}g', #{number})"
        if kind.id in ("double", "float") or str(kind).endswith(",3)"):
            # 2.125 could be read as two thousand, and 2.1250 cannot.
            value = rf"regexp_replace({value}, '^(-?[0-9]+\.[0-9]{{3}})$', '\10')"
        values.append(f"coalesce({value}, '')")
    return result.project(", ".join(values)).iter_rows()


if __name__ == "__main__":
    run(query)
