"""Knows what calls to code outside the skill do with paths: the standard library exactly, the rest by name."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from arguments import Act, Relation
from folding import concatenate
from values import UNKNOWN, Call, External, Unknown, record, text_of, traces_of

OPEN_FILE = External("<open file>")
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


@dataclass
class Effects:
    """What a script was seen to do, whichever argument it concerned."""

    # The call that writes, and as much of the path as is known.
    writes: set[tuple[str, str]] = field(default_factory=set)
    reads_stdin: bool = False
    asks_questions: bool = False

    def note(self, path: object, act: Act, call: str, is_sure: bool = True, formats: tuple[str, ...] = ()) -> None:
        record(path, act, call, is_sure, formats)
        if act is Act.WRITE:
            self.writes.add((call, text_of(path)))

    def note_stdin(self, value: object) -> None:
        self.reads_stdin |= isinstance(value, External) and value.name in STDIN


def parent_of(path: object) -> Unknown:
    moves = {Relation.SAME: Relation.PARENT, Relation.INSIDE: Relation.INSIDE}
    return Unknown(frozenset((argument, moves[old]) for argument, old in traces_of(path) if old in moves))


def function(name: str, call: Call, effects: Effects) -> object:
    """A call of an imported or built-in function, by its full name."""
    owner, _, last = name.rpartition(".")
    path = call.get(0, "path", "name", "top")
    for value in call.positional:
        effects.note_stdin(value)
    effects.reads_stdin |= owner in STDIN and last.startswith("read")
    effects.asks_questions |= name == "input"
    record(call.keywords.get("cwd"), Act.TEST_FOLDER, name)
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
        return _library_call(name, call, effects)
    return UNKNOWN


def method(receiver: object, name: str, call: Call, effects: Effects) -> object:
    """A call of a method on a value whose class is not known."""
    if name in ("strip", "rstrip", "lower", "upper", "startswith", "endswith", "isdigit", "split", "replace"):
        record(receiver, Act.SPLIT if name == "split" and call.get(0) == "," else Act.AS_TEXT, name)
        if name == "replace":
            return concatenate([receiver, call.get(1)])
        return receiver if name.endswith("strip") else UNKNOWN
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
    elif LIKELY_READER.fullmatch(last):
        effects.note(path, Act.READ, last, is_sure=False)
    else:
        for value in named:
            record(value, Act.AS_PATH, last)
    return UNKNOWN
