"""Times the sample skills over MCP, on small and large files."""

import random
from datetime import date, timedelta
from pathlib import Path

from bench_home import Home
from timing import bare, calling, race, timed

GROUPING = "SELECT Lieferant, sum(Betrag) FROM {} GROUP BY 1"


def write_export(path: Path, rows: int, is_german: bool = False, has_total: bool = False) -> None:
    generator, total = random.Random(rows), 0
    separator, day_format = (";", "%d.%m.%Y") if is_german else (",", "%Y-%m-%d")

    def written(cents: int) -> str:
        return f"{cents / 100:,.2f}".translate(str.maketrans(",.", ".,")) if is_german else f"{cents / 100:.2f}"

    with path.open("w") as file:
        print("Datum", "Lieferant", "Kategorie", "Betrag", "Verwendungszweck", sep=separator, file=file)
        for number in range(rows):
            day, cents = date(2026, 1, 1) + timedelta(generator.randrange(365)), generator.randint(-300_000, 100_000)
            supplier, category = f"Supplier {generator.randrange(5000)}", generator.choice(["Food", "Rent", "Office"])
            print(
                f"{day:{day_format}}", supplier, category, written(cents), f"Invoice {number}", sep=separator, file=file
            )
            total += cents
        if has_total:
            print("Summe", "", "", written(total), "", sep=separator, file=file)


def tables(home: Home) -> None:
    home.install_sample("tables")
    write_export(home.work / "irregular.csv", 100_000, is_german=True)
    with (home.work / "irregular.csv").open("a") as file:
        file.write("Printed on Monday\n")
    files = {"plain": (10**6, False, False), "german": (10**6, True, False), "total": (10**6, True, True)}
    for name, (rows, is_german, has_total) in {**files, "small": (200, True, True)}.items():
        write_export(home.work / f"{name}.csv", rows, is_german, has_total)
    on_command_line = [
        "run",
        "tables/query",
        f"--workdir={home.work}",
        "-i",
        "plain.csv",
        f"-psql={GROUPING.format('t1')}",
    ]
    client, copy = (
        home.serve(),
        f"COPY ({GROUPING.format(repr(str(home.work / 'plain.csv')))}) TO '{home.root}/out.csv'",
    )
    query = {"tool": "tables__query", "sql": GROUPING.format("t1")}
    runners = {
        "group 1,000,000 rows, bare engine": bare(
            home.bare_python("duckdb"), "-c", f"import duckdb; duckdb.sql({copy!r})"
        ),
        "query": calling(client, **query, inputs=["plain.csv"]),
        "query, German spellings": calling(client, **query, inputs=["german.csv"]),
        "query, with a totals row": calling(client, **query, inputs=["total.csv"]),
        "query, 100,000 rows cell by cell": calling(client, **query, inputs=["irregular.csv"]),
        "query, 200 rows": calling(client, **query, inputs=["small.csv"]),
        "query, with skillgate run": lambda: timed(lambda: home.cli(*on_command_line)),
    }
    race(7, 0.7, runners)
    client.close()


def spending_report(home: Home) -> None:
    home.install_sample("spending-report")
    client, runners = home.serve(), {}
    for rows in (200, 100_000):
        write_export(home.work / f"{rows}.csv", rows, is_german=True)
        runners[f"report, {rows} rows"] = calling(
            client, "spending_report__report", currency="EUR", inputs=[f"{rows}.csv"]
        )
    race(5, 0.5, runners)
    client.close()
