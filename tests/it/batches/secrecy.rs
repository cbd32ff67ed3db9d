//! What a model must not learn from the order of names, from a batch's folders or from its report.

use serde_json::{Value, json};

use super::{ONE_FILE, TOOL, each, world_with};
use crate::support::{World, assert_fails, text_of, write};

/// A file for each line of the input, whose name is masked, and one for each name that the caller gives.
fn world_that_splits(lines: &str) -> World {
    let world = world_with(&[("in/people.csv", lines)]);
    let keys = format!("{ONE_FILE}\nparameters: {{ properties: {{ also: {{ type: string, default: '' }} }} }}");
    let code = "for name in open(inputs[0]).read().split() + parameters['also'].split(): write(name + '.txt')\ndone()";
    world.install("split", &keys, code);
    world
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|one| one.get("name").unwrap_or(one).as_str().unwrap()).collect()
}

#[test]
fn every_list_is_in_the_order_of_the_names_that_are_shown() {
    let world = world_that_splits("Miller Abbott Zimmer Quentin Kovacs");
    let mut client = world.serve(&[]);
    let split = client.confirmed("split__main", &json!({"inputs": ["in/people.csv"], "also": "Mh Mim"}));
    let files = names(&split["structuredContent"]["files"]);
    assert!(files.is_sorted() && files[4].starts_with("<<") && files[5..] == ["Mh.txt", "Mim.txt"], "{files:?}");

    // One second holds all their times, which are in the order of the real names.
    for (name, milliseconds) in ["Abbott", "Kovacs", "Mh", "Miller", "Mim", "Quentin", "Zimmer"].iter().zip(1000..) {
        let file = std::fs::File::options().write(true).open(world.work.join(format!("{name}.txt"))).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_millis(milliseconds)).unwrap();
    }
    assert_eq!(names(&client.call("list_files", &json!({}))["structuredContent"]["files"]), files);

    let batch = client.confirmed(TOOL, &each("*.txt"))["structuredContent"].clone();
    let summaries = batch["summary"].as_str().unwrap().lines().filter_map(|line| line.split('"').nth(1));
    assert_eq!(summaries.collect::<Vec<_>>(), files[..5]);
    let folders: Vec<_> = files.iter().map(|file| format!("main-results/{}", file.replace(".txt", "/"))).collect();
    let outputs: Vec<_> = folders.iter().map(|folder| format!("{folder}copy.txt")).collect();
    assert_eq!(names(&batch["files"])[1..], outputs);
    let listed = client.call("list_files", &json!({"path": "main-results"}));
    assert_eq!(names(&listed["structuredContent"]["folders"]), folders);

    let repeat = client.confirmed("split__main", &json!({"inputs": ["in/people.csv"], "also": "Mh Mim"}));
    assert!(text_of(&repeat).contains(">>.txt, Mh.txt, Mim.txt; use only one"), "{repeat}");
}

#[test]
fn only_the_folder_in_the_results_is_masked_even_if_those_are_renamed() {
    let world = world_that_splits("Miller");
    write(world.work.join("clients/Miller/a.csv"), "a");
    let mut client = world.serve(&[]);
    client.confirmed("split__main", &json!({"inputs": ["in/people.csv"]}));
    client.confirmed(TOOL, &each("*.txt"));
    std::fs::rename(world.work.join("main-results"), world.work.join("march")).unwrap();
    let mut folders_in =
        |path| client.call("list_files", &json!({"path": path}))["structuredContent"]["folders"].clone();
    assert_eq!(folders_in("clients"), json!(["clients/Miller/"]));
    assert!(names(&folders_in("march"))[0].starts_with("march/<<"));
}

#[test]
fn the_report_is_an_input_only_for_a_person() {
    let (world, report) = (world_with(&[("a.csv", "a")]), "main-results/skillgate-report.csv");
    world.run(&["--each", "*.csv"]).ok();
    world.install("cat", "inputs: { min: 1 }\nreveal: all", "done(open(inputs[0]).read())");
    let keys = "parameters: { properties: { path: { type: word } } }\nargs: [{ param: path }]\nstdout: summary";
    world.install("find", keys, "print([name for _, _, names in os.walk(sys.argv[1]) for name in names])");
    world.cli(&["run", "cat/main", "--workdir", "work", "-i", report]).ok().says("outcome");
    world.cli(&["run", "find/main", "--workdir", "work", "-p", "path=main-results"]).ok().says("skillgate-report");

    let mut client = world.serve(&[]);
    for (tool, arguments) in [("cat__main", json!({"inputs": [report]})), ("find__main", json!({"path": report}))] {
        let refused = client.call(tool, &arguments);
        assert_fails(&refused, "bad_input");
        assert!(text_of(&refused).contains("ask_to_read"), "{refused}");
    }
    let found = client.confirmed("find__main", &json!({"path": "main-results"}))["structuredContent"].clone();
    assert_eq!(found["summary"], "['copy.txt']");
    assert!(found["warnings"].to_string().contains("without the reports"), "{found}");
}
