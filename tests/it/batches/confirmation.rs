//! One yes covers exactly the bytes, the code and the settings that were asked about.

use serde_json::{Value, json};

use super::{COPIES, ONE_FILE, TOOL, counts, each, outcomes, world_with};
use crate::support::{Client, World, assert_fails, files_in, write};

/// Says yes after `meanwhile`, and returns the result.
fn confirm_after(client: &mut Client, arguments: &Value, meanwhile: impl FnOnce()) -> Value {
    let asked = client.call(TOOL, arguments);
    meanwhile();
    client.request("tools/call", Client::retry(TOOL, arguments, &asked, &Client::yes()))["result"].clone()
}

#[test]
fn the_question_has_the_count_the_size_and_the_first_names_and_a_no_leaves_nothing() {
    let world = world_with(&["1", "2", "3", "4", "5", "6", "7"].map(|name| (name, "ten bytes!")));
    let mut client = world.serve(&[]);
    let question = client.question(TOOL, &each("*"));
    for expected in ["Run t/main 7 times", "7 files (70 bytes in all)", "For: `\"5\"`", "For: 2 more"] {
        assert!(question.contains(expected), "{question}");
    }
    assert!(world.has_no_run_folders(), "nothing is copied for the question");
    let asked = client.call(TOOL, &each("*"));
    let no = Client::retry(TOOL, &each("*"), &asked, &json!({"action": "decline"}));
    assert_fails(&client.request("tools/call", no)["result"], "not_confirmed");
    assert!(!world.work.join("main-results").exists());
}

#[test]
fn a_file_that_changed_since_the_question_fails_and_one_that_appeared_is_not_run() {
    let world = world_with(&[("a.csv", "one"), ("b.csv", "two"), ("c.csv", "six")]);
    let result = confirm_after(&mut world.serve(&[]), &each("*.csv"), || {
        write(world.work.join("a.csv"), "ten");
        write(world.work.join("aa.csv"), "new");
        std::fs::remove_file(world.work.join("b.csv")).unwrap();
    });
    assert_eq!(counts(&result["structuredContent"]), [1, 2, 0]);
    assert!(result.to_string().contains("changed after the batch was confirmed"), "{result}");
    assert_eq!(files_in(world.work.join("main-results")), ["c/copy.txt", "skillgate-report.csv"]);
    assert_eq!(outcomes(world.work.join("main-results")), ["a.csv failure", "b.csv failure", "c.csv success"]);
    assert_eq!(world.log().iter().filter(|entry| entry["action"] == "refuse" && entry["batch"].is_object()).count(), 2);
}

#[test]
fn the_yes_covers_the_other_inputs_too() {
    let keys = "parameters: { properties: { source: { type: file }, parts: { type: folder } } }\n\
                args: [{ param: source }, { param: parts }]";
    let world = World::with(keys, "pass");
    write(world.work.join("a.csv"), "a");
    write(world.work.join("parts/head.txt"), "old");
    let call = json!({"skill": "t", "script": "main", "files": "*.csv", "arguments": {"parts": "parts"}});
    let mut client = world.serve(&[]);
    assert_eq!(counts(&client.confirmed(TOOL, &call)["structuredContent"]), [1, 0, 0]);
    let result = confirm_after(&mut client, &call, || write(world.work.join("parts/head.txt"), "new"));
    assert_fails(&result, "not_confirmed");
}

#[test]
fn the_yes_covers_neither_a_newer_version_nor_other_settings() {
    let world = world_with(&[("a.csv", "a")]);
    let keys = format!("{ONE_FILE}\nparameters: {{ properties: {{ account: {{ type: string }} }} }}");
    let mut client = world.serve(&[]);
    assert_fails(&confirm_after(&mut client, &each("*.csv"), || world.install("t", &keys, COPIES)), "not_confirmed");
    let set = || {
        world.cli(&["set", "t/main", "account=other"]).ok();
    };
    assert_fails(&confirm_after(&mut client, &each("*.csv"), set), "not_confirmed");
    assert!(!world.log().iter().any(|entry| entry["action"] == "run"));
    assert_eq!(counts(&client.confirmed(TOOL, &each("*.csv"))["structuredContent"]), [1, 0, 0]);
}

#[test]
fn an_agent_gets_only_the_scripts_that_were_named_and_is_not_asked() {
    let world = world_with(&[("a.csv", "a")]);
    world.install("other", ONE_FILE, COPIES);
    let mut client = world.serve(&["--agent", "--script", "t/main"]);
    assert_fails(&client.call(TOOL, &json!({"skill": "other", "script": "main", "files": "*.csv"})), "refused");
    assert_eq!(counts(&client.call(TOOL, &each("*.csv"))["structuredContent"]), [1, 0, 0]);
}
