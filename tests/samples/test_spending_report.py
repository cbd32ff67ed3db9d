"""The spending-report sample, and through it the reader that it shares with euro-rates."""

import io
import zipfile

import openpyxl
import pytest

HEADER = "date,amount,currency,category\n"


@pytest.fixture
def report(run_sample):
    def run(*texts, **parameters):
        inputs = {f"{n}.csv": text.encode() if isinstance(text, str) else text for n, text in enumerate(texts, 1)}
        return run_sample("spending-report/scripts/report.py", parameters, inputs)

    return run


def book(run):
    return openpyxl.load_workbook(io.BytesIO(run.files["spending-report.xlsx"]))


def rows(run, sheet):
    return list(book(run)[sheet].values)[1:]


def test_the_example(report, samples):
    run = report((samples / "spending-report/example.csv").read_bytes())
    assert run.result["metrics"] == {"rows": 10, "rows_left_out": 1, "totals": {"EUR": "3866.57"}}
    assert rows(run, "By category EUR") == [
        ("Housing", 3, 3450, 0, 3450),
        ("Groceries", 4, 305.57, 0, 305.57),
        ("Leisure", 2, 124, -62, 62),
        ("Transport", 1, 49, 0, 49),
        ("Total", 10, 3928.57, -62, 3866.57),
    ]
    assert [row[-1] for row in rows(run, "By month EUR")] == [1313.55, 1300.72, 1252.3, 3866.57]
    assert rows(run, "Left out") == [
        ("1.csv", 11, "not booked yet; `pending_rows` can count it", "2024-03-16,Bicycle repair,Transport,pending,EUR")
    ]
    with zipfile.ZipFile(io.BytesIO(run.files["spending-report.xlsx"])) as parts:
        assert b"'By category EUR'!$E$2:$E$5" in parts.read("xl/charts/chart1.xml")
        assert b"'By month EUR'!$C$2:$C$4" in parts.read("xl/charts/chart2.xml")


def test_files_as_people_save_them_read_alike(report):
    files = [
        HEADER + "2024-02-13,-1234.50,EUR,Food\n",
        "\ufeffKonto;1\r\n\r\nKATEGORIE;Buchungstag;Valuta;Betrag;Währung\r\n;;;;\r\nfood;13.02.24;;-1.234,50;€\r\n",
        'Date\tAmount\tCategory\r02/13/2024 9:30 PM\t"(€1,234.50)"\t Food \r',
        "sep=|\nDatum|Betrag (€)|Kategorie\n13. Februar 2024|1 234,5-|Food|\n",
        'Datum;Umsatz in EUR;Soll/Haben;Kategorie;Text\n13/2/2024;1\'234.50;S;Food;"two\nlines"\n',
        HEADER + '"Feb 13, 2024",\u2212\uff11234.5 EUR,eur.,Food\n' + HEADER,
    ]
    run = report(*files)
    assert run.result["warnings"] == []
    assert rows(run, "By category EUR")[0] == ("Food", 6, 0, -7407, -7407)
    assert rows(run, "By month EUR")[0][:2] == ("2024-02", 6)


@pytest.mark.parametrize(
    ("row", "parameter", "value", "month", "total"),
    [
        ("01/02/2024,5,USD", "date_order", "day-first", "2024-02", 5),
        ("01/02/2024,5,USD", "date_order", "month-first", "2024-01", 5),
        ("2024-01-01,2.000,USD", "decimal_mark", "comma", "2024-01", 2000),
        ("2024-01-01,2.000,USD", "decimal_mark", "dot", "2024-01", 2),
        ("2024-01-01,$5,", "currency", "usd", "2024-01", 5),
    ],
)
def test_a_parameter_settles_what_is_ambiguous(report, row, parameter, value, month, total):
    error = report(f"{HEADER}\n{row}").result["error"]
    assert error.startswith("In line 3,")
    assert f"`{parameter}`" in error
    assert rows(report(HEADER + row, **{parameter: value}), "By month USD")[0] == (month, 1, total, 0, total)


def test_currencies_stay_apart_unless_amount_eur_is_filled(report):
    run = report("date,amount,currency,amount_eur\n2024-01-01,5,USD,0.10\n2024-03-01,7,GBP,0.20\n2024-01-01,9,USD,\n")
    assert run.result["metrics"]["totals"] == {"EUR": "0.30", "USD": "9.00"}
    assert any("line 4: `amount_eur` is empty" in warning for warning in run.result["warnings"])
    assert [row[:2] for row in rows(run, "By month EUR")[:3]] == [("2024-01", 1), ("2024-02", 0), ("2024-03", 1)]


def test_cells_stay_text_and_out_of_the_result(report):
    texts = ["=SECRET()", "{=SECRET()}", "https://secret.example", "<r>secret & co</r>"]
    run = report(HEADER + "".join(f"2024-01-01,1,EUR,{text}\n{text},1,EUR,x\n" for text in texts))
    assert "secret" not in run.stdout.lower()
    assert {row[0].strip() for row in rows(run, "By category EUR")} == {*texts, "Total"}
    cells = [cell for sheet in book(run) for row in sheet for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


def test_doubtful_rows_are_left_out(report):
    amounts = ["", "1e3", "NaN", "1.2.3", "--5", "5€50", "£5", "$5", "9" * 14, "12,50"]
    bad = [f"2024-01-01,{amount},EUR,x" for amount in amounts] + ["2024-02-30,5,EUR,x", "2024-01-01,5,,x", ",5,EUR,x"]
    run = report(HEADER + "\n".join(["2024-01-01,5,EUR,x", *bad]))
    assert run.result["metrics"] == {"rows": 1, "rows_left_out": len(bad), "totals": {"EUR": "5.00"}}
    assert [row[3] for row in rows(run, "Left out")] == bad


def test_200_overlapping_files_give_a_short_result(report):
    run = report(*[HEADER + "2024-01-01,0.10,EUR,x\nnever,1,EUR,x\n"] * 200)
    assert run.result["metrics"] == {"rows": 200, "rows_left_out": 200, "totals": {"EUR": "20.00"}}
    assert "the same row is in an earlier file" in run.result["warnings"][1]


@pytest.mark.parametrize(
    ("text", "parameters", "cause"),
    [
        ("", {}, "empty"),
        (HEADER, {}, "no row that could be counted"),
        (HEADER + "45292,5,EUR,x\n", {}, "day number"),
        (HEADER + "2024-01-01,1.2E+03,EUR,x\n", {}, "scientific"),
        ("date,currency,amount,note\n2024-01-01,EUR,12,50,\n", {}, "line up"),
        ("date,amount,Amount\n", {}, "`amount_column`"),
        (HEADER + '2024-01-01,5,EUR,"x\n2024-01-02,6,EUR,y\n', {}, "quotation mark in the row at line 2"),
        (HEADER + "02/13/2024,5,EUR,x\n", {"date_order": "day-first"}, "contradicts"),
    ],
)
def test_bad_input_is_an_error(report, text, parameters, cause):
    assert cause in report(text, **parameters).result["error"]
