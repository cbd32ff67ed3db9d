"""A skill without a manifest, from its ZIP to its removal, with no terminal."""

import pytest
from driver import skill, upload, zipped
from playwright.sync_api import expect

TABLE = """import argparse
import csv

from tabulate import tabulate

parser = argparse.ArgumentParser(description="Makes a table of a CSV file")
parser.add_argument("source")
parser.add_argument("--output", default="table.md")
arguments = parser.parse_args()
with open(arguments.source) as source, open(arguments.output, "w") as output:
    output.write(tabulate(csv.reader(source), headers="firstrow", tablefmt="github"))
"""
RATES = 'import urllib.request\n\nprint(urllib.request.urlopen("https://rates.test.org/today").read())\n'


def add(console, files):
    console.open()
    console.pick("greeter.zip", zipped({"greeter/SKILL.md": skill()["SKILL.md"], **files}))
    expect(console.standing).to_have_text("needs set-up")
    console.follow("Set up its scripts")


def test_from_a_zip_to_a_result_and_removal(console, page):
    add(console, {"greeter/scripts/table.py": TABLE})
    page.get_by_role("group", name="tabulate").get_by_label("Use it").check()
    console.press("Set up and review")
    assert "tabulate==" in console.text()
    console.press("Approve")
    expect(page.locator("#environment .badge")).to_have_text("ready", timeout=120_000)

    console.follow("Try it")
    console.field("source").set_input_files(upload("pay.csv", b"name,pay\nAda,9000\n"))
    console.press("Run")
    assert "| Ada" in (console.output / "table.md").read_text()

    console.open("skills/greeter")
    console.follow("Remove")
    console.press("Remove greeter")
    assert console.names() == []
    assert (console.output / "table.md").exists()


def test_no_guess_is_taken_without_an_answer(console, page):
    add(console, {"greeter/scripts/table.py": TABLE, "greeter/scripts/rates.py": RATES})
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    expect(page.get_by_label("Let rates reach")).not_to_be_checked()
    page.get_by_label("Leave it out").check()
    console.press("Set up and review")
    expect(console.status.filter(has_text="You left out tabulate")).to_be_visible()
    assert "tabulate" not in console.installed("requirements.txt").read_text()
    expect(page.get_by_label("without confirmation")).to_have_count(2)

    console.follow("Set up again")
    page.get_by_label("Use it").check()
    console.press("Set up and review")
    assert "tabulate==" in console.installed("requirements.txt").read_text()
    # Another set-up would undo an edit.
    console.installed("scripts/rates.py").write_text("")
    page.reload()
    expect(page.get_by_role("link", name="Set up again")).to_have_count(0)


def test_the_page_says_whether_a_program_is_installed(console, page):
    starts = 'import subprocess\n\nsubprocess.run(["{}", "-v"], check=True)\n'.format
    add(console, {"greeter/scripts/a.py": starts("git"), "greeter/scripts/b.py": starts("absent-program")})
    assert "Installed on this computer: git." in console.text()
    assert "absent-program, which is not installed" in console.text()


def test_no_page_promises_a_review_that_the_policy_skips(console, page):
    console.skillgate("list")
    (console.skillgate.home / "config.toml").write_text('approval = "on-add"')
    add(console, {"greeter/scripts/rates.py": RATES})
    assert "at once, with no review" in console.text()
    console.press("Set up and approve")
    assert 'The policy "on-add" approved it' in console.text()

    console.open()
    assert "approves whatever you add" in console.text()
    console.pick("greeter.zip", zipped(skill(more={".notes": ""})))
    assert "at once, with no review" in console.text()
    console.press("Replace greeter")
    assert 'The policy "on-add" approved it' in console.text()
    assert "hidden files are installed too: .notes" in console.text()


def test_a_ticked_host_is_allowed(console, page):
    add(console, {"greeter/scripts/rates.py": RATES})
    page.get_by_label("Let rates reach").check()
    console.press("Set up and review")
    expect(page.get_by_role("group", name="rates")).to_contain_text("Always confirmed")


@pytest.mark.parametrize(("beside", "guesses"), [("shared/other.py", 1), ("shared/paymath.py", 0)])
def test_a_module_beside_the_skill_is_not_taken_for_a_package(console, page, beside, guesses):
    add(console, {"greeter/scripts/table.py": TABLE.replace("from tabulate", "from paymath"), beside: "x = 1\n"})
    expect(page.get_by_role("heading", name="Set up the scripts")).to_be_visible()
    expect(page.get_by_role("group", name="paymath")).to_have_count(guesses)


def test_a_skill_that_is_named_after_a_package_still_gets_it(console, page):
    console.open()
    console.pick("a.zip", zipped({"tabulate/SKILL.md": skill("tabulate")["SKILL.md"], "tabulate/table.py": TABLE}))
    console.follow("Set up its scripts")
    expect(page.get_by_role("group", name="tabulate")).to_have_count(1)


def test_locking_shows_that_it_is_working(console, page):
    add(console, {"greeter/scripts/rates.py": RATES})
    working = page.get_by_text("Looking up the packages")
    expect(working).to_be_hidden()
    with page.expect_navigation():
        assert working.evaluate("it => { it.closest('form').requestSubmit(); return it.checkVisibility() }")
