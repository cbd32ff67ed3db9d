//! A yes covers the settings that were saved when it was asked for.

use std::process::Child;

use serde_json::{Value, json};

use crate::settings::{ECHO, PAYS, with_account};
use crate::support::{Client, Ran, WAITER, World, assert_fails, eventually, write};

const CHANGED: &str = "Your saved settings changed";

fn answer(client: &mut Client, asked: &Value, reply: &Value) -> Value {
    client.request("tools/call", Client::retry("t__main", &json!({}), asked, reply))["result"].clone()
}

#[track_caller]
fn assert_asks_again(asked: &Value) {
    let requests = asked["inputRequests"].as_object().unwrap_or_else(|| panic!("no question in {asked}"));
    let question = requests.values().next().unwrap()["params"]["message"].as_str().unwrap();
    assert!(question.starts_with(CHANGED), "{question}");
}

fn runs(world: &World) -> usize {
    world.log().iter().filter(|entry| entry["action"] == "run" && entry["skill"] == "t").count()
}

/// Starts a run that holds the only slot until [`World::release`].
fn occupy(world: &World) -> Child {
    write(world.home.join("config.toml"), "max_parallel_runs = 1");
    world.install("busy", "", WAITER);
    let run = world.command(&["run", "busy/main"]).stdout(std::process::Stdio::piped()).spawn().unwrap();
    world.await_start();
    run
}

fn await_queue(world: &World) {
    let tickets = || std::fs::read_dir(world.home.join("slots/queue")).into_iter().flatten().count();
    eventually("the call waits for its turn", || tickets() > 0);
}

#[test]
fn a_change_while_the_question_is_open_asks_again() {
    let world = with_account(PAYS, ECHO);
    let mut client = world.serve(&[]);
    let first = client.call("t__main", &json!({}));
    world.set(&["account=NL91"]).ok();
    let second = answer(&mut client, &first, &Client::yes());
    assert_asks_again(&second);
    world.set(&["limit=9"]).ok();
    let third = answer(&mut client, &second, &Client::yes());
    assert_asks_again(&third);
    assert_fails(&answer(&mut client, &third, &json!({"action": "decline"})), "not_confirmed");
    assert_eq!(runs(&world), 0);

    // Saving the same value again is no change.
    let asked = client.call("t__main", &json!({}));
    world.set(&["account=NL91"]).ok();
    assert_eq!(answer(&mut client, &asked, &Client::yes())["structuredContent"]["summary"], "done");
    assert_eq!(world.echoed(), json!({"account": "NL91", "limit": 9}));
    assert!(world.has_no_run_folders());
}

#[test]
fn a_client_of_an_older_protocol_is_asked_again_too() {
    let world = with_account(PAYS, ECHO);
    let mut client = world.serve(&[]);
    client.initialize("2025-11-25");
    let id = client.send("tools/call", json!({"name": "t__main"}));
    for is_second in [false, true] {
        let question = client.next_where(|message| message["method"] == "elicitation/create");
        assert_eq!(question["params"]["message"].as_str().unwrap().starts_with(CHANGED), is_second);
        world.set(&["account=NL91"]).ok();
        client.send_line(&json!({"jsonrpc": "2.0", "id": question["id"], "result": Client::yes()}).to_string());
    }
    assert_eq!(client.reply_to(id)["result"]["structuredContent"]["summary"], "done");
    assert_eq!((world.echoed()["account"].clone(), runs(&world)), (json!("NL91"), 1));
}

#[test]
fn a_value_that_is_unset_or_damaged_meanwhile_is_not_used() {
    let world = with_account(PAYS, ECHO);
    let mut client = world.serve(&[]);
    let asked = client.call("t__main", &json!({}));
    world.cli(&["unset", "t/main", "account"]).ok();
    assert_fails(&answer(&mut client, &asked, &Client::yes()), "bad_input");

    world.set(&["account=NL91"]).ok();
    client.confirmed("t__main", &json!({}));
    let asked = client.call("t__main", &json!({}));
    write(world.home.join("settings/t.json"), "{");
    assert_fails(&answer(&mut client, &asked, &Client::yes()), "refused");
    assert_eq!(runs(&world), 1);
}

#[test]
fn a_change_while_the_call_waits_for_its_turn_asks_again() {
    let world = with_account(PAYS, ECHO);
    let (other, mut client) = (occupy(&world), world.serve(&[]));
    let id = client.begin("t__main", &json!({}));
    await_queue(&world);
    world.set(&["account=NL91"]).ok();
    world.release();
    Ran::from(other).ok();
    let asked = client.reply_to(id)["result"].clone();
    assert_asks_again(&asked);
    assert_eq!(runs(&world), 0);
    answer(&mut client, &asked, &Client::yes());
    assert_eq!(world.echoed()["account"], "NL91");
}

#[test]
fn a_call_that_has_become_a_task_asks_again_through_the_task() {
    let world = with_account(PAYS, ECHO);
    let (other, mut client) = (occupy(&world), world.serve(&[]));
    client.capabilities["extensions"] = json!({"io.modelcontextprotocol/tasks": {}});
    let task = client.confirmed("t__main", &json!({}))["taskId"].clone();
    let once_it_is = |client: &mut Client, status: &str| {
        let mut state = Value::Null;
        eventually(status, || {
            state = client.request("tasks/get", json!({"taskId": task}))["result"].clone();
            state["status"] == status
        });
        state
    };
    world.set(&["account=NL91"]).ok();
    world.release();
    Ran::from(other).ok();
    let asked = once_it_is(&mut client, "input_required");
    assert_asks_again(&asked);
    assert_eq!(runs(&world), 0);

    let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
    client.request("tasks/update", json!({"taskId": task, "inputResponses": {key: Client::yes()}}));
    assert_eq!(once_it_is(&mut client, "completed")["result"]["structuredContent"]["summary"], "done");
    assert_eq!(world.echoed()["account"], "NL91");
}

#[test]
fn a_call_that_nobody_is_asked_about_runs_with_the_new_value() {
    let world = with_account(PAYS, ECHO);
    world.approve("t", &["--no-confirm"]).ok();
    let (other, mut client) = (occupy(&world), world.serve(&[]));
    let id = client.send("tools/call", json!({"name": "t__main"}));
    await_queue(&world);
    world.set(&["account=NL91"]).ok();
    world.release();
    Ran::from(other).ok();
    assert_eq!(client.reply_to(id)["result"]["structuredContent"]["summary"], "done");
    let run = world.log().into_iter().find(|entry| entry["action"] == "run" && entry["skill"] == "t").unwrap();
    let details = world.cli(&["log", run["run"]["id"].as_str().unwrap(), "--json"]).json();
    assert_eq!(details["parameters"]["account"], "NL91");
}
