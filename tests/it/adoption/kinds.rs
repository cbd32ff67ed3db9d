//! Scripts that are adopted unedited do through MCP what they do bare, one kind in each test.

use serde_json::{Value, json};

use crate::support::npm_registry::FileServer;
use crate::support::{Ran, Repository, World, read, skill_md, write};

const CALLS_A_HOST: &str = "import os, urllib.request
request = urllib.request.Request('https://api.crm.test/a', headers={'Key': os.environ['CRM_TOKEN']})
print(urllib.request.urlopen(request).read())";

fn world_with(files: &[(&str, &str)]) -> World {
    let world = World::new();
    write(world.root.join("sources/t/SKILL.md"), skill_md("t"));
    for (path, content) in files {
        write(world.root.join("sources/t").join(path), content);
    }
    world
}

fn install(world: &World) {
    world.add(&world.root.join("sources/t")).ok();
    world.approve("t", &[]).ok();
}

fn adopted(files: &[(&str, &str)]) -> World {
    let world = world_with(files);
    world.cli(&["adopt", "sources/t"]).ok();
    install(&world);
    world
}

/// The text of the last file that the script `a` delivers.
#[track_caller]
fn delivered(world: &World, arguments: &Value) -> String {
    let result = world.serve(&["--agent", "--script", "t/a"]).call("t__a", arguments);
    let files = result["structuredContent"]["files"].as_array().unwrap_or_else(|| panic!("{result}"));
    read(world.work.join(files.last().and_then(Value::as_str).unwrap_or_else(|| panic!("{result}"))))
}

#[test]
fn a_shell_script_with_options_takes_words_and_shows_its_usage() {
    let script =
        "# Usage: a.sh [-r] LIST\nwhile getopts r flag; do order=-r; done\nshift $((OPTIND - 1))\nsort $order \"$1\"";
    let world = adopted(&[("scripts/a.sh", script)]);
    write(world.work.join("lists/names.txt"), "Ada\nBen\n");
    assert_eq!(delivered(&world, &json!({"words": ["-r", "lists/names.txt"]})), "Ben\nAda\n");
    assert!(world.show("t")["scripts"][0]["description"].as_str().unwrap().contains("a.sh [-r] LIST"));
    assert!(!read(world.installed("t/skill-scripts.yaml")).contains("python:"));
}

#[test]
fn a_shell_script_can_start_the_skills_python() {
    let world = adopted(&[
        ("scripts/a.sh", "python3 \"$(dirname \"$0\")/b.py\" \"$@\""),
        ("scripts/b.py", "import sys\nprint(open(sys.argv[1]).read().upper())"),
    ]);
    write(world.work.join("in.txt"), "tea");
    assert_eq!(delivered(&world, &json!({"words": ["in.txt"]})), "TEA\n");
}

#[test]
fn a_script_starts_in_the_folder_that_it_expects() {
    let counts = "from pathlib import Path\nprint(len(list(Path.cwd().rglob('*.md'))))";
    let world = adopted(&[("scripts/a.py", counts)]);
    write(world.work.join("one.md"), "");
    write(world.work.join("below/two.md"), "");
    assert_eq!(delivered(&world, &json!({})), "2\n");

    let opens = "print(open('references/words.txt').read())";
    let world = adopted(&[("scripts/a.py", opens), ("references/words.txt", "tea")]);
    assert_eq!(delivered(&world, &json!({})), "tea\n");
}

#[test]
fn a_script_whose_reading_was_missed_can_be_started_in_the_project() {
    let world = adopted(&[("a.sh", "wc -l \"$1\".txt || echo none")]);
    write(world.work.join("list.txt"), "a\n");
    assert_eq!(delivered(&world, &json!({"words": ["list"]})), "none\n");
    assert_eq!(delivered(&world, &json!({"words": ["list"], "folder": "."})).trim(), "1 list.txt");
}

#[test]
fn a_default_file_is_brought_if_it_exists() {
    let script = "import argparse, os
parser = argparse.ArgumentParser()
parser.add_argument('--rates', default='rates.txt')
name = parser.parse_args().rates
print(open(name).read() if os.path.exists(name) else 'none')";
    let world = adopted(&[("a.py", script)]);
    assert_eq!(delivered(&world, &json!({})), "none\n");
    write(world.work.join("rates.txt"), "7");
    assert_eq!(delivered(&world, &json!({})), "7\n");
}

#[test]
fn notes_in_the_home_folder_are_kept() {
    let script = "from pathlib import Path
notes = Path.home() / 'notes.txt'
notes.write_text((notes.read_text() if notes.exists() else '') + 'x')
print(notes.read_text())";
    let world = adopted(&[("a.py", script)]);
    assert_eq!([delivered(&world, &json!({})), delivered(&world, &json!({}))], ["x\n", "xx\n"]);
}

#[test]
fn hosts_are_allowed_by_their_own_flag_and_not_by_yes() {
    let hosts = |world: &World| {
        world.add(&world.root.join("sources/t")).ok();
        world.show("t")["scripts"][0]["hosts"].clone()
    };
    let world = world_with(&[("a.py", CALLS_A_HOST)]);
    world.cli(&["adopt", "sources/t", "--yes"]).ok().says("a: api.crm.test").says("CRM_TOKEN").says("--allow-hosts");
    assert_eq!(hosts(&world), json!([]));
    let path = world.root.join("sources/t/skill-scripts.yaml");
    write(&path, read(&path).replace("# network:", "network:").replace("# credentials:", "credentials:"));
    assert_eq!(hosts(&world), json!(["api.crm.test"]));

    let world = world_with(&[("a.py", CALLS_A_HOST)]);
    world.cli(&["adopt", "sources/t", "--allow-hosts"]).ok();
    assert_eq!(hosts(&world), json!(["api.crm.test"]));
    assert!(read(world.installed("t/skill-scripts.yaml")).contains("\n    credentials: [{ env: CRM_TOKEN"));
}

#[test]
fn a_script_whose_import_was_left_out_is_not_offered() {
    let world = world_with(&[("a.py", "import yaml\nprint(1)"), ("b.py", "print(1)")]);
    world.cli(&["adopt", "sources/t", "--no-guesses"]).ok().says("not offered: pyyaml");
    install(&world);
    assert_eq!(world.serve(&[]).script_tools(), ["t__b"]);
}

#[test]
fn a_module_beside_the_skill_is_not_taken_for_a_package() {
    let world = world_with(&[("a.py", "import greeting\nprint(1)"), ("b.py", "print(1)")]);
    world.cli(&["adopt", "sources/t"]).ok().says("greeting (a.py imports greeting)");
    std::fs::remove_file(world.root.join("sources/t/skill-scripts.yaml")).unwrap();
    write(world.root.join("sources/_shared/greeting.py"), "");
    world.cli(&["adopt", "sources/t"]).ok().says("outside the skill").omits("guessed from imports");
}

#[test]
fn javascript_gets_its_guessed_packages_after_a_yes_and_bun_is_named() {
    let registry = FileServer::start();
    registry.publish(json!({"name": "shout", "version": "1.0.0"}), &[]);
    let world = world_with(&[
        ("scripts/a.mjs", "#!/usr/bin/env bun\nimport shout from 'shout';\nconsole.log(shout, process.argv[2]);"),
        ("scripts/b.mjs", "import 'for-bun';\nawait Bun.write(process.argv[2], '');"),
    ]);
    let cli = |arguments: &[&str]| -> Ran {
        let mut command = world.command(arguments);
        command.env("NPM_CONFIG_REGISTRY", format!("http://{}", registry.address));
        command.env("NPM_CONFIG_USERCONFIG", world.root.join("npmrc")).output().unwrap().into()
    };
    cli(&["adopt", "sources/t"]).ok().says("b.mjs is left out: It needs Bun").says("shout@*").omits("for-bun");
    assert_eq!(registry.requests(), [""; 0]);
    cli(&["adopt", "sources/t", "--yes"]).ok().says("package-lock.json");
    cli(&["add", "sources/t"]).ok();
    cli(&["approve", "t", "--no-confirm", "--digest", &world.digest("t")]).ok();
    assert_eq!(delivered(&world, &json!({"words": ["--loud"]})), "shout 1.0.0 --loud\n");
}

#[test]
fn add_offers_hosts_knows_the_repository_and_keeps_npm_packages_in_an_update() {
    let registry = FileServer::start();
    registry.publish(json!({"name": "shout", "version": "1.0.0"}), &[]);
    let world = world_with(&[
        ("a.py", CALLS_A_HOST),
        ("b.py", "import greeting\nprint(1)"),
        ("c.mjs", "import shout from 'shout';\nconsole.log(shout);"),
    ]);
    write(world.root.join("sources/tools/shared/greeting.py"), "");
    let repository = Repository::of(&world);
    repository.commit();
    let mut command = world.command(&["add", &repository.url(), "--adopt", "--yes", "--allow-hosts"]);
    command.env("NPM_CONFIG_REGISTRY", format!("http://{}", registry.address));
    let added: Ran = command.env("NPM_CONFIG_USERCONFIG", world.root.join("npmrc")).output().unwrap().into();
    added.ok().says("It imports greeting, which lies outside the skill");
    assert_eq!(world.show("t")["scripts"][0]["hosts"], json!(["api.crm.test"]));

    write(world.root.join("sources/t/notes.md"), "New");
    repository.commit();
    world.cli(&["add", &repository.url()]).ok().says("manifest is kept").says("A new script gets no tool");
    for name in ["t/package.json", "t/package-lock.json"] {
        assert!(read(world.installed(name)).contains("shout"));
    }
}

#[cfg(unix)]
#[test]
fn a_script_without_an_extension_runs_in_the_language_of_its_first_line() {
    let world = World::new();
    let source = world.root.join("sources/t");
    write(source.join("SKILL.md"), skill_md("t"));
    write(source.join("bin/add"), "#!/usr/bin/env -S python3.11 -u\nprint(1 + 1)\n");
    write(source.join("bin/greet"), "#!/bin/sh\necho hello\n");
    world.cli(&["add", source.to_str().unwrap(), "--adopt"]).ok();
    world.approve("t", &[]).ok();
    for (script, printed) in [("t/add", "2"), ("t/greet", "hello")] {
        assert_eq!(world.cli(&["run", script, "--workdir", "work"]).summary(), printed);
    }
}
