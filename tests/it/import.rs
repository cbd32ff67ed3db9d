//! Adding skills from ZIP files, folders and samples.

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::support::{World, files_in, skill_md, write};

fn zip_with(world: &World, fill: impl FnOnce(&mut zip::ZipWriter<std::fs::File>)) -> PathBuf {
    let path = world.root.join("skill.zip");
    let mut zip = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
    fill(&mut zip);
    zip.finish().unwrap();
    path
}

fn put(zip: &mut zip::ZipWriter<std::fs::File>, name: &str, content: &str) {
    zip.start_file(name, SimpleFileOptions::default()).unwrap();
    zip.write_all(content.as_bytes()).unwrap();
}

fn zip_of(world: &World, members: &[(&str, &str)]) -> PathBuf {
    zip_with(world, |zip| members.iter().for_each(|(name, content)| put(zip, name, content)))
}

fn names(world: &World) -> Vec<String> {
    world
        .cli(&["list", "--json"])
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(|skill| skill["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn every_way_of_packing_a_skill_gives_the_same_digest() {
    let world = World::new();
    let text = skill_md("t");
    write(world.root.join("t/SKILL.md"), &text);
    write(world.root.join("t/docs/café.md"), "menu");
    write(world.root.join("t/.git/HEAD"), "left out");
    write(world.root.join("t/docs/__pycache__/x.pyc"), "left out");
    world.add(&world.root.join("t")).ok();
    let digest = world.digest("t");
    let finder = [
        ("t/SKILL.md", &*text),
        ("t/docs/cafe\u{301}.md", "menu"),
        ("t/.DS_Store", "x"),
        ("__MACOSX/t/._SKILL.md", "x"),
    ];
    let explorer = [("t\\SKILL.md", &*text), ("t\\docs\\café.md", "menu")];
    let github = [
        ("repo-main/README.md", "x"),
        ("repo-main/skills/t/SKILL.md", &*text),
        ("repo-main/skills/t/docs/café.md", "menu"),
    ];
    let bare = [("./SKILL.md", &*text), ("./docs/", ""), ("./docs/café.md", "menu")];
    for members in [&finder[..], &explorer, &github, &bare] {
        world.cli(&["remove", "t"]).ok();
        world.add(&zip_of(&world, members)).ok();
        assert_eq!(world.digest("t"), digest, "{members:?}");
        assert_eq!(files_in(world.installed("t")), ["SKILL.md", "docs/café.md"]);
    }
}

#[test]
fn one_broken_skill_does_not_hide_another() {
    let world = World::new();
    let (a, b, c) = (skill_md("a"), skill_md("b"), skill_md("c"));
    let members = [
        ("a/SKILL.md", &*a),
        ("b/SKILL.md", &*b),
        ("b/../../evil", "x"),
        ("c/SKILL.md", &*c),
        ("d/SKILL.md", "no front matter"),
    ];
    world
        .add(&zip_of(&world, &members))
        .fails("bad_input")
        .says("\"../../evil\" leaves the skill")
        .says("no front matter")
        .says("2 of 4");
    assert_eq!(names(&world), ["a", "c"]);
}

#[test]
fn unsafe_members_are_refused_by_name_and_nothing_is_installed() {
    let world = World::new();
    let text = skill_md("t");
    for (names, why) in [
        (&["../evil"][..], "\"../evil\" leaves"),
        (&["/evil"], "\"/evil\" leaves"),
        (&["C:\\evil"], "\"C:/evil\" leaves"),
        (&["t/Read.me", "t/read.ME"], "\"Read.me\" and \"read.ME\" collide"),
        (&["t/Docs/a", "t/docs/b"], "\"Docs\" and \"docs\" collide"),
        (&["t/a", "t/a/b"], "collide"),
        (&["t/a\x1b[2Jb"], "<U+001B>"),
    ] {
        let members: Vec<_> =
            [("t/SKILL.md", &*text)].into_iter().chain(names.iter().map(|name| (*name, "x"))).collect();
        world.add(&zip_of(&world, &members)).fails("bad_input").says(why).says("hint:");
    }
    assert_eq!(names(&world), [""; 0]);
    world.add(&zip_of(&world, &[("t/SKILL.md", &text)])).ok();
}

#[test]
fn a_skill_md_that_is_named_alone_brings_nothing_that_lies_beside_it() {
    let world = World::new();
    let lone = world.root.join("downloads/SKILL.md");
    write(&lone, skill_md("t"));
    write(world.root.join("downloads/payroll.csv"), "Ada,9000");
    world.add(&lone).ok().says("Only SKILL.md was read");
    world.cli(&["update", "t"]).ok().says("up to date");
    assert_eq!(files_in(world.installed("t")), ["SKILL.md"]);

    world.add(&world.root.join("downloads")).ok();
    assert_eq!(files_in(world.installed("t")), ["SKILL.md", "payroll.csv"]);
}

#[test]
fn a_skill_md_that_is_named_alone_replaces_only_itself() {
    let world = World::new();
    world.add(&world.source("t", "", "")).ok();
    let (before, lone) = (files_in(world.installed("t")), world.root.join("downloads/SKILL.md"));
    let text = skill_md("t") + "New words.\n";
    write(&lone, &text);
    world.add(&lone).ok().says("other files stay");
    assert_eq!(files_in(world.installed("t")), before);
    assert_eq!(crate::support::read(world.installed("t/SKILL.md")), text);
    assert_eq!(world.log().iter().find(|entry| entry["action"] == "edit").unwrap()["note"], "changed SKILL.md");

    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("SKILL.md", world.installed("t/link")).unwrap();
        world.add(&lone).says("SKILL.md alone was not added");
        assert!(world.installed("t/scripts/main.py").exists());
    }
}

#[test]
fn an_update_from_a_lone_skill_md_keeps_edits_until_it_has_something_new() {
    let world = World::new();
    let (lone, installed) = (world.root.join("downloads/SKILL.md"), world.installed("t/SKILL.md"));
    write(&lone, skill_md("t"));
    world.add(&lone).ok();
    write(world.installed("t/notes.md"), "Mine.");
    for words in ["Second.", "Third."] {
        write(&lone, skill_md("t") + words);
        world.cli(&["update"]).ok();
        assert!(crate::support::read(&installed).ends_with(words));
        write(&installed, skill_md("t") + "Edited.");
        world.cli(&["update"]).ok();
        assert!(crate::support::read(&installed).ends_with("Edited."));
    }
}

#[test]
fn hidden_files_are_named_and_a_folders_env_file_is_left_out() {
    let world = World::new();
    let text = skill_md("t");
    let members = [("t/SKILL.md", &*text), ("t/.env", "A=1"), ("t/a/.env.local", "A=1"), ("t/.env.example", "A=")];
    for (path, content) in members {
        write(world.root.join(path), content);
    }
    world.add(&world.root.join("t")).ok().says("left out: .env, a/.env.local").says("installed too: .env.example");
    assert_eq!(files_in(world.installed("t")), [".env.example", "SKILL.md"]);
    // An export must come back with its digest.
    world.add(&zip_of(&world, &members)).ok().says("installed too: .env, .env.example, a/.env.local");
}

#[cfg(unix)]
#[test]
fn a_special_file_in_a_folder_is_refused() {
    let world = World::new();
    let source = world.source("t", "", "");
    world.add(&source).ok();
    assert!(crate::support::command("mkfifo").arg(source.join("pipe")).status().unwrap().success());
    world.add(&source).fails("bad_input").says("\"pipe\" is a link or a special file");
}

#[test]
fn too_many_files_and_too_many_bytes_are_refused() {
    let world = World::new();
    let many = zip_with(&world, |zip| {
        put(zip, "SKILL.md", &skill_md("t"));
        let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        for number in 0..5000 {
            zip.start_file(number.to_string(), stored).unwrap();
        }
    });
    world.add(&many).fails("bad_input").says("more than 5,000 files");
    let source = world.source("t", "", "");
    std::fs::File::create(source.join("large")).unwrap().set_len(200 << 20).unwrap();
    world.add(&source).fails("bad_input").says("more than 200 MB");
}

#[test]
fn broken_sources_name_the_cause() {
    let world = World::new();
    let path = zip_of(&world, &[("SKILL.md", &skill_md("t")), ("data", &"some text ".repeat(50))]);
    let whole = std::fs::read(&path).unwrap();
    write(&path, &whole[..whole.len() / 2]);
    world.add(&path).fails("bad_input").says("not a ZIP file, or is cut short");
    let mut damaged = whole;
    damaged[50] ^= 0xFF;
    write(&path, damaged);
    world.add(&path).fails("bad_input").says("damaged");
    world.add(&world.work).fails("bad_input").says("holds no skill");
    world.cli(&["add", "missing.zip"]).fails("bad_input").says("cannot be opened");
    world.cli(&["add", "sample:missing"]).fails("bad_input").says("sepa-transfers");
    assert_eq!(names(&world), [""; 0]);
}

#[test]
fn a_sample_arrives_inert_and_can_stand_beside_a_namesake() {
    let world = World::new();
    world.cli(&["add", "sample:sepa-transfers"]).ok().says("skillgate approve sepa-transfers");
    world.cli(&["add", "sample:sepa-transfers", "--as", "pay"]).ok();
    let script = json!({"name": "sepa_from_csv", "tool": "pay__sepa_from_csv", "status": "not_approved", "environment": "missing"});
    let expected = json!({"name": "pay", "digest": world.digest("sepa-transfers"), "active": true, "problems": [], "scripts": [script]});
    assert_eq!(world.cli(&["list", "--json"]).json()[0], expected);
}
