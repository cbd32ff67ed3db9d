"""Adds the columns rate and amount_eur to one CSV file of transactions."""

from __future__ import annotations

from decimal import ROUND_HALF_UP, Decimal

import ecb
from figures import money
from ledger import Ledger, Transaction
from outcome import Findings, Job, Refusal, Unusable, counted, run


def to_euro(job: Job) -> tuple[str, dict[str, object]]:
    job.left_out = Findings("Not converted,")
    ledger = Ledger(job, job.inputs[0])
    table, roles = ledger.table, ledger.roles
    if "amount_eur" in table.names:
        raise Refusal("The file already has a column `amount_eur`, so it needs no converting.")
    if "amount_eur" in roles.of:
        raise Refusal("The file already has amounts in euros. To convert the others anyway, set `amount_column`.")
    # The spreadsheet that opens the file must read the new numbers as it reads the old ones.
    amounts = (roles.of.get("amount") or roles.of["debit"]).numbers
    mark = "," if any(number.mark == "," and not number.has_two_readings for number in amounts) else "."

    name, width = f"{job.inputs[0].path.stem}-eur.csv", len(table.headings)
    rates, converted, total = None, 0, Decimal(0)
    with job.csv_file(name, table.separator) as write:
        write([*table.headings, "ecb_rate" if "rate" in table.names else "rate", "amount_eur"])
        for row, entry in ledger.entries():
            added = ["", ""]
            try:
                if isinstance(entry, Transaction):
                    rates = rates or ecb.Rates(ecb.download())
                    rate = rates.on(entry.day, entry.currency)
                    euros = (entry.amount / rate).quantize(Decimal("0.01"), ROUND_HALF_UP) + 0
                    added = [f"{number:f}".replace(".", mark) for number in (rate, euros)]
                    converted, total = converted + 1, total + euros
                else:
                    ledger.leave_out(row, entry)
            except Unusable as cause:
                ledger.leave_out(row, cause)
            surplus = row.cells[width:] if ledger.overflows(row) else []
            write([*(row.cells + [""] * width)[:width], *added, *surplus])
    if not converted:
        raise job.left_out.refusal("converted")
    return (
        f"Wrote {name} with {counted(converted, 'row')} converted, total {money(total)} EUR. "
        f"{counted(job.left_out.count, 'row')} not converted.",
        {"rows_converted": converted, "rows_not_converted": job.left_out.count, "total_eur": money(total)},
    )


if __name__ == "__main__":
    run(to_euro)
