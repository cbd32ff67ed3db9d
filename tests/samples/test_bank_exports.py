"""Banks' layouts, through spending-report. Each is understood or asked about, and none gives a wrong total."""

import random

import pytest

UNDERSTOOD = {
    "type column": "Date,Description,Amount,Transaction Type\n"
    "3/25/2024,Pay,1000.00,credit\n3/26/2024,Rent,900.00,debit",
    "mark without a heading": 'Buchungstag;Umsatz;" "\n04.03.2024;1.000,00;H\n05.03.2024;900,00;S',
    "dutch": "Datum;Naam;Af Bij;Bedrag (EUR)\n20240304;Werk;Bij;1000,00\n20240305;Huur;Af;900,00",
    "sign in its own column": "Dato;Tegn;Beløb\n04.03.2024;+;1000,00\n05.03.2024;-;900,00",
    "trailing signs": "Datum;Betrag\n04.03.2024;1.000,00+\n05.03.2024;900,00-",
    "marks after amounts": "Date,Amount\n2024-03-04,1000.00 CR\n2024-03-05,900.00 DR",
    "only credits marked": "Date,Amount\n2024-03-04,1000.00 CR\n2024-03-05,900.00",
    "two columns": "Date,Paid out,Paid in,Balance\n2024-03-04,,1000.00,1500.00\n2024-03-05,900.00,0.00,600.00",
    "two signed columns": "Buchungstag;Betrag;Soll;Haben\n04.03.2024;;;1.000,00\n05.03.2024;;-900,00;",
    "spending positive and marked": "Date,Amount,Type\n2024-03-04,-1000.00,Credit\n2024-03-05,900.00,Debit",
    "titles": "Umsätze;Stand: 06.03.2024\n\nSaldo;100,00;EUR\n\nBuchung;Wertstellungsdatum;Buchungstext;Saldo;Währung;"
    "Betrag;Währung\n05.03.2024;05.03.2024;Lastschrift;100,00;EUR;-900,00;EUR\n"
    "04.03.2024;04.03.2024;Gehalt;1.000,00;EUR;1.000,00;EUR",
    "unknown language": "Data;Opis;Kwota;Waluta\n2024-03-04;Pensja;1 000,00;EUR\n2024-03-05;Czynsz;-900,00;EUR",
    "no header": '"03/24/2024","1000.00","*","Pay"\n"03/25/2024","-900.00","*","Rent"',
    "gross, fee and net": 'Datum,Brutto,Entgelt,Netto\n04.03.2024,"103,00","-3,00","100,00"',
    "amount, fee and net": "Date,Amount,Fee,Net\n2024-03-04,103.00,3.00,100.00",
    "fee that the balance confirms": "Date,Amount,Fee,State,Balance\n2024-03-04,1000.00,0.00,COMPLETED,1000.00\n"
    "2024-03-05,-891.00,9.00,COMPLETED,100.00\n2024-03-06,-50.00,0.00,REVERTED,",
    "fee already in the amount": "Date,Amount,Fee,Balance\n"
    "2024-03-04,1000.00,0.00,1000.00\n2024-03-05,-900.00,9.00,100.00",
    "fee and balance under unknown headings": "Date,Amount,X,Y\n2024-03-03,5.00,0.00,5.00\n"
    "2024-03-04,995.00,0.00,1000.00\n"
    "2024-03-05,-891.00,9.00,100.00",
    "status under another heading": "Buchungstag;Betrag;Info\n05.03.24;-50,00;Umsatz vorgemerkt\n"
    "04.03.24;100,00;Umsatz gebucht",
    "balance rows": "Datum;Text;Umsatz;S/H\n01.03.2024;Anfangssaldo;500,00;H\n04.03.2024;Lohn;1.000,00;H\n"
    "05.03.2024;Miete;900,00;S\n06.03.2024;Endsaldo;600,00;H",
    "totals row": "Date,Description,Amount\n2024-03-04,Pay,1000.00\n2024-03-05,Rent,-900.00\n,Total,100.00",
    "a shop with a balance in its name": "Date,Payee,Amount,Balance\n2024-03-04,Work,1000.00,1000.00\n"
    "2024-03-05,New Balance,-900.00,100.00",
    "a section of pending rows": "Pending\nDate,Amount\n2024-03-06,-7.00\n\nPosted\nDate,Amount\n2024-03-04,100.00",
    "a note about pending rows": "Pending and future payments are not in this list\nDate,Amount\n2024-03-04,100.00",
    "pending in other cells": "Date,Post Date,Description,Amount\n2024-03-07,Pending,Shop,-7.00\n"
    "2024-03-06,,PENDING - Shop,-8.00\n2024-03-04,2024-03-04,Pending Records Ltd,100.00",
    "pending but in the balance": "Date,Amount,Status,Balance\n2024-03-03,5.00,Completed,5.00\n"
    "2024-03-04,995.00,Pending,1000.00\n2024-03-05,-900.00,Completed,100.00",
    "a memo row": "Date,Amount,Balance Impact\n2024-03-04,1000.00,Credit\n2024-03-05,-900.00,Debit\n"
    "2024-03-05,-7.00,Memo",
    "direction under a harmless heading": "Date,Amount,Details\n2024-03-04,1000,Deposit\n2024-03-05,900,Withdrawal",
    "valuta as the currency": "Bokföringsdag;Belopp;Valuta\n2024/03/04;100,00;EUR",
    "another currency beside the amount": "Date,Amount,Local amount,Local currency\n2024-03-04,100.00,110.00,USD",
    "balance as an ordinary word": "Date,Description,Amount\n2024-03-04,Balance yoga class,100.00",
    "a card's balance": "Date,Amount,Balance\n2024-03-04,1000.00,-1000.00\n2024-03-05,-900.00,-100.00",
    "a balance for each day": "Date,Amount,Balance\n2024-03-04,1000.00,1000.00\n2024-03-05,-400.00,\n"
    "2024-03-05,-500.00,100.00",
}

PAY_AND_RENT = "2024-03-04,1000.00,{}\n2024-03-05,900.00,{}"
# Each has the parameter that the question names, and an answer.
ASKED = {
    "unknown direction": (
        "Date,Amount,Suunta\n" + PAY_AND_RENT.format("Tulo", "Meno"),
        {"direction_column": "suunta", "debit_values": ["meno"]},
    ),
    "kinds of booking": (
        "Date,Amount,Type\n" + PAY_AND_RENT.format("Salary", "Standing order"),
        {"direction_column": "3", "credit_values": ["Salary"]},
    ),
    "income among the categories": (
        "Date,Amount,Category\n" + PAY_AND_RENT.format("Income", "Rent"),
        {"direction_column": "Category", "credit_values": ["Income"]},
    ),
    "unknown mark": ("Date,Amount,Debit/Credit\n" + PAY_AND_RENT.format("K", "D"), {"debit_values": ["D"]}),
    "kinds of card": (
        "Date,Amount,Card type\n2024-03-04,60.00,credit\n2024-03-05,40.00,debit",
        {"ignore_columns": ["Card type"]},
    ),
    "marks against signs": (
        "Date,Amount,Type\n2024-03-04,200.00,credit\n2024-03-05,-60.00,credit\n2024-03-06,-40.00,debit",
        {"ignore_columns": ["Type"]},
    ),
    "unknown status": (
        "Date,Amount,Status\n2024-03-04,100.00,Klar\n2024-03-05,-9.00,Reserverad",
        {"booked_values": ["klar"]},
    ),
    "unknown status under an unknown heading": (
        "Date,Amount,Stan,Balance\n2024-03-04,101.00,Gotowe,101.00\n2024-03-05,-1.00,Gotowe,100.00\n"
        "2024-03-06,-9.00,Odrzucone,",
        {"status_column": "Stan", "booked_values": ["gotowe"]},
    ),
    "fee without a balance": ("Date,Amount,Fee\n2024-03-04,1000.00,0\n2024-03-05,-891.00,9", {"fee_column": "Fee"}),
    "fee in the first row alone": (
        "Date,Amount,Fee,Balance\n2024-03-04,1009.00,9.00,1000.00\n2024-03-05,-900.00,0.00,100.00",
        {"fee_column": "Fee"},
    ),
    "net and gross": ("Datum;Netto;Brutto\n04.03.2024;84,03;100,00", {"amount_column": "3", "ignore_columns": ["2"]}),
    "two unknown columns": (
        "Pvm;Ulos;Sisään\n04.03.2024;;1000,00\n05.03.2024;900,00;",
        {"debit_column": "Ulos", "credit_column": "Sisään"},
    ),
    "a row is missing": (
        "Date,Amount,Balance\n2024-03-04,1000.00,1000.00\n2024-03-05,-900.00,50.00",
        {"ignore_columns": ["Balance"]},
    ),
    "a dated total in another language": (
        "Date,Text,Amount\n2024-03-04,Pay,1000.00\n2024-03-05,Rent,-900.00\n2024-03-31,Razem,100.00",
        {"skip_lines": ["4"]},
    ),
    "balances in another language": (
        "Date,Text,Amount\n2024-03-01,Pocatecni zustatek,50.00\n2024-03-04,Pay,1000.00\n2024-03-05,Rent,-900.00\n"
        "2024-03-31,Zustatek,150.00",
        {"skip_lines": ["2", "5"]},
    ),
    "the newest row has no balance": (
        "Date,Amount,Balance\n2024-03-06,-7.00,\n2024-03-05,-900.00,100.00\n2024-03-04,1000.00,1000.00",
        {"skip_lines": ["2"]},
    ),
    "a tick for money in": (
        "Date,Amount,Tulo\n" + PAY_AND_RENT.format("x", ""),
        {"direction_column": "Tulo", "credit_values": ["x"]},
    ),
    "a balance that rises with the debits": (
        "Date,Debit,Credit,Balance\n2024-03-04,1000.00,,1000.00\n2024-03-05,,900.00,100.00",
        {"debit_column": "Credit", "credit_column": "Debit"},
    ),
    "a lone debit column": (
        "Date,Debit,Got\n2024-03-04,,1000\n2024-03-05,900,",
        {"debit_column": "2", "credit_column": "3"},
    ),
    "a second header with other columns": (
        "Date,Debit,Credit\n2024-03-04,,100.00\nDate,Credit,Debit\n2024-03-05,,900.00",
        {"skip_lines": ["3-9999999"]},
    ),
    "a petrol station": ("Date,Text,Amount\n2024-03-04,Pay,160.00\n2024-03-05,TOTAL,-60.00", {"balance_rows": "count"}),
    "two-digit years": ("Datum;Betrag\n24-03-04;1000,00\n24-03-15;-900,00", {"date_order": "year-first"}),
}


@pytest.fixture
def report(run_sample):
    def run(*texts, **parameters):
        inputs = {f"{number}.csv": text.encode() for number, text in enumerate(texts, 1)}
        return run_sample("spending-report/scripts/report.py", {"currency": "EUR"} | parameters, inputs).result

    return run


def total(result):
    assert "error" not in result, result
    return result["metrics"]["totals"]["EUR"]


@pytest.mark.parametrize("layout", UNDERSTOOD)
def test_a_layout_is_understood(report, layout):
    assert total(report(UNDERSTOOD[layout])) == "100.00"


@pytest.mark.parametrize("layout", ASKED)
def test_a_doubt_is_asked_about_and_a_parameter_settles_it(report, layout):
    text, answer = ASKED[layout]
    assert f"`{next(iter(answer))}`" in report(text)["error"]
    assert total(report(text, **answer)) == "100.00"


def test_fees_on_amounts_without_signs_go_the_way_that_the_user_says(report):
    text = "Date,Amount,Fee\n2024-03-04,91.00,9.00"
    assert "`fees`" in report(text, fee_column="Fee")["error"]
    assert total(report(text, fee_column="Fee", fees="added")) == "100.00"


@pytest.mark.parametrize("order", ["forwards", "backwards", "shuffled"])
def test_the_balance_is_checked_in_any_order_of_rows(report, order):
    generator, balance, rows = random.Random(1), 50_000, []
    for day in range(1, 29):
        cents = generator.randint(-9000, 9000)
        balance += cents
        rows.append(f"2024-03-{day:02},{cents / 100:.2f},{balance / 100:.2f}")
    rows = {"forwards": rows, "backwards": rows[::-1], "shuffled": generator.sample(rows, len(rows))}[order]
    assert total(report("\n".join(["Date,Amount,Balance", *rows]))) == f"{(balance - 50_000) / 100:.2f}"
    without_one = [row for row in rows if not row.startswith("2024-03-10")]
    assert "do not lead to the balance" in report("\n".join(["Date,Amount,Balance", *without_one]))["error"]


def test_opening_and_closing_balance_are_compared_with_the_sum(report):
    def is_doubted(text):
        return any("closing balance" in warning for warning in report(text)["warnings"])

    assert not is_doubted(UNDERSTOOD["balance rows"])
    assert is_doubted(UNDERSTOOD["balance rows"].replace("600,00", "650,00"))


def test_a_heading_holds_for_the_files_that_have_it(report):
    text, answer = ASKED["fee without a balance"]
    assert report(UNDERSTOOD["dutch"], text)["error"].startswith("2.csv: There are more amounts in column 3.")
    assert total(report(UNDERSTOOD["dutch"], text, **answer)) == "200.00"
    assert "`category_column` names no column" in report(text, text, category_column="Topic", **answer)["error"]


def test_a_garbled_heading_does_not_turn_dollars_into_euros(report):
    result = report("Datum;Betrag;WÃ¤hrung\n13.12.2026;-10,00;EUR\n14.12.2026;-1000,00;USD")
    assert result["metrics"]["totals"] == {"EUR": "-10.00", "USD": "-1000.00"}


@pytest.mark.parametrize("place", [0, 450])
def test_one_marked_amount_counts_wherever_it_stands(report, place):
    rows = [f"2024-03-04,{number}.00" for number in range(1, 451)]
    rows.insert(place, "2024-03-05,101575.00 CR")
    assert total(report("\n".join(["Date,Amount", *rows]))) == "100.00"


def test_transactions_above_the_header_do_not_vanish(report):
    text = "2024-03-04,Rent,-900.00\nDate,Text,Amount\n2024-03-05,Pay,100.00"
    assert "Line 1 looks like a transaction" in report(text)["error"]
    assert report(text, header_line=2)["metrics"]["rows_left_out"] == 1


@pytest.mark.parametrize(
    "payee", ["Consumer Services", "Totara Ltd", "Forwarding fee", "Total Energies", "Isolde Roth"]
)
def test_a_transaction_above_the_header_is_no_total_for_a_part_of_its_text(report, payee):
    text = f"2024-03-04,{payee},-900.00\nDate,Text,Amount\n2024-03-05,Pay,100.00"
    assert "Line 1 looks like a transaction" in report(text).get("error", "")
    assert report(text, header_line=2)["metrics"]["rows_left_out"] == 1


@pytest.mark.parametrize(
    ("label", "may_be_a_payee"),
    [("Opening balance", False), ("Kontostand vom", False), ("Total", True), ("New Balance", True)],
)
def test_a_label_above_the_header_is_skipped_and_named_if_it_may_be_a_payee(report, label, may_be_a_payee):
    result = report(f"2024-03-04,{label},900.00\nDate,Text,Amount\n2024-03-05,Pay,100.00")
    assert total(result) == "100.00"
    assert any("line 1: skipped as a balance or a total" in each for each in result["warnings"]) == may_be_a_payee


@pytest.mark.parametrize(
    "text",
    [
        "Spending in March\nDate,Amount\n2024-03-04,100.00",
        "Date,Text,Amount\n2024-03-04,Isolde Roth,160.00\n2024-03-05,Solder wire,-60.00",
    ],
)
def test_a_word_inside_another_marks_nothing_as_pending_or_as_a_balance(report, text):
    assert total(report(text)) == "100.00"
