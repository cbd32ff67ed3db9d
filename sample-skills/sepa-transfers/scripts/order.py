"""The run's parameters, checked again here because a pattern cannot tell a real date or IBAN."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

import accounts
import charset
from addresses import Address, parse_address
from outcome import Refusal, Unusable

T = TypeVar("T")


@dataclass(frozen=True)
class Order:
    execution_date: date
    debtor_name: str
    debtor_iban: str
    debtor_bic: str | None
    debtor_address: Address | None
    warnings: list[str]


def read_order(parameters: Mapping[str, object]) -> Order:
    def parsed(key: str, parse: Callable[[str], T]) -> T:
        try:
            return parse(str(parameters.get(key) or "").strip())
        except Unusable as cause:
            raise Refusal(f"Parameter `{key}`: {cause}.") from None

    execution_date = parsed("execution_date", _parse_date)
    name = parsed("debtor_name", charset.safe_name)
    town, country = parsed("debtor_town", str), parsed("debtor_country", str)
    address = parse_address(town, country)
    if (town or country) and not address:
        raise Refusal("Give both `debtor_town`, in Latin letters, and `debtor_country`, as a code such as CH.")
    warnings = []
    if execution_date < date.today():
        warnings.append("The execution_date is in the past: the bank may refuse the file or pay at once.")
    if name.cut:
        warnings.append(f"The debtor_name was cut to {charset.NAME_LENGTH} characters.")
    if name.lost_symbols:
        warnings.append("Symbols that SEPA does not allow were dropped from the debtor_name.")
    return Order(
        execution_date=execution_date,
        debtor_name=name.text,
        debtor_iban=parsed("debtor_account", accounts.parse_iban),
        debtor_bic=parsed("debtor_bic", accounts.parse_bic),
        debtor_address=address,
        warnings=warnings,
    )


def _parse_date(text: str) -> date:
    # Newer Pythons would also take other ISO forms, such as week dates.
    if not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        raise Unusable("write the date as YYYY-MM-DD")
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Unusable("the calendar has no such date; the order is YYYY-MM-DD") from None
