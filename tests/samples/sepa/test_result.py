"""What the model sees."""

import re

import pytest
from bank import check_like_a_bank
from payment_lists import ANNA, BERT, CLEAN, HEADER, TYPO, UNREADABLE, A


@pytest.mark.parametrize(
    "content",
    [
        f"Zebra title\n{HEADER[:-1]},Zebra\n{ANNA[:-1]},Zebra\nZebra,{TYPO},1.00,Zebra,\nZebra,{A},Zebra,,\n",
        f"Zebra,iban,amount\nZebra,{A},1.00\n",
        f"name,iban,amount,Zebra amount\nZebra,{A},1.00,2.00\n",
        f"name,iban,Zebra amount USD\nZebra,{A},1.00\n",
        f"Zebra CHF\n{CLEAN}",
        f'{HEADER}"Zebra,{A},1.00,x\n{BERT}',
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
