"""The town and country that banks want where payer or payee banks outside the EEA."""

from __future__ import annotations

import re
from typing import NamedTuple

import charset

_TOWN_LENGTH = 35
# The names under which the countries outside the EEA, and their neighbours, are usually listed.
_NAMES = {
    "CH": "switzerland|schweiz|suisse|svizzera",
    "GB": "uk|united kingdom|great britain|england|scotland|wales|gro(ß|ss)britannien|vereinigtes königreich",
    "AD": "andorra",
    "AL": "albania|albanien",
    "GI": "gibraltar",
    "MC": "monaco",
    "MD": "moldova|moldau",
    "ME": "montenegro",
    "MK": "north macedonia|nordmazedonien",
    "RS": "serbia|serbien",
    "SM": "san marino",
    "AT": "austria|österreich",
    "BE": "belgium|belgien",
    "DE": "germany|deutschland",
    "ES": "spain|spanien",
    "FR": "france|frankreich",
    "IE": "ireland|irland",
    "IT": "italy|italien",
    "NL": "netherlands|niederlande",
}


class Address(NamedTuple):
    town: str
    country: str


def parse_address(town: str, country: str) -> Address | None:
    """`None` unless both can be read. An account's country need not be its holder's, so it is no substitute."""
    code = next((code for code, names in _NAMES.items() if re.fullmatch(names, country.lower())), country.upper())
    safe_town = charset.rewrite(town, _TOWN_LENGTH)
    if safe_town.text and not safe_town.lost_letters and re.fullmatch("[A-Z]{2}", code):
        return Address(safe_town.text, code)
    return None
