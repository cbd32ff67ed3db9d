"""Amounts as people write them, to whole cents. A spelling with two readings is refused."""

from __future__ import annotations

import re

from problems import Unusable

MAX_CENTS = 99_999_999_999

_EURO = r"(?:€|euros?|eur)"
_EURO_ALONE = re.compile(rf"{_EURO}|978", re.IGNORECASE)
_EURO_AT_AN_END = re.compile(rf"^{_EURO}|{_EURO}$", re.IGNORECASE)
# Codes that are also common words (ALL, TRY) are missing on purpose: titles are searched too.
_FOREIGN = re.compile(
    r"[$£¥₹₽₺₴]|(?<![^\W\d_])(?:AED|AUD|BGN|BRL|CAD|CHF|CNY|CZK|DKK|GBP|HKD|HUF|INR|ISK|JPY|MDL|MKD|MXN|NOK"
    r"|NZD|PLN|RON|RSD|RUB|SEK|SGD|UAH|USD|ZAR|Kč|zł|(?i:chf|gbp|usd|dollars?|francs|pounds))(?![^\W\d_])"
)
_OTHER_UNIT = re.compile(
    r"^\W*(?:cents?|ct)\W*$|\bin (?:(?:euro ?)?cents?|ct|thousands?|tausend|tsd)\b|\b[tk](?:eur\b|€)",
    re.IGNORECASE,
)
_SAME_MEANING = str.maketrans(
    {**dict.fromkeys("\u00a0\u2007\u2009\u202f", " "), "\u2019": "'", "\u2212": "-", "\u2013": "-"}
)
_NUMBER = re.compile(
    r"(?P<whole>[0-9]+|[1-9][0-9]{0,2}(?P<group>[ '.,])[0-9]{3}(?:(?P=group)[0-9]{3})*)"
    r"(?:(?P<point>[.,])(?P<cents>[0-9]{1,2}|--?))?"
)
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_NEGATIVE = re.compile(r"-.*[0-9].*|.*[0-9] ?-|\(.*\)")
_TOO_PRECISE = re.compile(r"[0-9][0-9 '.,]*[.,][0-9]{3,}")
_DECIMALS = re.compile(r"[.,](?:[0-9]{1,2}(?![0-9])|-)")
_TAIL = re.compile(rf"(?:[0-9]{{1,3}}(?:\.[0-9]+)?|--?)\s?(?:-|{_EURO})?", re.IGNORECASE)


def is_euro(text: str) -> bool:
    return _EURO_ALONE.fullmatch(text) is not None


def carries_euro(amount: str) -> bool:
    return _EURO_AT_AN_END.search(amount) is not None


def is_foreign_currency(text: str) -> bool:
    return _FOREIGN.fullmatch(text) is not None


def mentions_foreign_currency(text: str) -> bool:
    return _FOREIGN.search(text) is not None


def mentions_other_unit(text: str) -> bool:
    return _OTHER_UNIT.search(text) is not None


def has_decimals(amount: str) -> bool:
    return _DECIMALS.search(amount) is not None


def could_be_split(amount: str, next_cell: str) -> bool:
    """Whether two cells could be one amount that an unquoted comma cut in half."""
    return not has_decimals(amount) and _TAIL.fullmatch(_FOREIGN.sub("", next_cell)) is not None


def parse_cents(cell: str) -> int:
    if not cell:
        raise Unusable("the amount is missing")
    if len(cell) > 40:
        raise Unusable("the amount is too long to be a number")
    text = _EURO_AT_AN_END.sub("", cell.translate(_SAME_MEANING)).strip().removeprefix("+")
    if _AMBIGUOUS.fullmatch(text):
        raise Unusable(
            "the amount is ambiguous: its one dot or comma could mark thousands or decimals; write it with two decimals"
        )
    match = _NUMBER.fullmatch(text)
    if not match or (match["point"] and match["point"] == match["group"]):
        raise Unusable(_why_unreadable(text))
    fraction = (match["cents"] or "").strip("-").ljust(2, "0")
    cents = int(re.sub(r"[^0-9]", "", match["whole"]) + fraction)
    if cents == 0:
        raise Unusable("the amount is zero")
    if text.startswith("0") and not match["point"]:
        raise Unusable("the amount has leading zeros and could be in cents; write it with two decimals")
    if cents > MAX_CENTS:
        raise Unusable(f"the amount is above the SEPA limit of {format_cents(MAX_CENTS)}")
    return cents


def format_cents(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


def _why_unreadable(text: str) -> str:
    if mentions_foreign_currency(text):
        return "the amount is in a currency other than EUR"
    if any(char.isdigit() and not char.isascii() for char in text):
        return "the amount has digits other than the plain 0 to 9"
    if _NEGATIVE.fullmatch(text):
        return "the amount is negative or in parentheses"
    if re.search(r"[0-9][eE][+-]?[0-9]", text):
        return "the amount is in scientific notation, which may have lost digits"
    if _TOO_PRECISE.fullmatch(text):
        return "the amount has more than two decimals"
    return "the amount is not a plain number of euros"
