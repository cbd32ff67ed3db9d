"""Numbers and currencies as people write them. A spelling with two readings is settled by its column, or asked."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import NamedTuple

from outcome import Unusable

# A fixed list, because a code is the only text of a cell that may appear in a result.
_CODES = """
AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF CLP
CNY COP CRC CUP CVE CYP CZK DJF DKK DOP DZD EEK EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK
HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LTL LVL LYD MAD
MDL MGA MKD MMK MNT MOP MRU MTL MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR
ROL RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SIT SKK SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRL TRY TTD
TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG
"""
_SIGNS = {"€": "EUR", "EURO": "EUR", "EUROS": "EUR", "£": "GBP", "US$": "USD", "ZŁ": "PLN", "KČ": "CZK", "₹": "INR"}
CURRENCIES = {code: code for code in _CODES.split()} | _SIGNS
# Several currencies use each of these signs.
SHARED_SIGNS = ("$", "¥", "KR")

# Not NFKC, which would also read a footnote mark as a digit.
PLAIN = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
    | dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " ")
    | {"\u2019": "'", "\u2212": "-", "\u2013": "-"}
)
_UNIT = re.compile(r"US\$|[€£$¥₹%]|[^\W\d_]+")
_NO_CENTS = re.compile(r"(?<=[0-9][.,])--?$")
_SIGNED = re.compile(r"- *(.+)|(.+?) *-|\( *(.+?) *\)|\+? *(.+?) *\+?")
_SCIENTIFIC = re.compile(r"[-+]?[0-9](?:[.,][0-9]+)?E[-+]?[0-9]{1,2}")
_NUMBER = re.compile(
    r"(?P<whole>[0-9]*|[1-9][0-9]{0,2}(?P<group>[ '.,])(?:[0-9]{2,3}(?P=group))*[0-9]{3})"
    r"(?:(?!(?P=group))(?P<mark>[.,])(?P<fraction>[0-9]+))?"
)
_TWO_READINGS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_MARKS = {"dot": ".", "comma": ","}


class Ambiguous(Exception):
    """A value has two readings, or none that fits the parameters. The message names the parameter."""


class Exact(str):
    """A number from a workbook, written with a dot. It says nothing about how the text beside it is written."""


class Number(NamedTuple):
    value: Decimal
    # A currency's code, a shared sign, "%" or nothing.
    unit: str = ""
    # The decimal mark, if the spelling shows it.
    mark: str = ""
    # As in 2.000. The value then takes the mark for the decimal one.
    has_two_readings: bool = False
    is_scientific: bool = False

    @property
    def decimals(self) -> int:
        return max(-int(self.value.as_tuple().exponent), 0)


@lru_cache(maxsize=4096)
def parse_number(cell: str) -> Number | None:
    if len(cell) > 40:
        return None
    text = cell.translate(PLAIN).upper()
    if _SCIENTIFIC.fullmatch(text):
        return Number(Decimal(text.replace(",", ".")), is_scientific=True)
    unit, *others = _UNIT.findall(text) or [""]
    if unit:
        before, _, after = text.partition(unit)
        is_known = unit in CURRENCIES or unit in SHARED_SIGNS or unit == "%"
        if others or not is_known or (re.search("[0-9]", before) and re.search("[0-9]", after)):
            return None
        text, unit = (before + after).strip(), CURRENCIES.get(unit, unit)
    signed = _SIGNED.fullmatch(_NO_CENTS.sub("00", text))
    if not signed:
        return None
    digits, sign = next(filter(None, signed.groups())), "" if signed[4] else "-"
    if _TWO_READINGS.fullmatch(digits):
        return Number(Decimal(f"{sign}{digits[:-4]}.{digits[-3:]}"), unit, digits[-4], has_two_readings=True)
    number = _NUMBER.fullmatch(digits)
    if not number:
        return None
    whole = number["whole"].replace(number["group"] or " ", "")
    mark = number["mark"] or {".": ",", ",": "."}.get(number["group"], "")
    return Number(Decimal(f"{sign}0{whole}.{number['fraction'] or ''}"), unit, mark)


class Numbers:
    """Reads the numbers of one column. `cells` gives all of them, and is used only if one has two readings."""

    def __init__(self, decimal_mark: str | None, cells: Callable[[], Iterable[str]] = tuple) -> None:
        self._given, self._cells = _MARKS.get(decimal_mark or ""), cells

    def read(self, cell: str) -> Number | None:
        if isinstance(cell, Exact):
            return Number(Decimal(cell))
        number = parse_number(cell)
        if not number or not number.has_two_readings:
            return number
        marks, only_cents = self._evidence
        shown = next(iter(marks)) if len(marks) == 1 else None
        if self._given and shown and self._given != shown:
            raise Ambiguous("the column's other numbers contradict `decimal_mark`. Correct that")
        # Beside 12.50 and 7.25, somebody may well have typed 2.000 for two thousand.
        mark = self._given or (None if shown == number.mark and only_cents else shown)
        if not mark:
            raise Ambiguous(
                "the number's one dot or comma could mark thousands or decimals. "
                "Ask the user, then set `decimal_mark` to dot or comma"
            )
        return number if mark == number.mark else Number((number.value * 1000).to_integral_value(), number.unit, mark)

    @cached_property
    def _evidence(self) -> tuple[set[str], bool]:
        """The marks that the column's other numbers show, and whether all their decimals are two."""
        numbers = (parse_number(cell) for cell in self._cells() if not isinstance(cell, Exact))
        shown = {(each.mark, each.decimals) for each in numbers if each and each.mark and not each.has_two_readings}
        return {mark for mark, _ in shown}, {decimals for _, decimals in shown} <= {0, 2}

    def amount(self, cell: str) -> Number:
        """The number as a sum of money."""
        if not cell:
            raise Unusable("the amount is missing")
        number = self.read(cell)
        if not number or number.unit == "%":
            raise Unusable("the amount is not a plain number")
        if number.is_scientific:
            raise Unusable("the amount is in scientific notation, which may have lost digits")
        if number.value.adjusted() >= 13:
            raise Unusable("the amount has more than 13 whole digits")
        return number


def money(amount: Decimal) -> str:
    """At least two decimals, and never rounded."""
    whole, _, fraction = f"{amount + 0:f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"
