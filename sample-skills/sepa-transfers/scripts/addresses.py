"""The town and country that banks want where payer or payee banks outside the EEA."""

from __future__ import annotations

import re
from typing import NamedTuple

import charset

_TOWN_LENGTH = 35
# ISO 3166, so that a canton such as ZG does not pass for a country.
_CODES = """
AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW BY BZ CA CC CD
CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF
GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN
KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA
NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI
SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI
VN VU WF WS XK YE YT ZA ZM ZW
"""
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
    if safe_town.text and not safe_town.lost_letters and code in _CODES.split():
        return Address(safe_town.text, code)
    return None
