"""Turns CSV files of transactions into one Excel report."""

from __future__ import annotations

from collections import defaultdict

import workbook
from figures import money
from ledger import Ledger, Transaction
from outcome import Job, counted, run
from totals import Totals

_NAME = "spending-report.xlsx"
_ROWS_LISTED = 10_000


class Report:
    def __init__(self, job: Job) -> None:
        self._job = job
        self.currencies: defaultdict[str, Totals] = defaultdict(Totals)
        self.listed: list[workbook.Line] = []
        self.usual_signs: set[bool] = set()
        self._earlier_rows: set[int] = set()

    def add(self, ledger: Ledger, file_name: str) -> None:
        table = ledger.table
        if "category" not in ledger.roles.of:
            table.remark("no column of categories, so the rows are under (no category); `category_column` names one")
        if not ledger.roles.row_count:
            table.remark("a header but no transactions")
        seen, positive_lead = set(), 0
        for row, entry in ledger.entries():
            if not isinstance(entry, Transaction):
                ledger.leave_out(row, entry)
                if len(self.listed) < _ROWS_LISTED:
                    self.listed.append([file_name, row.line, str(entry), table.separator.join(row.cells)[:1000]])
                continue
            self.currencies[entry.currency].add(entry, ledger.cell(row, "category"))
            positive_lead += 1 if entry.amount > 0 else -1
            if entry.currency != "EUR" and "amount_eur" in ledger.roles.of:
                table.remark("`amount_eur` is empty, so the row is counted in its own currency", row.line)
            # Two equal coffees in one file are normal; in two files, the exports probably overlap.
            if len(self._job.inputs) > 1:
                key = hash(tuple(row.cells))
                seen.add(key)
                if key in self._earlier_rows:
                    table.remark("the same row is in an earlier file; both are counted", row.line)
        self._earlier_rows |= seen
        if abs(positive_lead) > 1:
            self.usual_signs.add(positive_lead > 0)


def write_report(job: Job) -> tuple[str, dict[str, object]]:
    report = Report(job)
    for file in job.inputs:
        with file.named_in_refusals():
            report.add(Ledger(job, file), file.label or file.path.name)
    job.require_named_columns()
    if not report.currencies:
        raise job.left_out.refusal("counted")

    currencies = dict(sorted(report.currencies.items()))
    (job.output_dir / _NAME).write_bytes(workbook.render(currencies, report.listed))
    rows = sum(each.overall.rows for each in currencies.values())
    totals = {code: money(each.overall.net) for code, each in currencies.items()}
    if job.left_out.count > _ROWS_LISTED:
        job.warnings.append(f"The workbook lists only the first {_ROWS_LISTED} rows that were left out.")
    if len(currencies) > 1:
        job.warnings.append(f"The {len(currencies)} currencies are not added up; each has its own sheets.")
    if len(report.usual_signs) > 1:
        job.warnings.append(
            "Most amounts are positive in one file and negative in another. If both mean spending, they cancel out "
            "in the total: ask the user, and then report on each file alone."
        )
    return (
        f"Wrote {_NAME} from {counted(rows, 'row')} in {counted(len(job.inputs), 'file')}, "
        f"total {', '.join(f'{total} {code}' for code, total in totals.items())}. "
        f"{counted(job.left_out.count, 'row')} left out.",
        {"rows": rows, "rows_left_out": job.left_out.count, "totals": totals},
    )


if __name__ == "__main__":
    run(write_report)
