"""What a drop, a folder or a git address installs, and what it asks before it replaces anything."""

import json
import subprocess

import pytest
from driver import CODE, skill, zipped
from playwright.sync_api import expect

OTHER = CODE.replace("Hello.", "Goodbye.")


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def files_of(console, name="greeter"):
    folder = console.installed("", name)
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def git(repository, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=repository, check=True, capture_output=True)


def commit(repository, files):
    write(repository, files)
    git(repository, "init", "--initial-branch=main")
    git(repository, "add", ".")
    git(repository, "commit", "--message=Change")


def inside(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def fetch(console, repository, reference=""):
    console.open()
    console.page.get_by_label("Git address").fill(repository.as_uri())
    console.page.get_by_label("Branch, tag or commit").fill(reference)
    console.press("Fetch")


def test_a_file_dropped_with_a_skill_md_is_refused_and_not_installed(console, tmp_path):
    downloads = write(tmp_path / "downloads", {"SKILL.md": skill()["SKILL.md"], "payroll.csv": "Ada,9000"})
    (downloads / "other.zip").write_bytes(zipped(skill("other")))
    console.open()
    console.drop(*downloads.iterdir())
    expect(console.alert).to_contain_text("payroll.csv was not added")
    assert files_of(console) == ["SKILL.md"]
    assert files_of(console, "other") == sorted(skill())


def test_a_lone_skill_md_asks_and_replaces_only_itself(console, page, tmp_path):
    console.install(approved=True)
    write(tmp_path / "downloads", {"SKILL.md": skill(body="New words.")["SKILL.md"]})
    console.open()
    console.drop(tmp_path / "downloads/SKILL.md")
    expect(console.status).to_contain_text("Only SKILL.md is replaced")
    assert console.statuses() == {"hello": "approved"}
    console.press("Replace greeter")
    assert files_of(console) == sorted(skill())
    assert "New words." in console.installed("SKILL.md").read_text()
    expect(console.standing).to_have_text("changed")


def test_a_replacement_names_lost_files_and_edits_and_waits(console, page):
    console.install(more={"notes.txt": "Notes"})
    console.installed("main.py").write_text("# mine\n")
    console.open()
    console.pick("new.zip", zipped(skill()))
    expect(console.status).to_contain_text(["would lose 1 file: notes.txt", "has edits"])
    assert console.installed("main.py").read_text() == "# mine\n"
    question = page.url

    console.installed("main.py").write_text("# mine, and more\n")
    page.get_by_role("button", name="Replace greeter").click()
    expect(console.alert).to_contain_text("has changed since")
    assert "notes.txt" in files_of(console)

    page.goto(question)
    page.get_by_label("Another name").fill("second")
    console.press("Add under this name")
    assert console.names() == ["greeter", "second"]
    assert console.installed("main.py").read_text() == "# mine, and more\n"


@pytest.mark.parametrize("way", ["dropped", "chosen"])
def test_a_folder_gives_the_version_that_the_command_gives(console, page, tmp_path, way):
    many = {f"data/{number}.txt": "x" for number in range(120)}
    folder = write(tmp_path / "greeter", skill(more={**many, ".git/config": "x", "__pycache__/a.pyc": "x"}))
    console.open()
    if way == "dropped":
        console.drop(folder)
    else:
        with page.expect_navigation():
            page.get_by_label("Choose a folder").set_input_files(folder)
    expect(console.status).to_contain_text("It has 123 files")
    assert "installed already" in console.skillgate("add", folder)


def test_a_repository_offers_its_skills_at_a_ref(console, page, tmp_path):
    repository = tmp_path / "repository"
    commit(repository, inside("one", skill("one")) | inside("two", skill("two")))
    git(repository, "tag", "v1")
    commit(repository, {"two/main.py": OTHER})
    fetch(console, repository, "v1")
    assert console.names() == []
    page.get_by_role("checkbox", name="two").check()
    console.press("Add the ticked skills")
    assert console.names() == ["two"]
    assert console.installed("main.py", "two").read_text() == CODE


def test_a_wrong_address_is_named(console, page, tmp_path):
    console.open()
    page.get_by_label("Git address").fill((tmp_path / "absent").as_uri())
    page.get_by_role("button", name="Fetch").click()
    expect(console.alert).to_contain_text("could not be fetched")


def test_an_update_is_shown_first_and_keeps_the_adopted_manifest(console, page, tmp_path):
    repository = tmp_path / "repository"
    commit(repository, {"SKILL.md": skill()["SKILL.md"], "scripts/hello.py": 'print("Hello.")\n'})
    fetch(console, repository)
    console.follow("Set up its scripts")
    console.press("Set up and review")
    console.press("Approve")
    manifest = console.installed("skill-scripts.yaml").read_text()
    console.press("Check for an update")
    expect(console.status.first).to_have_text("greeter is up to date.")

    commit(repository, {"scripts/hello.py": 'print("Goodbye.")\n'})
    console.press("Check for an update")
    expect(page.locator("dl")).to_have_text("changedscripts/hello.py")
    assert console.statuses() == {"hello": "approved"}
    console.press("Replace greeter")
    assert console.statuses() == {"hello": "changed"}
    assert console.installed("skill-scripts.yaml").read_text() == manifest
    [row] = json.loads(console.skillgate("update", "--check", "--json"))
    assert (row["status"], row["has_edits"]) == ("up_to_date", False)
