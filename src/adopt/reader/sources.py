"""Finds and parses a skill's files, and resolves the imports between them. Links are never followed."""

from __future__ import annotations

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path, PurePosixPath

MAX_BYTES = 1 << 20
NODE_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
SCRIPT_NAME = re.compile(r"[\w.-]+\.(?:py|sh|[cm]?[jt]s)\b(?![.\w])")
FOREIGN_FOLDERS = {"__pycache__", "__MACOSX", "node_modules", "site-packages", "venv"}


class Unreadable(Exception):
    """Why a script gets no entry, as a sentence for the user."""


def data_lines(name: str) -> list[str]:
    """The lines of a data file that ships beside this module."""
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


STANDARD_LIBRARY = frozenset(" ".join(data_lines("standard_library.txt")).split())
PACKAGE_OF = {name: package for name, package in map(str.split, data_lines("packages.txt"))}
WELL_KNOWN = frozenset(" ".join(data_lines("well_known.txt")).split()) | {name.split(".")[0] for name in PACKAGE_OF}


@dataclass(eq=False)
class Module:
    path: PurePosixPath
    text: str
    tree: ast.Module

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    @cached_property
    def strings(self) -> list[str]:
        return [node.value for node in self.nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]

    @cached_property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        return [node for node in self.nodes if isinstance(node, (ast.Import, ast.ImportFrom))]

    @cached_property
    def aliases(self) -> dict[str, str]:
        found = {}
        for node in self.imports:
            for alias, name in zip(node.names, imported_names(node)):
                if alias.asname or isinstance(node, ast.ImportFrom):
                    found[alias.asname or alias.name] = name
        return found

    def full_name(self, node: ast.AST) -> str:
        """`subprocess.run` for `sp.run`. What hangs on anything but a name starts with a dot."""
        parts = []
        while isinstance(node, ast.Attribute):
            parts.append(node.attr)
            node = node.value
        parts.append(self.aliases.get(node.id, node.id) if isinstance(node, ast.Name) else "")
        return ".".join(reversed(parts))


def imported_names(node: ast.Import | ast.ImportFrom) -> list[str]:
    """The full name of each thing imported; a relative one keeps its leading dots."""
    prefix = ""
    if isinstance(node, ast.ImportFrom):
        prefix = "." * node.level + (f"{node.module}." if node.module else "")
    return [prefix + alias.name for alias in node.names]


@dataclass(frozen=True)
class Neighbours:
    """The names of the modules and packages in the repository around a skill."""

    python: frozenset[str] = frozenset()
    npm: frozenset[str] = frozenset()


class Skill:
    def __init__(self, root: Path, neighbours: Neighbours) -> None:
        self.root = root
        self.neighbours = neighbours
        self.files = frozenset(self._list_files())
        self.folders = {folder for path in self.files for folder in path.parents}
        self._python_files = {path for path in self.files if path.suffix == ".py"}
        self._python_folders = {folder for path in self._python_files for folder in path.parents}
        self._modules: dict[PurePosixPath, Module] = {}

    def _list_files(self) -> Iterator[PurePosixPath]:
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if not name.startswith(".") and name not in FOREIGN_FOLDERS]
            for path in (Path(folder, name) for name in names if not name.startswith(".")):
                if not os.path.islink(path) and os.path.isfile(path):
                    yield PurePosixPath(path.relative_to(self.root).as_posix())

    def read(self, path: PurePosixPath) -> bytes:
        try:
            with open(self.root / path, "rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise Unreadable(f"It cannot be opened: {error.strerror}.") from error
        if len(content) > MAX_BYTES:
            raise Unreadable("It is larger than 1 MB.")
        if b"\0" in content or b"PK\x05\x06" in content:
            raise Unreadable("It is not plain source text.")
        return content

    def text(self, path: PurePosixPath) -> str:
        return self.read(path).decode("utf-8-sig", "replace")

    def first_line(self, path: PurePosixPath) -> str:
        with open(self.root / path, "rb") as file:
            return file.readline(200).decode("utf-8", "replace")

    def has_file(self, name: str) -> bool:
        return PurePosixPath(name) in self.files

    @cached_property
    def instructions(self) -> str:
        """The text of SKILL.md and the skill's other pages."""
        pages = sorted((path for path in self.files if path.suffix == ".md"), key=lambda path: path.name != "SKILL.md")
        texts = []
        for path in pages:
            with suppress(Unreadable):
                texts.append(self.text(path))
        return "\n".join(texts).replace("\\\n", " ")

    def commands_for(self, path: PurePosixPath) -> list[str]:
        """The command lines in the instructions that start this file, from its name on."""
        start = r"(?:\b(?:python3?|bash|sh|node|bun|tsx|run) +\S{0,200}?|^[ \t]*[\w${}./~-]{0,200}/)"
        command = re.compile(rf"{start}(?<![\w-])({re.escape(path.name)})\"?((?: [^`]*)?)")
        hits = (command.search(line[:500]) for line in self.instructions.splitlines() if path.name in line)
        return list(dict.fromkeys(" ".join((hit[1] + hit[2]).split()) for hit in hits if hit))

    def scripts_named_in(self, text: str, beside: PurePosixPath) -> set[PurePosixPath]:
        """The skill's other scripts whose file names are in the text. One in the same folder wins over namesakes."""
        found = set()
        for name in set(SCRIPT_NAME.findall(text)):
            sibling = beside.with_name(name)
            found |= {sibling} if sibling in self.files else {path for path in self.files if path.name == name}
        return found - {beside}

    @cached_property
    def module_names(self) -> set[str]:
        """Every name under which a Python file or folder of the skill could be imported."""
        return {path.stem for path in self._python_files} | {folder.name for folder in self._python_folders}

    def module(self, path: PurePosixPath) -> Module:
        if path not in self._modules:
            self._modules[path] = _parse(path, self.read(path))
        return self._modules[path]

    @cached_property
    def _changes_path(self) -> bool:
        """One script's change to `sys.path` holds for all the modules that it imports."""
        for path in self._python_files:
            with suppress(Unreadable):
                if b"sys.path" in self.read(path):
                    return True
        return False

    def locate(self, name: str, importer: Module) -> PurePosixPath | None:
        """Where the module or package with exactly this name lies, without its `.py`."""
        parts = name.lstrip(".").split(".")
        level = len(name) - len(name.lstrip("."))
        folders = list(importer.path.parents)
        if level:
            folders = folders[level - 1 : level]
        elif parts[0] in STANDARD_LIBRARY:
            return None
        elif self._changes_path:
            folders += sorted(self._python_folders) if parts[0] not in WELL_KNOWN else []
        for stem in (folder.joinpath(*parts) for folder in folders):
            is_other_file = _file_of(stem) in self._python_files and _file_of(stem) != importer.path
            # An installed package wins over a mere folder, such as an `examples/pandas` around the importer.
            is_mere_parent = len(parts) == 1 and stem in importer.path.parents and stem.name != "scripts"
            is_package = stem / "__init__.py" in self._python_files
            if is_other_file or is_package or (stem in self._python_folders and (level or not is_mere_parent)):
                return stem
        return None

    def local_module(self, name: str, importer: Module) -> Module | None:
        stem = self.locate(name, importer)
        for path in [] if stem is None else [stem / "__init__.py", _file_of(stem)]:
            if path in self._python_files:
                try:
                    return self.module(path)
                except Unreadable:
                    return None
        return None

    def is_local(self, name: str, importer: Module) -> bool:
        return name.startswith(".") or any(self.locate(part, importer) for part in _prefixes(name))

    def with_local_imports(self, entry: Module) -> list[Module]:
        found = [entry]
        for importer in found:
            names = {part for node in importer.imports for name in imported_names(node) for part in _prefixes(name)}
            for name in sorted(names):
                module = self.local_module(name, importer)
                if module and module not in found:
                    found.append(module)
        return found


def _file_of(stem: PurePosixPath) -> PurePosixPath:
    return PurePosixPath(f"{stem}.py")


def _prefixes(name: str) -> list[str]:
    return [name[:index] for index, char in enumerate(name + ".") if char == "." and name[:index].strip(".")]


def _parse(path: PurePosixPath, content: bytes) -> Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            text = decode_source(content)
            return Module(path, text, ast.parse(text))
    except SyntaxError as error:
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        place = f" in line {error.lineno}" if error.lineno else ""
        raise Unreadable(f"Python {version} finds a syntax error{place}: {error.msg}.") from error
    except (ValueError, LookupError) as error:
        raise Unreadable("Its text is not in the encoding that Python expects.") from error
    except (RecursionError, MemoryError) as error:
        raise Unreadable("It is nested too deeply to read.") from error
