//! Unattended servers.

use serde_json::json;

use crate::support::{World, assert_fails, write};

#[test]
fn an_agent_runs_the_named_scripts_unasked_and_no_others() {
    let world = World::with("inputs: {}", "done()");
    world.install("other", "", "done()");
    for name in ["work/a.csv", "tables/a.csv"] {
        write(world.root.join(name), "x");
    }
    let mut client = world.serve(&["--agent", "--script", "t/main", "--kb", "ref=tables"]);
    assert_eq!(client.script_tools(), ["t__main"]);
    assert_eq!(client.call("t__main", &json!({"inputs": ["a.csv"]}))["structuredContent"]["summary"], "done");
    assert_fails(&client.call("t__main", &json!({"inputs": ["kb:ref/a.csv"]})), "refused");
    assert_fails(&client.call("other__main", &json!({})), "refused");
    assert_fails(&client.call("list_files", &json!({"path": "kb:ref"})), "refused");
}

#[cfg(unix)]
#[test]
fn an_agent_gets_hosts_only_when_allowed() {
    let world = World::with("network: allowlist:api.test", "done()");
    let mut client = world.serve(&["--agent", "--script", "t/main"]);
    assert!(client.script_tools().is_empty() && client.instructions().starts_with("t/main cannot run: refused: "));
    assert_fails(&client.call("t__main", &json!({})), "refused");
    assert_eq!(
        world.serve(&["--agent", "--script", "t/main", "--allow-network"]).call("t__main", &json!({}))["isError"],
        false
    );
}

#[test]
fn the_instructions_begin_with_why_a_named_script_cannot_run() {
    let world = World::new();
    world.add(&world.source("t", "", "")).ok();
    for (script, word) in [("t/main", "not_approved"), ("t/typo", "bad_input"), ("missing/main", "not_approved")] {
        assert!(
            world
                .serve(&["--agent", "--script", script])
                .instructions()
                .starts_with(&format!("{script} cannot run: {word}: "))
        );
    }
}

#[test]
fn an_agent_needs_a_folder_and_a_script() {
    let world = World::new();
    for flags in [&["--agent", "--script", "t/main"][..], &["--agent", "--workdir", "work"], &["--allow-network"]] {
        assert_eq!(world.cli(&[&["serve"], flags].concat()).code, Some(2), "{flags:?}");
    }
    world.cli(&["serve", "--agent", "--script", "t/main", "--output-dir", "results"]).ok();
}
