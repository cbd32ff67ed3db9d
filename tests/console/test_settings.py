"""Saving a parameter's value in the console."""

import json

import pytest
from driver import script
from playwright.sync_api import expect

ACCOUNT = "DE89370400440532013000"
ECHO = """import json, os
request = json.load(open(os.environ["CW_REQUEST"]))
print(json.dumps({"summary": "Paid from " + request["parameters"]["account"]}))
"""
PROPERTIES = {
    "account": {"type": "string", "pattern": "^[A-Z]{2}[0-9]+$"},
    "tags": {"type": "array", "items": {"type": "string"}},
    "loud": {"type": "boolean"},
}


@pytest.fixture(autouse=True)
def settings_page(console):
    payer = script(parameters={"properties": PROPERTIES, "required": ["account"]})
    console.install(scripts=[payer], code=ECHO, approved=True)
    console.open("skills/greeter")
    console.follow("Settings")


def saved(console):
    return {one["name"]: one["value"] for one in json.loads(console.skillgate("settings", "--json"))}


def test_a_saved_value_leaves_the_form_until_it_is_unset(console, page):
    console.field("account").fill(ACCOUNT)
    console.press("Save account")
    expect(console.field("account")).to_have_value(ACCOUNT)
    console.follow("Back to greeter")
    assert f'account = "{ACCOUNT}"' in console.text()

    console.follow("Try it")
    expect(console.field("tags")).to_be_visible()
    expect(console.field("account")).to_have_count(0)
    console.press("Run in the sandbox")
    expect(page.locator("#original")).to_contain_text(f"Paid from {ACCOUNT}")
    expect(page.locator("#for-model")).to_contain_text("Paid from <<")

    console.follow("settings")
    console.press("Unset account")
    assert saved(console) == {}
    console.open("skills/greeter/try/hello")
    expect(console.field("account")).to_be_visible()


def test_values_get_their_types_and_a_wrong_one_is_refused(console, page):
    console.field("tags").fill("<b>one</b>\ntwo")
    console.press("Save tags")
    console.field("loud").select_option("false")
    console.press("Save loud")
    console.field("account").fill("none")
    page.get_by_role("button", name="Save account").click()
    expect(console.alert).to_contain_text("does not match")
    console.open("skills/greeter/settings")
    expect(console.field("tags")).to_have_value("<b>one</b>\ntwo")
    assert saved(console) == {"tags": ["<b>one</b>", "two"], "loud": False}


def test_a_value_that_an_update_has_no_place_for_can_be_unset(console):
    console.skillgate("set", "greeter/hello", f"account={ACCOUNT}")
    console.install(approved=True)
    console.open("skills/greeter")
    assert "does not fit this version" in console.text()
    console.follow("Change what is saved")
    expect(console.alert).to_contain_text("no such parameter")
    console.press("Unset account")
    assert saved(console) == {}


def test_a_form_for_an_earlier_version_saves_nothing(console):
    console.field("account").fill(ACCOUNT)
    console.installed("main.py").write_text(f"{ECHO}# Edited meanwhile.\n")
    console.press_in_vain("Save account", "changed")
    assert saved(console) == {}
