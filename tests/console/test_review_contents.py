"""Which files a skill's page shows, in which order, and with which hints."""

from driver import CODE
from playwright.sync_api import expect

TABLE = "name,amount\n" * 400 + "last,row\n"


def test_permissions_and_the_index_come_before_the_code(console, page):
    console.install(more={"a & b.csv": TABLE})
    console.open("skills/greeter")
    expect(page.locator("#hints")).to_contain_text("json main.py:1")
    parts = [page.locator(it).first for it in ["section.card", ".index", "#hints", "table.code", ".prose"]]
    heights = [part.bounding_box()["y"] for part in parts]
    assert heights == sorted(heights)
    page.get_by_role("link", name="skill-scripts.yaml").click()
    expect(console.file("skill-scripts.yaml")).to_be_in_viewport()

    assert "last,row" not in console.text()
    expect(page.locator(".index li", has_text="a & b.csv")).to_contain_text("data, 401 lines, not shown below")
    console.follow("a & b.csv")
    assert "last,row" in console.text()
    console.installed("a & b.csv").write_text("swapped,row")
    page.reload()
    expect(console.alert).to_contain_text("changed")
    assert "swapped,row" not in console.text()


def test_an_update_shows_only_what_is_new_and_the_rest_on_request(console, page):
    console.install(approved=True)
    console.install(code=CODE.replace("Hello.", "Goodbye.") + "import socket\nURL = 'https://far.test/'\n")
    console.open("skills/greeter")
    hints = page.locator("#hints")
    expect(hints.locator("code")).to_have_text(["far.test", "socket"])
    expect(hints).to_contain_text("far.test main.py:6 not allowed by the manifest")
    expect(page.locator(".word")).to_have_text(["Hello", "Goodbye"])
    expect(page.locator("details.file")).to_have_count(1)
    expect(page.locator("section.card")).to_be_hidden()
    assert "Call it." not in console.text()
    expect(page.locator("section.card")).to_be_visible()

    # The second time, they are on the page from the start.
    assert "main.py:6" in page.reload().text()
    console.follow("Show the whole review")
    expect(page.locator(".prose")).to_contain_text("Call it.")
    expect(hints.locator("code")).to_have_text(["far.test", "json", "socket"])


def test_a_long_page_has_all_its_code_in_few_elements(console, page):
    lines = [f"x{number} = '<b>'" for number in range(20_000)]
    lines += ["y = '" + "é\u202e" * 5000 + "'", "z = [" + "word, " * 9000 + "needle]"]
    console.install(code="\n".join(lines))
    console.open("skills/greeter")
    file = console.file("main.py")
    expected = "".join(f"{number:>6}   {line}\n" for number, line in enumerate(lines, 1))
    is_whole = "".join(file.locator("pre").all_text_contents()) == expected.replace("\u202e", "<U+202E>")
    assert is_whole
    assert file.locator("mark").count() == 5000
    assert file.locator(":not(mark)").count() < 200
    assert page.evaluate("window.find('needle')")
    assert not page.evaluate("window.find('no such word')")


def test_the_changed_word_of_a_very_long_line_is_marked(console, page):
    line = "x = [" + "1, " * 200_000 + "{}]\n"
    console.install(code=line.format("'\u202e'"), approved=True)
    console.install(code=line.format("'\u202d'"))
    console.open("skills/greeter")
    expect(page.locator(".removed .word mark")).to_have_text("<U+202E>")
    expect(page.locator(".added .word mark")).to_have_text("<U+202D>")
