"""Running a script from its form, and the log."""

import json

import pytest
from driver import script, upload
from playwright.sync_api import expect

PRIVATE = b"a private cell 4711"
REPORT = """import argparse, json, sys
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--source", type=Path)
parser.add_argument("--folder", type=Path)
parser.add_argument("--tags", nargs="*")
parser.add_argument("--code", type=int)
parser.add_argument("--loud", action="store_true")
given = parser.parse_args()
tree = given.folder and sorted(path.relative_to(given.folder).as_posix() for path in given.folder.rglob("*.txt"))
report = {"source": given.source.read_text(), "tree": tree, "tags": given.tags, "loud": given.loud}
Path("report.json").write_text(json.dumps(report))
print("printed to stdout")
print("printed to stderr", file=sys.stderr)
sys.exit(given.code)
"""
PROPERTIES = {
    "source": {"type": "file", "extensions": [".csv"]},
    "folder": {"type": "folder"},
    "tags": {"type": "array", "items": {"type": "string"}},
    "code": {"type": "integer", "default": 0},
    "loud": {"type": "boolean"},
}


@pytest.fixture(autouse=True)
def form(console):
    reporter = script(
        parameters={"properties": PROPERTIES, "required": ["source"]},
        args=[{"param": name, "flag": f"--{name}"} for name in PROPERTIES],
        stdout="log",
        outputs={"extensions": [".json"]},
    )
    console.install(scripts=[reporter], code=REPORT, approved=True)
    console.open("skills/greeter")
    console.follow("Try it")


def run(console, name="pay.csv"):
    console.field("source").set_input_files(upload(name, PRIVATE))
    console.press("Run")


def run_in_vain(console, name="pay.csv"):
    console.field("source").set_input_files(upload(name, PRIVATE))
    console.page.get_by_role("button", name="Run").click()
    expect(console.page.locator("form .answer")).to_be_visible()


def assert_no_upload_is_left(console):
    files = [path for path in console.skillgate.home.rglob("*") if path.is_file() and not path.is_symlink()]
    assert files
    assert [path for path in files if PRIVATE in path.read_bytes()] == []


def test_every_kind_of_parameter_reaches_the_script(console, page, tmp_path):
    (tmp_path / "tree/deep").mkdir(parents=True)
    for path in ["tree/a.txt", "tree/deep/b.txt"]:
        (tmp_path / path).write_bytes(PRIVATE)
    console.field("folder").set_input_files(tmp_path / "tree")
    console.field("tags").fill("one, two\nthree=3\n")
    console.field("loud").select_option("true")
    run(console)
    assert json.loads((console.output / "report.json").read_text()) == {
        "source": PRIVATE.decode(),
        "tree": ["a.txt", "deep/b.txt"],
        "tags": ["one, two", "three=3"],
        "loud": True,
    }
    expect(page.locator("dt:text('Destination') + dd")).to_have_text(str(console.output))
    expect(page.locator("#for-model")).to_contain_text("report.json")
    expect(page.locator("#for-model")).not_to_contain_text("printed to")
    expect(page.locator("#for-you pre")).to_have_text(["printed to stdout", "printed to stderr"])
    expect(page.locator("dt:text('Exit code') + dd")).to_have_text("0")
    assert_no_upload_is_left(console)


def test_empty_controls_are_left_out_and_nothing_is_overwritten(console):
    run(console)
    console.field("loud").select_option("false")
    run(console)
    expected = {"source": PRIVATE.decode(), "tree": None, "tags": None, "loud": False}
    assert [json.loads(path.read_text()) for path in console.output.iterdir()] == [expected, expected]


def test_a_failure_delivers_nothing_and_shows_stderr_to_the_person_alone(console, page):
    console.field("code").fill("3")
    run_in_vain(console)
    expect(page.locator("#for-model")).to_contain_text("exit")
    expect(page.locator("#for-model")).not_to_contain_text("printed to")
    expect(page.locator("#for-you")).to_contain_text("printed to stderr")
    expect(page.locator("dt:text('Exit code') + dd")).to_have_text("3")
    assert list(console.output.glob("*")) == []
    assert_no_upload_is_left(console)


def test_a_wrong_file_is_refused_and_the_form_is_kept(console):
    console.field("tags").fill("kept")
    run_in_vain(console, "pay.pdf")
    expect(console.alert).to_contain_text(".csv")
    expect(console.field("tags")).to_have_value("kept")
    assert_no_upload_is_left(console)
    run(console)
    assert (console.output / "report.json").exists()


def test_a_wrong_number_is_refused_and_the_form_is_kept(console):
    console.field("tags").fill("kept")
    console.field("code").fill("1.5")
    run_in_vain(console)
    expect(console.alert).to_contain_text("code")
    assert_no_upload_is_left(console)
    console.field("code").fill("0")
    console.press("Run")
    report = json.loads((console.output / "report.json").read_text())
    assert (report["source"], report["tags"]) == (PRIVATE.decode(), ["kept"])


def test_a_reload_back_or_a_double_click_runs_nothing_more(console, page):
    console.field("source").set_input_files(upload("pay.csv", PRIVATE))
    console.field("tags").fill("one\ntwo")
    with page.expect_navigation():
        page.get_by_role("button", name="Run").dblclick()
    page.reload()
    page.go_back()
    page.go_forward()
    expect(page.locator("#for-model")).to_contain_text("report.json")
    expect(console.field("tags")).to_have_value("one\ntwo")
    assert [path.name for path in console.output.iterdir()] == ["report.json"]


def test_the_log_has_each_act_and_each_run_in_full(console, page):
    run(console)
    console.field("code").fill("3")
    run_in_vain(console)
    console.follow("Log")
    expect(page.locator("tbody td:nth-child(3)")).to_have_text(["run", "run", "approve", "add"])
    expect(page.locator("tbody .badge")).to_have_text(["exit", "ok"])
    page.get_by_role("link", name="Run ").last.click()
    for part, text in [("facts", "pay.csv"), ("result", "report.json"), ("for-you", "printed to stderr")]:
        expect(page.locator(f"#{part}")).to_contain_text(text)


def test_the_original_stands_beside_what_the_model_gets(console, page):
    careless = script(
        parameters={"properties": {"source": {"type": "file"}}}, args=[{"param": "source"}], stdout="masked"
    )
    console.install(scripts=[careless], code="import sys\nprint('It holds', open(sys.argv[1]).read())", approved=True)
    console.open("skills/greeter")
    console.follow("Try it")
    console.field("source").set_input_files(upload("pay.csv", b"Ingrid Okafor"))
    console.press("Run")
    expect(page.locator("#for-model")).to_contain_text("It holds <<")
    expect(page.locator("#for-model")).not_to_contain_text("Okafor")
    expect(page.locator("#for-you #original")).to_contain_text("It holds Ingrid Okafor")
