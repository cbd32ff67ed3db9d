"""The labels of rows that sum up other rows."""

import re

_TOTAL = (
    r"(?:(?:grand |sub-?)?totals?(?: amount)?|sum|(?:gesamt|zwischen|end)?summen?|(?:ins)?gesamt(?:betrag|ergebnis)?"
    r"|totaal|totale)"
)
TOTAL = re.compile(rf"{_TOTAL}(?: \(?(?:eur|€)\)?)? ?:?", re.IGNORECASE)
# "Total March" is a total, but "Total Energies" is a supplier.
MAYBE_TOTAL = re.compile(rf"{_TOTAL}\b.{{0,40}}|.{{0,40}}\b(?:{_TOTAL}|ergebnis):?", re.IGNORECASE)
BALANCE = re.compile(
    r"(?:(?:opening|closing|starting|beginning|ending|previous|final|daily|available) balance"
    r"|balance(?: (?:brought|carried))?(?: forward| [bc]/f)?|(?:brought|carried) forward"
    r"|(?:anfangs|end|schluss|tages|eröffnungs|begin|eind)?saldo(?:vortrag)?|(?:anfangs|end)bestand"
    r"|(?:alter |neuer |ancien |nouveau )?(?:kontostand|saldo|solde))(?: (?:as of|on|at|am|vom|per))?[\W0-9]*",
    re.IGNORECASE,
)
# Alone, the English word is as often a product's or a shop's.
MAYBE_BALANCE = re.compile(
    r"saldo|\bsoldes?\b|kontostand|balance (?:as |at |on |b/|c/|forward|brought|carried)"
    r"|(?:open|clos|start|end|begin|runn)(?:ing)? balance"
    r"|(?:new|old|account|statement|current|ledger|total|initial|previous|day|daily|month) balance",
    re.IGNORECASE,
)
# A quick first look at a row in lower case. Each of the labels above holds one of these.
ANY_WORD = re.compile("balance|sald|solde|kontostand|bestand|forward|tota|sum|gesamt|ergebnis|bertrag")


def may_have_label(cells: list[str]) -> bool:
    """Only for ruling a row out quickly: it also holds for the "sum" in "Consumer"."""
    return ANY_WORD.search(" ".join(cells).lower()) is not None


def may_name_a_balance(cell: str) -> bool:
    """A longer text that mentions one is a booking's purpose."""
    return bool(BALANCE.fullmatch(cell) or (len(cell) < 40 and MAYBE_BALANCE.search(cell)))


def may_name_a_total_or_balance(cell: str) -> bool:
    return bool(TOTAL.fullmatch(cell)) or may_name_a_balance(cell)
