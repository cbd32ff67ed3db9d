"""Measures how many argparse scripts get a valid manifest with all their options, unedited.

    python benches/adoption.py FOLDER...

Each folder is searched for skills. A temporary copy of each goes through `skillgate adopt --no-guesses` and
`skillgate check --json`, and its manifest counts only if that finds no problem. The binary is `SKILLGATE_BIN`, or
`skillgate` on `PATH`. Packages that a skill declares are locked, which needs uv and an index.

The count shares no code with the reader: an argparse script is any Python file in a skill that calls `add_argument`,
and it is complete when each of those calls shows in the `args` of its entries, an option by one of its spellings and a
positional by its name. Only `--help` and `--version` actions are excused. A call whose name is not a literal cannot be
checked, so it counts against the script.
"""

from __future__ import annotations

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

SKILLGATE = os.environ.get("SKILLGATE_BIN", "skillgate")


def skillgate(home: Path, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [SKILLGATE, "--home", home, *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")


def adopt(skill: Path, home: Path) -> str:
    """The manifest drafted for a copy of the skill. It is empty, and the reason printed, unless it is valid."""
    with tempfile.TemporaryDirectory() as temporary:
        copy = Path(shutil.copytree(skill, Path(temporary, skill.name), symlinks=True))
        adopted = skillgate(home, "adopt", "--no-guesses", copy)
        if adopted.returncode:
            print(f"  {skill.name} was not adopted: {' '.join(adopted.stderr.split())}")
            return ""
        checked = skillgate(home, "check", "--json", copy)
        if checked.returncode or not json.loads(checked.stdout)["valid"]:
            print(f"  {skill.name} is not valid: {' '.join((checked.stdout + checked.stderr).split())}")
            return ""
        return (copy / "skill-scripts.yaml").read_text(encoding="utf-8")


def drafted_arguments(manifest: str) -> dict[str, set[str]]:
    """The flags and positionals in `args`, by the file that they are passed to."""
    found: dict[str, set[str]] = defaultdict(set)
    entry = ""
    for line in manifest.splitlines():
        if hit := re.fullmatch(r' {4}entry: "?(.*?)"?', line):
            entry = hit[1]
        elif hit := re.match(r' {6}- \{ param: "?([\w-]+)"?(?:, flag: "?([^\s",=]+))?', line):
            found[entry].add(hit[2] or positional(hit[1]))
    return found


def positional(name: str) -> str:
    """`inputs` is reserved in a manifest, so it is drafted as `input_list`."""
    return "input_list" if name == "inputs" else name.replace("-", "_")


def declared_arguments(script: Path) -> list[list[str]]:
    """The spellings of each `add_argument` call."""
    try:
        tree = ast.parse(script.read_bytes())
    except (SyntaxError, ValueError):
        return [["(syntax error)"]] if b".add_argument(" in script.read_bytes() else []
    calls = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "add_argument":
            if any(
                word.arg == "action" and ast.unparse(word.value) in ("'help'", "'version'") for word in node.keywords
            ):
                continue
            names = [str(name.value) for name in node.args if isinstance(name, ast.Constant)]
            calls.append([name if name.startswith("-") else positional(name) for name in names] or ["(computed)"])
    return calls


def measure(folder: Path, home: Path) -> Counter[str]:
    totals: Counter[str] = Counter()
    skills = {path.parent for path in folder.rglob("SKILL.md")}
    scripts: dict[Path, list[Path]] = defaultdict(list)
    for script in sorted(path for path in folder.rglob("*.py") if path.is_file()):
        if owner := next((parent for parent in script.parents if parent in skills), None):
            scripts[owner].append(script)
    for skill, own in scripts.items():
        manifest = adopt(skill, home)
        totals.update(skills=1, valid=bool(manifest))
        drafted = drafted_arguments(manifest)
        for script in own:
            declared = declared_arguments(script)
            present = drafted[script.relative_to(skill).as_posix()]
            missing = [names[-1] for names in declared if not present.intersection(names)]
            totals.update(scripts=bool(declared), complete=bool(declared) and not missing)
            totals.update(arguments=len(declared), drafted=len(declared) - len(missing))
            if missing:
                print(f"  {script.relative_to(folder)} lacks {', '.join(missing)}")
    return totals


def report(label: str, totals: Counter[str]) -> None:
    share = totals["complete"] / max(totals["scripts"], 1)
    print(
        f"{label}: {totals['complete']} of {totals['scripts']} argparse scripts complete ({share:.1%}), "
        f"{totals['drafted']} of {totals['arguments']} arguments, "
        f"{totals['valid']} of {totals['skills']} skills with Python files valid"
    )


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    overall: Counter[str] = Counter()
    for folder in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as home:
            totals = measure(folder, Path(home))
        report(folder.name, totals)
        overall += totals
    report("all", overall)


if __name__ == "__main__":
    main()
