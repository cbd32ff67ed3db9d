"""The columns' names in SQL, and which of them are surely headings. The model may read only those."""

from __future__ import annotations

import re
from itertools import islice

from kinds import MISSING
from layout import ROWS_SEARCHED, Row, is_figure
from table import Table

_LONGEST_NAME = 100
# What stands above figures. The long words count inside another too, as in "Auszahlungsbetrag".
_HEADING = re.compile(
    r"amount|betrag|summe|total|gesamt|umsatz|saldo|balance|price|preis|kosten|zahlung|salary|gehalt|brutto|netto|datum"
    r"|buchung|quantity|menge|anzahl|stunden|hours|number|nummer|konto|montant|importe|bedrag|revenue|budget"
    r"|(?<![^\W_])(?:date|day|tag|month|monat|year|jahr|time|zeit|id|no|nr|zip|plz|iban|qty|count|sum|net|gross|fee|rate"
    r"|value|wert|sales|costs?|wage|lohn|page|age|score|e-?mail|phone|eur|usd|gbp|chf|q[1-4])(?![^\W_])|[€%]"
)
_PERSON = re.compile(r"[^\W\d_]{2,}(?:[ ,.'-]+[^\W\d_]+)*[ ,]+[^\W\d_]{2,}")
# A heading made only of these tells nothing about anybody, wherever it stands.
_USUAL = """
name first last full title type kind status category group class team department role job owner manager employee staff
customer client supplier vendor company contact address street city town state region country email mail phone mobile
task priority due start end week item product article asset serial model version description notes note comment comments
assigned to by of project location room unit code reference account bank cost center centre payment method transaction
vorname nachname firma anrede titel abteilung mitarbeiter kunde lieferant strasse straße ort stadt land telefon adresse
aufgabe priorität artikel bezeichnung beschreibung bemerkung notiz kategorie projekt standort raum einheit art text
woche
"""
_USUAL_WORDS = set(_USUAL.split())
# What a row of data has where its figure is not known yet.
_NOT_YET = re.compile(r"\b(?:offen|open|pending|tbd|tba|unknown|unbekannt|folgt|fehlt|missing|none|keine?|yet)\b")


def column_names(table: Table, used: list[int]) -> list[str]:
    names: dict[str, str] = {}
    for index in used:
        name = " ".join(table.headings[index].split())[:_LONGEST_NAME] or f"column{index + 1}"
        while name.lower() in names:
            name = f"{name}_{index + 1}"
        names[name.lower()] = name
    return list(names.values())


def unsure_names(table: Table, names: list[str]) -> list[str]:
    """Those that could be somebody's data. Even in a header, people's names may head the columns."""
    unusual = [name for name in names if not _USUAL_WORDS.issuperset(re.findall(r"[^\W_]+", name.lower()))]
    if not _is_surely_a_header(table):
        return unusual
    return [
        name for name in unusual if _PERSON.fullmatch(name) and name.istitle() and not _HEADING.search(name.lower())
    ]


def _is_surely_a_header(table: Table) -> bool:
    """It is if a usual heading stands above figures, or different words above several columns of them.

    Any other first row could be somebody's data, as in a list without a header or a sheet of labels and values.
    """
    if not table.header_line:
        return True
    header, rows = Row(0, table.headings), list(islice(table.rows(), ROWS_SEARCHED))
    if header.has_figures or not any(row.has_figures for row in rows):
        return False
    # A full row above it, one like those below, or a cell of it that comes again, suggests that the row is data.
    if any(row.width >= header.width for row in table.above):
        return False
    if any(row.line == table.header_line - 1 and _figures(row) == _figures(rows[0]) != [] for row in table.above):
        return False
    if any(heading and heading == row.cell(index) for row in rows for index, heading in enumerate(table.headings)):
        return False
    above_figures = {
        name
        for index, name in enumerate(table.names)
        if 2 * sum(is_figure(row.cell(index)) for row in rows) > sum(bool(row.cell(index)) for row in rows)
    }
    if not MISSING.isdisjoint(above_figures) or any(map(_NOT_YET.search, above_figures)):
        return False
    return len(above_figures - {""}) > 1 or any(map(_HEADING.search, above_figures))


def _figures(row: Row) -> list[int]:
    return [index for index, cell in enumerate(row.cells) if is_figure(cell)]
