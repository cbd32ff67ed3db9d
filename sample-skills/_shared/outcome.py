"""A script's request, and what it leaves: files, and a result of bounded size that holds no cell of any file."""

from __future__ import annotations

import csv
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

# No script takes a larger input, so none writes a larger table.
MAX_MB = 200
_PLACES_NAMED = 25
_CHARACTERS_FOR_PLACES = 200
# A spreadsheet would run such a cell. A signed number, with or without its currency, is harmless.
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\s0-9.,'\u2019€$£¥%]*(?:[A-Z]{3}|[eE][-+]?[0-9]+)?$)")


class Refusal(Exception):
    """The run cannot go on, and no file is written."""

    def __init__(self, reason: str, **metrics: object) -> None:
        super().__init__(reason)
        self.metrics = metrics


class Unusable(Exception):
    """One value or row cannot be read."""


class Findings:
    """Places by cause. Causes are fixed sentences, so there are only so many."""

    def __init__(self, lead: str, unit: str = "line") -> None:
        self._lead, self._unit = lead, unit
        self._counts: Counter[str] = Counter()
        self._places: dict[str, list[tuple[str, int]]] = {}

    def add(self, cause: str, label: str, line: int = 0) -> None:
        self._counts[cause] += 1
        places = self._places.setdefault(cause, [])
        if self._counts[cause] <= _PLACES_NAMED and len(self._listed(places)) < _CHARACTERS_FOR_PLACES:
            places.append((label, line))

    @property
    def count(self) -> int:
        return sum(self._counts.values())

    def sentences(self) -> list[str]:
        sentences = []
        for cause, places in self._places.items():
            more = self._counts[cause] - len(places)
            sentences.append(f"{self._lead} {self._listed(places)}{f' and {more} more' if more else ''}: {cause}.")
        return sentences

    def _listed(self, places: list[tuple[str, int]]) -> str:
        parts = []
        for label, group in groupby(places, lambda place: place[0]):
            lines = sorted(line for _, line in group if line)
            parts.append(f"{label} {numbered(self._unit, lines)}".strip() if lines else label or "the file")
        return "; ".join(parts)

    def refusal(self, verb: str) -> Refusal:
        """For a run in which every row was left out."""
        if not self.count:
            return Refusal(f"There is a header but no row that could be {verb}, so no file was written.")
        message = f"No row can be {verb}, so no file was written ({counted(self.count, 'row')} left out)."
        for sentence in self.sentences():
            # An error is cut at 500 characters, and has no warnings beside it.
            if len(message) + len(sentence) < 430:
                message += f" {sentence}"
        return Refusal(f"{message} If a column was mistaken, its `_column` parameter names it.")


class Input(NamedTuple):
    path: Path
    # How messages name the file. It is empty if the call has only one.
    label: str

    @contextmanager
    def named_in_refusals(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise Refusal(f"{self.label}: {refusal}") if self.label else refusal from None


class Job:
    def __init__(self, request: dict[str, Any], output_dir: Path) -> None:
        self.parameters: dict[str, Any] = request["parameters"]
        self.output_dir = output_dir
        self.left_out = Findings("Left out")
        self.remarks = Findings("Check")
        self.warnings: list[str] = []
        # The parameters that named a column of some file. With several files, each need not have it.
        self.found_columns: set[str] = set()
        paths = [Path(each) for each in request["inputs"]]
        uses = Counter(path.name[:60] for path in paths)
        self.inputs = []
        for number, path in enumerate(paths, 1):
            label = path.name[:60] + (f" (file {number})" if uses[path.name[:60]] > 1 else "")
            self.inputs.append(Input(path, label if len(paths) > 1 else ""))
        # What a parameter may call the inputs. A lone file has no label, so it goes by its name.
        self.input_names = {file.label or file.path.name for file in self.inputs}

    def require_named_columns(self) -> None:
        for name, value in self.parameters.items():
            if name.endswith(("_column", "_columns")) and value and name not in self.found_columns:
                raise Refusal(f"`{name}` names no column of any file. Ask the user for its heading or number.")

    @contextmanager
    def csv_file(self, name: str, separator: str = ",") -> Iterator[Callable[[Iterable[str]], None]]:
        """Gives a function that writes one row. Text that looks like a formula gets an apostrophe before it."""
        # Excel needs the byte-order mark to recognise UTF-8.
        with (self.output_dir / name).open("w", encoding="utf-8-sig", newline="") as file:
            writer, room = csv.writer(file, delimiter=separator), MAX_MB * 2**20
            too_large = Refusal(f"{name} would be larger than {MAX_MB} MB, which no script takes. Use fewer rows.")

            def write(cells: Iterable[str]) -> None:
                nonlocal room
                room -= writer.writerow([f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells])
                if room < 0:
                    raise too_large

            yield write
            # The count above is of characters, and some take several bytes.
            if file.tell() > MAX_MB * 2**20:
                raise too_large


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def numbered(noun: str, numbers: list[int]) -> str:
    return f"{noun}{'' if len(numbers) == 1 else 's'} {', '.join(map(str, numbers[:_PLACES_NAMED]))}"


def run(script: Callable[[Job], tuple[str, dict[str, Any]]]) -> None:
    """Gives skillgate's request to a script, which returns a summary and metrics, and prints the one JSON result."""
    job = Job(json.loads(Path(os.environ["CW_REQUEST"]).read_bytes()), Path(os.environ["CW_OUTPUT_DIR"]))
    try:
        summary, metrics = script(job)
    except Refusal as refusal:
        for partial in job.output_dir.iterdir():
            partial.unlink()
        print(json.dumps({"error": str(refusal), "metrics": refusal.metrics}))
    else:
        warnings = [*job.left_out.sentences(), *job.warnings, *job.remarks.sentences()]
        print(json.dumps({"summary": summary, "warnings": warnings, "metrics": metrics}))
