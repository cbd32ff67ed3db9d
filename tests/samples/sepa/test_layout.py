"""Separators, headers and rows as people save them."""

import pytest
from payment_lists import ANNA, BERT, BOTH, CLEAN, DEBTOR, HEADER, TYPO, A, B, assert_line_3_left_out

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
        ("name,debtor IBAN,amount,purpose", "whether column 2 is the iban"),
        ("name,iban,Auszahlung,purpose", "`amount_column`"),
        ("name,iban,amount,Mandatsreferenz", "money to collect"),
    ],
)
def test_unclear_header_stops_the_run(error, header, cause):
    assert cause in error(f"{header}\n{ANNA}")


@pytest.mark.parametrize(
    ("heading", "cause"),
    [("Status", "status in column 5"), ("Payment date", "dates in column 5"), ("Reference", "empty from column 5")],
)
def test_ignored_column_that_may_matter_warns(convert, heading, cause):
    outcome = convert(CLEAN.replace("\n", ",x\n").replace("purpose,x", f"purpose,{heading}"))
    assert outcome.payments == BOTH
    assert outcome.warned("The", cause)


def test_unknown_purpose_column_is_not_sent_to_the_payee(convert):
    outcome = convert(CLEAN.replace("purpose", "Internal note"))
    assert outcome.texts("Ustrd") == []
    assert outcome.warned("No column", "`purpose_column`")


PAYROLL = f"Löhne;;;;\n;;;;\nNr.;Wer;Wohin;Brutto;Netto;Text\n1;Anna;{A};20,00;12,50;Rent\n2;Bert;{B};9,00;7,25;Books\n"


@pytest.mark.parametrize("names", [("wer", "WOHIN", "Netto", "Text"), ("2", "3", "5", "6")])
def test_the_call_names_the_columns(convert, error, names):
    asked = error(PAYROLL)
    assert "`name_column` and `iban_column` and `amount_column`" in asked and "columns 4, 5" in asked
    named = {f"{role}_column": name for role, name in zip(("name", "iban", "amount", "purpose"), names)}
    outcome = convert(PAYROLL + ";Summe;;29,00;19,75;\n", **named)
    assert outcome.payments == BOTH
    assert outcome.warned("Check line 6:", "totals row, which matches")
    assert "`amount_column` names no column" in error(PAYROLL, **named | {"amount_column": "Betrag"})


def test_a_list_without_a_header(convert):
    assert (
        convert(ANNA + BERT, name_column="1", iban_column="2", amount_column="3", purpose_column="4").payments == BOTH
    )


@pytest.mark.parametrize("heading", ["amount (cents)", "Betrag T€", "amount_usd", "Amount (£)"])
def test_naming_a_column_does_not_make_it_euros(convert, error, heading):
    content = f"name,iban,{heading},purpose\n{ANNA}"
    assert "`amount_column`" in error(content)
    assert "other than EUR" in error(content, amount_column="3")
    assert convert(content, amount_column="3", amounts_are_euros=True).payments == BOTH[:1]


def test_a_mandate_column_can_be_ignored(convert):
    assert len(convert(CLEAN.replace("purpose", "Mandat"), ignore_columns=["mandat"]).payments) == 2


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


def test_a_second_header_with_unknown_headings_swapped(convert, error):
    content = f"Saaja;Tili;Maksu;Vero\nAnna;{A};100,00;24,00\nSaaja;Tili;Vero;Maksu\nBert;{B};48,00;200,00\n"
    named = {"name_column": "1", "iban_column": "2", "amount_column": "Maksu"}
    assert "Line 3 is a second header" in error(content, **named)
    assert convert(content, **named, skip_lines=["3-9999999"]).texts("InstdAmt") == ["100.00"]
    assert convert(content, **named, header_line=3).texts("InstdAmt") == ["200.00"]


@pytest.mark.parametrize(("column", "paid"), [("Firma", "Beispiel GmbH"), ("Nachname", "Anna Muster")])
def test_a_first_name_goes_only_before_a_surname(convert, column, paid):
    content = f"Vorname;Nachname;Firma;iban;amount\nAnna;Muster;Beispiel GmbH;{A};5\n"
    assert convert(content, name_column=column).payments[0][0] == paid
