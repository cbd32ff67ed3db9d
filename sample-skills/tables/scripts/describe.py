"""Tells the model each table's size and columns, and none of its cells."""

from __future__ import annotations

from engine import Connection, with_tables
from outcome import Job, Refusal, counted, run
from sheets import Sheet, sheets_of
from source import Source, quoted

# What fits into a result.
_MAX_COLUMNS = 200


def describe(job: Job) -> tuple[str, dict[str, object]]:
    lines, headings, columns, room = [], {}, {}, _MAX_COLUMNS
    sheets = sheets_of(job)
    for sheet in sheets:
        try:
            rows, source, described = with_tables(job, [sheet], _count)
        except Refusal as refusal:
            # A cover sheet that is no table must not hide the others.
            if len(sheets) == 1:
                raise
            job.warnings.append(str(refusal))
            continue
        lines.append(f"{_title(sheet)}: {counted(rows, 'row')}, {counted(len(described), 'column')}.")
        job.warnings += [column.doubt for column in source.columns if column.doubt][:5]
        if len(described) > room:
            job.warnings.append(f"{sheet.name}: Only {counted(room, 'column')} fit here. In SQL, #1 is the first.")
        columns[sheet.name] = described[:room]
        headings[sheet.name] = [each.name for each in source.columns[:room] if each.name not in source.unsure_names]
        room -= len(columns[sheet.name])
    if not lines:
        raise Refusal(job.warnings[0])
    return "\n".join(lines), {"columns": columns, "headings": headings}


def _title(sheet: Sheet) -> str:
    return f"{sheet.name} is {sheet.file.path.name}" + (f", sheet {sheet.cells.name}" if sheet.cells else "")


def _count(connection: Connection, sources: dict[str, Source]) -> tuple[int, Source, list[str]]:
    ((name, source),) = sources.items()
    counts = ["count(*)"]
    for column in source.columns:
        value = "1" if column.doubt else quoted(column.name)
        counts += [f"count(*) - count({value})", f"count_if({value} < 0)" if column.is_number else "0"]
    ((rows, *found),) = connection.sql(f"SELECT {', '.join(counts)} FROM {name}").fetchall()
    described = []
    for column, empty, negative in zip(source.columns, found[::2], found[1::2], strict=True):
        notes = [f"{quoted(column.name)} {column.type}", f"in {column.unit}" if column.unit else ""]
        notes += [f"empty in {counted(empty, 'row')}" if empty else ""]
        notes += [f"negative in {counted(negative, 'row')}" if negative else ""]
        described.append(", ".join(filter(None, notes)))
    return rows, source, described


if __name__ == "__main__":
    run(describe)
