"""Made-up payments, and lists of them."""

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

UNREADABLE = {
    "ambiguous": ["2.000", "2,000", "€ 12.345"],
    "negative": ["-5.00", "5,00-", "\u22125", "(5.00)", "-€5", "€ -5"],
    "zero": ["0", "0,00"],
    "scientific": ["1.5E+03", "1e3"],
    "more than two decimals": ["0.125", "1234.567", "1.234,567", "19.989999"],
    "other than EUR": ["$5.00", "5,00 CHF", "usd5", "£5"],
    "leading zeros": ["0001250"],
    "limit": ["1000000000.00"],
    "missing": [""],
    "plain number": [
        "NaN",
        "١٢",
        "5²",
        "9" * 5000,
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


def with_row(name="Cleo", iban=A, amount="1.00", purpose="Fee"):
    """A good row in line 2, and the given one in line 3."""
    cells = (cell.replace('"', '""') for cell in (name, iban, amount, purpose))
    return (HEADER + ANNA).replace(",", ";") + ";".join(f'"{cell}"' for cell in cells) + "\n"


def assert_line_3_left_out(outcome, cause):
    assert [payment[:3] for payment in outcome.payments] == [BOTH[0][:3]]
    assert outcome.result["metrics"]["rows_left_out"] == 1
    assert outcome.warned("Left out line 3:", cause), outcome.warnings
