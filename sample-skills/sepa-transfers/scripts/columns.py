"""Which column holds what. When two could decide who is paid or how much, neither is chosen."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import amounts
from outcome import Refusal, numbered
from table import Table, roles_named_in

REQUIRED = ("name", "iban", "amount")
# Each has a parameter, such as `first_name_column`.
_NAMED = (*REQUIRED, "first name", "purpose", "reference", "bic", "currency", "town", "country")

_PAYEE = (
    "(?:payee|recipient|beneficiary|creditor|receiver|supplier|vendor|employee|company|accountholder"
    "|(?:zahlungs)?empfaenger(?:in)?|beguenstigte[rn]?|kontoinhaber(?:in)?|lieferant(?:en)?|firma|firmen"
    "|mitarbeiter(?:in)?)s?"
)


def _of_payee(word: str) -> str:
    return f"(?:{_PAYEE})?(?:{word})|(?:{word})(?:des|der|of|ofthe)?{_PAYEE}"


# Matched against a heading's words run together. The first role that fits wins.
_HEADINGS = {
    "name": f"{_PAYEE}|{_of_payee('name')}|fullname|accountname|namefirma|vorundnachname|payto",
    "first name": "firstname|givenname|vorname",
    "last name": "lastname|surname|familyname|nachname|familienname",
    "iban": _of_payee("(?:account|konto|kontonummer)?iban(?:nr|no|number|nummer|code|kontonummer)?"),
    "account": _of_payee("(?:bank)?(?:account(?:number|no)?|konto(?:nummer|nr)?)|bankverbindung"),
    "bic": _of_payee("(?:bank)?(?:bic|swift|bicswift|swiftbic)(?:code)?"),
    "currency": ".*(?:currency|waehrung|waehrungs)(?:code)?|ccy|curr?|whg|wkz",
    "amount": "(?:payment|transfer|invoice|total)?amount(?:due|topay|payable)?|sum|total|(?:gesamt)?summe"
    "|(?:zahl|zahlungs|auszahlungs|ueberweisungs|rechnungs|gesamt)?betrag|",
    "purpose": "(?:payment)?purpose(?:ofpayment)?|remittance(?:info|information|text)?"
    "|(?:verwendungs|zahlungs)?zweck[0-9]?|vwz[0-9]?|paymentreference|zahlungsreferenz",
    "reference": "reference|ref|referenz|description|beschreibung|message|mitteilung|memo|betreff|buchungstext",
    "town": _of_payee("town|city|ort|stadt|wohnort"),
    "country": _of_payee("country(?:code)?|land|laender(?:code|kennzeichen)"),
    "mandate": "(?:sepa)?mandate?(?:s?(?:id|ref|reference|referenz|datum|date))?",
    "status": "(?:payment|zahlungs?)?status|paid(?:on)?|bezahlt(?:am)?|erledigt",
    "date": "(?:execution|payment)date|(?:ausfuehrungs|zahlungs)(?:datum|termin)",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _HEADINGS.items()}
# Too unclear to pay from, yet close enough to cast doubt on a clear heading beside them.
_AMOUNT_LIKE = re.compile(
    r"amount|betrag|summe\b|\b(?:total|gesamt|net|netto|gross|brutto|to pay|payable|outstanding|zu zahlen)\b"
    r"|^(?:value|wert|payment|zahlung|auszahlung|offen)(?: in)?(?: eur)?$"
)
_IBAN_LIKE = re.compile(r"iban(?:\b|[0-9])")
_NAME_LIKE = re.compile(r"name[0-9]")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "€": " eur "})
_EURO_WORDS = {"eur", "euro", "euros"}
_OFTEN_EMPTY = {"purpose", "reference", "bic", "town", "country", "blank"}
_LONGEST_HEADING = 100


class Heading(NamedTuple):
    role: str
    certain: bool = True
    in_euro: bool = False


@dataclass(frozen=True)
class Columns:
    name: list[int]
    iban: int
    amount: int
    # The first that is filled holds the text for the payee. Any may hold a structured reference.
    purposes: list[int]
    bic: int | None
    currency: int | None
    town: int | None
    country: int | None
    unread: set[int]
    needed_width: int
    amounts_in_euro: bool


@lru_cache(maxsize=1024)
def heading(cell: str) -> Heading:
    if not cell:
        return Heading("blank")
    if len(cell) > _LONGEST_HEADING:
        return Heading("other")
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", cell).casefold().translate(_UMLAUTS))
    in_euro = not _EURO_WORDS.isdisjoint(words)
    foreign = amounts.mentions_foreign_currency(cell.upper())
    # What is left of a bare "EUR" is empty, which counts as an amount.
    key = "".join(word for word in words if not (in_euro and word in {"in", *_EURO_WORDS}))
    if words and not foreign:
        for role, pattern in _PATTERNS.items():
            if pattern.fullmatch(key) and (role == "amount" or not in_euro):
                return Heading(role, in_euro=in_euro)
    if _AMOUNT_LIKE.search(" ".join(words)) or amounts.is_foreign_currency(cell):
        return Heading("amount", certain=False)
    if _IBAN_LIKE.search(" ".join(words)):
        return Heading("iban", certain=False)
    if _NAME_LIKE.fullmatch(key):
        return Heading("name", certain=False)
    return Heading("other")


def missing_roles(cells: list[str], parameters: Mapping[str, object]) -> list[str]:
    roles = {heading(cell).role for cell in cells} | roles_named_in(cells, REQUIRED, parameters)
    if "account" in roles:
        roles.add("iban")
    if "last name" in roles:
        roles.add("name")
    return [role for role in REQUIRED if role not in roles]


def _headings(table: Table) -> list[Heading]:
    """A column that the call names has that role, and no other column has it."""
    headings = [heading(cell) for cell in table.headings]
    named = {role: index for role in _NAMED if (index := table.column(f"{role.replace(' ', '_')}_column")) is not None}
    if len(set(named.values())) < len(named):
        raise Refusal("Two parameters name the same column.")
    replaced = {*named, *(["last name"] if "name" in named else []), *(["account"] if "iban" in named else [])}
    # A first name belongs before a surname, and not before a company's name.
    if "name" in named and headings[named["name"]].role != "last name" and table.names[named["name"]] != "name":
        replaced.add("first name")
    ignored = table.columns("ignore_columns")
    for index, found in enumerate(headings):
        if found.role in replaced or index in ignored:
            headings[index] = found._replace(role="ignored")
    for role, index in named.items():
        headings[index] = Heading(role, in_euro=headings[index].in_euro)
    return headings


def read_header(table: Table) -> Columns:
    headings, warnings = _headings(table), table.job.warnings
    are_euros = bool(table.job.parameters.get("amounts_are_euros"))

    def having(*roles: str) -> list[int]:
        return [index for role in roles for index, found in enumerate(headings) if found.role == role]

    names, ibans = having("name", "last name"), having("iban") or having("account")
    single = {"name": names, "iban": ibans} | {role: having(role) for role in ("amount", "bic", "currency")}
    doubts = {}
    for role, indexes in single.items():
        if len(indexes) > 1:
            doubts[role] = f"{_numbers(indexes)} could each be the {role}"
        elif indexes and not headings[indexes[0]].certain:
            doubts[role] = f"it is unclear whether {_numbers(indexes)} is the {role}"
        elif not indexes and role in REQUIRED:
            doubts[role] = f"no column is known as the {role}"
    if doubts:
        header = f"In the header (line {table.header_line})," if table.header_line else "The list has no header, so"
        raise Refusal(
            f"{header} {'; '.join(doubts.values())}. Ask the user, then set "
            f"{' and '.join(f'`{role}_column`' for role in doubts)} to a heading, or to a number counted from 1."
        )
    amount = single["amount"][0]
    unit = table.headings[amount].replace("_", " ").upper()
    if not are_euros and (amounts.mentions_foreign_currency(unit) or amounts.mentions_other_unit(unit)):
        raise Refusal(f"The heading of column {amount + 1} {amounts.ASK_ABOUT_CURRENCY}")
    if having("mandate"):
        raise Refusal(
            f"There is a mandate in {_numbers(having('mandate'))}, as in lists of money to collect. This script "
            "pays money out. If the user means that, put the column into `ignore_columns`."
        )

    purposes = having("purpose", "reference")
    if len(purposes) > 1:
        warnings.append(
            f"The purpose comes from {_numbers(purposes[:1])}, and only if that is empty from {_numbers(purposes[1:])}."
        )
    if not purposes and having("other" if table.header_line else "blank"):
        warnings.append("No column is known as the purpose, so the payees get no text. `purpose_column` names one.")
    if having("status"):
        warnings.append(f"The status in {_numbers(having('status'))} is ignored: rows marked paid are paid too.")
    if having("date"):
        warnings.append(f"The dates in {_numbers(having('date'))} are ignored in favour of execution_date.")
    bic, currency, town, country = (next(iter(having(role)), None) for role in ("bic", "currency", "town", "country"))
    name = [*having("first name")[:1], names[0]]
    read = {*name, ibans[0], amount, bic, currency, *purposes[:1], *table.columns("ignore_columns")}
    return Columns(
        name=name,
        iban=ibans[0],
        amount=amount,
        purposes=purposes,
        bic=bic,
        currency=currency,
        town=town,
        country=country,
        unread=set(range(len(headings))) - read,
        needed_width=1 + max(index for index, found in enumerate(headings) if found.role not in _OFTEN_EMPTY),
        amounts_in_euro=are_euros or headings[amount].in_euro,
    )


def _numbers(indexes: list[int]) -> str:
    return numbered("column", [index + 1 for index in sorted(indexes)[:10]])
