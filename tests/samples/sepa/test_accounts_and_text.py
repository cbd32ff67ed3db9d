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
    assert outcome.payments[1][0] == sent
    (warning,) = outcome.warnings
    assert warning.startswith("Check line 3: included, with the name respelled")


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
        ({"iban": "CH4431999123000889012"}, "CH4431999123000889012", "QR-IBAN"),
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


@pytest.mark.parametrize(
    ("cell", "issuer", "code"),
    [
        ("RF18 5390 0754 7034", "ISO", "RF18539007547034"),
        ("rf18539007547034", "ISO", "RF18539007547034"),
        ("+++090/9337/55493+++", "BBA", "090933755493"),
        ("090/9337/55493", "BBA", "090933755493"),
        ("*** 090/9337/55493 ***", "BBA", "090933755493"),
    ],
)
def test_structured_reference(convert, cell, issuer, code):
    outcome = convert(with_row(purpose=cell))
    assert outcome.texts("Ustrd") == ["Rent"]
    assert outcome.texts("Strd/CdtrRefInf/Tp/CdOrPrtry/Cd") == ["SCOR"]
    assert (outcome.texts("Issr"), outcome.texts("Ref"), outcome.warnings) == ([issuer], [code], [])


@pytest.mark.parametrize("cell", ["RF19 5390 0754 7034", "+++090/9337/55494+++"])
def test_reference_with_a_typo_stays_text(convert, cell):
    outcome = convert(with_row(purpose=cell))
    assert (outcome.texts("Ref"), outcome.payments[1][3]) == ([], cell)
    assert outcome.warned("Check line 3:", "check digits are wrong")


def test_structured_reference_in_its_own_column_replaces_the_text(convert):
    outcome = convert(f"name,iban,amount,purpose,reference\nAnna,{A},1.00,Rent,RF18539007547034\nBert,{B},2.00,Tea,7\n")
    assert (outcome.texts("Ref"), outcome.texts("Ustrd")) == (["RF18539007547034"], ["Tea"])
    assert outcome.warned("Check line 2:", "in place of the purpose")


SWISS = "CH9300762011623852957"
WITH_TOWNS = f"name,iban,amount,Ort,Land\nAnna,{A},1.00,Ulm,de\nBert,{SWISS},2.00,Zürich,Schweiz\n"


def test_addresses_go_only_with_payments_that_leave_the_eea(convert):
    outcome = convert(WITH_TOWNS, debtor_town="Köln", debtor_country="DE")
    assert outcome.texts("Dbtr/PstlAdr/*") == ["Koeln", "DE"]
    assert (outcome.texts("Cdtr/PstlAdr/*"), outcome.warnings) == (["Zuerich", "CH"], [])
    assert convert(WITH_TOWNS).warned("For an account outside the EEA", "`debtor_town`")


def test_a_payer_outside_the_eea_needs_every_address(convert):
    payer = {"debtor_account": "GB29NWBK60161331926819", "debtor_town": "Leeds", "debtor_country": "UK"}
    assert convert(WITH_TOWNS, **payer).texts("PstlAdr/Ctry") == ["GB", "DE", "CH"]
    assert convert(CLEAN, **payer).warned("Check lines 2, 3:", "`town_column`")


def test_a_canton_is_no_country(convert):
    assert convert(WITH_TOWNS.replace("Schweiz", "ZG")).warned("Check line 3:", "no town and country")
