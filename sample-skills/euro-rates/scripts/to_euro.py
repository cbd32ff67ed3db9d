"""Adds the columns rate and amount_eur to one CSV file of transactions, and prints one JSON result."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import ecb
from findings import Findings, Refusal, Unusable, answer, counted
from ledger import Ledger, Transaction
from values import money


def to_euro(parameters: Mapping[str, str], inputs: list[Path], output_dir: Path) -> dict[str, object]:
    if len(inputs) != 1:
        raise Refusal("Give exactly one CSV file.")
    ledger = Ledger(inputs[0], parameters)
    if ledger.has("amount_eur"):
        raise Refusal("The file already has a column of amounts in euros. To convert another one, rename or remove it.")
    if "rate" in (heading.strip().lower() for heading in ledger.headings):
        raise Refusal("The file already has a column `rate`. Rename it.")

    skipped = Findings()
    transactions: dict[int, Transaction] = {}
    for row in ledger.rows:
        try:
            transactions[row.line] = ledger.read(row)
        except Unusable as cause:
            skipped.add(f"line {row.line}", str(cause))
    if not transactions:
        raise skipped.refusal("converted")

    rates = ecb.Rates(ecb.download())
    converted: dict[int, tuple[Decimal, Decimal]] = {}
    for line, (day, amount, currency) in transactions.items():
        try:
            rate = rates.on(day, currency)
            converted[line] = rate, (amount / rate).quantize(Decimal("0.01"), ROUND_HALF_UP) + 0
        except Unusable as cause:
            skipped.add(f"line {line}", str(cause))
    if not converted:
        raise skipped.refusal("converted")

    name = f"{inputs[0].stem}-eur.csv"
    _write(output_dir / name, ledger, converted)
    total = money(sum((euros for _, euros in converted.values()), Decimal(0)))
    return {
        "summary": f"Wrote {name} with {counted(len(converted), 'row')} converted, total {total} EUR. "
        f"{counted(skipped.count, 'row')} not converted.",
        "warnings": skipped.sentences("Not converted,"),
        "metrics": {"rows_converted": len(converted), "rows_not_converted": skipped.count, "total_eur": total},
        "files": [name],
    }


def _write(path: Path, ledger: Ledger, converted: Mapping[int, tuple[Decimal, Decimal]]) -> None:
    # The spreadsheet that opens the file must read the new numbers as it reads the old ones.
    commas = any(re.search(r",[0-9]{1,2}[^0-9.,]*$", ledger.cell(row, "amount")) for row in ledger.rows)
    width = len(ledger.headings)
    # Excel needs the byte-order mark to recognise UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=ledger.separator)
        writer.writerow([*ledger.headings, "rate", "amount_eur"])
        for row in ledger.rows:
            added = [f"{number:f}".replace(".", "," if commas else ".") for number in converted.get(row.line, ())]
            surplus = row.cells[width:] if ledger.overflows(row) else []
            writer.writerow([*(row.cells + [""] * width)[:width], *(added or ["", ""]), *surplus])


if __name__ == "__main__":
    answer(to_euro)
