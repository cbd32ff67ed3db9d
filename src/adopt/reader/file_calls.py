"""Knows what calls to code outside the skill do with paths: the standard library exactly, the rest by name."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from arguments import Act, Relation
from folding import concatenate, spread
from sources import STANDARD_LIBRARY
from values import GAP, UNKNOWN, Call, External, Unknown, merge, record, text_of, traces_of

OPEN_FILE = External("<open file>")
HOME = Unknown(text="~")
CURRENT_FOLDER = Unknown(text=".")
STDIN = ("sys.stdin", "sys.stdin.buffer")

KEEPS_PATH = {
    *("resolve", "absolute", "expanduser", "expandvars", "as_posix", "abspath", "realpath", "normpath", "fspath"),
    *("Path", "PurePath", "PosixPath"),
}
# The functions of os, os.path and shutil that take one path, and the methods of Path.
ACTS = {
    Act.READ: ("read_text", "read_bytes"),
    Act.WRITE: ("write_text", "write_bytes", "touch"),
    Act.LIST: ("iterdir", "glob", "rglob", "walk", "listdir", "scandir", "chdir"),
    Act.MAKE_FOLDER: ("mkdir", "makedirs"),
    Act.TEST_FOLDER: ("is_dir", "isdir"),
    Act.TEST_FILE: ("is_file", "isfile"),
    Act.TEST_EXISTS: ("exists", "stat", "getsize"),
}
ACT_OF = {name: act for act, names in ACTS.items() for name in names}
COPIES = {
    **dict.fromkeys(("shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.move"), (Act.READ, Act.WRITE)),
    **dict.fromkeys(("os.rename", "os.replace"), (Act.READ, Act.WRITE)),
    "shutil.copytree": (Act.LIST, Act.MAKE_FOLDER),
    "shutil.unpack_archive": (Act.READ, Act.MAKE_FOLDER),
}
OPENERS = {"open", "ZipFile", "TarFile", "GzipFile", "File", "AlignmentFile", "VariantFile", "HDFStore"}
# Readers that take nothing but their own format.
FORMATS = {
    "PdfReader": (".pdf",),
    "pdfplumber.open": (".pdf",),
    "pdf2image.convert_from_path": (".pdf",),
    "load_workbook": (".xlsx", ".xlsm", ".xltx", ".xltm"),
    "docx.Document": (".docx", ".docm", ".dotx"),
    "pptx.Presentation": (".pptx", ".pptm", ".potx"),
}
SURE_READER = re.compile(r"read_[a-z0-9_]+|imread|dcmread|loadtxt|genfromtxt|from_?file|load_?file")
SURE_WRITER = re.compile(
    r"to_(csv|excel|json|parquet|html|pickle|hdf|feather|netcdf|latex|markdown|file)|savefig|savetxt|savez\w*|"
    r"imwrite|imsave|mimsave|save_as|write_(csv|html|image|h5ad|parquet|pdf)|ExcelWriter|SimpleDocTemplate|Canvas"
)
LIKELY_READER = re.compile(r"(read|load|open)(_\w+)?|(iter)?parse|\w*(Reader|Supplier|From\w*File|from_path)|connect")
LIKELY_WRITER = re.compile(r"(save|write|export|dump)(_\w+)?|\w*(Writer|To\w*File)|Workbook|make_archive|screenshot")
PATH_KEYWORD = re.compile(r"(\w*_)?(path|file|filename|fname|fp|folder|dir|directory)|outfile|path_or_buf|io")
STARTERS = re.compile(
    r"subprocess\.(run|call|check_call|check_output|Popen|getoutput|getstatusoutput)|os\.(system|popen|exec\w+)|"
    r"asyncio\.create_subprocess_(exec|shell)"
)
# What stands before the program that does the work, as in `timeout 30 soffice`.
WRAPPER = re.compile(rf"(?:(?:g?timeout +\S+|env|nice|sudo|\w+=\S*) +)*(?:[^\s{GAP}]*/)?(\S*)")
PROGRAM_OF_PACKAGE = {"pdf2image": "pdftoppm", "pytesseract": "tesseract", "pypandoc": "pandoc"}
REQUESTS = {"get", "post", "put", "patch", "delete", "head", "request", "stream", "Request", "urlopen", "urlretrieve"}


@dataclass(frozen=True)
class Command:
    program: str
    line: str
    has_folder: bool
    # It is started in every run, and nothing catches its absence.
    is_certain: bool


@dataclass
class Effects:
    """What a script was seen to do, whichever argument it concerned."""

    # The call that writes, and as much of the path as is known.
    writes: set[tuple[str, str]] = field(default_factory=set)
    folders_made: set[str] = field(default_factory=set)
    # It writes to a place that is neither fixed nor given to it.
    writes_elsewhere: bool = False
    # As much as is known of the paths that it reads or lists, unless it has written them first.
    reads: set[str] = field(default_factory=set)
    tested: set[str] = field(default_factory=set)
    reads_in_arguments: set[str] = field(default_factory=set)
    commands: set[Command] = field(default_factory=set)
    addresses: set[str] = field(default_factory=set)
    reads_stdin: bool = False
    asks_questions: bool = False

    def note(self, path: object, act: Act, call: str, is_sure: bool = True, formats: tuple[str, ...] = ()) -> None:
        record(path, act, call, is_sure, formats)
        text = text_of(path)
        if act is Act.WRITE:
            self.writes.add((call, text))
            self.writes_elsewhere |= is_sure and text.startswith(GAP) and not traces_of(path)
        elif act is Act.MAKE_FOLDER:
            self.folders_made.add(text)
        elif isinstance(path, (str, Unknown)) and (is_sure or re.search(r"\*|\.[a-z]\w{1,6}$", text)):
            is_own = any(text == written for _, written in self.writes) and not text.startswith("~")
            (self.reads if act in (Act.READ, Act.LIST) else self.tested).update([] if is_own else [text])
            self.reads_in_arguments.update([text] if traces_of(path) else [])

    @property
    def looked_at(self) -> set[str]:
        """A test of what it then writes only guards against overwriting."""
        return self.reads | (self.tested - {path for _, path in self.writes} - self.folders_made)

    def note_command(self, name: str, call: Call, is_certain: bool) -> None:
        package = name.partition(".")[0]
        if package in PROGRAM_OF_PACKAGE:
            self.commands.add(Command(PROGRAM_OF_PACKAGE[package], "", False, is_certain))
        if not STARTERS.fullmatch(name):
            return
        words = call.positional if name.endswith("_exec") else spread(call.get(0, "args"))
        line = call.get(0) if isinstance(call.get(0), str) and not name.endswith("_exec") else None
        line = str(line or " ".join(map(text_of, words)))
        program, folder = WRAPPER.match(line), call.keywords.get("cwd")
        # A full path is one system's, and a run looks for programs by name.
        is_certain = is_certain and not line.startswith("/")
        self.commands.add(Command(program[1] if program else "", line, folder is not None, is_certain))
        if folder is not None:
            self.note(folder, Act.LIST, name)
        record(words, Act.HANDED_ON, name)
        self.addresses.update(word for word in line.split() if line.startswith(("curl", "wget")) and word[:4] == "http")

    def note_request(self, name: str, call: Call) -> None:
        given = call.positional[:2] if name in REQUESTS else []
        given += [call.keywords.get(key) for key in ("base_url", "api_base", *["url"] * (name in REQUESTS))]
        self.addresses.update(text for text in map(text_of, given) if text.startswith("http"))
        if name == "HTTPSConnection":
            self.addresses.add(f"https://{text_of(call.get(0, 'host'))}")

    def note_stdin(self, value: object) -> None:
        self.reads_stdin |= isinstance(value, External) and value.name in STDIN


def parent_of(path: object) -> Unknown:
    moves = {Relation.SAME: Relation.PARENT, Relation.INSIDE: Relation.INSIDE}
    text = text_of(path)
    in_home = text.rpartition("/")[0] if text.startswith("~") else ""
    return Unknown(frozenset((argument, moves[old]) for argument, old in traces_of(path) if old in moves), in_home)


def function(name: str, call: Call, effects: Effects) -> object:
    """A call of an imported or built-in function, by its full name."""
    owner, _, last = name.rpartition(".")
    path = call.get(0, "path", "name", "top")
    for value in call.positional:
        effects.note_stdin(value)
    effects.reads_stdin |= owner in STDIN and last.startswith("read")
    effects.asks_questions |= name == "input"
    effects.note_request(last, call)
    if name in ("os.getenv", "os.environ.get"):
        return HOME if path == "HOME" else merge(call.get(1, "default"), UNKNOWN)
    if name == "pathlib.Path.home":
        return HOME
    if name in ("os.getcwd", "pathlib.Path.cwd") or (name == "pathlib.Path" and not call.positional):
        return CURRENT_FOLDER
    if name in ("os.listdir", "os.scandir") and path is None:
        path = CURRENT_FOLDER
    if name in ("int", "float"):
        record(path, Act.AS_INTEGER if name == "int" else Act.AS_NUMBER, name)
    elif name.startswith((OPEN_FILE.name, "sys.", "json.", "urllib.", "webbrowser.", "base64.", "re.")):
        return UNKNOWN
    elif name in COPIES:
        effects.note(call.get(0, "src"), COPIES[name][0], name)
        effects.note(call.get(1, "dst", "extract_dir"), COPIES[name][1], name)
        effects.writes.add((name, text_of(call.get(1, "dst"))))
    elif name in ("glob.glob", "glob.iglob", "fileinput.input"):
        effects.reads_stdin |= owner == "fileinput" and path is None
        effects.note(path, Act.READ, name, is_sure=False)
        return Unknown(traces_of(path))
    elif owner in ("os", "os.path", "pathlib"):
        return _path_method(path, last, Call(call.positional[1:], call.keywords), effects, name) or UNKNOWN
    else:
        if owner and name.partition(".")[0] not in STANDARD_LIBRARY:
            record(call.positional[:2], Act.HANDED_ON, name)
        return _library_call(name, call, effects)
    return UNKNOWN


def method(receiver: object, name: str, call: Call, effects: Effects) -> object:
    """A call of a method on a value whose class is not known."""
    if name in ("strip", "rstrip", "lower", "upper", "startswith", "endswith", "isdigit", "split", "replace"):
        record(receiver, Act.SPLIT if name == "split" and call.get(0) == "," else Act.AS_TEXT, name)
        if name == "replace":
            return concatenate([receiver, call.get(1)])
        return receiver if name.endswith("strip") else UNKNOWN
    effects.note_request(name, call)
    if name in ("open", "read") and isinstance(call.get(0), str) and not _mode(call.get(0)):
        # The name of an archive's member.
        return UNKNOWN
    if name == "open" and (not call.positional or _mode(call.get(0))):
        return _open("open", receiver, call.get(0, "mode"), effects)
    return _path_method(receiver, name, call, effects, name) or _library_call(name, call, effects)


def _path_method(path: object, name: str, call: Call, effects: Effects, label: str) -> Unknown | None:
    if name in ("join", "joinpath") or (name in KEEPS_PATH and call.positional and label != name):
        joined = concatenate([path, *(piece for part in call.positional for piece in ("/", part))])
        return Unknown(traces_of(joined), text_of(joined))
    if name in KEEPS_PATH:
        record(path, Act.AS_PATH, label)
        return Unknown(traces_of(path), text_of(path))
    if name in ("with_suffix", "with_name", "splitext"):
        extended = concatenate([path, call.get(0) or UNKNOWN])
        return Unknown(traces_of(extended), text_of(extended))
    if name == "dirname":
        return parent_of(path)
    if name in ("unlink", "remove", "rmdir", "rename", "chmod"):
        record(path, Act.AS_PATH, label)
    if name in ACT_OF:
        effects.note(path, ACT_OF[name], label)
        return Unknown(traces_of(concatenate([path, "/", UNKNOWN]))) if ACT_OF[name] is Act.LIST else UNKNOWN
    return None


def _mode(value: object) -> str:
    return value if isinstance(value, str) and re.fullmatch(r"[rwaxbt+]{1,3}([:|]\w*)?", value) else ""


def _open(name: str, path: object, mode: object, effects: Effects, formats: tuple[str, ...] = ()) -> object:
    letters = _mode(mode).split(":")[0]
    writes = letters[:1] in ("w", "a", "x")
    effects.note(path, Act.WRITE if writes else Act.READ, name, not isinstance(mode, Unknown), formats)
    if letters[:1] == "a":
        # What it appends to must be there first.
        record(path, Act.TEST_EXISTS, name)
    if writes and "b" in letters:
        effects.writes.add(("write_bytes", text_of(path)))
    if "+" in letters:
        effects.note(path, Act.WRITE, name)
    is_stream = name in ("open", "io.open", "codecs.open", "gzip.open") or writes
    return OPEN_FILE if is_stream else UNKNOWN


def _library_call(name: str, call: Call, effects: Effects) -> object:
    last = name.rpartition(".")[2]
    named = [value for key, value in call.keywords.items() if PATH_KEYWORD.fullmatch(key)]
    path = named[0] if named else call.get(0)
    formats = FORMATS.get(name) or FORMATS.get(last, ())
    if last in OPENERS:
        return _open(name, path, call.get(1, "mode"), effects, formats)
    if last == "extractall":
        effects.note(path, Act.MAKE_FOLDER, last)
        effects.writes.add((last, ""))
    elif formats or SURE_READER.fullmatch(last):
        effects.note(path, Act.READ, last, formats=formats)
    elif SURE_WRITER.fullmatch(last) or last == "save":
        if path is not None:
            effects.note(path, Act.WRITE, last)
    elif LIKELY_WRITER.fullmatch(last):
        # Libraries disagree on whether the data or the path comes first.
        for value in named or call.positional[:2]:
            effects.note(value, Act.WRITE, last, is_sure=False)
    elif name == "sqlite3.connect":
        effects.note(path, Act.READ, name)
        effects.note(path, Act.WRITE, name)
    elif LIKELY_READER.fullmatch(last):
        effects.note(path, Act.READ, last, is_sure=False)
    else:
        for value in named:
            record(value, Act.AS_PATH, last)
    return UNKNOWN
