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
import labels
from addresses import Address, parse_address
from figures import Numbers
from layout import Row
from order import Order
from outcome import Refusal, Unusable
from table import Table

# Far more than a bank takes in one file, and few enough to hold in memory.
_MAX_ROWS = 300_000
_DIGIT = re.compile(r"[0-9]")
_NO_ADDRESS = (
    "no town and country, which the bank will want where an account is outside the EEA; "
    "`town_column` and `country_column` name them"
)


class Payment(NamedTuple):
    line: int
    name: str
    iban: str
    bic: str | None
    cents: int
    purpose: str | accounts.Reference
    address: Address | None


class PaymentList:
    """The payments of one table. The job learns what was left out, and what deserves a second look."""

    def __init__(self, table: Table, order: Order) -> None:
        self.columns = columns.read_header(table)
        self.payments: list[Payment] = []
        self.cents = 0
        self._table, self._order, self._job = table, order, table.job
        # Without its column's other cells, so that 2.000 is never paid on a guess.
        self._numbers = Numbers(self._job.parameters.get("decimal_mark"))
        self._cents_at_last_total = 0
        widths = Counter(len(row.cells) for row in islice(table.intact_rows(), _MAX_ROWS + 1))
        if sum(widths.values()) > _MAX_ROWS:
            raise Refusal(f"The file has more than {_MAX_ROWS} rows, too many for a payment list.")
        self._usual_width = max(widths, key=widths.__getitem__, default=0)

        for row in table.above:
            self._check_title(row)
        for row in table.rows():
            try:
                self._read(row)
            except Unusable as cause:
                self._job.left_out.add(str(cause), "", row.line)
        self._remark_on_duplicates()
        if not order.debtor_address and any(self._needs_addresses(each.iban) for each in self.payments):
            self._job.warnings.append(
                "For an account outside the EEA, the bank will want the payer's town and country. "
                "Set `debtor_town` and `debtor_country`."
            )

    def _needs_addresses(self, iban: str) -> bool:
        return not accounts.OUTSIDE_EEA.isdisjoint((iban[:2], self._order.debtor_iban[:2]))

    def _check_title(self, row: Row) -> None:
        # Sorting a whole sheet moves its header down among the payments.
        if sum(map(bool, row.cells)) >= 3 and any(map(accounts.looks_like_iban, row.cells)):
            self._job.left_out.add("the row has an IBAN but stands above the header", "", row.line)
        else:
            self._check_note(row)

    def _check_note(self, row: Row) -> None:
        currency_is_stated = self.columns.amounts_in_euro or self.columns.currency is not None
        foreign = not currency_is_stated and any(map(amounts.mentions_foreign_currency, row.cells))
        is_doubtful = foreign or any(map(amounts.mentions_other_unit, row.cells))
        if is_doubtful and not self._job.parameters.get("amounts_are_euros"):
            raise Refusal(f"The title or note in line {row.line} {amounts.ASK_ABOUT_CURRENCY}")

    def _read(self, row: Row) -> None:
        if row.misquoted:
            raise Unusable("a quotation mark is misplaced or not closed")
        if not accounts.looks_like_iban(row.cell(self.columns.iban)):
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
        if labels.TOTAL.fullmatch(name_cell):
            raise Unusable("the name reads like the label of a total; if it is a payee, give the full name")
        self._check_alignment(row)
        iban = accounts.parse_iban(row.cell(self.columns.iban))
        self._check_currency(row)
        cents = amounts.parse_cents(row.cell(self.columns.amount), self._numbers)
        bic = accounts.parse_bic(row.cell(self.columns.bic))
        name = charset.safe_name(name_cell)
        purpose = self._purpose(row)
        address = parse_address(row.cell(self.columns.town), row.cell(self.columns.country))

        # An address that no bank needs stays out of the file.
        needs_address = self._needs_addresses(iban)
        self.payments.append(
            Payment(row.line, name.text, iban, bic, cents, purpose, address if needs_address else None)
        )
        self.cents += cents
        for applies, remark in [
            (name.cut, f"the name cut to {charset.NAME_LENGTH} characters"),
            (name.lost_symbols, "symbols that SEPA does not allow dropped from the name"),
            (name.respelled, "the name respelled in plain letters, so the bank's name check may report a close match"),
            (iban == self._order.debtor_iban, "the debtor's own account as the payee's"),
            (accounts.is_qr_iban(iban), "a Swiss QR-IBAN, which the bank may refuse in a SEPA transfer"),
            (needs_address and not address, _NO_ADDRESS),
        ]:
            if applies:
                self._table.remark(f"included, with {remark}", row.line)

    def _purpose(self, row: Row) -> str | accounts.Reference:
        """A payment carries a structured reference or a text, and never both."""
        cells = [row.cell(index) for index in self.columns.purposes if row.cell(index)] or [""]
        for cell in cells:
            reference = accounts.parse_reference(cell)
            if reference and reference.is_valid:
                if cells[0] != cell:
                    self._table.remark("included, with its structured reference in place of the purpose", row.line)
                return reference
            if reference:
                self._table.remark(
                    "included, but not with a structured reference: its check digits are wrong", row.line
                )
        purpose = charset.rewrite(cells[0], charset.PURPOSE_LENGTH)
        if purpose.cut:
            self._table.remark(f"included, with the purpose cut to {charset.PURPOSE_LENGTH} characters", row.line)
        if purpose.lost_letters or purpose.lost_symbols:
            self._table.remark("included, with characters of the purpose dropped or garbled", row.line)
        return purpose.text

    def _is_header(self, row: Row) -> bool:
        if len(row.cells) < len(columns.REQUIRED) or _DIGIT.match(row.cell(self.columns.amount)):
            return False
        # Two known headings are enough to doubt that the columns keep their meaning.
        if len(columns.missing_roles(row.cells, self._job.parameters)) > 1:
            return False
        if list(map(columns.heading, row.cells)) != list(map(columns.heading, self._table.headings)):
            raise self._table.second_header(row)
        return True

    def _is_total(self, row: Row) -> bool:
        if any(map(accounts.looks_like_iban, row.cells)):
            return False
        filled = sum(map(bool, row.cells))
        labelled = any(labels.TOTAL.fullmatch(row.cell(i)) for i in (0, *self.columns.name, self.columns.iban))
        if not labelled and (filled > 1 or not row.cell(self.columns.amount)):
            return False
        adds_up = False
        with suppress(Unusable):
            stated = amounts.parse_cents(row.cell(self.columns.amount), self._numbers)
            adds_up = stated in (self.cents, self.cents - self._cents_at_last_total)
        if not labelled and not adds_up:
            return False
        self._cents_at_last_total = self.cents
        verdict = "matches" if adds_up else "does not match"
        self._table.remark(f"skipped as a totals row, which {verdict} the payments included above it", row.line)
        return True

    def _name_cell(self, row: Row) -> str:
        *first, name = (row.cell(index) for index in self.columns.name)
        # Beside a first name, "Name" is the surname in some lists and the whole name in others.
        if first and name and not name.startswith(f"{first[0]} "):
            return f"{first[0]} {name}".strip()
        return name

    def _check_alignment(self, row: Row) -> None:
        """A separator too many or too few can move another number into the amount's place."""
        width, at = len(self._table.headings), self.columns.amount
        amount = row.cell(at)
        if len(row.cells) > width:
            # Some programs end every row with a separator. A valid IBAN pins down the cell after it.
            padded = len(row.cells) == self._usual_width and not any(row.cells[width:])
            if not (padded and (amounts.has_decimals(amount) or at == self.columns.iban + 1)):
                raise Unusable("more cells than the header has, as when one holds the separator without quotes")
        # Others drop empty cells from the end.
        trimmed = len(row.cells) >= self.columns.needed_width and amounts.has_decimals(amount)
        if len(row.cells) < width and not trimmed:
            raise Unusable("fewer cells than the header has; give every column a cell, even an empty one")
        if self._table.separator == "," and amounts.could_be_split(amount, row.cell(at + 1)):
            raise Unusable(
                "the amount and the next cell could be one number split at its comma; "
                "write the amount with a dot and two decimals"
            )

    def _check_currency(self, row: Row) -> None:
        currency = row.cell(self.columns.currency)
        if currency and not amounts.is_euro(currency):
            raise Unusable("the currency is not EUR")
        if currency or amounts.carries_euro(row.cell(self.columns.amount)):
            return
        # An empty cell may mean "as above".
        if self.columns.currency is not None and not self.columns.amounts_in_euro:
            raise Unusable("the currency cell is empty; if that means euros, set `amounts_are_euros`")
        for index, cell in enumerate(row.cells):
            if index in self.columns.unread and amounts.is_foreign_currency(cell):
                raise Unusable("another cell of the row holds a currency other than EUR")

    def _remark_on_duplicates(self) -> None:
        counts = Counter((each.iban, each.cents, each.purpose) for each in self.payments)
        for each in self.payments:
            if counts[each.iban, each.cents, each.purpose] > 1:
                self._table.remark("possible duplicates (same IBAN, amount and purpose); all are included", each.line)
