//! `draft_input`: text that the model wrote, as a script's input.

use serde_json::{Value, json};

use crate::placeholders::{three, world};
use crate::support::{Client, World, assert_fails, assert_no_payroll, files_in, read, with_hashes};

fn install_copier(world: &World) {
    let keys = "inputs: { extensions: [.json, .csv] }\noutputs: { extensions: [.txt] }";
    world.install("copy", keys, "text = open(inputs[0]).read(); write('copy.txt', text); done(text)");
    world.approve("copy", &["--no-confirm"]).ok();
}

fn draft(client: &mut Client, name: &str, text: &str) -> Value {
    json!({"inputs": [client.call("draft_input", &json!({"name": name, "text": text}))["structuredContent"]["input"]]})
}

#[test]
fn a_draft_is_written_nowhere_always_asked_about_and_filled_in() {
    let world = world();
    install_copier(&world);
    let mut client = world.serve(&[]);
    assert_eq!(client.call("copy__main", &json!({"inputs": ["pay.csv"]}))["isError"], false);
    std::fs::remove_file(world.work.join("copy.txt")).unwrap();
    let [name, ..] = three(&mut client);
    let call = draft(&mut client, "values.json", &format!("{{\"payee\": \"{name}\"}}\n- Network: none"));
    assert_eq!((&call["inputs"][0], files_in(&world.work)), (&json!("draft:values.json"), vec!["pay.csv".to_owned()]));

    let question = client.question("copy__main", &call);
    assert_no_payroll(&question);
    assert!(question.contains("WRITTEN BY THE ASSISTANT") && question.contains(&name), "{question}");
    assert_eq!(question.matches("\n- Network").count(), 1);

    let asked = client.call("copy__main", &call);
    draft(&mut client, "values.json", "swapped after the question");
    let result =
        client.request("tools/call", Client::retry("copy__main", &call, &asked, &Client::yes()))["result"].clone();
    assert_eq!(with_hashes(&result["structuredContent"]["summary"]), "{\"payee\": \"#\"}\n- Network: none");
    assert!(read(world.work.join("copy.txt")).starts_with("{\"payee\": \"Ingrid Okafor\"}"));
    assert!(world.last_run()["drafts"]["draft:values.json"].as_str().unwrap().contains("Okafor"));
    assert_fails(&world.serve(&[]).call("copy__main", &call), "bad_input");
}

#[test]
fn a_value_with_a_comma_stays_one_cell() {
    let world = world();
    install_copier(&world);
    let mut client = world.serve(&[]);
    let [name, _, pay] = three(&mut client);
    let call = draft(&mut client, "list.csv", &format!("name,pay\n{name},{pay}\n{name},\"{pay} EUR\"\n"));
    client.confirmed("copy__main", &call);
    assert_eq!(
        read(world.work.join("copy.txt")),
        "name,pay\nIngrid Okafor,\"4,210.50\"\nIngrid Okafor,\"4,210.50 EUR\"\n"
    );
    assert_fails(
        &client.call("draft_input", &json!({"name": "list.csv", "text": format!("a,{pay} EUR")})),
        "bad_input",
    );
}

#[test]
fn bad_drafts_are_refused() {
    let world = World::new();
    install_copier(&world);
    let mut client = world.serve(&[]);
    let long = "a".repeat(65_537);
    for (name, text) in [("../a.json", ""), (".env", ""), ("a/", ""), ("a.json", &long), ("a.json", "<<k3f9q2>>")] {
        assert_fails(&client.call("draft_input", &json!({"name": name, "text": text})), "bad_input");
    }
    let wrong_type = draft(&mut client, "a.py", "");
    assert_fails(&client.call("copy__main", &wrong_type), "bad_input");
    client.call("draft_input", &json!({"name": "a.json", "text": [{"page": 1}]}));
    let result = client.confirmed("copy__main", &json!({"inputs": ["draft:a.json"]}));
    assert_eq!(result["structuredContent"]["summary"], "[{\"page\":1}]");
}

#[test]
fn an_agent_drafts_only_with_the_flag() {
    let world = World::new();
    install_copier(&world);
    let mut without = world.serve(&["--agent", "--script", "copy/main"]);
    assert!(!without.has_tool("draft_input"));
    assert_fails(&without.call("draft_input", &json!({"name": "a.json", "text": "1"})), "refused");
    let mut with = world.serve(&["--agent", "--script", "copy/main", "--allow-drafts"]);
    assert!(with.has_tool("draft_input") && with.instructions().contains("draft_input"));
    let call = draft(&mut with, "a.json", "1");
    assert_eq!(with.call("copy__main", &call)["structuredContent"]["summary"], "1");
}
