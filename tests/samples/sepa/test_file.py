"""The bank file, the parameters and the encodings."""

import pytest
from payment_lists import ANNA, BERT, CLEAN, DEBTOR, HEADER, PARAMETERS, TYPO, A, B, assert_line_3_left_out, with_row


def test_example(convert, samples):
    outcome = convert((samples / "sepa-transfers" / "example.csv").read_bytes())
    assert outcome.result == {
        "summary": "Wrote sepa-2099-01-05.xml with 2 payments, total 1339.90 EUR. "
        "1 row left out and will not be paid; see the warnings.",
        "warnings": [
            "Left out line 4: invalid IBAN (its check digits do not match, so it probably has a typo).",
            "Check line 3: included, with the name respelled in plain letters, so the bank's name check may report a "
            "close match.",
        ],
        "metrics": {"payments": 2, "total_eur": "1339.90", "rows_left_out": 1},
        "files": ["sepa-2099-01-05.xml"],
    }
    assert outcome.payments == [
        ("Example Bakery GmbH", A, "1250.00", "Invoice 2041"),
        ("Zoe Muster", B, "89.90", "Travel expenses"),
    ]
    assert outcome.texts("ReqdExctnDt/Dt") == ["2099-01-05"]
    assert outcome.texts("DbtrAgt/FinInstnId/Othr/Id") == ["NOTPROVIDED"]


def test_debtor_as_people_type_it(convert):
    outcome = convert(
        CLEAN, debtor_account=" de89 3704 0044 0532 0130 00", debtor_bic="cobadeff xxx", debtor_name="Öl & Co"
    )
    assert outcome.texts("DbtrAcct/Id/IBAN") == [DEBTOR]
    assert outcome.texts("DbtrAgt/FinInstnId/BICFI") == ["COBADEFFXXX"]
    assert outcome.texts("Dbtr/Nm") == outcome.texts("InitgPty/Nm") == ["Oel + Co"]


def test_each_file_has_a_new_message_id(convert):
    assert convert(CLEAN).texts("MsgId") != convert(CLEAN).texts("MsgId")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("execution_date", "2099-02-29"),
        ("execution_date", "20990105"),
        ("execution_date", "05.01.2099"),
        ("debtor_account", TYPO),
        ("debtor_account", ""),
        ("debtor_name", " "),
        ("debtor_name", "会社"),
        ("debtor_bic", "COBADE"),
        ("debtor_town", "Ulm"),
    ],
)
def test_bad_parameter_is_named(error, key, value):
    assert f"`{key}`" in error(CLEAN, **{key: value})


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"execution_date": "2020-01-02"}, "in the past"),
        ({"debtor_name": "x" * 71}, "cut to 70"),
        ({"debtor_name": "Club ★"}, "dropped"),
    ],
)
def test_doubtful_parameter_warns(convert, parameters, cause):
    (warning,) = convert(CLEAN, **parameters).warnings
    assert cause in warning


@pytest.mark.parametrize(
    ("name", "encoding", "given"),
    [("list.csv", "windows-1252", []), ("list.csv", "mac-roman", ["-pencoding=mac-roman"]), ("list.txt", "utf-16", [])],
)
def test_files_in_other_encodings_through_the_real_program(skillgate, name, encoding, given):
    skillgate("add", "sample:sepa-transfers")
    skillgate.approve("sepa-transfers")
    (skillgate.work / name).write_bytes(
        with_row(name="Jürgen Müller", amount="5 €").replace(";", "\t").encode(encoding)
    )
    parameters = [f"-p{key}={value}" for key, value in PARAMETERS.items()]
    skillgate("run", "sepa-transfers/sepa_from_csv", "--workdir=work", "-i", name, *parameters, *given)
    written = (skillgate.work / "sepa-2099-01-05.xml").read_text()
    assert "<Nm>Juergen Mueller</Nm>" in written and "<CtrlSum>17.50</CtrlSum>" in written


@pytest.mark.parametrize("name", ["Zoé", "Jürgen", "Straße"])
def test_utf_8_read_as_windows_1252_is_not_paid(convert, name):
    assert_line_3_left_out(convert(with_row(name=name.encode().decode("windows-1252"))), "garbled")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER, "no row that could be paid"),
        (ANNA + BERT, "no header"),
        (
            "Title\nname,amount\nAnna,1.00\n",
            "(line 2), no column is known as the iban. Ask the user, then set `iban_column`",
        ),
        (HEADER + f"Anna,{TYPO},1.00,x\n", "line 2: invalid IBAN"),
    ],
)
def test_nothing_to_pay(error, content, cause):
    assert cause in error(content)


@pytest.mark.parametrize("name", ["Müller", "José", "Bäcker", "Strauß"])
def test_mac_text_read_as_windows_1252_is_not_paid(convert, name):
    misread = name.encode("mac-roman").decode("windows-1252")
    assert_line_3_left_out(convert(with_row(name=misread)), "`encoding`")
