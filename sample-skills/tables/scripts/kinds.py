"""Decides from a column's cells whether it holds numbers, dates or text, and writes each cell in SQL's spelling."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import time
from typing import Any

from dates import TIME, Dates, readings
from figures import Ambiguous, Exact, Number, Numbers

# What people and programs write for "no value".
MISSING = {"-", "--", "\u2013", "\u2014", "n/a", "#n/a", "na", "null", "nan", "none", "k.a.", "?"}
# Under such a heading, 4.1 and 4.10 are different things.
_OUTLINE_HEADING = re.compile(
    r"(.*\W)?(version|release|account|konto|code|section|pos|position|wbs|id|no|nr|number)\W*"
)
# A whole number of more digits is an account, a phone number or the like.
_LONGEST_WHOLE_NUMBER = 9
# After this many more texts than figures, the rest of the column cannot matter.
_ENOUGH_TEXT = 1000


class Kind:
    """Takes every cell of a column through `add`, and then knows its type."""

    def __init__(self, parameters: Mapping[str, Any], cells: Callable[[], Iterable[str]], heading: str) -> None:
        self._may_be_outline = bool(_OUTLINE_HEADING.fullmatch(heading))
        self.numbers = Numbers(parameters.get("decimal_mark"), cells)
        self.dates = Dates(parameters.get("date_order"), cells)
        self.number_count = self.date_count = self.text_count = self.first_text_line = 0
        self.decimals = self.whole_digits = 0
        self.units: set[str] = set()
        self.marks: set[str] = set()
        self.has_times = self._has_codes = self._has_long_numbers = False
        self.doubt = ""

    def add(self, cell: str, line: int) -> None:
        if not cell or self.text_count > self.number_count + self.date_count + _ENOUGH_TEXT:
            return
        try:
            if number := self.numbers.read(cell):
                self._add_number(cell, number)
            elif self.dates.read(cell):
                self.date_count += 1
                self.has_times = self.has_times or bool(TIME.search(cell))
            elif cell.lower() not in MISSING:
                self.text_count += 1
                # Beside 10.0.0.1, the cell 192.168.100.101 is no number either.
                self._has_codes |= cell.replace(".", "").isdigit()
                self.first_text_line = self.first_text_line or line
        except Ambiguous as doubt:
            self.doubt = self.doubt or f"in line {line}, {doubt}"
            self.date_count += bool(readings(cell))
            self.number_count += not readings(cell)

    def _add_number(self, cell: str, number: Number) -> None:
        self.number_count += 1
        self.decimals = max(self.decimals, number.decimals)
        self.whole_digits = max(self.whole_digits, number.value.adjusted() + 1)
        self.units.add(number.unit)
        self.marks.add(number.mark)
        if not number.unit and not isinstance(cell, Exact):
            # The leading zero of a postcode or of 01.10 would be lost, and "12E3" is more often a code than 12000.
            has_leading_zero = cell[0] == "0" and cell[1:2].isdigit() and number.mark != ","
            is_outline = self._may_be_outline and number.mark == "."
            self._has_codes |= has_leading_zero or is_outline or (number.is_scientific and cell.isalnum())
            self._has_long_numbers |= number.value.adjusted() >= _LONGEST_WHOLE_NUMBER and "," not in cell

    @property
    def currencies(self) -> set[str]:
        return self.units - {""}

    @property
    def holds_numbers(self) -> bool:
        """Most cells are numbers, and it is safe to respell them."""
        are_codes = self._has_codes or (self._has_long_numbers and not self.decimals) or self.whole_digits > 20
        # A bare number beside an amount in euros is euros, but beside 5% it could be 5 or 0.05.
        has_one_unit = len(self.units if "%" in self.units else self.currencies) < 2
        return self.number_count > self.text_count + self.date_count and not are_codes and has_one_unit

    @property
    def holds_dates(self) -> bool:
        return self.date_count > self.text_count + self.number_count

    @property
    def type(self) -> str:
        if self.holds_dates and not self.text_count and not self.number_count:
            return "TIMESTAMP" if self.has_times else "DATE"
        if not self.holds_numbers or self.text_count or self.date_count:
            return "VARCHAR"
        if self.decimals > 16:
            return "DOUBLE"
        if self.decimals or self.doubt or self.whole_digits > 15:
            # The narrow kind is much faster, but its products overflow sooner.
            return f"DECIMAL({18 if self.decimals <= 4 and self.whole_digits <= 12 else 38},{self.decimals})"
        return "BIGINT"

    def speller(self) -> Callable[[str], str]:
        """In a column that is only mostly figures, the figures are respelled too, so that a cast reads them right."""
        is_text = self.type == "VARCHAR"

        def number(cell: str) -> str:
            return f"{found.value:f}" if (found := self.numbers.read(cell)) else cell * is_text

        def day(cell: str) -> str:
            if not (found := self.dates.read(cell)):
                return cell * is_text
            return f"{found} {_time_of(cell)}" if self.has_times else found.isoformat()

        if self.doubt or not (self.holds_numbers or self.holds_dates):
            return str
        return number if self.holds_numbers else day


def _time_of(cell: str) -> time:
    """As written, whatever zone follows it."""
    match = TIME.search(cell)
    if not match:
        return time()
    hour = int(match[1]) % 12 + 12 * (match[4].lower() == "p") if match[4] else int(match[1])
    return time(min(hour, 23), min(int(match[2]), 59), min(int(match[3] or 0), 59))
