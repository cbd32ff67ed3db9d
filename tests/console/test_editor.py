"""Creating and editing a skill."""

import re

from driver import skill, upload
from playwright.sync_api import expect


def create(console, name):
    console.open("new")
    console.page.get_by_label("Name").fill(name)
    console.press("Create")


def test_a_new_skill_can_be_approved_and_run(console, page):
    create(console, "counter")
    expect(page.locator("#verdict .badge")).to_have_text("valid")
    assert console.statuses() == {"count_words": "not_approved"}
    console.follow("Back to the review")
    console.press("Approve")
    expect(page.locator("#environment .badge")).to_have_text("ready")
    console.follow("Try it")
    console.field("inputs").set_input_files([upload("a.txt", b"one two"), upload("b.txt", b"three")])
    console.press("Run")
    expect(page.locator("#for-model")).to_contain_text("Counted 3 words in 2 file")


def test_creating_never_replaces_a_namesake(console):
    console.install()
    before = console.skillgate.digest("greeter")
    create(console, "greeter")
    expect(console.alert).to_contain_text("greeter")
    assert console.skillgate.digest("greeter") == before


def test_attaching_keeps_the_bytes_and_voids_the_approval(console, page):
    console.install(approved=True)
    console.open("skills/greeter/edit")
    files = {"logo.bin": bytes(range(256)), "notes.txt": b"a\r\nb\n"}
    page.locator("[name=files]").set_input_files([upload(*file) for file in files.items()])
    page.locator("[name=folder]").select_option("assets")
    console.press("Attach")
    assert {name: console.installed(f"assets/{name}").read_bytes() for name in files} == files
    assert console.statuses() == {"hello": "changed"}
    expect(page.locator(".tabs a", has_text="assets/")).to_have_text(["assets/notes.txt"])


def test_validity_tokens_and_preview_follow_the_typing(console, page):
    def tokens():
        return int(re.search(r"about (\d+) tokens", verdict.inner_text())[1])

    console.install()
    before = console.skillgate.digest("greeter")
    console.open("skills/greeter/edit")
    editor, verdict = page.get_by_role("textbox", name="SKILL.md"), page.locator("#verdict")
    few = tokens()
    editor.fill("---\nname: greeter\n---\nCall it.\n")
    expect(verdict.locator(".badge")).to_have_text("1 problem")
    expect(console.alert).to_contain_text("description")

    editor.fill(skill(body="# Fresh\n\n" + "word " * 400)["SKILL.md"])
    expect(verdict.get_by_role("heading")).to_have_text("Fresh")
    expect(verdict.locator(".badge")).to_have_text("valid")
    assert 450 < tokens() - few < 550
    assert console.skillgate.digest("greeter") == before


def test_only_a_real_change_voids_the_approval(console, page):
    console.install(approved=True)
    console.open("skills/greeter/edit")
    console.press("Save")
    expect(console.status).to_have_text("Nothing has changed.")
    assert console.statuses() == {"hello": "approved"}

    page.locator("textarea").fill(skill(body="Call it twice.")["SKILL.md"])
    console.press("Save")
    assert console.statuses() == {"hello": "changed"}
    console.follow("Back to the review")
    expect(page.locator(".added")).to_contain_text("Call it twice.")
    expect(page.get_by_role("link", name="Try it")).to_have_count(0)


def test_each_file_keeps_its_line_endings(console, page):
    endings = {"crlf.txt": "\r\n", "lf.txt": "\n"}
    console.install(more={path: f"{end}één{end}" for path, end in endings.items()})
    for path, end in endings.items():
        console.open(f"skills/greeter/edit?path={path}")
        page.locator("textarea").press("Control+End")
        page.keyboard.type("two\n")
        console.press("Save")
        assert console.installed(path).read_bytes() == f"{end}één{end}two{end}".encode()
