"""What each column of a bank export holds, judged by its heading and by its different cells."""

from __future__ import annotations

import re
import unicodedata
from functools import cached_property
from typing import NamedTuple

from dates import readings
from figures import CURRENCIES, SHARED_SIGNS, Number, parse_number
from layout import Row, is_figure
from table import Table, folded

# Headings only save questions: a column with another one is judged by its cells, or asked about.
# Each pattern must match the heading's words run together, and the first that does wins.
_HEADINGS = {
    "date": "date|datum|booking(date)?|buchung(stag|sdatum)?|(transaction|completed|posted|posting)date|belegdatum",
    "value date": "valuedate|wertstellung(sdatum)?|valuta(datum)?",
    "direction": "(debit|credit|soll|haben|dr|cr){2}(indicator|kennzeichen|kz)?|sh|dc|afbij|direction|sign|vorzeichen",
    "debit": "debits?(amount)?|(umsatz)?soll|spent|(paid|money)out|withdrawals?"
    "|belastung|lastschrift|ausgang|ausgaben?|outflow|débit",
    "credit": "credits?(amount)?|(umsatz)?haben|received|(paid|money)in|deposits?"
    "|gutschrift|eingang|einnahmen?|inflow|crédit",
    "amount": "(transaction|billing)?amount|(buchungs)?betrag|umsatz|bedrag|montant|importe|importo|kwota|belopp",
    "total": "total|summe",
    "net": "net(to|amount|betrag)?",
    "balance": ".*(balance|saldo|solde|kontostand).*|guthaben|runningbal",
    "fee": ".*(fee|gebühr|gebuehr|entgelt|commission|provision|spesen|frais).*|charges?",
    "harmless": ".*(orig|oorspr|local|foreign|fremdw|ursprung|exchange|kurs|descri|beschreibung|zweck"
    "|omschrijving|libell|concepto|paidby"
    "|purpose|refer|payee"
    "|payer|empfänger|auftraggeber|begünstigte|beguenstigte|merchant|name|account|konto|iban|bic|time|zeit|city|country"
    "|address|number|nummer|member).*|(ecb)?rate|vat|mwst|ust|quantity|menge|text|memo|notes?|notiz|details|comment"
    "|(sub|master)category|category.+|item|supplier|vendor|lieferant|labels?|tags?|no|nr|id",
    "currency": ".*(currency|währung|waehrung)(code)?|ccy|whg|wkz",
    "category": "category|kategorie?|cat[eé]gorie|categor[ií]a",
    "status": ".*status|state",
    "type": ".*(type|typ|kind)|.*art|buchungstext|vorgang",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _HEADINGS.items()}
_VALUES_KEPT = 200
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")


def read_heading(cell: str) -> tuple[str, str]:
    """A heading's kind and currency: "Betrag (in €)" gives amount and EUR."""
    words = re.findall(r"[^\W_]+|[€£$¥]", unicodedata.normalize("NFC", cell[:100]))
    unit = words[-1].upper() if len(words) > 1 else ""
    name = "".join(words).lower()
    if unit in CURRENCIES or unit in SHARED_SIGNS:
        name = " ".join(words[:-1]).lower().removesuffix(" in").replace(" ", "")
        name = name if name not in ("paid", "money") else f"{name}in"
    else:
        unit = ""
    kind = next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(name)), "unknown")
    return kind, CURRENCIES.get(unit, unit)


def split_mark(cell: str) -> tuple[str, str]:
    """Some statements put the direction after the number, as in "20.00 CR"."""
    marked = cell[-1:].isalpha() and re.fullmatch(r"(.*[0-9]) ?(dr|cr|s|h)", cell, re.IGNORECASE)
    return (marked[1], marked[2].lower()) if marked else (cell, "")


class Column:
    def __init__(self, index: int, heading: str) -> None:
        self.index, self.number = index, index + 1
        self.kind, self.unit = read_heading(heading)
        # The first different cells, which are all of them if the column is a mark or a status.
        self.cells: set[str] = set()
        self.has_blanks = False

    @cached_property
    def words(self) -> set[str]:
        return set(map(folded, self.cells))

    @cached_property
    def numbers(self) -> list[Number]:
        return [number for cell in self.cells if (number := parse_number(split_mark(cell)[0]))]

    @cached_property
    def marks(self) -> set[str]:
        return {split_mark(cell)[1] for cell in self.cells} - {""}

    @property
    def has_negatives(self) -> bool:
        return any(number.value < 0 for number in self.numbers)

    @cached_property
    def usual_sign(self) -> int:
        """A bank writes its debits or fees with a minus or without, and their refunds the other way."""
        return -1 if sum(number.value.compare(0) for number in self.numbers) < 0 else 1

    @cached_property
    def holds_dates(self) -> bool:
        return self._is_most(sum(bool(readings(cell)) for cell in self.cells))

    @cached_property
    def holds_money(self) -> bool:
        """Whole numbers without a currency are more often references, unless the heading says otherwise."""
        is_money = self.kind in ("amount", "debit", "credit", "fee", "net", "balance")
        amounts = (each.value and (is_money or each.mark or each.unit) and each.unit != "%" for each in self.numbers)
        return any(amounts) and self._is_most(len(self.numbers))

    @cached_property
    def holds_currencies(self) -> bool:
        return self._is_most(sum(cell.upper().rstrip(".") in CURRENCIES for cell in self.cells))

    def _is_most(self, count: int) -> bool:
        return 0 < len(self.cells) <= 2 * count


class Survey(NamedTuple):
    columns: list[Column]
    row_count: int
    # The first rows that are a single cell of words, such as the title of a section.
    titles: list[Row]


def survey(table: Table) -> Survey:
    columns = [Column(index, heading) for index, heading in enumerate(table.headings)]
    growing, count = columns, 0
    titles: list[Row] = []
    # Of a long column of numbers, one cell of each shape is kept too, so that a late sign or mark is not missed.
    shapes: dict[int, set[str]] = {}
    for row in table.intact_rows():
        if not any(row.cells[1:]) and not is_figure(row.cells[0]):
            titles += [row] if len(titles) < _VALUES_KEPT else []
            continue
        for column in growing:
            column.cells.add(row.cell(column.index))
        for index, seen in shapes.items():
            if (shape := row.cell(index).translate(_WITHOUT_DIGITS)) not in seen and len(seen) < _VALUES_KEPT:
                seen.add(shape)
                columns[index].cells.add(row.cell(index))
        count += 1
        if count % _VALUES_KEPT == 0:
            full = [column for column in growing if len(column.cells) >= _VALUES_KEPT]
            growing = [column for column in growing if column not in full]
            shapes |= {each.index: set() for each in full if any(parse_number(split_mark(c)[0]) for c in each.cells)}
    for column in columns:
        column.has_blanks = "" in column.cells
        column.cells.discard("")
    return Survey(columns, count, titles)
