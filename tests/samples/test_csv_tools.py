"""The csv-tools sample."""

import csv
import io

import pytest

CLEAN = 'date,payee,amount\n2024-01-13,"Müller, Anna",12.50\n2024-02-20,Bob,7\n'
TABLE = [["date", "payee", "amount"], ["2024-01-13", "Müller, Anna", "12.50"], ["2024-02-20", "Bob", "7"]]
SEMICOLONS = "date;payee;amount\n2024-01-13;Müller, Anna;12.50\n2024-02-20;Bob;7\n"


@pytest.fixture
def merge(run_sample):
    def run(*texts, **parameters):
        inputs = {f"{n}.csv": text.encode() if isinstance(text, str) else text for n, text in enumerate(texts, 1)}
        return run_sample("csv-tools/scripts/merge.py", parameters, inputs)

    return run


@pytest.fixture
def keep(run_sample):
    def run(text, column, test, value=None, **parameters):
        parameters |= {"column": column, "test": test} | ({} if value is None else {"value": value})
        return run_sample("csv-tools/scripts/keep_rows.py", parameters, {"1.csv": text.encode()})

    return run


def rows(run):
    assert "error" not in run.result, run.result
    (data,) = run.files.values()
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def numbered(cells):
    return "n;x\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))


def kept(run):
    return [int(row[0]) for row in rows(run)[1:]]


def test_the_example(keep, samples):
    run = keep((samples / "csv-tools/example.csv").read_text(encoding="utf-8"), "Category", "is", "travel")
    assert run.result["summary"] == "Wrote kept.csv with 3 of 5 rows. 2 did not pass the test."
    assert [row[3] for row in rows(run)] == ["amount", "84.00", "1260.50", "-42.00"]


def test_columns_are_matched_by_heading(merge):
    run = merge(CLEAN, ' AMOUNT \tDate\tPayee\n007\t2024-03-01\t"two\r\nlines, ""quoted"""\n')
    assert rows(run) == [*TABLE, ["2024-03-01", 'two\r\nlines, "quoted"', "007"]]
    assert run.result["metrics"] == {"files": 2, "rows": 3, "columns": 3}
    assert run.result["warnings"] == []


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (SEMICOLONS, None),
        (SEMICOLONS.replace(";", "\t"), None),
        ("sep=|\n" + SEMICOLONS.replace(";", " | "), None),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), None),
        (CLEAN.replace("\n", "\r"), None),
        ("\n" + CLEAN.replace("\n", "\n,,\n\n"), None),
        ("".join(f";{line};;\n" for line in SEMICOLONS.splitlines()), None),
        (CLEAN.replace("0\n", "0,\n").replace("7\n", "7,\n"), None),
        ("Payments\n" + CLEAN, "Check line 1: skipped as a title above the header."),
        ("Payments,,\nAccount,123,\n,,\n" + CLEAN, "Check lines 1, 2: skipped as a title above the header."),
        ("Payments, January\n\n" + SEMICOLONS, "Check line 1: skipped as a title above the header."),
        (CLEAN + "\ufeffDATE,Payee,amount\n", None),
    ],
)
def test_files_as_people_save_them_read_alike(merge, keep, text, warning):
    run = merge(text)
    assert rows(run) == TABLE
    assert run.result["warnings"] == ([warning] if warning else [])
    assert rows(keep(text, "amount", "greater_than", "10")) == TABLE[:2]


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("a;b\n1,5;2,5\n", [["a", "b"], ["1,5", "2,5"]]),
        ("a,b\n1,p|q|r|s\n2,t|u|v|w\n", [["a", "b"], ["1", "p|q|r|s"], ["2", "t|u|v|w"]]),
        ("name\nAnna\nBob\n", [["name"], ["Anna"], ["Bob"]]),
        ("region,2023,2024\nNorth,1,2\n", [["region", "2023", "2024"], ["North", "1", "2"]]),
        ("2024-01-13,Anna,1\n", [["2024-01-13", "Anna", "1"]]),
        (",a\n0,x\n", [["", "a"], ["0", "x"]]),
        ("a,a,\n1,2,3\n", [["a", "a", ""], ["1", "2", "3"]]),
    ],
)
def test_unusual_tables_are_read_whole(merge, text, table):
    assert rows(merge(text)) == table


@pytest.mark.parametrize(
    ("text", "parameter", "value", "header"),
    [
        ("payee;amount, net\nBob;1,5\n", "separator", "semicolon", ["payee", "amount, net"]),
        ("A, B\nC, D\nE, F\na;b;c\n1;2;3\n", "separator", "semicolon", ["a", "b", "c"]),
        ("region,1,2\nNorth,1,none\n", "header_line", 1, ["region", "1", "2"]),
        ("region,1,2\nNorth,1,2\nSouth,none,none\n", "header_line", 1, ["region", "1", "2"]),
        ("Account,Main\npayee,amount\nAnna,1\nBob,2\n", "header_line", 2, ["payee", "amount"]),
        ("Account,123\npayee,amount\nAnna,1\n", "header_line", 2, ["payee", "amount"]),
        ("amount\n1,5\n2,5\n", "header_line", 1, ["amount"]),
        ("name\nAnna\nDoe, Jo\nBob\n", "header_line", 1, ["name"]),
    ],
)
def test_a_parameter_settles_an_ambiguous_layout(merge, text, parameter, value, header):
    assert f"`{parameter}`" in merge(text).result["error"]
    assert rows(merge(text, **{parameter: value}))[0] == header


def test_files_in_different_encodings_merge_to_the_same_text(skillgate):
    skillgate("add", "sample:csv-tools")
    skillgate.approve("csv-tools")
    encodings = ["utf-8", "windows-1252", "utf-16"]
    for number, encoding in enumerate(encodings):
        (skillgate.work / f"{encoding}.csv").write_bytes(f"payee,amount\nBäckerei Müller,{number} €\n".encode(encoding))
    skillgate("run", "csv-tools/merge", "--workdir", "work", *(f"--input={encoding}.csv" for encoding in encodings))
    merged = (skillgate.work / "merged.csv").read_text(encoding="utf-8-sig").splitlines()
    assert merged == ["payee,amount", "Bäckerei Müller,0 €", "Bäckerei Müller,1 €", "Bäckerei Müller,2 €"]


def test_doubtful_rows_are_kept_with_a_warning(merge):
    run = merge(CLEAN + '2024-03-01,Cy\nTotal,,19.50\n2024-03-02,"Di,1\n2024-03-03,Ed",2\n', "date,payee,amount\n")
    assert run.result["metrics"]["rows"] == 5
    assert run.result["warnings"] == [
        "Check 1.csv line 4: fewer cells than the header, so the last ones were taken as empty.",
        "Check 1.csv line 5: looks like a totals row, but was treated like any other.",
        "Check 1.csv line 6: a quotation mark seems misplaced, so a cell may hold too much.",
        "Check 2.csv: a header but no rows.",
    ]


def test_1000_equal_files_give_a_short_result(merge):
    run = merge(*["Payments\n" + CLEAN] * 1000)
    assert rows(run) == TABLE[:1] + TABLE[1:] * 1000
    assert run.result["warnings"][1].endswith("the same rows as an earlier file, and both are kept.")
    assert len(run.stdout) < 1000


@pytest.mark.parametrize(
    ("texts", "parameters", "cause"),
    [
        ([CLEAN, "\n"], {}, "2.csv: The file is empty"),
        ([CLEAN], {"header_line": 9}, "no header in line 9"),
        ([CLEAN + "2024-03-01,Cy,12,50\n"], {}, "Line 4 has 4 cells"),
        (["name,city\nAnna,Ulm\nDoe, Jo,Bonn\n"], {}, "Line 1 or line 3 could be the header"),
        ([CLEAN + '2024-03-01,"Cy,1\n2024-03-02,Di,2\n'], {}, "quotation mark in the row at line 4"),
        ([CLEAN, "date,amount\n"], {}, "2.csv: The columns differ: it lacks the first file's column 2"),
        ([CLEAN, "date,note,payee,amount\n"], {}, "its column 2 is not in the first file"),
        (["a,a,b\n", "a,b,a\n"], {}, "share a heading"),
    ],
)
def test_bad_input_is_an_error(merge, texts, parameters, cause):
    assert cause in merge(*texts, **parameters).result["error"]


@pytest.mark.parametrize(
    ("test", "value", "expected"),
    [
        ("is", "café bar", [0, 1]),
        ("is_not", "café bar", [2, 3]),
        ("contains", "BAR", [0, 1, 2]),
        ("does_not_contain", "café", [2, 3]),
        ("is_empty", None, [3]),
        ("is_not_empty", None, [0, 1, 2]),
    ],
)
def test_text_is_compared_in_any_case_and_spacing(keep, test, value, expected):
    assert kept(keep(numbered(["Café Bar", " CAFE\u0301\u00a0 bar", "Barber", " "]), "2", test, value)) == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [("less_than", [0]), ("at_most", [0, 1]), ("equal_to", [1]), ("at_least", [1, 2]), ("greater_than", [2])],
)
def test_numbers_and_dates_are_compared_by_value(keep, test, expected):
    assert kept(keep(numbered(["9", "10.00", "100"]), "x", test, "10")) == expected
    assert kept(keep(numbered(["31.12.2023", "2024-01-02", "01.02.2024"]), "x", test, "2024-01-02")) == expected


@pytest.mark.parametrize(
    ("value", "cells"),
    [
        ("-1234.5", ["-1.234,50 €", "($1,234.50)", "1\u00a0234,5-", "\u22121'234.5", "EUR -1234.5", "-1.2345E+03"]),
        ("2024-02-13", ["13.2.24", "2/13/2024 9:30 PM", "13/02/2024", "13 Feb 2024", "2024-02-13T23:00:00Z"]),
    ],
)
def test_spellings_of_one_value(keep, value, cells):
    assert len(kept(keep(numbered(cells), "x", "equal_to", value))) == len(cells)


@pytest.mark.parametrize(
    ("cell", "parameter", "setting", "value"),
    [
        ("2.000", "decimal_mark", "dot", "2"),
        ("2.000", "decimal_mark", "comma", "2000"),
        ("01/02/2024", "date_order", "day-first", "2024-02-01"),
        ("01/02/2024", "date_order", "month-first", "2024-01-02"),
    ],
)
def test_a_parameter_settles_an_ambiguous_cell(keep, cell, parameter, setting, value):
    error = keep(numbered([cell]), "x", "equal_to", value).result["error"]
    assert "line 2" in error and f"`{parameter}`" in error
    assert kept(keep(numbered([cell]), "x", "equal_to", value, **{parameter: setting})) == [0]


def test_every_row_is_accounted_for(keep):
    run = keep(numbered(["5", "-5", "", "NaN", "1.2.3", "5²", "--5", "-", "12 34"]), "x", "at_least", "0")
    assert run.result["metrics"] == {"rows": 9, "kept": 1, "not_passed": 1, "not_tested": 7}
    assert run.result["warnings"] == ["Left out lines 4, 5, 6, 7, 8, 9, 10: the cell is empty or not a plain number."]


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        (CLEAN, ("note", "is", "x"), "the file has 3 columns"),
        ("a,A\n", ("a", "is", "x"), "Several columns"),
        (CLEAN, ("payee", "is"), "needs a `value`"),
        (CLEAN, ("payee", "is_empty", "x"), "takes no `value`"),
        (CLEAN, ("amount", "at_most", "1,5"), "must be a number"),
        (CLEAN, ("date", "at_most", "2024-02-30"), "must be a number"),
        (CLEAN, ("payee", "at_most", "5"), "No cell of column 2 is a plain number"),
    ],
)
def test_a_bad_test_is_an_error(keep, text, arguments, cause):
    assert cause in keep(text, *arguments).result["error"]


def test_no_cell_or_heading_is_in_any_result(merge, keep):
    text = "Secret title\nsecret a,secret b\nsecret,1\nsecret a,secret b\nsecret\nsecret,secret\n"
    runs = [merge(text, other) for other in (text, "secret c,secret a\n", text + "secret,2,secret\n", text + '"a\nb')]
    runs += [keep(text, column, "at_least", "0") for column in ("1", "2", "3")]
    assert ["error" in run.result for run in runs] == [False, True, True, True, True, False, True]
    assert not any("secret" in run.stdout.lower() for run in runs)


def test_other_headings_merge_by_position(merge):
    other = "Datum,Wer,Betrag\n2024-03-01,Cy,1\n"
    assert "`match_columns`" in merge(CLEAN, other).result["error"]
    assert rows(merge(CLEAN, other, match_columns="by_position")) == [*TABLE, ["2024-03-01", "Cy", "1"]]


def test_a_formula_stays_text_and_comes_back_as_it_was(merge, keep):
    cells = ["=1+2", "@SUM(A1)", "+cmd|x", "-2+3", "-1.234,50 €", "+5", "-"]
    run = merge(numbered(cells))
    assert [row[1] for row in rows(run)[1:]] == ["'=1+2", "'@SUM(A1)", "'+cmd|x", "'-2+3", *cells[4:]]
    assert rows(keep(run.files["merged.csv"].decode(), "x", "is", "=1+2"))[1:] == [["0", "'=1+2"]]


def test_no_output_is_larger_than_the_next_script_takes(run_sample, samples):
    def merged(size):
        inputs = {"1.csv": numbered(["x" * 1000] * size).encode()}
        return run_sample("csv-tools/scripts/merge.py", {}, inputs, "import outcome\noutcome.MAX_MB = 1").result

    assert merged(1000)["metrics"]["rows"] == 1000
    assert "larger than 1 MB" in merged(1100)["error"]
    assert not any("max_mb" in manifest.read_text(encoding="utf-8") for manifest in samples.glob("*/*.yaml"))


@pytest.mark.parametrize(
    ("cells", "value"),
    [(["2.000", "12,50"], "2000"), (["2,000", "1,234.5"], "2000"), (["01/02/2024", "13/02/2024"], "2024-02-01")],
)
def test_the_column_settles_an_ambiguous_cell(keep, cells, value):
    assert kept(keep(numbered(cells), "x", "equal_to", value)) == [0]


def test_three_decimals_among_cents_are_not_guessed(keep):
    assert "`decimal_mark`" in keep(numbered(["2.000", "12.50"]), "x", "equal_to", "2").result["error"]


@pytest.mark.parametrize("files", [1, 2])
def test_lines_to_skip_must_be_those_of_an_input(merge, files):
    texts = [CLEAN] * files
    assert rows(merge(*texts, skip_lines=["1.csv:2"])) == [TABLE[0], TABLE[2], *TABLE[1:] * (files - 1)]
    error = merge(*texts, skip_lines=["1.csv:2", "okafor.csv:3"]).result.get("error", "")
    assert "Entry 2 of `skip_lines` names none of the inputs" in error
    assert "okafor" not in error
