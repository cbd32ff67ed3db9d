//! A batch that takes a while: its progress, its place in the queue, and what stays when it is stopped.

use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{TOOL, counts, each, one_run_at_a_time, outcomes, outcomes_in, world_with};
use crate::support::{Client, Ran, World, eventually, files_in, read, write};

/// `a.csv` is done while `b.csv` waits. A script with state makes that order certain.
fn world_that_pauses_at_the_second_file() -> World {
    let world = world_with(&[("a.csv", "a"), ("b.csv", "wait"), ("c.csv", "c")]);
    world.install("t", &format!("{}\nstate: true", super::ONE_FILE), super::COPIES);
    world
}

fn start_batch(world: &World) -> Child {
    let batch = world.run_command(&["--each", "*.csv"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    world.await_start();
    batch
}

#[test]
fn a_killed_batch_keeps_what_it_delivered_and_resume_does_the_rest() {
    let world = world_that_pauses_at_the_second_file();
    let mut batch = start_batch(&world);
    batch.kill().unwrap();
    batch.wait().unwrap();
    assert_eq!(outcomes(world.work.join("main-results")), ["a.csv success", "b.csv started", "c.csv not run"]);
    assert_eq!(read(world.work.join("main-results/a/copy.txt")), "a");

    write(world.work.join("b.csv"), "b");
    let rest = world.run(&["--each", "*.csv", "--resume"]).json();
    assert_eq!((counts(&rest), &rest["metrics"]["done_earlier"]), ([2, 0, 0], &json!(1)));
    assert_eq!(rest["metrics"]["outputs"], json!(["main-results/*/**"]));
    assert_eq!(read(world.work.join("main-results/c/copy.txt")), "c");
    assert_eq!(
        outcomes_in(world.work.join("main-results/skillgate-report-2.csv")),
        ["a.csv earlier", "b.csv success", "c.csv success"]
    );
    assert_eq!(counts(&world.run(&["--each", "*.csv", "--resume"]).json()), [0, 0, 0]);

    // Neither a file that has changed nor one whose outputs are gone is done.
    write(world.work.join("a.csv"), "new");
    std::fs::remove_file(world.work.join("main-results/c/copy.txt")).unwrap();
    assert_eq!(counts(&world.run(&["--each", "*.csv", "--resume"]).says("outdated results").json()), [2, 0, 0]);
}

#[test]
fn a_cancelled_batch_says_what_is_left() {
    let world = world_that_pauses_at_the_second_file();
    let mut client = world.serve(&[]);
    let id = client.begin(TOOL, &each("*.csv"));
    world.await_start();
    client.notify("notifications/cancelled", &json!({"requestId": id}));
    eventually("the batch ends", || {
        world.log().iter().any(|entry| entry["action"] == "batch" && entry["run"].is_object())
    });
    assert!(world.last_run()["answer"].as_str().unwrap().contains("The batch stopped with 2 files left"));
    assert_eq!(outcomes(world.work.join("main-results")), ["a.csv success", "b.csv not run", "c.csv not run"]);
    assert_eq!(files_in(world.work.join("main-results")), ["a/copy.txt", "skillgate-report.csv"]);
}

#[test]
fn a_revocation_stops_the_rest_even_if_it_is_taken_back() {
    let world = world_that_pauses_at_the_second_file();
    let batch = start_batch(&world);
    world.cli(&["revoke", "t"]).ok();
    world.approve("t", &[]).ok();
    let ran = Ran::from(batch);
    ran.fails("refused").says("2 files left: not_approved");
    assert_eq!(counts(&serde_json::from_str(&ran.stdout).unwrap()), [1, 0, 2]);
}

#[test]
fn a_report_that_the_person_has_saved_over_is_left_as_it_is() {
    let world = world_that_pauses_at_the_second_file();
    let (batch, report) = (start_batch(&world), world.work.join("main-results/skillgate-report.csv"));
    let of_the_same_length = read(&report).replace("c.csv", "notes");
    write(&report, &of_the_same_length);
    world.release();
    Ran::from(batch).ok().says("The report could not be finished");
    assert_eq!(read(report), of_the_same_length);
}

#[test]
fn another_call_waits_for_one_run_of_a_batch_and_no_more() {
    for is_of_the_same_server in [false, true] {
        let world = world_with(&[("a.csv", "wait"), ("b.csv", "wait"), ("c.csv", "wait")]);
        world.install("quick", "", "done()");
        one_run_at_a_time(&world);
        let (mut first, mut second) = (world.serve(&[]), world.serve(&[]));
        first.begin(TOOL, &each("*.csv"));
        world.await_start();
        let other = if is_of_the_same_server { &mut first } else { &mut second };
        let id = other.begin("quick__main", &json!({}));
        eventually("the call waits", || !files_in(world.home.join("slots/queue")).is_empty());
        world.release();
        assert_eq!(other.reply_to(id)["result"]["isError"], false);
    }
}

#[test]
fn runs_go_in_parallel_up_to_the_limit() {
    let world = world_with(&[("a.csv", "wait"), ("b.csv", "wait"), ("c.csv", "wait")]);
    let mut client = world.serve(&[]);
    client.begin(TOOL, &each("*.csv"));
    eventually("two runs start, and the third is prepared", || {
        world.markers("started").len() == 2 && world.markers("in").len() == 3
    });
}

#[test]
fn progress_rises_towards_the_total_in_the_older_protocol() {
    let world = world_that_pauses_at_the_second_file();
    let mut client = world.serve(&[]);
    client.initialize("2025-11-25");
    let id =
        client.send("tools/call", json!({"name": TOOL, "arguments": each("*.csv"), "_meta": {"progressToken": 7}}));
    let question = client.next_where(|message| message["method"] == "elicitation/create");
    client.send_line(&json!({"jsonrpc": "2.0", "id": question["id"], "result": Client::yes()}).to_string());
    let mut sent: Vec<Value> = Vec::new();
    while sent.iter().filter(|one| one["message"] == "running, with 1 of 3 files done").count() < 2 {
        sent.push(client.next_where(|message| message["method"] == "notifications/progress")["params"].clone());
    }
    assert!(sent.is_sorted_by(|one, next| one["progress"].as_f64() < next["progress"].as_f64()), "{sent:?}");
    assert_eq!(sent.last().unwrap()["total"].as_f64(), Some(3.0));
    world.release();
    assert_eq!(counts(&client.reply_to(id)["result"]["structuredContent"]), [3, 0, 0]);
}

#[test]
fn a_batch_that_outlasts_its_call_is_waited_for_like_a_run() {
    let world = world_that_pauses_at_the_second_file();
    let mut client = world.serve(&["--agent", "--script", "t/main", "--detach-after", "1"]);
    let mut result = client.call(TOOL, &each("*.csv"))["structuredContent"].clone();
    let run = json!({"run": result["pending"]});
    world.release();
    while result["pending"].is_string() {
        result = client.call("wait_for_run", &run)["structuredContent"].clone();
    }
    assert_eq!(counts(&result), [3, 0, 0]);
    assert_eq!(world.last_run()["run"]["id"], run["run"]);
}

#[test]
fn a_batch_becomes_a_task_that_says_how_far_it_is() {
    let world = world_that_pauses_at_the_second_file();
    let mut client = world.serve(&[]);
    client.capabilities["extensions"] = json!({"io.modelcontextprotocol/tasks": {}});
    let task = json!({"taskId": client.confirmed(TOOL, &each("*.csv"))["taskId"]});
    let mut state = || client.request("tasks/get", task.clone())["result"].clone();
    eventually("one file is done", || state()["statusMessage"] == "running, with 1 of 3 files done");
    world.release();
    eventually("the task ends", || state()["status"] == "completed");
    assert_eq!(counts(&state()["result"]["structuredContent"]), [3, 0, 0]);
}

#[test]
fn a_run_waits_until_the_copies_of_the_others_leave_it_room() {
    let large = "x".repeat(900 << 10);
    let world = world_with(&["a.csv", "b.csv", "c.csv", "d.csv", "e.csv"].map(|name| (name, large.as_str())));
    // Four runs are prepared at once, and there is room for the copies of two.
    write(world.home.join("config.toml"), "max_parallel_runs = 2\nmax_input_mb = 1");
    assert_eq!(counts(&world.run(&["--each", "*.csv"]).json()), [5, 0, 0]);
}
