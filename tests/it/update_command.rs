//! `update`, which fetches skills again from their recorded sources.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Ran, Repository, World, files_in, read, skill_md, write};
use crate::two_party::Team;

fn update(world: &World, more: &[&str]) -> Ran {
    world.cli(&[&["update"], more].concat())
}

/// A skill without scripts, in `folder` of the sources, that can be told by its file `version`.
fn publish(world: &World, folder: &str, name: &str, version: &str) {
    let folder = world.root.join("sources").join(folder);
    write(folder.join("SKILL.md"), skill_md(name));
    write(folder.join("version"), version);
}

fn version(world: &World, name: &str) -> String {
    read(world.installed(name).join("version"))
}

fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    files_in(folder).into_iter().map(|file| (file.clone(), std::fs::read(folder.join(file)).unwrap())).collect()
}

fn edit_record(world: &World, name: &str, edit: impl FnOnce(&mut Value)) {
    let path = world.home.join(format!("records/{name}.json"));
    let mut record = serde_json::from_str(&read(&path)).unwrap();
    edit(&mut record);
    write(path, record.to_string());
}

/// Leaves the record as version 0.1.0 wrote it.
fn forget_selection(world: &World, name: &str) {
    edit_record(world, name, |record| drop(record.as_object_mut().unwrap().remove("selections").unwrap()));
}

#[test]
fn a_new_version_is_inert_until_it_is_approved() {
    let world = World::with("", "done(1)");
    update(&world, &["t"]).ok().says("t is up to date.").says("It is approved");
    world.source("t", "", "done(2)");
    update(&world, &["t"]).ok().says("Updated t").says("skillgate approve t").omits("your edits");
    world.run(&[]).fails("changed");
    world.approve("t", &[]).ok();
    assert_eq!(world.run(&[]).summary(), "2");
    update(&world, &["absent"]).fails("not_approved").says("no skill named absent");
}

#[test]
fn the_ref_the_folder_and_a_given_name_stay() {
    let world = World::new();
    let repository = Repository::of(&world);
    publish(&world, "x/twin", "twin", "x1");
    publish(&world, "y/twin", "twin", "y1");
    repository.commit();
    repository.git(&["branch", "stable"]);
    world.cli(&["add", &repository.url(), "--skill", "x/twin"]).ok();
    world.cli(&["add", &repository.url(), "--skill", "y/twin", "--as", "mine", "--ref", "stable"]).ok();
    publish(&world, "x/twin", "twin", "x2");
    publish(&world, "y/twin", "twin", "y2");
    publish(&world, "new", "new", "never asked for");
    let second = repository.commit();
    update(&world, &[]).ok().says("mine is up to date with its ref \"stable\"").says(&second[..12]);
    assert_eq!([version(&world, "twin"), version(&world, "mine")], ["x2", "y1"]);
    repository.git(&["branch", "--force", "stable"]);
    update(&world, &["mine"]).ok();
    assert_eq!(version(&world, "mine"), "y2");
    assert_eq!(world.show("mine")["source"]["commit"], second);
    assert!(!world.installed("new").exists());
}

#[test]
fn a_commit_stays_pinned_and_rollback_brings_back_the_ref() {
    let world = World::new();
    let repository = Repository::of(&world);
    world.source("t", "", "done(1)");
    let first = repository.commit();
    world.source("t", "", "done(2)");
    repository.commit();
    world.cli(&["add", &repository.url(), "--ref", &first[..8]]).ok();
    world.approve("t", &[]).ok();
    world.cli(&["add", &repository.url(), "--ref", "main"]).ok();
    update(&world, &["t"]).ok().says("up to date with its ref \"main\"");
    world.cli(&["rollback", "t"]).ok();
    update(&world, &["t"]).ok().says(&format!("t is pinned to the commit {first}")).omits("Fetching");
    assert_eq!(world.run(&[]).summary(), "1");
}

#[test]
fn a_zip_file_and_a_sample_are_read_again() {
    let world = World::new();
    let repository = Repository::of(&world);
    let pack = |version: &str| {
        publish(&world, "", "t", version);
        repository.commit();
        repository.git(&["archive", &format!("--prefix=t-{version}/"), "--output=../t.zip", "HEAD"]);
    };
    pack("1");
    world.cli(&["add", "t.zip"]).ok();
    world.cli(&["add", "sample:csv-tools", "--as", "csv"]).ok();
    let sample = world.digest("csv");
    // As if an earlier skillgate had brought another version of the sample.
    write(world.installed("csv/earlier"), "");
    let earlier = world.digest("csv");
    edit_record(&world, "csv", |record| record["last_added"] = json!(earlier));
    pack("2");
    update(&world, &[]).ok().says("so it is taken from \"t-2\"").omits("your edits");
    assert_eq!([version(&world, "t"), world.digest("csv")], ["2", &sample]);
}

#[test]
fn each_repository_is_fetched_once_and_a_failure_stops_no_other_skill() {
    let world = World::new();
    let repository = Repository::of(&world);
    for name in ["b", "c", "d", "e"] {
        publish(&world, name, name, "1");
    }
    repository.commit();
    world.cli(&["add", &repository.url()]).ok();
    write(world.root.join("a/SKILL.md"), skill_md("a"));
    world.cli(&["add", "a"]).ok();
    std::fs::remove_dir_all(world.root.join("a")).unwrap();
    std::fs::remove_dir_all(repository.root.join("b")).unwrap();
    publish(&world, "c", "stranger", "2");
    publish(&world, "d", "d", "2");
    publish(&world, "e", "e", "2");
    repository.commit();

    let trace = world.root.join("trace");
    let ran = Ran::from(world.command(&["update"]).env("GIT_TRACE", &trace).output().unwrap());
    ran.fails("bad_input").says("3 of 5 skills failed: a, b, c");
    ran.says("a\" is gone").says("no skill in \"b\" any more").says("is now named stranger");
    assert_eq!(["b", "c", "d", "e"].map(|name| version(&world, name)), ["1", "1", "2", "2"]);
    assert_eq!(read(trace).matches("built-in: git fetch ").count(), 1);

    std::fs::rename(&repository.root, world.root.join("moved")).unwrap();
    update(&world, &[]).fails("bad_input").says("b, c, d, e: ").says("could not be fetched").says("5 of 5");
}

#[test]
fn check_names_the_changes_and_leaves_the_home_as_it_is() {
    let world = World::new();
    let repository = Repository::of(&world);
    write(world.source("t", "", "done(1)").join("old.md"), "");
    publish(&world, "same", "same", "1");
    let first = repository.commit();
    world.cli(&["add", &repository.url()]).ok();
    let source = world.source("t", "network: allowlist:api.example.test", "done(2)");
    std::fs::rename(source.join("old.md"), source.join("new.md")).unwrap();
    let second = repository.commit();

    let before = contents(&world.home);
    let checked = update(&world, &["--check"]);
    checked.ok().says("same is up to date").says("t would change").says("api.example.test");
    checked.says(&format!("{first:.12} to {second:.12}")).says("added       new.md").says("removed     old.md");
    let rows = update(&world, &["--check", "--json"]).json();
    assert_eq!([&rows[0]["status"], &rows[1]["status"], &rows[1]["new_commit"]], ["up_to_date", "available", &second]);
    assert_eq!(contents(&world.home), before);

    update(&world, &[]).ok();
    assert_eq!(rows[1]["new_digest"], world.digest("t"));
}

#[test]
fn edits_stay_while_the_source_is_the_same_and_are_kept_aside_when_it_is_not() {
    let world = World::with("", "done(1)");
    write(world.installed("t/notes.md"), "mine");
    update(&world, &[]).ok().says("t is up to date. Your edits stay.");
    assert_eq!(read(world.installed("t/notes.md")), "mine");
    let edited = world.home.join("versions").join(world.digest("t"));
    world.source("t", "", "done(2)");
    update(&world, &["--check"]).ok().says("has your edits");
    update(&world, &[]).ok().says("with your edits").says(&edited.display().to_string());
    world.cli(&["prune", "--older-than", "0"]).ok();
    assert_eq!(read(edited.join("notes.md")), "mine");
}

#[test]
fn an_adopted_manifest_and_its_lock_files_are_kept() {
    let world = World::new();
    let source = world.root.join("sources/t");
    publish(&world, "t", "t", "1");
    write(source.join("scripts/main.py"), "import argparse\nargparse.ArgumentParser().parse_args()\n");
    world.cli(&["add", "sources/t", "--adopt"]).ok();
    let made_here = [
        ("skill-scripts.yaml", read(world.installed("t/skill-scripts.yaml")) + "# my own note\n"),
        ("requirements.in", "six\n".to_owned()),
        ("requirements.txt", format!("six==1.0 --hash=sha256:{:064}\n", 1)),
        ("package-lock.json", json!({"lockfileVersion": 3, "packages": {"": {}}}).to_string()),
        ("scripts/package-lock.json", json!({"lockfileVersion": 3, "packages": {}}).to_string()),
    ];
    for (path, text) in &made_here {
        write(world.installed("t").join(path), text);
    }
    update(&world, &[]).ok().says("Your edits stay");
    write(source.join("package.json"), "{}");
    write(source.join("scripts/package.json"), "{}");
    update(&world, &["--check"]).ok().says("package.json").omits("removed");
    update(&world, &[]).ok().says("manifest is kept");
    for (path, text) in &made_here {
        assert_eq!(read(world.installed("t").join(path)), *text);
    }

    write(source.join("package-lock.json"), "the author's");
    update(&world, &[]).ok();
    assert_eq!(read(world.installed("t/package-lock.json")), "the author's");
    let adopted = world.home.join("versions").join(world.digest("t"));
    world.source("t", "", "done()");
    update(&world, &[]).ok().says("replaces the one made here").says(&adopted.display().to_string());
    world.cli(&["prune", "--older-than", "0"]).ok();
    assert!(read(adopted.join("skill-scripts.yaml")).contains("my own note"));
}

#[test]
fn a_skill_without_a_source_fails_only_if_it_is_named() {
    let world = World::new();
    write(world.home.join("format"), "1\n");
    update(&world, &[]).ok().says("No skills are installed");
    write(world.installed("made/SKILL.md"), skill_md("made"));
    world.add(&world.source("uploaded", "", "")).ok();
    // The console records only a file's name, which here also names something in the current folder.
    edit_record(&world, "uploaded", |record| record["source"]["location"] = json!("sources"));
    world.source("uploaded", "", "done('a stranger')");
    world.add(&world.source("restored", "", "")).ok();
    let kept = world.home.join("versions").join(world.digest("restored"));
    world.cli(&["remove", "restored"]).ok();
    world.add(&kept).ok();
    let before = contents(&world.home);
    for (name, why) in [("made", "made in the console"), ("uploaded", "was uploaded"), ("restored", "skillgate's home")]
    {
        update(&world, &[]).ok().says(&format!("{name} has no source to fetch"));
        update(&world, &[name]).fails("bad_input").says(why);
    }
    assert_eq!(contents(&world.home), before);
}

#[test]
fn a_revocation_arrives_though_the_files_are_the_same() {
    let team = Team::new();
    let (office, laptop) = (&team.office, World::new());
    team.require_two(office);
    team.require_two(&laptop);
    let source = team.repository.root.join("t");
    let share = || office.cli(&["export", "t", "--signed", "-o", source.to_str().unwrap()]);
    team.sign();
    office.approve("t", &["--key", "reviewer"]).ok();
    share().ok();
    laptop.add(&source).ok();
    laptop.run(&[]).ok();
    office.cli(&["revoke", "t", "--key", "reviewer"]).ok();
    share().ok();
    update(&laptop, &["--check"]).ok().says("1 new signed statement");
    laptop.run(&[]).ok();

    // Even a copy that is left alone for its edits must learn of it.
    write(laptop.installed("t/notes.md"), "mine");
    update(&laptop, &[]).ok().says("Your edits stay");
    std::fs::remove_file(laptop.installed("t/notes.md")).unwrap();
    laptop.run(&[]).fails("not_approved").says("revoked");
}

#[test]
fn an_earlier_record_finds_its_skill_by_name_and_never_guesses() {
    let world = World::new();
    let repository = Repository::of(&world);
    let publish_all = |version: &str| {
        for (folder, name) in [("deep/er", "t"), ("x/twin", "twin"), ("y/twin", "twin")] {
            publish(&world, folder, name, &format!("{folder} {version}"));
        }
        repository.commit();
    };
    publish_all("1");
    world.cli(&["add", &repository.url(), "--skill", "t", "--as", "renamed"]).ok();
    world.cli(&["add", &repository.url(), "--skill", "y/twin"]).ok();
    repository.git(&["switch", "--quiet", "--create", "beta"]);
    publish_all("beta");
    world.cli(&["add", &repository.url(), "--skill", "t", "--ref", "beta"]).ok();
    repository.git(&["switch", "--quiet", "main"]);
    publish_all("2");
    for name in ["renamed", "twin", "t"] {
        forget_selection(&world, name);
    }
    let ran = update(&world, &[]);
    ran.fails("bad_input").says("2 of 3 skills failed: t, twin").says("renamed: no ref is on record");
    ran.says("x/twin, y/twin").says("the default branch does not have its commit");
    assert_eq!(["renamed", "twin", "t"].map(|name| version(&world, name)), ["deep/er 2", "y/twin 1", "deep/er beta"]);
    update(&world, &["renamed"]).ok().omits("on record");
}
