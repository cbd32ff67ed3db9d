//! `ask_to_read`: a person lets the model read one delivered file.

use serde_json::{Value, json};

use crate::support::{Client, PAYROLL, READS_PAYROLL, World, assert_fails, assert_no_payroll, text_of, write};

const TOOL: &str = "ask_to_read";

/// A run has delivered these files, on an earlier server.
fn world() -> World {
    let code = "write('top.txt', row['iban']); write(row['name'] + '.txt', 'hello')
write('most.txt', 'a' * 32768); write('long.txt', 'a' * 32769); write('binary.txt', '\\0')
for name, size in [('chart.png', 1 << 20), ('large.png', (1 << 20) + 1)]:
    open(os.path.join(out, name), 'wb').write(b'\\x89PNG'.ljust(size, b'\\0'))
done()";
    let world = World::with("inputs: {}\noutputs: { extensions: [.txt, .png] }", &format!("{READS_PAYROLL}{code}"));
    world.approve("t", &["--no-confirm"]).ok();
    write(world.work.join("pay.csv"), PAYROLL);
    world.run(&["-i", "pay.csv"]).ok();
    world
}

fn about(path: &str) -> Value {
    json!({"path": path, "reason": "To check it\n- File: other.txt"})
}

#[test]
fn a_yes_covers_those_bytes_once_and_is_logged() {
    let world = world();
    let (mut client, call) = (world.serve(&[]), about("top.txt"));
    let question = client.question(TOOL, &call);
    assert_no_payroll(&question);
    assert!(question.contains("\n- File: `\"top.txt\"` (22 bytes)") && question.contains("Made from: `\"pay.csv\"`"));
    assert_eq!(question.matches("\n- File").count(), 1);

    let no = json!({"action": "accept", "content": {"confirm": false}});
    let asked = client.call(TOOL, &call);
    assert_fails(&client.request("tools/call", Client::retry(TOOL, &call, &asked, &no))["result"], "not_confirmed");

    let asked = client.call(TOOL, &call);
    write(world.work.join("top.txt"), "swapped");
    let yes = Client::retry(TOOL, &call, &asked, &Client::yes());
    assert_eq!(text_of(&client.request("tools/call", yes.clone())["result"]), "DE89370400440532013000");
    assert_fails(&client.request("tools/call", yes)["result"], "not_confirmed");
    let releases: Vec<_> = world.log().into_iter().filter(|entry| entry["action"] == "release").collect();
    assert_eq!((releases.len(), &releases[0]["released"]["name"]), (1, &json!("top.txt")));
}

#[test]
fn only_a_delivered_text_or_picture_within_the_limits_is_asked_about() {
    let world = world();
    write(world.work.join("top.txt"), "edited since");
    let mut client = world.serve(&[]);
    for path in ["pay.csv", "top.txt", "long.txt", "large.png", "binary.txt", ".", "../home/log.jsonl", "gone.txt"] {
        assert_fails(&client.call(TOOL, &about(path)), "bad_input");
    }
    assert_eq!(text_of(&client.confirmed(TOOL, &about("most.txt"))).len(), 32_768);
    let picture = &client.confirmed(TOOL, &about("chart.png"))["content"][0];
    assert_eq!((&picture["type"], &picture["mimeType"]), (&json!("image"), &json!("image/png")));

    let listing = client.call("list_files", &json!({}));
    let masked = about(&format!("{}.txt", crate::support::placeholders_in(&listing)[0]));
    assert_no_payroll(&client.question(TOOL, &masked));
    assert_eq!(text_of(&client.confirmed(TOOL, &masked)), "hello");
}

#[test]
fn with_nobody_to_ask_or_the_setting_off_nothing_is_released() {
    let world = world();
    let call = about("top.txt");
    let mut agent = world.serve(&["--agent", "--script", "t/main", "--allow-drafts"]);
    assert!(!agent.has_tool(TOOL) && !agent.instructions().contains(TOOL));
    assert_fails(&agent.call(TOOL, &call), "refused");

    let mut cannot_ask = world.serve(&[]);
    cannot_ask.capabilities = json!({});
    assert_fails(&cannot_ask.call(TOOL, &call), "not_confirmed");

    let mut client = world.serve(&[]);
    assert!(client.has_tool(TOOL) && client.instructions().contains(TOOL));
    let asked = client.call(TOOL, &call);
    write(world.home.join("config.toml"), "allow_reading = false");
    assert_fails(
        &client.request("tools/call", Client::retry(TOOL, &call, &asked, &Client::yes()))["result"],
        "refused",
    );
    assert!(!client.has_tool(TOOL));
}

#[test]
fn a_slow_answer_comes_through_wait_for_run() {
    let world = world();
    let mut client = world.serve(&["--detach-after", "1"]);
    client.initialize("2025-11-25");
    let pending = client.call(TOOL, &about("top.txt"))["structuredContent"]["pending"].clone();
    let question = client.next_where(|message| message["method"] == "elicitation/create");
    client.send_line(&json!({"jsonrpc": "2.0", "id": question["id"], "result": Client::yes()}).to_string());
    let result = client.call("wait_for_run", &json!({"run": pending}));
    assert_eq!(result["structuredContent"]["summary"], "DE89370400440532013000");
}

#[test]
fn the_question_counts_the_masked_values_that_went_into_the_file() {
    let world = crate::placeholders::world();
    let keys = "parameters: { properties: { text: { type: string } } }\noutputs: { extensions: [.txt] }";
    world.install("use", keys, "write('letter.txt', parameters['text']); done()");
    let mut client = world.serve(&[]);
    let values = crate::placeholders::three(&mut client);
    client.confirmed("use__main", &json!({"text": values.join(" ")}));
    assert!(client.question(TOOL, &about("letter.txt")).contains("Made from: 3 values of yours"));
}
