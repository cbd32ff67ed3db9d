"""Giving a credential, and resetting a skill's state."""

import json

from driver import script
from playwright.sync_api import expect

KEY = "key-5f2a9c7e11"
COUNTER = """import json, pathlib
count = pathlib.Path.home() / "count.txt"
count.write_text((count.read_text() if count.exists() else "") + "x")
print(json.dumps({"summary": "Counted."}))
"""


def install_for(console, host):
    online = script(network=f"allowlist:{host}", credentials=[{"env": "CRM_TOKEN", "host": host}])
    console.install(scripts=[online], approved=True)


def status(console):
    [credential] = json.loads(console.skillgate("credential", "--json"))
    return credential["status"]


def test_a_script_links_to_its_credential_which_is_never_shown(console, page):
    install_for(console, "crm.example")
    console.open("skills/greeter")
    console.follow("Give the credential")
    field = page.locator("input[type=password]")
    field.fill(KEY)
    console.press("Save CRM_TOKEN")
    assert status(console) == "given"
    expect(field).to_have_value("")
    assert KEY not in page.content() + page.url + console.skillgate("log", "--json")
    console.follow("Back to greeter")
    expect(page.get_by_text("It cannot run now")).to_have_count(0)

    console.follow("Settings")
    console.press("Delete CRM_TOKEN")
    assert status(console) == "missing"


def test_a_value_is_not_saved_for_a_host_that_was_not_shown(console, page):
    install_for(console, "crm.example")
    console.open("skills/greeter/settings")
    install_for(console, "other.example")
    page.locator("input[type=password]").fill(KEY)
    page.get_by_role("button", name="Save CRM_TOKEN").click()
    expect(console.alert).to_contain_text("has changed since")
    assert status(console) == "missing"


def test_the_state_is_shown_and_set_aside(console, page):
    console.install(scripts=[script(state=True)], code=COUNTER, approved=True)
    console.open("skills/greeter/try/hello")
    console.press("Run")
    console.open("skills/greeter/settings")
    expect(page.get_by_role("listitem")).to_contain_text("count.txt")
    console.press("Reset the state")
    expect(page.get_by_text("There is none at present")).to_be_visible()
    [aside] = (console.skillgate.home / "state/greeter").glob("aside-*")
    assert (aside / "count.txt").read_text() == "x"
