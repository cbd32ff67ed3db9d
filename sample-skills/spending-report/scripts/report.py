"""Turns CSV files of transactions into one Excel report, and prints one JSON result."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import workbook
from findings import Findings, Refusal, Unusable, answer, counted
from ledger import Ledger
from totals import Totals
from values import money

_NAME = "spending-report.xlsx"
_ROWS_LISTED = 10_000


class Report:
    def __init__(self) -> None:
        self.currencies: defaultdict[str, Totals] = defaultdict(Totals)
        self.left_out = Findings()
        self.remarks = Findings()
        self.listed: list[workbook.Line] = []
        self._earlier_rows: set[int] = set()

    def add(self, ledger: Ledger, label: str) -> None:
        if not ledger.has("category"):
            self.remarks.add(label, "no column `category`, so the rows are under (no category)")
        if not ledger.rows:
            self.remarks.add(label, "a header but no transactions")
        seen = set()
        for row in ledger.rows:
            place = f"{label} line {row.line}"
            role = "amount_eur" if ledger.cell(row, "amount_eur") or not ledger.has("amount") else "amount"
            try:
                transaction = ledger.read(row, role)
            except Unusable as cause:
                self.left_out.add(place, str(cause))
                if len(self.listed) < _ROWS_LISTED:
                    self.listed.append([label, row.line, str(cause), ledger.separator.join(row.cells)[:1000]])
                continue
            self.currencies[transaction.currency].add(transaction, ledger.cell(row, "category"))
            if ledger.has("amount_eur") and transaction.currency != "EUR":
                self.remarks.add(place, "`amount_eur` is empty, so the row is counted in its own currency")
            # Two equal coffees in one file are normal; in two files, the exports probably overlap.
            key = hash(tuple(row.cells))
            seen.add(key)
            if key in self._earlier_rows:
                self.remarks.add(place, "the same row is in an earlier file; both are counted")
        self._earlier_rows |= seen


def write_report(parameters: Mapping[str, str], inputs: list[Path], output_dir: Path) -> dict[str, object]:
    if not inputs:
        raise Refusal("Give at least one CSV file.")
    report = Report()
    names = Counter(path.name[:60] for path in inputs)
    for number, path in enumerate(inputs, 1):
        label = path.name[:60] + (f" (file {number})" if names[path.name[:60]] > 1 else "")
        try:
            report.add(Ledger(path, parameters), label)
        except Refusal as refusal:
            raise Refusal(f"{label}: {refusal}") from None
    if not report.currencies:
        raise report.left_out.refusal("counted")

    currencies = dict(sorted(report.currencies.items()))
    (output_dir / _NAME).write_bytes(workbook.render(currencies, report.listed))
    rows = sum(each.overall.rows for each in currencies.values())
    totals = {code: money(each.overall.net) for code, each in currencies.items()}
    warnings = [*report.left_out.sentences("Left out"), *report.remarks.sentences("Check")]
    if report.left_out.count > _ROWS_LISTED:
        warnings.append(f"The workbook lists only the first {_ROWS_LISTED} rows that were left out.")
    if len(currencies) > 1:
        warnings.append(f"The {len(currencies)} currencies are not added up; each has its own sheets.")
    return {
        "summary": f"Wrote {_NAME} from {counted(rows, 'row')} in {counted(len(inputs), 'file')}, "
        f"total {', '.join(f'{total} {code}' for code, total in totals.items())}. "
        f"{counted(report.left_out.count, 'row')} left out.",
        "warnings": warnings,
        "metrics": {"rows": rows, "rows_left_out": report.left_out.count, "totals": totals},
        "files": [_NAME],
    }


if __name__ == "__main__":
    answer(write_report)
