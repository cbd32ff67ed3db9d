"""A bank export as transactions, each with the signed amount that really moved."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import NamedTuple

import labels
from balance import Tally
from dates import Dates
from figures import CURRENCIES, SHARED_SIGNS, Ambiguous, Number, Numbers, parse_number
from layout import Row
from outcome import Input, Job, Refusal, Unusable, numbered
from roles import BOOKED, CREDIT, DEBIT, NOT_BOOKED, Roles, is_header
from survey import Column, split_mark
from table import folded, open_csv

_MAX_COLUMNS_TRIED = 4
_ASK_ABOUT_ROW = (
    "Line {} may be a balance or a total, and no transaction. Ask the user, then set `balance_rows` to skip or count."
)


class Transaction(NamedTuple):
    day: date
    amount: Decimal
    currency: str


class SummaryRow(Exception):
    """The row states a balance or a total."""


class Ledger:
    def __init__(self, job: Job, file: Input) -> None:
        self._parameters = parameters = job.parameters
        self._currency = parameters.get("currency", "").strip().upper()
        if self._currency and self._currency not in CURRENCIES:
            raise Refusal("The `currency` parameter is not a currency code such as EUR or USD.")
        self.table = table = open_csv(job, file, lambda cells: is_header(cells, parameters))
        self.roles = Roles(table)
        self._of = self.roles.of
        self._numbers = [
            Numbers(parameters.get("decimal_mark"), partial(table.cells, index)) for index in range(len(table.headings))
        ]
        self._dates = Dates(parameters.get("date_order"), partial(table.cells, self._of["date"].index))
        self._words = {
            key: set(map(folded, parameters.get(f"{key}_values", []))) for key in ("debit", "credit", "booked")
        }
        self._is_signed = self.roles.is_signed
        self._amounts_have_signs = "amount" in self._of and self._of["amount"].has_negatives
        self._sign_of_credits: int | None = None
        self._fee_sign = 0
        self._lines_skipped: set[int] = set()
        # Some programs end every row, but not the header, with a separator.
        self._width = max(len(table.headings), min((len(row.cells) for row in islice(table.rows(), 200)), default=0))
        self._settle_other_amounts()
        self.roles.ask_about_marks()
        if parameters.get("balance_rows") == "skip":
            self._lines_skipped = set(self._tally().lines_that_sum_up())

    def entries(self) -> Iterator[tuple[Row, Transaction | Unusable | SummaryRow]]:
        """Each row with what it is. After the last, this refuses a file whose sum does not stand up."""
        tally = Tally(self._is_signed)
        yield from self._read_all(tally)
        if tally.failing_line:
            raise Refusal(
                f"At line {tally.failing_line}, the amounts do not lead to the balance in column "
                f"{self._of['balance'].number}. Ask the user. A column may hold a fee, a direction or a status "
                "(`fee_column`, `direction_column`, `status_column`). If rows are missing or of several accounts, "
                "put the balance into `ignore_columns`."
            )
        if not self._parameters.get("balance_rows") and not tally.is_proven:
            for line in tally.lines_that_sum_up():
                raise Refusal(_ASK_ABOUT_ROW.format(line))
        if not tally.agrees_with_stated_balances:
            self.table.remark("the sum is not the difference between the opening and the closing balance")

    def leave_out(self, row: Row, cause: Unusable | SummaryRow) -> None:
        findings = self.table.job.left_out if isinstance(cause, Unusable) else self.table.job.remarks
        findings.add(str(cause), self.table.label, row.line)

    def _read_all(self, tally: Tally) -> Iterator[tuple[Row, Transaction | Unusable | SummaryRow]]:
        for row in self.table.rows():
            try:
                yield row, self._read(row, tally)
            except (Unusable, SummaryRow) as cause:
                yield row, cause
            except Ambiguous as doubt:
                raise Refusal(f"In line {row.line}, {doubt}.") from None

    def _tally(self) -> Tally:
        tally = Tally(self._is_signed)
        for _ in self._read_all(tally):
            pass
        return tally

    def _settle_other_amounts(self) -> None:
        """Another column of amounts is a fee, the balance or neither. Only a balance that agrees can tell which."""
        if "amount" in self._of and "fee" not in self._of and "amount_column" not in self._parameters:
            self.roles.take_net_amount([self._of["amount"]])
        others = self.roles.free(lambda column: column.holds_money and column.kind != "harmless")
        others = [column for column in others if not self._repeats_amount(column)]
        if fee := self._of.get("fee"):
            if not self._is_signed and "fees" not in self._parameters:
                raise Refusal("No amount has a sign. Ask the user whether fees raise the total, then set `fees`.")
            self._fee_sign = fee.usual_sign if self._parameters.get("fees") == "added" else -fee.usual_sign
        if not others:
            return
        settled = dict(self._of)
        balances = [settled["balance"]] if "balance" in settled else [each for each in others if each.kind != "fee"]
        fees = [] if fee else [(column, sign) for column in others for sign in (-1, 1)]
        agreeing = []
        for balance in balances if len(others) <= _MAX_COLUMNS_TRIED else []:
            for fee_column, sign in [(fee, self._fee_sign), *fees]:
                if fee_column is not balance and self._try(balance, fee_column, sign):
                    agreeing.append((balance, fee_column, sign))
        # A fee that no balance contradicts, such as one in the first row, leaves several readings.
        if len(agreeing) != 1:
            raise Refusal(
                f"There are more amounts in {numbered('column', [each.number for each in others])}. Ask the user what "
                "they are. Then set `fee_column` for a fee that is not yet in the amount, `balance_column` for the "
                "balance, or `amount_column`, and put the rest into `ignore_columns`."
            )
        self._try(*agreeing[0])

    def _try(self, balance: Column, fee: Column | None, fee_sign: int) -> bool:
        self._of.pop("fee", None)
        self._of.update({"balance": balance} | ({"fee": fee} if fee else {}))
        self._fee_sign = fee_sign
        return self._tally().is_proven

    def _repeats_amount(self, column: Column) -> bool:
        own = (self._of[role] for role in ("amount", "debit", "credit") if role in self._of)
        sizes = {abs(number.value) for each in own for number in each.numbers}
        return column.kind != "fee" and all(abs(number.value) in sizes for number in column.numbers)

    def cell(self, row: Row, role: str) -> str:
        return row.cell(self._of[role].index) if role in self._of else ""

    def overflows(self, row: Row) -> bool:
        return len(row.cells) > self._width or any(row.cells[len(self.table.headings) :])

    def _read(self, row: Row, tally: Tally) -> Transaction:
        if len(row.cells) != len(self.table.headings) and (self.overflows(row) or self._looks_split(row)):
            raise Unusable("the cells do not line up with the header, as when one holds the separator without quotes")
        if self._is_summary(row):
            with suppress(Unusable, Ambiguous):
                if any(map(labels.BALANCE.fullmatch, row.cells)):
                    tally.stated_balances.append(self._amount(row)[0])
            raise SummaryRow("skipped as a balance or a total")
        self._check_status(row)
        day = self._day(self.cell(row, "date"))
        amount, unit, column = self._amount(row)
        is_in_euros = bool(self.cell(row, "amount_eur"))
        fee = self._fee_sign * self._number(row, "fee").value if self.cell(row, "fee") else 0
        amount += fee
        currency = self._currency_of(row, unit, column)
        balance = self._balance(row)
        tally.add(row.line, amount, currency, balance)
        if is_in_euros and currency != "EUR":
            euros = self._number(row, "amount_eur").value
            if fee and not self.roles.is_converted:
                raise Ambiguous("the fee may or may not be in the amount in euros. Ask the user; set `amount_column`")
            return Transaction(day, euros.copy_sign(amount), "EUR")
        return Transaction(day, amount, currency)

    def _looks_split(self, row: Row) -> bool:
        """An unquoted 12,50 need not overflow where the row's last cells are empty or left off."""
        index = (self._of.get("amount") or self._of["debit"]).index
        return bool(re.fullmatch("-?[0-9]+,[0-9]{2}", self.table.separator.join(row.cells[index : index + 2])))

    def _is_summary(self, row: Row) -> bool:
        if row.line in self._lines_skipped:
            return True
        if not labels.ANY_WORD.search(" ".join(row.cells).lower()):
            return False
        is_total = any(map(labels.TOTAL.fullmatch, row.cells))
        choice = self._parameters.get("balance_rows")
        if not any(map(str.isdigit, self.cell(row, "date"))):
            return is_total or any(map(labels.BALANCE_WORD.search, row.cells))
        if any(map(labels.BALANCE.fullmatch, row.cells)):
            return choice != "count"
        # A petrol station is called Total, and a shop New Balance. A balance column puts such rows to the test.
        is_doubtful = is_total or any(labels.BALANCE_WORD.search(cell) and len(cell) < 40 for cell in row.cells)
        if is_doubtful and not choice and not self.cell(row, "balance"):
            raise Refusal(_ASK_ABOUT_ROW.format(row.line))
        return is_doubtful and choice == "skip"

    def _check_status(self, row: Row) -> None:
        if "status" not in self._of:
            return
        status, booked = folded(self.cell(row, "status")), self._words["booked"]
        if status not in booked if booked else NOT_BOOKED.fullmatch(status):
            raise Unusable("the status says that it is not booked")
        if status and not booked and not BOOKED.fullmatch(status):
            raise Ambiguous(
                f"the status in column {self._of['status'].number} is not understood. Ask the user, then set "
                "`booked_values` to the statuses that count, or put the column into `ignore_columns`"
            )

    def _day(self, cell: str) -> date:
        if day := self._dates.read(cell):
            return day
        if re.fullmatch("[0-9]{5}(?:[.,][0-9]+)?", cell):
            raise Unusable("the date is a spreadsheet's day number; the skill `tables` reads the workbook itself")
        raise Unusable("the date is not a calendar date" if cell else "the date is missing")

    def _number(self, row: Row, role: str) -> Number:
        return self._numbers[self._of[role].index].amount(split_mark(self.cell(row, role))[0])

    def _balance(self, row: Row) -> Decimal | None:
        cell, mark = split_mark(self.cell(row, "balance"))
        if not parse_number(cell):
            return None
        value = self._number(row, "balance").value
        return -abs(value) if mark in DEBIT else value

    def _amount(self, row: Row) -> tuple[Decimal, str, Column]:
        """The signed amount without a fee, the currency written beside it, and its column."""
        if "debit" in self._of:
            filled = [role for role in ("debit", "credit") if self.cell(row, role).strip("-")] or ["debit"]
            numbers = {role: self._number(row, role) for role in filled}
            signs = {"debit": -self._of["debit"].usual_sign, "credit": self._of["credit"].usual_sign}
            value = sum((signs[role] * number.value for role, number in numbers.items()), Decimal(0))
            return value, numbers[filled[0]].unit, self._of[filled[0]]
        role = "amount_eur" if not self.cell(row, "amount") and self.cell(row, "amount_eur") else "amount"
        number = self._number(row, role)
        value, direction = number.value, self._direction(row)
        if direction and value:
            # If the amounts have signs too, the two must tell the same story in every row.
            sign_of_credits = direction if value > 0 else -direction
            if self._amounts_have_signs and sign_of_credits != (self._sign_of_credits or sign_of_credits):
                raise Ambiguous(
                    "the amount's sign and its debit or credit mark disagree. Ask the user which holds; "
                    "for the sign, put the mark's column into `ignore_columns`"
                )
            self._sign_of_credits = sign_of_credits
            value = direction * abs(value)
        return value, number.unit, self._of[role]

    def _direction(self, row: Row) -> int:
        """-1 for money out, 1 for money in, 0 if the amount's own sign holds."""
        if "direction" not in self._of:
            marks, mark = self._of["amount"].marks, split_mark(self.cell(row, "amount"))[1]
            if mark or not marks or self._amounts_have_signs:
                return -1 if mark in DEBIT else 1 if mark else 0
            # A statement that marks one direction leaves the other unmarked.
            if len(marks) > 1:
                raise Unusable("the amount lacks the debit or credit mark that others have")
            return 1 if marks <= DEBIT else -1
        mark, debit, credit = folded(self.cell(row, "direction")), self._words["debit"], self._words["credit"]
        if debit and credit and mark not in debit | credit:
            raise Unusable("the direction is in neither `debit_values` nor `credit_values`")
        if debit or credit:
            if not (debit | credit) & self._of["direction"].words and len(self._of["direction"].words) > 1:
                raise Ambiguous("and in all others, the direction is none of `debit_values` and `credit_values`")
            return -1 if mark in debit or (not debit and mark not in credit) else 1
        if mark in DEBIT | CREDIT or (not mark and self._amounts_have_signs):
            return -1 if mark in DEBIT else 1 if mark else 0
        raise Ambiguous(
            f"the direction in column {self._of['direction'].number} is not understood. Ask the user, then set "
            "`debit_values` to the cells that mean money out, or `credit_values` to those that mean money in"
        )

    def _currency_of(self, row: Row, unit: str, column: Column) -> str:
        cell = self.cell(row, "currency").upper().rstrip(".") if column is not self._of.get("amount_eur") else ""
        if cell and cell not in CURRENCIES and cell not in SHARED_SIGNS:
            raise Unusable("the currency is not a known code such as EUR or USD")
        signs = {unit, CURRENCIES.get(cell, cell), column.unit} - {""}
        codes = signs.difference(SHARED_SIGNS)
        if not codes:
            if not signs and "currency" in self._of and self._of["currency"].cells:
                # An empty cell may mean "as above".
                raise Unusable("the currency is missing")
            if not self._currency:
                raise Ambiguous("no currency code is given. Ask the user, then set `currency` or `currency_column`")
            codes = {CURRENCIES[self._currency]}
        if len(codes) > 1 or ("EUR" in codes and signs - codes):
            raise Unusable("the amount has two different currencies")
        return codes.pop()
