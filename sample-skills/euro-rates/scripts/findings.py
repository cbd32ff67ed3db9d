"""What the model is told. It never holds text from a file, and its size is bounded."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path


class Refusal(Exception):
    """The run cannot go on, and no file is written."""


class Unusable(Exception):
    """One row cannot be read."""


class Ambiguous(Exception):
    """A value has two readings. That stops the run, as its neighbours are probably written alike."""


class Findings:
    """Places by cause. Causes are fixed sentences, so there are only so many."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._places: dict[str, list[str]] = {}

    def add(self, place: str, cause: str) -> None:
        self._counts[cause] += 1
        places = self._places.setdefault(cause, [])
        if sum(len(each) + 2 for each in places) < 160:
            places.append(place)

    @property
    def count(self) -> int:
        return sum(self._counts.values())

    def sentences(self, lead: str) -> list[str]:
        sentences = []
        for cause, places in self._places.items():
            more = self._counts[cause] - len(places)
            sentences.append(f"{lead} {', '.join(places)}{f' and {more} more' if more else ''}: {cause}.")
        return sentences

    def refusal(self, verb: str) -> Refusal:
        if not self.count:
            return Refusal("There is a header but no transactions, so no file was written.")
        return Refusal(f"No row can be {verb}, so no file was written. {self.sentences('See')[0]}")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def answer(script: Callable[[Mapping[str, str], list[Path], Path], dict[str, object]]) -> None:
    """Calls a script with skillgate's request, and prints its one JSON result."""
    request = json.loads(Path(os.environ["CW_REQUEST"]).read_bytes())
    try:
        result = script(request["parameters"], list(map(Path, request["inputs"])), Path(os.environ["CW_OUTPUT_DIR"]))
    except Refusal as refusal:
        result = {"error": str(refusal)}
    except OSError as error:
        result = {"error": f"A file cannot be read or written: {error.strerror}."}
    print(json.dumps(result))
