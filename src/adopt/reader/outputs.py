"""Guesses the extensions that a script may deliver. It errs towards more, since the rest is thrown away."""

from __future__ import annotations

import re
from collections.abc import Iterable

from draft import Draft
from sources import data_lines

ROWS = [line.split() for line in data_lines("extensions.txt")]
FAMILIES = {row[0]: row[1:] for row in ROWS if row[0] != "other"}
KNOWN_EXTENSIONS = frozenset(extension for row in ROWS for extension in row[1:])
# In place of a call, for a file that the script only names as an output.
NAMED = "named"
COMMON = ("text", "image", "document")
COPIES_A_TREE = re.compile("extractall|shutil.(copytree|unpack_archive)")
# What a call may write when the user chooses the name. Any other call may write anything common.
FAMILIES_OF_CALL = (
    (re.compile("savefig|imwrite|imsave|mimsave|write_image|screenshot"), ("image",)),
    (re.compile(r"open|write_text|to_(csv|json|html|latex|markdown)|savetxt|argparse\.FileType"), ("text",)),
    (re.compile(r"sqlite3\.connect"), ("database",)),
    (COPIES_A_TREE, (*COMMON, "package")),
    (re.compile(r"zipfile\..*|tarfile\..*|gzip\..*|make_archive"), ("archive", "document")),
)
EXTENSION_OF_FORMAT = {
    "bibtex": ".bib",
    "biblatex": ".bib",
    "latex": ".tex",
    "tikz": ".tex",
    "markdown": ".md",
    "restructuredtext": ".rst",
    "excel": ".xlsx",
    "graphviz": ".dot",
    "mermaid": ".mmd",
    "icalendar": ".ics",
    "vcard": ".vcf",
    "genbank": ".gb",
    "smiles": ".smi",
    "dicom": ".dcm",
    "nifti": ".nii",
}
EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,11}(?![\w(])")


def extensions_in(text: str) -> set[str]:
    return {extension.lower() for extension in EXTENSION.findall(text)}


def example_names(default: object, help_text: str) -> list[str]:
    """The names that an output's default and help text give for it. Their extensions need not be known ones."""
    words = (word.rstrip(".") for word in re.findall(r"[\w./*-]+", help_text))
    names = [word for word in words if re.search(EXTENSION.pattern + r"\Z", word) and word not in ("e.g", "i.e")]
    return [default, *names] if isinstance(default, str) and extensions_in(default) else names


def _formats_in(text: str) -> set[str]:
    """A format is often named without a dot: as a choice, in capitals, by its full name, or in a line on formats."""
    words = re.findall(r"\b[A-Z][A-Z0-9]{2,6}\b", text) if len(text) >= 10 else [text]
    for line in text.lower().splitlines():
        is_about_formats = re.search(r"\bformats?\b", line)
        words += [word for word in re.findall(r"\w+", line) if is_about_formats or word in EXTENSION_OF_FORMAT]
    return {EXTENSION_OF_FORMAT.get(word, f".{word}") for word in map(str.lower, words) if len(word) > 1}


def add_outputs(draft: Draft, writes: set[tuple[str, str]], texts: list[str], makes_folders: bool) -> None:
    """`writes` are calls with what is known of their paths; `texts` are the script's strings."""
    # A usage line names the script itself, which says nothing of what it writes.
    texts = [text.replace(draft.entry.rpartition("/")[2], "") for text in texts]
    has_output = any(parameter.item_type == "output" for parameter in draft.parameters)
    by_programs = {("another program", "")} if draft.needs.starts_programs else set()
    extensions = set(_guess_extensions(writes | by_programs, texts, has_output))
    if not extensions:
        return
    # The script may edit what it is given.
    for parameter in draft.parameters:
        accepted = parameter.keys.get("extensions")
        extensions.update(accepted if isinstance(accepted, list) else [])
    why = "from what the script writes and mentions; files with other extensions are discarded"
    outputs: dict[str, object] = {"extensions": sorted(extensions)}
    if makes_folders or any(COPIES_A_TREE.fullmatch(call) for call, _ in writes):
        outputs["whole_folders"] = True
        why += ", except in the folders that it makes or edits"
    draft.guesses.append(("outputs", outputs, why))


def add_any_outputs(draft: Draft, texts: list[str]) -> None:
    """For a script whose writes cannot be followed."""
    add_outputs(draft, {("a command", "")}, texts, makes_folders=True)


def _guess_extensions(writes: Iterable[tuple[str, str]], texts: Iterable[str], has_output: bool) -> list[str]:
    found: set[str] = set()
    is_open_ended = False
    for call, path in writes:
        ending = re.search(EXTENSION.pattern + r"\Z", path)
        found |= {ending[0].lower()} if ending else set()
        # A known ending may be just the default for a name that the user gives.
        if call != NAMED and (not ending or has_output):
            families = next((families for calls, families in FAMILIES_OF_CALL if calls.fullmatch(call)), COMMON)
            found.update(extension for family in families for extension in FAMILIES[family])
            is_open_ended = True
    if has_output and not is_open_ended:
        found.update(extension for family in COMMON for extension in FAMILIES[family])
    if found:
        for text in texts:
            found |= KNOWN_EXTENSIONS & (extensions_in(text) | _formats_in(text))
    return sorted(found)
