//! Patterns in the place of names: what they find, and what they must not.

use serde_json::{Value, json};

use crate::support::{Client, PAYROLL, READS_PAYROLL, World, assert_fails, assert_no_payroll, placeholders_in};
use crate::support::{text_of, write};

const SEVERAL: &str = "inputs: { min: 1, max: 5, extensions: [.csv] }\nreveal: all";
const JOINS: &str = "done(' '.join(open(name).read() for name in inputs))";

/// Each file holds its own name.
fn world_with(files: &[&str]) -> World {
    let world = World::with(SEVERAL, JOINS);
    for name in files {
        write(world.work.join(name), name);
    }
    world
}

#[test]
fn a_pattern_stands_for_its_matches_in_name_order_whatever_their_case() {
    let world = world_with(&["in/b.csv", "in/C.CSV", "in/é.csv", "in/a.csv", "in/deep/er/d.csv", "top.csv"]);
    for (pattern, expected) in [
        ("in/*.csv", "in/a.csv in/b.csv in/C.CSV in/é.csv"),
        ("in/?.csv", "in/a.csv in/b.csv in/C.CSV in/é.csv"),
        ("in/[aÉ].csv", "in/a.csv in/é.csv"),
        ("in/{b,c}.csv", "in/b.csv in/C.CSV"),
        ("in/a{,1}.csv", "in/a.csv"),
        ("*.csv", "top.csv"),
        ("**/**/[dt]*.csv", "in/deep/er/d.csv top.csv"),
        ("*/deep/**", "in/deep/er/d.csv"),
        ("out:t*", "top.csv"),
    ] {
        assert_eq!(world.run(&["-i", pattern]).summary(), expected, "{pattern}");
    }
    assert_eq!(world.run(&["-i", "in/b.csv", "-i", "in/[ab].csv", "-i", "in/a*"]).summary(), "in/b.csv in/a.csv");
    assert_eq!(
        world.run(&["-i", "./in/a.csv", "-i", "out:in/[ab].csv", "-i", "in/b*"]).summary(),
        "./in/a.csv out:in/b.csv"
    );
    write(world.root.join("rates/2026.csv"), "rates");
    assert_eq!(world.run(&["--kb", "r=rates", "-i", "kb:r/*.csv"]).summary(), "rates");
}

#[test]
fn the_question_names_the_matches_and_a_later_file_is_not_among_them() {
    let (world, arguments) = (world_with(&["a.csv", "b.csv"]), json!({"inputs": "*.csv"}));
    let mut client = world.serve(&[]);
    let asked = client.call("t__main", &arguments);
    assert!(asked.to_string().contains("a.csv") && asked.to_string().contains("b.csv"), "{asked}");
    write(world.work.join("c.csv"), "c.csv");
    let reply = client.request("tools/call", Client::retry("t__main", &arguments, &asked, &Client::yes()));
    assert_eq!(reply["result"]["structuredContent"]["summary"], "a.csv b.csv");
}

#[test]
fn a_name_that_exists_is_no_pattern() {
    let world = world_with(&["a[1].csv", "a1.csv", "Reports [2026]/x.csv"]);
    assert_eq!(world.run(&["-i", "a[1].csv"]).summary(), "a[1].csv");
    assert_eq!(world.run(&["-i", "a[12].csv"]).summary(), "a1.csv");
    assert_eq!(world.run(&["-i", "Reports [2026]/*.csv"]).summary(), "Reports [2026]/x.csv");
}

#[cfg(unix)]
#[test]
fn a_pattern_reaches_nothing_that_a_name_could_not() {
    let world = world_with(&["a.csv", ".hidden.csv", ".git/b.csv", "~$a.csv", "notes.pdf"]);
    write(world.root.join("outside/secret.csv"), "secret");
    for (target, link) in [("../outside", "out"), ("../outside/secret.csv", "s.csv"), (".", "loop"), ("a.csv", "z.csv")]
    {
        std::os::unix::fs::symlink(target, world.work.join(link)).unwrap();
    }
    let all = world.run(&["-i", "**/*"]);
    assert_eq!(all.says("passed over 1 file of a type that the script does not take").summary(), "a.csv");
    for pattern in ["../outside/*.csv", "out/*.csv", "*/../../outside/*.csv", ".*.csv", ".git/*", "s*.csv", "kb:*/*"] {
        world.run(&["-i", pattern]).fails("bad_input").omits("secret");
    }
    all.says("2 names that cannot be used").says("1 link to a folder");
}

#[test]
fn what_is_passed_over_is_counted_and_a_model_cannot_guess_its_name() {
    let world = world_with(&["sales1.csv", "sales2.xlsx", "sales3.parquet", "notes.pdf"]);
    world.run(&["-i", "sales*"]).ok().says("passed over 2 files of a type");
    let mut client = world.serve(&[]);
    for (pattern, expected) in [("sales*", "up to 3 files"), ("*.{csv,parquet}", "up to 1 file"), ("*.csv", "[]")] {
        let warnings =
            client.confirmed("t__main", &json!({"inputs": [pattern]}))["structuredContent"]["warnings"].clone();
        let others: Vec<_> =
            warnings.as_array().unwrap().iter().filter(|one| one.to_string().contains("passed")).collect();
        assert!(json!(others).to_string().contains(expected), "{pattern}: {warnings}");
    }
    let mut answer_to = |guess: &str| text_of(&client.call("t__main", &json!({"inputs": [guess]}))).replace(guess, "");
    assert_eq!(answer_to("n*"), answer_to("q*"));
    assert_eq!(answer_to("*.par*"), answer_to("*.qar*"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_broken_link_and_a_name_that_is_not_utf_8_are_counted() {
    use std::os::unix::ffi::OsStrExt;
    let world = world_with(&["a.csv"]);
    write(world.work.join(std::ffi::OsStr::from_bytes(b"m\xe4rz.csv")), "");
    for link in ["b.csv", "c.pdf"] {
        std::os::unix::fs::symlink("gone", world.work.join(link)).unwrap();
    }
    let result = world.serve(&[]).confirmed("t__main", &json!({"inputs": ["*.csv"]}));
    assert!(text_of(&result).contains("up to 2 names that cannot be used"), "{result}");
}

#[test]
fn a_pattern_that_cannot_be_used_says_why() {
    let world = world_with(&["1.csv", "2.csv", "3.csv", "4.csv", "5.csv", "6.csv"]);
    world.run(&["-i", "*.tsv"]).fails("bad_input").says("matches no file that this script takes (.csv)");
    world.run(&["-i", "missing/*.csv"]).fails("bad_input").says("\"missing/\" does not exist");
    world.run(&["-i", "[1.csv"]).fails("bad_input").says("unclosed");
    world.run(&["-i", "*.csv"]).fails("bad_input").says("more than the 5 files");
    world.install("t", "inputs: { min: 1 }", JOINS);
    world.run(&["-i", "1*.csv"]).fails("bad_input").says("run_for_each");
}

#[test]
fn a_pattern_is_matched_against_the_names_that_the_model_is_shown() {
    let world = World::with("inputs: { min: 1, max: 5 }", "done(len(inputs))");
    let slips = format!("{READS_PAYROLL}for row in rows: write('slip-' + row['name'] + '.txt')\ndone()");
    world.install("slips", "inputs: { min: 1 }\noutputs: { extensions: [.txt] }", &slips);
    write(world.work.join("payroll.csv"), PAYROLL);
    world.cli(&["run", "slips/main", "--workdir", "work", "-i", "payroll.csv"]).ok();

    let mut client = world.serve(&[]);
    let with = |pattern: &str| json!({"inputs": [pattern]});
    let question = client.question("t__main", &with("slip-*.txt"));
    assert_no_payroll(&question);
    let placeholder = placeholders_in(&question).remove(0);
    assert!(client.call("list_files", &json!({})).to_string().contains(&placeholder));
    let count = |result: Value| result["structuredContent"]["summary"].clone();
    assert_eq!(count(client.confirmed("t__main", &with("slip-*.txt"))), "2");
    assert_eq!(count(client.confirmed("t__main", &with(&format!("*{placeholder}*")))), "1");

    // A right guess is answered like a wrong one, and a placeholder's own letters are not a name's.
    let mut answer_to = |guess: &str| {
        let refused = client.call("t__main", &with(&format!("slip-{guess}*")));
        assert_fails(&refused, "bad_input");
        text_of(&refused).replacen(&format!("slip-{guess}"), "", 1)
    };
    for guess in ["I", "[A-Z]", "*kafor", "?????????", &placeholder[..3]] {
        assert_eq!(answer_to(guess), answer_to("Q"));
    }
    // The person who types a command knows their own files.
    assert_eq!(world.run(&["-i", "slip-I*"]).summary(), "1");
}

#[test]
fn a_pattern_among_words_is_expanded_unless_the_script_gets_a_folder_to_search() {
    let keys = "parameters: { properties: { words: { type: array, items: { type: word } } } }\n\
                args: [{ param: words }]\nstdout: summary";
    let world = World::with(keys, "print([os.path.basename(word) for word in sys.argv[1:]])");
    for name in ["b.csv", "a.csv", "src/c.csv"] {
        write(world.work.join(name), "x");
    }
    world.run(&["-p", "words=*.csv"]).ok().says("['a.csv', 'b.csv']").says("the 2 files that it matches");
    world.run(&["-p", "words=*.csv", "-p", "words=src"]).ok().says("['*.csv', 'src']");
    world.run(&["-p", "words=*.tsv"]).ok().says("['*.tsv']").says("The script got no file for");
    for number in 0..=1000 {
        write(world.work.join(format!("many/{number}.txt")), "");
    }
    world.run(&["-p", "words=many/*.txt"]).fails("bad_input").says("more than the 1000 files");
}
