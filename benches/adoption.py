"""Measures how many argparse scripts get a draft with all their options.

    python benches/adoption.py FOLDER...

Each folder is searched for skills. The count shares no code with the reader: an argparse script is any Python file in a
skill that calls `add_argument`, and it is complete when each of those calls shows in the `args` of its entries, an
option by one of its spellings and a positional by its name. Only `--help` and `--version` actions are excused. A call
whose name is not a literal cannot be checked, so it counts against the script.
"""

from __future__ import annotations

import ast
import json
import re
import subprocess
import sys
import warnings
from collections import Counter, defaultdict
from pathlib import Path

READER = Path(__file__).resolve().parent.parent / "src/adopt/reader/main.py"


def adopt(skill: Path) -> str:
    """The drafted `scripts:` list of one skill, as YAML."""
    printed = subprocess.run([sys.executable, "-E", "-s", "-B", READER, skill], check=True, capture_output=True).stdout
    return "".join(script["yaml"] for script in json.loads(printed)["scripts"])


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


def measure(folder: Path) -> Counter[str]:
    totals: Counter[str] = Counter()
    skills = {path.parent for path in folder.rglob("SKILL.md")}
    scripts: dict[Path, list[Path]] = defaultdict(list)
    for script in sorted(path for path in folder.rglob("*.py") if path.is_file()):
        if owner := next((parent for parent in script.parents if parent in skills), None):
            scripts[owner].append(script)
    for skill, own in scripts.items():
        drafted = drafted_arguments(adopt(skill))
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
        f"{totals['drafted']} of {totals['arguments']} arguments"
    )


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    overall: Counter[str] = Counter()
    for folder in map(Path, sys.argv[1:]):
        totals = measure(folder)
        report(folder.name, totals)
        overall += totals
    report("all", overall)


if __name__ == "__main__":
    main()
