"""The picture of a chart."""

from __future__ import annotations

import math
import warnings
from datetime import date
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_LONGEST_LABEL = 40
# A label with two dollar signs is no formula, and an SVG file keeps its text as text.
_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-9, 15),
    "axes.formatter.useoffset": False,
}


def draw(path: Path, kind: str, title: str, names: list[str], rows: list[tuple[Any, ...]]) -> bool:
    """The first of each row's values is its label. Returns whether every letter can be seen."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        height = max(4.5, 1.5 + 0.22 * len(rows) * min(len(names) - 1, 3)) if kind == "bar" else 5
        figure = Figure(figsize=(9, height), dpi=120, layout="constrained")
        axes = figure.subplots()
        {"bar": _bars, "line": _lines, "pie": _pie}[kind](axes, names, rows)
        axes.set_title(title or f"{', '.join(map(_label, names[1:]))} by {_label(names[0])}", wrap=True)
        if len(names) > 2:
            axes.legend(axes.containers or axes.lines, [f" {_label(name)}" for name in names[1:]])
        figure.savefig(path)
    return path.suffix == ".svg" or not any("missing from" in str(each.message) for each in caught)


def _label(value: object) -> str:
    text = "(empty)" if value is None else " ".join(str(value).split())
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def _values(rows: list[tuple[Any, ...]], index: int) -> list[float]:
    return [math.nan if row[index] is None else float(row[index]) for row in rows]


def _written(value: Any) -> str:
    return "" if value is None else f"{value:,.2f}" if isinstance(value, float) else f"{value:,}"


def _bars(axes: Axes, names: list[str], rows: list[tuple[Any, ...]]) -> None:
    """Lying down, so that long names stay legible."""
    thickness = 0.8 / (len(names) - 1)
    for index in range(1, len(names)):
        places = [place + (index - len(names) / 2) * thickness for place in range(len(rows))]
        bars = axes.barh(places, _values(rows, index), thickness)
        axes.bar_label(bars, [_written(row[index]) for row in rows], padding=3, fontsize=8)
    axes.set_yticks(range(len(rows)), [_label(row[0]) for row in rows])
    axes.invert_yaxis()
    axes.margins(x=0.15)


def _lines(axes: Axes, names: list[str], rows: list[tuple[Any, ...]]) -> None:
    if any(row[0] is None or isinstance(row[0], str) for row in rows):
        places: list[Any] = list(range(len(rows)))
        shown = places[:: math.ceil(len(rows) / 15)]
        axes.set_xticks(shown, [_label(rows[place][0]) for place in shown], rotation=30, ha="right")
    else:
        rows = sorted(rows, key=lambda row: row[0])
        places = [row[0] for row in rows]
        if isinstance(places[0], date):
            axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))  # type: ignore[no-untyped-call]
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    for index in range(1, len(names)):
        axes.plot(places, _values(rows, index), marker="o" if len(rows) < 40 else "")
    axes.grid(alpha=0.3)


def _pie(axes: Axes, _: list[str], rows: list[tuple[Any, ...]]) -> None:
    rows = [row for row in rows if row[1]]
    labels = [f"{_label(label)} ({_written(value)})" for label, value in rows]
    axes.pie(
        [abs(value) for value in _values(rows, 1)], labels=labels, autopct="%.0f%%", startangle=90, counterclock=False
    )
