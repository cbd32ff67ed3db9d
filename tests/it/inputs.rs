//! Which files a caller can name, and how they reach the script.

use serde_json::json;

use crate::support::{World, read, write};

fn reader() -> World {
    let keys = "inputs: { max: 3, extensions: [.csv], max_mb: 1 }\noutputs: { extensions: [.csv] }";
    World::with(
        keys,
        "write('copy.csv', open(inputs[0]).read()); done([(name.replace('/', '|'), open(name).read()) for name in inputs]); open(inputs[0], 'w')",
    )
}

#[test]
fn inputs_are_copies_that_keep_their_names_and_order() {
    let world = reader();
    for (name, content) in [("b/List.CSV", "1"), ("a/List.CSV", "2"), ("ü x.csv", "3")] {
        write(world.work.join(name), content);
    }
    let absolute = world.work.join("ü x.csv");
    let ran = world.run(&["-i", "b/List.CSV", "-i", "./a/List.CSV", "-i", absolute.to_str().unwrap()]);
    assert_eq!(ran.summary(), "[('in|List.CSV', '1'), ('in|2|List.CSV', '2'), ('in|ü x.csv', '3')]");
    assert_eq!(read(world.work.join("b/List.CSV")), "1");
}

#[test]
fn a_bad_input_is_refused_with_its_cause() {
    let world = reader();
    write(world.root.join("outside.csv"), "private");
    for name in ["a.csv", ".hidden.csv", ".git/a.csv", "a.txt", "folder.csv/a.csv"] {
        write(world.work.join(name), "x");
    }
    write(world.work.join("large.csv"), vec![b'x'; (1 << 20) + 1]);
    let outside = world.root.join("outside.csv");
    for (name, why) in [
        ("../outside.csv", "outside the folders"),
        (outside.to_str().unwrap(), "outside the folders"),
        ("out:../outside.csv", "outside the folders"),
        (".hidden.csv", "hidden"),
        (".git/a.csv", "hidden"),
        ("missing.csv", "does not exist"),
        ("a.txt", "(.csv)"),
        ("folder.csv", "is a folder"),
        ("large.csv", "limit of 1 MB"),
        ("kb:rates/a.csv", "no area"),
    ] {
        world.run(&["-i", name]).fails("bad_input").says(why).says("hint:");
    }
    world.run(&[]).fails("bad_input").says("inputs");
    assert!(world.has_no_run_folders());
    world.run(&["-i", "a.csv"]).ok();
}

#[cfg(unix)]
#[test]
fn no_link_leads_outside_or_to_a_hidden_file() {
    let world = reader();
    write(world.root.join("outside.csv"), "private");
    write(world.work.join(".env"), "private");
    write(world.work.join("real.csv"), "fine");
    for (link, target) in [
        ("out.csv", "../outside.csv"),
        ("up", ".."),
        ("env.csv", ".env"),
        ("gone.csv", "../gone.csv"),
        ("fine.csv", "real.csv"),
    ] {
        std::os::unix::fs::symlink(target, world.work.join(link)).unwrap();
    }
    for name in ["out.csv", "up/outside.csv", "up/missing.csv", "gone.csv"] {
        world.run(&["-i", name]).fails("bad_input").says("outside the folders");
    }
    write(world.work.join("key.pem"), "private");
    std::os::unix::fs::symlink("key.pem", world.work.join("key.csv")).unwrap();
    world.run(&["-i", "key.csv"]).fails("bad_input").says("(.csv)");
    world.run(&["-i", "env.csv"]).fails("bad_input").says("hidden");
    assert!(crate::support::command("mkfifo").arg(world.work.join("pipe.csv")).status().unwrap().success());
    world.run(&["-i", "pipe.csv"]).fails("bad_input").says("not a regular file");
    assert_eq!(world.run(&["-i", "fine.csv"]).summary(), "[('in|fine.csv', 'fine')]");
}

#[test]
fn the_home_cannot_be_named_even_inside_the_working_folder() {
    let world = reader();
    write(world.home.join("a.csv"), "private");
    write(world.root.join("a.csv"), "fine");
    world.cli(&["run", "t/main", "--workdir", ".", "-i", "home/a.csv"]).fails("bad_input").says("outside");
    world.cli(&["run", "t/main", "--workdir", "home", "-i", "a.csv"]).fails("refused").says("inside skillgate's home");
    world.run(&["--output-dir", "home/skills/new", "-i", "a.csv"]).fails("refused").says("inside skillgate's home");
    world.cli(&["run", "t/main", "--workdir", ".", "-i", "a.csv"]).ok();
}

#[test]
fn the_current_folder_is_never_assumed() {
    let world = reader();
    write(world.root.join("a.csv"), "x");
    world.cli(&["run", "t/main", "--output-dir", "results", "-i", "a.csv"]).fails("bad_input").says("--workdir");
}

#[test]
fn areas_and_outputs_are_inputs_too() {
    let world = reader();
    write(world.root.join("tables/2026/rates.csv"), "rate");
    let run = |input| world.run(&["--kb", "ref=tables", "--output-dir", "results", "-i", input]);
    assert_eq!(run("kb:ref/2026/rates.csv").json()["files"], json!(["out:copy.csv"]));
    run("out:copy.csv").ok();
    assert_eq!(read(world.root.join("results/copy-2.csv")), "rate");
    run("kb:ref/../results/copy.csv").fails("bad_input").says("outside");
}
