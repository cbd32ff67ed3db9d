//! Giving, listing and deleting a credential, and the warning about a key inside a skill.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{CODE, SECRET, evaluate, give, got_the_value, keys, ready, world};
use crate::support::{Ran, World, assert_fails, command, eventually, files_in, program, read, text_of, write};

fn status(world: &World) -> Value {
    world.cli(&["credential", "t", "--json"]).json()[0]["status"].clone()
}

fn files_with_the_value(world: &World) -> Vec<String> {
    let holds_it = |file: &String| {
        fs::read(world.root.join(file)).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(SECRET))
    };
    files_in(&world.root).into_iter().filter(holds_it).collect()
}

#[test]
fn a_script_is_not_ready_until_its_credential_is_given_and_a_running_server_notices() {
    let world = world();
    evaluate(&world, "1").fails("not_ready").says("API_KEY for api.test").says("`skillgate credential t API_KEY`");
    world.cli(&["credential"]).ok().says("missing").says("`skillgate credential t API_KEY`");
    let mut client = world.serve(&[]);
    client.initialize("2025-06-18");
    assert!(!client.has_tool("t__main"));
    let refused = client.call("t__main", &json!({}));
    assert_fails(&refused, "not_ready");
    assert!(text_of(&refused).contains("skillgate credential t API_KEY"));

    give(&world, SECRET).ok().says("only to api.test").omits(SECRET);
    client.next_where(|message| message["method"] == "notifications/tools/list_changed");
    assert!(client.has_tool("t__main"));
    assert_eq!(
        world.cli(&["credential", "--json"]).json(),
        json!([{"skill": "t", "env": "API_KEY", "hosts": ["api.test"], "status": "given"}])
    );

    world.cli(&["credential", "t", "API_KEY", "--remove"]).ok();
    eventually("the tool goes", || !client.has_tool("t__main"));
    world.cli(&["credential", "t", "API_KEY", "--remove"]).fails("bad_input");
    let acts: Vec<_> = world.log().iter().map(|entry| json!([entry["action"], entry["note"]])).collect();
    assert!(
        acts.ends_with(&[json!(["give_credential", "API_KEY, for api.test"]), json!(["remove_credential", "API_KEY"])])
    );
}

#[test]
fn the_value_is_in_one_file_that_only_its_owner_reads_and_goes_with_the_skill() {
    let (world, host) = ready();
    assert_eq!(evaluate(&world, "get('https://api.test/')").summary(), "True");
    assert_eq!(got_the_value(&host), [true]);
    assert_eq!(files_with_the_value(&world), ["home/credentials/t.json"]);
    let file = world.home.join("credentials/t.json");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);

    // What a kill in the middle of saving leaves behind.
    fs::copy(&file, world.home.join("credentials/t.json.draft")).unwrap();
    world.cli(&["remove", "t"]).ok().says("Its credentials are deleted: API_KEY.");
    assert_eq!(files_with_the_value(&world), [""; 0]);
    world.install("t", &keys("api.test"), CODE);
    evaluate(&world, "1").fails("not_ready");
}

#[test]
fn an_export_is_the_same_with_and_without_the_credential() {
    let world = world();
    let export = || {
        world.cli(&["export", "t"]).ok();
        let bytes = fs::read(world.root.join("t.zip")).unwrap();
        fs::remove_file(world.root.join("t.zip")).unwrap();
        bytes
    };
    let without = export();
    give(&world, SECRET).ok();
    assert_eq!(export(), without);
}

#[test]
fn an_update_keeps_the_value_unless_it_changes_the_host() {
    let (world, host) = ready();
    world.install("t", &keys("api.test"), &format!("{CODE}\n# A later version."));
    assert_eq!(evaluate(&world, "get('https://api.test/')").summary(), "True");

    world.install("t", &keys("other.test"), CODE);
    evaluate(&world, "get('https://other.test/')").fails("not_ready").says("was given for another host");
    assert_eq!((status(&world), got_the_value(&host)), (json!("host_changed"), vec![true]));
    give(&world, SECRET).ok().says("only to other.test");
    evaluate(&world, "get('https://other.test/'), get('https://api.test/')").ok();
    assert_eq!(got_the_value(&host), [true, true, false]);

    world.install("t", "", "done()");
    assert_eq!(status(&world), "unused");
    world.cli(&["credential", "t", "API_KEY", "--remove"]).ok();
    assert_eq!(files_with_the_value(&world), [""; 0]);
}

#[test]
fn a_trial_of_a_folder_with_the_same_name_gets_only_a_stand_in() {
    let (world, host) = ready();
    let code = "code=get('https://api.test/')";
    world.cli(&["try", "sources/t", "main", "--workdir", "work", "--allow-network", "-p", code]).ok();
    world.run(&["-p", code]).ok();
    assert_eq!(got_the_value(&host), [false, true]);
}

#[test]
fn a_value_that_cannot_be_right_is_refused_unquoted_and_the_saved_one_stays() {
    let (world, _host) = ready();
    let saved = read(world.home.join("credentials/t.json"));
    let too_long = "numbat".repeat(700);
    for value in ["", " \n", "numbat", "numbat-one\nnumbat-two", "numbat-ünï", "API_KEY=numbat-one", &too_long] {
        give(&world, value).fails("bad_input").omits("numbat");
    }
    for arguments in [&["API_KEY", "numbat-one"][..], &["API_KEY=numbat-one"], &["numbat_one"]] {
        world.cli(&[&["credential", "t"], arguments].concat()).fails("bad_input").omits("numbat");
    }
    assert_eq!(read(world.home.join("credentials/t.json")), saved);

    let as_utf16: Vec<u8> = format!("\u{feff}{SECRET}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for same in [format!("{SECRET}\n").into_bytes(), format!("\u{feff} {SECRET}\r\n").into_bytes(), as_utf16] {
        give(&world, same).ok();
        assert_eq!(read(world.home.join("credentials/t.json")), saved);
    }
}

#[test]
fn a_damaged_file_stops_the_script_unquoted_and_not_the_removal() {
    let (world, _host) = ready();
    write(world.home.join("credentials/t.json"), format!("{{\"API_KEY\": \"{SECRET}\"}}"));
    evaluate(&world, "1").fails("refused").says("is damaged").omits(SECRET);
    world.cli(&["remove", "t"]).ok();
    assert_eq!(files_with_the_value(&world), [""; 0]);
}

#[test]
fn on_a_terminal_the_prompt_names_the_host_and_hides_what_is_typed() {
    const TYPIST: &str = "import os, pty, subprocess, sys, termios, time
ours, theirs = pty.openpty()
program = subprocess.Popen(sys.argv[2:], stdin=theirs, stdout=theirs, stderr=theirs)
while program.poll() is None and termios.tcgetattr(ours)[3] & termios.ECHO: time.sleep(0.01)
os.write(ours, sys.argv[1].encode() + b'\\n')
program.wait(30)
os.write(theirs, b'THE END')
shown = b''
while b'THE END' not in shown: shown += os.read(ours, 4096)
print(shown.decode())";
    let world = world();
    let mut typist = command("python3");
    typist.args(["-c", TYPIST, SECRET]).arg(program()).args(["credential", "t", "API_KEY"]);
    let typed = Ran::from(typist.env("SKILLGATE_HOME", &world.home).output().unwrap());
    typed.ok().says("to be sent only to api.test").says("Saved API_KEY").omits(SECRET);
    assert_eq!(files_with_the_value(&world), ["home/credentials/t.json"]);
}

#[test]
fn check_warns_of_a_key_by_its_place_and_not_of_a_placeholder() {
    let world = World::new();
    let source = world.source("t", "", "done()");
    write(source.join("notes.md"), "export API_KEY=YOUR_API_KEY\nor use sk-xxxx\n");
    world.cli(&["check", "sources/t"]).ok().omits("looks like");
    let key = "q7Rv2LmZ9xKd4TbW8nHs3YcF6gPj5UaE";
    write(source.join("notes.md"), format!("Set it first:\nexport API_KEY={key}\n"));
    world.cli(&["check", "sources/t"]).ok().says("notes.md, line 2, holds what looks like a key").omits(&key[..6]);
}
