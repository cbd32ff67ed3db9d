"""Sums by category and by month, apart for each currency."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from ledger import Transaction
from outcome import Refusal

_MAX_CATEGORIES = 10_000


@dataclass
class Sum:
    rows: int = 0
    positive: Decimal = Decimal(0)
    negative: Decimal = Decimal(0)

    @property
    def net(self) -> Decimal:
        return self.positive + self.negative

    def add(self, amount: Decimal) -> None:
        self.rows += 1
        if amount < 0:
            self.negative += amount
        else:
            self.positive += amount


class Totals:
    """The sums of one currency."""

    def __init__(self) -> None:
        self.overall = Sum()
        self._categories: defaultdict[str, Sum] = defaultdict(Sum)
        self._months: defaultdict[int, Sum] = defaultdict(Sum)
        self._spellings: dict[str, str] = {}

    def add(self, transaction: Transaction, category: str) -> None:
        category = unicodedata.normalize("NFC", " ".join(category[:1000].split())) or "(no category)"
        category = self._spellings.setdefault(category.casefold(), category)
        if len(self._spellings) > _MAX_CATEGORIES:
            raise Refusal(f"There are more than {_MAX_CATEGORIES} categories. Check `category_column`.")
        month = transaction.day.year * 12 + transaction.day.month - 1
        for each in (self.overall, self._categories[category], self._months[month]):
            each.add(transaction.amount)

    def by_category(self) -> list[tuple[str, Sum]]:
        return sorted(self._categories.items(), key=lambda item: (-abs(item[1].net), item[0]))

    def by_month(self) -> list[tuple[str, Sum]]:
        """With the empty months in between, so that a missing statement shows."""
        months = range(min(self._months), max(self._months) + 1)
        return [(f"{n // 12}-{n % 12 + 1:02}", self._months.get(n, Sum())) for n in months]
