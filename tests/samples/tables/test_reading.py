"""Files as offices have them give the right table, or a question."""

import zipfile
from datetime import date, timedelta

import duckdb
import openpyxl
import pytest

CLEAN = "Day,Who,Zip,Amount\n2024-02-01,Müller,01067,1234.50\n2024-02-13,Okafor,80331,-0.10\n"
ROWS = [
    ["Day", "Who", "Zip", "Amount"],
    ["2024-02-01", "Müller", "01067", "1234.50"],
    ["2024-02-13", "Okafor", "80331", "-0.10"],
]
SAME_TABLE = {
    "clean": CLEAN,
    "german": "Liste;;;\n;;;\n"
    "Day;Who;Zip;Amount\n01.02.24;Müller;01067;1.234,50 €\n\n13.02.24; Okafor ;80331;0,10- €\n",
    "day first": 'Day\tWho\tZip\tAmount\r01/02/2024\tMüller\t01067\t"1,234.50"\r13/02/2024\tOkafor\t80331\t(0.10)\r',
    "month first": CLEAN.replace("2024-02-01", "2/1/2024").replace("2024-02-13", "2/13/2024"),
    "labelled total": CLEAN + "Total,,,1234.40\n",
    "bare total": CLEAN + ",,,1234.40\n",
    "subtotals": CLEAN.replace("2024-02-13", ",Summe Müller,,1234.50\n2024-02-13") + ",Summe Okafor,,-0.10\n",
    "note and repeated header": CLEAN + "Day,Who,Zip,Amount\nPrinted on Monday\n",
}


@pytest.mark.parametrize("layout", SAME_TABLE)
def test_a_csv_file_as_people_save_it(query, layout):
    assert query("FROM t1", SAME_TABLE[layout]).rows == ROWS


def test_other_encodings(query, tmp_path):
    for name, encoding in [("excel.txt", "utf-16"), ("old.csv", "windows-1252")]:
        (tmp_path / name).write_bytes(CLEAN.encode(encoding))
    assert query("FROM t1 UNION ALL FROM t2", tmp_path / "excel.txt", tmp_path / "old.csv").rows == ROWS + ROWS[1:]


def test_a_workbook_with_a_title_a_total_and_more_sheets(call, query, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        [],
        ["Payments"],
        ROWS[0],
        [date(2024, 2, 1), "Müller", "01067", 1234.5],
        [date(2024, 2, 13), "Okafor", 80331, 0.2 - 0.3],
        [None, "Sum", None, 1234.4],
    ]:
        book.active.append([None, *row])
    book.create_sheet("Empty")
    sheet = book.create_sheet("Okafor")
    for row in [["Rate"], [2.125], ["0,5"]]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")

    answer = query("SELECT * REPLACE (Amount::DECIMAL(9,2) AS Amount) FROM t1", tmp_path / "book.xlsx")
    assert answer.rows == ROWS
    assert "t1 line 6: skipped as a total" in answer.told
    assert query("SELECT sum(Rate) FROM t1_2", tmp_path / "book.xlsx").rows[1] == ["2.6250"]
    described = call("describe", tmp_path / "book.xlsx")
    assert described.result["metrics"]["headings"] == {"t1": ROWS[0], "t1_2": ["Rate"]}
    assert "Okafor" not in described.told


def test_opendocument_and_parquet(query, tmp_path):
    def cell(text):
        return f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="A">{rows}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    duckdb.sql("SELECT 'Okafor' AS Who, 0.25 AS Fee").write_parquet(str(tmp_path / "fees.parquet"))
    joined = query("FROM t1 JOIN t2 USING (Who)", tmp_path / "book.ods", tmp_path / "fees.parquet")
    assert joined.rows[1:] == [[*ROWS[2], "0.25"]]


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods", "a.xls", "a.parquet"])
def test_a_damaged_file_is_named_as_such(call, tmp_path, name):
    (tmp_path / name).write_text(CLEAN)
    assert "t1: The file is damaged" in call("describe", tmp_path / name).error


@pytest.mark.parametrize(
    ("text", "parameter", "value", "expected"),
    [
        ("n;x\n1;2.000\n", "decimal_mark", "comma", "2000"),
        ("n;x\n1;01/02/2024\n", "date_order", "day-first", "2024-02-01"),
        ("n;x\nRent;5\nTotal;7\n", "totals_rows", "skip", "5"),
        ("Account;123\nn;x\nAnna;1\n", "header_line", "t1=2", "1"),
    ],
)
def test_a_doubt_is_asked_about(query, text, parameter, value, expected):
    assert f"`{parameter}`" in query("SELECT max(x) FROM t1", text).error
    assert query("SELECT max(x) FROM t1", text, **{parameter: value}).rows[1] == [expected]


def test_a_doubt_does_not_stop_a_query_of_other_columns(query):
    assert query("SELECT sum(n) FROM t1", "n;x\n1;2.000\n").rows[1] == ["1"]


def test_a_supplier_called_total_is_data(query):
    text = "Day,Who,Amount\n2024-02-01,Shop,5\n2024-02-02,Total Energies,5\n2024-02-03,TOTAL,7\n"
    assert query("SELECT sum(Amount) FROM t1", text).rows[1] == ["17"]


def test_numbers_among_text_can_be_cast(query):
    answer = query("SELECT sum(TRY_CAST(x AS DECIMAL(18,2))) FROM t1", "n;x\n1;1.234\n2;0,50\n3;offen\n")
    assert answer.rows[1] == ["1234.50"]
    assert "line 4: column 2 is text" in answer.told


def large(*odd_rows):
    """Large enough for the engine to read it itself. The odd rows are where no sample of it sees them."""
    rows = [f"{number % 28 + 1:02}.03.2024;Shop {number % 7};1.{number % 1000:03},25" for number in range(20_000)]
    return "\n".join(["Export", "Day;Who;Amount", *rows[:10_000], *odd_rows, *rows[10_000:], ""])


@pytest.mark.parametrize(
    ("odd_row", "more"),
    [
        ("", 0),
        (";;", 0),
        ("Day;Who;Amount", 0),
        ("Page 2 of 3;;", 0),
        ("01.03.2024;Endsaldo;7,00", 0),
        ("Summe;;14.997.500,00", 0),
        ("01.03.2024;Shop 0\u00a0;5,00", 5),
        ("01.03.2024; Shop 0 ;5,00", 5),
        ("1.3.24;Shop 0;5,00- €", -5),
        ("01.03.2024;Shop 0;5.5", 5.5),
        ("01.03.2024;Shop 0;0,125", 0.125),
    ],
)
def test_a_large_file_gives_the_same_as_a_small_one(query, odd_row, more):
    sql = "SELECT count(*), count(DISTINCT Who), min(Day), sum(Amount) FROM t1"
    count, suppliers, first_day, total = query(sql, large(odd_row)).rows[1]
    assert (int(count), suppliers, first_day) == (20_000 + bool(more), "7", "2024-03-01")
    assert float(total) == 29_995_000 + more


@pytest.mark.parametrize("label", ["", "Summe"])
def test_the_total_of_a_large_file_is_left_out_if_it_adds_up(query, label):
    assert query("SELECT sum(Amount) FROM t1", large() + f"{label};;29.995.000,00\n").rows[1] == ["29995000.00"]


@pytest.mark.parametrize("last_row", ["Summe;;5,00", "Razem;PLN;29.995.000,00"])
def test_a_doubtful_total_of_a_large_file_is_asked_about(query, last_row):
    assert "`totals_rows`" in query("SELECT sum(Amount) FROM t1", large() + last_row).error


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ("01.03.2024;Solde au début;500\n02.03.2024;Shop;175", "2"),
        ("01.03.2024;Shop;150\n;Übertrag;150\n02.03.2024;Shop;25", "3"),
        ("Rent;Ulm;100\nPower;Ulm;50\nPremises;;150\nPaper;Ulm;25", "4"),
    ],
)
def test_other_rows_that_sum_up_are_asked_about(query, rows, lines):
    sql, text = "SELECT sum(Amount) FROM t1", f"A;B;Amount\n{rows}"
    assert f"Line {lines} may be a total or a balance" in query(sql, text).error
    assert query(sql, text, totals_rows="skip").rows[1] == query(sql, text, skip_lines=lines).rows[1] == ["175"]


@pytest.mark.parametrize(
    "cells", [["192.168.100.101", "10.0.0.1"], ["01.10", "02.5"], ["5%", "0.05"], ["5 USD", "5 EUR"], ["x" * 3_000_000]]
)
def test_what_is_not_plainly_a_number_stays_as_written(query, cells):
    text = "n;x\n" + "".join(f"{number};{cell}\n" for number, cell in enumerate(cells))
    assert query("SELECT left(x, 20) FROM t1", text).rows[1:] == [[cell[:20]] for cell in cells]


def test_merged_labels_hours_and_errors_in_a_workbook(query, tmp_path):
    book = openpyxl.Workbook()
    rows = [["Team", "Hours", "Rate"], ["Sales", timedelta(hours=26), 5], [None, timedelta(hours=1), "#DIV/0!"]]
    for row in [[], *rows, ["Stock", timedelta(minutes=30), 7]]:
        book.active.append([None, *row])
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "book.xlsx")
    answer = query(
        "SELECT Team, sum(epoch(Hours::INTERVAL)) / 3600 FROM t1 GROUP BY 1 ORDER BY 1", tmp_path / "book.xlsx"
    )
    assert answer.rows[1:] == [["Sales", "27"], ["Stock", "0.5"]]
    assert "line 4: column 3 is text" in answer.told


def test_outline_numbers_stay_apart(query):
    text = "Account,Item,Amount\n4.1,Balance board,1.5\n4.10,Mat,2.25\n"
    assert query("SELECT Account, Amount FROM t1", text).rows[1:] == [["4.1", "1.50"], ["4.10", "2.25"]]


def test_lines_to_skip_and_header_lines_must_be_those_of_a_table(query, tmp_path):
    sql, text = "SELECT sum(x) FROM t1", "n,x\nAnna,1\nBob,2\n"
    assert query(sql, text, text, skip_lines="t1:2", header_line="t2=1").rows[1] == ["2"]
    assert query(sql, text, text, skip_lines="t2:2").rows[1] == ["3"]
    duckdb.sql("SELECT 1 AS x").write_parquet(str(tmp_path / "x.parquet"))
    for inputs, parameters, cause in [
        ([text, text], {"skip_lines": "t3:2"}, "Entry 1 of `skip_lines` names none of the inputs"),
        ([text], {"skip_lines": "1.csv:2"}, "Entry 1 of `skip_lines` names none of the inputs"),
        ([text], {"header_line": "t2=1"}, "`header_line` names a table that is not among the inputs"),
        ([tmp_path / "x.parquet"], {"skip_lines": "t1:1"}, "Parquet file has no lines"),
    ]:
        error = query(sql, *inputs, **parameters).error
        assert cause in error
        assert "<<" not in error
