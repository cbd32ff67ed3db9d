//! The log's chain notices what was changed, takes no crash for tampering, and outlasts the output that expires.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::{Ran, World, command, files_in, program, read, write};

const SALARY: &str = "import sys; print('Okafor earns 4711', file=sys.stderr); done()";

fn with_three_runs() -> World {
    let world = World::with("", SALARY);
    for _ in 0..3 {
        world.run(&[]).ok();
    }
    world
}

pub fn verify(world: &World) -> Ran {
    world.cli(&["log", "--verify"])
}

pub fn head(world: &World) -> String {
    world.cli(&["log", "--verify", "--json"]).json()["head"].as_str().unwrap().to_owned()
}

/// What the program in the manual prints, if it accepts the log.
pub fn head_by_the_manual(world: &World) -> Option<String> {
    let code = include_str!("../../docs/log.md").split("```python").nth(1).unwrap().split("```").next().unwrap();
    let ran = command("python3").args(["-c", code]).arg(&world.home).output().unwrap();
    ran.status.success().then(|| String::from_utf8(ran.stdout).unwrap().trim().to_owned())
}

fn last_output(world: &World) -> PathBuf {
    world.home.join("output").join(files_in(world.home.join("output")).into_iter().max().unwrap())
}

fn last_id(world: &World) -> String {
    world.last_run()["run"]["id"].as_str().unwrap().to_owned()
}

fn holds_the_salary(world: &World) -> bool {
    let logged = ["logs", "output"].iter().flat_map(|folder| walkdir::WalkDir::new(world.home.join(folder)));
    logged.flatten().any(|file| fs::read_to_string(file.path()).is_ok_and(|text| text.contains("Okafor")))
}

#[test]
fn the_first_changed_entry_is_named() {
    let world = with_three_runs();
    let path = world.home.join("log.jsonl");
    let whole = read(&path);
    let lines: Vec<_> = whole.split_inclusive('\n').collect();
    let in_order = |order: &[usize]| order.iter().map(|number| lines[number - 1]).collect::<String>();
    for (changed, problem) in [
        (whole.replacen("\"ok\"", "\"exit\"", 1), "entry 3 (run "),
        (in_order(&[1, 2, 4, 5]), "entry 3 is missing"),
        (in_order(&[2, 3, 4, 5]), "entry 1 is missing"),
        (in_order(&[1, 2, 4, 3, 5]), "entry 3 is out of order"),
        (in_order(&[1, 2, 2, 3, 4, 5]), "entry 2 is repeated"),
        (whole.replace(lines[1], "{\"at\":\n"), "entry 2 is damaged"),
    ] {
        write(&path, changed);
        assert_eq!(verify(&world).fails("changed").says(&format!("changed: {problem}")).code, Some(1));
        assert_eq!(head_by_the_manual(&world), None);
    }
    write(&path, in_order(&[1, 2, 3, 4]));
    verify(&world).fails("changed").says("entry 5 is missing");
    write(&path, &whole);
    assert_eq!(head_by_the_manual(&world), Some(head(&world)));
}

#[test]
fn a_runs_files_are_covered() {
    let world = with_three_runs();
    let id = last_id(&world);
    let record = world.home.join(format!("logs/{id}.json"));
    for (what, path) in [("record", record.clone()), ("output", last_output(&world))] {
        let whole = read(&path);
        write(&path, whole.replace("4711", "9711").replace("summary", "forged"));
        verify(&world).fails("changed").says(&format!("the {what} of run {id} was edited"));
        world.cli(&["log", &id]).ok().says("was edited after the run");
        fs::remove_file(&path).unwrap();
        verify(&world).fails("changed").says(&format!("the {what} of run {id} is missing"));
        world.cli(&["log", &id]).says("is missing");
        write(&path, whole);
        verify(&world).ok();
        assert_eq!((&world.last_run()["record_edited"], &world.last_run()["output"]), (&json!(false), &json!("kept")));
    }
    fs::copy(record, world.home.join("logs/0123456789ab.json")).unwrap();
    verify(&world).fails("changed").says("run 0123456789ab has no entry");
    fs::remove_file(last_output(&world)).unwrap();
    assert_eq!(world.last_run()["output"], "missing");
}

#[test]
fn a_crash_heals_and_a_later_cut_does_not() {
    let world = with_three_runs();
    let (path, head_file) = (world.home.join("log.jsonl"), world.home.join("log.head"));
    // Killed in the middle of a line.
    write(&path, read(&path) + "{\"at\":\"20");
    verify(&world).ok();
    let earlier_head = read(&head_file);
    world.run(&[]).ok();
    // Killed just after a line.
    write(&head_file, earlier_head);
    let record = world.home.join(format!("logs/{}.json", last_id(&world)));
    fs::rename(&record, record.with_extension("new")).unwrap();
    assert_eq!(world.last_run()["output"], "kept");
    verify(&world).ok();
    world.run(&[]).ok();
    verify(&world).ok().says("entry 7");

    let whole = read(&path);
    write(&path, &whole[..whole.len() - 200]);
    verify(&world).fails("changed").says("entry 7 is missing");
    world.run(&[]).ok();
    verify(&world).fails("changed").says("entry 7 is damaged");
}

#[test]
fn a_noted_head_outlasts_growth_but_not_a_rewrite() {
    let world = World::with("", "done()");
    let files = ["log.jsonl", "log.head"].map(|name| world.home.join(name));
    let earlier = files.clone().map(read);
    world.cli(&["disable", "t"]).ok();
    let noted = head(&world);
    world.cli(&["enable", "t"]).ok();
    world.cli(&["log", "--verify", "--expect", &noted]).ok();
    for (path, content) in files.iter().zip(earlier) {
        write(path, content);
    }
    world.cli(&["revoke", "t"]).ok();
    verify(&world).ok();
    world.cli(&["log", "--expect", &noted]).fails("changed").says("expected head");
}

#[test]
fn several_processes_make_one_chain() {
    let world = World::with("", "done()");
    let mut clients = [(); 4].map(|()| world.serve(&[]));
    std::thread::scope(|scope| {
        for client in &mut clients {
            scope.spawn(|| (0..50).for_each(|_| drop(client.call("list_files", &json!({})))));
        }
        verify(&world).ok();
    });
    verify(&world).ok().says("entry 202");
}

#[test]
fn output_expires_and_what_the_model_was_told_stays() {
    let world = with_three_runs();
    let before = world.last_run();
    assert!(holds_the_salary(&world) && before["output"] == "kept");
    write(world.home.join("config.toml"), "keep_output_days = 'none'");
    world.cli(&["log"]).ok().says("expired output could not be deleted").says("config.toml");
    write(world.home.join("config.toml"), "keep_output_days = 0");
    world.cli(&["list"]).ok();
    crate::support::eventually("all has expired", || world.cli(&["list"]).code == Some(0) && !holds_the_salary(&world));
    assert_eq!(world.last_run()["answer"], before["answer"]);
    world.cli(&["log", &last_id(&world)]).says("has expired");
    verify(&world).ok();
}

#[test]
fn by_default_output_is_kept_for_thirty_days() {
    let world = World::with("", "done()");
    let paths = [29, 32].map(|days| {
        let at = jiff::Timestamp::now() - std::time::Duration::from_hours(24 * days);
        world.home.join(format!("output/{}/{}.0123456789ab.t.json", at.strftime("%F"), at.as_nanosecond()))
    });
    for path in &paths {
        write(path, "{}");
    }
    assert_eq!(world.log().pop().unwrap()["action"], "expire");
    assert_eq!(paths.map(|path| path.exists()), [true, false]);
}

#[test]
fn remove_and_prune_log_what_they_delete() {
    let world = with_three_runs();
    world.install("other", "", "done()");
    world.cli(&["run", "other/main", "--workdir", "work"]).ok();
    world.cli(&["remove", "t"]).ok().says("keeps the output of 3 runs");
    assert!(holds_the_salary(&world));
    world.cli(&["remove", "t", "--delete-output"]).ok().says("Deleted the output of 3 runs");
    assert!(!holds_the_salary(&world));
    assert_eq!(world.last_run()["output"], "kept");
    verify(&world).ok();

    world.cli(&["prune", "--older-than", "0", "--dry-run"]).ok();
    assert_eq!(world.log().pop().unwrap()["action"], "delete_output");
    let id = last_id(&world);
    let record = fs::File::options().write(true).open(world.home.join(format!("logs/{id}.json"))).unwrap();
    record.set_modified(std::time::UNIX_EPOCH).unwrap();
    world.cli(&["prune"]).ok().says("0 run logs");
    world.cli(&["prune", "--older-than", "0"]).ok().says("4 run logs");
    world.cli(&["log", &id]).says("was pruned");
    assert_eq!(world.log().pop().unwrap()["action"], "prune");
    verify(&world).ok();
}

#[test]
fn a_run_whose_entry_was_edited_or_removed_is_shown_with_a_warning() {
    let world = World::with("", "done()");
    world.run(&[]).ok();
    let (id, path) = (last_id(&world), world.home.join("log.jsonl"));
    let whole = read(&path);
    world.cli(&["log", &id]).omits("Do not rely");
    world.cli(&["log"]).omits("EDITED");
    write(&path, whole.replace("\"ok\"", "\"exit\""));
    world.cli(&["log", &id]).says("Do not rely");
    world.cli(&["log"]).says("EDITED");
    assert_eq!(
        json!(world.log().iter().map(|entry| &entry["doubt"]).collect::<Vec<_>>()),
        json!([null, null, "edited"])
    );

    fs::remove_file(path).unwrap();
    fs::remove_file(world.home.join("log.head")).unwrap();
    for act in ["disable", "enable"] {
        world.cli(&["log", &id]).says("Do not rely");
        verify(&world).fails("changed").says(&format!("run {id} has no entry"));
        world.cli(&[act, "t"]).ok();
    }
}

#[cfg(unix)]
#[test]
fn at_a_terminal_remove_asks_about_the_output() {
    const TYPIST: &str = "import os, pty, subprocess, sys
ours, theirs = pty.openpty()
program = subprocess.Popen(sys.argv[2:], stdin=theirs, stdout=theirs, stderr=theirs)
os.close(theirs)
shown = b''
while b'hold your data' not in shown: shown += os.read(ours, 4096) or sys.exit('no question')
os.write(ours, sys.argv[1].encode() + b'\\n')
print(shown.decode())
sys.exit(program.wait(30))";
    for (typed, is_kept) in [("", true), ("y", false)] {
        let world = World::with("", SALARY);
        world.run(&[]).ok();
        let mut typist = command("python3");
        typist.args(["-c", TYPIST, typed]).arg(program()).args(["remove", "t"]).env("SKILLGATE_HOME", &world.home);
        Ran::from(typist.output().unwrap()).ok().says("Delete the output of 1 run");
        assert_eq!(holds_the_salary(&world), is_kept);
    }
}
