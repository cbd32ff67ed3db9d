"""IBANs, BICs and creditors' references, checked beyond what the ISO schema notices."""

from __future__ import annotations

import re
from typing import NamedTuple

from outcome import Unusable

_COUNTRIES_BY_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI NL",
    19: "MK SI",
    20: "AT EE LT LU",
    21: "CH HR LI LV",
    22: "BG DE GB IE ME RS VA",
    23: "GI",
    24: "AD CZ ES MD RO SE SK",
    25: "PT",
    26: "IS",
    27: "FR GR IT MC SM",
    28: "AL CY HU PL",
    31: "MT",
}
_LENGTHS = {country: length for length, group in _COUNTRIES_BY_LENGTH.items() for country in group.split()}
# These have BICs of their own, but use the IBANs of FI, FR or GB.
_TERRITORIES = {"AX", "BL", "GF", "GG", "GP", "IM", "JE", "MF", "MQ", "NC", "PF", "PM", "RE", "WF", "YT"}
OUTSIDE_EEA = {"AD", "AL", "CH", "GB", "GI", "MC", "MD", "ME", "MK", "RS", "SM", "VA"}

_SPACING = re.compile(r"[\s\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff-]+")
# ASCII before upper-casing, which would turn some other letters into ASCII ones.
_IBAN = re.compile(r"(?:IBAN:?)?([A-Z]{2}[0-9]{2}[A-Z0-9]{11,30})", re.ASCII | re.IGNORECASE)
_BIC = re.compile(r"[A-Z0-9]{4}[A-Z]{2}[A-Z0-9]{2}(?:[A-Z0-9]{3})?", re.ASCII | re.IGNORECASE)
_NO_BIC = {"", "N/A", "NULL", "NOTPROVIDED"}
_ISO_REFERENCE = re.compile(r"RF[0-9]{2}[A-Z0-9]{1,21}", re.ASCII | re.IGNORECASE)
_BELGIAN_REFERENCE = re.compile(r"[+*]{3}(?:[0-9]/?){12}[+*]{3}|[0-9]{3}/[0-9]{4}/[0-9]{5}")


class Reference(NamedTuple):
    issuer: str
    code: str
    is_valid: bool


def looks_like_iban(text: str) -> bool:
    return _IBAN.fullmatch(_SPACING.sub("", text)) is not None


def parse_iban(text: str) -> str:
    compact = _SPACING.sub("", text)
    if not compact:
        raise Unusable("the IBAN is missing")
    match = _IBAN.fullmatch(compact)
    if not match:
        raise Unusable("invalid IBAN (not a country code, two check digits and an account number)")
    iban = match[1].upper()
    if iban[:2] not in _LENGTHS:
        raise Unusable("the IBAN is not from a SEPA country")
    if len(iban) != _LENGTHS[iban[:2]]:
        raise Unusable("invalid IBAN (wrong length for its country)")
    if not _has_right_check_digits(iban):
        raise Unusable("invalid IBAN (its check digits do not match, so it probably has a typo)")
    return iban


def _has_right_check_digits(code: str) -> bool:
    number = int("".join(str(int(char, 36)) for char in code[4:] + code[:2]) + "00")
    # Comparing the digits also refuses 00, 01 and 99, which can pass the plain remainder test.
    return int(code[2:4]) == 98 - number % 97


def parse_reference(text: str) -> Reference | None:
    """A cell that is nothing but a structured reference, which the payee's software matches to its invoice."""
    compact = _SPACING.sub("", text)
    if _ISO_REFERENCE.fullmatch(compact):
        return Reference("ISO", compact.upper(), _has_right_check_digits(compact.upper()))
    if _BELGIAN_REFERENCE.fullmatch(compact):
        digits = re.sub("[^0-9]", "", compact)
        return Reference("BBA", digits, int(digits[10:]) == (int(digits[:10]) % 97 or 97))
    return None


def is_qr_iban(iban: str) -> bool:
    """Swiss banks keep the institution numbers 30000 to 31999 for payments with a QR reference."""
    return iban[:2] in ("CH", "LI") and iban[4:6] in ("30", "31")


def parse_bic(text: str) -> str | None:
    compact = _SPACING.sub("", text)
    bic = compact.upper()
    if bic in _NO_BIC:
        return None
    if not _BIC.fullmatch(compact) or not (bic[4:6] in _LENGTHS or bic[4:6] in _TERRITORIES):
        raise Unusable("invalid BIC (not the 8 or 11 characters of a SEPA bank); correct it or leave it out")
    return bic
