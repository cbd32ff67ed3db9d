"""Checks that a statement's amounts lead from each balance to the next, in one pass and in any order of rows."""

from __future__ import annotations

from collections import defaultdict
from decimal import Decimal

# The rows may run forwards or backwards in time, and a card's balance rises with spending.
_READINGS = [(is_forwards, sign) for sign in (1, -1) for is_forwards in (True, False)]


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
        # From rows such as "Opening balance".
        self.stated_balances: list[Decimal] = []

    def add(self, line: int, amount: Decimal, currency: str, balance: Decimal | None) -> None:
        self._checks[currency].add(line, amount, balance)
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
    def is_proven(self) -> bool:
        return not self.failing_line and any(check.balances > 1 for check in self._checks.values())

    def lines_that_sum_up(self) -> list[int]:
        """A first or last row that equals the sum of all others is probably their total, whatever its label."""
        if self._count < 3 or len(self._checks) > 1:
            return []
        return [line for line, amount in (self._first, self._last) if amount and 2 * amount == self._sum]

    @property
    def agrees_with_stated_balances(self) -> bool:
        if len(self.stated_balances) != 2 or len(self._checks) > 1:
            return True
        return abs(self.stated_balances[0] - self.stated_balances[1]) == abs(self._sum)
