"""The log's search and check, a run's page, and downloading a result."""

import hashlib
import json
import subprocess
import zipfile
from pathlib import Path

import pytest
from driver import script, upload
from playwright.sync_api import expect

NAME = "Löhne; 100% #1.csv"
PAY = f"""import json, sys
from pathlib import Path

name = next(Path("in").rglob("*.csv")).read_text()
if name == "nobody":
    print(json.dumps({{"error": "The file has no rows."}}))
    sys.exit()
Path("out", {NAME!r}).write_text(name + ",paid", encoding="utf-8")
warnings = ["1 row will not be paid: " + name]
print(json.dumps({{"summary": "Made the bank file.", "warnings": warnings, "metrics": {{"rows_paid": 11}}}}))
"""


@pytest.fixture
def pay(console):
    """Runs the script on a file with this content, and opens the run's page."""
    console.install(scripts=[script(inputs={}, outputs={"extensions": [".csv"]})], code=PAY, approved=True)

    def run(content="Ingrid Okafor", fails_with=None):
        console.open("skills/greeter/try/hello")
        console.field("inputs").set_input_files(upload("staff.csv", content.encode()))
        return open_the_run(console, fails_with)

    return run


def open_the_run(console, fails_with=None):
    if fails_with:
        console.page.get_by_role("button", name="Run").click()
        expect(console.page.locator(".answer")).to_contain_text(fails_with)
    else:
        console.press("Run")
    run = json.loads(console.skillgate("log", "--skill", "greeter", "-n", "1", "--json"))[0]["run"]
    console.open(f"log/{run['id']}")
    return run["id"]


def download(page):
    with page.expect_download() as started:
        page.get_by_role("link", name="Download").first.click()
    return started.value


def add_runs(console, count):
    """Chained copies of the newest entry, each with another id and file."""
    path = console.skillgate.home / "log.jsonl"
    entry = json.loads(path.read_text(encoding="utf-8").splitlines()[-1])
    head = entry.pop("hash")
    with path.open("a", encoding="utf-8", newline="") as log:
        for number in range(entry["number"] + 1, entry["number"] + 1 + count):
            entry["run"].update(id=f"{number:012x}", outputs=[{"name": f"{number}.csv", "sha256": head, "bytes": 9}])
            entry.update(number=number, previous=head)
            body = json.dumps(entry, separators=(",", ":"))[:-1]
            head = hashlib.sha256(body.encode()).hexdigest()
            log.write(f'{body},"hash":"{head}"}}\n')


def test_a_run_reads_as_a_result(console, page, pay):
    pay()
    expect(page.locator("#outcome")).to_have_text("The run finished, with 1 warning")
    expect(page.locator("#result .warning")).to_have_text("Warning: 1 row will not be paid: Ingrid Okafor")
    expect(page.locator("#for-model")).not_to_contain_text("Okafor")
    for fact in ["this console", "confirmed by sending the console's form", str(console.output)]:
        expect(page.locator("#facts")).to_contain_text(fact)

    (console.skillgate.home / "config.toml").write_text("keep_output_days = 0")
    console.skillgate("list")
    page.reload()
    expect(page.locator("#output-gone")).to_contain_text("has expired")
    expect(page.locator("main")).not_to_contain_text("Okafor")
    expect(page.locator("#outcome")).to_have_text("The run finished, with 1 warning")
    expect(page.locator("#result")).not_to_contain_text("placeholder")

    pay("nobody", fails_with="The file has no rows")
    console.skillgate("list")
    page.reload()
    expect(page.locator("#outcome.bad")).to_have_text("The run failed")
    expect(page.locator("#result")).to_contain_text("The file has no rows")
    expect(page.locator("#result")).not_to_contain_text("skillgate log")
    expect(page.locator("#result")).not_to_contain_text("can read")


def test_a_result_is_served_only_while_it_is_what_the_run_made(console, page, pay):
    run = pay()
    [delivered] = console.output.iterdir()
    saved = download(page)
    assert (saved.suggested_filename, Path(saved.path()).read_text()) == (delivered.name, "Ingrid Okafor,paid")
    delivered.write_text("forged")
    console.follow("Download")
    expect(console.alert).to_contain_text("was changed after the run")
    delivered.unlink()
    console.follow("Back to the run")
    expect(page.locator("#result")).to_contain_text("moved or deleted")
    expect(page.get_by_role("link", name="Download")).to_have_count(0)
    console.open(f"log/{run}/files/0")
    expect(console.alert).to_contain_text("moved, renamed or deleted")


def test_an_edited_folder_is_served_as_a_zip(console, page, tmp_path):
    parameters = {"properties": {"folder": {"type": "folder"}}, "required": ["folder"]}
    editor = script(parameters=parameters, args=[{"param": "folder"}], stdout="log", outputs={"extensions": [".txt"]})
    code = "import pathlib, sys\npathlib.Path(sys.argv[1], 'a.txt').write_text('edited')"
    console.install(scripts=[editor], code=code, approved=True)
    (tmp_path / "notes").mkdir()
    for name in ["a.txt", "b.txt"]:
        (tmp_path / "notes" / name).write_text("as it was")
    console.open("skills/greeter/try/hello")
    console.field("folder").set_input_files(tmp_path / "notes")
    open_the_run(console)
    with zipfile.ZipFile(download(page).path()) as archive:
        files = {Path(name).name: archive.read(name) for name in archive.namelist()}
    assert files == {"a.txt": b"edited", "b.txt": b"as it was"}


def test_the_run_that_made_a_file_is_found_among_5000(console, page, pay):
    run = pay()
    add_runs(console, 5000)
    runs = page.get_by_role("link", name="Run ")
    console.open("log")
    page.get_by_role("searchbox").fill("löhne")
    console.press("Search")
    expect(runs).to_have_text([f"Run {run}"])

    console.open("log")
    page.locator("input[type=file]").set_input_files(upload("renamed.txt", b"Ingrid Okafor,paid"))
    console.press("Find its runs")
    expect(runs).to_have_text([f"Run {run}"])


def test_pages_keep_their_filter_and_their_place_while_the_log_grows(console, page, pay):
    pay()
    add_runs(console, 150)
    console.open("log")
    page.get_by_label("Outcome").select_option("ok")
    page.get_by_label("Since").fill("soon")
    console.press("Search")
    expect(console.alert).to_contain_text("is not a time")
    page.get_by_label("Since").fill("yesterday")
    console.press("Search")
    expect(page.locator("tbody tr")).to_have_count(100)
    add_runs(console, 30)
    console.follow("Older")
    expect(page.locator("tbody tr")).to_have_count(51)
    expect(page.get_by_role("link", name="Older")).to_have_count(0)


def test_verify_shows_the_head_and_names_a_forgery(console, page, pay):
    run = pay()
    console.open("log")
    console.follow("Verify")
    head = json.loads(console.skillgate("log", "--verify", "--json"))["head"]
    expect(page.locator("#head")).to_have_text(head)
    page.get_by_label("A head that you noted").fill(head)
    console.press("Compare")
    expect(console.status).to_contain_text("still holds the head")
    record = console.skillgate.home / f"logs/{run}.json"
    record.write_bytes(record.read_bytes().replace(b"Made the", b"Lost the"))
    page.reload()
    expect(page.locator("#problems")).to_have_text(f"the record of run {run} was edited")


def test_an_edited_entry_is_marked(console, page, pay):
    pay()
    path = console.skillgate.home / "log.jsonl"
    path.write_bytes(path.read_bytes().replace(b"staff.csv", b"other.csv"))
    console.open("log")
    expect(page.locator("tr", has_text="edited after it was written")).to_contain_text(["other.csv"])


def test_a_run_is_shown_while_it_is_under_way(console, page):
    console.install(code="import time\ntime.sleep(60)", approved=True)
    skillgate, card = console.skillgate, page.locator("#under-way")
    command = [skillgate.program, "--home", skillgate.home, "run", "greeter/hello", "--workdir", skillgate.work]
    with subprocess.Popen(command) as run:
        try:
            while '"running"' not in skillgate("status", "--json"):
                assert run.poll() is None
            console.open("log")
            expect(card).to_contain_text("greeter/hello is running")
        finally:
            run.terminate()
    page.reload()
    expect(card).to_have_count(0)
