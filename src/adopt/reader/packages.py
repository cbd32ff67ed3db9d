"""Finds the packages that the scripts need: as declared, or else guessed from their imports.

Invariant: a requirement is a name with optional extras, versions and a marker; never an option, a path or a URL.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from draft import one_line
from imports import imports_of
from inline_metadata import inline_metadata, project_metadata
from sources import PACKAGE_OF, STANDARD_LIBRARY, WELL_KNOWN, Module, Skill, Unreadable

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
# Names that authors give their own modules.
OWN_NAME = re.compile(
    r"_.*|(.*_)?(utils?|helpers?|common|shared|libs?|core|config|settings|constants)|scripts|src|tools|models|app|base"
)
INSTALL_COMMAND = re.compile(r"\b(?:pip3? install|uv add|conda install|--with) [^\n`]*")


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

    def add_script(self, modules: list[Module]) -> set[str]:
        """`modules` is a script and then the local modules that it imports. Returns the packages that it needs."""
        declared = self._declared_for(modules[0])
        names = {_project(package.requirement) for package in declared}
        always = {_project(package.requirement) for package in declared if ";" not in package.requirement}
        changes_path = any("sys.path" in module.text for module in modules)
        needed: set[str] = set()
        guesses: list[Package] = []
        for module, name, is_needed in self._outside_imports(modules):
            package = _package_of(name)
            top = name.partition(".")[0]
            if variants := _variants(package, top, names):
                needed |= variants & always if is_needed else set()
            elif why := self._why_not_public(top, package, changes_path):
                if is_needed and (not names or top in self.skill.neighbours.python):
                    raise Unreadable(f"It imports {top}, {why}.")
            elif not is_needed:
                self._optional.setdefault(package, f"{module.path} can use {package}, which was left out")
            elif names and top not in WELL_KNOWN:
                # One of the declared packages brings it under another name.
                needed |= always - set(map(_package_of, WELL_KNOWN))
            elif REQUIREMENT.fullmatch(package):
                needed.add(package)
                guesses.append(Package(package, f"{module.path} imports {top}", guessed=True))
        guesses += [package for module in modules for package in _used_by_pandas(module)]
        for wanted in declared + guesses:
            self._keep(wanted)
        return needed

    def add_inline_imports(self, path: PurePosixPath, text: str) -> set[str]:
        """For Python code inside a shell script. Only well-known names count, since it is not parsed."""
        names = set(re.findall(r"""(?m)(?:^|-c ["'])(?:import|from) (\w+)""", text)) & WELL_KNOWN
        for name in names:
            self._keep(Package(_package_of(name), f"{path} imports {name}", guessed=True))
        return set(map(_package_of, names))

    def result(self) -> tuple[list[Package], list[str]]:
        declared = {_project(package.requirement) for package in self.found.values() if not package.guessed}
        kept = [x for _, x in sorted(self.found.items()) if not (x.guessed and _project(x.requirement) in declared)]
        named = {_project(package.requirement) for package in kept}
        return kept, self.notes + [note for name, note in sorted(self._optional.items()) if name not in named]

    def _keep(self, package: Package) -> None:
        name = _project(package.requirement)
        key = name + re.sub(r"^[\w.-]+| ", "", package.requirement)
        if key not in self.found or (self.found[key].guessed and not package.guessed):
            self.found[key] = package

    def _outside_imports(self, modules: list[Module]) -> Iterator[tuple[Module, str, bool]]:
        for module in modules:
            for name, is_needed in sorted(set(imports_of(module))):
                if name.partition(".")[0] not in STANDARD_LIBRARY and not self.skill.is_local(name, module):
                    yield module, name, is_needed

    def _why_not_public(self, module: str, package: str, changes_path: bool) -> str:
        """Empty if the name may be guessed to be a public package's. Else a stranger could have taken it."""
        if module in WELL_KNOWN:
            return ""
        commands = " ".join(INSTALL_COMMAND.findall(self.skill.instructions))
        if package in map(_project, re.findall(r"\w[\w.-]*", commands)):
            return ""
        if module in self.skill.module_names:
            return "which lies in a folder of the skill where Python does not look"
        if module in self.skill.neighbours.python:
            return "which lies outside the skill, in its repository. Copy it beside the script"
        if changes_path:
            return (
                "which is not in the skill, and it changes sys.path. Copy it beside the script, or declare its package"
            )
        if OWN_NAME.fullmatch(module) or re.search(rf"\b{module}\.py\b", self.skill.instructions):
            return "which seems to be a file that is missing from the skill"
        return ""

    def _declared_for(self, entry: Module) -> list[Package]:
        dependencies = inline_metadata(entry.text).dependencies
        lines = [(line, f"{entry.path} declares it", entry.path) for line in dependencies or []]
        paths = (folder / name for folder in entry.path.parents for name in ("requirements.txt", "pyproject.toml"))
        for path in (path for path in paths if path in self.skill.files):
            lines += [(line, f"{path} lists it", path) for line in self._listed_in(path)]
        declared = []
        for line, origin, path in lines:
            parts = REQUIREMENT.fullmatch(one_line(line))
            if parts and not ARCHIVE.fullmatch(parts[1]):
                declared.append(Package(parts[0], origin, guessed=False))
            else:
                # An address may hold a password.
                shown = one_line(re.sub(r"://[^/\s]*@", "://", line), 80)
                self.notes.append(f"{path} has a line that is not a plain requirement, which was left out: {shown}")
        return declared

    def _listed_in(self, path: PurePosixPath) -> list[str]:
        try:
            text = self.skill.text(path)
        except Unreadable as why:
            self.notes.append(f"{path} was left out. {why}")
            return []
        if path.suffix == ".toml":
            return project_metadata(text).dependencies or []
        lines = re.sub(r"\\\r?\n", " ", text).splitlines()
        return list(filter(None, (re.split(r"(?:^|\s)(?:#|--hash)", line)[0].strip() for line in lines)))


def _package_of(imported: str) -> str:
    parts = imported.split(".")
    prefixes = (".".join(parts[:length]) for length in (3, 2, 1))
    return _project(next((PACKAGE_OF[prefix] for prefix in prefixes if prefix in PACKAGE_OF), parts[0]))


def _variants(package: str, module: str, declared: set[str]) -> set[str]:
    """The declared names that bring this module, as `opencv-python` does in place of `opencv-python-headless`."""
    spellings = {package, _project(module), f"py{_project(module)}", f"python-{_project(module)}"}
    return spellings & declared or {x for x in declared if x.startswith(f"{package}-") or package.startswith(f"{x}-")}


def _used_by_pandas(module: Module) -> list[Package]:
    if not any(name.startswith("pandas") for name in module.aliases.values()):
        return []
    methods = {node.attr for node in module.nodes if isinstance(node, ast.Attribute)} & set(PACKAGE_OF_PANDAS_METHOD)
    return [Package(PACKAGE_OF_PANDAS_METHOD[x], f"{module.path} calls pandas' {x}", True) for x in sorted(methods)]


def _project(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()
