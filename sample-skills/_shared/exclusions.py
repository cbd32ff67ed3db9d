"""The rows of a bank export that moved no money: balances, totals, and bookings that are pending or failed."""

from __future__ import annotations

import re

import labels
from figures import Ambiguous
from layout import Row
from outcome import Unusable
from roles import BOOKED, FAILED, PENDING, Roles
from table import Table, folded

_PENDING_TITLE = re.compile(r"\b(?:vorgemerkt|pending|scheduled|nicht gebucht|nächsten)", re.IGNORECASE)
_LONGEST_TITLE = 6
_PENDING_CELL = re.compile(r"(?:^|\t)(?:pending|vorgemerkt)(?: ?[-:]|\t|$)")


class SummaryRow(Exception):
    """The row states a balance or a total."""


class Exclusions:
    def __init__(self, table: Table, roles: Roles) -> None:
        self._parameters, self._roles = table.job.parameters, roles
        self._booked = set(map(folded, self._parameters.get("booked_values", [])))
        self.counts_pending = self._parameters.get("pending_rows") == "count"
        # A short title starts a section, unlike a sentence such as "Pending transactions are not part of this list".
        titles = [*table.above[-1:], *roles.titles]
        self._pending_sections = [
            range(title.line, following.line if following else 2**62)
            for title, following in zip(titles, [*titles[1:], None])
            if _PENDING_TITLE.search(title.cells[0]) and len(title.cells[0].split()) <= _LONGEST_TITLE
        ]

    def check(self, row: Row) -> None:
        """Raises the reason why the row does not count, if there is one."""
        text = "\t".join(row.cells).lower()
        if labels.ANY_WORD.search(text) and self._is_summary(row):
            raise SummaryRow("skipped as a balance or a total")
        status = folded(self._roles.cell(row, "status"))
        if self._booked and "status" in self._roles.of:
            if status not in self._booked:
                raise Unusable("the status is not in `booked_values`")
        elif FAILED.fullmatch(status):
            raise Unusable("the status says that it was not booked")
        elif PENDING.fullmatch(status) or _PENDING_CELL.search(text) or self._is_in_pending_section(row):
            if not self.counts_pending:
                raise Unusable("not booked yet; `pending_rows` can count it")
        elif status and not BOOKED.fullmatch(status):
            raise Ambiguous(
                f"the status in column {self._roles.of['status'].number} is not understood. Ask the user, then set "
                "`booked_values` to the statuses that count, or put the column into `ignore_columns`"
            )

    def _is_in_pending_section(self, row: Row) -> bool:
        return any(row.line in lines for lines in self._pending_sections)

    def _is_summary(self, row: Row) -> bool:
        choice = self._parameters.get("balance_rows")
        if not any(map(str.isdigit, self._roles.cell(row, "date"))):
            is_total = any(map(labels.TOTAL.fullmatch, row.cells))
            return is_total or any(
                labels.BALANCE.fullmatch(cell) or labels.MAYBE_BALANCE.search(cell) for cell in row.cells
            )
        if any(map(labels.BALANCE.fullmatch, row.cells)):
            return choice != "count"
        # A petrol station is called Total, and a shop New Balance. A balance column puts such rows to the test.
        is_doubtful = any(map(labels.may_name_a_total_or_balance, row.cells))
        if is_doubtful and not choice and not self._roles.cell(row, "balance"):
            raise Ambiguous("the label may be that of a balance or a total. Ask the user, then set `balance_rows`")
        return is_doubtful and choice == "skip"
