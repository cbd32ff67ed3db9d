"""Checks a statement's amounts against its balances, in one pass and in any order of rows."""

from __future__ import annotations

from collections import defaultdict
from decimal import Decimal

# The rows may run forwards or backwards in time, and a card's balance rises with spending.
_READINGS = [(is_forwards, sign) for sign in (1, -1) for is_forwards in (True, False)]
_LINES_KEPT = 1000


class BalanceCheck:
    """For the rows of one currency."""

    def __init__(self, is_signed: bool) -> None:
        self.balances = 0
        self.sum = Decimal(0)
        # Without signs, a falling balance shows that some amounts are money out, and not which.
        self._readings = _READINGS if is_signed else _READINGS[:2]
        # Under the right reading, the balance and the sum so far differ by the same amount in every row.
        self._differences: dict[tuple[bool, int], Decimal] = {}
        self._line_of_last_failure = 0
        # In any order, each balance but the newest is the one before another row. Such pairs cancel out here.
        self._unpaired: dict[Decimal, int] = {}
        self._has_every_balance = True

    def add(self, line: int, amount: Decimal, balance: Decimal | None) -> None:
        before, self.sum = self.sum, self.sum + amount
        if balance is None:
            self._has_every_balance = False
            return
        self.balances += 1
        for reading in self._readings:
            is_forwards, sign = reading
            difference = balance - sign * self.sum if is_forwards else balance + sign * before
            if self._differences.setdefault(reading, difference) != difference:
                self._readings = [each for each in self._readings if each != reading]
                self._line_of_last_failure = line
        for value, step in ((balance, 1), (balance - amount, -1)):
            if count := self._unpaired.pop(value, 0) + step:
                self._unpaired[value] = count

    @property
    def is_reversed(self) -> bool:
        """The balance rises with money out."""
        return {sign for _, sign in self._readings} == {-1}

    @property
    def failing_line(self) -> int:
        """0 if the balances agree with the amounts."""
        is_one_chain = self._has_every_balance and sum(map(abs, self._unpaired.values())) <= 2
        return 0 if self._readings or is_one_chain else self._line_of_last_failure


class Tally:
    """What the transactions of one file add up to, and whether that stands up."""

    def __init__(self, is_signed: bool) -> None:
        self._checks: defaultdict[str, BalanceCheck] = defaultdict(lambda: BalanceCheck(is_signed))
        self._count = 0
        self._first = self._last = (0, Decimal(0))
        self._lines_with_balance = (0, 0)
        self._bare_lines: list[int] = []
        # From rows such as "Opening balance".
        self.stated_balances: list[Decimal] = []

    def add(self, line: int, amount: Decimal, currency: str, balance: Decimal | None) -> None:
        self._checks[currency].add(line, amount, balance)
        if balance is not None:
            self._lines_with_balance = (self._lines_with_balance[0] or line, line)
        elif len(self._bare_lines) < _LINES_KEPT:
            self._bare_lines.append(line)
        self._count += 1
        self._last = (line, amount)
        if self._count == 1:
            self._first = self._last

    @property
    def _sum(self) -> Decimal:
        return sum((check.sum for check in self._checks.values()), Decimal(0))

    @property
    def failing_line(self) -> int:
        return max((check.failing_line for check in self._checks.values()), default=0)

    @property
    def is_reversed(self) -> bool:
        return any(check.is_reversed for check in self._checks.values())

    @property
    def is_proven(self) -> bool:
        return not self.failing_line and any(check.balances > 1 for check in self._checks.values())

    @property
    def first_and_last_line(self) -> list[int]:
        return [self._first[0], self._last[0]]

    @property
    def has_a_sum_at_an_end(self) -> bool:
        """A first or last row that equals the sum of all others is probably their total, whatever its label."""
        ends = (self._first[1], self._last[1])
        return self._count > 2 and len(self._checks) == 1 and any(each and 2 * each == self._sum for each in ends)

    @property
    def lines_outside_the_balances(self) -> list[int]:
        """Rows without a balance before or after all those with one. If there are more between them, it is the rule."""
        first, last = self._lines_with_balance
        return [] if first == last or any(first < line < last for line in self._bare_lines) else self._bare_lines

    @property
    def agrees_with_stated_balances(self) -> bool:
        if len(self.stated_balances) != 2 or len(self._checks) > 1:
            return True
        return abs(self.stated_balances[0] - self.stated_balances[1]) == abs(self._sum)
