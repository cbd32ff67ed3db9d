"""Dates, amounts and currencies as people write them. A spelling with two readings needs a parameter."""

from __future__ import annotations

import re
from datetime import date
from decimal import Decimal

from findings import Ambiguous, Unusable

# A fixed list, because a code is the only text of a cell that may appear in a result.
_CODES = """
AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF CLP
CNY COP CRC CUP CVE CYP CZK DJF DKK DOP DZD EEK EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK
HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LTL LVL LYD MAD
MDL MGA MKD MMK MNT MOP MRU MTL MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR
ROL RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SIT SKK SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRL TRY TTD
TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG
"""
CURRENCIES = {code: code for code in _CODES.split()} | {"€": "EUR", "EURO": "EUR", "£": "GBP", "US$": "USD"}
# Several currencies use each of these signs.
SHARED_SIGNS = ("$", "¥")

_PLAIN = str.maketrans({"\u2019": "'", "\u2212": "-", "\u2013": "-"})
_UNIT = re.compile(r"US\$|[€£$¥]|[A-Z]+")
_SIGNED = re.compile(r"- ?(.+)|(.+?) ?-|\( ?(.+?) ?\)|\+? ?(.+)")
_NUMBER = re.compile(
    r"(?P<whole>[0-9]*|[1-9][0-9]{0,2}(?P<group>[ '.,])(?:[0-9]{2,3}(?P=group))*[0-9]{3})"
    r"(?:(?!(?P=group))[.,](?P<fraction>[0-9]+))?"
)
_TWO_READINGS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")

_TIME = re.compile(r"(?:t|,? )[0-9]{1,2}:[0-9]{2}[0-9:.+ -]*(?:[ap]m|z|utc|uhr)?$")
_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})|([0-9]{4})([0-9]{2})([0-9]{2})")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})")
_DAY_NAME = re.compile(r"(?P<day>[0-9]{1,2})[-. ]+(?P<month>[a-zä]{3,})[-., ]+(?P<year>[0-9]{4}|[0-9]{2})")
_NAME_DAY = re.compile(r"(?P<month>[a-zä]{3,})[. ]+(?P<day>[0-9]{1,2})[, ]+(?P<year>[0-9]{4})")
_MONTHS = ("jan", "feb", "mar mär mrz", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt", "nov", "dec dez")


def parse_amount(cell: str, decimal_mark: str | None) -> tuple[Decimal, str]:
    """The number, and the currency code or shared sign written beside it, if any."""
    if not cell:
        raise Unusable("the amount is missing")
    if re.search("[0-9][eE][+-]?[0-9]", cell):
        raise Unusable("the amount is in scientific notation, which may have lost digits")
    unreadable = Unusable("the amount is not a plain number")
    text = cell.translate(_PLAIN).upper()
    units = _UNIT.findall(text)
    unit = units[0] if units else ""
    if len(text) > 40 or len(units) > 1 or (unit and unit not in CURRENCIES and unit not in SHARED_SIGNS):
        raise unreadable
    before, _, after = text.partition(unit) if unit else (text, "", "")
    signed = _SIGNED.fullmatch(" ".join((before + after).split()))
    if not signed or (re.search("[0-9]", before) and re.search("[0-9]", after)):
        raise unreadable
    digits = next(filter(None, signed.groups()))
    if _TWO_READINGS.fullmatch(digits):
        if not decimal_mark:
            raise Ambiguous(
                "the amount's one dot or comma could mark thousands or decimals. "
                "Ask the user, then set `decimal_mark` to dot or comma"
            )
        whole, fraction = digits[:-4], digits[-3:]
        if (digits[-4] == ".") != (decimal_mark == "dot"):
            whole, fraction = whole + fraction, ""
    elif number := _NUMBER.fullmatch(digits):
        whole, fraction = re.sub("[^0-9]", "", number["whole"]), number["fraction"] or ""
    else:
        raise unreadable
    if len(whole.lstrip("0")) > 13:
        raise Unusable("the amount has more than 13 whole digits")
    value = Decimal(f"0{whole}.{fraction}")
    return (value if signed[4] else -value), CURRENCIES.get(unit, unit)


def parse_date(cell: str, date_order: str | None) -> date:
    if not cell:
        raise Unusable("the date is missing (as in a totals row)")
    if re.fullmatch("[0-9]{5}(?:[.,][0-9]+)?", cell):
        raise Unusable("the date is a spreadsheet's day number; format the column as dates and save it again")
    text = _TIME.sub("", " ".join(cell[:60].lower().split()))
    year, month, day = "0", 0, 0
    if match := _YEAR_FIRST.fullmatch(text):
        year, *rest = filter(None, match.groups())
        month, day = map(int, rest)
    elif match := _YEAR_LAST.fullmatch(text):
        year, day, month = match[4], int(match[1]), int(match[3])
        # Dotted dates put the day first wherever they are the custom.
        if match[2] != "." and _month_is_first(day, month, date_order):
            day, month = month, day
    elif match := _DAY_NAME.fullmatch(text) or _NAME_DAY.fullmatch(text):
        year, day = match["year"], int(match["day"])
        month = next((n for n, names in enumerate(_MONTHS, 1) if match["month"][:3] in names.split()), 0)
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    try:
        if 1900 <= int(year) < 2200:
            return date(int(year), month, day)
    except ValueError:
        pass
    raise Unusable("the date is not a calendar date")


def _month_is_first(first: int, second: int, date_order: str | None) -> bool:
    if first == second or min(first, second) > 12 or min(first, second) == 0:
        return False
    if max(first, second) > 12:
        if date_order and (second > 12) != (date_order == "month-first"):
            raise Ambiguous("the date contradicts `date_order`. Correct that, or have the dates saved as YYYY-MM-DD")
        return second > 12
    if not date_order:
        raise Ambiguous(
            "the date could start with the day or the month. "
            "Ask the user, then set `date_order` to day-first or month-first"
        )
    return date_order == "month-first"


def money(amount: Decimal) -> str:
    """At least two decimals, and never rounded."""
    whole, _, fraction = f"{amount + 0:f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"
