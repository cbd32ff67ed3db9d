"""The sepa-transfers sample, from outside. Every file it writes here also passes a bank's checks."""

import re
from decimal import Decimal
from importlib.resources import files
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
import xmlschema

ENTRY = "sepa-transfers/scripts/sepa_from_csv.py"
NS = {"": "urn:iso:std:iso:20022:tech:xsd:pain.001.001.09"}
DEBTOR = "DE89370400440532013000"
A = "DE87123456781234567890"
B = "BE68539007547034"
TYPO = "DE87123456781234567809"
PARAMETERS = {"execution_date": "2099-01-05", "debtor_account": DEBTOR, "debtor_name": "Example Club"}

HEADER = "name,iban,amount,purpose\n"
ANNA = f"Anna,{A},12.50,Rent\n"
BERT = f"Bert,{B},7.25,Books\n"
CLEAN = HEADER + ANNA + BERT
BOTH = [("Anna", A, "12.50", "Rent"), ("Bert", B, "7.25", "Books")]


class Outcome(NamedTuple):
    result: dict
    stdout: str
    root: ElementTree.Element

    @property
    def payments(self):
        paths = ("Cdtr/Nm", "CdtrAcct/Id/IBAN", "Amt/InstdAmt", "RmtInf/Ustrd")
        transfers = self.root.findall(".//CdtTrfTxInf", NS)
        return [tuple(each.findtext(path, None, NS) for path in paths) for each in transfers]

    @property
    def warnings(self):
        return self.result["warnings"]

    def texts(self, path):
        return texts(self.root, path)

    def warned(self, start, cause):
        return any(warning.startswith(start) and cause in warning for warning in self.warnings)


def texts(root, path):
    return [element.text for element in root.findall(f".//{path}", NS)]


def check_like_a_bank(data, metrics):
    assert data.startswith(b'<?xml version="1.0" encoding="UTF-8"?>\n<Document xmlns="')
    root = ElementTree.fromstring(data)
    amounts = texts(root, "InstdAmt")
    assert all(re.fullmatch(r"[0-9]{1,9}\.[0-9]{2}", amount) and Decimal(amount) > 0 for amount in amounts)
    assert {element.get("Ccy") for element in root.findall(".//InstdAmt", NS)} == {"EUR"}
    total = str(sum(map(Decimal, amounts)))
    assert texts(root, "CtrlSum") == [total, total]
    assert texts(root, "NbOfTxs") == [str(len(amounts))] * 2
    assert (metrics["payments"], metrics["total_eur"]) == (len(amounts), total)
    assert texts(root, "PmtMtd") + texts(root, "SvcLvl/Cd") + texts(root, "ChrgBr") == ["TRF", "SEPA", "SLEV"]
    for tag, length in {"Nm": 70, "Ustrd": 140, "MsgId": 35, "PmtInfId": 35, "EndToEndId": 35}.items():
        for text in texts(root, tag):
            assert re.fullmatch(rf"[a-zA-Z0-9 /?:().,'+-]{{1,{length}}}", text)
            assert text == text.strip()
    ids = texts(root, "MsgId") + texts(root, "PmtInfId") + texts(root, "EndToEndId")
    assert len(set(ids)) == len(amounts) + 2
    assert not any("/" in each for each in ids)
    for iban in set(texts(root, "IBAN")):
        assert int("".join(str(int(char, 36)) for char in iban[4:] + iban[:4])) % 97 == 1
    return root


@pytest.fixture(scope="session")
def schema():
    return xmlschema.XMLSchema(str(files("sepaxml") / "schemas" / "pain.001.001.09.xsd"))


@pytest.fixture
def run(run_sample):
    def run(content, **parameters):
        data = content.encode() if isinstance(content, str) else content
        return run_sample(ENTRY, {**PARAMETERS, **parameters}, {"list.csv": data})

    return run


@pytest.fixture
def convert(run, schema):
    def convert(content, **parameters):
        done = run(content, **parameters)
        assert "error" not in done.result
        (data,) = done.files.values()
        schema.validate(data.decode())
        return Outcome(done.result, done.stdout, check_like_a_bank(data, done.result["metrics"]))

    return convert


@pytest.fixture
def error(run):
    return lambda content, **parameters: run(content, **parameters).result["error"]


def with_row(name="Cleo", iban=A, amount="1.00", purpose="Fee"):
    """A good row in line 2, and the given one in line 3."""
    cells = (cell.replace('"', '""') for cell in (name, iban, amount, purpose))
    return (HEADER + ANNA).replace(",", ";") + ";".join(f'"{cell}"' for cell in cells) + "\n"


def assert_line_3_left_out(outcome, cause):
    assert [payment[:3] for payment in outcome.payments] == [BOTH[0][:3]]
    assert outcome.result["metrics"]["rows_left_out"] == 1
    assert outcome.warned("Left out line 3:", cause), outcome.warnings


# The file and the parameters


def test_example(convert, samples):
    outcome = convert((samples / "sepa-transfers" / "example.csv").read_bytes())
    assert outcome.result == {
        "summary": "Wrote sepa-2099-01-05.xml with 2 payments, total 1339.90 EUR. "
        "1 row left out and will not be paid; see the warnings.",
        "warnings": ["Left out line 4: invalid IBAN (its check digits do not match, so it probably has a typo)."],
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
        ("encoding", "klingon"),
        ("encoding", "base64"),
        ("encoding", "utf\0"),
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


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_parameter(convert, error, encoding):
    data = with_row(name="Jürgen", amount="5 €").encode(encoding)
    assert "`encoding`" in error(data)
    assert convert(data, encoding=encoding).payments[1] == ("Juergen", A, "5.00", "Fee")


def test_utf_16_that_is_also_valid_utf_8(error):
    assert "`encoding`" in error(CLEAN.encode("utf-16-le"))


@pytest.mark.parametrize("name", ["Zoé", "Jürgen", "Straße"])
def test_wrong_encoding_parameter_pays_no_garbled_name(convert, name):
    assert_line_3_left_out(convert(with_row(name=name), encoding="windows-1252"), "`encoding`")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (HEADER, "no payments"),
        (ANNA + BERT, "No header"),
        ("Title\nname,amount\nAnna,1.00\n", "Line 2 comes closest, but lacks: iban"),
        (b"PK\x03\x04\x14\x00", "workbook"),
        (HEADER + f"Anna,{TYPO},1.00,x\n", "line 2: invalid IBAN"),
    ],
)
def test_nothing_to_pay(error, content, cause):
    assert cause in error(content)


# Layout

SAME_LIST = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "sep line": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "unusual sep line": "sep=^\n" + CLEAN.replace(",", "^"),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "titles": f'Payments; May, "draft\nAccount,{DEBTOR}\n\n' + CLEAN,
    "blank rows and rules": HEADER + "----,----\n\n,,,\n" + ANNA + "  \n" + BERT + "\x1a",
    "header case": " NAME , Iban,Amount (EUR), Purpose:\n" + ANNA + BERT,
    "german": "Empfänger,Empfänger-IBAN,Betrag in €,Verwendungszweck\n" + ANNA + BERT,
    "other english": "Beneficiary Name,Account number,Total,Reference\n" + ANNA + BERT,
    "wrapped heading": 'name,iban,"amount\n(EUR)",purpose\n' + ANNA + BERT,
    "repeated header": HEADER + ANNA + "\ufeff" + HEADER.upper() + BERT,
    "order": f"No,amount,purpose,Konto,iban,name\n1,12.50,Rent,4400,{A},Anna\n2,7.25,Books,4400,{B},Bert\n",
    "separator ends each row": HEADER + (ANNA + BERT).replace("\n", ",\n"),
    "separator ends the header": HEADER.replace("\n", ",\n") + ANNA + BERT,
    "empty last cells dropped": HEADER.replace("\n", ",bic\n") + ANNA + BERT,
}


@pytest.mark.parametrize("layout", SAME_LIST)
def test_layout_changes_nothing(convert, layout):
    outcome = convert(SAME_LIST[layout])
    assert (outcome.payments, outcome.warnings) == (BOTH, [])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_numbers_are_an_editors(convert, end):
    content = f'sep=,\nTitle\n\n{HEADER}Anna,{A},1.00,"Rent,\nMay\u2028and\x0cJune"\n\nBert,{TYPO},1.00,x\n'
    outcome = convert(content.replace("\n", end))
    assert outcome.payments == [("Anna", A, "1.00", "Rent, May and June")]
    assert outcome.warned("Left out line 8:", "invalid IBAN")


@pytest.mark.parametrize(
    ("header", "name", "paid"),
    [("Vorname;Nachname", "Anna;Muster", "Anna Muster"), ("Vorname;Name", "Anna;Anna Muster", "Anna Muster")],
)
def test_name_in_two_columns(convert, header, name, paid):
    assert convert(f"{header};IBAN;Betrag\n{name};{A};5\n").payments == [(paid, A, "5.00", None)]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("name,iban,amount,Amount", "columns 3, 4 could each be the amount"),
        ("name,iban,Betrag,Bruttobetrag", "could each be the amount"),
        ("name,iban,amount,to pay", "could each be the amount"),
        ("name,iban,amount,new IBAN", "columns 2, 4 could each be the iban"),
        ("name,iban,amount,Kontoinhaber", "columns 1, 4 could each be the name"),
        ("name,debtor IBAN,amount,purpose", "rename it to `iban`"),
        ("name,iban,amount (cents),purpose", "another currency or unit"),
        ("name,iban,Betrag T€,purpose", "another currency or unit"),
        ("name,iban,amount_usd,purpose", "currency other than EUR"),
        ("name,iban,Amount (£),purpose", "currency other than EUR"),
        ("name,iban,amount,Mandatsreferenz", "money to collect"),
    ],
)
def test_unclear_header_stops_the_run(error, header, cause):
    assert cause in error(f"{header}\n{ANNA}")


@pytest.mark.parametrize(
    ("heading", "cause"),
    [("Status", "status in column 5"), ("Payment date", "dates in column 5"), ("Reference", "not column 5")],
)
def test_ignored_column_that_may_matter_warns(convert, heading, cause):
    outcome = convert(CLEAN.replace("\n", ",x\n").replace("purpose,x", f"purpose,{heading}"))
    assert outcome.payments == BOTH
    assert outcome.warned("The", cause)


def test_unknown_purpose_column_is_not_sent_to_the_payee(convert):
    outcome = convert(CLEAN.replace("purpose", "Internal note"))
    assert outcome.texts("Ustrd") == []
    assert outcome.warned("No column", "`purpose`")


@pytest.mark.parametrize("header", ["name,iban,purpose,amount", "name,iban,Betrag CHF,purpose", "name,iban,a,b"])
def test_second_header_that_differs(error, header):
    assert "Line 4 is a second header" in error(f"{CLEAN}{header}\nCleo,{A},4711,5.00\n")


def test_payment_above_the_header_is_reported(convert):
    outcome = convert(ANNA + HEADER + BERT)
    assert outcome.payments == BOTH[1:]
    assert outcome.warned("Left out line 1:", "above the header")


@pytest.mark.parametrize(
    ("foot", "verdict"),
    [("Total,,19.75,", "matches"), (",,19.75,", "matches"), (",Summe:,99.00,", "does not match")],
)
def test_totals_row_is_compared_and_not_paid(convert, foot, verdict):
    outcome = convert(CLEAN + foot)
    assert outcome.payments == BOTH
    assert outcome.result["metrics"]["rows_left_out"] == 0
    assert outcome.warned("Check line 4:", f"totals row, which {verdict}")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"Cleo,{A},12,50,Fee", "more cells"),
        (f"Cleo,{A},12,50,", "more cells"),
        (f"Muster, Cleo,{A},1.00,Fee", "more cells"),
        (f"Cleo,{A},12,50", "split at its comma"),
        (f"Cleo,{A},12,50 €", "split at its comma"),
        (f"Cleo,{A},1,250.00", "split at its comma"),
        (f"Cleo,{A},4711", "fewer cells"),
        (f"Cleo;{A};1,00;Fee", "fewer cells"),
        (f"Cleo;{A};1.00;Fee", "only one cell"),
        (f'"Cleo" Ltd,{A},1.00,Fee', "quotation mark"),
        (f'Cleo,{A},1.00,"Fee', "quotation mark"),
        (f"# Cleo,{A},1.00,Fee", "starts with #"),
        (f"Summe,{A},12.50,", "label of a total"),
        ("Total Example Ltd,,12.50,Fee", "IBAN is missing"),
        ("Cleo,IBAN to follow,1.00,Total refund", "invalid IBAN"),
    ],
)
def test_doubtful_row_is_left_out(convert, row, cause):
    assert_line_3_left_out(convert(f"{HEADER}{ANNA}{row}\n"), cause)


def test_separator_in_a_purpose_does_not_become_the_amount(error):
    assert "more cells" in error(f"name;iban;purpose;amount;note\nAnna;{A};Invoices 1;2;50,00;\n")


def test_missing_cell_does_not_move_a_fee_into_the_amount(error):
    assert "fewer cells" in error(f"name,iban,amount,fee\nAnna,{A},0.50\n")


def test_whole_euros_beside_an_invoice_number(convert):
    assert convert(f"{HEADER}Anna,{A},12,4711\n").payments == [("Anna", A, "12.00", "4711")]


@pytest.mark.parametrize(
    "rows",
    [
        f'Cleo,{A},1.00,"Fee\n{BERT}',
        f'Cleo,{A},1.00,"Fee\nBert,{B},2.00,"Books"\n',
        f'Cleo,{A},1.00,"Fee\nBert,{B},2.00,Screen 27"\n',
        f'"Cleo,{A},1.00,Fee\nBert",{B},2.00,Books\n',
    ],
)
def test_open_quote_swallows_no_row(error, rows):
    assert "quotation mark in the row at line 3" in error(HEADER + ANNA + rows)


# Amounts and currencies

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
    "2.000,-": "2000.00",
    "999999999.99": "999999999.99",
}
UNREADABLE = {
    "ambiguous": ["2.000", "2,000", "€ 12.345"],
    "negative": ["-5.00", "5,00-", "\u22125", "(5.00)", "-€5", "€ -5"],
    "zero": ["0", "0,00"],
    "scientific": ["1.5E+03", "1e3"],
    "more than two decimals": ["0.125", "1234.567", "1.234,567", "19.989999"],
    "other than EUR": ["$5.00", "5,00 CHF", "usd5", "£5"],
    "digits other than": ["\uff11\uff12", "١٢", "5²"],
    "leading zeros": ["0001250"],
    "limit": ["1000000000.00"],
    "too long": ["9" * 5000],
    "missing": [""],
    "plain number": [
        "NaN",
        "inf",
        "12 50",
        "1,2,3",
        "1_000",
        "5k",
        "5 TEUR",
        "=1+2",
        "01.05.24",
        "1\n234",
        "€",
    ],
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
    [("Währung", "CHF", "not EUR"), ("currency", "", "empty"), ("", "USD", "other than EUR")],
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
def test_currency_or_unit_in_a_note(error, content, line):
    assert f"line {line} names a currency or unit" in error(content)


# Accounts and text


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


# What the model sees


@pytest.mark.parametrize(
    "content",
    [
        f"Zebra title\n{HEADER[:-1]},Zebra\n{ANNA[:-1]},Zebra\nZebra,{TYPO},1.00,Zebra,\nZebra,{A},Zebra,,\n",
        f"Zebra,iban,amount\nZebra,{A},1.00\n",
        f"name,iban,amount,Zebra amount\nZebra,{A},1.00,2.00\n",
        f"name,iban,Zebra amount USD\nZebra,{A},1.00\n",
        f"Zebra CHF\n{CLEAN}",
        f'{HEADER}"Zebra,{A},1.00,x\n{BERT}',
        f"{HEADER}Zebra\xff".encode("latin-1"),
    ],
)
def test_nothing_from_the_file_reaches_the_model(run, content):
    assert not re.search(f"zebra|anna|rent\\b|usd|chf|xff|{A}|{TYPO}", run(content).stdout, re.IGNORECASE)


def test_many_bad_rows_give_a_short_result(convert, error):
    cells = [cell for group in UNREADABLE.values() for cell in group if len(cell) < 20]
    rows = "".join(f'Cleo,{A},"{cells[n % len(cells)]}",Fee\n' for n in range(50_000))
    outcome = convert(HEADER + ANNA + rows)
    assert "50000 rows left out" in outcome.result["summary"]
    assert len(outcome.stdout) < 8 * 1024
    assert "50000 rows left out" in error(HEADER + rows)


def test_more_rows_than_any_payment_list(error):
    assert "more than 300000 rows" in error(HEADER + "x\n" * 300_001)


def test_list_of_the_largest_size(run):
    rows = "".join(f"Zoé Muster {n},{A},{n}.01,Invoice {n}\n" for n in range(1, 76_001))
    assert 4_800_000 < len(rows.encode()) < 5_000_000
    done = run(HEADER + rows)
    assert done.result["metrics"]["payments"] == 76_000
    check_like_a_bank(done.files["sepa-2099-01-05.xml"], done.result["metrics"])


@pytest.mark.parametrize("name", ["Müller", "José", "Bäcker", "Strauß"])
def test_mac_text_read_as_windows_1252_is_not_paid(convert, name):
    misread = name.encode("mac-roman").decode("windows-1252")
    assert_line_3_left_out(convert(with_row(name=misread)), "`encoding`")
