"""The number or day in a cell, if there is one. A spelling with two readings needs a parameter."""

from __future__ import annotations

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

from outcome import Refusal

_UNIT = re.compile(r"^[A-Z]{3} | ?[A-Z]{3}$|[€£$¥]|%$")
_SIGN = re.compile(r"[-\u2212\u2013] ?(.+)|(.+?) ?-|\((.+)\)|\+? ?(.+)")
_SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?[eE][-+][0-9]{2,3}")
_NUMBERS = {
    name: re.compile(rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[ '\u2019{group}][0-9]{{2,3}})+(?<=[0-9]{{3}}))(?:{mark}([0-9]+))?")
    for name, mark, group in (("dot", r"\.", ","), ("comma", ",", "."))
}

_TIME = re.compile(r"(?:T|,? )[0-9]{1,2}:[0-9]{2}.*")
_ONE_READING = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y")
_WITH_NAMES = ("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
_ORDERS = {
    "day-first": ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"),
    "month-first": ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"),
}


def number(cell: str, decimal_mark: str | None) -> Decimal | None:
    signed = _SIGN.fullmatch(_UNIT.sub("", _plain(cell)).strip()) if len(cell) < 100 else None
    if not signed:
        return None
    digits = next(filter(None, signed.groups()))
    readings = {
        mark: Decimal(f"0{re.sub('[^0-9]', '', match[1])}.{match[2] or 0}")
        for mark, pattern in _NUMBERS.items()
        if (match := pattern.fullmatch(digits))
    }
    if _SCIENTIFIC.fullmatch(digits):
        readings = {"either": Decimal(digits.replace(",", "."))}
    if len(set(readings.values())) > 1:
        if not decimal_mark:
            raise Refusal("its dot or comma could mark thousands or decimals. Ask the user, then set `decimal_mark`")
        readings = {decimal_mark: readings[decimal_mark]}
    return next((value if signed[4] else value.copy_negate() for value in readings.values()), None)


def day(cell: str, date_order: str | None) -> date | None:
    text = _TIME.sub("", _plain(cell))
    if found := _parse(text, _ONE_READING + _WITH_NAMES):
        return found
    readings = {order: found for order, formats in _ORDERS.items() if (found := _parse(text, formats))}
    if date_order and readings:
        if date_order not in readings:
            raise Refusal("it contradicts `date_order`. Correct that, or have the dates saved as YYYY-MM-DD")
        return readings[date_order]
    if len(set(readings.values())) > 1:
        raise Refusal("it could start with the day or the month. Ask the user, then set `date_order`")
    return next(iter(readings.values()), None)


def _plain(cell: str) -> str:
    """With ordinary spaces and digits. A footnote mark stays one, though NFKC would make it a digit."""
    plain = (char if unicodedata.category(char) == "No" else unicodedata.normalize("NFKC", char) for char in cell)
    return " ".join("".join(plain).split())


def _parse(text: str, formats: tuple[str, ...]) -> date | None:
    for each in formats:
        with suppress(ValueError):
            return datetime.strptime(text, each).date()
    return None
