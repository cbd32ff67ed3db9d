//! Input far past each stated limit is refused by name, with little memory and CPU time to do it in.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::json;

use crate::support::{Client, Ran, World, assert_fails, write};

const HUGE: u64 = 8 << 30;

#[expect(unsafe_code, reason = "the limits must be set between fork and exec")]
fn capped(mut command: Command) -> Command {
    let limit = |resource, value| setrlimit(resource, Rlimit { current: Some(value), maximum: Some(value) });
    // SAFETY: this makes two system calls and allocates nothing.
    unsafe { command.pre_exec(move || Ok(limit(Resource::Data, 96 << 20).and(limit(Resource::Cpu, 20))?)) };
    command
}

fn cli(world: &World, arguments: &[&str]) -> Ran {
    capped(world.command(arguments)).output().unwrap().into()
}

fn sparse(path: &Path, bytes: u64) {
    write(path, "");
    File::create(path).unwrap().set_len(bytes).unwrap();
}

#[test]
fn a_skill_with_too_much() {
    let world = World::new();
    let source = world.source("t", "", "");
    cli(&world, &["add", "sources/t"]).ok();
    sparse(&source.join("huge"), HUGE);
    cli(&world, &["add", "sources/t"]).fails("bad_input").says("200 MB");
    std::fs::remove_file(source.join("huge")).unwrap();
    for number in 0..5001 {
        write(source.join(format!("many/{number}")), "");
    }
    cli(&world, &["add", "sources/t"]).fails("bad_input").says("5,000 files");
}

#[test]
fn a_zip_that_unpacks_to_too_much() {
    let world = World::new();
    let mut zip = zip::ZipWriter::new(
        File::options().read(true).write(true).create_new(true).open(world.root.join("t.zip")).unwrap(),
    );
    zip.start_file("SKILL.md", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&vec![b' '; 1 << 20]).unwrap();
    for number in 0..1000 {
        zip.deep_copy_file("SKILL.md", &number.to_string()).unwrap();
    }
    zip.finish().unwrap();
    cli(&world, &["add", "t.zip"]).fails("bad_input").says("200 MB");
}

#[test]
fn a_manifest_front_matter_or_lock_file_that_is_or_grows_too_large() {
    let world = World::new();
    let aliases = format!("a: &a [{}]\nb: [{}]", "1,".repeat(10_000), "*a,".repeat(10_000));
    for (file, text, why) in [
        ("skill-scripts.yaml", "# x\n".repeat(1 << 20), "256 KB"),
        ("skill-scripts.yaml", aliases, "100,000 values"),
        ("skill-scripts.yaml", "[".repeat(100_000), "nested too deeply"),
        ("SKILL.md", format!("---\ndescription: {}\n---\n", "x".repeat(4 << 20)), "256 KB"),
        ("requirements.txt", "a==1\n".repeat(2 << 20), "4 MB"),
    ] {
        write(world.source("t", "", "").join(file), text);
        cli(&world, &["check", "sources/t"]).fails("bad_input").says(why);
    }
}

#[test]
fn an_input_file_or_folder_that_is_too_large() {
    let keys = "parameters: { properties: { f: {type: file}, d: {type: folder} } }\nargs: [{param: f, flag: -f}, {param: d, flag: -d}]";
    let world = World::with(keys, "");
    let run = |argument| cli(&world, &["run", "t/main", "--workdir", "work", "-p", argument]);
    sparse(&world.work.join("d/f"), 150 << 20);
    run("f=d/f").ok();
    sparse(&world.work.join("d/f"), HUGE);
    run("f=d/f").fails("bad_input").says("200 MB");
    run("d=d").fails("bad_input").says("200 MB");
}

#[test]
fn a_script_that_prints_or_makes_too_much() {
    let run = |keys, code| cli(&World::with(keys, code), &["run", "t/main", "--workdir", "work"]);
    run("", "for _ in range(500): print('x' * (1 << 20))").fails("bad_result").says("64 KiB");
    run("", "for _ in range(200): print('x' * (1 << 20), file=sys.stderr)\ndone()").ok();
    run("args: []\nstdout: log", "for _ in range(150): print('x' * (1 << 20))").ok();
    run("outputs: { extensions: [.txt] }", "for n in range(1001): write(f'{n}.txt')\ndone()")
        .fails("limit")
        .says("1,000 files");
}

#[test]
fn a_message_or_argument_that_is_too_large() {
    let world = World::with("parameters: { properties: { s: {type: string} } }", "done()");
    let mut client = Client::start(capped(world.command(&["serve"])));
    assert_fails(&client.call("t__main", &json!({"s": "x".repeat(500_000)})), "bad_input");
    client.send_line(&"x".repeat(128 << 20));
    client.next_where(|message| message["error"].is_object());
    assert_eq!(client.confirmed("t__main", &json!({}))["structuredContent"]["summary"], "done");
}
