//! Under load, a server answers `busy` at once, and neither fills the home nor hangs.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Client, Ran, WAITER, World, assert_fails, text_of, write};

fn is_busy(message: &Value) -> bool {
    message["result"]["content"][0]["text"].as_str().is_some_and(|text| text.starts_with("busy: "))
}

#[test]
fn past_the_queues_length_the_answer_is_busy_and_the_others_wait_without_threads() {
    let world = World::with("", WAITER);
    world.install("quick", "", "done()");
    write(world.home.join("config.toml"), "max_parallel_runs = 1");
    let mut client = world.serve(&["--agent", "--script", "t/main", "--script", "quick/main"]);
    let running = client.send("tools/call", json!({"name": "t__main"}));
    world.await_start();
    let calls: Vec<_> = (0..230).map(|_| client.send("tools/call", json!({"name": "quick__main"}))).collect();
    let busy: Vec<_> = (0..31).map(|_| client.next_where(is_busy)["id"].clone()).collect();
    #[cfg(target_os = "linux")]
    crate::support::eventually("the threads that checked the calls to end", || {
        std::fs::read_dir(format!("/proc/{}/task", client.process.id())).unwrap().count() < 20
    });
    let waiting: Vec<_> = calls.into_iter().filter(|id| !busy.contains(&json!(id))).collect();
    for id in &waiting[3..] {
        client.notify("notifications/cancelled", &json!({"requestId": id}));
    }
    world.release();
    for id in [running, waiting[0], waiting[1], waiting[2]] {
        assert_eq!(client.reply_to(id)["result"]["structuredContent"]["summary"], "done");
    }
    assert_eq!(client.call("quick__main", &json!({}))["isError"], false);
}

#[test]
fn open_questions_are_capped_in_both_eras() {
    let world = World::with("", "done()");
    let mut legacy = world.serve(&[]);
    legacy.initialize("2025-11-25");
    for _ in 0..32 {
        legacy.send("tools/call", json!({"name": "t__main"}));
        legacy.next_where(|message| message["method"] == "elicitation/create");
    }
    assert_fails(&legacy.call("t__main", &json!({})), "busy");

    let mut modern = world.serve(&[]);
    let asked: Vec<_> = (0..33).map(|_| modern.call("t__main", &json!({}))).collect();
    let mut answer = |asked: &Value| {
        let yes = Client::retry("t__main", &json!({}), asked, &Client::yes());
        modern.request("tools/call", yes)["result"].clone()
    };
    assert_fails(&answer(&asked[0]), "not_confirmed");
    assert_eq!(answer(&asked[1])["structuredContent"]["summary"], "done");
}

#[test]
fn inputs_have_a_limit_for_one_call_and_for_all_that_wait() {
    let world = World::with("inputs: { max: 200 }", "done()");
    std::fs::File::create(world.work.join("large")).unwrap().set_len(10 << 20).unwrap();
    let mut client = world.serve(&[]);
    let refused = client.call("t__main", &json!({"inputs": vec!["large"; 150]}));
    assert!(text_of(&refused).starts_with("bad_input: the inputs are 1500 MB together"), "{refused}");

    write(world.home.join("config.toml"), "max_input_mb = 10");
    let one = json!({"inputs": ["large"]});
    let asked = [client.call("t__main", &one), client.call("t__main", &one)];
    assert_fails(&client.call("t__main", &one), "busy");
    let yes = Client::retry("t__main", &one, &asked[0], &Client::yes());
    assert_eq!(client.request("tools/call", yes)["result"]["isError"], false);
    assert_eq!(client.call("t__main", &one)["resultType"], "input_required");
}

#[test]
fn a_client_that_never_reads_stderr_does_not_hang_the_server() {
    let world = World::new();
    let mut command = world.command(&["serve"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut requests, replies) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let (sender, received) = std::sync::mpsc::channel();
    std::thread::spawn(move || replies.lines().try_for_each(|line| sender.send(line)));
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    // Each refusal is a line of over 150 bytes on stderr, and a pipe holds 64 KB.
    for id in 0..1000 {
        let call = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "x".repeat(100), "_meta": meta}});
        writeln!(requests, "{call}").unwrap();
        assert!(received.recv_timeout(std::time::Duration::from_secs(30)).is_ok(), "no reply to call {id}");
    }
    drop(requests);
    assert!(server.wait().unwrap().success());
}

#[test]
fn run_says_what_it_waits_for() {
    let world = World::with("", WAITER);
    world.install("quick", "", "done()");
    write(world.home.join("config.toml"), "max_parallel_runs = 1");
    let running = world.start_run();
    let mut waiting =
        world.command(&["run", "quick/main"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = String::new();
    BufReader::new(waiting.stderr.as_mut().unwrap()).read_line(&mut said).unwrap();
    assert!(said.starts_with("Waiting for its turn, behind t/main."), "{said}");
    world.release();
    Ran::from(running).ok().omits("Waiting");
    assert_eq!(Ran::from(waiting).summary(), "done");
}
