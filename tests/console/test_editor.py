"""Creating and editing a skill."""

import re

from driver import skill, upload
from playwright.sync_api import expect


def name_new_skill(console, name):
    console.open("new")
    console.page.get_by_label("Name").fill(name)


def test_a_new_skill_can_be_approved_and_run(console, page):
    name_new_skill(console, "counter")
    console.press("Create")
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
    name_new_skill(console, "greeter")
    console.press_in_vain("Create", "greeter")
    expect(console.page.get_by_label("Name")).to_have_value("greeter")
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
    expect(page.locator(".tabs a", has_text="assets/")).to_have_text([f"assets/{name}" for name in files])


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


def test_mixed_line_endings_stay_as_they_are(console, page):
    mixed = "\ufeffone\r\ntwo\nthree\r\nfour"
    console.install(more={"mixed.txt": mixed}, approved=True)
    console.open("skills/greeter/edit?path=mixed.txt")
    console.press("Save")
    expect(console.status).to_have_text("Nothing has changed.")
    assert console.statuses() == {"hello": "approved"}
    page.locator("textarea").fill(page.locator("textarea").input_value().replace("two", "2"))
    console.press("Save")
    assert console.installed("mixed.txt").read_bytes() == mixed.replace("two", "2").encode()


def test_a_file_that_grows_too_large_is_kept_and_cannot_be_emptied(console, page):
    text = ("x" * 2047 + "\n") * 512
    console.install(more={"large.txt": text})
    console.open("skills/greeter/edit?path=large.txt")
    page.locator("textarea").press("Control+End")
    page.keyboard.type("!")
    console.press("Save")
    assert console.installed("large.txt").read_text() == text + "!"
    expect(page.locator("main")).to_contain_text("up to 1 MB can be edited here")
    expect(page.get_by_role("button", name="Save")).to_have_count(0)


def test_a_file_is_created_renamed_and_deleted(console, page):
    console.install()
    before = console.skillgate.digest("greeter")
    console.open("skills/greeter/edit")
    for path, why in [("MAIN.py", "already"), ("../outside.txt", "leaves the skill")]:
        page.get_by_label("New file").fill(path)
        console.press_in_vain("Create", why)
    page.get_by_label("New file").fill("notes/a & b.md")
    console.press("Create")
    page.get_by_role("textbox", name="notes/a & b.md").fill("kept")
    expect(page.get_by_role("button", name="Rename")).to_be_disabled()
    console.press("Save")

    page.get_by_label("New path").fill("main.py")
    console.press_in_vain("Rename", "already")
    page.get_by_label("New path").fill("b.md")
    console.press("Rename")
    assert (console.installed("b.md").read_text(), console.installed("notes").exists()) == ("kept", False)

    console.press("Delete b.md")
    assert console.skillgate.digest("greeter") == before
    assert [path.read_text() for path in console.skillgate.home.glob("versions/*/b.md")] == ["kept"]
