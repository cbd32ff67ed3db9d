"""Amounts in whole cents, and the signs that one is not in euros."""

from __future__ import annotations

import re

from figures import CURRENCIES, Ambiguous, Numbers
from outcome import Unusable

MAX_CENTS = 99_999_999_999
ASK_ABOUT_CURRENCY = (
    "names a currency or unit other than EUR. If the user says that the amounts are plain euros, "
    "set `amounts_are_euros`."
)

_EURO = r"(?:€|euros?|eur)"
_EURO_ALONE = re.compile(rf"{_EURO}|978", re.IGNORECASE)
_EURO_AT_AN_END = re.compile(rf"^{_EURO}|{_EURO}$", re.IGNORECASE)
# Codes that are also common words (ALL, TRY) are missing on purpose: titles are searched too.
_FOREIGN = re.compile(
    r"[$£¥₹₽₺₴]|(?<![^\W\d_])(?:AED|AUD|BGN|BRL|CAD|CHF|CNY|CZK|DKK|GBP|HKD|HUF|INR|ISK|JPY|MDL|MKD|MXN|NOK"
    r"|NZD|PLN|RON|RSD|RUB|SEK|SGD|UAH|USD|ZAR|Kč|zł|(?i:chf|gbp|usd|dollars?|francs|pounds))(?![^\W\d_])"
)
_OTHER_UNIT = re.compile(
    r"(?:^\W*|\(|amount |betrag )(?:cents?|ct)\W*$"
    r"|\bin (?:(?:euro ?)?cents?|ct|thousands?|tausend|tsd)\b|\b[tk](?:eur\b|€)",
    re.IGNORECASE,
)
_DECIMALS = re.compile(r"[.,](?:[0-9]{1,2}(?![0-9])|-)")
_TAIL = re.compile(rf"(?:[0-9]{{1,3}}(?:\.[0-9]+)?|--?)\s?(?:-|{_EURO})?", re.IGNORECASE)


def is_euro(text: str) -> bool:
    return _EURO_ALONE.fullmatch(text) is not None


def carries_euro(amount: str) -> bool:
    return _EURO_AT_AN_END.search(amount) is not None


def is_foreign_currency(text: str) -> bool:
    return _FOREIGN.fullmatch(text) is not None or CURRENCIES.get(text, "EUR") != "EUR"


def mentions_foreign_currency(text: str) -> bool:
    return _FOREIGN.search(text) is not None


def mentions_other_unit(text: str) -> bool:
    return _OTHER_UNIT.search(text) is not None


def has_decimals(amount: str) -> bool:
    return _DECIMALS.search(amount) is not None


def could_be_split(amount: str, next_cell: str) -> bool:
    """Whether two cells could be one amount that an unquoted comma cut in half."""
    return not has_decimals(amount) and _TAIL.fullmatch(_FOREIGN.sub("", next_cell)) is not None


def parse_cents(cell: str, numbers: Numbers) -> int:
    try:
        number = numbers.amount(cell)
    except Ambiguous as doubt:
        raise Unusable(f"the amount is ambiguous: {doubt}") from None
    cents = number.value * 100
    for applies, cause in [
        (number.unit not in ("", "EUR"), "is in a currency other than EUR"),
        (cents < 0, "is negative or in parentheses"),
        (cents == 0, "is zero"),
        (cents % 1, "has more than two decimals"),
        (cell.startswith("0") and not number.mark, "has leading zeros and could be in cents"),
        (cents > MAX_CENTS, f"is above the SEPA limit of {format_cents(MAX_CENTS)}"),
    ]:
        if applies:
            raise Unusable(f"the amount {cause}")
    return int(cents)


def format_cents(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"
