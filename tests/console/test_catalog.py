"""The first page, and adding skills."""

from driver import script, skill, upload, zipped
from playwright.sync_api import expect


def test_what_awaits_a_person_comes_first(console, page):
    console.install("a-approved", approved=True)
    console.install("b-changed", approved=True)
    console.installed("main.py", "b-changed").write_text("print()\n")
    console.install("c-disabled")
    console.skillgate("disable", "c-disabled")
    console.install("d-new")
    console.open()
    expect(page.locator("h2")).to_have_text(["Add a skill", "Waiting for you 2", "Installed 2"])
    expect(page.locator(".title a")).to_have_text(["b-changed", "d-new", "a-approved", "c-disabled"])
    expect(page.locator(".title .badge")).to_have_text(["changed", "awaits review", "approved", "disabled"])


def test_a_dropped_zip_arrives_unapproved(console, tmp_path):
    (tmp_path / "one.zip").write_bytes(zipped(skill()))
    console.open()
    console.drop(tmp_path / "one.zip")
    expect(console.status).to_contain_text("Added greeter")
    expect(console.standing).to_have_text("awaits review")
    assert console.statuses() == {"hello": "not_approved"}


def test_of_two_dropped_zips_none_is_passed_over_in_silence(console, tmp_path):
    for name in ["first", "second"]:
        (tmp_path / f"{name}.zip").write_bytes(zipped(skill(name)))
    console.open()
    console.drop(tmp_path / "first.zip", tmp_path / "second.zip")
    assert console.names() == ["first", "second"]


def test_manifest_problems_show_at_once_and_prevent_approval(console, page):
    console.open()
    console.pick("bad.zip", zipped(skill(scripts=[script(entry="absent.py", colour="red")])))
    expect(console.standing).to_have_text("has problems")
    for culprit in ["absent.py", "colour"]:
        expect(console.alert.filter(has_text=culprit)).to_be_visible()
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)

    console.open()
    console.pick("good.zip", zipped(skill()))
    console.press("Replace greeter")
    expect(console.alert).to_have_count(0)
    expect(page.get_by_role("button", name="Approve")).to_be_visible()


def test_a_broken_zip_is_named_and_adds_nothing(console, page):
    whole = zipped(skill())
    console.open()
    page.get_by_label("Drop a ZIP file").set_input_files(upload("cut.zip", whole[: len(whole) // 2]))
    expect(console.alert).to_contain_text("cut.zip")
    expect(console.alert).not_to_contain_text(str(console.skillgate.home))
    assert console.names() == []

    console.pick("whole.zip", whole)
    assert console.names() == ["greeter"]
    assert "whole.zip" in console.text()


def test_a_sample_is_one_click(console):
    console.open()
    console.press("csv-tools")
    assert console.names() == ["csv-tools"]


def test_search_and_filter(console, page):
    console.install("payroll", description="Pays WAGES", approved=True)
    console.install("rates", scripts=[script("convert", network="allowlist:rates.example")])
    console.install("letters")
    console.open()
    shown, search = page.locator(".title a:visible"), page.get_by_role("searchbox")
    for words, name in [("wages pays", "payroll"), ("convert", "rates"), ("rates.example", "rates")]:
        search.fill(words)
        expect(shown).to_have_text([name])
    search.fill("")
    page.get_by_label("Show").select_option("awaits review")
    expect(shown).to_have_text(["letters", "rates"])
    search.fill("wages")
    expect(page.get_by_text("No skill matches")).to_be_visible()
