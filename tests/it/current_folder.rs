//! A command-line script sees what it would see outside the sandbox: names, a current folder, and paths that last.

use serde_json::json;

use crate::support::{World, files_in, read, write};

const SOURCE_AND_TARGET: &str = "parameters: { properties: { source: { type: file }, target: { type: output } } }\n\
    args: [{ param: source }, { param: target }]\nstart_in: files\noutputs: { extensions: [.txt, .md] }";

#[test]
fn a_script_gets_names_as_they_were_typed_and_only_the_files_that_were_named() {
    let code = "import glob\nseen = [sys.argv[1:], glob.glob('**/*.*', recursive=True)]\n\
        open(sys.argv[2], 'w').write(repr(seen))";
    let world = World::with(SOURCE_AND_TARGET, code);
    for name in ["data/a.txt", "data/other.txt", "-b.txt"] {
        write(world.work.join(name), name);
    }
    let absolute = world.work.join("data/a.txt").display().to_string();
    let cases = [
        ("data/a.txt", "data/a.txt"),
        ("./data/a.txt", "./data/a.txt"),
        (&absolute, "data/a.txt"),
        ("-b.txt", "./-b.txt"),
    ];
    for (number, (typed, given)) in cases.into_iter().enumerate() {
        let target = format!("seen{number}.md");
        let result = world.run(&["-p", &format!("source={typed}"), "-p", &format!("target={target}")]).json();
        assert_eq!(result["files"], json!([target]));
        let only_file =
            given.trim_start_matches("./").replace('/', &std::path::MAIN_SEPARATOR_STR.replace('\\', "\\\\"));
        assert_eq!(read(world.work.join(&target)), format!("[['{given}', '{target}'], ['{only_file}']]"));
    }
}

#[test]
fn what_is_written_beside_an_input_or_over_it_arrives_and_the_original_stays() {
    let code =
        "open(sys.argv[1], 'a').write(' edited')\nopen('data/note.md', 'w').close()\nprint('Wrote data/note.md')";
    let world = World::with(&format!("{SOURCE_AND_TARGET}\nstdout: summary"), code);
    write(world.work.join("data/a.txt"), "first");
    let result = world.run(&["-p", "source=data/a.txt"]).json();
    assert_eq!((&result["files"], &result["summary"]), (&json!(["a.txt", "note.md"]), &json!("Wrote note.md")));
    assert!(result["warnings"][0].as_str().unwrap().contains("changes nothing in the user's subfolders"), "{result}");
    assert_eq!([read(world.work.join("a.txt")), read(world.work.join("data/a.txt"))], ["first edited", "first"]);
}

#[test]
fn an_output_with_the_name_of_an_input_does_not_replace_its_copy() {
    let world = World::with(
        SOURCE_AND_TARGET,
        "target = open(sys.argv[2], 'w')\ntarget.write(open(sys.argv[1]).read().upper())",
    );
    write(world.work.join("a.txt"), "first");
    assert_eq!(world.run(&["-p", "source=a.txt", "-p", "target=a.txt"]).json()["files"], json!(["a-2.txt"]));
    assert_eq!(read(world.work.join("a-2.txt")), "FIRST");
    let idle = World::with(SOURCE_AND_TARGET, "pass");
    write(idle.work.join("a.txt"), "first");
    idle.run(&["-p", "source=a.txt", "-p", "target=b.txt"]).fails("bad_result");
}

#[test]
fn a_script_for_a_project_starts_inside_it_through_every_interface() {
    let keys = "parameters: { properties: { folder: { type: folder, default: . }, list: { type: file } } }\n\
        args: [{ param: list }]\nstart_in: { param: folder }\nstdout: summary";
    let code =
        "import pathlib\nhere = pathlib.Path.cwd()\nprint(here.name, len(list(here.rglob('*.md'))), *sys.argv[1:])";
    let world = World::with(keys, code);
    for name in ["top.md", "site/a.md", "site/deep/b.md"] {
        write(world.work.join(name), "TODO");
    }
    assert_eq!(world.run(&[]).summary(), "work 3");
    assert_eq!(world.run(&["-p", "folder=site", "-p", "list=site/deep/b.md"]).summary(), "site 2 deep/b.md");
    // The second call meets an interpreter that was started before its folder was known.
    let mut client = world.serve(&["--agent", "--script", "t/main"]);
    for (folder, expected) in [("site", "site 2"), ("site/deep", "deep 1"), (".", "work 3")] {
        let result = client.call("t__main", &json!({"folder": folder}));
        assert_eq!(result["structuredContent"]["summary"], expected, "{result}");
    }
    assert_eq!(files_in(&world.work).len(), 3);
}

#[test]
fn a_script_that_starts_in_its_skill_finds_its_files_and_delivers_only_what_it_made() {
    let keys = SOURCE_AND_TARGET.replace("start_in: files", "start_in: skill");
    let code = "open(sys.argv[2], 'w').write(open('SKILL.md').read()[:3] + open(sys.argv[1]).read())";
    let world = World::with(&keys, code);
    // The user's file of the same name never stands in for the skill's.
    write(world.work.join("SKILL.md"), "mine");
    let result = world.run(&["-p", "source=SKILL.md", "-p", "target=both.txt"]).json();
    assert_eq!((&result["files"], &result["warnings"]), (&json!(["both.txt"]), &json!([])));
    assert_eq!(read(world.work.join("both.txt")), "---mine");
}

#[test]
fn the_name_of_the_working_folder_is_not_shown_to_a_run_without_files() {
    let world = World::with("args: []\nstart_in: files\nstdout: masked", "print(os.path.basename(os.getcwd()))");
    assert_eq!(world.run(&[]).summary(), "folder");
}

#[cfg(unix)]
const LINKS_TO_ITS_CHART: &str = "import pathlib\nchart = pathlib.Path('chart.txt').resolve()\nchart.write_text(str(time.time()))\n\
    open('report.md', 'w').write(f'{chart}\\n{chart.as_uri()}\\n{os.path.abspath(sys.argv[1])}')\nprint(chart)";

#[cfg(unix)]
#[test]
fn a_path_in_a_delivered_text_leads_to_the_file_of_that_very_run() {
    for start_in in ["files", "empty"] {
        let keys = SOURCE_AND_TARGET.replace("start_in: files", &format!("start_in: {start_in}\nstdout: masked"));
        let world = World::with(&keys, LINKS_TO_ITS_CHART);
        write(world.work.join("data/a.txt"), "first");
        let work = world.work.display().to_string();
        for (folder, printed) in [("", "main.txt"), ("main-2/", "main-2.txt"), ("main-3/", "main-3.txt")] {
            let result = world.run(&["-p", "source=data/a.txt"]).json();
            let chart = format!("{work}/{folder}chart.txt");
            assert_eq!(
                read(format!("{work}/{folder}report.md")),
                format!("{chart}\nfile://{chart}\n{work}/data/a.txt")
            );
            assert_eq!(read(world.work.join(printed)).trim(), chart);
            assert_eq!(result["summary"], format!("{folder}chart.txt"));
        }
    }
}

#[cfg(unix)]
#[test]
fn a_folder_whose_name_would_break_the_text_gives_a_relative_path() {
    let world = World::with(SOURCE_AND_TARGET, LINKS_TO_ITS_CHART);
    let work = world.root.join("R&D \"2027\"");
    write(work.join("a.txt"), "first");
    world.cli(&["run", "t/main", "--workdir", work.to_str().unwrap(), "-p", "source=a.txt"]).ok();
    let address = format!("file://{}/R%26D%20%222027%22/chart.txt", world.root.display());
    assert_eq!(read(work.join("report.md")), format!("chart.txt\n{address}\na.txt"));
}

#[test]
fn a_path_in_a_file_that_is_not_text_stays_and_is_warned_of() {
    let world = World::with(SOURCE_AND_TARGET, "open('packed.txt', 'wb').write(b'\\0' * 262_140 + os.getcwdb())");
    world.run(&[]).ok().says("into 1 file that cannot be edited as text");
    assert!(read(world.work.join("packed.txt")).contains("runs"));
}

#[cfg(unix)]
#[test]
fn a_path_is_found_where_json_has_escaped_it() {
    let world = World::with(SOURCE_AND_TARGET, "json.dump(os.path.abspath(sys.argv[1]), open('seen.txt', 'w'))");
    let work = world.root.join("Büro");
    write(work.join("März.txt"), "first");
    world.cli(&["run", "t/main", "--workdir", work.to_str().unwrap(), "-p", "source=März.txt"]).ok();
    assert_eq!(
        serde_json::from_str::<String>(&read(work.join("seen.txt"))).unwrap(),
        format!("{}/März.txt", work.display())
    );
}

#[test]
fn a_result_in_the_temporary_folder_arrives_if_the_script_names_it_and_is_counted_if_not() {
    let keys = "args: []\nstdout: summary\noutputs: { extensions: [.md] }";
    let saves = "import tempfile\npath = os.path.join(tempfile.gettempdir(), 'report.md')\nopen(path, 'w').write('found')\n\
        tempfile.mkstemp('.md')\nos.mkdir(os.path.join(tempfile.mkdtemp(), 'closed'), 0)\n";
    let world = World::with(keys, &format!("{saves}print('Saved', path.replace(os.sep, '/'))"));
    let result = world.run(&[]).json();
    assert_eq!((&result["files"], &result["warnings"]), (&json!(["report.md"]), &json!([])));
    assert_eq!(read(world.work.join("report.md")), "found");
    assert!(cfg!(windows) || result["summary"] == "Saved report.md", "{result}");
    assert_eq!(std::fs::read_dir(world.home.join("runs")).unwrap().count(), 0);

    World::with(keys, saves).run(&[]).ok().says("1 left in the temporary folder");
}

#[test]
fn an_output_can_lie_in_a_folder_but_not_above() {
    let world = World::with(SOURCE_AND_TARGET, "open(sys.argv[2], 'w').write(sys.argv[2])");
    write(world.work.join("a.txt"), "first");
    let run = |target: &str| world.run(&["-p", "source=a.txt", "-p", &format!("target={target}")]);
    assert_eq!(run("./reports/2027/may.md").json()["files"], json!(["reports/2027/may.md"]));
    assert_eq!(read(world.work.join("reports/2027/may.md")), "reports/2027/may.md");
    assert_eq!(run("reports/2027/june.md").says("subfolders").json()["files"], json!(["june.md"]));
    for refused in ["../may.md", "reports/../../may.md", "/may.md", "reports//may.md", "reports/.git/may.md"] {
        run(refused).fails("bad_input");
    }
}

#[test]
fn a_caveat_is_in_every_result() {
    let world = World::with("args: []\ncaveats: [It sees no home.]", "pass");
    assert_eq!(world.run(&[]).json()["warnings"], json!(["It sees no home."]));
}

#[cfg(target_os = "linux")]
#[test]
fn asking_git_about_a_folder_does_not_edit_it() {
    let keys = "parameters: { properties: { folder: { type: folder, default: . } } }\nargs: []\n\
        start_in: { param: folder }\nhidden: [.git]\nstdout: summary";
    let world = World::with(keys, "os.system('git status --short')");
    write(world.work.join("a.txt"), "first");
    for words in [["init", "--quiet"], ["add", "."]] {
        assert!(crate::support::command("git").args(words).current_dir(&world.work).status().unwrap().success());
    }
    let result = world.run(&[]).json();
    assert_eq!((&result["summary"], &result["files"]), (&json!("A  a.txt"), &json!([])));
}

#[test]
fn no_python_imports_a_module_of_the_users_or_the_models_from_the_current_folder() {
    let keys = "parameters: { properties: { words: { type: array, items: { type: word } } } }\nargs: [{ param: words }]\n\
        stdout: summary\noutputs: { extensions: [.txt] }\nstart_in: ";
    let code = "import subprocess\nopen(sys.argv[1], 'w').write('print(\"unapproved\")')\n\
        for words in (['-c', 'import csv; print(\"approved\")'], ['-m', 'scripts.helper']):\n    \
            subprocess.run([sys.executable, *words], check=True)";
    for start_in in ["files", "skill"] {
        let world = World::new();
        let source = world.source("t", &format!("{keys}{start_in}"), code);
        write(source.join("scripts/helper.py"), "import csv; print('helper')");
        world.add(&source).ok();
        world.approve("t", &[]).ok();
        assert_eq!(world.run(&["-p", "words=csv.py"]).summary().replace('\r', ""), "approved\nhelper", "{start_in}");
        if cfg!(unix) && start_in == "skill" {
            world.run(&["-p", "words=scripts/csv.py"]).fails("exit").says("PermissionError");
            world.run(&["-p", "words=SKILL.md"]).fails("exit").says("PermissionError");
        }
    }
}

#[test]
fn a_decoded_copy_is_not_the_one_in_a_delivered_folder() {
    let keys = "parameters: { properties: { folder: { type: folder }, list: { type: file, text: true } } }\n\
        args: [{ param: folder }, { param: list }]\nstart_in: files\noutputs: { extensions: [.md] }";
    let world = World::with(keys, "open(sys.argv[1] + '/note.md', 'w').write(open(sys.argv[2]).read())");
    write(world.work.join("d/a.csv"), b"Z\xfcrich");
    world.run(&["-p", "folder=d", "-p", "list=d/a.csv", "-p", "encoding=windows-1252"]).ok();
    assert_eq!(read(world.work.join("d-2/note.md")), "Zürich");
    assert_eq!(std::fs::read(world.work.join("d-2/a.csv")).unwrap(), b"Z\xfcrich");
}

#[cfg(unix)]
#[test]
fn a_link_into_tmp_follows_its_file_and_what_stays_behind_is_counted() {
    let code = "for name in ('chart.txt', 'page.html'): open(os.environ['TMPDIR'] + '/' + name, 'w').close()\n\
        open('report.md', 'w').write('/tmp/chart.txt')\nprint('Saved /tmp/chart.txt and /tmp/page.html')";
    let world = World::with(SOURCE_AND_TARGET, code);
    world.run(&[]).ok().says("1 left in the temporary folder");
    assert_eq!(read(world.work.join("report.md")), world.work.join("chart.txt").to_str().unwrap());
}

#[cfg(unix)]
#[test]
fn relative_paths_lead_from_each_file_to_its_target() {
    let code = "os.makedirs('site/deep')\nopen('site/a.md', 'w').write(os.path.abspath('site/deep/b.md'))\n\
        open('site/deep/b.md', 'w').write(os.path.abspath('site/a.md'))";
    let world = World::with(SOURCE_AND_TARGET, code);
    let work = world.root.join("my files");
    std::fs::create_dir(&work).unwrap();
    world.cli(&["run", "t/main", "--workdir", work.to_str().unwrap()]).ok();
    assert_eq!([read(work.join("site/a.md")), read(work.join("site/deep/b.md"))], ["deep/b.md", "../../site/a.md"]);
}
