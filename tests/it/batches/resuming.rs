//! Which files `resume` takes for done, and which results it passes on.

#[cfg(unix)]
use std::process::Stdio;

use serde_json::{Value, json};

use super::{COPIES, ONE_FILE, counts, world_with};
use crate::support::{World, write};

fn resume(world: &World, pattern: &str) -> Value {
    serde_json::from_str(&world.run(&["--each", pattern, "--resume"]).stdout).unwrap()
}

/// The texts of the files that a next call gets from the result's `outputs`.
fn passed_on(world: &World, result: &Value) -> String {
    world.install("join", "inputs: { max: 9 }\nreveal: all", "done('+'.join(sorted(open(n).read() for n in inputs)))");
    let call = json!({"inputs": result["metrics"]["outputs"]});
    world.serve(&[]).confirmed("join__main", &call)["structuredContent"]["summary"].as_str().unwrap().to_owned()
}

#[test]
fn the_results_of_another_job_under_the_same_names_do_not_count() {
    let keys = format!("{ONE_FILE}\nparameters: {{ properties: {{ tag: {{ type: string }} }} }}");
    let world = World::with(&keys, "write('tag.txt', parameters['tag'])\ndone()");
    write(world.work.join("a.csv"), "a");
    let run = |tag: &str| counts(&world.run(&["--each", "*.csv", "--resume", "-p", tag]).json());
    assert_eq!([run("tag=open"), run("tag=open")], [[1, 0, 0], [0, 0, 0]]);
    std::fs::remove_dir_all(world.work.join("main-results")).unwrap();
    assert_eq!([run("tag=shut"), run("tag=open")], [[1, 0, 0], [1, 0, 0]]);
}

#[test]
fn outputs_covers_exactly_the_current_results() {
    let world = world_with(&[("a.csv", "old"), ("b.csv", "b"), ("c.csv", "c")]);
    resume(&world, "*.csv");
    write(world.work.join("a.csv"), "new");
    assert_eq!(passed_on(&world, &resume(&world, "*.csv")), "b+c+new");
    assert_eq!(passed_on(&world, &resume(&world, "*.csv")), "b+c+new");
    assert_eq!(passed_on(&world, &resume(&world, "b*.csv")), "b");
    std::fs::remove_file(world.work.join("b.csv")).unwrap();
    assert_eq!(passed_on(&world, &resume(&world, "*.csv")), "c+new");

    write(world.work.join("main-results/c/notes.txt"), "mine");
    let result = resume(&world, "*.csv");
    assert!(result["metrics"].get("outputs").is_none(), "{result}");
    assert!(result["warnings"][0].as_str().unwrap().contains("without `resume`"), "{result}");
}

#[test]
fn a_file_that_can_no_longer_be_used_is_not_done() {
    let world = World::with("inputs: { min: 1, max_mb: 1 }\noutputs: { extensions: [.txt] }", COPIES);
    write(world.work.join("a.csv"), "a");
    write(world.work.join("b.csv"), "b");
    resume(&world, "*.csv");
    write(world.work.join("a.csv"), "a".repeat(2 << 20));
    world.run(&["--each", "*.csv", "--resume"]).fails("bad_input").says("1 failed, 1 done earlier");
}

#[test]
fn a_file_is_done_however_the_pattern_spells_its_folder() {
    let world = world_with(&[("e/a.csv", "a")]);
    resume(&world, "e/*.csv");
    for pattern in ["./e/*.csv", "out:e/*.csv"] {
        assert_eq!(resume(&world, pattern)["metrics"]["done_earlier"], 1, "{pattern}");
    }
}

#[test]
fn nothing_is_done_after_the_state_was_reset() {
    let world = world_with(&[("a.csv", "a")]);
    world.install("t", &format!("{ONE_FILE}\nstate: true"), COPIES);
    let succeeded = || counts(&resume(&world, "*.csv"))[0];
    assert_eq!([succeeded(), succeeded()], [1, 0]);
    world.cli(&["state", "t", "--reset"]).ok();
    assert_eq!([succeeded(), succeeded()], [1, 0]);
}

#[test]
fn a_folder_argument_may_hold_the_results_and_a_folder_may_be_one() {
    let keys = "parameters: { properties: { source: { type: file }, root: { type: folder } } }\n\
                args: [{ param: source }, { param: root }]\noutputs: { extensions: [.txt, .csv] }";
    let code = "os.chdir(sys.argv[2])\nassert not os.path.exists('main-results')\nopen('a/x.txt', 'w').write('edited')";
    let world = World::with(keys, code);
    for name in ["a.csv", "b.csv", "a/x.txt", "a-b/y.txt", "Z.txt"] {
        write(world.work.join(name), name);
    }
    let run = || world.run(&["--each", "*.csv", "--resume", "-p", "root=."]);
    assert_eq!(counts(&run().says("without the results of this batch").says("delivered whole").json()), [2, 0, 0]);
    let again = run().json();
    assert_eq!(again["metrics"]["done_earlier"], 2, "{again}");
    assert_eq!(again["metrics"]["outputs"], json!(["main-results/*/**"]));
}

#[cfg(unix)]
#[test]
fn the_rest_goes_into_the_same_folder_once_its_batch_has_ended() {
    let world = world_with(&[("a.csv", "a"), ("b.csv", "wait"), ("c.csv", "bad")]);
    let first = world.run_command(&["--each", "*.csv"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    crate::support::eventually("a.csv is done", || world.log().iter().any(|entry| entry["run"]["outcome"] == "ok"));
    assert_eq!(resume(&world, "a.csv")["files"], json!(["main-results-2/skillgate-report.csv"]));
    world.release();
    first.wait_with_output().unwrap();

    write(world.work.join("c.csv"), "c");
    let rest = resume(&world, "*.csv");
    assert_eq!(rest["files"], json!(["main-results/skillgate-report-2.csv", "main-results/c/copy.txt"]));
    assert_eq!(rest["metrics"]["outputs"], json!(["main-results/*/**"]));
    assert_eq!(passed_on(&world, &rest), "a+c+wait");
    let mut client = world.serve(&[]);
    crate::support::assert_fails(&client.call("join__main", &json!({"inputs": [rest["files"][0]]})), "bad_input");
}
