"""Finds the packages that the scripts need: as declared, or else guessed from their imports.

Invariant: a requirement is a name with optional extras, versions and a marker; never an option, a path or a URL.
"""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from draft import one_line
from imports import imports_of
from inline_metadata import inline_metadata
from sources import STANDARD_LIBRARY, Module, Skill, Unreadable, data_lines

PACKAGE_OF = {name: package for name, package in map(str.split, data_lines("packages.txt"))}
# pandas imports these only when the method is called.
PACKAGE_OF_PANDAS_METHOD = {
    **dict.fromkeys(("read_excel", "to_excel", "ExcelWriter", "ExcelFile"), "openpyxl"),
    **dict.fromkeys(("read_parquet", "to_parquet"), "pyarrow"),
    "to_markdown": "tabulate",
}
VERSION = r"(?:[<>]=?|[=!~]=) *[0-9][\w.*+!-]*"
REQUIREMENT = re.compile(
    rf"([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?) *(?:\[[\w ,.-]*\] *)?(?:{VERSION}(?: *, *{VERSION})* *)?"
    r"""(?:;[\w .'"<>=!~()*-]+)?""",
    re.ASCII,
)
ARCHIVE = re.compile(r".*\.(whl|zip|gz|tgz|tar|bz2|xz|txt)", re.IGNORECASE)


@dataclass(frozen=True)
class Package:
    requirement: str
    origin: str
    guessed: bool


@dataclass
class Packages:
    skill: Skill
    found: dict[str, Package] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _optional: dict[str, str] = field(default_factory=dict)

    def add_script(self, modules: list[Module]) -> None:
        """`modules` is a script and then the local modules that it imports."""
        entry = modules[0]
        dependencies = inline_metadata(entry.text).dependencies
        files = [folder / "requirements.txt" for folder in entry.path.parents]
        files = [path for path in files if path in self.skill.files]
        for line in dependencies or []:
            self._declare(line, f"{entry.path} declares it", entry.path)
        for path in files:
            self._read_requirements(path)
        if dependencies is None and not files:
            for module in modules:
                self._guess(module)

    def result(self) -> tuple[list[Package], list[str]]:
        declared = {_project(package.requirement) for package in self.found.values() if not package.guessed}
        kept = [x for _, x in sorted(self.found.items()) if not (x.guessed and _project(x.requirement) in declared)]
        named = {_project(package.requirement) for package in kept}
        return kept, self.notes + [note for name, note in sorted(self._optional.items()) if name not in named]

    def _read_requirements(self, path: PurePosixPath) -> None:
        try:
            text = self.skill.read(path).decode("utf-8-sig", "replace")
        except Unreadable as why:
            self.notes.append(f"{path} was left out. {why}")
            return
        for line in re.sub(r"\\\r?\n", " ", text).splitlines():
            line = re.split(r"(?:^|\s)(?:#|--hash)", line)[0].strip()
            if line:
                self._declare(line, f"{path} lists it", path)

    def _declare(self, line: str, origin: str, path: PurePosixPath) -> None:
        line = one_line(line)
        parts = REQUIREMENT.fullmatch(line)
        if parts and not ARCHIVE.fullmatch(parts[1]):
            key = _project(line) + line[len(parts[1]) :].replace(" ", "")
            if key not in self.found or self.found[key].guessed:
                self.found[key] = Package(line, origin, guessed=False)
        else:
            # An address may hold a password.
            shown = one_line(re.sub(r"://[^/\s]*@", "://", line), 80)
            self.notes.append(f"{path} has a line that is not a plain requirement, which was left out: {shown}")

    def _guess(self, module: Module) -> None:
        for name, is_needed in sorted(set(imports_of(module))):
            parts = name.split(".")
            if parts[0] in STANDARD_LIBRARY or self.skill.is_local(name, module):
                continue
            prefixes = [".".join(parts[:length]) for length in (3, 2, 1)]
            known = next((prefix for prefix in prefixes if prefix in PACKAGE_OF), parts[0])
            package = PACKAGE_OF.get(known, known.lower().replace("_", "-"))
            if not REQUIREMENT.fullmatch(package):
                continue
            if is_needed:
                self.found.setdefault(_project(package), Package(package, f"{module.path} imports {known}", True))
            else:
                self._optional.setdefault(_project(package), f"{module.path} can use {package}, which was left out")
        if any(name.startswith("pandas") for name in module.aliases.values()):
            methods = {node.attr for node in module.nodes if isinstance(node, ast.Attribute)}
            for method in sorted(methods & set(PACKAGE_OF_PANDAS_METHOD)):
                package = PACKAGE_OF_PANDAS_METHOD[method]
                self.found.setdefault(package, Package(package, f"{module.path} calls pandas' {method}", True))


def _project(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()
