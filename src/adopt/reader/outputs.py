"""Guesses the extensions that a script may deliver. It errs towards more, since the rest is thrown away."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sources import data_lines

ROWS = [line.split() for line in data_lines("extensions.txt")]
FAMILIES = {row[0]: row[1:] for row in ROWS if row[0] != "other"}
KNOWN_EXTENSIONS = frozenset(extension for row in ROWS for extension in row[1:])
COMMON = ("text", "image", "document")
# What a call may write when the user chooses the name. Any other call may write anything common.
FAMILIES_OF_CALL = (
    (re.compile("savefig|imwrite|imsave|mimsave|write_image|screenshot"), ("image",)),
    (re.compile(r"open|write_text|to_(csv|json|html|latex|markdown)|savetxt|argparse\.FileType"), ("text",)),
    (re.compile("extractall|shutil.(copytree|unpack_archive)"), (*COMMON, "package")),
    (re.compile(r"zipfile\..*|tarfile\..*|gzip\..*|make_archive"), ("archive", "document")),
)
EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,11}(?![\w(])")


def extensions_in(text: str) -> set[str]:
    return {extension.lower() for extension in EXTENSION.findall(text)}


def guess_extensions(writes: Iterable[tuple[str, str]], texts: Iterable[str], has_output: bool) -> list[str]:
    """`writes` are calls with what is known of their paths; `texts` are the script's strings."""
    found: set[str] = set()
    is_open_ended = False
    for call, path in writes:
        ending = re.search(EXTENSION.pattern + r"\Z", path)
        found |= {ending[0].lower()} if ending else set()
        # A known ending may be just the default for a name that the user gives.
        if not ending or has_output:
            families = next((families for calls, families in FAMILIES_OF_CALL if calls.fullmatch(call)), COMMON)
            found.update(extension for family in families for extension in FAMILIES[family])
            is_open_ended = True
    if has_output and not is_open_ended:
        found.update(extension for family in COMMON for extension in FAMILIES[family])
    if found:
        for text in texts:
            # A format is often named without its dot, as a choice or in capitals in a help text.
            words = [text] if len(text) < 10 else re.findall(r"\b[A-Z][A-Z0-9]{2,6}\b", text)
            found |= KNOWN_EXTENSIONS & (extensions_in(text) | {f".{word.lower()}" for word in words})
    return sorted(found)
