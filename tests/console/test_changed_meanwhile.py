"""A skill that changes between display and click. Each act then works from a fresh page."""

import json

from driver import CODE, upload
from playwright.sync_api import expect

OTHER = CODE.replace("Hello.", "Swapped.")


def test_approve(console):
    console.install()
    console.open("skills/greeter")
    console.installed("main.py").write_text(OTHER)
    console.press("Approve")
    expect(console.alert).to_contain_text("has changed since")
    assert console.statuses() == {"hello": "not_approved"}

    expect(console.file("main.py")).to_contain_text("Swapped.")
    console.press("Approve")
    assert console.statuses() == {"hello": "approved"}


def test_try_even_if_the_new_version_is_approved(console, page):
    console.install(approved=True)
    console.open("skills/greeter/try/hello")
    console.install(code=OTHER, approved=True)
    console.press("Run")
    expect(console.alert).to_contain_text("has changed since")
    assert list(console.skillgate.home.glob("logs/*")) == []

    console.follow("Try it")
    console.press("Run")
    expect(page.locator("#for-model")).to_contain_text("Swapped.")


def test_try_after_an_edit(console):
    console.install(approved=True)
    console.open("skills/greeter/try/hello")
    console.installed("main.py").write_text(OTHER)
    console.press("Run")
    expect(console.alert).to_be_visible()
    expect(console.standing).to_have_text("changed")
    assert list(console.skillgate.home.glob("logs/*")) == []
    [refusal] = json.loads(console.skillgate("log", "--json", "-n", "1"))
    assert (refusal["action"], refusal["via"], refusal["note"]) == ("refuse", "console", "changed")


def test_save(console, page):
    console.install()
    console.open("skills/greeter/edit?path=main.py")
    editor, mine = page.get_by_role("textbox", name="main.py"), "\n# </textarea> mine\n"
    editor.fill(mine)
    console.installed("main.py").write_text(OTHER)
    console.press("Save")
    expect(console.alert).to_contain_text("changed")
    assert console.installed("main.py").read_text() == OTHER
    expect(page.get_by_label("Your text, which was not saved")).to_have_value(mine)
    expect(editor).to_have_value(OTHER)

    editor.fill(mine)
    console.press("Save")
    assert console.installed("main.py").read_text() == mine


def test_attach(console, page):
    def attach():
        page.locator("[name=files]").set_input_files(upload("notes.txt", b"notes"))
        console.press("Attach")

    console.install()
    console.open("skills/greeter/edit")
    console.installed("main.py").write_text(OTHER)
    attach()
    expect(console.alert).to_contain_text("has changed since")
    assert not console.installed("references").exists()

    console.open("skills/greeter/edit")
    attach()
    assert console.installed("references/notes.txt").read_text() == "notes"
    assert console.installed("main.py").read_text() == OTHER
