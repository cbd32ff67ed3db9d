//! `skillgate lock`, with the real uv and an index that each test writes.

use std::path::PathBuf;

use serde_json::json;

use crate::support::{PackageIndex, Ran, files_in, read, write};

/// A Python that nobody has installed, so that every machine's own is an earlier one.
const FUTURE: &str = "Requires-Python: >=3.98\n";

/// An index with the package `tool`, and the scaffold `s`, whose script imports it.
fn scaffold() -> (PackageIndex, PathBuf) {
    let index = PackageIndex::new();
    index.wheel("base", "", &[]);
    index.wheel("tool", "Requires-Dist: base\n", &[]);
    index.cli(&["new", "s"]).ok().says("skillgate lock s");
    let folder = index.world.root.join("s");
    write(folder.join("scripts/count_words.py"), "import base, tool\nprint('{\"summary\": \"%d\"}' % tool.answer)\n");
    (index, folder)
}

fn pins(lock_file: PathBuf) -> Vec<String> {
    let text = read(lock_file);
    let entries = text.lines().filter(|line| line.starts_with(char::is_alphabetic));
    entries.map(|line| line.trim_end_matches([' ', '\\']).to_owned()).collect()
}

#[test]
fn a_new_skill_gets_its_packages_from_one_command() {
    let (index, folder) = scaffold();
    index.cli(&["try", "s", "count_words", "--workdir", "work"]).fails("exit").says("ModuleNotFoundError");
    index.cli(&["lock", "s"]).fails("bad_input").says("lists no packages");

    index.cli(&["lock", "s", "tool"]).ok().says("for Python 3.9 and later").says("+ base==1.0");
    assert_eq!(read(folder.join("requirements.in")), "tool\n");
    assert_eq!(pins(folder.join("requirements.txt")), ["base==1.0", "tool==1.0"]);
    let checked = index.cli(&["check", "s", "--json"]).json();
    assert_eq!((&checked["problems"], &checked["warnings"]), (&json!([]), &json!([])));
    assert_eq!(
        index.cli(&["try", "s", "count_words", "--workdir", "work", "--json"]).json()["result"]["summary"],
        "42"
    );
    index.cli(&["add", "s"]).ok();
    index.approve("s").ok();
    assert_eq!(index.cli(&["run", "s/count_words", "--workdir", "work"]).summary(), "42");
}

#[test]
fn the_lock_covers_each_python_and_system_and_names_no_place() {
    let (index, folder) = scaffold();
    index.wheel("old", "", &[]);
    index.wheel("windows", "", &[]);
    let needs = "Requires-Dist: old; python_version < '3.10'\nRequires-Dist: windows; sys_platform == 'win32'\n";
    index.wheel("tool", needs, &[]);
    index.cli(&["lock", "s", "tool"]).ok();
    assert_eq!(
        pins(folder.join("requirements.txt")),
        ["old==1.0 ; python_full_version < '3.10'", "tool==1.0", "windows==1.0 ; sys_platform == 'win32'"]
    );
    let lock_file = read(folder.join("requirements.txt"));
    assert!(!lock_file.contains('/') && !lock_file.contains("index"), "{lock_file}");

    // No such Python has to be installed.
    let manifest = folder.join("skill-scripts.yaml");
    write(&manifest, read(&manifest).replace(">=3.9", ">3.10.1"));
    index.cli(&["lock", "s"]).ok().says("for Python 3.10.2 and later").says("- old==1.0");
    write(&manifest, read(&manifest).replace(">3.10.1", "3.30"));
    index.cli(&["lock", "s"]).ok().says("for Python 3.30 and later");
}

#[test]
fn locked_versions_stay_until_they_are_asked_to_move() {
    let (index, folder) = scaffold();
    write(folder.join("requirements.in"), "# Counts words.\nTool\n");
    index.cli(&["check", "s"]).ok().says("requirements.in lists tool, which the lock file lacks");
    index.cli(&["lock", "s"]).ok();
    index.cli(&["check", "s"]).ok().omits("requirements.in");

    index.wheel_of_version("tool", "2.0", "", &[]);
    index.cli(&["lock", "s"]).ok().says("No version changed");
    index.cli(&["lock", "s", "--upgrade"]).ok().says("- tool==1.0").says("+ tool==2.0");
    index.cli(&["lock", "s", "tool<2"]).ok().says("+ tool==1.0");
    assert_eq!(read(folder.join("requirements.in")), "# Counts words.\ntool<2\n");
}

#[test]
fn what_cannot_be_locked_changes_no_file() {
    let (index, folder) = scaffold();
    index.wheel("future", FUTURE, &[]);
    index.publish("source", "source-1.0.zip", &[("source-1.0/setup.py", "open('ran', 'w')")]);
    index.cli(&["lock", "s", "tool"]).ok();
    let contents = || files_in(&folder).iter().map(|file| read(folder.join(file))).collect::<Vec<_>>();
    let before = contents();

    index.cli(&["lock", "s", "future"]).fails("bad_input").says("for Python 3.9").says("raise `python`");
    index.cli(&["lock", "s", "source"]).fails("bad_input").says("has no wheel");
    // Offline, uv blames its cache for a name that the index on disk lacks.
    let unknown = index.command(&["lock", "s", "misspelled"]).env_remove("UV_OFFLINE").output().unwrap();
    Ran::from(unknown).fails("bad_input").says("misspelled");
    for no_package in ["./tool", "tool @ file:tool", "tool-1.0-py3-none-any.whl", "source-1.0.zip", "${TOOL}"] {
        assert_eq!(index.cli(&["lock", "s", no_package]).says("not a package from the index").code, Some(2));
    }
    assert_eq!(contents(), before);

    write(folder.join("requirements.in"), "tool\n-r more.txt\n");
    index.cli(&["lock", "s"]).fails("bad_input").says("requirements.in: line 2");
    std::fs::remove_file(folder.join("skill-scripts.yaml")).unwrap();
    index.cli(&["lock", "s"]).fails("bad_input").says("skillgate adopt s");
}

#[test]
fn an_unpinned_requirements_file_stays_and_adopt_makes_the_same_lock() {
    let (index, folder) = scaffold();
    write(folder.join("requirements.txt"), "tool\n");
    index.cli(&["check", "s"]).fails("bad_input").says("skillgate lock DIR");
    index.cli(&["lock", "s"]).ok().says("skill-scripts.lock");
    assert_eq!(read(folder.join("requirements.txt")), "tool\n");
    index.cli(&["try", "s", "count_words", "--workdir", "work"]).ok();

    let locked = read(folder.join("skill-scripts.lock"));
    std::fs::remove_file(folder.join("skill-scripts.lock")).unwrap();
    let script = "import argparse, tool\nargparse.ArgumentParser().parse_args()\nprint(tool.answer)\n";
    write(folder.join("scripts/count_words.py"), script);
    index.cli(&["adopt", "s"]).ok();
    assert_eq!(read(folder.join("skill-scripts.lock")), locked);
}

#[test]
fn a_lock_for_a_later_python_is_named_by_check_and_by_the_build_and_can_be_mended() {
    let (index, folder) = scaffold();
    let too_new = index.wheel_of_version("tool", "2.0", FUTURE, &[]);
    let header = "# This file was autogenerated by uv via the following command:\n\
        #    uv pip compile --generate-hashes --universal --python-version 3.98 - -o requirements.txt\n";
    write(folder.join("requirements.txt"), format!("{header}{too_new}"));
    index.cli(&["check", "s"]).ok().says("locked for Python 3.98 and later, but the manifest allows >=3.9");
    let failed = index.cli(&["try", "s", "count_words", "--workdir", "work"]);
    failed.fails("not_ready").says("with Python 3.").says("locked for 3.98 and later").says("skillgate lock DIR");

    index.cli(&["lock", "s"]).ok();
    assert_eq!(read(folder.join("requirements.in")), "tool\n");
    index.cli(&["check", "s"]).ok().omits("locked for");
    index.cli(&["try", "s", "count_words", "--workdir", "work"]).ok();
}
