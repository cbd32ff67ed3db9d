"""Seeded, invented personal data, and the five kinds of file that hold it."""

from __future__ import annotations

import csv
import datetime
import json
import random
import zlib
from decimal import Decimal
from pathlib import Path
from typing import Any

import docx  # type: ignore[import-not-found]
import openpyxl  # type: ignore[import-untyped]
from faker import Faker  # type: ignore[import-not-found]

LOCALES = [
    *("en_US", "en_GB", "de_DE", "fr_FR", "es_ES", "nl_NL", "pl_PL", "tr_TR"),
    *("ru_RU", "el_GR", "ar_AA", "hi_IN", "ja_JP", "zh_CN", "ko_KR", "th_TH"),
]
KINDS = ["name", "iban", "amount", "date", "address", "mail", "phone"]
# Real first names and surnames that are also English words.
FIRST_WORDS = ["Mark", "Bill", "Will", "May", "June", "Rose", "Grant", "Max", "Hope", "Frank", "Chase", "Page"]
LAST_WORDS = ["Price", "Long", "Short", "Field", "Banks", "Case", "Day", "Key", "Young", "White", "Cook", "Rich"]

Row = dict[str, Any]


def people(seed: int, count: int) -> list[Row]:
    chance, fakers = random.Random(seed), {locale: Faker(locale) for locale in LOCALES}
    Faker.seed(seed)
    rows = []
    for number in range(count):
        fake = fakers[LOCALES[number % len(LOCALES)]]
        rows.append(
            {
                "name": f"{fake.first_name()} {fake.last_name()}",
                "iban": fakers[chance.choice(LOCALES[1:8])].iban(),
                "amount": Decimal(round(10 ** chance.uniform(3, 7))) / 100,
                "date": datetime.date(1950, 1, 1) + datetime.timedelta(chance.randrange(27_000)),
                "address": " ".join(fake.address().replace("\n", ", ").split()),
                "mail": fake.free_email(),
                "phone": fake.phone_number(),
                "wordlike": f"{chance.choice(FIRST_WORDS)} {chance.choice(LAST_WORDS)}",
            }
        )
    return rows


def in_german(row: Row) -> list[str]:
    amount = f"{row['amount']:,.2f}".translate(str.maketrans(",.", ".,"))
    return [*map(str, {**row, "amount": amount, "date": f"{row['date']:%d.%m.%Y}"}.values())]


def in_english(row: Row) -> list[str]:
    return [*map(str, {**row, "amount": f"{row['amount']:,.2f}", "date": f"{row['date']:%B %d, %Y}"}.values())]


def write_csv(path: Path, rows: list[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows([list(rows[0]), *map(in_german, rows)])


def write_json(path: Path, rows: list[Row]) -> None:
    path.write_text(json.dumps([{**row, "amount": float(row["amount"]), "date": str(row["date"])} for row in rows]))


def write_xlsx(path: Path, rows: list[Row]) -> None:
    book = openpyxl.Workbook()
    for cells in [rows[0], *(row.values() for row in rows)]:
        book.active.append(list(cells))
    book.save(path)


def write_docx(path: Path, rows: list[Row]) -> None:
    document = docx.Document()
    table = document.add_table(0, len(rows[0]))
    for texts in [list(rows[0]), *map(in_english, rows)]:
        for cell, text in zip(table.add_row().cells, texts):
            # Word cuts a text into runs wherever it was edited.
            cell.paragraphs[0].add_run(text[:3])
            cell.paragraphs[0].add_run(text[3:])
    document.save(str(path))


def write_pdf(path: Path, rows: list[Row]) -> None:
    """One compressed page, with each cell as a string in UTF-16, as a font with two-byte codes has it."""
    lines = [list(rows[0]), *map(in_english, rows)]
    shown = " T* ".join(" ".join(f"<{cell.encode('utf-16-be').hex()}> Tj" for cell in line) for line in lines)
    stream = zlib.compress(f"BT {shown} ET".encode())
    head = f"%PDF-1.7\n1 0 obj\n<< /Filter /FlateDecode /Length {len(stream)} >>\nstream\n"
    path.write_bytes(head.encode() + stream + b"\nendstream\nendobj\n%%EOF\n")


WRITERS = {"csv": write_csv, "json": write_json, "xlsx": write_xlsx, "docx": write_docx, "pdf": write_pdf}
