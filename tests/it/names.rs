//! The names in a result are those of the user's files, and no name loses a file or plants one.

use serde_json::{Value, json};

use crate::support::{Ran, WAITER, World, assert_fails, files_in, read, text_of, write};

/// Writes a file for each name, with that name in it.
fn writer() -> World {
    let keys = "parameters: { properties: { names: { type: array, items: { type: string } } } }\n\
        outputs: { extensions: [.png, .md, .py, .json, .xml] }";
    World::with(
        keys,
        "for name in parameters['names']: write(name, name)\ndone('Wrote ' + ', '.join(parameters['names']))",
    )
}

fn deliver(world: &World, names: &[&str]) -> Value {
    world.serve(&[]).confirmed("t__main", &json!({"names": names}))["structuredContent"].clone()
}

#[test]
fn a_result_names_this_runs_file_and_not_last_months() {
    let code = "write('batch.xml', 'new')\n\
        done(f'Read {os.path.abspath(inputs[0])}. Upload batch.xml.', warnings=[f'Check {os.path.join(out, \"batch.xml\")}'], \
        metrics={'batch.xml': [out + os.sep + 'batch.xml', 'old-batch.xml', inputs[0]], 'scratch': os.environ['TMPDIR']})";
    let world = World::with("inputs: {}\noutputs: { extensions: [.xml] }", code);
    write(world.work.join("march/pay.csv"), "");
    write(world.work.join("batch.xml"), "last month");
    let result = world.run(&["-i", "march/pay.csv"]).json();
    assert_eq!(result["summary"], "Read march/pay.csv. Upload batch-2.xml.");
    assert_eq!(result["warnings"][1], "Check batch-2.xml");
    assert_eq!(
        result["metrics"],
        json!({"batch-2.xml": ["batch-2.xml", "old-batch.xml", "march/pay.csv"], "scratch": "tmp"})
    );

    let world = World::with("inputs: {}\noutputs: { extensions: [.csv] }", "write('a.csv'); done('Sorted a.csv')");
    write(world.work.join("a.csv"), "");
    assert_eq!(world.run(&["-i", "a.csv"]).summary(), "Sorted a.csv (output: a-2.csv)");

    let world = World::with("inputs: {}", "print(json.dumps({'error': 'No rows in ' + os.path.abspath(inputs[0])}))");
    write(world.work.join("pay.csv"), "");
    world.run(&["-i", "pay.csv"]).fails("error").says("No rows in pay.csv");
}

#[test]
fn a_clash_on_what_was_printed_moves_nothing_else() {
    let world = World::with("args: []\noutputs: { extensions: [.csv] }", "write('table.csv'); print('log')");
    write(world.work.join("main.txt"), "mine");
    let result = world.run(&[]).json();
    assert_eq!(result["files"], json!(["main-2.txt", "table.csv"]));
    assert_eq!(result["warnings"][0], "The name main.txt was taken, so this run's file is main-2.txt.");
}

#[test]
fn ordinary_names_are_delivered_as_they_are_and_work_as_inputs() {
    let world = writer();
    world.install("reader", "inputs: {}", "done(open(inputs[0]).read())");
    for name in ["Shot 9.41\u{202f}AM.png", "売上\u{3000}表.png", "می\u{200c}خواهم.png", "❤\u{fe0f} 👩\u{200d}💻.png"]
    {
        let result = deliver(&world, &[name]);
        assert_eq!((&result["files"], &result["warnings"]), (&json!([name]), &json!([])));
        assert_eq!(world.cli(&["run", "reader/main", "--workdir", "work", "-i", name]).summary(), name);
    }
}

#[cfg(unix)]
#[test]
fn a_name_that_cannot_be_delivered_is_cleaned_and_never_takes_anothers_place() {
    let world = writer();
    let result = deliver(&world, &["a\u{202e}gnp.xml", "a\ngnp.xml", "a_gnp.xml", "d\u{1b}/x.xml"]);
    assert_eq!(result["files"], json!(["a_gnp-2.xml", "a_gnp-3.xml", "a_gnp.xml", "d_/x.xml"]));
    assert_eq!(result["summary"], "Wrote a_gnp-3.xml, a_gnp-2.xml, a_gnp.xml, d_/x.xml");
    assert_eq!(read(world.work.join("a_gnp.xml")), "a_gnp.xml");

    let longest = format!("{}.xml", "x".repeat(251));
    deliver(&world, &[&longest]);
    assert_eq!(deliver(&world, &[&longest])["files"], json!([format!("{}-2.xml", "x".repeat(249))]));
}

#[test]
fn a_name_that_other_programs_load_is_changed_at_the_top_only() {
    for (name, delivered) in [
        ("AGENTS.md", "output-AGENTS.md"),
        ("claude.MD", "output-claude.MD"),
        ("conftest.py", "output-conftest.py"),
        ("json.py", "output-json.py"),
        ("package.json", "output-package.json"),
        ("a_test.py", "output-a_test.py.txt"),
        ("email/__init__.py", "output-email/__init__.py"),
        ("email/draft.md", "email/draft.md"),
        ("project/package.json", "project/package.json"),
        ("report.py", "report.py"),
    ] {
        let world = writer();
        let result = deliver(&world, &[name]);
        assert_eq!((files_in(&world.work), &result["files"]), (vec![delivered.to_owned()], &json!([delivered])));
        assert_eq!(result["summary"], format!("Wrote {delivered}"));
        assert_eq!(result["warnings"].to_string().contains("Other programs load"), name != delivered);
    }
}

#[test]
fn a_name_that_looks_the_same_finds_the_file_if_only_one_does() {
    let world = World::with("inputs: {}", "done(open(inputs[0]).read())");
    write(world.work.join("Mu\u{308}ller\u{2019}s/Shot 9.41\u{202f}AM.csv"), "found");
    assert_eq!(world.run(&["-i", "M\u{fc}ller's/Shot 9.41 AM.csv"]).summary(), "found");
    write(world.work.join("a\u{a0}b.csv"), "first");
    write(world.work.join("a\u{3000}b.csv"), "second");
    world.run(&["-i", "a b.csv"]).fails("bad_input").says("several names");
    assert_eq!(world.run(&["-i", "a\u{3000}b.csv"]).summary(), "second");
    #[cfg(unix)]
    {
        write(world.root.join("outside.csv"), "private");
        std::os::unix::fs::symlink("../outside.csv", world.work.join("it\u{2019}s.csv")).unwrap();
        world.run(&["-i", "it's.csv"]).fails("bad_input").says("outside");
    }
}

#[test]
fn list_files_says_what_it_left_out() {
    let world = World::with("inputs: { extensions: [.csv], max_mb: 1 }", "done()");
    for name in ["a.pdf", "b.PDF", "c.xlsx", "Salary of Mr. Private Name"] {
        write(world.work.join(name), "");
    }
    write(world.work.join("large.csv"), vec![b'x'; 2 << 20]);
    let mut client = world.serve(&[]);
    let mut list = || client.call("list_files", &json!({}))["structuredContent"].clone();
    let expected = [
        "2 .pdf files (no script takes this type)",
        "1 .csv file (too large for every script)",
        "1 .xlsx file (no script takes this type)",
        "1 other file (no script takes this type)",
    ];
    assert_eq!(list(), json!({"folders": [], "files": [], "left_out": expected}));
    world.install("any", "inputs: {}", "done()");
    assert_eq!((list()["files"].as_array().unwrap().len(), &list()["left_out"]), (5, &Value::Null));
}

#[cfg(unix)]
#[test]
fn a_working_folder_that_is_gone_is_not_made_again_and_the_result_is_kept() {
    let world = World::with("outputs: { extensions: [.xml] }", &format!("write('batch.xml', 'private')\n{WAITER}"));
    let mut client = world.serve(&[]);
    let call = client.begin("t__main", &json!({}));
    world.await_start();
    std::fs::rename(&world.work, world.root.join("renamed")).unwrap();
    world.release();
    let result = client.reply_to(call)["result"].clone();
    assert_fails(&result, "refused");
    let kept = world.home.join("kept").join(world.last_run()["run"]["id"].as_str().unwrap());
    assert!(text_of(&result).contains(kept.to_str().unwrap()), "{result}");
    assert_eq!(read(kept.join("batch.xml")), "private");

    assert!(text_of(&client.call("t__main", &json!({}))).contains("renamed, removed or unmounted"));
    assert!(!world.work.exists());
    std::fs::create_dir(&world.work).unwrap();
    let call = client.begin("t__main", &json!({}));
    world.release();
    assert_eq!(client.reply_to(call)["result"]["structuredContent"]["files"], json!(["batch.xml"]));
}

#[test]
fn nor_is_an_output_folder_that_skillgate_made() {
    let world = World::with("outputs: { extensions: [.xml] }", "write('batch.xml'); done()");
    let results = world.root.join("results");
    let mut client = world.serve(&["--agent", "--script", "t/main", "--output-dir", results.to_str().unwrap()]);
    assert_eq!(client.call("t__main", &json!({}))["isError"], false);
    std::fs::rename(&results, world.root.join("renamed")).unwrap();
    assert_fails(&client.call("t__main", &json!({})), "refused");
    assert!(!results.exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_is_corrected_however_the_script_spells_it() {
    let keys = "parameters: { properties: { o: { type: output } } }\nargs: [{ param: o }]\nstdout: summary\n\
        outputs: { extensions: [.txt] }";
    let code = "path = sys.argv[1]; open(path, 'w').close()\n\
        print(os.path.relpath(path), json.dumps(os.path.basename(path)), 'file://' + path)";
    let world = World::with(keys, code);
    write(world.work.join("März.txt"), "");
    assert_eq!(world.run(&["-p", "o=März.txt"]).summary(), r#"März-2.txt "M\u00e4rz-2.txt" file://März-2.txt"#);
}

#[cfg(unix)]
#[test]
fn a_tilde_is_expanded_and_a_variable_is_refused_by_name() {
    let world = writer();
    let run = |flag: &str, folder: &str| {
        let mut run = world.command(&["run", "t/main", "-p", "names=a.xml", flag, folder]);
        Ran::from(run.env("HOME", world.root.join("user")).output().unwrap())
    };
    run("--output-dir", "~/results").ok();
    assert_eq!(files_in(world.root.join("user")), ["results/a.xml"]);
    for (flag, folder, variable) in [
        ("--output-dir", "${workspaceFolder}/results", "${workspaceFolder}"),
        ("--output-dir", "$HOME/results", "$HOME"),
        ("--output-dir", "%USERPROFILE%\\results", "%USERPROFILE%"),
        ("--kb", "ref=${env:DATA}", "${env:DATA}"),
        ("--home", "a/${HOME}", "${HOME}"),
    ] {
        assert_eq!(run(flag, folder).says(&format!("{variable} is a variable")).code, Some(2));
    }
    assert_eq!(std::fs::read_dir(&world.root).unwrap().count(), ["home", "sources", "user", "work"].len());
    std::fs::create_dir(world.root.join("$real")).unwrap();
    run("--output-dir", "$real/results").ok();
}
