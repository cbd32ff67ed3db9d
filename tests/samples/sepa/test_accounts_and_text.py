"""Accounts, names and purposes."""

import pytest
from payment_lists import ANNA, CLEAN, DEBTOR, TYPO, A, B, assert_line_3_left_out, with_row


@pytest.mark.parametrize("iban", ["be68 5390 0754 7034", "IBAN: BE68-5390-0754-7034", f"\u202a{B}\u00a0"])
def test_iban_spellings(convert, iban):
    assert convert(with_row(iban=iban)).payments[1][1] == B


@pytest.mark.parametrize(
    ("iban", "cause"),
    [
        (TYPO, "check digits"),
        (A[:-1], "length"),
        ("TR330006100519786457841326", "SEPA country"),
        ("1234567890", "invalid IBAN"),
        (B[:-1] + "\uff14", "invalid IBAN"),
        ("", "missing"),
    ],
)
def test_bad_iban(convert, iban, cause):
    assert_line_3_left_out(convert(with_row(iban=iban)), cause)


def test_bic_is_optional(convert):
    outcome = convert(f"name,iban,amount,bic\nAnna,{A},1,\nBert,{B},2,gebabebb\nCleo,{A},3,NOTPROVIDED\n")
    assert len(outcome.payments) == 3
    assert len(outcome.texts("CdtrAgt")) == 1
    assert outcome.texts("CdtrAgt/FinInstnId/BICFI") == ["GEBABEBB"]


@pytest.mark.parametrize("bic", ["GEBABEB", "GEBABEBBXX", "37040044", "EXAMUS33"])
def test_bad_bic(convert, bic):
    assert_line_3_left_out(convert(f"name,iban,amount,bic\nAnna,{A},12.50,\nBert,{B},1.00,{bic}\n"), "BIC")


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("Zoé Muster", "Zoe Muster"),
        ("Salt & Pepper", "Salt + Pepper"),
        ("Mu\u0308ller-Weiß", "Mueller-Weiss"),
        ("MÜLLER Ärzte", "MUELLER Aerzte"),
        ("Łukasz Søren İpek Ștefan", "Lukasz Soren Ipek Stefan"),
        ("O\u2019Example® „Shop“", "O'Example 'Shop'"),
    ],
)
def test_names_stay_recognisable(convert, name, sent):
    outcome = convert(with_row(name=name))
    assert (outcome.payments[1][0], outcome.warnings) == (sent, [])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("会社", "Latin letters"),
        ("Пример Ltd", "Latin letters"),
        ("★", "no letters"),
        ("4711", "no letters"),
        ("M\ufffdller", "garbled"),
        ("#N/A", "spreadsheet error"),
        ("NULL", "missing"),
        ("", "missing"),
    ],
)
def test_unusable_name(convert, name, cause):
    assert_line_3_left_out(convert(with_row(name=name)), cause)


@pytest.mark.parametrize(
    ("cells", "sent", "cause"),
    [
        ({"name": "ü" * 36}, "ue" * 35, "name cut"),
        ({"name": "Cleo ★ </Nm>"}, "Cleo /Nm", "dropped from the name"),
        ({"purpose": "x" * 200_000}, "x" * 140, "purpose cut"),
        ({"purpose": "Счёт 17"}, "17", "purpose dropped"),
        ({"purpose": "会社"}, None, "purpose dropped"),
        ({"iban": DEBTOR}, DEBTOR, "own account"),
        ({"iban": "CH9300762011623852957"}, "CH9300762011623852957", "outside the EEA"),
    ],
)
def test_paid_with_a_warning(convert, cells, sent, cause):
    outcome = convert(with_row(**cells))
    assert sent in outcome.payments[1]
    assert outcome.warned("Check line 3: included", cause)


def test_duplicates_are_paid_with_a_warning(convert):
    outcome = convert(CLEAN + ANNA + ANNA.replace("Rent", "Deposit"))
    assert len(outcome.payments) == 4
    assert outcome.warned("Check lines 2, 4:", "duplicates")
