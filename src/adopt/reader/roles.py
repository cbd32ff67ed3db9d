"""Guesses whether an argument is an input file, an input folder or an output, by what the script does with it.

What may be a path, and is not surely one of the three, is a `word`, which is right in every case.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from arguments import Act, Argument, Relation, Use
from outputs import KNOWN_EXTENSIONS, extensions_in
from values import text_of

OUTPUT_WORDS = {"out", "output", "outputs", "outfile", "outdir", "outpath", "dest", "destination", "dst", "save"}
PATH_WORDS = {
    *("dir", "dirs", "directory", "directories", "folder", "folders", "indir", "workdir", "root", "project", "repo"),
    *(
        "file",
        "files",
        "filename",
        "filepath",
        "infile",
        "infiles",
        "path",
        "paths",
        "input",
        "inputs",
        "src",
        "source",
    ),
    *("config", "template", "data", "image", "images", "video", "audio", "document", "workbook", "target", "log"),
}
# A name that ends in one of these is about a file, and is not one.
TEXT_WORDS = {
    *("format", "fmt", "type", "types", "mode", "style", "id", "ids", "key", "url", "uri", "column", "col", "field"),
    *("pattern", "glob", "ext", "extension", "extensions", "suffix", "encoding", "name", "title", "label", "text"),
    *("size", "language", "lang", "delimiter", "sep", "query", "prompt", "regex", "unit", "units"),
}
HELP_SAYS_EITHER = re.compile(r"\bor\b|\b(inline|stdin|url|glob|pattern)\b")
AROUND = (Relation.PARENT, Relation.BESIDE)
TESTS = {Act.TEST_FILE, Act.TEST_FOLDER, Act.TEST_EXISTS}
PATH_ACTS = {Act.READ, Act.WRITE, Act.LIST, Act.MAKE_FOLDER, Act.AS_PATH, *TESTS}


@dataclass(frozen=True)
class Role:
    """A parameter type, and why it was chosen."""

    type: str
    why: str
    extensions: tuple[str, ...] = ()
    is_read: bool = False
    # Files are written at it or inside it, and nothing is read there.
    is_only_written: bool = False


def words_of(name: str) -> list[str]:
    return re.findall("[a-z0-9]+", re.sub("([a-z])([A-Z])", r"\1 \2", name).lower())


def guess_role(argument: Argument) -> Role | None:
    """None for text and numbers."""
    if not argument.takes_value or argument.choices or argument.kind in ("integer", "number"):
        return None
    uses = [use for use in argument.uses if use.act in PATH_ACTS and use.relation not in AROUND]
    if not uses:
        return _by_wording(argument)
    reads = [use for use in uses if use.act in (Act.READ, Act.LIST)]
    writes = [use for use in uses if use.act in (Act.WRITE, Act.MAKE_FOLDER)]
    tests = {use.act for use in uses if use.act in TESTS and use.relation is Relation.SAME}
    role = None
    is_plain_path = not argument.saw(Act.SPLIT) and not argument.saw(Act.AS_KEYWORD)
    if is_plain_path and any(use.is_sure for use in reads + writes):
        role = _sure_input(argument, reads, writes, tests) if reads else _sure_output(argument, writes, tests)
    is_read = bool(reads) or (not writes and not _is_called_output(argument))
    why = "a path, but whether of a file, a folder or something new is not certain"
    return role or Role("word", why, is_read=is_read, is_only_written=not is_read)


def _sure_input(argument: Argument, reads: list[Use], writes: list[Use], tests: set[Act]) -> Role | None:
    as_file = [use for use in reads if use.act is Act.READ and use.relation is Relation.SAME]
    as_folder = [use for use in reads if use.act is Act.LIST or use.relation is Relation.INSIDE]
    is_made = any(use.relation is Relation.SAME for use in writes)
    if is_made or _is_called_output(argument) or len(as_file) + len(as_folder) < len(reads):
        return None
    # A script that asks whether the file exists may take the value for text if it does not.
    may_be_text = bool(tests) and (not _names_path(argument) or bool(HELP_SAYS_EITHER.search(argument.help.lower())))
    if as_file and not as_folder and Act.TEST_FOLDER not in tests and not may_be_text:
        is_one_format = all(use.extensions for use in as_file)
        extensions = tuple(dict.fromkeys(x for use in as_file for x in use.extensions)) if is_one_format else ()
        return Role("file", f"read by {as_file[0].call}", extensions, is_read=True)
    may_be_file = Act.TEST_FILE in tests or "file" in words_of(argument.help) or argument.is_list
    # A script that makes folders inside it may make the folder itself too.
    if as_folder and not as_file and not may_be_file and all(use.act is not Act.MAKE_FOLDER for use in writes):
        return Role("folder", f"files in it are read by {as_folder[0].call}", is_read=True)
    return None


def _sure_output(argument: Argument, writes: list[Use], tests: set[Act]) -> Role | None:
    is_one_file = all(use.act is Act.WRITE and use.relation is Relation.SAME for use in writes)
    if is_one_file and not tests and not argument.is_list:
        return Role("output", f"written by {writes[0].call}", is_only_written=True)
    return None


def _own_words(argument: Argument) -> set[str]:
    return set(words_of(f"{argument.flag} {argument.dest} {argument.metavar}"))


def _is_called_output(argument: Argument) -> bool:
    return bool(_own_words(argument) & OUTPUT_WORDS)


def _names_path(argument: Argument) -> bool:
    words = _own_words(argument) | set(words_of(argument.help))
    shown = extensions_in(f"{argument.help} {argument.metavar} {text_of(argument.default)}")
    formats = {f".{word}" for word in words if len(word) > 2}
    return bool(words & PATH_WORDS or KNOWN_EXTENSIONS & (shown | formats))


def _by_wording(argument: Argument) -> Role | None:
    """The script was not seen to use it as a path, but may do so where it could not be followed."""
    name = words_of(argument.flag if argument.flag.startswith("--") else argument.dest) or [""]
    is_text = name[-1] in TEXT_WORDS and name[-2:] != ["file", "name"]
    if is_text or re.match(r"(\w+ ){0,2}(format|mode|style)\b(?!.*\b(file|path))", argument.help.lower()):
        return None
    if _is_called_output(argument):
        return Role("word", "its name suggests something to write", is_only_written=True)
    if _names_path(argument):
        return Role("word", "its name or help text suggests a path", is_read=True)
    if any(use.act is Act.HANDED_ON or use.relation in AROUND for use in argument.uses):
        return Role("word", "the script hands it on, perhaps as a path")
    return None
