"""Drafts the manifest entries of a skill's scripts, and prints them as one JSON object.

Invariant: the scripts are parsed, never run or imported, and no one file can spoil the reading of the others.

    sources -> walk (expressions, calls) -> arguments -> roles -> parameters -> draft
"""

from __future__ import annotations

import json
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path, PurePosixPath

from draft import Draft, one_line
from needs import Needs, python_needs
from packages import Packages
from python_script import draft_python
from roles import words_of
from shell_script import draft_shell
from sources import Skill, Unreadable
from versions import Versions

NEVER_SCRIPTS = {"__init__.py", "conftest.py"}
TEST_FOLDERS = {"test", "tests", "__tests__"}


class Reading:
    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        self.drafts: list[Draft] = []
        self.skipped: list[dict[str, str]] = []
        self.notes: list[str] = []
        self.packages = Packages(skill)
        self.versions = Versions()
        paths = [path for path in skill.files if _may_be_script(path)]
        self.imported = self._imported_by(paths)
        for path in paths:
            try:
                self._read(path)
            except Unreadable as why:
                self._skip(path, str(why))
            except (RecursionError, MemoryError):
                self._skip(path, "It is too long or too deeply nested to follow.")
            except Exception as error:
                self._skip(path, f"Reading it failed unexpectedly, with {type(error).__name__}.")

    def _imported_by(self, paths: list[PurePosixPath]) -> set[PurePosixPath]:
        imported: set[PurePosixPath] = set()
        for path in (path for path in paths if path.suffix == ".py"):
            # The failure is reported when the file's own turn comes.
            with suppress(Exception):
                imported.update(module.path for module in self.skill.with_local_imports(self.skill.module(path))[1:])
        return imported

    def _skip(self, path: PurePosixPath, why: str) -> None:
        self.skipped.append({"path": one_line(str(path)), "why": one_line(why)})

    def _read(self, path: PurePosixPath) -> None:
        if not str(path).isprintable() or "\\" in str(path):
            raise Unreadable("Its name has characters that a manifest cannot hold.")
        if any(folder.parts and folder / "SKILL.md" in self.skill.files for folder in path.parents):
            raise Unreadable("It belongs to another skill inside this one.")
        if path.suffix == ".sh":
            draft, needs = draft_shell(path, self.skill.read(path).decode("utf-8", "replace"))
            return self._keep(path, [draft], needs)
        modules = self.skill.with_local_imports(self.skill.module(path))
        needs = python_needs(modules)
        drafts = draft_python(self.skill, modules[0], path in self.imported, needs)
        if drafts:
            for module in modules:
                self.versions.add(module)
            self.packages.add_script(modules)
            self._keep(path, drafts, needs)

    def _keep(self, path: PurePosixPath, drafts: list[Draft], needs: Needs) -> None:
        self.drafts += drafts
        self.notes += [f"{path} {phrase}" for phrase in needs.phrases()]
        if any("computed at run time" in comment for draft in drafts for comment in draft.comments):
            self.notes.append(f"{path} has arguments whose names are computed at run time, which were left out")

    def report(self) -> dict[str, object]:
        _name_uniquely(self.drafts)
        packages, package_notes = self.packages.result()
        notes = self.notes + package_notes
        if self.versions.is_contradictory:
            notes.append("no supported version of Python suits every script, so upper limits were left out")
        return {
            "python": self.versions.specifier(),
            "scripts": [{"name": draft.name, "entry": draft.entry, "yaml": draft.yaml()} for draft in self.drafts],
            "skipped": self.skipped,
            "packages": [{**asdict(package), "origin": one_line(package.origin)} for package in packages],
            "notes": list(dict.fromkeys(map(one_line, notes))),
        }


def _may_be_script(path: PurePosixPath) -> bool:
    is_test = bool(TEST_FOLDERS & set(path.parts[:-1]))
    return path.suffix in (".py", ".sh") and path.name not in NEVER_SCRIPTS and not is_test


def _script_name(text: str) -> str:
    name = "_".join(words_of(text))
    return (name if name[:1].isalpha() else f"script_{name}")[:58].rstrip("_")


def _name_uniquely(drafts: list[Draft]) -> None:
    """Namesakes are told apart by their folders, and then by numbers."""
    counts = Counter(_script_name(draft.name) for draft in drafts)
    taken: set[str] = set()
    for draft in drafts:
        name, folder = _script_name(draft.name), PurePosixPath(draft.entry).parent.name
        if counts[name] > 1 and folder != "scripts":
            name = _script_name(f"{folder} {name}")
        numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
        draft.name = name if name not in taken else next(other for other in numbered if other not in taken)
        taken.add(draft.name)


def main() -> int:
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        print("usage: main.py SKILL_DIR", file=sys.stderr)
        return 2
    print(json.dumps(Reading(Skill(Path(sys.argv[1]))).report()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
