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
from dates import Dates, readings
from exclusions import Exclusions, SummaryRow
from figures import CURRENCIES, PLAIN, SHARED_SIGNS, Ambiguous, Number, Numbers, parse_number
from layout import Row
from outcome import Input, Job, Refusal, Unusable, numbered
from roles import CREDIT, DEBIT, NEITHER, Roles, is_header
from survey import Column, split_mark
from table import folded, open_csv

_MAX_COLUMNS_TRIED = 4


class Transaction(NamedTuple):
    day: date
    amount: Decimal
    currency: str


class Ledger:
    def __init__(self, job: Job, file: Input) -> None:
        self._parameters = parameters = job.parameters
        self._currency = parameters.get("currency", "").strip().upper()
        if self._currency and self._currency not in CURRENCIES:
            raise Refusal("The `currency` parameter is not a currency code such as EUR or USD.")
        self.table = table = open_csv(job, file, lambda cells: is_header(cells, parameters))
        self.roles = Roles(table)
        self._of, self.cell = self.roles.of, self.roles.cell
        self._exclusions = Exclusions(table, self.roles)
        self._numbers = [
            Numbers(parameters.get("decimal_mark"), partial(table.cells, index)) for index in range(len(table.headings))
        ]
        self._dates = Dates(parameters.get("date_order"), partial(table.cells, self._of["date"].index))
        self._words = {key: set(map(folded, parameters.get(f"{key}_values", []))) for key in ("debit", "credit")}
        self._is_signed = self.roles.is_signed
        self._amounts_have_signs = "amount" in self._of and self._of["amount"].has_negatives
        self._sign_of_credits: int | None = None
        self._fee_sign = 0
        # Some programs end every row, but not the header, with a separator.
        self._width = max(len(table.headings), min((len(row.cells) for row in islice(table.rows(), 200)), default=0))
        self._check_titles()
        self._settle_other_amounts()
        self.roles.ask_about_marks()
        if {"balance", "status"} <= self._of.keys() and "pending_rows" not in parameters and self._tally().failing_line:
            # Some services take a pending payment off the balance at once.
            self._exclusions.counts_pending = True
            self._exclusions.counts_pending = self._tally().is_proven

    def _check_titles(self) -> None:
        for row in self.table.above:
            has_amount = any(number and number.mark for number in map(parse_number, row.cells))
            if not has_amount or not any(map(readings, row.cells)) or any(map(labels.BALANCE.fullmatch, row.cells)):
                continue
            if any(map(labels.may_name_a_total_or_balance, row.cells)):
                # A petrol station is called Total too, so the user is told.
                self.leave_out(row, SummaryRow("skipped as a balance or a total"))
            elif "header_line" in self._parameters:
                self.leave_out(row, Unusable("the row stands above the header"))
            else:
                raise Refusal(
                    f"Line {row.line} looks like a transaction, but stands above the header in line "
                    f"{self.table.header_line}. Ask the user, then set `header_line` (0 if there is none)."
                )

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
        is_told = self._parameters.keys() & {"debit_column", "debit_values", "credit_values"}
        if tally.is_reversed and self._of.keys() & {"debit", "direction"} and not is_told:
            raise Refusal(
                "The balance rises with the debits. On a card they are money out, but in bookkeeping money in. Ask the "
                "user, then set `debit_column` and `credit_column`, or `debit_values`, with debit meaning money out."
            )
        if tally.lines_outside_the_balances and "pending_rows" not in self._parameters:
            raise Refusal(
                f"Unlike the others, {numbered('line', tally.lines_outside_the_balances)} gives no balance, and so may "
                "not be booked yet. Ask the user, then set `pending_rows` to count, or put it into `skip_lines`."
            )
        if self._parameters.get("balance_rows") != "count" and not tally.is_proven and tally.has_a_sum_at_an_end:
            raise Refusal(
                f"One of {numbered('line', tally.first_and_last_line)} equals the sum of all others. It may be a "
                "total, or the two may be the opening and the closing balance. Ask the user, then put what is no "
                "transaction into `skip_lines`, or set `balance_rows` to count."
            )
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
        balances = [self._of["balance"]] if "balance" in self._of else [each for each in others if each.kind != "fee"]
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

    def overflows(self, row: Row) -> bool:
        return len(row.cells) > self._width or any(row.cells[len(self.table.headings) :])

    def _read(self, row: Row, tally: Tally) -> Transaction:
        if len(row.cells) != len(self.table.headings) and (self.overflows(row) or self._looks_split(row)):
            raise Unusable("the cells do not line up with the header, as when one holds the separator without quotes")
        try:
            self._exclusions.check(row)
        except SummaryRow:
            with suppress(Unusable, Ambiguous):
                if any(map(labels.BALANCE.fullmatch, row.cells)):
                    tally.stated_balances.append(self._amount(row)[0])
            raise
        day = self._day(row)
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

    def _day(self, row: Row) -> date:
        cell = self.cell(row, "date")
        if day := self._dates.read(cell):
            return day
        if is_header(row.cells, self._parameters):
            raise self.table.second_header(row)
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
                return _sign_of(mark)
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
        if mark == NEITHER:
            raise Unusable("it is marked as moving no money")
        if mark in DEBIT or mark in CREDIT or (not mark and self._amounts_have_signs):
            return _sign_of(mark)
        raise Ambiguous(
            f"the direction in column {self._of['direction'].number} is not understood. Ask the user, then set "
            "`debit_values` to the cells that mean money out, or `credit_values` to those that mean money in"
        )

    def _currency_of(self, row: Row, unit: str, column: Column) -> str:
        cell = (
            self.cell(row, "currency").translate(PLAIN).upper().rstrip(".")
            if column is not self._of.get("amount_eur")
            else ""
        )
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


def _sign_of(mark: str) -> int:
    """For a mark that is known to be a debit, a credit or empty."""
    return -1 if mark in DEBIT else 1 if mark else 0
