"""Rows to payments. A row is paid only if it has one reading; one that is left out is reported."""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import accounts
import amounts
import charset
import columns
from problems import Refusal, Unusable
from report import Findings
from table import Row, Table

_TOTAL_LABEL = re.compile(
    r"(?:(?:grand |sub-?)?totals?(?: amount)?|sum|(?:gesamt|zwischen|end)?summe|(?:ins)?gesamt|gesamtbetrag)"
    r"(?: \(?(?:eur|€)\)?)? ?:?",
    re.IGNORECASE,
)
# More than 5 MB can hold of payments; millions of tiny rows would only run into the timeout.
_MAX_ROWS = 300_000
_DIGIT = re.compile(r"[0-9]")
_SHIFT_HINT = "quote any cell that contains the separator, such as an amount with a comma"


class Payment(NamedTuple):
    line: int
    name: str
    iban: str
    bic: str | None
    cents: int
    purpose: str


class PaymentList:
    """The payments of one table, with what was left out and what deserves a second look."""

    def __init__(self, table: Table, debtor_iban: str) -> None:
        self.columns = columns.read_header(table.header.cells, table.header.line)
        self.payments: list[Payment] = []
        self.cents = 0
        self.left_out = Findings()
        self.remarks = Findings()
        self._separator = table.separator
        self._debtor_iban = debtor_iban
        self._cents_at_last_total = 0
        widths = Counter(len(row.cells) for row in islice(table.rows(), _MAX_ROWS + 1))
        if sum(widths.values()) > _MAX_ROWS:
            raise Refusal(f"The file has more than {_MAX_ROWS} rows, too many for a payment list.")
        self._usual_width = max(widths, key=widths.__getitem__, default=0)

        for row in table.above:
            self._check_title(row)
        for row in table.rows():
            try:
                self._read(row)
            except Unusable as cause:
                self.left_out.add(row.line, str(cause))
        self._remark_on_duplicates()

    def _check_title(self, row: Row) -> None:
        # Sorting a whole sheet moves its header down among the payments.
        if sum(map(bool, row.cells)) >= 3 and any(map(accounts.looks_like_iban, row.cells)):
            self.left_out.add(row.line, "the row has an IBAN but stands above the header")
        else:
            self._check_note(row)

    def _check_note(self, row: Row) -> None:
        currency_is_stated = self.columns.amounts_in_euro or self.columns.currency is not None
        foreign = not currency_is_stated and any(map(amounts.mentions_foreign_currency, row.cells))
        if foreign or any(map(amounts.mentions_other_unit, row.cells)):
            raise Refusal(
                f"The title or note in line {row.line} names a currency or unit other than EUR. If the "
                "amounts are plain euros, delete that line."
            )

    def _read(self, row: Row) -> None:
        if row.misquoted:
            raise Unusable("a quotation mark is misplaced or not closed")
        if not accounts.looks_like_iban(_cell(row, self.columns.iban)):
            if self._is_header(row) or self._is_total(row):
                return
            alone = sum(map(bool, row.cells)) == 1
            if alone or not any(map(_DIGIT.search, row.cells)):
                self._check_note(row)
            if alone:
                raise Unusable("only one cell is filled, as in a note or a row with another separator")
        name_cell = self._name_cell(row)
        if name_cell.startswith("#") or row.cells[0].startswith("# "):
            raise Unusable("the row or its name starts with #, like a comment or a spreadsheet error")
        if _TOTAL_LABEL.fullmatch(name_cell):
            raise Unusable("the name reads like the label of a total; if it is a payee, give the full name")
        self._check_alignment(row)
        iban = accounts.parse_iban(_cell(row, self.columns.iban))
        self._check_currency(row)
        cents = amounts.parse_cents(_cell(row, self.columns.amount))
        bic = accounts.parse_bic(_cell(row, self.columns.bic))
        name = charset.safe_name(name_cell)
        purpose = charset.safe_purpose(_cell(row, self.columns.purpose))

        self.payments.append(Payment(row.line, name.text, iban, bic, cents, purpose.text))
        self.cents += cents
        for applies, remark in [
            (name.cut, f"the name cut to {charset.NAME_LENGTH} characters"),
            (name.lost_symbols, "symbols that SEPA does not allow dropped from the name"),
            (purpose.cut, f"the purpose cut to {charset.PURPOSE_LENGTH} characters"),
            (purpose.lost_letters or purpose.lost_symbols, "characters of the purpose dropped or garbled"),
            (iban == self._debtor_iban, "the debtor's own account as the payee's"),
            (iban[:2] in accounts.OUTSIDE_EEA, "no postal address, which banks may require outside the EEA"),
        ]:
            if applies:
                self.remarks.add(row.line, f"included, with {remark}")

    def _is_header(self, row: Row) -> bool:
        if len(row.cells) < len(columns.REQUIRED) or _DIGIT.match(_cell(row, self.columns.amount)):
            return False
        # Two known headings are enough to doubt that the columns keep their meaning.
        if len(columns.missing_roles(row.cells)) > 1:
            return False
        if [columns.heading(cell) for cell in row.cells] != self.columns.headings:
            raise Refusal(
                f"Line {row.line} is a second header, with other columns than the first. "
                "Put each list in a file of its own."
            )
        return True

    def _is_total(self, row: Row) -> bool:
        if any(map(accounts.looks_like_iban, row.cells)):
            return False
        filled = sum(map(bool, row.cells))
        labelled = any(_TOTAL_LABEL.fullmatch(_cell(row, i)) for i in (0, *self.columns.name, self.columns.iban))
        if not labelled and (filled > 1 or not _cell(row, self.columns.amount)):
            return False
        adds_up = False
        with suppress(Unusable):
            stated = amounts.parse_cents(_cell(row, self.columns.amount))
            adds_up = stated in (self.cents, self.cents - self._cents_at_last_total)
        if not labelled and not adds_up:
            return False
        self._cents_at_last_total = self.cents
        verdict = "matches" if adds_up else "does not match"
        self.remarks.add(row.line, f"skipped as a totals row, which {verdict} the payments included above it")
        return True

    def _name_cell(self, row: Row) -> str:
        *first, name = (_cell(row, index) for index in self.columns.name)
        # Beside a first name, "Name" is the surname in some lists and the whole name in others.
        if first and name and not name.startswith(f"{first[0]} "):
            return f"{first[0]} {name}".strip()
        return name

    def _check_alignment(self, row: Row) -> None:
        """A separator too many or too few can move another number into the amount's place."""
        width, at = len(self.columns.headings), self.columns.amount
        amount = _cell(row, at)
        if len(row.cells) > width:
            # Some programs end every row with a separator. A valid IBAN pins down the cell after it.
            padded = len(row.cells) == self._usual_width and not any(row.cells[width:])
            if not (padded and (amounts.has_decimals(amount) or at == self.columns.iban + 1)):
                raise Unusable(f"more cells than the header has; {_SHIFT_HINT}")
        # Others drop empty cells from the end.
        trimmed = len(row.cells) >= self.columns.needed_width and amounts.has_decimals(amount)
        if len(row.cells) < width and not trimmed:
            raise Unusable("fewer cells than the header has; give every column a cell, even an empty one")
        if self._separator == "," and amounts.could_be_split(amount, _cell(row, at + 1)):
            raise Unusable(
                "the amount and the next cell could be one number split at its comma; "
                "write the amount with a dot and two decimals"
            )

    def _check_currency(self, row: Row) -> None:
        currency = _cell(row, self.columns.currency)
        if currency and not amounts.is_euro(currency):
            raise Unusable("the currency is not EUR")
        if currency or amounts.carries_euro(_cell(row, self.columns.amount)):
            return
        # An empty cell may mean "as above".
        if self.columns.currency is not None and not self.columns.amounts_in_euro:
            raise Unusable("the currency cell is empty; write EUR")
        for index, cell in enumerate(row.cells):
            if index in self.columns.unread and amounts.is_foreign_currency(cell):
                raise Unusable("another cell of the row holds a currency other than EUR")

    def _remark_on_duplicates(self) -> None:
        counts = Counter((each.iban, each.cents, each.purpose) for each in self.payments)
        for each in self.payments:
            if counts[each.iban, each.cents, each.purpose] > 1:
                self.remarks.add(each.line, "possible duplicates (same IBAN, amount and purpose); all are included")


def _cell(row: Row, index: int | None) -> str:
    return row.cells[index] if index is not None and index < len(row.cells) else ""
