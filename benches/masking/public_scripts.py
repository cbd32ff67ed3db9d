"""Counts the author's words that masking hides in what public scripts print. docs/masking.md has the method."""

from __future__ import annotations

import json
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from people import people, write_csv
from program import PLACEHOLDER, Program

SCRIPTS = 30
MIN_WORDS = 20
# An answer has about 50 words of skillgate's own.
MIN_WORDS_IN_AN_ANSWER = MIN_WORDS + 50
MAX_INPUTS_TRIED = 4
INPUT_TYPES = (".json", ".csv", ".txt", ".md", ".yaml", ".bib", ".fasta")


def words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", text)


def inputs_for(skill: Path, script: str, invented: Path, chance: random.Random) -> list[Path]:
    """The skill's own sample data, that with a name like the script's first, and then an invented list."""
    found = sorted(path for path in skill.rglob("*") if path.suffix in INPUT_TYPES and path.name != "SKILL.md")
    found = [path for path in found if "expected" not in str(path) and path.stat().st_size < 1 << 20]
    chance.shuffle(found)
    found.sort(key=lambda path: (path.suffix == ".md", -len(set(words(path.stem)) & set(words(script)))))
    return [*found[: MAX_INPUTS_TRIED - 1], invented]


def file_parameter(script: dict[str, Any]) -> str | None:
    """The parameter of a script that can be called with one file alone."""
    schema = script["arguments"]
    files = [name for name, one in schema["properties"].items() if "1 file" in one.get("description", "")]
    return files[0] if files and set(schema["required"]) <= {files[0]} else None


def runs(program: Program, skills: list[Path], chance: random.Random) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """At most one script of each skill: its name, its input's text, and the run's record."""
    invented = program.work.with_name("people.csv")
    write_csv(invented, people(1, 40))
    for number, skill in enumerate(skills):
        name = f"s{number}"
        if program("add", skill, "--as", name, "--adopt", "--no-guesses").returncode or not program.approve(name):
            continue
        scripts = [script for script in program.json("show", name)["scripts"] if file_parameter(script)]
        chance.shuffle(scripts)
        for script, source in (
            (one, path) for one in scripts for path in inputs_for(skill, one["name"], invented, chance)
        ):
            copy = shutil.copy(source, program.work / f"input{source.suffix}")
            record = program.run(f"{name}/{script['name']}", "-p", f"{file_parameter(script)}={Path(copy).name}")
            if record and record["run"]["outcome"] == "ok" and len(words(record["answer"])) > MIN_WORDS_IN_AN_ANSWER:
                yield f"{skill.name}/{script['name']}", source.read_text(errors="replace"), record
                break


def main() -> None:
    chance = random.Random(int(sys.argv[1]))
    found = (path.parent for clone in sys.argv[2:] for path in Path(clone).rglob("SKILL.md"))
    skills = sorted(skill for skill in found if any(skill.glob("scripts/*.py")))
    chance.shuffle(skills)
    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as root:
        for name, given, record in runs(Program(Path(root)), skills, chance):
            told = json.loads(record["answer"])["summary"]
            hidden = " ".join(record["masked"][placeholder] for placeholder in PLACEHOLDER.findall(told))
            # Scripts cut the input's words anywhere, so a word is the user's if it is any part of that text.
            users = given.lower()
            lost = [word for word in words(hidden) if word.lower() not in users]
            kept = [word for word in words(PLACEHOLDER.sub(" ", told)) if word.lower() not in users]
            if len(lost) + len(kept) < MIN_WORDS:
                continue
            print(f"{name:<70}{len(lost):>4} of {len(lost) + len(kept):<5}{' '.join(sorted(set(lost)))[:100]}")
            total.update(scripts=1, lost=len(lost), words=len(lost) + len(kept))
            if total["scripts"] == SCRIPTS:
                break
    print(
        f"{total['scripts']} scripts: {total['lost']} of {total['words']} hidden, {total['lost'] / total['words']:.2%}"
    )


if __name__ == "__main__":
    main()
