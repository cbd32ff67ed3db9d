"""A CSV file of transactions, each row with the line on which an editor shows its start."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from findings import Ambiguous, Refusal, Unusable
from values import CURRENCIES, SHARED_SIGNS, parse_amount, parse_date

# Where a file has several names of one role, the earlier name wins.
_NAMES = {
    "date": "date datum bookingdate buchungstag buchungsdatum transactiondate belegdatum posteddate postingdate "
    "valuedate wertstellung valutadatum valuta",
    "amount": "amount betrag transactionamount umsatz total summe",
    "currency": "currency währung waehrung currencycode ccy",
    "category": "category kategorie",
    "direction": "debitcredit creditdebit sollhaben sh",
}
_DEBIT = {"d", "dr", "debit", "dbit", "s", "soll"}
_CREDIT = {"c", "cr", "credit", "crdt", "h", "haben"}
_LINES_SEARCHED = 100
# Not NFKC, which would also read a footnote mark as a digit.
_FROM_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}

# The input's size is the limit; the module's own would pass for a quoting fault.
csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    line: int
    cells: list[str]


class Transaction(NamedTuple):
    day: date
    amount: Decimal
    currency: str


class Ledger:
    def __init__(self, path: Path, parameters: Mapping[str, str]) -> None:
        self._parameters = parameters
        self._currency = parameters.get("currency", "").strip().upper()
        if self._currency and self._currency not in CURRENCIES:
            raise Refusal("The `currency` parameter is not a currency code such as EUR or USD.")
        # Unlike splitlines(), this breaks only at CR, LF and CRLF.
        lines = io.StringIO(_text(path), newline="").readlines()
        start, self.separator = _find_header(lines)
        header, *self.rows = _rows(lines, start, self.separator)
        self.headings = header.cells
        self._columns: dict[str, int] = {}
        for role, indexes in _roles(self.headings).items():
            # Some banks put a second currency column after the balance.
            if role == "currency" and self._columns.get("amount", -2) + 1 in indexes:
                indexes = [self._columns["amount"] + 1]
            if len(indexes) > 1:
                raise Refusal(f"Line {header.line} has several columns that could be `{role}`. Rename all but one.")
            self._columns[role] = indexes[0]
        # Some programs end every row, but not the header, with a separator.
        self._width = max(len(self.headings), min((len(row.cells) for row in self.rows), default=0))

    def has(self, role: str) -> bool:
        return role in self._columns

    def cell(self, row: Row, role: str) -> str:
        index = self._columns.get(role, len(row.cells))
        return row.cells[index].strip().translate(_FROM_FULL_WIDTH) if index < len(row.cells) else ""

    def overflows(self, row: Row) -> bool:
        return len(row.cells) > self._width or any(map(str.strip, row.cells[len(self.headings) :]))

    def read(self, row: Row, role: str = "amount") -> Transaction:
        """The transaction, with its amount from the column `amount` or `amount_eur`."""
        if self.overflows(row) or self._looks_split(row, self._columns[role]):
            raise Unusable("the cells do not line up with the header; put quotes around those that hold the separator")
        try:
            day = parse_date(self.cell(row, "date"), self._parameters.get("date_order"))
            amount, unit = parse_amount(self.cell(row, role), self._parameters.get("decimal_mark"))
            currency = self._currency_of(row, role, unit)
        except Ambiguous as doubt:
            raise Refusal(f"In line {row.line}, {doubt}.") from None
        direction = self.cell(row, "direction").lower()
        if direction in _DEBIT:
            amount = -abs(amount)
        elif direction and direction not in _CREDIT:
            raise Unusable("the debit/credit cell says neither")
        return Transaction(day, amount, currency)

    def _looks_split(self, row: Row, index: int) -> bool:
        """An unquoted 12,50 need not overflow where the row's last cells are empty or left off."""
        halves = self.separator.join(row.cells[index : index + 2])
        return len(row.cells) != len(self.headings) and bool(re.fullmatch("-?[0-9]+,[0-9]{2}", halves))

    def _currency_of(self, row: Row, role: str, unit: str) -> str:
        cell = self.cell(row, "currency").upper().rstrip(".") if role == "amount" else ""
        if cell and cell not in CURRENCIES and cell not in SHARED_SIGNS:
            raise Unusable("the currency is not a known code such as EUR or USD")
        signs = {unit, CURRENCIES.get(cell, cell), _heading(self.headings[self._columns[role]])[1]} - {""}
        codes = signs.difference(SHARED_SIGNS)
        if not codes:
            if not signs and self.has("currency"):
                # An empty cell may mean "as above".
                raise Unusable("the currency is missing")
            if not self._currency:
                raise Ambiguous("no currency code is given. Ask the user, then set `currency`")
            codes = {CURRENCIES[self._currency]}
        if len(codes) > 1 or ("EUR" in codes and signs - codes):
            raise Unusable("the amount has two different currencies")
        return codes.pop()


def _text(path: Path) -> str:
    # Files that were joined end to end bring byte-order marks into the middle.
    return path.read_bytes().decode().replace("\ufeff", "")


def _heading(cell: str) -> tuple[str, str]:
    """A heading's name and currency: "Betrag (in €)" gives betrag and EUR."""
    words = re.findall(r"[^\W_]+|[€£$¥]", unicodedata.normalize("NFC", cell[:100]))
    unit = words[-1].upper() if len(words) > 1 else ""
    if unit in CURRENCIES or unit in SHARED_SIGNS:
        return "".join(words[:-1]).lower().removesuffix("in"), CURRENCIES.get(unit, unit)
    return "".join(words).lower(), ""


def _roles(cells: list[str]) -> dict[str, list[int]]:
    headings = list(map(_heading, cells))
    roles = {}
    euros = [n for n, (name, unit) in enumerate(headings) if unit == "EUR" and name in ("amount", "betrag")]
    for role, names in _NAMES.items():
        for name in names.split():
            if indexes := [n for n, heading in enumerate(headings) if heading[0] == name and n not in euros]:
                roles[role] = indexes
                break
    if euros:
        roles["amount_eur"] = euros
    return roles


def _find_header(lines: list[str]) -> tuple[int, str]:
    for start, line in enumerate(lines[:_LINES_SEARCHED]):
        for separator in ",;\t|" if line.strip() else "":
            # A heading that is wrapped in its spreadsheet cell spans lines.
            roles = _roles(next(csv.reader(lines[start : start + 10], delimiter=separator, skipinitialspace=True)))
            if "date" in roles and ("amount" in roles or "amount_eur" in roles):
                return start, separator
    raise Refusal(
        f"No header row in the first {_LINES_SEARCHED} lines. It needs the columns `date` and `amount` "
        "(or Datum and Betrag), separated by commas, semicolons, tabs or |."
    )


def _rows(lines: list[str], start: int, separator: str) -> Iterator[Row]:
    """The header and the rows below it, without blank ones, drawn rules and repeats of the header."""
    header: list[str] = []
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    line = start + 1
    for cells in reader:
        # After a stray quote, the rows that follow end up inside one cell.
        if any(part.count(separator) >= max(len(header) - 1, 1) for part in _later_lines(cells)):
            raise Refusal(f"A quotation mark in the row at line {line} seems to be left open. Close or remove it.")
        if cells != header and any(char.isalnum() for cell in cells for char in cell):
            header = header or cells
            yield Row(line, cells)
        line = start + reader.line_num + 1


def _later_lines(cells: list[str]) -> Iterator[str]:
    for cell in cells:
        yield from re.split("[\r\n]", cell)[1:]
