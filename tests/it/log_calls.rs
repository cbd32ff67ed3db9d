//! Every call is in the log with its client and its confirmation, can be found there, and shows while it is under way.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Client, World, assert_fails, eventually, text_of, write};

fn last(world: &World) -> Value {
    world.log().pop().unwrap()
}

#[test]
fn a_look_up_is_logged_with_its_client_and_its_answer() {
    let world = World::with("inputs: {}", "done()");
    for number in 0..40 {
        write(world.work.join(format!("file-{number}.csv")), "x");
    }
    let mut client = world.serve(&[]);
    client.initialize("2025-11-25");
    for (tool, arguments) in [
        ("list_files", json!({})),
        ("list_skills", json!({})),
        ("read_skill", json!({"skill": "t"})),
        ("draft_input", json!({"name": "a.txt", "text": "hello"})),
    ] {
        let (told, entry) = (client.call(tool, &arguments), last(&world));
        assert_eq!([&entry["action"], &entry["tool"], &entry["answer"]], ["call", tool, text_of(&told)]);
        assert_eq!(entry["client"], json!({"name": "test", "version": "1"}));
    }
    let told = client.request("resources/read", json!({"uri": "skill://t/SKILL.md"}));
    let logged: Value = serde_json::from_str(last(&world)["answer"].as_str().unwrap()).unwrap();
    assert_eq!(logged, told["result"]["contents"][0]);

    let claim = json!({"name": format!("\u{1b}[2J{}", "x".repeat(5000)), "version": "2"});
    let call = json!({"name": "list_files", "_meta": {"io.modelcontextprotocol/clientInfo": claim}});
    world.serve(&[]).request("tools/call", call);
    let entry = last(&world);
    assert_eq!(entry["client"]["name"].as_str().unwrap().chars().count(), 100);
    write(world.home.join(format!("answers/{}.txt", entry["answer_sha256"].as_str().unwrap())), "forged");
    world.cli(&["log", "--verify"]).fails("changed").says("the answer of entry 3 was edited");
}

#[test]
fn each_way_of_confirming_is_told_apart() {
    let world = World::with("inputs: {}", "done()");
    write(world.work.join("a.csv"), "x");
    let arguments = json!({"inputs": ["a.csv"]});
    let is = |decision: &str, how: &str| {
        assert_eq!(last(&world)["confirmation"], json!({"decision": decision, "how": how}));
    };
    world.run(&["-i", "a.csv"]).ok();
    is("confirmed", "terminal");
    let mut client = world.serve(&[]);
    client.confirmed("t__main", &arguments);
    is("confirmed", "client_question");
    for (answer, decision) in [
        (json!({"action": "decline"}), "declined"),
        (json!({"action": "accept", "content": {"confirm": false}}), "declined"),
        (json!({"action": "accept"}), "unanswered"),
        (json!({"action": "cancel"}), "unanswered"),
    ] {
        let asked = client.call("t__main", &arguments);
        let told = client.request("tools/call", Client::retry("t__main", &arguments, &asked, &answer));
        assert_fails(&told["result"], "not_confirmed");
        is(decision, "client_question");
    }
    client.confirmed("run_for_each", &json!({"skill": "t", "script": "main", "files": "*.csv"}));
    assert!(world.log().iter().rev().take(3).all(|entry| entry["confirmation"]["for_batch"] == true));
    world.serve(&["--agent", "--script", "t/main"]).call("t__main", &arguments);
    is("not_asked", "agent");
    world.approve("t", &["--no-confirm"]).ok();
    client.call("t__main", &arguments);
    is("not_asked", "no_confirm");
}

#[test]
fn a_call_that_cannot_be_logged_says_so() {
    let world = World::with("", "done()");
    let mut client = world.serve(&[]);
    assert_ne!(client.call("list_files", &json!({}))["isError"], true);
    std::fs::remove_file(world.home.join("log.jsonl")).unwrap();
    std::fs::create_dir(world.home.join("log.jsonl")).unwrap();
    assert_fails(&client.call("list_files", &json!({})), "refused");
    assert!(text_of(&client.confirmed("t__main", &json!({}))).contains("is not in the log"));
}

#[test]
fn filters_find_runs() {
    let code = "import os; open('out/Löhne.txt', 'w').write(os.urandom(9).hex()); done()";
    let world = World::with("inputs: {}\noutputs: {extensions: [.txt]}", code);
    write(world.work.join("staff.csv"), "x");
    world.run(&["-i", "staff.csv"]).ok();
    world.run(&["-i", "staff.csv"]).ok();
    world.cli(&["run", "missing/main"]).fails("not_approved");
    std::fs::rename(world.work.join("Löhne-2.txt"), world.work.join("renamed")).unwrap();
    for (options, numbers) in [
        ("--file work/renamed", &[4][..]),
        ("--file löhne.txt", &[3]),
        ("--file staff.csv", &[3, 4]),
        ("--file aff.csv", &[]),
        ("--file staff.csv -n 1", &[4]),
        ("--search LÖHNE-2", &[4]),
        ("--search outputs", &[]),
        ("--outcome ok", &[3, 4]),
        ("--outcome failed", &[5]),
        ("--outcome not_approved", &[5]),
        ("--skill t --since yesterday", &[1, 2, 3, 4]),
        ("--since 2999-01-01", &[]),
        ("-n 0", &[]),
    ] {
        let found = world.cli(&["log", "--json"].into_iter().chain(options.split(' ')).collect::<Vec<_>>()).json();
        let found: Vec<_> = found.as_array().unwrap().iter().map(|entry| entry["number"].as_u64().unwrap()).collect();
        assert_eq!(found, numbers, "{options}");
    }
    world.cli(&["log", "--since", "soon"]).says("is not a time");
}

#[test]
fn follow_prints_each_new_entry() {
    let world = World::with("", "done()");
    let mut follower = world.command(&["log", "--follow", "--json", "-n", "1"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next().unwrap();
    world.run(&[]).ok();
    let second = lines.next().unwrap();
    follower.kill().unwrap();
    follower.wait().unwrap();
    assert!(first.contains(r#""action":"approve""#) && second.contains(r#""action":"run""#), "{first}\n{second}");
}

#[test]
fn status_shows_what_runs_and_waits_and_nothing_of_a_killed_process() {
    let world = World::with("state: true", "import time; time.sleep(60)");
    world.install("other", "", "done()");
    write(world.home.join("config.toml"), "max_parallel_runs = 1");
    let stages_become = |expected: &[&str]| {
        eventually(&format!("the stages are {expected:?}"), || {
            let calls = world.cli(&["status", "--json"]).json();
            calls.as_array().unwrap().iter().map(|call| call["stage"].as_str().unwrap()).eq(expected.iter().copied())
        });
    };
    let stages = ["running", "waiting_for_state", "waiting_for_slot", "waiting_for_person"];
    let mut processes = Vec::new();
    for script in ["t/main", "t/main", "other/main"] {
        processes.push(world.command(&["run", script, "--workdir", "work"]).stderr(Stdio::null()).spawn().unwrap());
        stages_become(&stages[..processes.len()]);
    }
    let mut client = world.serve(&[]);
    client.call("other__main", &json!({}));
    stages_become(&stages);
    world.cli(&["status"]).says("waiting for a person");
    for process in processes.iter_mut().rev().chain([&mut client.process]) {
        process.kill().unwrap();
        process.wait().unwrap();
    }
    stages_become(&[]);
}

#[test]
fn each_wait_for_a_run_is_logged_as_it_was_answered() {
    let world = World::with("", "import time; time.sleep(2); done()");
    world.approve("t", &["--no-confirm"]).ok();
    let mut client = world.serve(&["--detach-after", "1"]);
    let mut answer = client.call("t__main", &json!({}));
    let mut told = vec![json!(text_of(&answer))];
    while let Some(run) = answer["structuredContent"].get("pending").cloned() {
        answer = client.call("wait_for_run", &json!({"run": run}));
        told.push(json!(text_of(&answer)));
    }
    let calls = world.log().into_iter().filter(|entry| entry["action"] == "call");
    assert_eq!(calls.map(|entry| entry["answer"].clone()).collect::<Vec<_>>(), told);
}

#[test]
fn prune_deletes_a_long_answer_and_a_prompts_task_has_a_limit() {
    let world = World::with("", "done()");
    let mut client = world.serve(&[]);
    let mut prompt = |length| {
        client.request("prompts/get", json!({"name": "draft_skill", "arguments": {"task": "x".repeat(length)}}))
    };
    assert!(prompt(4001)["error"]["message"].as_str().unwrap().contains("longer than 4000"));
    prompt(4000);
    for (days, is_kept) in [("1", true), ("0", false)] {
        assert_eq!(world.cli(&["prune", "--older-than", days, "--json"]).json()["answers"], u8::from(!is_kept));
        assert_eq!(world.log()[3]["answer"].is_string(), is_kept);
        world.cli(&["log", "--verify"]).ok();
    }
    // The earlier prune does not excuse the loss of an answer that was given after it.
    prompt(4000);
    std::fs::remove_dir_all(world.home.join("answers")).unwrap();
    world.cli(&["log", "--verify"]).fails("changed").says("the answer of entry 7 is missing");
}

#[test]
fn a_batch_does_not_keep_a_long_value_for_each_file() {
    let world = World::with("inputs: {}\nparameters: { properties: { text: { type: string } } }", "done()");
    for name in ["a", "b", "c"] {
        write(world.work.join(format!("{name}.csv")), name);
    }
    let long = "word ".repeat(100);
    world.run(&["--each", "*.csv", "-p", &format!("text={long}")]).ok();
    let runs = world.log().into_iter().filter(|entry| entry["action"] == "run");
    let details = runs.map(|entry| world.cli(&["log", entry["run"]["id"].as_str().unwrap(), "--json"]).json());
    let (whole, others): (Vec<_>, Vec<_>) = details.partition(|run| run["parameters"]["text"] == long);
    let reference = json!(format!("(as in run {})", whole[0]["run"]["id"].as_str().unwrap()));
    assert_eq!(others.iter().map(|run| &run["parameters"]["text"]).collect::<Vec<_>>(), [&reference; 2]);
}
