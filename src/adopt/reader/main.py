"""Drafts the manifest entries of a skill's scripts, and prints them as one JSON object.

Invariant: the scripts are parsed, never run or imported, and no one file can spoil the reading of the others.

    entry_points -> python_script, shell_script or node_script -> surroundings -> draft
    python_script: sources -> walk (expressions, calls) -> arguments -> roles -> parameters, or else word_list
"""

from __future__ import annotations

import json
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path, PurePosixPath

from draft import Draft, one_line
from entry_points import RUNNABLE, language_of
from node_script import draft_node, local_imports
from packages import Packages
from python_script import draft_python
from roles import words_of
from shell_script import draft_shell
from sources import NODE_SUFFIXES, Neighbours, Skill, Unreadable
from surroundings import add_surroundings
from versions import Versions


class Reading:
    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        self.drafts: list[Draft] = []
        self.skipped: list[dict[str, str]] = []
        self.passed_over: list[str] = []
        self.notes: list[str] = []
        self.packages = Packages(skill)
        self.versions = Versions()
        self.imported = self._imported_files()
        for path in sorted(skill.files):
            try:
                self._read(path)
            except Unreadable as why:
                self._skip(path, str(why))
            except (RecursionError, MemoryError):
                self._skip(path, "It is too long or too deeply nested to follow.")
            except Exception as error:
                self._skip(path, f"Reading it failed unexpectedly, with {type(error).__name__}.")
        self._include_companions()
        keeps_state = any(draft.needs.writes_home for draft in self.drafts)
        for draft in self.drafts:
            self.notes += [f"{draft.entry} {remark}" for remark in add_surroundings(draft, skill, keeps_state)]

    def _imported_files(self) -> set[PurePosixPath]:
        imported: set[PurePosixPath] = set()
        for path in self.skill.files:
            # The failure is reported when the file's own turn comes.
            with suppress(Exception):
                if path.suffix == ".py":
                    imported.update(x.path for x in self.skill.with_local_imports(self.skill.module(path))[1:])
                elif path.suffix in NODE_SUFFIXES:
                    imported.update(local_imports(self.skill, path))
        return imported

    def _skip(self, path: PurePosixPath, why: str) -> None:
        self.skipped.append({"path": one_line(str(path)), "why": one_line(why)})

    def _read(self, path: PurePosixPath) -> None:
        language = language_of(self.skill, path)
        drafts = []
        if language == "shell":
            drafts = draft_shell(self.skill, path, self.packages)
        elif language == "Node":
            drafts = draft_node(self.skill, path, path in self.imported)
        elif language == "Python":
            drafts = self._read_python(path)
        self.drafts += drafts
        if language and not drafts and self.skill.commands_for(path):
            raise Unreadable("The skill's pages start it, but it only defines things, so starting it does nothing.")
        if not drafts and path.suffix in RUNNABLE and path.name != "__init__.py":
            self.passed_over.append(one_line(str(path)))

    def _read_python(self, path: PurePosixPath) -> list[Draft]:
        modules = self.skill.with_local_imports(self.skill.module(path))
        drafts = draft_python(self.skill, modules, path in self.imported)
        if drafts:
            packages = self.packages.add_script(modules)
            for draft in drafts:
                draft.needs.packages |= packages
            for module in modules:
                self.versions.add(module)
        return drafts

    def _include_companions(self) -> None:
        """A script needs what the scripts that it starts need, and so on down."""
        for draft in self.drafts:
            included = {PurePosixPath(draft.entry)}
            while waiting := draft.needs.companions - included:
                included |= waiting
                for other in self.drafts:
                    if PurePosixPath(other.entry) in waiting:
                        draft.needs.include(other.needs)

    def report(self) -> dict[str, object]:
        _name_uniquely(self.drafts)
        packages, package_notes = self.packages.result()
        notes = self.notes + package_notes
        if self.versions.is_contradictory:
            notes.append("no supported version of Python suits every script, so upper limits were left out")
        return {
            "python": self.versions.specifier(),
            "scripts": [_script_report(draft) for draft in self.drafts],
            "skipped": self.skipped,
            "passed_over": self.passed_over,
            "packages": [{**asdict(package), "origin": one_line(package.origin)} for package in packages],
            "notes": list(dict.fromkeys(map(one_line, notes))),
        }


def _script_report(draft: Draft) -> dict[str, object]:
    node = ">=22.18" if draft.needs.needs_new_node else ">=20"
    return {
        "name": draft.name,
        "entry": draft.entry,
        "yaml": draft.yaml(),
        "network": draft.network_lines(),
        "needs_python": "python" in draft.needs.runtimes,
        "node": node if "node" in draft.needs.runtimes else None,
        "npm_packages": [asdict(package) for package in sorted(draft.needs.npm_packages)],
    }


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
    if len(sys.argv) not in (2, 3) or not Path(sys.argv[1]).is_dir():
        print("usage: main.py SKILL_DIR [NEIGHBOURS.json]", file=sys.stderr)
        return 2
    names = json.loads(Path(sys.argv[2]).read_bytes()) if sys.argv[2:] else {}
    neighbours = Neighbours(**{language: frozenset(listed) for language, listed in names.items()})
    print(json.dumps(Reading(Skill(Path(sys.argv[1]), neighbours)).report()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
