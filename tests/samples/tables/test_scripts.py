"""What each script writes, and what it tells the model."""

import re
from xml.etree import ElementTree

import openpyxl
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

PAY = "Mitarbeiter;Eintritt;Auszahlung\nIngrid Okafor;13.02.2024;4.210,50\nTomasz Bianchi;;-17,35\n"


def has_no_cell(answer):
    # The boundaries keep a run's random id from passing for an amount.
    return not re.search(r"Ingrid|Okafor|Tomasz|Bianchi|\b4[.,]?210\b|\b17[.,]35\b", answer.told)


def test_describe_gives_headings_types_and_counts(call):
    answer = call("describe", PAY)
    assert answer.result["summary"] == "t1 is 1.csv: 2 rows, 3 columns."
    assert answer.result["metrics"]["columns"]["t1"] == [
        '"Mitarbeiter" VARCHAR',
        '"Eintritt" DATE, empty in 1 row',
        '"Auszahlung" DECIMAL(18,2), negative in 1 row',
    ]
    assert answer.result["warnings"] == []


@pytest.mark.parametrize(
    ("text", "parameters"),
    [
        ("Ingrid Okafor;4.210,50\nTomasz Bianchi;17,35\n", {}),
        ("Ingrid;Okafor\nTomasz;Bianchi\n", {}),
        ("Ingrid Okafor;n/a\nTomasz Bianchi;17,35\n", {}),
        ("Ingrid Okafor;1985;2010\nTomasz Bianchi;1990;2015\n", {}),
        ("Client;Ingrid Okafor\nInvoice no;4711\nDue;17,35\n", {}),
        ("Ingrid Okafor;IBAN folgt;offen\nTomasz;DE89370400440532013000;17,35\n", {}),
        ("Employee;Ingrid Okafor;Tomasz Bianchi\nSalary;4.210,50;17,35\n", {}),
        ("Ingrid Okafor;unpaid;sick\nTomasz Bianchi;17,35;3\n", {}),
        (PAY, {"header_line": 2}),
    ],
)
def test_a_row_of_data_is_never_revealed_as_headings(call, query, text, parameters):
    described = call("describe", text, **parameters)
    assert described.result and has_no_cell(described)
    fault = query("SELECT Ingri FROM t1", text, **parameters)
    assert "not found in FROM clause" in fault.error and has_no_cell(fault)


def test_usual_headings_are_revealed_above_text_alone(call):
    answer = call("describe", "Task,Assigned To\nFiling,Ingrid Okafor\n")
    assert (answer.result["metrics"]["headings"], answer.result["warnings"]) == ({"t1": ["Task", "Assigned To"]}, [])


def test_sums_are_exact(query):
    assert query("SELECT sum(x) = 1 FROM t1", "n,x\n" + "a,0.1\n" * 10).rows[1] == ["true"]


@pytest.mark.parametrize(
    ("sql", "told"),
    [
        ("SELECT Auszalung FROM t1", 'Candidate bindings: "Auszahlung"'),
        ("SELECT Mitarbeiter, sum(Auszahlung) FROM t1", "must appear in the GROUP BY"),
        ("SELEC 1", "syntax error"),
        ("SELECT strftim(Eintritt, '%Y') FROM t1", "strftime"),
        ("SELECT Mitarbeiter::INT FROM t1", "TRY_CAST"),
        ("SELECT error(Mitarbeiter) FROM t1", "fails on the data"),
        ("SELECT 1; SELECT 2", "exactly one SELECT"),
        ("COPY t1 TO 'x.csv'", "exactly one SELECT"),
        ("FROM read_text('/etc/passwd')", "only its inputs"),
        ("FROM glob('*')", "only its inputs"),
    ],
)
def test_a_fault_in_the_query_can_be_corrected_and_quotes_no_cell(query, sql, told):
    answer = query(sql, PAY)
    assert told in answer.error
    assert has_no_cell(answer) and "<<" not in answer.told
    assert not list(answer.folder.glob("result*"))


def test_a_closing_semicolon_and_a_name_for_the_file(query):
    answer = query("SELECT count(*) AS n FROM t1; -- all", PAY, name="staff")
    assert (answer.file.name, answer.rows) == ("staff.csv", [["n"], ["2"]])


def test_formulas_stay_text_in_both_formats(query):
    text = "=Who,Zip,Day,Amount\n=1+2,01067,2024-02-13,-5.25\n@SUM(A1),80331,2024-02-14,7\n"
    written = query("FROM t1", text)
    assert [row[0] for row in written.rows] == ["'=Who", "'=1+2", "'@SUM(A1)"]
    sheet = openpyxl.load_workbook(query("FROM t1", written.file, format="xlsx").file).active
    assert [(cell.value, cell.data_type) for cell in sheet[2] if not cell.is_date] == [
        ("=1+2", "s"),
        ("01067", "s"),
        (-5.25, "n"),
    ]
    assert (sheet["A1"].data_type, str(sheet["C2"].value)) == ("s", "2024-02-13 00:00:00")


SALES = "Shop,Sales\n$5 & $6 <b>,10.50\nZoé,31.50\n"


@pytest.mark.parametrize(("kind", "shown"), [("bar", "31.50"), ("line", "Zoé"), ("pie", "75%")])
def test_a_chart_shows_the_labels_and_values(call, kind, shown):
    picture = ElementTree.parse(call("chart", SALES, kind=kind, format="svg").file)
    texts = [element.text for element in picture.iterfind(".//{*}text")]
    assert shown in texts and "Sales by Shop" in texts
    assert any(text.startswith("$5 & $6 <b>") for text in texts)


def test_a_chart_is_a_png_picture_by_default(call):
    answer = call("chart", SALES, label_column="shop", value_columns="2")
    assert Image.open(answer.file).format == "PNG" and answer.result["warnings"] == []


@pytest.mark.parametrize(
    ("text", "parameters", "cause"),
    [
        (SALES + "Zoé,1\n", {}, "same label"),
        (SALES + "Bo,-1\n", {"kind": "pie"}, "same sign"),
        (SALES, {"value_columns": "Shop"}, "Numbers are in column 2"),
        (SALES, {"label_column": "Town"}, "names no column"),
        (SALES + "".join(f"S{n},1\n" for n in range(60)), {}, "at most 60 rows"),
    ],
    ids=["repeats", "signs", "text", "missing", "long"],
)
def test_a_misleading_chart_is_refused(call, text, parameters, cause):
    assert cause in call("chart", text, **parameters).error


def test_pdf_pages_become_rows_and_those_without_text_are_named(call, query, tmp_path):
    for name, password in [("a.pdf", None), ("locked.pdf", "secret")]:
        canvas = Canvas(str(tmp_path / name), encrypt=password)
        canvas.drawString(50, 700, "Okafor; Ingrid, RE-2026-17 vom 13.02.2026")
        canvas.drawString(50, 680, "Gesamt 4.210,50 €")
        canvas.showPage()
        canvas.rect(10, 10, 50, 50)
        canvas.showPage()
        canvas.save()
    (tmp_path / "broken.pdf").write_text("no")

    answer = call("from_pdf", *(tmp_path / name for name in ["a.pdf", "locked.pdf", "broken.pdf"]))

    assert answer.rows[1:] == [
        ["a.pdf", "1", "Okafor; Ingrid, RE-2026-17 vom 13.02.2026\nGesamt 4.210,50 €"],
        ["a.pdf", "2", ""],
    ]
    assert answer.result["warnings"] == [
        "Left out locked.pdf: it has a password.",
        "Left out broken.pdf: it is damaged, or not PDF.",
        "No text in a.pdf page 2: probably a scan, which this script cannot read.",
    ]
    found = query("SELECT codes_in(text), amounts_in(text) FROM t1 WHERE page = 1", answer.file)
    assert found.rows[1] == ["[RE202617]", "[4210.50]"]


def test_the_recipe_for_invoices(query, samples):
    # An invoice's text, the bookings that concern it, and its status.
    cases = [
        ("Rechnung Nr. RE-1116 Gesamt 1.500,- €", [("EREF+RE-1116SVWZ+Danke", -1500)], "paid"),
        ("Invoice no: RE 26/0455 1 200,00 Total 2 578,11", [("Re.Nr.RE26/0455/01.12.2026", -2578.11)], "paid"),
        ("Rechnung 7001 Kunde 555 Betrag 80,00", [("Kd 555 Rechnung 6001", -80), ("Nr 70012", -80)], "not found"),
        ("Rechnung 7002 Betrag 80,00", [("7002", -80), ("Retoure 7002", 80)], "other amount"),
        ("Rechnung 7003 Betrag 80,00", [("7003", -80), ("7003", -80)], "other amount"),
        ("Rechnung 7004 Betrag 80,00", [("7004 Teil 1", -30), ("7004 Teil 2", -50)], "paid"),
        ("Quittung 7005 Betrag 80,00", [("7005", -80)], "probably paid"),
        ("", [], "unreadable"),
    ]
    pages = "file;page;text\n" + "".join(f"{n}.pdf;1;{text}\n" for n, (text, _, _) in enumerate(cases))
    export = "Date;Purpose;Amount\n" + "".join(f"2026-12-01;{a};{b}\n" for _, found, _ in cases for a, b in found)
    sql = re.search(r"```sql\n(.*?)```", (samples / "tables/SKILL.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    assert [row[-1] for row in sorted(query(sql, pages, export).rows[1:])] == [status for _, _, status in cases]
