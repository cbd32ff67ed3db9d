//! The log has every refusal, with the words that the caller got, and tells a trial from a run.

use serde_json::{Value, json};

use crate::support::{World, text_of, write};

#[track_caller]
fn last_refusal(world: &World) -> Value {
    let entry = world.log().pop().unwrap();
    assert_eq!(entry["action"], "refuse", "{entry}");
    entry
}

#[test]
fn each_refusal_of_an_agent_is_logged_as_it_was_told() {
    let world = World::with("inputs: {}", "done()");
    world.install("other", "", "done()");
    let unbuilt = world.source("unbuilt", "", "done()");
    write(unbuilt.join("requirements.txt"), format!("absent==1.0 --hash=sha256:{:064}", 0));
    world.add(&unbuilt).ok();
    world.approve("unbuilt", &[]).fails("not_ready");
    for file in ["work/a.csv", "tables/a.csv"] {
        write(world.root.join(file), "x");
    }
    let mut client = world.serve(&["--agent", "--script", "t/main", "--script", "unbuilt/main", "--kb", "ref=tables"]);
    let refusals = [
        ("other__main", json!({}), "refused", json!("other")),
        ("t__main", json!({"inputs": ["kb:ref/a.csv"]}), "refused", json!("t")),
        ("t__main", json!({"inputs": ["../tables/a.csv"]}), "bad_input", json!("t")),
        ("t__main", json!({"surprise": 1}), "bad_input", json!("t")),
        ("unbuilt__main", json!({}), "not_ready", json!("unbuilt")),
        ("list_files", json!({"path": ".."}), "bad_input", Value::Null),
        ("read_skill", json!({"skill": "other"}), "bad_input", Value::Null),
    ];
    for (tool, arguments, word, skill) in refusals {
        let entries_before = world.log().len();
        let told = client.call(tool, &arguments);
        let entry = last_refusal(&world);
        assert_eq!(world.log().len(), entries_before + 1);
        assert_eq!([&entry["note"], &entry["via"], &entry["skill"]], [&json!(word), &json!("agent"), &skill]);
        assert_eq!(entry["refusal"], text_of(&told));
    }
    let unknown = client.request("tools/call", json!({"name": "approve"}));
    assert_eq!(last_refusal(&world)["tool"], "approve");
    assert_eq!(last_refusal(&world)["refusal"], unknown["error"]["message"]);

    let told = client.call("t__main", &json!({"inputs": ["a.csv"]}));
    let run = world.last_run();
    assert_eq!([&run["action"], &run["via"], &run["answer"]], ["run", "agent", text_of(&told)]);
}

#[test]
fn a_refusal_names_the_interface_that_it_came_through() {
    let world = World::with("", "done()");
    world.cli(&["run", "missing/main"]).fails("not_approved");
    assert_eq!(last_refusal(&world)["via"], "cli");
    let mut client = world.serve(&[]);
    let asked = client.call("t__main", &json!({}));
    let no = crate::support::Client::retry("t__main", &json!({}), &asked, &json!({"action": "decline"}));
    client.request("tools/call", no);
    let entry = last_refusal(&world);
    assert_eq!([&entry["via"], &entry["note"]], ["mcp", "not_confirmed"]);
}

#[test]
fn a_trial_is_logged_as_one_and_is_no_earlier_run() {
    let world = World::new();
    let source = world.source("t", "", "done()");
    let trial = || world.cli(&["try", source.to_str().unwrap(), "main", "--workdir", "work"]);
    trial().ok();
    assert_eq!(world.last_run()["action"], "try");
    world.cli(&["log"]).says(" try ");
    world.install("t", "", "done()");
    assert_eq!(world.run(&[]).json()["warnings"], json!([]));
    assert_eq!(world.last_run()["action"], "run");
    world.run(&[]).says("This repeats run");
    trial().ok().says("This repeats run");
}
