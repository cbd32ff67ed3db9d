"""The chain examples as their reader would run them, with every byte between them and the server recorded."""

import csv
import shlex
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
from over_http import forwarding

COLUMNS = ["date", "Zahlungsempfänger", "category", "amount", "currency"]
CATEGORIES = ["Travel", "Pharmacy", "TRAVEL", "Alimony", "Lottery"]
SCRIPTS = ["csv-tools/merge", "csv-tools/keep_rows", "spending-report/report"]


def starting_its_own_server(skillgate, repository):
    tapped = skillgate.root / "tapped"
    tap = [sys.executable, Path(__file__).with_name("wiretap.py"), skillgate.root / "wire.log", skillgate.program]
    tapped.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, tap))} "$@"\n')
    tapped.chmod(0o755)
    command = [sys.executable, repository / "examples/chain.py", "--skillgate", tapped, "--home", skillgate.home]
    return [*command, skillgate.work, skillgate.root / "results"]


def beside_the_typescript_sdk(skillgate, repository):
    """Node looks for packages from the script's folder upwards."""
    (skillgate.root / "node_modules").symlink_to(Path(__file__).with_name("node") / "node_modules")
    return shutil.copy(repository / "examples/chain.mjs", skillgate.root)


@pytest.fixture(params=["python-stdio", "python-http", "typescript-http"])
def chain(request, skillgate, repository, serve_http):
    for skill in ("csv-tools", "spending-report"):
        skillgate("add", f"sample:{skill}")
    skillgate.approve("csv-tools")

    def run(*command):
        return subprocess.run(
            [*command, "travel"], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
        )

    def run_over_http(*program):
        scripts = [f"--script={script}" for script in SCRIPTS]
        server = serve_http("--agent", "--output-dir", skillgate.root / "results", *scripts)
        with forwarding(server, record=skillgate.root / "wire.log") as url:
            return run(*program, "--url", url, "--token-file", server.token_file)

    return {
        "python-stdio": lambda: run(*starting_its_own_server(skillgate, repository)),
        "python-http": lambda: run_over_http(sys.executable, repository / "examples/chain.py"),
        "typescript-http": lambda: run_over_http("node", beside_the_typescript_sdk(skillgate, repository)),
    }[request.param]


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
