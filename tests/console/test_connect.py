"""Connecting an assistant."""

import json

import pytest
from playwright.sync_api import expect


@pytest.fixture
def settings(user):
    (user / ".gemini").mkdir()
    return user / ".gemini/settings.json"


def fill_in(console, folder):
    console.open("connect")
    console.page.get_by_label("Gemini CLI").check()
    console.page.get_by_label("Working folder").fill(str(folder))


def servers(settings):
    return json.loads(settings.read_text())["mcpServers"]


def test_the_other_settings_stay_and_so_does_the_form_after_a_mistake(console, page, user, settings):
    others = {"other": {"command": "other"}}
    settings.write_text(json.dumps({"mcpServers": others}))
    for wrong in [user / "absent", "."]:
        fill_in(console, wrong)
        console.press_in_vain("Connect", "There is no folder")
        expect(page.get_by_label("Working folder")).to_have_value(str(wrong))
        assert servers(settings) == others
    page.get_by_label("Working folder").fill(str(console.skillgate.work))
    console.press("Connect")
    assert servers(settings)["other"] == others["other"]
    assert str(console.skillgate.work) in servers(settings)["skillgate"]["args"]
    expect(page.locator("label", has_text="set up")).to_contain_text("Gemini CLI")


def test_an_entry_keeps_its_options_unless_the_person_drops_them(console, page, settings):
    options = ["--skill", "payroll", "--skill=tables", "--always-confirm", "--compact"]
    options += ["--output-dir", "/reports", "--kb", "hr=/staff"]
    entry = {"command": "old", "args": ["serve", "--workdir", "/earlier", *options]}
    settings.write_text(json.dumps({"mcpServers": {"skillgate": entry}}))
    fill_in(console, console.skillgate.work)
    console.press("Connect")
    expect(console.status).to_contain_text("It still serves only payroll, tables. It still asks before every run.")
    expect(console.status).to_contain_text("delivered to /reports. Scripts can still be given the files in /staff.")
    arguments = servers(settings)["skillgate"]["args"]
    assert arguments[-len(options) :] == options
    assert "/earlier" not in arguments

    fill_in(console, console.skillgate.work)
    page.get_by_label("Drop the options").check()
    console.press("Connect")
    assert servers(settings)["skillgate"]["args"] == arguments[: -len(options)]


@pytest.mark.parametrize(
    ("keys", "standing"),
    [
        ({"disabled": True, "command": "/gone/skillgate"}, "turned off"),
        ({"command": "/gone/skillgate"}, "its program is missing"),
        ({"args": ["serve", "--home", "/"]}, "set up for other skills than these"),
        ({"args": ["--home", "/", "serve"]}, "set up for other skills than these"),
        ({"args": ["serve"], "env": {"SKILLGATE_HOME": "/"}}, "set up for other skills than these"),
    ],
)
def test_an_entry_that_cannot_work_says_so_until_it_is_mended(console, page, settings, keys, standing):
    settings.write_text(json.dumps({"mcpServers": {"skillgate": {"command": str(console.skillgate.program), **keys}}}))
    fill_in(console, console.skillgate.work)
    expect(page.locator(".choice .badge")).to_have_text(standing)
    console.press("Connect")
    expect(page.locator(".choice .badge")).to_have_text("set up")
