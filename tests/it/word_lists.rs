//! A script whose arguments have no types takes plain words, and a word that names a file brings its copy.

use serde_json::{Value, json};

use crate::support::{World, read, write};

const WORDS: &str = "parameters: { properties: { words: { type: array, items: { type: word } } } }\n\
    args: [{ param: words }]\nstart_in: files\noutputs: { extensions: [.txt] }\nstdout: summary";

const SHOWS_WHAT_IT_GOT: &str = "import pathlib\nfiles = [path.as_posix() for path in pathlib.Path().rglob('*') if path.is_file()]\n\
    print(json.dumps([sys.argv[1:], sorted(files)]))";

fn office(code: &str) -> World {
    let world = World::with(WORDS, code);
    for name in ["a.csv", "b.csv", "c.csv", "docs/d.md", "docs/e.md", ".env"] {
        write(world.work.join(name), name);
    }
    write(world.root.join("outside.csv"), "outside");
    world
}

fn call(world: &World, words: &[&str]) -> Value {
    world.serve(&["--agent", "--script", "t/main"]).call("t__main", &json!({"words": words}))["structuredContent"]
        .clone()
}

fn what_it_got(result: &Value) -> Value {
    serde_json::from_str(result["summary"].as_str().unwrap()).unwrap()
}

#[test]
fn words_pass_as_they_are_and_bring_only_what_they_name() {
    let world = office(SHOWS_WHAT_IT_GOT);
    for (words, files) in [
        (vec!["-v", "--sort", "two words", "", "$(id)", "new.txt"], vec![]),
        (vec!["a.csv", "--with=b.csv", "a.csv"], vec!["a.csv", "b.csv"]),
        (vec!["--from", "a.csv,c.csv", "@b.csv"], vec!["a.csv", "b.csv", "c.csv"]),
        (vec!["docs/d.md"], vec!["docs/d.md"]),
        (vec!["docs/d.md", "docs/", "./docs"], vec!["docs/d.md", "docs/e.md"]),
    ] {
        let result = call(&world, &words);
        assert_eq!(what_it_got(&result), json!([words, files]));
        assert_eq!((&result["files"], &result["warnings"]), (&json!([]), &json!([])), "{words:?}");
    }
}

#[test]
fn a_word_brings_nothing_hidden_or_outside_and_does_not_tell_whether_that_exists() {
    let world = office(SHOWS_WHAT_IT_GOT);
    let (outside, missing) = (world.root.join("outside.csv"), world.root.join("missing.csv"));
    for word in [".env", ".missing", "../outside.csv", outside.to_str().unwrap(), missing.to_str().unwrap(), "../*.csv"]
    {
        let result = call(&world, &[word]);
        assert_eq!(what_it_got(&result)[1], json!([]), "{word}");
        assert!(result["warnings"][0].as_str().unwrap().starts_with("The script got no file for"), "{result}");
    }
    assert_eq!(what_it_got(&call(&world, &["a.csv"]))[1], json!(["a.csv"]));
}

#[test]
fn a_word_can_name_a_new_file_in_one_of_the_users_folders() {
    let world = office("open(sys.argv[2], 'w').write(open(sys.argv[1]).read())\nprint('Wrote', sys.argv[2])");
    let result = call(&world, &["a.csv", "docs/copy.txt"]);
    assert_eq!((&result["files"], &result["summary"]), (&json!(["copy.txt"]), &json!("Wrote copy.txt")));
    let absolute = world.work.join("second.txt");
    assert_eq!(call(&world, &["b.csv", absolute.to_str().unwrap()])["files"], json!(["second.txt"]));
    assert_eq!([read(world.work.join("copy.txt")), read(absolute)], ["a.csv", "b.csv"]);
}

#[test]
fn the_person_is_shown_the_files_and_the_reviewer_that_any_option_passes() {
    let world = office(SHOWS_WHAT_IT_GOT);
    world.cli(&["show", "t"]).says("words: any options, and the files and folders that they name");
    let question = world.serve(&[]).question("t__main", &json!({"words": ["--in=a.csv", "docs"]}));
    assert!(question.contains("File: `\"a.csv") && question.contains("Folder: `\"docs"), "{question}");
}

#[test]
fn a_single_word_takes_no_option_and_a_saved_one_brings_no_file() {
    let keys = "parameters: { properties: { what: { type: word } } }\nargs: [{ param: what }]\nstart_in: files\n\
        outputs: { extensions: [.txt] }";
    let world = World::with(keys, "open('seen.txt', 'w').write(str(os.path.exists(sys.argv[1])))");
    write(world.work.join("a.csv"), "a");
    world.run(&["-p", "what=--all"]).fails("bad_input");
    world.run(&["-p", "what=a.csv"]).ok();
    world.cli(&["set", "t/main", "what=a.csv"]).ok();
    world.run(&[]).ok().omits("a.csv");
    assert_eq!([read(world.work.join("seen.txt")), read(world.work.join("seen-2.txt"))], ["True", "False"]);
}

#[test]
fn a_failure_names_the_words_that_are_no_file_of_the_users() {
    let world = office("open(sys.argv[1][2:])");
    world.run(&["-p", "words=-idocs/d.md"]).ok();
    world.run(&["-p", "words=-id.md"]).fails("exit").says("The user has no file \"-id.md\"");
}

#[test]
fn a_plain_word_that_became_a_path_is_warned_of() {
    let world = World::with(&WORDS.replace("files", "skill"), "print(sys.argv[1] == 'build')");
    world.run(&["-p", "words=build"]).says("True").omits("in the place of that word");
    write(world.work.join("build/a.txt"), "");
    world.run(&["-p", "words=build"]).says("False").says("in the place of that word");
}
