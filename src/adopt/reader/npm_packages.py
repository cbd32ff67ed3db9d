"""Finds the npm packages that the scripts need: as a package.json declares them, or else guessed from imports.

Invariant: a dependency is a name with a range of versions; never a path, an address or another package's alias.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from draft import one_line
from packages import Package
from sources import Skill, Unreadable, data_lines

BUILT_IN = frozenset(" ".join(data_lines("node_modules.txt")).split())
NAME = re.compile(r"(?:@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*(?=/|$)", re.ASCII)
RANGE = re.compile(r"[\w .*^~<>=|+-]{1,100}", re.ASCII)


@dataclass
class NpmPackages:
    skill: Skill
    # Each requirement is written NAME@RANGE.
    found: dict[str, Package] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add_script(self, entry: PurePosixPath, imports: dict[str, bool]) -> set[str]:
        """`imports` says of each bare name whether it is needed from the start. Returns the packages that are."""
        declared = self._declared_for(entry)
        wanted: dict[str, Package] = {}
        needed = set()
        for specifier, is_needed in imports.items():
            hit = NAME.match(specifier)
            name = hit[0] if hit else specifier
            if specifier.startswith("node:") or name in BUILT_IN:
                continue
            versions, origin = declared.get(name, ("", ""))
            is_local = not hit or (not RANGE.fullmatch(versions) if origin else name in self.skill.neighbours.npm)
            if is_local and is_needed:
                raise Unreadable(f"It imports {specifier}, which is its repository's own and not a public package.")
            if is_local:
                continue
            if origin:
                wanted[name] = Package(f"{name}@{versions}", origin, guessed=False)
            else:
                wanted[name] = Package(f"{name}@*", f"{entry} imports it", guessed=True)
            needed.update([name] if is_needed else [])
        for name, (versions, origin) in declared.items():
            if NAME.fullmatch(name) and RANGE.fullmatch(versions) and "devDependencies" not in origin:
                wanted[name] = Package(f"{name}@{versions}", origin, guessed=False)
        self.found.update({name: x for name, x in wanted.items() if name not in self.found or self.found[name].guessed})
        return needed

    def _declared_for(self, entry: PurePosixPath) -> dict[str, tuple[str, str]]:
        """The versions of each name, and who says so. The nearest package.json wins."""
        declared = {}
        for path in (folder / "package.json" for folder in reversed(entry.parents)):
            if path not in self.skill.files:
                continue
            try:
                content = json.loads(self.skill.text(path))
                for key in ("devDependencies", "optionalDependencies", "dependencies"):
                    for name, versions in content.get(key, {}).items():
                        declared[name] = (one_line(str(versions)) or "*", f"{path} lists it under {key}")
            except (Unreadable, ValueError, AttributeError):
                self.notes.append(f"{path} cannot be read, and was left out")
        return declared
