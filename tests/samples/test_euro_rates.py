"""The euro-rates sample, against a loopback stand-in for the ECB with invented rates."""

import csv
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

# The ECB's layout: newest day first, N/A for no rate, and a comma at the end of every line.
HISTORY = """\
Date,USD,JPY,GBP,CHF,RUB,
2024-04-05,1.1,165,0.85,0.99,N/A,
2024-04-02,1.1,160,0.85,0.98,N/A,
2024-03-28,1.2,162,0.85,0.95,N/A,
2024-03-04,1.1,161,0.8,0.96,N/A,
2024-03-01,1.25,163,0.86,0.97,100,
"""
HEADER = "date,amount,currency\n"


def archive(text, name="eurofxref-hist.csv"):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as opened:
        opened.writestr(name, text)
    return file.getvalue()


class Bank(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, str(self.headers)))
        if self.server.status:
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def bank():
    with HTTPServer(("127.0.0.1", 0), Bank) as server:
        server.status, server.body, server.requests = 200, archive(HISTORY), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def convert(run_sample, bank, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    prelude = (
        "import ecb\n"
        "assert ecb.URL.startswith('https://www.ecb.europa.eu/')\n"
        f"ecb.URL = ecb.URL.replace('https://www.ecb.europa.eu', 'http://127.0.0.1:{bank.server_port}')"
    )

    def run(text, **parameters):
        return run_sample("euro-rates/scripts/to_euro.py", parameters, {"trip.csv": text.encode()}, prelude)

    return run


def added(run):
    return [row[-2:] for row in csv.reader(io.StringIO(run.files["trip-eur.csv"].decode()))][1:]


def test_the_example_converts_and_feeds_the_spending_report(convert, run_sample, samples):
    run = convert((samples / "euro-rates/example.csv").read_text(encoding="utf-8"))
    assert run.result["summary"] == "Wrote trip-eur.csv with 7 rows converted, total 1790.05 EUR. 0 rows not converted."
    assert added(run) == [
        ["1", "640.00"],
        ["1.25", "1000.00"],
        ["1.25", "38.80"],  # a Saturday
        ["0.8", "31.25"],
        ["1.1", "-100.00"],
        ["0.95", "80.00"],  # Easter Monday
        ["160", "100.00"],
    ]
    report = run_sample("spending-report/scripts/report.py", {}, run.files).result
    assert (report["metrics"]["totals"], report["warnings"]) == ({"EUR": "1790.05"}, [])


def test_the_request_is_the_same_for_any_file(convert, bank):
    convert(HEADER + "2024-03-01,5,USD\n")
    convert(HEADER + "2020-01-01,7,EUR\n")
    first, second = bank.requests
    assert first == second
    assert first[0] == "/stats/eurofxref/eurofxref-hist.zip"


def test_half_a_cent_rounds_away_from_zero(convert):
    run = convert(HEADER + "2024-03-04,0.02,GBP\n2024-03-04,-0.02,GBP\n2024-03-04,-0.1,JPY\n")
    assert [euros for _, euros in added(run)] == ["0.03", "-0.03", "0.00"]


def test_rows_without_a_rate_stay_in_the_file(convert):
    rows = ["2024-04-07,11,USD", "2024-04-08,5,USD", "2024-02-29,5,USD", "2024-03-04,5,RUB", "2024-03-04,5,SECRET"]
    run = convert(HEADER + "\n".join(rows))
    assert added(run) == [["1.1", "10.00"]] + [["", ""]] * 4
    assert run.result["warnings"] == [
        "Not converted, line 3: no rate is published for that day yet; the latest is of 2024-04-05.",
        "Not converted, line 4: the rates start on 2024-03-01.",
        "Not converted, line 5: the ECB has no rate for that currency on that day.",
        "Not converted, line 6: the currency is not a known code such as EUR or USD.",
    ]


def test_a_german_file_stays_german(convert):
    run = convert("\ufeffReise\r\n\r\nDATUM;Betrag;Währung\r\n01.03.2024;1.234,50;usd\r\n")
    assert run.files["trip-eur.csv"].decode() == (
        "\ufeffDATUM;Betrag;Währung;rate;amount_eur\r\n01.03.2024;1.234,50;usd;1,25;987,60\r\n"
    )


def test_surplus_cells_do_not_land_in_the_new_columns(convert):
    run = convert("date,currency,amount\n2024-03-01,USD,5\n2024-03-01,USD,12,50\n")
    assert run.files["trip-eur.csv"].endswith(b"2024-03-01,USD,12,,,50\r\n")


@pytest.mark.parametrize(
    ("status", "body"),
    [(503, b""), (None, b""), (200, b"<html>"), (200, archive(HISTORY, "other.csv")), (200, archive("Date,USD,\n"))],
    ids=["unavailable", "hangs up", "no archive", "other member", "no days"],
)
def test_a_failed_download_names_the_host(convert, bank, status, body):
    bank.status, bank.body = status, body
    assert "www.ecb.europa.eu" in convert(HEADER + "2024-03-01,5,USD\n").result["error"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "01/03/2024,5,USD\n", "`date_order`"),
        (HEADER + "2024-03-01,none,USD\n", "line 2"),
        ("date,amount,currency,amount_eur\n", "already has"),
        ("date,amount,currency,Betrag (€)\n", "`amount_column`"),
    ],
)
def test_a_bad_file_is_refused_before_the_download(convert, bank, text, cause):
    assert cause in convert(text).result["error"]
    assert not bank.requests


def test_signs_fees_and_statuses_are_in_the_euros(convert, run_sample):
    rows = [
        "date,amount,kind,fee,status,currency,Rate",
        "2024-03-01,100.00,credit,0.00,booked,USD,1.3",
        "2024-03-01,45.00,debit,5.00,booked,USD,1.3",
        "2024-03-01,70.00,debit,0.00,declined,USD,1.3",
    ]
    assert "`fee_column`" in convert("\n".join(rows)).result["error"]
    run = convert("\n".join(rows), fee_column="fee")
    assert added(run) == [["1.25", "80.00"], ["1.25", "-40.00"], ["", ""]]
    assert run.result["metrics"]["total_eur"] == "40.00"
    report = run_sample("spending-report/scripts/report.py", {"fee_column": "fee"}, run.files).result
    assert report["metrics"]["totals"] == {"EUR": "40.00"}
