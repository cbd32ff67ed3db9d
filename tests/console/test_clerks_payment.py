"""A clerk's mistakes with the payment sample are put right on the page, in words for a person."""

import re

import pytest
from driver import upload
from playwright.sync_api import expect

FOR_A_MODEL = re.compile(r"[Tt]he user|call again|skillgate \w|--\w|\[0-9\]|\bout:")
HEADER, IBAN = "name;iban;amount\n", "DE02120300000000202051"


@pytest.fixture(autouse=True)
def form(console):
    console.skillgate("add", "sample:sepa-transfers")
    console.skillgate.approve("sepa-transfers")
    console.open("skills/sepa-transfers/try/sepa_from_csv")
    console.field("execution_date").fill("2099-01-05")
    console.field("debtor_name").fill("Example Ltd")
    console.field("debtor_account").fill("DE89370400440532013000")


def bank_file(console):
    [path] = console.output.iterdir()
    return path.read_text(encoding="utf-8")


def test_a_wrong_date_and_an_unclear_amount(console, page):
    expect(page.locator("form")).not_to_contain_text(FOR_A_MODEL)
    expect(console.field("decimal_mark")).to_be_hidden()
    console.field("inputs").set_input_files(upload("pay.csv", f"{HEADER}A;{IBAN};2.000\nB;DE00;1.000\n".encode()))
    console.field("execution_date").fill("05.01.2099")
    console.press_in_vain("Run", "YYYY-MM-DD")
    expect(console.alert).not_to_contain_text(FOR_A_MODEL)

    console.field("execution_date").fill("2099-01-05")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#outcome")).to_have_text("The run failed")
    expect(page.locator("#result")).not_to_contain_text(FOR_A_MODEL)

    console.field("decimal_mark").select_option("comma")
    console.press("Run")
    expect(page.locator("#result")).to_contain_text("will not be paid")
    expect(page.locator("#result")).not_to_contain_text(FOR_A_MODEL)
    assert "<CtrlSum>2000.00<" in bank_file(console)
    expect(console.field("decimal_mark")).to_be_visible()


def test_the_encoding_can_be_chosen(console, page):
    console.field("inputs").set_input_files(upload("pay.csv", f"{HEADER}Müller;{IBAN};5\n".encode("mac_roman")))
    page.get_by_text("More options").click()
    page.locator("[name=encoding]").select_option("macintosh")
    console.press("Run")
    assert "<Nm>Mueller<" in bank_file(console)
    expect(page.locator("#result")).not_to_contain_text("guessed")
