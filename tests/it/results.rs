//! Of a run, the caller gets the result object and file names, and nothing else.

use serde_json::json;

use crate::support::{World, files_in};

/// Runs the Python in its parameter after writing an output file.
fn evaluator() -> World {
    World::with(
        "parameters: { properties: { code: { type: string } } }\noutputs: { extensions: [.txt] }",
        "write('a.txt'); exec(parameters['code'])",
    )
}

#[test]
fn a_failed_run_delivers_nothing_and_quotes_nothing() {
    let world = evaluator();
    for (code, word, why) in [
        ("raise ValueError('SEC' + 'RET')", "exit", "exit code 1"),
        ("done('SEC' + 'RET'); sys.exit(3)", "exit", "exit code 3"),
        ("pass", "bad_result", "printed nothing"),
        ("print('SEC' + 'RET'); done()", "bad_result", "not exactly one JSON object"),
        ("done('SEC' + 'RET'); done()", "bad_result", "not exactly one JSON object"),
        ("print(json.dumps('SEC' + 'RET'))", "bad_result", "not exactly one JSON object"),
        ("done(warnings='SEC' + 'RET')", "bad_result", "wrong type"),
        ("print(json.dumps({'SEC' + 'RET': 1}))", "bad_result", "no `summary`"),
        ("while True: print('SEC' + 'RET')", "bad_result", "64 KiB"),
        ("done('SEC' + 'RET' * 30000)", "bad_result", "64 KiB"),
        ("print(json.dumps({'error': 'no such column'}))", "error", "no such column"),
        ("print(json.dumps({'error': 'no such column'})); sys.exit(2)", "error", "no such column (exit code 2"),
    ] {
        world.run(&["-p", &format!("code={code}")]).fails(word).says(why).says("skillgate log ").omits("SECRET");
        assert_eq!(files_in(&world.work), [""; 0]);
        assert!(world.has_no_run_folders());
    }
    assert_eq!(world.run(&["-p", "code=done()"]).json()["files"], json!(["a.txt"]));
}

#[test]
fn a_person_can_read_what_the_caller_cannot() {
    let world = evaluator();
    world
        .run(&[
            "-p",
            "code=print('out' * 2); print('\\x1b[2J' + 'x' * 500000, file=sys.stderr); raise KeyError('err' * 2)",
        ])
        .fails("exit");
    let id = world.last_run()["run"]["id"].as_str().unwrap().to_owned();
    let log = world.cli(&["log", &id]);
    log.ok().says("outout").says("KeyError: 'errerr'").says("bytes left out").omits("\x1b");
    assert!(log.stdout.len() < 100_000);
}

#[test]
fn long_text_is_cut_and_other_keys_are_dropped() {
    let code = "code=print('noise', file=sys.stderr); done('é' * 5000, warnings=['w' * 600], metrics={'n': 1}, rows=[1], files=['made up'])";
    let expected = json!({"summary": "é".repeat(3999) + "…", "warnings": ["w".repeat(499) + "…"], "metrics": {"n": 1}, "files": ["a.txt"]});
    assert_eq!(evaluator().run(&["-p", code]).json(), expected);
}
