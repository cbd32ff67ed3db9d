"""Which column holds what. When two could decide who is paid or how much, neither is chosen."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import amounts
from problems import Refusal

REQUIRED = ("name", "iban", "amount")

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
_OFTEN_EMPTY = {"purpose", "reference", "bic", "blank"}
_LONGEST_HEADING = 100


class Heading(NamedTuple):
    role: str
    certain: bool = True
    in_euro: bool = False


@dataclass(frozen=True)
class Columns:
    headings: list[Heading]
    name: list[int]
    iban: int
    amount: int
    purpose: int | None
    bic: int | None
    currency: int | None
    unread: set[int]
    needed_width: int
    warnings: list[str]

    @property
    def amounts_in_euro(self) -> bool:
        return self.headings[self.amount].in_euro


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


def missing_roles(cells: list[str]) -> list[str]:
    roles = {heading(cell).role for cell in cells}
    if "account" in roles:
        roles.add("iban")
    if "last name" in roles:
        roles.add("name")
    return [role for role in REQUIRED if role not in roles]


def read_header(cells: list[str], line: int) -> Columns:
    headings = [heading(cell) for cell in cells]

    def having(*roles: str) -> list[int]:
        return [index for role in roles for index, found in enumerate(headings) if found.role == role]

    def only(role: str, indexes: list[int]) -> int:
        if len(indexes) > 1:
            raise Refusal(
                f"In the header (line {line}), {_numbers(indexes)} could each be the {role}. "
                "Keep one, and delete or rename the rest."
            )
        if not headings[indexes[0]].certain:
            if role == "amount" and amounts.mentions_foreign_currency(cells[indexes[0]].upper()):
                raise Refusal(f"The amount's header (line {line}) names a currency other than EUR.")
            unit = " in EUR, and not in another currency or unit" if role == "amount" else ""
            raise Refusal(
                f"The header (line {line}) leaves unclear whether {_numbers(indexes)} is the payment's "
                f"{role}{unit}. If it is, rename it to `{role}`."
            )
        return indexes[0]

    def optional(role: str) -> int | None:
        return only(role, having(role)) if having(role) else None

    if having("mandate"):
        raise Refusal(
            f"The header (line {line}) has a mandate column, as lists of money to collect do. This script "
            "pays money out. If that is meant, delete the column."
        )
    name = [*having("first name")[:1], only("name", having("name", "last name"))]
    iban = only("iban", having("iban") or having("account"))
    amount = only("amount", having("amount"))
    bic, currency = optional("bic"), optional("currency")
    purposes = having("purpose", "reference")
    read = {*name, iban, amount, bic, currency, *purposes[:1]}

    warnings = []
    if len(purposes) > 1:
        warnings.append(f"The purpose comes from {_numbers(purposes[:1])}, not {_numbers(purposes[1:])}.")
    if not purposes and having("other"):
        warnings.append("No column is named `purpose` or alike, so the payments carry no text for the payee.")
    if having("status"):
        warnings.append(f"The status in {_numbers(having('status'))} is ignored: rows marked paid are paid too.")
    if having("date"):
        warnings.append(f"The dates in {_numbers(having('date'))} are ignored in favour of execution_date.")
    return Columns(
        headings=headings,
        name=name,
        iban=iban,
        amount=amount,
        purpose=purposes[0] if purposes else None,
        bic=bic,
        currency=currency,
        unread={index for index in range(len(cells)) if index not in read},
        needed_width=1 + max(index for index, found in enumerate(headings) if found.role not in _OFTEN_EMPTY),
        warnings=warnings,
    )


def _numbers(indexes: list[int]) -> str:
    shown = ", ".join(str(index + 1) for index in sorted(indexes)[:10])
    return f"column{'s' if len(indexes) > 1 else ''} {shown}{' and more' if len(indexes) > 10 else ''}"
