"""Names and purposes, rewritten in the characters that every SEPA bank takes."""

from __future__ import annotations

import re
import string
import unicodedata
from typing import NamedTuple

from outcome import Unusable

NAME_LENGTH = 70
PURPOSE_LENGTH = 140

_SAFE = frozenset(string.ascii_letters + string.digits + " /-?:().,'+")
# What Unicode cannot decompose, and the umlauts, which German spells out.
_SPELLINGS = {
    char: spelling
    for chars, spelling in [
        ("äæ", "ae"),
        ("öœ", "oe"),
        ("ü", "ue"),
        ("ß", "ss"),
        ("ø", "o"),
        ("đð", "d"),
        ("ħ", "h"),
        ("\u0131", "i"),
        ("ŀł", "l"),
        ("þ", "th"),
        ("&", "+"),
        ("€", "EUR"),
        ("@", "(at)"),
        ("#№", "No."),
        ("%", " pct"),
        (";", ","),
        ("!·", "."),
        ("\\|", "/"),
        ("[{", "("),
        ("]}", ")"),
        ('"`«»“”„\u00b4\u02bc\u2018\u2019\u201a', "'"),
        ("_\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
        ("®™", ""),
    ]
    for char in chars
}
# Traces of an earlier decoding fault: UTF-8 read as Windows-1252, control codes, replacement marks.
# Then Mac or DOS text read as Windows-1252, which puts capitals and signs in the middle of a word.
_GARBLED = re.compile(
    r"[ÂÃ][¡-¿Ÿ„\u2013œ‰]|Å[¡¾\u201a]|â€|[\x80-\x9f\ufffd]"
    r"|[a-z][ŸŽŠ§‡]|[A-Z][ŸŽŠ][a-z]|[§‡†€][a-z]{2}|[A-Za-z][„”\u201a][a-z]"
)
_PLACEHOLDERS = {"NULL", "null", "N/A", "n/a", "NaN", "nan", "None"}
# Normalising is not linear on long runs of accents, and no field keeps this much.
_LONGEST_READ = 500


class SafeText(NamedTuple):
    text: str
    cut: bool
    lost_letters: bool
    lost_symbols: bool
    respelled: bool


def safe_name(raw: str) -> SafeText:
    if not raw.strip() or raw in _PLACEHOLDERS:
        raise Unusable("the name is missing")
    if _GARBLED.search(raw):
        raise Unusable("the name looks garbled; check it and the `encoding` parameter")
    name = rewrite(raw, NAME_LENGTH)
    # What remains of such a name may be a mere legal form, or somebody else's name.
    if name.lost_letters:
        raise Unusable("the name has letters that SEPA does not allow; write it in Latin letters")
    if not any(char.isalpha() for char in name.text):
        raise Unusable("the name has no letters")
    return name


def rewrite(raw: str, length: int) -> SafeText:
    spaced = " ".join(raw.split())
    source = unicodedata.normalize("NFC", spaced[:_LONGEST_READ])
    pieces = []
    lost_letters = _GARBLED.search(source) is not None
    lost_symbols = False
    for index, char in enumerate(source):
        piece = char if char in _SAFE else _spell(char)
        if piece is None:
            lost_letters |= char.isalnum()
            lost_symbols |= not char.isalnum()
            piece = " "
        elif char.isupper():
            piece = piece.capitalize() if source[index + 1 : index + 2].islower() else piece.upper()
        pieces.append(piece)
    text = " ".join("".join(pieces).split())
    cut = len(text) > length or len(spaced) > _LONGEST_READ
    return SafeText(text[:length].rstrip(), cut, lost_letters, lost_symbols, respelled=text != source)


def _spell(char: str) -> str | None:
    if char.lower() in _SPELLINGS:
        return _SPELLINGS[char.lower()]
    parts = unicodedata.normalize("NFKD", char)
    base = "".join(part for part in parts if unicodedata.category(part) not in ("Mn", "Cf"))
    return base if _SAFE.issuperset(base) else None
