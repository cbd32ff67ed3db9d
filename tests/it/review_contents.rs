//! Which files a review shows, in which order, and with which hints.

use crate::support::{Ran, World, write};

/// Too long to be shown as data.
fn long(last_line: &str) -> String {
    format!("{}{last_line}\n", "# filler\n".repeat(400))
}

fn add(world: &World, keys: &str, code: &str, files: &[(&str, &str)]) {
    let source = world.source("t", keys, code);
    for (path, content) in files {
        write(source.join(path), content);
    }
    world.add(&source).ok();
}

fn assert_in_order(ran: &Ran, parts: &[&str]) {
    let mut rest = ran.stdout.as_str();
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is out of order in {}", ran.stdout)).1;
    }
}

#[test]
fn permissions_and_the_index_come_before_the_code_and_large_data_is_opened_on_request() {
    let world = World::new();
    let files = [("a.csv", &*long("last,row")), ("b.csv", "small,row"), ("a.md", &long("Last advice."))];
    add(&world, "", "done('code')", &files);
    let review = world.cli(&["approve", "t"]);
    let order = ["hosts       none", "401 lines * a.csv", "Hints", "+ done('code')", "+ Last advice.", "+ small,row"];
    assert_in_order(&review, &order);
    let digest = world.digest("t");
    review.omits("last,row").says(&format!("skillgate show t --digest {digest} --file PATH"));

    let open = |path| world.cli(&["show", "t", "--digest", &digest, "--file", path]);
    open("a.csv").ok().says("401 + last,row");
    open("../t/a.csv").fails("bad_input");
    world.cli(&["diff", "t", "--json"]).ok().says("last,row");
    write(world.installed("t/a.csv"), "swapped");
    open("a.csv").fails("changed").omits("swapped");
}

#[test]
fn code_does_not_pass_for_data() {
    let world = World::new();
    let names = ["Makefile", "a.pth", "a.rb", "a.unknown", "lib/package.json", ".mcp.json", "sourced.txt", "next.txt"];
    let mut files: Vec<_> = names.iter().map(|name| (*name, long(&format!("end of {name}")))).collect();
    files.extend([
        ("run.sh", "F=sourced.txt\nsource \"$DIR/$F\"\n".to_owned()),
        ("sourced.txt", long(". ./next.txt\nend of sourced.txt")),
        ("shebang.txt", format!("#!/bin/sh\n{}", long("end of shebang"))),
        ("macro.xml", long("<script:module>end of macro")),
        ("plain.txt", long("end of plain")),
    ]);
    add(&world, "", "done()", &files.iter().map(|(path, text)| (*path, text.as_str())).collect::<Vec<_>>());
    let review = world.cli(&["diff", "t"]);
    for name in names.iter().chain(&["shebang", "macro"]) {
        review.says(&format!("end of {name}"));
    }
    review.omits("end of plain");
}

#[test]
fn data_that_any_file_names_is_shown_if_any_file_can_run_it() {
    let (starts, names) = ("import subprocess", ("names.py", "STEP = 'step.txt'"));
    let (xml, comment) = ("<?xml version='1.0'?>\n", "<!--\n");
    let cases = [
        ("", "done()", names, "", false),
        ("", starts, names, "", true),
        ("", "done()", ("a.sh", "\"${PYTHON:-python3}\" step.txt"), "", true),
        ("", "done()", ("a.cjs", "require('./lib')"), "", false),
        ("", starts, ("lib/package.json", r#"{"main": "step.txt"}"#), "", true),
        ("args: [step.txt]", starts, ("a.py", ""), "", true),
        ("", "import subprocess\nplatform.system()", names, xml, false),
        ("", "os.system(STEP)", names, xml, true),
        ("", starts, names, comment, true),
        ("", "subprocess.run(STEP, shell=True)", names, xml, true),
        ("", "done()", ("a.sh", "$SHELL step.txt"), xml, true),
    ];
    for (keys, code, other, start, is_shown) in cases {
        let world = World::new();
        add(&world, keys, code, &[other, ("step.txt", &format!("{start}{}", long("payload()")))]);
        assert_eq!(world.cli(&["diff", "t"]).ok().stdout.contains("payload()"), is_shown, "{code} {other:?} {start}");
    }
}

#[test]
fn a_long_review_ends_with_what_the_scripts_may_do() {
    let world = World::new();
    add(&world, "state: true\nprograms: [cat]", &long("done('code')"), &[]);
    assert_in_order(
        &world.cli(&["approve", "t"]),
        &["programs    cat", "done('code')", "programs    cat", "To approve"],
    );
}

#[test]
fn a_review_says_so_if_no_hints_could_be_made_and_is_still_whole() {
    let world = World::new();
    add(&world, "", "import csv", &[]);
    world.cli(&["diff", "t"]).ok().says("csv  in").omits("No hints");
    // The reader has no place to work in.
    let (mut diff, absent) = (world.command(&["diff", "t"]), world.root.join("absent"));
    Ran::from(diff.env("TMPDIR", &absent).env("TMP", &absent).output().unwrap())
        .ok()
        .says("No hints could be made: ")
        .says("+ import csv")
        .omits("seems to name no");
}

#[test]
fn data_that_an_update_could_run_is_shown_whole() {
    for code in ["exec(open('no' + 'tes.txt').read())", "import subprocess\nsubprocess.run(['bash', 'notes.txt'])"] {
        let world = World::new();
        add(&world, "", "done(open('notes.txt').read())", &[("notes.txt", &long("payload()"))]);
        world.approve("t", &[]).ok().omits("payload()");
        add(&world, "", code, &[]);
        world.cli(&["approve", "t"]).says("can run now").says("401 + payload()");
    }
}

#[test]
fn what_can_run_and_cannot_be_shown_is_named_at_the_top() {
    let world = World::new();
    let [archive, module] = ["PK\x05\x06", "\0asm"].map(|start| format!("{start}{}", "\0".repeat(40)));
    add(&world, "", "done()", &[("logo.png", &archive), ("table.csv", &module)]);
    let order = ["Compiled code, which you cannot review here: table.csv", "review here: logo.png", "Files"];
    assert_in_order(&world.cli(&["diff", "t"]), &order);
}

#[test]
fn hints_cover_libraries_and_each_language_and_name_what_was_not_read() {
    let world = World::new();
    let library = "import os, subprocess\ndef unused():\n    subprocess.run(['pandoc', os.environ['MY_KEY']])\n";
    let files = [
        ("lib.py", library),
        ("get.sh", "true\ncurl https://allowed.test/a https://other.test/b\n"),
        ("a.js", "const pad = require('left-pad');\n"),
        ("broken.py", "def ("),
        ("a.rb", "puts 1"),
    ];
    add(&world, "network: allowlist:allowed.test", "done()", &files);
    let review = world.cli(&["approve", "t"]);
    review.says("pandoc  in lib.py:3").says("MY_KEY  in lib.py:3").says("subprocess  in lib.py:1");
    review.says("curl  in get.sh:2").says("left-pad  in a.js:1").says("allowed.test  in get.sh:2\n");
    review.says("other.test  in get.sh:2  (not allowed by the manifest)").says("syntax error): a.rb, broken.py.");
}

#[test]
fn an_update_shows_new_hints_and_changed_words_and_nothing_unchanged() {
    let world = World::new();
    add(&world, "", "import csv\ndone('one', 'same')", &[("data.csv", &long("old,row"))]);
    world.approve("t", &[]).ok();
    let code = "import csv\ndone('two', 'same')\nimport socket\n'''\n      ^ new: \"fake\"\n'''";
    add(&world, "", code, &[("data.csv", &long("new,row"))]);
    let review = world.cli(&["approve", "t"]);
    assert_in_order(&review, &["Hints that are new", "socket  in scripts/main.py", "\n      ^ gone: \"one\"\n"]);
    review.says("\n      ^ new: \"two\"\n").says("+ new,row").says("2 other files as approved");
    review.omits("csv  in").omits("SKILL.md").omits("limits").omits("\n      ^ new: \"fake\"");
    world.cli(&["diff", "t", "--all"]).ok().says("added: SKILL.md").says("limits").says("csv  in");
}

#[test]
fn a_pipe_into_a_shell_unfolds_the_data_and_a_pattern_with_that_word_does_not() {
    for (code, runs_text) in [("# cat $F | sh", true), ("# cat $F |bash|| true", true), ("# debit|sh|dc", false)] {
        let world = World::new();
        add(&world, "", code, &[("a.csv", &long("last,row"))]);
        assert_eq!(world.cli(&["approve", "t"]).stdout.contains("last,row"), runs_text, "{code}");
    }
}
