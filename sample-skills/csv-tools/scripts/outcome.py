"""What a run leaves: one CSV file, and a result of bounded size that holds no text from any file."""

from __future__ import annotations

import csv
import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

_PLACES_NAMED = 4


class Refusal(Exception):
    """The run cannot go on, and no file is written."""


class Warnings:
    """Places by cause. Causes are fixed sentences, so there are only so many."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._places: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, cause: str, place: str) -> None:
        self._counts[cause] += 1
        if self._counts[cause] <= _PLACES_NAMED:
            self._places[cause].append(place)

    def sentences(self) -> list[str]:
        return [
            f"{cause}: {', '.join(self._places[cause])}"
            + (f" and {count - _PLACES_NAMED} more." if count > _PLACES_NAMED else ".")
            for cause, count in self._counts.items()
        ]


class Job(NamedTuple):
    parameters: Mapping[str, str]
    inputs: list[Path]
    warnings: Warnings
    write_row: Callable[[Iterable[str]], object]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def run(script: Callable[[Job], tuple[str, dict[str, int]]], name: str) -> None:
    """Gives skillgate's request to a script, which writes the rows of the file and returns a summary and metrics."""
    request = json.loads(Path(os.environ["CW_REQUEST"]).read_bytes())
    parameters = {key: str(value) for key, value in request["parameters"].items()}
    target, warnings = Path(os.environ["CW_OUTPUT_DIR"], name), Warnings()
    try:
        with target.open("w", encoding="utf-8-sig", newline="") as file:
            job = Job(parameters, [Path(each) for each in request["inputs"]], warnings, csv.writer(file).writerow)
            summary, metrics = script(job)
    except (Refusal, OSError) as error:
        target.unlink(missing_ok=True)
        reason = f"A file cannot be read or written: {error.strerror}." if isinstance(error, OSError) else str(error)
        print(json.dumps({"error": reason}))
    else:
        print(json.dumps({"summary": summary, "warnings": warnings.sentences(), "metrics": metrics, "files": [name]}))
