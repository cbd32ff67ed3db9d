"""The run's parameters, checked again here because a pattern cannot tell a real date or IBAN."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

import accounts
import charset
from problems import Refusal, Unusable

T = TypeVar("T")


@dataclass(frozen=True)
class Order:
    execution_date: date
    debtor_name: str
    debtor_iban: str
    debtor_bic: str | None
    encoding: str
    warnings: list[str]


def read_order(parameters: Mapping[str, object]) -> Order:
    def parsed(key: str, parse: Callable[[str], T]) -> T:
        try:
            return parse(str(parameters.get(key) or "").strip())
        except Unusable as cause:
            raise Refusal(f"Parameter `{key}`: {cause}.") from None

    execution_date = parsed("execution_date", _parse_date)
    name = parsed("debtor_name", charset.safe_name)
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
        encoding=parsed("encoding", _parse_encoding),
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


def _parse_encoding(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9 _-]{0,40}", text):
        raise Unusable("give a name such as windows-1252 or utf-16")
    return text or "UTF-8"
