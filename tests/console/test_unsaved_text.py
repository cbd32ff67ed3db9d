"""No text is lost: neither what one tab has saved, nor what another has typed."""

from driver import CODE, upload
from playwright.sync_api import expect


def edit(tab, text, path="main.py"):
    tab.open(f"skills/greeter/edit?path={path}")
    editor = tab.page.get_by_role("textbox", name=path, exact=True)
    editor.fill(text)
    return editor


def test_back_and_save_keeps_what_another_tab_has_saved(console, page):
    console.install()
    editor = edit(console, "# first\n")
    console.press("Save")
    console.follow("Back to the review")
    other = console.another_tab()
    edit(other, "# second\n")
    other.press("Save")

    page.go_back()
    expect(editor).to_have_value("# second\n")
    console.press("Save")
    expect(console.status).to_have_text("Nothing has changed.")
    assert console.installed("main.py").read_text() == "# second\n"


def test_a_conflict_keeps_both_texts_and_lets_the_person_choose(console, page):
    console.install()
    mine, theirs = "\n# mine\n", "\n# </textarea> theirs\n"
    editor = edit(console, mine)
    console.installed("main.py").write_text(theirs)
    for _ in range(2):
        console.press_in_vain("Save", "changed elsewhere")
    expect(editor).to_have_value(mine)
    expect(page.get_by_label("What the file holds now")).to_have_value(theirs)

    console.will_leave = [False]
    page.get_by_role("link", name="Log").click(no_wait_after=True)
    console.installed("main.py").write_text("# a third\n")
    console.press_in_vain("Keep my text instead", "changed elsewhere")
    assert (console.will_leave, console.installed("main.py").read_text()) == ([], "# a third\n")
    console.press("Keep my text instead")
    assert console.installed("main.py").read_text() == mine


def test_a_file_that_was_deleted_elsewhere_comes_back_only_on_request(console):
    console.install()
    edit(console, "# mine\n")
    console.installed("main.py").unlink()
    console.press_in_vain("Save", "deleted or renamed elsewhere")
    console.press("Keep my text instead")
    assert console.installed("main.py").read_text() == "# mine\n"


def test_edits_to_different_files_do_not_conflict(console):
    console.install(more={"notes.txt": ""})
    other = console.another_tab()
    edit(console, "# mine\n")
    edit(other, "theirs", "notes.txt")
    other.press("Save")
    console.press("Save")
    assert [console.installed(path).read_text() for path in ["main.py", "notes.txt"]] == ["# mine\n", "theirs"]


def test_a_file_that_changed_is_not_deleted_unseen(console):
    console.install()
    console.open("skills/greeter/edit?path=main.py")
    console.installed("main.py").write_text(CODE * 2)
    console.press_in_vain("Delete", "has changed since")
    console.press("Show it as it is now")
    console.press("Delete")
    assert not console.installed("main.py").exists()


def test_text_outlives_the_console(console, page):
    console.install()
    editor = edit(console, "# before\n")
    console.server.terminate()
    console.server.wait()
    editor.fill("# after\n")
    expect(page.locator("#verdict")).to_contain_text("Copy what you have typed")
    console.press_in_vain("Save", "The console does not answer")
    expect(editor).to_have_value("# after\n")
    expect(editor).to_be_editable()


def test_attaching_keeps_the_typed_text_also_after_stay(console, page):
    console.install()
    editor = edit(console, "# typed\n")
    editor.click()
    console.will_leave = [False]
    page.get_by_role("link", name="Log").click(no_wait_after=True)
    for name in ["a.txt", "b.txt"]:
        page.locator("[name=files]").set_input_files(upload(name, b"attached"))
        page.get_by_role("button", name="Attach", exact=True).click()
        expect(console.status).to_contain_text(f"Attached references/{name}")
    assert console.will_leave == []
    console.press("Save")
    assert [console.installed(path).read_text() for path in ["main.py", "references/b.txt"]] == [
        "# typed\n",
        "attached",
    ]
