"""Merges CSV files that have the same columns, in any order, into one."""

from __future__ import annotations

import hashlib
from collections import Counter

from outcome import Job, Refusal, counted, run
from table import Table

_NAME = "merged.csv"


def merge(job: Job) -> tuple[str, dict[str, int]]:
    if not job.inputs:
        raise Refusal("Give at least one CSV file.")
    uses = Counter(path.name[:60] for path in job.inputs)
    names: list[str] = []
    earlier: set[bytes] = set()
    total = 0
    for number, path in enumerate(job.inputs, 1):
        label = path.name[:60] + (f" (file {number})" if uses[path.name[:60]] > 1 else "")
        count, contents = 0, hashlib.sha256()
        try:
            table = Table(path, label, job)
            if number == 1:
                names = table.names
                job.write_row(table.headings)
            order = _order(names, table.names)
            for row in table.rows():
                cells = [row.cells[index] for index in order]
                job.write_row(cells)
                contents.update(repr(cells).encode())
                count += 1
        except Refusal as refusal:
            raise Refusal(f"{label}: {refusal}") from None
        if not count:
            job.warnings.add("A header but no rows", label)
        elif contents.digest() in earlier:
            job.warnings.add("The same rows as an earlier file, and both are kept", label)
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
    if faults:
        more = f"; and {len(faults) - 4} more" if len(faults) > 4 else ""
        raise Refusal(f"The columns differ: {'; '.join(faults[:4])}{more}. Make the headings match.")
    if len(set(found)) < max(len(found), len(wanted)):
        raise Refusal("Columns that share a heading cannot be matched with the first file's. Rename all but one.")
    return [found.index(name) for name in wanted]


if __name__ == "__main__":
    run(merge, _NAME)
