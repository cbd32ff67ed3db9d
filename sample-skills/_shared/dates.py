"""Dates as people write them. A spelling with two readings is settled by its column, or asked."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from functools import cached_property, lru_cache

from figures import PLAIN, Ambiguous

TIME = re.compile(
    r"(?:t|,? +)([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))?[0-9:.+ -]*(?:([ap])m|z|utc|uhr|[a-z]{1,3}t)?$", re.IGNORECASE
)
_WEEKDAY = re.compile(r"^(?:mo|tu|we|th|fr|sa|su|di|mi|do|so)[a-z]*[.,]+ ")
_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})|([0-9]{4})([0-9]{2})([0-9]{2})")
_THREE_NUMBERS = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})")
_DAY_NAME = re.compile(r"(?P<day>[0-9]{1,2})[-./ ]*(?P<month>[^\W\d]{3,})[-./, ]*(?P<year>[0-9]{4}|[0-9]{2})")
_NAME_DAY = re.compile(r"(?P<month>[^\W\d]{3,})[. ]+(?P<day>[0-9]{1,2})[, ]+(?P<year>[0-9]{4})")
_MONTHS = ("jan jän", "feb", "mar mär mrz", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt", "nov", "dec dez")
_ORDERS = ("day-first", "month-first", "year-first")


@lru_cache(maxsize=8192)
def readings(cell: str) -> dict[str, date]:
    """The day that the cell means under each order of day, month and year that fits it."""
    text = _WEEKDAY.sub("", TIME.sub("", " ".join(cell[:60].translate(PLAIN).lower().split())))
    parts: dict[str, tuple[str, str, str]] = {}
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, match.groups())
        parts = dict.fromkeys(_ORDERS, (year, month, day))
    elif match := _THREE_NUMBERS.fullmatch(text):
        first, separator, second, third = match.groups()
        parts["day-first"] = (third, second, first)
        # Dotted dates never put the month first.
        parts["month-first"] = parts["day-first"] if separator == "." else (third, first, second)
        if len(first) == len(second) == len(third) == 2:
            parts["year-first"] = (first, second, third)
    elif match := _DAY_NAME.fullmatch(text) or _NAME_DAY.fullmatch(text):
        number = next((n for n, names in enumerate(_MONTHS, 1) if match["month"][:3] in names.split()), 0)
        parts = dict.fromkeys(_ORDERS, (match["year"], str(number), match["day"]))
    found = {}
    for order, (year, month, day) in parts.items():
        full_year = int(year) + (0 if len(year) == 4 else 1900 if year >= "69" else 2000)
        with suppress(ValueError):
            if 1900 <= full_year < 2200:
                found[order] = date(full_year, int(month), int(day))
    return found


class Dates:
    """Reads the dates of one column. `cells` gives all of them, and is used only if one has two readings."""

    def __init__(self, date_order: str | None, cells: Callable[[], Iterable[str]] = tuple) -> None:
        self._given, self._cells = date_order, cells

    def read(self, cell: str) -> date | None:
        found = readings(cell)
        if not found:
            return None
        if self._given:
            if self._given not in found:
                raise Ambiguous("the date contradicts `date_order`. Correct that")
            return found[self._given]
        days = set(found.values())
        if len(days) > 1:
            days = {found[order] for order in self.orders if order in found}
        if len(days) != 1:
            raise Ambiguous(
                "the date could start with the day, the month or the year. "
                "Ask the user, then set `date_order` to day-first, month-first or year-first"
            )
        return days.pop()

    @cached_property
    def orders(self) -> set[str]:
        """Those that fit every date of the column. If none does, each date has to speak for itself."""
        fitting, years, has_dashes = set(_ORDERS), set(), False
        for cell in self._cells():
            if found := readings(cell):
                fitting &= found.keys()
                if len(set(found.values())) > 1 or len(found) < len(_ORDERS):
                    years.add(next(iter(found.values())).year)
                    has_dashes |= "-" in cell[:3]
        fitting = fitting or set(_ORDERS)
        # Hardly anybody means 2024 by the 24 of 24.03.04. It is in doubt only if the years would otherwise scatter.
        if not has_dashes and len(fitting) > 1 and max(years, default=0) - min(years, default=0) <= 2:
            fitting.discard("year-first")
        return fitting
