//! Saving a parameter's value, and what becomes of it as the skill changes.

use serde_json::{Value, json};

use crate::support::{Client, Ran, World, assert_fails, files_in, read, text_of, write};

pub const ACCOUNT: &str = "DE89370400440532013000";
pub const PAYS: &str = "parameters:
  properties:
    account: { type: string, pattern: '^[A-Z]{2}[0-9]+$', description: The IBAN that pays }
    limit: { type: integer, minimum: 1, maximum: 900000, default: 5 }
    tags: { type: array, items: { type: string }, maxItems: 2 }
    note: { type: string }
  required: [account]";
/// Only the log gets stderr, so this shows what the script got and tells the model nothing.
pub const ECHO: &str = "print(json.dumps(parameters), file=sys.stderr); done()";

impl World {
    pub fn set(&self, values: &[&str]) -> Ran {
        self.cli(&[&["set", "t/main"], values].concat())
    }

    /// What the latest run of [`ECHO`] got.
    pub fn echoed(&self) -> Value {
        serde_json::from_str(self.last_run()["stderr"].as_str().unwrap()).unwrap()
    }

    fn saved(&self) -> Value {
        self.show("t")["scripts"][0]["settings"].clone()
    }
}

pub fn with_account(keys: &str, code: &str) -> World {
    let world = World::with(keys, code);
    world.set(&[&format!("account={ACCOUNT}")]).ok();
    world
}

fn tool(client: &mut Client) -> Value {
    let listed = client.request("tools/list", json!({}));
    listed["result"]["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "t__main").unwrap().clone()
}

#[test]
fn a_saved_value_reaches_every_run_with_its_type_until_it_is_unset() {
    let world = World::with(PAYS, ECHO);
    world.run(&[]).fails("bad_input").says("account");
    let digest = world.digest("t");
    world.set(&[&format!("account={ACCOUNT}"), "limit=7.0", "tags=a=b", "tags=c"]).ok();
    assert_eq!((world.digest("t"), world.status("t")), (digest, json!("approved")));
    world.run(&["-p", "note=hello"]).ok();
    assert_eq!(world.echoed(), json!({"account": ACCOUNT, "limit": 7, "tags": ["a=b", "c"], "note": "hello"}));

    world.cli(&["settings"]).ok().says("t/main").says(ACCOUNT);
    world.cli(&["show", "t"]).ok().says(&format!("account = \"{ACCOUNT}\"")).says("limit = 7");
    assert_eq!(
        world.cli(&["settings", "t", "--json"]).json()[1],
        json!({"skill": "t", "script": "main", "name": "limit", "value": 7, "problem": null})
    );

    world.cli(&["unset", "t/main", "limit", "note"]).fails("bad_input").says("note");
    assert_eq!(world.saved()["limit"], 7);
    world.cli(&["unset", "t/main", "limit", "tags"]).ok();
    world.run(&[]).ok();
    assert_eq!(world.echoed(), json!({"account": ACCOUNT, "limit": 5}));
    let acts = world.log().into_iter().filter(|entry| entry["action"] == "set" || entry["action"] == "unset");
    assert_eq!(acts.map(|entry| entry["note"].clone()).collect::<Vec<_>>(), ["account, limit, tags", "limit, tags"]);
}

#[test]
fn a_value_that_a_call_could_not_pass_is_not_saved() {
    let world = World::with(PAYS, ECHO);
    for (values, why) in [
        (&["account=none"][..], "The IBAN that pays"),
        (&["limit=0"], "minimum"),
        (&["limit=many"], "integer"),
        (&["limit=null"], "integer"),
        (&["limit=1", "limit=2"], "twice"),
        (&["tags=a", "tags=b", "tags=c"], "more than 2"),
        (&["acount=DE1"], "These can be: account, limit, tags, note"),
    ] {
        world.set(values).fails("bad_input").says(why);
    }
    // Windows takes no command line of this length.
    #[cfg(unix)]
    world.set(&[&format!("note={}", "x".repeat(70_000))]).fails("bad_input").says("64 KB");
    world.set(&["note=fine", "limit=0"]).fails("bad_input").says("Nothing was saved");
    world.cli(&["set", "t/other", "note=fine"]).fails("bad_input");
    assert_eq!(world.saved(), json!({}));
    world.set(&["note=fine", "limit=1"]).ok();
}

#[test]
fn files_and_what_could_pass_for_an_option_are_not_saved() {
    let keys = "parameters: { properties: { file: { type: file, text: true }, all: { type: array, items: { type: file } }, \
        folder: { type: folder }, to: { type: output }, word: { type: string } } }\n\
        args: [{ param: file, flag: -a }, { param: all, flag: -b }, { param: folder, flag: -c }, { param: to, flag: -d }, \
        { param: word, flag: -e }]\noutputs: { extensions: [.txt] }";
    let world = World::with(keys, "print(json.dumps(sys.argv[1:]), file=sys.stderr)");
    for name in ["file", "all", "folder", "to"] {
        world.set(&[&format!("{name}=a.txt")]).fails("bad_input").says("names a file or folder");
    }
    world.set(&["inputs=a.txt"]).fails("bad_input");
    world.set(&["encoding=utf-8"]).fails("bad_input").says("cannot be saved");
    world.set(&["word=--help"]).fails("bad_input").says("could take for an option");
    world.set(&["word=two words"]).ok();
    world.run(&[]).ok();
    assert_eq!(world.echoed(), json!(["-e", "two words"]));
}

#[test]
fn a_saved_parameter_leaves_the_schema_and_clients_are_told() {
    let world = World::with(PAYS, ECHO);
    let (mut full, mut compact) = (world.serve(&[]), world.serve(&["--compact"]));
    let is_change = |message: &Value| message["method"] == "notifications/tools/list_changed";
    let instructions = |client: &mut Client| text_of(&client.call("read_skill", &json!({"skill": "t"}))).to_owned();
    for client in [&mut full, &mut compact] {
        client.initialize("2025-11-25");
        client.request("tools/list", json!({}));
    }
    let before = tool(&mut full);
    assert_eq!(before["inputSchema"]["required"], json!(["account"]));
    assert!(instructions(&mut compact).contains("The IBAN that pays"));

    world.set(&[&format!("account={ACCOUNT}")]).ok();
    for client in [&mut full, &mut compact] {
        client.next_where(is_change);
        let told = instructions(client);
        assert!(told.contains("neither ask for nor pass: account") && !told.contains("The IBAN that pays"), "{told}");
    }
    let after = tool(&mut full);
    let names: Vec<_> = after["inputSchema"]["properties"].as_object().unwrap().keys().collect();
    assert_eq!(names, ["limit", "tags", "note"]);
    assert_eq!(after["inputSchema"]["required"], json!([]));
    assert!(after["description"].as_str().unwrap().ends_with("pass: account."), "{after}");

    world.cli(&["unset", "t/main", "account"]).ok();
    full.next_where(is_change);
    assert_eq!(tool(&mut full), before);
}

#[test]
fn a_call_cannot_pass_a_saved_parameter_and_learns_nothing_by_trying() {
    let world = with_account(PAYS, ECHO);
    let (mut client, mut compact) = (world.serve(&[]), world.serve(&["--compact"]));
    let [right, wrong] = [ACCOUNT, "NL91"].map(|guess| client.call("t__main", &json!({"account": guess})));
    assert_fails(&right, "bad_input");
    assert!(text_of(&right).contains("the user has saved account") && right == wrong, "{right}");
    let by_name = |arguments| json!({"skill": "t", "script": "main", "arguments": arguments});
    assert_eq!(text_of(&compact.call("run_skill_script", &by_name(json!({"account": "NL91"})))), text_of(&wrong));
    world.run(&["-p", "account=NL91"]).fails("bad_input").says("skillgate unset");

    compact.confirmed("run_skill_script", &by_name(json!({"account": null})));
    assert_eq!(world.echoed()["account"], ACCOUNT);
}

#[test]
fn settings_outlast_updates_and_one_that_no_longer_fits_stops_the_script() {
    let world = with_account(PAYS, ECHO);
    world.install("t", PAYS, &format!("{ECHO}  # A new version."));
    world.run(&[]).ok();
    assert_eq!(world.echoed()["account"], ACCOUNT);

    let renamed = PAYS.replace("account", "iban").replace("required: [iban]", "");
    let stricter = PAYS.replace("[A-Z]{2}", "NL");
    for (keys, why) in [(renamed, "has no such parameter"), (stricter, "does not match")] {
        world.add(&world.source("t", &keys, ECHO)).ok().says(why);
        world.approve("t", &[]).ok().says(why);
        world.cli(&["list"]).ok().says(why);
        let mut client = world.serve(&[]);
        let refused = client.call("t__main", &json!({}));
        assert_fails(&refused, "not_ready");
        assert!(text_of(&refused).contains("skillgate unset t/main account"), "{refused}");
        assert!(!text_of(&refused).contains(ACCOUNT) && !client.has_tool("t__main"));
    }
    world.set(&["account=NL91"]).ok();
    world.run(&[]).ok();

    world.add(&world.source("t", "", ECHO)).ok();
    world.cli(&["rollback", "t"]).ok().omits("does not fit");
    world.run(&[]).ok();
    assert_eq!(world.echoed()["account"], "NL91");

    world.install("t", "", ECHO);
    world.run(&[]).fails("not_ready");
    world.cli(&["unset", "t/main", "account"]).ok();
    world.run(&[]).ok();
}

#[test]
fn neither_a_namesake_nor_a_trial_gets_the_settings() {
    let keys = PAYS.replace("required: [account]", "");
    let world = with_account(&keys, ECHO);
    world.run(&[]).ok();
    assert_eq!(world.echoed()["account"], ACCOUNT);
    world.cli(&["try", "sources/t", "main"]).ok();
    assert_eq!(world.echoed(), json!({"limit": 5}));

    world.cli(&["remove", "t"]).ok().says("Its settings are deleted: account of main");
    assert_eq!(files_in(world.home.join("settings")), [""; 0]);
    world.install("t", &keys, ECHO);
    world.run(&[]).ok();
    assert_eq!(world.echoed(), json!({"limit": 5}));
}

#[test]
fn a_damaged_file_refuses_the_call_and_is_not_written_over() {
    let world = World::with(&PAYS.replace("required: [account]", ""), ECHO);
    world.install("other", "", "done()");
    world.set(&["limit=424242"]).ok();
    let file = world.home.join("settings/t.json");
    let whole = read(&file);
    for damaged in ["", &whole[..whole.len() - 2], "[424242]", r#"{"main": 424242}"#] {
        write(&file, damaged);
        world.run(&[]).fails("refused").says("is damaged").says("skillgate set").omits("424242");
        world.set(&["note=x"]).fails("refused");
        world.cli(&["show", "t"]).ok().says("is damaged");
        assert_eq!(read(&file), damaged);
    }
    world.cli(&["run", "other/main"]).ok();
    write(&file, r#"{"main": {"limit": null}}"#);
    world.run(&[]).fails("not_ready");
    write(&file, whole);
    world.run(&[]).ok();
    assert_eq!(world.echoed()["limit"], 424_242);
}

#[cfg(unix)]
#[test]
fn the_values_are_in_a_file_of_their_own_that_only_its_owner_can_read() {
    use std::os::unix::fs::PermissionsExt;
    let world = with_account(PAYS, ECHO);
    let holds_it =
        |file: &String| std::fs::read_to_string(world.home.join(file)).is_ok_and(|text| text.contains(ACCOUNT));
    assert_eq!(files_in(&world.home).into_iter().filter(holds_it).collect::<Vec<_>>(), ["settings/t.json"]);
    assert_eq!(world.home.join("settings/t.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_setting_counts_in_the_warning_about_repeats() {
    let world = World::with(PAYS, ECHO);
    world.run(&["-p", "account=DE1"]).ok().omits("repeats");
    world.set(&["account=DE1"]).ok();
    world.run(&[]).ok().says("This repeats run");
    world.set(&["account=DE2"]).ok();
    world.run(&[]).ok().omits("repeats");
    world.run(&[]).ok().says("This repeats run");
}
