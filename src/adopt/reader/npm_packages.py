"""Finds the npm packages that a script needs: as a package.json declares them, or else guessed from its imports.

Invariant: a dependency is a name with a range of versions; never a path, an address or another package's alias.
"""

from __future__ import annotations

import json
import re
from pathlib import PurePosixPath

from draft import Draft, one_line
from needs import NpmPackage
from sources import Skill, Unreadable, data_lines

BUILT_IN = frozenset(" ".join(data_lines("node_modules.txt")).split())
NAME = re.compile(r"(?:@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*(?=/|$)", re.ASCII)
RANGE = re.compile(r"(?!\.)[\w .*^~<>=|+-]{1,100}", re.ASCII)
# A project's configuration can make these stand for its own folders.
ALIASES = {"src", "lib", "utils", "common", "shared", "scripts", "types", "helpers", "core"}


def add_npm_packages(draft: Draft, skill: Skill, imports: dict[str, bool]) -> None:
    """`imports` says of each name that is not a path whether the script needs it from the start."""
    entry = PurePosixPath(draft.entry)
    lists = [folder / "package.json" for folder in entry.parents if folder / "package.json" in skill.files]
    declared = {package.name: package for path in reversed(lists) for package in _listed_in(skill, path)}
    for specifier, is_needed in imports.items():
        hit = NAME.match(specifier)
        name = hit[0] if hit else specifier
        # `node:fs` needs no package. What is Bun's or Deno's is found when the draft is checked.
        if ":" in specifier or name in BUILT_IN or name == "bun":
            continue
        package = declared.get(name)
        is_own = name in ALIASES or name.rpartition("/")[2] in skill.neighbours.npm
        if not hit or (not RANGE.fullmatch(package.versions) if package else is_own):
            if is_needed:
                raise Unreadable(f"It imports {specifier}, which is not in the skill and is not a public package.")
            continue
        folder = _folder_of(lists[0]) if lists else ""
        draft.needs.npm_packages.add(package or NpmPackage(name, "*", folder, one_line(f"{entry} imports it"), True))
        draft.needs.packages.update([name] if is_needed else [])
    # One package may load another that the script never names.
    listed = (package for package in declared.values() if "devDependencies" not in package.origin)
    draft.needs.npm_packages.update(x for x in listed if NAME.fullmatch(x.name) and RANGE.fullmatch(x.versions))


def _folder_of(package_json: PurePosixPath) -> str:
    return str(package_json).removesuffix(package_json.name)


def _listed_in(skill: Skill, path: PurePosixPath) -> list[NpmPackage]:
    try:
        content = json.loads(skill.text(path))
        return [
            NpmPackage(name, str(versions) or "*", _folder_of(path), one_line(f"{path} has it in {key}"), False)
            for key in ("devDependencies", "optionalDependencies", "dependencies")
            for name, versions in content.get(key, {}).items()
        ]
    except (ValueError, AttributeError) as error:
        raise Unreadable(f"Its {path} is not a JSON object with packages.") from error
