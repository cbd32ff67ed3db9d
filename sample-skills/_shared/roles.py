"""Which column of a bank export means what. One that may change an amount's meaning is understood or asked about."""

from __future__ import annotations

import re
from collections.abc import Callable

from figures import parse_number
from layout import Row
from outcome import Refusal, numbered
from survey import Column, read_heading, survey
from table import Table, roles_named_in

DEBIT = {"d", "dr", "db", "debit", "dbit", "s", "soll", "af", "-", "out", "expense", "ausgabe", "ausgang", "belastung"}
CREDIT = {"c", "cr", "credit", "crdt", "h", "haben", "bij", "+", "in", "income", "einnahme", "eingang", "gutschrift"}
DEBIT |= {"withdrawal", "sent", "outgoing"}
CREDIT |= {"deposit", "received", "incoming"}
# PayPal's mark for a row that moves no money.
NEITHER = "memo"
BOOKED = re.compile(
    "(umsatz )?(gebucht|abgeschlossen|ausgeführt|bezahlt|booked|completed?|posted|(un)?cleared|settled|reconciled"
    "|unreconciled|erfolgreich|paid|executed|success(ful)?|succeeded)"
)
PENDING = re.compile("(umsatz )?(vorgemerkt|ausstehend|pending|scheduled)")
FAILED = re.compile("storniert|abgelehnt|fehlgeschlagen|reverted|declined|denied|rejected|failed|cancell?ed|void(ed)?")
_INCOME = re.compile(r"\b(income|salary|refunds?|deposit|einnahmen?|einkommen|gehalt|erstattung)\b")
_NAMED = ("date", "amount", "debit", "credit", "fee", "direction", "status", "balance", "currency", "category")
_FEW = 8


def is_header(cells: list[str], parameters: dict[str, object]) -> bool:
    """Whether the cells name a date and an amount."""
    kinds = {read_heading(cell)[0] for cell in cells} | roles_named_in(cells, _NAMED, parameters)
    has_amount = "amount" in kinds or {"debit", "credit"} <= kinds
    return has_amount and bool(kinds & {"date", "value date"}) and not any(map(parse_number, cells))


class Roles:
    def __init__(self, table: Table) -> None:
        self._table = table
        self.columns, self.row_count, self.titles = survey(table)
        named = {role: table.column(f"{role}_column") for role in _NAMED}
        self.of = {role: self.columns[index] for role, index in named.items() if index is not None}
        self._ignored = set(table.columns("ignore_columns"))
        # The file is euro-rates' output, whose last column already has its sign and fee.
        self.is_converted = table.names[-2:] in (["rate", "amount_eur"], ["ecb_rate", "amount_eur"])
        self._find_date()
        self._find_amount()
        self._find_currency()
        self._find_marks()
        self._take("category", [each for each in self.columns if each.kind == "category"][:1])
        self._take("balance", [each for each in self.free() if each.kind == "balance" and each.numbers])

    def cell(self, row: Row, role: str) -> str:
        return row.cell(self.of[role].index) if role in self.of else ""

    def free(self, fits: Callable[[Column], object] = bool) -> list[Column]:
        """The columns that have no role yet and are not ignored."""
        taken = self._ignored | {column.index for column in self.of.values()}
        return [column for column in self.columns if column.index not in taken and fits(column)]

    def _headed(self, kind: str) -> list[Column]:
        return self.free(lambda column: column.kind == kind)

    def _take(self, role: str, candidates: list[Column]) -> None:
        if role not in self.of and len(candidates) > 1:
            raise Refusal(f"The {role} could be in {_columns(candidates)}. Ask the user, then set `{role}_column`.")
        if candidates:
            self.of.setdefault(role, candidates[0])

    def _find_date(self) -> None:
        if "date" in self.of:
            return
        dated = self.free(lambda column: column.holds_dates)
        known = [*self._headed("date"), *self._headed("value date")]
        candidates = [column for column in known if column.holds_dates] or dated or known
        if not candidates:
            raise Refusal("No column holds dates. Ask the user, then set `date_column` to its heading or number.")
        self.of["date"] = candidates[0]
        if candidates[0] not in known and len(dated) > 1:
            self._table.remark(f"the dates are those of column {dated[0].number}; `date_column` takes another")

    def _find_amount(self) -> None:
        if self.is_converted:
            self.of["amount_eur"] = self.columns[-1]
        if self.of.keys() & {"debit", "credit"} and ("amount" in self.of or not {"debit", "credit"} <= self.of.keys()):
            raise Refusal("Set either `amount_column`, or both `debit_column` and `credit_column`.")
        if self.of.keys() & {"amount", "debit"}:
            return
        amounts = self._headed("amount") or self._headed("total")
        euros = [column for column in amounts if column.unit == "EUR"]
        money = self.free(lambda column: column.holds_money and column.kind not in ("balance", "fee"))
        if self._headed("debit") and self._headed("credit"):
            self._take("debit", self._headed("debit"))
            self._take("credit", self._headed("credit"))
            if self.of["credit"].usual_sign < 0:
                self._table.remark("most credits have a minus, and were taken as money in all the same")
        elif len(amounts) == 2 and len(euros) == 1 and not self.is_converted:
            self._take("amount_eur", euros)
            self._take("amount", [column for column in amounts if column not in euros])
        elif amounts or (len(money) == 1 and money[0].kind in ("unknown", "net")):
            self._take("amount", amounts or money)
        elif not self.take_net_amount(money):
            seen = f"; there are amounts in {_columns(money)}" if money else ""
            raise Refusal(
                f"No column is clearly the amount{seen}. Ask the user, then set `amount_column` to its heading or "
                "number, or `debit_column` and `credit_column` if money out and money in stand apart."
            )

    def take_net_amount(self, gross_candidates: list[Column]) -> bool:
        """Payment services list gross, fee and net. If the three agree in every row, the net amount is what moved."""
        for fee, net, gross in (
            (fee, net, gross)
            for fee in self._headed("fee")
            for net in self._headed("net")
            for gross in gross_candidates
            if gross is not net
        ):
            rows = ([parse_number(row.cell(each.index)) for each in (gross, fee, net)] for row in self._table.rows())
            if all(abs(a.value - c.value) == abs(b.value if b else 0) for a, b, c in rows if a and c):
                self.of["amount"] = net
                self._ignored |= {gross.index, fee.index}
                return True
        return False

    def _find_currency(self) -> None:
        amount = self.of.get("amount") or self.of["debit"]
        found = self._headed("currency")
        if not found and not amount.unit:
            found = self.free(lambda column: column.holds_currencies and column.kind != "harmless")
        # Such as "Charged currency" after an ignored "Charged amount", which belong together.
        of_others = {index + 1 for index in self._ignored if self.columns[index].holds_money}
        found = [
            each for each in found if each.index not in of_others or len(self._table.names[each.index].split()) == 1
        ]
        # Some banks put a second currency column beside the balance.
        beside = [column for offset in (1, -1) for column in found if column.index == amount.index + offset]
        are_alike = all(len(column.words) == 1 and column.words == found[0].words for column in found)
        self._take("currency", beside[:1] or (found[:1] if are_alike else found))

    def _find_marks(self) -> None:
        def is_direction(column: Column) -> bool:
            if column.kind == "direction":
                return bool(column.cells)
            # Unlike those of a transaction, the "debit" and "credit" of a card say nothing about the sign.
            is_of_card = re.search("card|karte|method|account", self._table.names[column.index])
            has_both = column.words & DEBIT and column.words & CREDIT
            return bool(
                column.words <= {*DEBIT, *CREDIT, NEITHER} and not is_of_card and (has_both or is_mark_of_one(column))
            )

        def is_mark_of_one(column: Column) -> bool:
            return (
                column.kind in ("type", "unknown")
                and bool(column.words - {"-", "+", "in", NEITHER})
                and not self.is_signed
            )

        def is_status(column: Column) -> bool:
            is_unbooked = (PENDING.fullmatch(word) or FAILED.fullmatch(word) for word in column.words)
            if column.kind == "status":
                # In an address, a state is a place.
                is_place = self._table.names[column.index] == "state" and all(len(word) == 2 for word in column.words)
                return bool(column.cells) and not is_place
            is_other = column.kind in ("harmless", "category") or column.holds_dates
            return any(is_unbooked) and len(column.words) <= _FEW and not is_other

        if "debit" not in self.of:
            marks = self.free(is_direction)
            self._take("direction", [column for column in marks if column.kind == "direction"] or marks)
        self._take("status", self.free(is_status))

    @property
    def is_signed(self) -> bool:
        """Whether anything tells money out from money in."""
        amount = self.of.get("amount")
        return not amount or "direction" in self.of or amount.has_negatives or bool(amount.marks)

    def ask_about_marks(self) -> None:
        """Refuses if a column that is not understood could say which way the money went, or whether it did."""
        # A balance in every row would expose one that does not count.
        balance_would_tell = "balance" in self.of and not self.of["balance"].has_blanks

        def is_doubtful(column: Column) -> bool:
            if column.kind == "currency" or column.holds_dates or column.holds_currencies:
                return False
            is_mark = column.words <= {"0", "1", "-1", "2"} or not any(re.search("[0-9]", w) for w in column.words)
            if not is_mark or not column.words:
                return False
            # A tick in some rows is two values.
            values = len(column.words) + (column.has_blanks and len(column.words) == 1)
            if self.is_signed:
                return column.kind == "unknown" and 2 <= values <= min(self.row_count - 1, 4) and not balance_would_tell
            if column.kind == "harmless":
                return len(column.words) == 2 and self.row_count >= 4
            if column.kind == "category":
                return len(column.words) > 1 and any(map(_INCOME.search, column.words))
            return 2 <= values <= (100 if column.kind == "type" else _FEW)

        category = [self.of["category"]] if "category" in self.of else []
        candidates = self.free() + [each for each in category if each.index not in self._ignored]
        if doubtful := [column for column in candidates if is_doubtful(column)]:
            signs = "" if self.is_signed else "No amount has a sign. "
            raise Refusal(
                f"{signs}The cells of {_columns(doubtful)} may say which way the money went, or whether it was booked. "
                "Ask the user. Then set `direction_column` with `debit_values` or `credit_values`, or `status_column` "
                "with `booked_values`, and put columns that say neither into `ignore_columns`."
            )


def _columns(columns: list[Column]) -> str:
    return numbered("column", [column.number for column in columns])
