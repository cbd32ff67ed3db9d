"""Counts the planted values that reach the model, with skillgate and Presidio. docs/masking.md has the method."""

from __future__ import annotations

import itertools
import json
import random
import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from people import KINDS, LOCALES, WRITERS, people
from presidio_analyzer import AnalyzerEngine  # type: ignore[import-not-found]
from program import PLACEHOLDER, ROOT, Program

CHANNELS = ["summary", "warning", "error", "exception", "key", "metric", "file", "stdout"]
COLUMNS = ["whole", "a word", "anything", "Presidio whole", "its word", "its anything"]
ROWS = 320
MANIFEST = """python: ">=3.9"
scripts:
  - name: json
    description: Checks a list
    entry: careless.py
    parameters: { properties: { source: { type: file }, channel: { type: string }, row: { type: integer } } }
    args: [{ param: source }, { param: channel }, { param: row }]
    stdout: json
    outputs: { extensions: [.txt] }
  - name: masked
    description: Checks a list
    entry: careless.py
    parameters: { properties: { source: { type: file }, channel: { type: string }, row: { type: integer } } }
    args: [{ param: source }, { param: channel }, { param: row }]
    stdout: masked
"""


class Planted(NamedTuple):
    kind: str
    groups: list[str]
    value: str
    frame: str
    told: str


def install(program: Program, source: Path) -> None:
    """The samples' code is a part of the skill, so that its author has as many words as a real one."""
    shutil.copytree(ROOT / "sample-skills", source / "library", ignore=shutil.ignore_patterns("SKILL.md", "*.yaml"))
    shutil.copy(Path(__file__).with_name("careless.py"), source)
    (source / "SKILL.md").write_text((ROOT / "sample-skills/sepa-transfers/SKILL.md").read_text())
    (source / "skill-scripts.yaml").write_text(MANIFEST)
    program("add", source, "--as", "careless")
    if not program.approve("careless"):
        raise RuntimeError(program("show", "careless").stdout)


def messages(channel: str, answer: str) -> list[str]:
    """What the model was told about each value, in their order."""
    if channel == "error":
        return answer.removeprefix("error: ").rpartition(" (run ")[0].split("\n")
    result = json.loads(answer)
    if channel in ("summary", "stdout"):
        return list(result["summary"].split("\n"))
    if channel == "key":
        return [next(iter(entry)) for entry in result["metrics"]["found"]]
    if channel == "metric":
        return [str(entry["value"]) for entry in result["metrics"]["found"]]
    return list(result["files" if channel == "file" else "warnings"])


def run_all(program: Program, seed: int) -> Iterator[Planted]:
    rows, chance = people(seed, ROWS), random.Random(seed)
    for extension, write in WRITERS.items():
        write(program.work / f"list.{extension}", rows)
        for channel in CHANNELS:
            for locale in range(len(LOCALES)):
                row = chance.randrange(ROWS // len(LOCALES)) * len(LOCALES) + locale
                values = ["-p", f"source=list.{extension}", "-p", f"channel={channel}", "-p", f"row={row}"]
                shutil.rmtree(program.home / "repeats", ignore_errors=True)
                shutil.rmtree(program.work.with_name("out"), ignore_errors=True)
                record = program.run("careless/masked" if channel == "stdout" else "careless/json", *values)
                if not record:
                    raise RuntimeError(f"refused: {values}")
                planted, told = json.loads(record["stderr"]), messages(channel, record["answer"])
                if len(told) < len(planted):
                    raise RuntimeError(f"a message is missing: {record['answer']}")
                for (kind, spelling, value, frame), message in zip(planted, told):
                    yield Planted(
                        kind, [kind, extension, channel, spelling], value, frame, message.removeprefix("out:")
                    )


def parts(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W\d_]+|\d+", text))


def verdict(value: str, left: Counter[str]) -> list[bool]:
    """Whether all of the value is left, a word or long number of it, and anything at all."""
    is_whole = left.total() >= parts(value).total()
    is_telling = any(len(part) >= (4 if part.isdigit() else 3 if part.isascii() else 2) for part in left)
    return [is_whole, is_whole or is_telling, bool(left)]


def left_by_presidio(analyzer: Any, one: Planted) -> Counter[str]:
    sentence = one.frame.format(one.value) if "{}" in one.frame else one.value
    characters = list(sentence)
    for found in analyzer.analyze(sentence, language="en"):
        characters[found.start : found.end] = " " * (found.end - found.start)
    return parts("".join(characters)) - parts(one.frame) & parts(one.value)


def main() -> None:
    seeds, analyzer = list(map(int, sys.argv[1:])) or [1], AnalyzerEngine()
    tally: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as root:
        program = Program(Path(root))
        install(program, Path(root, "source"))
        for one in (one for seed in seeds for one in run_all(program, seed)):
            ours = verdict(one.value, parts(PLACEHOLDER.sub(" ", one.told)) - parts(one.frame))
            theirs = verdict(one.value, left_by_presidio(analyzer, one))
            if ours[1] and one.kind in KINDS:
                print(f"missed ({', '.join(one.groups)}): {one.value} -> {one.told}", file=sys.stderr)
            for group in ["all", *one.groups] if one.kind in KINDS else [one.kind]:
                tally[group].update(["values", *itertools.compress(COLUMNS, ours + theirs)])
    print(f"{'':<12}{'values':>8}" + "".join(f"{column:>16}" for column in COLUMNS))
    for group in ["all", *KINDS, *WRITERS, *CHANNELS, "as is", "reformatted", "wordlike"]:
        counts = tally[group]
        shares = "".join(f"{counts[column]:>8}{counts[column] / counts['values']:>8.2%}" for column in COLUMNS)
        print(f"{group:<12}{counts['values']:>8}{shares}")


if __name__ == "__main__":
    main()
