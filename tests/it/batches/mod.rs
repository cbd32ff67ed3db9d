//! `run_for_each` and `run --each`.

mod confirmation;
mod interruptions;
mod results;
mod resuming;
mod secrecy;

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{World, read, write};

const TOOL: &str = "run_for_each";
const ONE_FILE: &str = "inputs: { min: 1 }\noutputs: { extensions: [.txt] }";
/// It fails on a file that says `bad`, and waits to be released on one that says `wait`.
const COPIES: &str = "text = open(inputs[0]).read()
if text == 'bad': sys.exit(3)
if text == 'wait':
    open('started', 'w').close()
    while not os.path.exists('go'): time.sleep(0.01)
write('copy.txt', text)
done('copied')";

fn world_with(files: &[(&str, &str)]) -> World {
    let world = World::with(ONE_FILE, COPIES);
    for (name, text) in files {
        write(world.work.join(name), text);
    }
    world
}

fn one_run_at_a_time(world: &World) {
    write(world.home.join("config.toml"), "max_parallel_runs = 1");
}

fn each(pattern: &str) -> Value {
    json!({"skill": "t", "script": "main", "files": pattern})
}

/// The numbers of files that succeeded, failed and are left.
fn counts(result: &Value) -> [u64; 3] {
    ["succeeded", "failed", "left"].map(|name| result["metrics"][name].as_u64().unwrap_or_else(|| panic!("{result}")))
}

/// Each row's file and outcome, from the report in this folder.
fn outcomes(folder: impl AsRef<Path>) -> Vec<String> {
    outcomes_in(folder.as_ref().join("skillgate-report.csv"))
}

fn outcomes_in(report: impl AsRef<Path>) -> Vec<String> {
    let report = read(report);
    let first_cells = |row: &str| row.split(',').take(2).collect::<Vec<_>>().join(" ").replace('"', "");
    report.split_terminator("\r\n").skip(1).map(first_cells).collect()
}
