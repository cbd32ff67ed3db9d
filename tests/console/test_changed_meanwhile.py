"""A skill that changes between display and click. Each act then works from a fresh page."""

import json

from driver import CODE
from playwright.sync_api import expect

OTHER = CODE.replace("Hello.", "Swapped.")


def test_approve(console):
    console.install()
    console.open("skills/greeter")
    console.installed("main.py").write_text(OTHER)
    console.press_in_vain("Approve", "has changed since")
    assert console.statuses() == {"hello": "not_approved"}

    console.press("Show it as it is now")
    expect(console.file("main.py")).to_contain_text("Swapped.")
    console.press("Approve")
    assert console.statuses() == {"hello": "approved"}


def test_approve_does_not_undo_a_later_revocation(console, page):
    console.install(approved=True)
    console.open("skills/greeter")
    page.get_by_label("Run without confirmation").check()
    console.skillgate("revoke", "greeter")
    console.press_in_vain("Approve", "has changed since")
    assert console.statuses() == {"hello": "not_approved"}

    console.press("Show it as it is now")
    page.get_by_role("checkbox", name="hello").check()
    console.press("Approve")
    assert console.statuses() == {"hello": "approved"}


def test_try_even_if_the_new_version_is_approved(console, page):
    console.install(approved=True)
    console.open("skills/greeter/try/hello")
    console.install(code=OTHER, approved=True)
    console.press_in_vain("Run", "has changed since")
    assert list(console.skillgate.home.glob("logs/*")) == []

    console.press("Show it as it is now")
    console.press("Run")
    expect(page.locator("#for-model")).to_contain_text("Swapped.")


def test_try_after_an_edit(console):
    console.install(approved=True)
    console.open("skills/greeter/try/hello")
    console.installed("main.py").write_text(OTHER)
    console.press_in_vain("Run", "has changed since")
    assert list(console.skillgate.home.glob("logs/*")) == []
    [refusal] = json.loads(console.skillgate("log", "--json", "-n", "1"))
    assert (refusal["action"], refusal["via"], refusal["note"]) == ("refuse", "console", "changed")


def test_hints(console, page):
    def swap(route):
        console.installed("main.py").write_text(OTHER)
        route.continue_()

    console.install()
    page.route("**/hints?*", swap)
    console.open("skills/greeter")
    expect(page.locator("#hints")).to_contain_text("No hints could be made")
