//! Where a batch's files go, and what the caller and the log are told.

use serde_json::{Value, json};

use super::{COPIES, ONE_FILE, TOOL, counts, each, outcomes, world_with};
use crate::support::{PAYROLL, READS_PAYROLL, World, assert_fails, assert_no_payroll, files_in, read, text_of, write};

#[test]
fn each_file_gets_a_folder_of_its_own_and_a_second_batch_leaves_the_first_alone() {
    let names = ["a.csv", "a.txt", "a-csv.md", "x/b.txt", "y/b.txt"];
    let world = world_with(&names.map(|name| (name, name)));
    let first = world.run(&["--each", "**/*"]).json();
    assert_eq!(counts(&first), [5, 0, 0]);
    for (folder, name) in ["a-csv-2", "a-txt", "a-csv", "x-b", "y-b"].iter().zip(names) {
        assert_eq!(read(world.work.join(format!("main-results/{folder}/copy.txt"))), name);
    }
    assert_eq!(first["files"].as_array().unwrap().len(), 6);

    let second = world.run(&["--each", "**/*"]).json();
    assert_eq!(counts(&second), [5, 0, 0]);
    assert_eq!(files_in(world.work.join("main-results-2")), files_in(world.work.join("main-results")));
    let warnings = second["warnings"].to_string();
    assert!(warnings.contains("5 warnings in 5 files") && warnings.contains("That made main-results/"), "{warnings}");
    assert!(world.has_no_run_folders());
}

#[test]
fn the_pattern_in_the_result_passes_all_the_outputs_on() {
    let world = world_with(&[("a.csv", "1"), ("b.csv", "2")]);
    world.install("join", "inputs: { max: 9 }\nreveal: all", "done('+'.join(open(name).read() for name in inputs))");
    let mut client = world.serve(&["--output-dir", "elsewhere"]);
    let outputs = client.confirmed(TOOL, &each("*.csv"))["structuredContent"]["metrics"]["outputs"].clone();
    assert_eq!(outputs, json!(["out:main-results/*/**"]));
    assert_eq!(client.confirmed("join__main", &json!({"inputs": outputs}))["structuredContent"]["summary"], "1+2");
    let reading = json!({"path": "out:main-results/skillgate-report.csv", "reason": "to see"});
    assert!(text_of(&client.confirmed("ask_to_read", &reading)).contains("\"b.csv\",success,\"out:main-results/b\""));
}

#[test]
fn one_failure_does_not_stop_the_rest_and_only_a_whole_batch_exits_with_0() {
    let world = world_with(&[("a.csv", "bad"), ("b.csv", "good"), ("=c.csv", "fine")]);
    let ran = world.run(&["--each", "*.csv"]);
    let result: Value = serde_json::from_str(&ran.fails("error").stdout).unwrap();
    assert_eq!(counts(&result), [2, 1, 0]);
    assert!(result["warnings"][0].as_str().unwrap().starts_with("Failed on \"a.csv\": exit: "), "{result}");
    assert_eq!(outcomes(world.work.join("main-results")), ["'=c.csv success", "a.csv failure", "b.csv success"]);
    assert!(!world.work.join("main-results/a").exists());

    let mut client = world.serve(&[]);
    assert_eq!(client.confirmed(TOOL, &each("*.csv"))["isError"], false);
    let none = client.confirmed(TOOL, &each("a*"));
    assert_fails(&none, "exit");
    assert!(text_of(&none).contains("main-results-3/skillgate-report.csv"), "{none}");
}

#[test]
fn the_log_ties_each_run_to_the_batch_and_holds_what_the_model_was_told() {
    let world = world_with(&[("a.csv", "good"), ("b.csv", "bad")]);
    let told = world.serve(&[]).confirmed(TOOL, &each("*.csv"));
    let batch = world.last_run();
    assert_eq!((&batch["action"], batch["answer"].as_str()), (&json!("batch"), Some(text_of(&told))));
    let runs: Vec<_> = world.log().into_iter().filter(|entry| entry["action"] == "run").collect();
    assert_eq!(runs.len(), 2);
    assert!(runs.iter().all(|run| run["batch"]["id"] == batch["run"]["id"] && run["via"] == "mcp"));
}

#[test]
fn the_result_stays_short_and_counts_what_it_leaves_out() {
    let code = "text = open(inputs[0]).read()\nif int(text) % 2: sys.exit(1)\n\
                write('a.txt'); write('b.txt'); done(warnings=[f'line {line}: no date' for line in (text, 99)])";
    let world = World::with(ONE_FILE, code);
    for number in 10..34 {
        write(world.work.join(format!("{number}.csv")), number.to_string());
    }
    let result = world.serve(&[]).confirmed(TOOL, &each("*.csv"))["structuredContent"].clone();
    assert_eq!(counts(&result), [12, 12, 0]);
    assert_eq!(result["files"], json!(["main-results/skillgate-report.csv"]));
    let told = result.to_string();
    assert!(told.contains("19.csv") && !told.contains("21.csv") && told.contains("the 7 other failures"), "{told}");
    assert!(told.contains("24 warnings in 12 files") && told.len() < 3000, "{told}");
    assert!(read(world.work.join("main-results/skillgate-report.csv")).contains("line 32: no date\nline 99"));
}

#[test]
fn a_script_with_many_warnings_cannot_hide_that_a_file_was_lost() {
    let code = "if 'z' in open(inputs[0]).read(): write('lost.xlsx')\n\
                write('a.txt'); done(warnings=['Empty: ' + column for column in 'abcdefghijklm'])";
    let world = World::with(&format!("{ONE_FILE}\nstate: true\nreveal: all"), code);
    write(world.work.join("a.csv"), "a");
    write(world.work.join("z.csv"), "z");
    world.run(&["--each", "*.csv"]).ok().says("The user did not get 1 file").says("2 other warnings");
}

#[test]
fn masked_names_and_values_stay_masked_and_the_report_has_them_for_the_person() {
    let world = World::with(ONE_FILE, &COPIES.replace("'copied'", "text + ' in ' + inputs[0]"));
    let slips = format!("{READS_PAYROLL}for row in rows: write(row['name'] + '.txt', row['iban'])\ndone()");
    world.install("slips", ONE_FILE, &slips);
    write(world.work.join("payroll.csv"), PAYROLL);
    world.cli(&["run", "slips/main", "--workdir", "work", "-i", "payroll.csv"]).ok();

    let mut client = world.serve(&[]);
    assert_no_payroll(&client.question(TOOL, &each("*.txt")));
    let result = client.confirmed(TOOL, &each("*.txt"))["structuredContent"].clone();
    assert_eq!(counts(&result), [2, 0, 0]);
    assert_no_payroll(&result);
    assert!(world.work.join("main-results/Ingrid Okafor/copy.txt").exists());
    assert!(read(world.work.join("main-results/skillgate-report.csv")).contains("DE89370400440532013000 in Ingrid"));
    // Each placeholder that the model was told of is the server's own.
    let draft = client.call("draft_input", &json!({"name": "a.txt", "text": result["summary"]}));
    assert_eq!(draft["isError"], false, "{draft}");
    assert_eq!(client.confirmed("t__main", &json!({"inputs": [result["files"][1]]}))["isError"], false);

    let mut later = world.serve(&[]);
    let listed = later.call("list_files", &json!({"path": "main-results"}));
    assert_eq!(listed["structuredContent"]["folders"].as_array().unwrap().len(), 2);
    assert_no_payroll(&listed);
    assert_no_payroll(&later.confirmed(TOOL, &each("main-results/*/copy.txt")));
    assert_no_payroll(&later.call("list_files", &json!({"path": "main-results-2"})));
    write(world.work.join("Ingrid Okafor.txt"), "bad");
    assert_no_payroll(&later.confirmed(TOOL, &each("*.txt")));
}

#[test]
fn each_file_goes_to_the_one_open_parameter_and_paths_in_outputs_lead_to_its_folder() {
    let keys = "parameters: { properties: { source: { type: file }, style: { type: file } } }\n\
                args: [{ param: source }, { param: style }]\noutputs: { extensions: [.txt] }";
    let world =
        World::with(keys, "open('page.txt', 'w').write(open(sys.argv[1]).read() + os.path.abspath('page.txt'))");
    write(world.work.join("a.md"), "A ");
    write(world.work.join("style.css"), "");
    world.run(&["--each", "*.md"]).fails("bad_input").says("any of source, style");
    world.run(&["--each", "*.md", "-p", "source=a.md", "-p", "style=a.md"]).fails("bad_input").says("no open argument");
    world.run(&["--each", "*.md", "-p", "style=style.css"]).ok();
    let page = read(world.work.join("main-results/a/page.txt"));
    assert!(page == "A page.txt" || page.replace('\\', "/").ends_with("work/main-results/a/page.txt"), "{page}");
}

#[test]
fn a_script_with_state_runs_in_name_order() {
    let code =
        "path = os.path.expanduser('~/seen')\nopen(path, 'a').write(open(inputs[0]).read())\ndone(open(path).read())";
    let world = World::with("inputs: { min: 1 }\nstate: true\nreveal: all", code);
    for name in ["d", "b", "e", "a", "c"] {
        write(world.work.join(format!("{name}.csv")), name);
    }
    assert!(world.run(&["--each", "*.csv"]).summary().ends_with("\"e.csv\": abcde"));
}

#[test]
fn too_many_files_are_refused_before_anything_runs() {
    let world = world_with(&[]);
    for number in 0..=10_000 {
        std::fs::File::create(world.work.join(format!("{number}.csv"))).unwrap();
    }
    world.run(&["--each", "*.csv"]).fails("bad_input").says("more than the 10000 files");
    assert!(!world.work.join("main-results").exists());
}
