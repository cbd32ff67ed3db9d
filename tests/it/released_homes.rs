//! A home that a released version wrote opens whole. `tests/homes` has each format's recording, and how it was made.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use skillgate::runtime::python;

use crate::log_chain::{head, head_by_the_manual, verify};
use crate::support::{World, files_in, read, write};

#[derive(Deserialize)]
struct Recording {
    files: BTreeMap<String, String>,
    links: BTreeMap<String, String>,
}

/// The recorded home and working folder, as if its environment had been built with this machine's Python.
fn format_1() -> World {
    let world = World::new();
    let python = python::discovery::installed().find(|python| python.version >= [3, 9, 0]).unwrap();
    let [major, minor, _] = python.version;
    let replacements = [
        ("{ROOT}", world.root.display().to_string()),
        ("{PYTHON}", python.executable.display().to_string()),
        ("{PYTHON_FOLDER}", python.executable.parent().unwrap().display().to_string()),
        ("{VERSION}", python.version_text()),
        ("{SHORT_VERSION}", format!("{major}.{minor}")),
        ("{SITE_PACKAGES}", python.packages.display().to_string()),
        ("\"{VERSION_AS_JSON}\"", json!(python.version).to_string()),
        ("\"{LIBRARIES_AS_JSON}\"", json!(python.libraries).to_string()),
    ];
    let filled =
        |text: &str| replacements.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value));
    let Recording { files, links } = serde_json::from_str(include_str!("../homes/format-1.json")).unwrap();
    for (path, text) in files {
        write(world.root.join(filled(&path)), filled(&text));
    }
    for (path, target) in links {
        let link = world.root.join(filled(&path));
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(filled(&target), link).unwrap();
    }
    world
}

#[test]
fn its_scripts_run_with_no_new_approval_or_download() {
    let world = format_1();
    let first_run = world.log().into_iter().find(|entry| entry["action"] == "run").unwrap();
    let repeat = format!("This repeats run {}", first_run["run"]["id"].as_str().unwrap());
    let ran = world.cli(&["run", "sums/total", "--workdir", "work", "-i", "numbers.txt"]);
    assert_eq!(ran.says(&repeat).summary(), "total 42");
    assert_eq!(read(world.work.join("total-2.txt")), "42");

    // It was approved with --no-confirm, and the second call goes to a waiting interpreter.
    let mut client = world.serve(&[]);
    assert_eq!(client.script_tools(), ["signed__greet", "sums__total"]);
    for _ in 0..2 {
        let result = client.call("sums__total", &json!({"inputs": ["numbers.txt"]}));
        assert_eq!(result["structuredContent"]["summary"], "total 42");
    }
    world.cli(&["run", "sums/withdrawn"]).fails("not_approved").says("was revoked");
}

#[test]
fn its_signatures_and_revocations_hold() {
    let world = format_1();
    write(world.home.join("config.toml"), "approval = 'two-party'\nreviewers = 'reviewers'");
    assert_eq!(world.cli(&["run", "signed/greet", "--workdir", "work"]).summary(), "signed");
    write(world.installed("signed/greet.sh"), "echo revoked\n");
    world.cli(&["run", "signed/greet", "--workdir", "work"]).fails("not_approved").says("revoked by reviewer");
}

#[test]
fn its_log_is_read_to_the_last_entry() {
    let world = format_1();
    let log = world.log();
    assert_eq!(log.len(), read(world.home.join("log.jsonl")).lines().count());
    let details = |entry: &Value| world.cli(&["log", entry["run"]["id"].as_str().unwrap(), "--json"]).json();
    let runs: Vec<_> = log.iter().filter(|entry| !entry["run"].is_null()).map(details).collect();
    assert_eq!([&runs[0]["action"], &runs[1]["action"]], ["run", "try"]);
    assert_eq!(runs[0]["run"]["outputs"][0]["name"], "total.txt");
    assert_eq!(runs[1]["stdout"], "awaits review\n");
}

#[test]
fn its_pending_update_can_be_reviewed_and_rolled_back_and_pruning_keeps_edits() {
    let world = format_1();
    world.cli(&["diff", "updated"]).ok().says("- echo approved").says("+ echo awaits review");
    world.cli(&["rollback", "updated"]).ok();
    assert_eq!(world.show("updated")["source"]["location"], json!(world.root.join("sources/updated")));
    assert_eq!(world.cli(&["run", "updated/greet", "--workdir", "work"]).summary(), "approved");

    let pruned = world.cli(&["prune", "--older-than", "0", "--json"]).json();
    assert_eq!([&pruned["versions"], &pruned["environments"]], [2, 0], "the revoked version and the declined update");
    assert!(files_in(world.home.join("versions")).iter().any(|file| file.ends_with("notes.md")));
}

#[test]
fn its_log_is_sealed_as_it_is_and_never_expires() {
    let world = format_1();
    let (path, records) = (world.home.join("log.jsonl"), files_in(world.home.join("logs")));
    let old = read(&path);
    write(world.home.join("config.toml"), "keep_output_days = 0");
    verify(&world).ok().says("Nothing is chained yet");
    world.cli(&["disable", "updated"]).ok();
    assert_eq!(head_by_the_manual(&world), Some(head(&world)));
    assert_eq!(files_in(world.home.join("logs")), records);

    let sealed = read(&path);
    assert!(sealed.starts_with(&old));
    write(&path, sealed.replacen("\"add\"", "\"edit\"", 1));
    verify(&world).fails("changed").says("entry 1 was edited");
    write(&path, sealed);
    let record = world.home.join("logs").join(&records[0]);
    let whole = read(&record);
    write(&record, format!("{whole} "));
    verify(&world).fails("changed").says("the record of run").says("was edited");
    write(&record, whole);
    world.cli(&["remove", "sums", "--delete-output"]).ok().says("Deleted the output of 1 run");
    verify(&world).ok();
}

#[test]
fn a_refusal_that_its_server_logs_after_the_upgrade_is_a_note_and_hides_nothing() {
    const REFUSAL: &str = r#"{"at":"2027-01-02T10:00:00Z","by":"a","action":"refuse","skill":null,"via":"mcp"}"#;
    let world = format_1();
    let path = world.home.join("log.jsonl");
    world.cli(&["disable", "updated"]).ok();
    write(&path, read(&path) + REFUSAL + "\n");
    let doubts = world.log().into_iter().filter_map(|entry| entry.get("doubt").cloned());
    assert_eq!(doubts.collect::<Vec<_>>(), ["unchained"]);
    world.cli(&["enable", "updated"]).ok();
    verify(&world).ok().says("Nothing vouches for 1 refusal");
    assert_eq!(head_by_the_manual(&world), Some(head(&world)));

    let whole = read(&path);
    let before_it = whole.lines().rev().nth(2).unwrap();
    for changed in [
        whole.replace(before_it, REFUSAL),
        whole.replace(REFUSAL, &REFUSAL.replace("refuse", "approve")),
        whole.replace(REFUSAL, &REFUSAL.replace('}', r#","deleted_before":"2999-01-01T00:00:00Z"}"#)),
    ] {
        write(&path, changed);
        verify(&world).fails("changed");
        assert_eq!(head_by_the_manual(&world), None);
    }
}
