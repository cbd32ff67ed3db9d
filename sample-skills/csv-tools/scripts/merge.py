"""Merges CSV files that have the same columns, in any order, into one."""

from __future__ import annotations

import hashlib

from outcome import Job, Refusal, counted, run
from table import open_csv

_NAME = "merged.csv"


def merge(job: Job) -> tuple[str, dict[str, int]]:
    names: list[str] = []
    earlier: set[bytes] = set()
    total = 0
    with job.csv_file(_NAME) as write:
        for file in job.inputs:
            count, contents = 0, hashlib.sha256()
            with file.named_in_refusals():
                table = open_csv(job, file)
                used = table.used_columns()
                found = [table.names[index] for index in used]
                if file is job.inputs[0]:
                    names = found
                    if table.header_line:
                        write(table.headings[index] for index in used)
                by_position = job.parameters.get("match_columns") == "by_position" and len(found) == len(names)
                order = used if by_position else [used[index] for index in _order(names, found)]
                for row in table.checked_rows(remark_on_totals=True):
                    cells = [row.cells[index] for index in order]
                    write(cells)
                    contents.update(repr(cells).encode())
                    count += 1
            if not count:
                table.remark("a header but no rows")
            elif contents.digest() in earlier:
                table.remark("the same rows as an earlier file, and both are kept")
            earlier.add(contents.digest())
            total += count
    return (
        f"Wrote {_NAME} with {counted(total, 'row')} and {counted(len(names), 'column')} "
        f"from {counted(len(job.inputs), 'file')}.",
        {"files": len(job.inputs), "rows": total, "columns": len(names)},
    )


def _order(wanted: list[str], found: list[str]) -> list[int]:
    """Where each of the first file's columns is in this one."""
    if found == wanted:
        return list(range(len(found)))
    faults = [
        *(f"its column {n} is not in the first file" for n, name in enumerate(found, 1) if name not in wanted),
        *(f"it lacks the first file's column {n}" for n, name in enumerate(wanted, 1) if name not in found),
    ]
    if not faults and len(set(found)) < max(len(found), len(wanted)):
        faults = ["some share a heading"]
    if faults:
        more = f"; and {len(faults) - 4} more" if len(faults) > 4 else ""
        raise Refusal(
            f"The columns differ: {'; '.join(faults[:4])}{more}. If they are the same columns in the same order, set "
            "`match_columns` to by_position. The skill `tables` can combine any files."
        )
    return [found.index(name) for name in wanted]


if __name__ == "__main__":
    run(merge)
