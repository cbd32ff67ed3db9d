"""Amounts and currencies."""

import pytest
from payment_lists import ANNA, CLEAN, HEADER, UNREADABLE, A, B, assert_line_3_left_out, with_row

READABLE = {
    "19.99": "19.99",
    "0,10": "0.10",
    "12,5": "12.50",
    "2000": "2000.00",
    "2.480,50 €": "2480.50",
    "2,480.50": "2480.50",
    "1 234,50": "1234.50",
    "1'234.50": "1234.50",
    "1\u2019234.50": "1234.50",
    "1\u00a0234,50\u00a0€": "1234.50",
    "1\u202f234": "1234.00",
    "1.234.567": "1234567.00",
    "EUR 5": "5.00",
    "€5.00": "5.00",
    "5 Euro": "5.00",
    "+5": "5.00",
    "\uff11\uff12": "12.00",
    "12.5000": "12.50",
    "2.000,-": "2000.00",
    "999999999.99": "999999999.99",
}


@pytest.mark.parametrize("cell", READABLE)
def test_amount_spellings(convert, cell):
    outcome = convert(with_row(amount=cell))
    assert (outcome.payments[1][2], outcome.warnings) == (READABLE[cell], [])


@pytest.mark.parametrize(
    ("cell", "cause"),
    [pytest.param(cell, cause, id=cell[:12]) for cause, cells in UNREADABLE.items() for cell in cells],
)
def test_amount_is_never_guessed(convert, cell, cause):
    assert_line_3_left_out(convert(with_row(amount=cell)), cause)


def test_control_sum_is_exact(convert):
    assert convert(f"{HEADER}Anna,{A},0.10,\nBert,{B},0.20,\n").texts("CtrlSum") == ["0.30", "0.30"]


@pytest.mark.parametrize(
    ("heading", "cell", "cause"),
    [("Währung", "CHF", "not EUR"), ("currency", "", "empty"), ("", "THB", "other than EUR")],
)
def test_currency_column(convert, heading, cell, cause):
    content = f"name,iban,amount,{heading}\nAnna,{A},12.50,eur\nBert,{B},1.00,{cell}\n"
    assert_line_3_left_out(convert(content), cause)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("Payments in CHF\n" + CLEAN, 1),
        ("Beträge in Cent\n" + CLEAN, 1),
        (HEADER + "text,text,USD,text\n" + ANNA, 2),
        (CLEAN + "All amounts in USD\n", 4),
    ],
)
def test_currency_or_unit_in_a_note(error, convert, content, line):
    assert f"line {line} names a currency or unit" in error(content)
    assert convert(content, amounts_are_euros=True).payments[0][2] == "12.50"


def test_decimal_mark_settles_two_or_two_thousand(convert):
    assert convert(with_row(amount="2.000")).warned("Left out line 3:", "`decimal_mark`")
    assert convert(with_row(amount="2.000"), decimal_mark="comma").payments[1][2] == "2000.00"
