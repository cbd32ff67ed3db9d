"""Measures how many of the skills' entry points get a tool from `skillgate adopt`, unedited.

    python benches/adoption/entry_points.py FOLDER...

Each folder is searched for skills. A temporary copy of each goes through `skillgate adopt` and `skillgate check`, and
its manifest counts only if that finds no problem. The binary is `SKILLGATE_BIN`, or `skillgate` on `PATH`. No package
is fetched: the copy is given empty lock files first.

The count shares no code with the reader. An entry point is a file of a skill, outside its tests, that has a shebang or
a main guard, reads its command line, or is in a language that has only scripts. So is one that SKILL.md shows being
started, unless it only defines things.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

SKILLGATE = os.environ.get("SKILLGATE_BIN", "skillgate")
LANGUAGES = {
    ".py": "Python",
    **dict.fromkeys((".sh", ".bash", ".zsh"), "shell"),
    **dict.fromkeys((".js", ".mjs", ".cjs"), "JavaScript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "TypeScript"),
    ".ps1": "PowerShell",
    **dict.fromkeys((".rb", ".pl", ".swift", ".applescript", ".bat"), "other"),
}
ONLY_SCRIPTS = {"shell", "PowerShell", "other"}
STARTS = re.compile(
    r"""^if __name__ == ["']__main__["']:(?!\s+raise RuntimeError)|\b(sys|process|Bun)\.argv\b|require\.main|"""
    r"import\.meta\.main|^(await )?main\(",
    re.MULTILINE,
)
STATEMENT = re.compile(r"^(for |with |while |await |[\w.]+\()", re.MULTILINE)
NOT_THE_SKILLS = {"test", "tests", "__tests__", "fixture", "fixtures", "node_modules", "__pycache__"}
IS_TEST = re.compile(r"^(import|from) (pytest|unittest)\b", re.MULTILINE)
EMPTY_NPM_LOCK = '{"lockfileVersion": 3, "packages": {"": {}}}'


@dataclass(frozen=True)
class EntryPoint:
    skill: Path
    # Below the skill, with `/` between its parts.
    path: str
    language: str


def find_entry_points(folder: Path) -> list[EntryPoint]:
    """In order of their paths. A file belongs to the nearest skill above it."""
    skills = {path.parent for path in folder.rglob("SKILL.md")}
    found = []
    for file in sorted(path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts):
        skill = next((parent for parent in file.parents if parent in skills), None)
        if skill and (language := language_if_entry_point(file, skill)):
            found.append(EntryPoint(skill, file.relative_to(skill).as_posix(), language))
    return found


def language_if_entry_point(file: Path, skill: Path) -> str | None:
    parts = file.relative_to(skill).parts
    if (file.suffix and file.suffix not in LANGUAGES) or NOT_THE_SKILLS & set(parts) or file.name == "__init__.py":
        return None
    text = file.read_text(encoding="utf-8", errors="replace")
    if not file.suffix:
        return "other" if text.startswith("#!") else None
    language = LANGUAGES[file.suffix]
    if "test" in file.stem and IS_TEST.search(text):
        return None
    instructions = (skill / "SKILL.md").read_text(encoding="utf-8", errors="replace")
    is_shown = re.search(rf"\b(python3?|node|bun|tsx|uv run) +(\S*/)?{re.escape(file.name)}\b", instructions)
    is_shown = is_shown and STATEMENT.search(text)
    # Many Python libraries start with a shebang, out of habit.
    has_shebang = text.startswith("#!") and language != "Python"
    return language if language in ONLY_SCRIPTS or has_shebang or STARTS.search(text) or is_shown else None


def skillgate(home: Path, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [SKILLGATE, "--home", home, *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")


def adopt(skill: Path, home: Path) -> tuple[set[str], str]:
    """The files that get a tool in a valid manifest, and all that skillgate said."""
    with tempfile.TemporaryDirectory() as temporary:
        copy = Path(shutil.copytree(skill, Path(temporary, skill.name), ignore_dangling_symlinks=True))
        (copy / "skill-scripts.lock").write_text("# No packages.\n")
        for folder in {copy, *(path.parent for path in copy.rglob("package.json"))}:
            (folder / "package-lock.json").write_text(EMPTY_NPM_LOCK)
        adopted = skillgate(home, "adopt", "--no-guesses", copy)
        if adopted.returncode:
            return set(), adopted.stdout + adopted.stderr
        checked = skillgate(home, "check", "--json", copy)
        if checked.returncode or not json.loads(checked.stdout)["valid"]:
            print(f"  {skill.name} is not valid: {' '.join((checked.stdout + checked.stderr).split())}")
            return set(), ""
        manifest = (copy / "skill-scripts.yaml").read_text(encoding="utf-8")
        return set(re.findall(r'(?m)^ {4}entry: "?(.*?)"?$', manifest)), adopted.stdout + adopted.stderr


def reason_for(path: str, said: str) -> str:
    if reason := re.search(rf"{re.escape(path)} is left out: (.*)", said):
        return reason[1]
    return "passed over as a library or test" if re.search(rf"Passed over .*{re.escape(path)}", said) else "NO REASON"


def measure(folder: Path, home: Path) -> tuple[Counter[str], Counter[str]]:
    """By language: the entry points, and those with a tool. Prints the reason for each of the others."""
    points = find_entry_points(folder)
    adopted = {skill: adopt(skill, home) for skill in dict.fromkeys(point.skill for point in points)}
    with_tool: Counter[str] = Counter()
    for point in points:
        entries, said = adopted[point.skill]
        if point.path in entries:
            with_tool[point.language] += 1
        else:
            print(f"  {point.skill.name}/{point.path}: {reason_for(point.path, said)}")
    return Counter(point.language for point in points), with_tool


def report(label: str, found: Counter[str], with_tool: Counter[str]) -> None:
    total = sum(found.values()) - found["PowerShell"]
    drafted = sum(with_tool.values())
    languages = ", ".join(f"{language} {with_tool[language]}/{count}" for language, count in found.most_common())
    print(f"{label}: {drafted} of {total} outside PowerShell get a tool ({drafted / max(total, 1):.1%}); {languages}")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    all_found: Counter[str] = Counter()
    all_with_tool: Counter[str] = Counter()
    for folder in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as home:
            found, with_tool = measure(folder, Path(home))
        report(folder.name, found, with_tool)
        all_found += found
        all_with_tool += with_tool
    report("all", all_found, all_with_tool)


if __name__ == "__main__":
    main()
