//! Scripts that take arguments and print text, run unchanged.

use serde_json::{Value, json};

use crate::support::{World, assert_fails, files_in, read, text_of, write};

const ECHO: &str = "print(json.dumps([os.path.basename(word) for word in sys.argv[1:]]))";

fn world(properties: &str, args: &str, more: &str, code: &str) -> World {
    World::with(&format!("parameters: {{ properties: {{ {properties} }} }}\nargs: [{args}]\n{more}"), code)
}

fn words(world: &World, arguments: &Value) -> Value {
    let result = world.serve(&[]).confirmed("t__main", arguments);
    serde_json::from_str(result["structuredContent"]["summary"].as_str().expect("it succeeds")).unwrap()
}

#[test]
fn each_kind_of_argument_becomes_its_words() {
    let world = world(
        "source: {type: file}, n: {type: integer, default: 3}, on: {type: boolean}, off: {type: boolean}, \
         tags: {type: array, items: {type: string}}, sizes: {type: array, items: {type: number, minimum: -9}}, \
         sort: {type: string}, unset: {type: string}",
        "--quiet, 7, {param: source}, {param: n, flag: -n}, {param: on, flag: --on}, {param: off, flag: --off}, \
         {param: tags, flag: -t, repeat: true}, {param: sizes, flag: --sizes}, {param: sort, flag: --sort=}, \
         {param: unset, flag: --unset}",
        "stdout: summary",
        ECHO,
    );
    write(world.work.join("-a b.csv"), "");
    let given = json!({"source": "-a b.csv", "on": true, "off": false, "tags": ["$(x); y", ""], "sizes": [1, -2.5], "sort": "-year"});
    let expected = [
        "--quiet",
        "7",
        "-a b.csv",
        "-n",
        "3",
        "--on",
        "-t",
        "$(x); y",
        "-t",
        "",
        "--sizes",
        "1",
        "-2.5",
        "--sort=-year",
    ];
    assert_eq!(words(&world, &given), json!(expected));
}

#[test]
fn a_value_cannot_pass_for_an_option_or_shift_a_position() {
    let world = world(
        "a: {type: string}, b: {type: string}, n: {type: integer}, l: {type: array, items: {type: string}}",
        "{param: a}, {param: b}, {param: n, flag: -n}, {param: l, flag: -l}",
        "stdout: summary",
        ECHO,
    );
    let mut client = world.serve(&[]);
    for given in [
        json!({"a": "--all"}),
        json!({"a": "@f"}),
        json!({"n": -1}),
        json!({"l": ["x", "-y"]}),
        json!({"b": "x"}),
        json!({"a": "\0"}),
    ] {
        assert_fails(&client.call("t__main", &given), "bad_input");
    }
    assert_eq!(words(&world, &json!({"a": "x-y", "b": "a@b"})), json!(["x-y", "a@b"]));
}

#[test]
fn what_is_printed_is_a_file_and_never_reaches_the_model() {
    let world = world(
        "source: {type: file}",
        "{param: source}",
        "",
        "print(open(sys.argv[1]).read() * 20000); print('secret', file=sys.stderr)",
    );
    write(world.work.join("in.txt"), "secret");
    let result = world.serve(&[]).confirmed("t__main", &json!({"source": "in.txt"}));
    let answer = &result["structuredContent"];
    assert!(!result.to_string().contains("secret"), "{result}");
    assert_eq!((&answer["files"], &answer["metrics"]), (&json!(["main.txt"]), &json!({"exit_code": 0})));
    assert_eq!(answer["summary"], "main finished and made main.txt.");
    assert_eq!(answer["warnings"].as_array().unwrap().len(), 1);
    assert_eq!(read(world.work.join("main.txt")).trim_end(), "secret".repeat(20_000));
}

#[test]
fn the_other_modes_of_stdout() {
    let run = |keys: &str, code: &str| {
        let world = world("", "", keys, code);
        (world.run(&[]).json(), files_in(&world.work), world.last_run()["stdout"].as_str().unwrap().trim().to_owned())
    };
    let (result, files, logged) = run("stdout: log", "print('secret')");
    assert!(!result.to_string().contains("secret") && files.is_empty() && logged == "secret");
    assert_eq!(run("stdout_extension: .json", "print(1)").1, ["main.json"]);
    assert_eq!(run("", "pass").0["summary"], "main finished and made no file.");
    assert_eq!(run("stdout: json", "done('said', metrics={'n': 1})").0["metrics"], json!({"n": 1, "exit_code": 0}));
    assert_eq!(run("stdout: summary", "print('x' * 100000)").0["summary"].as_str().unwrap().chars().count(), 4000);
    world("", "", "limits: { disk_mb: 1 }", "print('x' * (2 << 20))").run(&[]).fails("limit").says("disk_mb");
}

#[test]
fn a_failure_does_not_pass_on_an_error_that_was_printed_privately() {
    let world = world("", "", "", "print(json.dumps({'error': 'secret'})); sys.exit(3)");
    world.run(&[]).fails("exit").says("exit code 3").omits("secret");
    assert_eq!(files_in(&world.work), [""; 0]);
}

#[test]
fn an_exit_code_can_be_a_verdict_but_a_crash_cannot() {
    let code = "print('report')\nif sys.argv[1] == 'crash': raise ValueError('secret')\nsys.exit(int(sys.argv[1]))";
    let world = world("how: {type: string}", "{param: how}", "exit_messages: { 1: Not valid }", code);
    let verdict = world.run(&["-p", "how=1"]).json();
    assert_eq!((&verdict["summary"], &verdict["metrics"]["exit_code"]), (&json!("Not valid"), &json!(1)));
    world.run(&["-p", "how=crash"]).fails("exit").omits("secret");
    world.run(&["-p", "how=4"]).fails("exit");
    assert_eq!(files_in(&world.work), ["main.txt"]);
}

#[test]
fn stdin_takes_text_or_a_file() {
    let code = "print(sys.stdin.buffer.read().hex())";
    let text = world("s: {type: string}", "", "stdin: s\nstdout: summary", code);
    assert_eq!(text.run(&["-p", "s=-ü"]).summary(), "2dc3bc");
    let file = world("s: {type: file}", "", "stdin: s\nstdout: summary", code);
    write(file.work.join("f"), [0xff, 0]);
    assert_eq!(file.run(&["-p", "s=f"]).summary(), "ff00");
}

#[test]
fn an_output_is_a_plain_path_at_which_something_must_appear() {
    let code =
        "p = sys.argv[1]\nif 'none' not in p: open(p + ('1.png' if p.endswith(('_', '/')) else ''), 'w').close()";
    let world = world("to: {type: output}", "{param: to}", "outputs: { extensions: [.png] }", code);
    for (name, made) in [("a.png", "a.png"), ("page_", "page_1.png"), ("pages/", "pages/1.png")] {
        assert_eq!(world.run(&["-p", &format!("to={name}")]).json()["files"], json!([made]));
    }
    for name in ["../a.png", "/tmp/a.png", "x/../a.png", ".a.png", "NUL.png", "a.png:b", "a\\b.png"] {
        world.run(&["-p", &format!("to={name}")]).fails("bad_input");
    }
    for name in ["none.png", "none/"] {
        world.run(&["-p", &format!("to={name}")]).fails("bad_result").says("left no file").omits("did not get");
    }
    world.run(&["-p", "to=a.exe"]).fails("bad_result").says("does not declare (.png)");
}

#[test]
fn files_that_are_made_or_changed_are_delivered_and_the_originals_stay() {
    let code = "a, b, same = sys.argv[1:]\nassert os.listdir('.') == []\nopen(a, 'w').write('new')\nopen(same, 'w').write('old')\n\
        for path in (b[:-4] + '_out.csv', 'here.csv', 'here.tmp', os.environ['HOME'] + '/h.csv', os.environ['TMPDIR'] + '/tmp1.csv'): open(path, 'w').close()";
    let world = world(
        "f: {type: array, items: {type: file, extensions: [.csv]}}",
        "{param: f}",
        "outputs: { extensions: [.csv] }",
        code,
    );
    for name in ["a.csv", "b.csv", "same.csv", "x.txt"] {
        write(world.work.join(name), "old");
    }
    let result = world.run(&["-p", "f=a.csv", "-p", "f=b.csv", "-p", "f=same.csv"]).json();
    assert_eq!(result["files"], json!(["main-2/a.csv", "main-2/b_out.csv", "main-2/here.csv"]));
    assert!(result["warnings"].to_string().contains("did not get 2 files"));
    assert_eq!([read(world.work.join("a.csv")), read(world.work.join("main-2/a.csv"))], ["old", "new"]);
    world.run(&["-p", "f=x.txt"]).fails("bad_input");
    world.run(&["-p", "f=../sources/t/SKILL.md"]).fails("bad_input");
}

#[test]
fn what_is_made_in_a_copy_of_the_working_folder_lands_where_a_bare_run_puts_it() {
    let code = "os.chdir(sys.argv[1])\nos.makedirs('index', exist_ok=True)\nopen('index/a.md', 'w').write(os.getcwd())";
    let world = world("d: {type: folder}", "{param: d}", "outputs: { extensions: [.md] }", code);
    assert_eq!(world.run(&["-p", "d=."]).json()["files"], json!(["index/a.md"]));
    let first = read(world.work.join("index/a.md"));
    // The second run changes a file that is there, so the folder is delivered whole.
    assert_eq!(world.run(&["-p", "d=."]).json()["files"], json!(["work/", "work/index/a.md"]));
    assert_eq!(read(world.work.join("index/a.md")), first);
}

#[test]
fn files_of_the_same_name_are_all_delivered() {
    let code = "write('main.txt', 'out'); open('main.txt', 'w').write('here'); print('printed', end='')";
    let world = world("", "", "outputs: { extensions: [.txt] }", code);
    world.run(&[]).ok();
    let mut contents: Vec<_> = files_in(&world.work).iter().map(|name| read(world.work.join(name))).collect();
    contents.sort();
    assert_eq!(contents, ["here", "out", "printed"]);
}

#[test]
fn a_folder_is_copied_without_hidden_files_links_or_the_home() {
    let code = "print(sorted(os.path.relpath(os.path.join(top, name), sys.argv[1]).replace(os.sep, '/') for top, folders, files in os.walk(sys.argv[1]) for name in folders + files))";
    let world = world("d: {type: folder}", "{param: d}", "stdout: summary", code);
    for name in ["docs/a.md", "docs/sub/b.md", "docs/.env", "docs/.git/config"] {
        write(world.work.join(name), "x");
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink(&world.home, world.work.join("docs/link")).unwrap();
    let mut client = world.serve(&[]);
    assert!(client.call("t__main", &json!({"d": "docs"})).to_string().contains("(2 files, 2 bytes)"));
    let result = client.confirmed("t__main", &json!({"d": "docs/"}));
    assert_eq!(result["structuredContent"]["summary"], "['a.md', 'sub', 'sub/b.md']");
    assert!(text_of(&result).contains("hidden files and links"));
    for name in ["docs/a.md", "..", "docs/.git", "docs/link"] {
        assert_fails(&client.call("t__main", &json!({"d": name})), "bad_input");
    }
    // Models send this for what they mean to leave out, and it must not hand over the working folder.
    assert!(!client.call("t__main", &json!({"d": ""})).to_string().contains("Folder:"));
    let around_home = world.cli(&["run", "t/main", "--workdir", ".", "-p", "d=."]).summary();
    assert!(around_home.contains("work/docs/a.md") && !around_home.contains("home"), "{around_home}");
    std::fs::File::create(world.work.join("docs/big")).unwrap().set_len(201 << 20).unwrap();
    world.run(&["-p", "d=docs"]).fails("bad_input").says("200 MB");
}

#[cfg(unix)]
#[test]
fn a_shell_script_takes_arguments_too() {
    let world = World::new();
    let source = world.source("t", "", "");
    let entry = "{name: main, description: x, entry: up.sh, parameters: {properties: {f: {type: file}}}, args: [{param: f}], exit_messages: {1: Verdict}}";
    write(source.join("skill-scripts.yaml"), format!("scripts: [{entry}]"));
    write(source.join("up.sh"), "[ -s \"$1\" ] || exec /usr/bin/python3 -c 'raise KeyError'\ntr a-z A-Z < \"$1\"\n");
    write(world.work.join("a b"), "abc");
    world.add(&source).ok();
    world.approve("t", &[]).ok();
    world.run(&["-p", "f=a b"]).ok();
    assert_eq!(read(world.work.join("main.txt")), "ABC");
    write(world.work.join("empty"), "");
    world.run(&["-p", "f=empty"]).fails("exit");
}

#[test]
fn the_review_and_the_question_point_out_what_the_model_gains() {
    let keys = |stdout, kind| {
        format!("parameters: {{ properties: {{ q: {kind} }} }}\nargs: [{{param: q, flag: -q}}]\nstdout: {stdout}")
    };
    let world = World::new();
    world.add(&world.source("t", &keys("file", "{type: string, enum: [a]}"), "")).ok();
    world.approve("t", &[]).ok().says("-q <q>").omits("MODEL").omits("free text");
    world.add(&world.source("t", &keys("summary", "{type: string}"), "")).ok();
    world.approve("t", &[]).ok().says("SHOWS THE MODEL").says("+ main: stdout").says("free text from the model in q");
    assert!(world.serve(&[]).call("t__main", &json!({})).to_string().contains("SHOWN TO THE MODEL"));
}

#[test]
fn a_client_sees_paths_as_strings_and_can_list_the_files() {
    let world = world(
        "f: {type: array, items: {type: file, extensions: [.bib]}}, d: {type: folder}, o: {type: output}",
        "{param: f}, {param: d, flag: -d}, {param: o, flag: -o}",
        "outputs: { extensions: [.bib] }",
        "",
    );
    let schema = &world.show("t")["scripts"][0]["arguments"]["properties"];
    assert_eq!(
        (&schema["f"]["items"], &schema["d"]["type"], &schema["o"]["type"]),
        (&json!({"type": "string"}), &json!("string"), &json!("string"))
    );
    assert!(schema["f"]["description"].as_str().unwrap().contains(".bib"));
    for name in ["a.bib", "b.csv"] {
        write(world.work.join(name), "");
    }
    let listed = world.serve(&[]).call("list_files", &json!({})).to_string();
    assert!(listed.contains("a.bib") && !listed.contains("b.csv"));
}

#[test]
fn mistakes_in_a_command_line_are_all_named() {
    let world = World::new();
    let keys = "parameters: { properties: { a: {type: string}, l: {type: array, items: {type: folder}}, o: {type: output, default: ../y}, n: {type: integer} } }\n\
        args: [{param: b}, {param: a, repeat: true}, {param: l, flag: --l=}, 1.10]\nstdin: n\nstdout: all\nexit_messages: {300: x}\ninputs: {max: 1}";
    let ran = world.add(&world.source("t", keys, ""));
    for key in [
        "args[0].param",
        "args[1].repeat",
        "args[2].flag",
        "args[3]",
        "l.items",
        "o.default",
        "].stdin",
        "].stdout",
        "exit_messages.300",
        "].inputs",
        "].outputs",
    ] {
        ran.says(&format!("{key}: "));
    }
    world
        .add(&world.source("u", "parameters: { properties: { a: {type: string} } }\nargs: []", ""))
        .says("would never get it");
    world
        .add(&world.source("v", "parameters: { properties: { a: {type: file} } }\nstdout: log", ""))
        .says("a.type: ")
        .says("].stdout: ");
}
