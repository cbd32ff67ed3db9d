"""examples/chain.py as its reader would run it, with every byte between it and the server recorded."""

import csv
import shlex
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

COLUMNS = ["date", "Zahlungsempfänger", "category", "amount", "currency"]
CATEGORIES = ["Travel", "Pharmacy", "TRAVEL", "Alimony", "Lottery"]


@pytest.fixture
def chain(skillgate, repository):
    tapped = skillgate.root / "tapped"
    tap = [sys.executable, Path(__file__).with_name("wiretap.py"), skillgate.root / "wire.log", skillgate.program]
    tapped.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, tap))} "$@"\n')
    tapped.chmod(0o755)
    for skill in ("csv-tools", "spending-report"):
        skillgate("add", f"sample:{skill}")
    skillgate.approve("csv-tools")

    def run():
        command = [sys.executable, repository / "examples/chain.py", "--skillgate", tapped, "--home", skillgate.home]
        command += [skillgate.work, skillgate.root / "results", "travel"]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)

    return run


def write_export(folder, number):
    """Ten rows, in one of the ways in which people save them."""
    rows = [
        [
            f"2019-{number % 12 + 1:02}-{row + 10}",
            f"Payee {number}, no. {row}",
            CATEGORIES[(number + row) % 5],
            f"{7001 + number * 10 + row}.{(number * row) % 89 + 10}",
            "EUR",
        ]
        for row in range(10)
    ]
    header = [name.upper() for name in COLUMNS] if number % 2 else COLUMNS
    with open(folder / f"{number:03}.csv", "w", newline="", encoding="utf-8" if number % 4 else "utf-8-sig") as file:
        file.write("" if number % 50 else "Confidential statement\n\n")
        turn = number % 5
        csv.writer(file, delimiter=",;\t"[number % 3]).writerows(row[turn:] + row[:turn] for row in [header, *rows])
    return rows


def test_three_scripts_run_unattended_over_100_files_unseen(skillgate, chain):
    skillgate.approve("spending-report")
    rows = [row for number in range(100) for row in write_export(skillgate.work, number)]
    travel = [Decimal(amount) for _, _, category, amount, _ in rows if category.lower() == "travel"]

    done = chain()

    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [
        "Wrote merged.csv with 1000 rows and 5 columns from 100 files.",
        "  warning: Check 000.csv line 1; 050.csv line 1: skipped as a title above the header.",
        "Wrote kept.csv with 400 of 1000 rows. 600 did not pass the test.",
        f"Wrote spending-report.xlsx from 400 rows in 1 file, total {sum(travel)} EUR. 0 rows left out.",
        "The report is out:spending-report.xlsx",
    ]
    sheet = openpyxl.load_workbook(skillgate.root / "results/spending-report.xlsx")["By category EUR"]
    assert list(sheet.values)[-1] == ("Total", len(travel), float(sum(travel)), 0, float(sum(travel)))

    seen = (skillgate.root / "wire.log").read_text(encoding="utf-8")
    assert str(sum(travel)) in seen and "out:merged.csv" in seen and "out:kept.csv" in seen
    # The agent asked for "travel", in lower case, and a total names its currency.
    private = {cell for row in rows for cell in row} - {"EUR"} | {"Confidential", "Zahlungsempf", "ZAHLUNGSEMPF"}
    assert [cell for cell in private if cell in seen] == []


def test_the_chain_reads_every_page_and_stops_at_an_unapproved_script(skillgate, repository, chain):
    for number in range(101):
        shutil.copy(repository / "sample-skills/csv-tools/example.csv", skillgate.work / f"{number}.csv")
    done = chain()
    assert "from 101 files" in done.stdout
    assert done.returncode == 1 and done.stderr.startswith("not_approved: ")
    assert sorted(path.name for path in (skillgate.root / "results").iterdir()) == ["kept.csv", "merged.csv"]
