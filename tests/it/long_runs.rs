//! Runs that take longer than a client waits.

use serde_json::{Value, json};

use crate::support::{Client, WAITER, World, assert_fails, eventually};

fn unconfirmed_waiter() -> World {
    let world = World::with("timeout_seconds: 3600", WAITER);
    world.approve("t", &["--no-confirm"]).ok();
    world
}

fn wait_for_end(client: &mut Client, run: &Value) -> Value {
    let mut result = Value::Null;
    eventually("the run ends", || {
        result = client.call("wait_for_run", &json!({"run": run}));
        result["structuredContent"]["pending"].is_null()
    });
    result
}

#[test]
fn progress_rises_until_the_result() {
    let world = unconfirmed_waiter();
    let mut client = world.serve(&[]);
    let id = client.send("tools/call", json!({"name": "t__main", "_meta": {"progressToken": "p"}}));
    let [first, second] =
        [(); 2].map(|()| client.next_where(|message| message["params"]["progressToken"] == "p")["params"].clone());
    assert!(first["progress"].as_f64() < second["progress"].as_f64() && second["message"].is_string());
    world.release();
    assert_eq!(client.reply_to(id)["result"]["structuredContent"]["summary"], "done");
}

#[test]
fn a_call_that_outlasts_the_limit_goes_on_and_is_fetched_later() {
    let world = World::with("timeout_seconds: 3600", WAITER);
    let mut client = world.serve(&["--detach-after", "1"]);
    let pending = client.confirmed("t__main", &json!({}))["structuredContent"].clone();
    assert!(pending["summary"].as_str().unwrap().contains("wait_for_run") && pending["files"] == json!([]));
    let run = &pending["pending"];
    let abandoned = client.send("tools/call", json!({"name": "wait_for_run", "arguments": {"run": run}}));
    client.notify("notifications/cancelled", &json!({"requestId": abandoned}));
    assert_eq!(client.call("wait_for_run", &json!({"run": run}))["structuredContent"]["pending"], *run);
    world.release();
    for _ in 0..2 {
        assert_eq!(wait_for_end(&mut client, run)["structuredContent"]["summary"], "done");
    }
    assert_eq!(world.last_run()["run"]["id"], *run);
    assert_fails(&client.call("wait_for_run", &json!({"run": "0123456789ab"})), "bad_input");
}

#[test]
fn a_slow_confirmation_counts_towards_the_limit() {
    let world = World::with("", "done()");
    let mut client = world.serve(&["--detach-after", "1"]);
    client.initialize("2025-11-25");
    let run = client.call("t__main", &json!({}))["structuredContent"]["pending"].clone();
    let question = client.next_where(|message| message["method"] == "elicitation/create");
    client.send_line(&json!({"jsonrpc": "2.0", "id": question["id"], "result": Client::yes()}).to_string());
    assert_eq!(wait_for_end(&mut client, &run)["structuredContent"]["summary"], "done");
}

#[test]
fn a_client_that_declares_tasks_gets_one_and_can_cancel_it() {
    let world = unconfirmed_waiter();
    let mut client = world.serve(&[]);
    client.capabilities["extensions"] = json!({"io.modelcontextprotocol/tasks": {}});
    for (should_finish, status) in [(true, "completed"), (false, "cancelled")] {
        let created = client.call("t__main", &json!({}));
        assert!(created["resultType"] == "task" && created["ttlMs"].as_u64().unwrap() > 3_600_000, "{created}");
        let task = json!({"taskId": created["taskId"]});
        if should_finish {
            world.release();
        } else {
            client.request("tasks/cancel", task.clone());
        }
        eventually(status, || client.request("tasks/get", task.clone())["result"]["status"] == status);
        assert_eq!(
            client.request("tasks/get", task)["result"]["result"]["structuredContent"]["summary"] == "done",
            should_finish
        );
        assert!(world.has_no_run_folders());
    }
}

#[test]
fn a_poll_is_logged_when_it_has_news_and_answered_when_it_cannot_be_logged() {
    let world = unconfirmed_waiter();
    let mut client = world.serve(&[]);
    client.capabilities["extensions"] = json!({"io.modelcontextprotocol/tasks": {}});
    let task = json!({"taskId": client.call("t__main", &json!({}))["taskId"]});
    let mut poll = || client.request("tasks/get", task.clone())["result"].clone();
    eventually("it runs", || poll()["statusMessage"] == "running");
    let logged = world.log();
    assert_eq!(logged.last().unwrap()["tool"], "tasks/get");
    poll();
    assert_eq!(world.log(), logged);

    std::fs::remove_file(world.home.join("log.head")).unwrap();
    std::fs::create_dir(world.home.join("log.head")).unwrap();
    world.release();
    eventually("it is done", || poll()["status"] == "completed");
    let result = &poll()["result"]["structuredContent"];
    assert_eq!(result["summary"], "done");
    assert!(result["warnings"].to_string().contains("cannot be written to the log"), "{result}");
}
