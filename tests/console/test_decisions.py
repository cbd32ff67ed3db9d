"""A button does what the page says, or says that it did nothing."""

import json
import sys

import pytest
from driver import CODE, script
from playwright.sync_api import expect

SECOND, THIRD = CODE.replace("Hello.", "Second."), CODE.replace("Hello.", "Third.")
WITH_WORD = [script(parameters={"properties": {"word": {"type": "string"}}})]


def log_of(console):
    return json.loads(console.skillgate("log", "--json"))


def assert_does_nothing(console, button):
    before = log_of(console)
    console.page.get_by_role("button", name=button).click()
    expect(console.alert).to_contain_text("nothing was done")
    assert log_of(console) == before


def test_roll_back_in_a_stale_tab(console):
    console.install(approved=True)
    console.install(code=SECOND)
    console.open("skills/greeter")
    console.skillgate("rollback", "greeter")
    assert_does_nothing(console, "Roll back")

    console.install(code=SECOND)
    console.open("skills/greeter")
    console.install(code=THIRD)
    assert_does_nothing(console, "Roll back")


def test_roll_back_to_another_target_than_was_shown(console):
    console.install(approved=True)
    console.install(code=THIRD)
    console.open("skills/greeter")
    console.install(code=SECOND, approved=True)
    console.install(code=THIRD)
    assert_does_nothing(console, "Roll back")
    console.open("skills/greeter")
    console.press("Roll back")
    assert console.installed("main.py").read_text() == SECOND


@pytest.mark.parametrize("button", ["Revoke", "Disable"])
def test_what_was_done_elsewhere_is_not_claimed(console, button):
    console.install(approved=True)
    console.open("skills/greeter")
    console.skillgate(button.lower(), "greeter")
    assert_does_nothing(console, button)


@pytest.mark.parametrize(("place", "button"), [("", "Enable"), ("", "Rebuild"), ("/remove", "Remove")])
def test_a_button_is_for_the_version_that_was_shown(console, place, button):
    console.install(approved=True)
    console.skillgate("disable", "greeter")
    console.open(f"skills/greeter{place}")
    console.install(code=SECOND, approved=True)
    assert_does_nothing(console, button)


@pytest.mark.parametrize("button", ["Save word", "Unset word"])
def test_a_setting_that_was_never_shown_stays(console, button):
    console.install(scripts=WITH_WORD)
    console.skillgate("set", "greeter/hello", "word=first")
    console.open("skills/greeter/settings")
    console.skillgate("set", "greeter/hello", "word=second")
    assert_does_nothing(console, button)


def test_unticking_an_approved_script_revokes_it(console, page):
    console.install(scripts=[script(), script("other")], approved=True)
    console.open("skills/greeter")
    for name, other in [("hello", "approved"), ("other", "not_approved")]:
        page.get_by_role("checkbox", name=name).uncheck()
        console.press("Approve")
        expect(console.status.filter(has_text=f"Revoked {name}.")).to_be_visible()
        assert console.statuses() == {"hello": "not_approved", "other": other}


def test_the_whole_page_follows_a_build(console, page, user):
    # The first Python on PATH, which does not answer while `hold` exists.
    hold, python = user / "hold", user / "bin/python3"
    wait = f"for _ in $(seq 600); do [ -e '{hold}' ] || break; sleep 0.1; done"
    python.write_text(f"#!/bin/sh\n{wait}\nexec '{sys.executable}' \"$@\"\n")
    python.chmod(0o755)
    console.install(scripts=[script(), script("other")], approved=True)
    console.open("skills/greeter")
    hold.touch()
    console.press("Rebuild")
    expect(page.get_by_text("is being built")).to_have_count(2)
    the_list = page.context.new_page()
    the_list.goto(console.address)
    expect(the_list.locator(".facts .badge")).to_have_text("building")

    hold.unlink()
    expect(page.locator("#environment .badge")).to_have_text("ready")
    assert "is being built" not in console.text()
    expect(the_list.locator(".facts .badge")).to_have_text("ready")


def test_declining_an_update_brings_the_approved_version_back(console, page):
    console.install(approved=True)
    console.open("skills/greeter")
    expect(page.get_by_role("link", name="Decline")).to_have_count(0)
    console.install(code=SECOND)
    declined = console.skillgate.digest("greeter")
    page.reload()
    console.follow("Decline")
    console.press("Decline and go back")
    assert console.statuses() == {"hello": "approved"}
    assert (console.skillgate.home / "versions" / declined / "main.py").read_text() == SECOND
    assert [entry["digest"] for entry in log_of(console) if entry["action"] == "decline"] == [declined]


def test_declining_a_new_skill_removes_it_unless_it_was_approved_meanwhile(console):
    console.install()
    console.install("other")
    declined = console.skillgate.digest("greeter")
    console.open("skills/other/decline")
    console.skillgate.approve("other")
    assert_does_nothing(console, "Decline and remove")

    console.open("skills/greeter/decline")
    console.press("Decline and remove")
    assert console.names() == ["other"]
    assert (console.skillgate.home / "versions" / declined / "main.py").read_text() == CODE


def test_removal_says_what_goes_and_waits(console, page):
    console.install(scripts=WITH_WORD, approved=True)
    console.skillgate("set", "greeter/hello", "word=first")
    console.open("skills/greeter")
    console.follow("Remove")
    expect(page.locator("section", has_text="What goes")).to_contain_text("word of hello")
    assert console.names() == ["greeter"]
    console.press("Remove greeter")
    expect(console.status).to_contain_text("Removed greeter")
    assert console.names() == []
