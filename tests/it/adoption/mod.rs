//! `adopt` and `add --adopt`, on skills without a manifest. `tests/reader` has the kinds of script.

mod kinds;

use std::path::PathBuf;

use serde_json::json;

use crate::support::{PackageIndex, Ran, Repository, World, files_in, read, skill_md, write};

const SHOUT: &str = r#"import argparse
parser = argparse.ArgumentParser(description="Writes a text in capitals")
parser.add_argument("source")
parser.add_argument("-o", "--output", default="loud.txt")
parser.add_argument("--times", type=int, default=1, help="How often")
options = parser.parse_args()
with open(options.source) as source, open(options.output, "w") as target:
    target.write(source.read().upper() * options.times)
"#;

fn public_skill(world: &World, head: &str) -> PathBuf {
    let folder = world.root.join("sources/t");
    write(folder.join("SKILL.md"), skill_md("t"));
    write(folder.join("scripts/shout.py"), format!("{head}\n{SHOUT}"));
    write(world.work.join("a.txt"), "secret");
    folder
}

fn cli(index: &PackageIndex, arguments: &[&str]) -> Ran {
    index.command(arguments).output().unwrap().into()
}

#[track_caller]
fn assert_works(index: &PackageIndex) {
    index.approve("t").ok();
    let result = index.world.serve(&[]).confirmed("t__shout", &json!({"source": "a.txt", "times": 2}));
    assert!(!result.to_string().to_lowercase().contains("secret"));
    let file = result["structuredContent"]["files"][0].as_str().unwrap_or_else(|| panic!("{result}"));
    assert_eq!(read(index.world.work.join(file)), "SECRETSECRET");
}

#[test]
fn adopt_reads_without_running_marks_its_guesses_and_overwrites_nothing() {
    let index = PackageIndex::new();
    let folder = public_skill(&index.world, "");
    let trap = index.world.root.join("sprung");
    write(folder.join("scripts/json.py"), format!("open({trap:?}, 'w')\nraise SystemExit(9)"));
    write(folder.join("scripts/broken.py"), "import sys\ndef (:\nif __name__ == '__main__': sys.argv");
    write(
        folder.join("scripts/fetch.py"),
        "import subprocess, sys, urllib.request\nif __name__ == '__main__':\n    urllib.request.urlopen('https://api.rates.test/' + sys.argv[1])\n    subprocess.run(['pandoc'])",
    );
    cli(&index, &["adopt", "sources/t"]).ok().says("broken.py is left out").says("api.rates.test").says("pandoc");
    assert!(!trap.exists());
    let manifest = read(folder.join("skill-scripts.yaml"));
    assert!(manifest.contains("# guess") && manifest.contains("$schema="), "{manifest}");
    cli(&index, &["adopt", "sources/t"]).fails("refused").says("overwrites nothing");
    assert_eq!(read(folder.join("skill-scripts.yaml")), manifest);
    index.world.add(&folder).ok();
    assert!(index.world.show("t")["scripts"].as_array().unwrap().iter().all(|script| script["hosts"] == json!([])));
    assert_works(&index);
}

#[test]
fn a_guessed_package_is_fetched_only_after_a_yes() {
    let index = PackageIndex::new();
    index.wheel("tool", "", &[]);
    let folder = public_skill(&index.world, "import tool");
    cli(&index, &["adopt", "sources/t"]).ok().says("tool (scripts/shout.py").says("--yes");
    assert!(!folder.join("requirements.txt").exists() && !index.world.home.join("cache").exists());
    cli(&index, &["adopt", "sources/t", "--yes"]).ok();
    let lock_file = read(folder.join("requirements.txt"));
    assert!(lock_file.contains("# guess: tool") && lock_file.contains("tool==1.0"), "{lock_file}");
    index.world.add(&folder).ok();
    assert_works(&index);
}

#[test]
fn declared_packages_are_locked_beside_the_skills_own_file() {
    let index = PackageIndex::new();
    index.wheel("tool", "Requires-Dist: helper\n", &[]);
    index.wheel("helper", "", &[]);
    index.publish("sourceonly", "sourceonly-1.0.zip", &[("sourceonly-1.0/setup.py", "raise SystemExit('it ran')")]);
    let folder = public_skill(&index.world, "import tool");
    let own = "tool>=1\nsourceonly\n";
    write(folder.join("requirements.txt"), own);
    cli(&index, &["adopt", "sources/t"]).ok().says("sourceonly is left out").omits("it ran");
    assert_eq!(read(folder.join("requirements.txt")), own);
    index.world.add(&folder).ok();
    assert_eq!(index.world.show("t")["packages"], json!(["helper==1.0", "tool==1.0"]));
    assert_works(&index);
}

#[test]
fn two_commands_lead_from_a_url_to_a_tool_and_an_update_keeps_the_manifest() {
    let index = PackageIndex::new();
    let world = &index.world;
    index.wheel("tool", "", &[]);
    let repository = Repository::of(world);
    let header = "# /// script\n# dependencies = ['tool']\n# ///\nimport tool";
    public_skill(world, header);
    repository.commit();
    cli(&index, &["add", &repository.url()]).ok().says("--adopt");
    cli(&index, &["add", &repository.url(), "--adopt"]).ok().says("skillgate approve t");
    assert_works(&index);

    let manifest = world.installed("t/skill-scripts.yaml");
    let edited = read(&manifest) + "# my own note\n";
    write(&manifest, &edited);
    public_skill(world, &format!("{header}\nNEW_LINE = 1"));
    repository.commit();
    cli(&index, &["add", &repository.url()]).ok().says("+ NEW_LINE = 1").says("manifest is kept");
    assert_eq!((read(&manifest), world.status("t")), (edited, json!("changed")));
    assert_works(&index);

    index.wheel("later", "", &[]);
    public_skill(world, "# /// script\n# dependencies = ['later']\n# ///\nimport later");
    repository.commit();
    cli(&index, &["add", &repository.url(), "--adopt"]).ok();
    assert_eq!(world.show("t")["packages"], json!(["later==1.0"]));
    assert!(read(&manifest).contains("my own note"));
}

#[test]
fn an_authors_own_manifest_replaces_the_adopted_one_and_is_not_kept_when_they_drop_it() {
    let world = World::new();
    let folder = public_skill(&world, "");
    world.cli(&["add", "sources/t", "--adopt"]).ok();
    world.source("t", "", "done()");
    world.add(&folder).ok();
    assert_eq!(world.show("t")["scripts"][0]["name"], "main");
    std::fs::remove_file(folder.join("skill-scripts.yaml")).unwrap();
    world.add(&folder).ok();
    assert_eq!(files_in(world.installed("t")), ["SKILL.md", "scripts/main.py", "scripts/shout.py"]);
}

#[test]
fn a_skill_with_only_libraries_says_so_and_is_not_told_to_adopt_again() {
    let world = World::new();
    write(world.root.join("t/SKILL.md"), skill_md("t"));
    write(world.root.join("t/library.py"), "def helper(): pass");
    world.cli(&["add", "t"]).ok().says("again with --adopt");
    world.cli(&["add", "t", "--adopt"]).ok().says("only libraries or tests").says("declares no scripts");
}
