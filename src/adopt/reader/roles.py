"""Guesses whether an argument is an input file, an input folder or an output: by its use, then by its words."""

from __future__ import annotations

import re
from dataclasses import dataclass

from arguments import Act, Argument, Relation, Use
from outputs import KNOWN_EXTENSIONS, extensions_in

OUTPUT_WORDS = {
    "out",
    "output",
    "outputs",
    "outfile",
    "outdir",
    "outpath",
    "dest",
    "destination",
    "dst",
    "save",
    "export",
}
INPUT_WORDS = {"in", "input", "inputs", "infile", "infiles", "indir", "src", "source"}
FOLDER_WORDS = {"dir", "dirs", "directory", "directories", "folder", "folders", "outdir", "indir", "workdir", "root"}
FILE_WORDS = {"file", "files", "filename", "filepath", "infile", "infiles", "outfile", "path", "paths", "outpath"}
# A name that ends in one of these is about a file, and is not one.
TEXT_WORDS = {
    *("format", "fmt", "type", "types", "mode", "style", "id", "ids", "key", "url", "uri", "column", "col", "field"),
    *("pattern", "glob", "ext", "extension", "extensions", "suffix", "encoding", "name", "title", "label", "text"),
    *("size", "language", "lang", "delimiter", "sep", "db", "query", "prompt", "regex", "unit", "units"),
}
HELP_SAYS_OUTPUT = re.compile(r"\b(output|write|written|save|saved|export|destination|generate|create)\b")
HELP_SAYS_PATH = re.compile(r"^(\W*[\w/.-]+ ){0,4}?\(?(path|file|filename|directory|folder|dir)s?\b")
HELP_SAYS_FOLDER = re.compile(r"\b(director(y|ies)|folders?|dir)\b")
HELP_SAYS_FILE = re.compile(r"\bfile\b|\bfiles\b.*\b(director|folder)")
HELP_SAYS_EITHER = re.compile(r"\bor (an? )?(path|file)\b|\bfile( path)? or (an? )?(string|text|inline)")
HELP_SAYS_TEXT = re.compile(r"\b(url|glob|pattern|comma.separated|format|extensions?|name of|inside|within)\b")


@dataclass(frozen=True)
class Role:
    """A parameter type, and why it was chosen."""

    type: str
    why: str
    extensions: tuple[str, ...] = ()
    # For an output: `file`, `prefix`, `folder` (which must exist) or `new folder` (which the script makes).
    shape: str = "file"


def words_of(name: str) -> list[str]:
    return re.findall("[a-z0-9]+", re.sub("([a-z])([A-Z])", r"\1 \2", name).lower())


class Wording:
    """What an argument's names and help text suggest."""

    def __init__(self, argument: Argument) -> None:
        name = words_of(argument.flag if argument.flag.startswith("--") else argument.dest) or [""]
        words = {*name, *words_of(argument.dest), *words_of(argument.metavar)}
        # What follows a bracket or a full stop is mostly about defaults and other options.
        lead = re.split(r"\(|\. |;", argument.help.lower())[0]
        path_help = HELP_SAYS_PATH.search(lead)
        self.is_text = name[-1] in TEXT_WORDS and name[-2:] != ["file", "name"]
        self.is_text |= bool(re.match(r"(\w+ ){0,2}(format|mode|style)\b", lead)) and not path_help
        self.is_input = bool(words & INPUT_WORDS) or lead.startswith(("input", "existing"))
        self.is_output = bool(words & OUTPUT_WORDS) and not self.is_input
        self.hints_output = self.is_output or (not self.is_input and bool(HELP_SAYS_OUTPUT.search(lead)))
        # A `destination` or an `export` is often a system, and not a file.
        self.says_out = any(word.startswith("out") for word in words)
        self.is_prefix = "prefix" in words or "prefix" in lead
        self.names_path = bool(words & (FILE_WORDS | FOLDER_WORDS)) and not self.is_text
        default = argument.default if isinstance(argument.default, str) else ""
        tells_folder = HELP_SAYS_FOLDER.search(lead) and not HELP_SAYS_FILE.search(lead) and "file" not in words
        self.is_folder = bool(words & FOLDER_WORDS or tells_folder) or default == "." or default.endswith("/")
        self.takes_text_too = bool(HELP_SAYS_EITHER.search(argument.help.lower()))
        self.is_elsewhere = bool(re.search(r"\b(inside|within|remote)\b", lead))
        self.help_names_path = bool(path_help) and not HELP_SAYS_TEXT.search(lead)
        shows_extension = bool(KNOWN_EXTENSIONS & extensions_in(f"{lead} {default} {argument.metavar}"))
        self.hints_path = not self.is_text and (
            self.names_path or self.is_output or self.is_input or bool(path_help) or shows_extension
        )
        self.hints_path |= f".{name[-1]}" in KNOWN_EXTENSIONS
        self.shows_file = shows_extension and not HELP_SAYS_TEXT.search(lead) and "://" not in argument.help + default


def guess_role(argument: Argument) -> Role | None:
    if not argument.takes_value or argument.choices or argument.kind in ("integer", "number"):
        return None
    wording = Wording(argument)
    sure = [use for use in argument.uses if use.is_sure]
    role = _by_use(argument, sure, wording)
    if not role and (wording.hints_path or argument.saw(Act.AS_PATH)):
        role = _by_use(argument, argument.uses, wording)
    return role or (None if argument.saw(Act.SPLIT) else _by_wording(argument, wording))


def _meaning(use: Use) -> str:
    if use.relation is Relation.SAME:
        meanings = {Act.READ: "file", Act.LIST: "folder", Act.WRITE: "output", Act.MAKE_FOLDER: "output folder"}
    elif use.relation is Relation.INSIDE:
        meanings = {
            Act.READ: "folder",
            Act.LIST: "folder",
            Act.WRITE: "output folder",
            Act.MAKE_FOLDER: "output folder",
        }
    else:
        meanings = {}
    return meanings.get(use.act, "")


def _by_use(argument: Argument, uses: list[Use], wording: Wording) -> Role | None:
    telling = [use for use in uses if _meaning(use)]
    reads = [use for use in telling if _meaning(use) in ("file", "folder")]
    writes = [use for use in telling if use not in reads]
    if reads and writes:
        # Scripts read back what they wrote, and edit what they read: the name decides, else what comes first.
        starts_anew = telling[0] in writes and (telling[0].relation is Relation.SAME or wording.hints_output)
        is_output = wording.is_output or (starts_anew and not wording.is_input)
        reads, writes = ([], writes) if is_output else (reads, [])
    if writes and not (wording.is_input and not writes[0].is_sure):
        return _output(argument, writes, wording)
    # An output that is only seen to be read was written by a library or another program.
    if reads and not (wording.is_output and argument.flags and not argument.is_required):
        return _input(argument, reads, wording)
    return None


def _output(argument: Argument, writes: list[Use], wording: Wording) -> Role:
    in_folder = [use for use in writes if _meaning(use) == "output folder"]
    if in_folder and (len(in_folder) == len(writes) or wording.is_folder):
        is_made = any(use.act is Act.MAKE_FOLDER and use.relation is Relation.SAME for use in argument.uses)
        if is_made:
            return Role("output", "the script makes this folder", shape="new folder")
        must_exist = argument.saw(Act.TEST_FOLDER) or argument.saw(Act.TEST_EXISTS)
        if wording.is_input or (must_exist and not wording.hints_output):
            return Role("folder", "the script changes files in this folder")
        return Role("output", f"files in it are written by {in_folder[0].call}", shape="folder")
    call = next(use.call for use in writes if use not in in_folder)
    return Role("output", f"written by {call}", shape="new folder" if wording.is_folder else "file")


def _input(argument: Argument, reads: list[Use], wording: Wording) -> Role:
    as_file = [use for use in reads if _meaning(use) == "file"]
    as_folder = [use for use in reads if _meaning(use) == "folder"]
    if as_file and (not wording.is_folder or (as_folder and argument.is_list)):
        is_one_format = all(use.extensions for use in as_file)
        extensions = tuple(dict.fromkeys(x for use in as_file for x in use.extensions)) if is_one_format else ()
        also = "; it may take a folder too, with `type: folder`" if as_folder else ""
        also = also or "; it may take text too, with `type: string`" * wording.takes_text_too
        return Role("file", f"read by {as_file[0].call}{also}", extensions)
    use = (as_folder or as_file)[0]
    also = "; it may take a file too, with `type: file`" if as_file and as_folder else ""
    verb = "listed" if use.act is Act.LIST else "files in it are read"
    return Role("folder", f"{verb} by {use.call}{also}")


def _by_wording(argument: Argument, wording: Wording) -> Role | None:
    is_extended = any(use.act is Act.WRITE and use.relation is Relation.EXTENDED for use in argument.uses)
    is_tested = any(map(argument.saw, (Act.TEST_FILE, Act.TEST_FOLDER, Act.TEST_EXISTS)))
    makes_parent = any(use.act is Act.MAKE_FOLDER and use.relation is Relation.PARENT for use in argument.uses)
    is_part = argument.saw(Act.AS_NAME) and not (wording.names_path or wording.is_input or wording.is_output)
    is_foreign = is_part or wording.is_elsewhere or argument.saw(Act.IN_ADDRESS)
    if not is_tested and (wording.is_text or (is_foreign and not wording.is_output and not argument.saw(Act.AS_PATH))):
        return None
    if wording.is_output and (is_extended or wording.is_prefix) and not wording.is_folder:
        return Role("output", "the names of the files written start with it", shape="prefix")
    says_path = wording.names_path or wording.help_names_path or wording.shows_file
    is_path = (
        says_path or is_tested or (argument.saw(Act.AS_PATH) and (wording.hints_path or argument.kind == "custom"))
    )
    source = "its name" if wording.names_path or wording.is_output else "its help text" if says_path else "its use"
    is_plain_output = wording.is_output and (is_path or wording.says_out)
    if is_plain_output or (is_path and not is_tested and (wording.hints_output or makes_parent)):
        shape = "folder" if wording.is_folder else "file"
        return Role("output", f"{source} suggests an output {shape}", shape=shape)
    if not is_path:
        return None
    is_folder = not argument.saw(Act.TEST_FILE) and (argument.saw(Act.TEST_FOLDER) or wording.is_folder)
    kind = "folder" if is_folder else "file"
    return Role(kind, f"the script checks that this {kind} exists" if is_tested else f"{source} suggests a {kind}")
