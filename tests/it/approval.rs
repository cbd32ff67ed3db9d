//! A script runs only as approved, and no version is lost.

use serde_json::json;

use crate::support::{World, files_in, manifest, read, write};

#[test]
fn a_script_is_inert_until_its_digest_is_approved() {
    let world = World::new();
    world.add(&world.source("t", "", "done('ran')")).ok();
    world.run(&[]).fails("not_approved").says("skillgate approve t");
    world.cli(&["approve", "t"]).fails("not_confirmed").says(&format!("--digest {}", world.digest("t")));
    world.cli(&["approve", "t", "--digest", &"0".repeat(32)]).fails("changed");
    assert_eq!(world.cli(&["approve", "t", "--digest", &world.digest("t")[..31]]).code, Some(2));
    assert_eq!(world.status("t"), "not_approved");
    world.cli(&["approve", "t", "--digest", &world.digest("t")[..32]]).ok();
    assert_eq!(world.run(&[]).summary(), "ran");
}

#[test]
fn any_edit_voids_the_approval() {
    let edits: [fn(&World); 4] = [
        |world| write(world.installed("t/SKILL.md"), read(world.installed("t/SKILL.md")) + " "),
        |world| write(world.installed("t/.hidden"), ""),
        |world| write(world.installed("t/scripts/json.py"), ""),
        |world| std::fs::rename(world.installed("t/SKILL.md"), world.installed("t/README.md")).unwrap(),
    ];
    let world = World::with("", "done()");
    for edit in edits {
        world.run(&[]).ok();
        edit(&world);
        assert_eq!(world.status("t"), "changed");
        world.run(&[]).fails("changed");
        world.cli(&["rollback", "t"]).ok();
    }
}

#[test]
fn what_the_digest_leaves_out_never_reaches_the_sandbox() {
    let world = World::with("", "done(sorted(os.listdir(os.path.dirname(__file__))))");
    write(world.installed("t/scripts/__pycache__/json.cpython-311.pyc"), "planted");
    write(world.installed("t/scripts/.DS_Store"), "planted");
    assert_eq!(world.run(&[]).summary(), "['main.py']");
}

#[test]
fn update_rollback_and_remove_keep_a_persons_edits() {
    let world = World::with("", "done('one')");
    let is_kept = |text: &str| {
        let versions = world.home.join("versions");
        files_in(&versions).iter().any(|file| read(versions.join(file)) == text)
    };
    write(world.installed("t/notes.md"), "before the update");
    world.add(&world.source("t", "", "done('two')")).ok().says("with your edits");
    world.run(&[]).fails("changed");
    write(world.installed("t/notes.md"), "before the rollback");
    world.cli(&["rollback", "t"]).ok().says("kept in");
    assert_eq!(world.run(&[]).summary(), "one");
    write(world.installed("t/__MACOSX/notes.md"), "before the removal");
    world.cli(&["remove", "t"]).ok().says("kept in");
    assert!(["before the update", "before the rollback", "before the removal"].into_iter().all(is_kept));
    world.add(&world.source("t", "", "done('one')")).ok();
    world.run(&[]).fails("not_approved");
}

#[cfg(unix)]
#[test]
fn a_skill_that_cannot_be_read_is_refused_listed_and_kept() {
    let world = World::with("", "done()");
    world.install("other", "", "done()");
    std::os::unix::fs::symlink("SKILL.md", world.installed("t/link")).unwrap();
    world.run(&[]).fails("changed").says("\"link\" is a link");
    world.cli(&["list"]).ok().says("other/main").says("t has 1 problem");
    world.cli(&["rollback", "t"]).ok();
    assert!(files_in(world.home.join("versions")).iter().any(|file| file.ends_with("/link")));
    world.run(&[]).ok();
}

#[test]
fn only_approve_undoes_a_revocation() {
    let world = World::with("", "done()");
    world.cli(&["revoke", "t"]).ok();
    world.add(&world.root.join("sources/t")).ok();
    for undo in ["enable", "rollback"] {
        world.cli(&[undo, "t"]).ok();
        world.run(&[]).fails("not_approved").says("was revoked");
    }
    world.approve("t", &[]).ok();
    world.run(&[]).ok();
}

#[test]
fn scripts_are_approved_and_revoked_one_by_one() {
    let world = World::new();
    let source = world.source("t", "", "done()");
    write(
        source.join("skill-scripts.yaml"),
        manifest("") + "  - { name: second, description: x, entry: scripts/main.py }\n",
    );
    world.add(&source).ok();
    world.approve("t", &["third"]).fails("bad_input").says("main, second");
    world.approve("t", &["main"]).ok();
    world.cli(&["run", "t/second"]).fails("not_approved");
    world.approve("t", &["second"]).ok();
    world.cli(&["revoke", "t", "main"]).ok();
    world.cli(&["run", "t/second"]).ok();
    world.run(&[]).fails("not_approved");
}

#[test]
fn disabling_keeps_the_approval() {
    let world = World::with("", "done()");
    world.cli(&["disable", "t"]).ok();
    world.run(&[]).fails("refused").says("skillgate enable t");
    world.cli(&["enable", "t"]).ok();
    world.run(&[]).ok();
}

#[test]
fn a_script_with_hosts_is_always_confirmed() {
    let world = World::new();
    world.add(&world.source("t", "network: allowlist:example.com", "done()")).ok();
    world.approve("t", &["--no-confirm"]).fails("refused").says("example.com");
    world.approve("t", &[]).ok().says("gets your original data");
}

#[test]
fn the_log_says_who_did_what_with_which_bytes() {
    let world = World::with("inputs: {}\noutputs: { extensions: [.txt] }", "write('a.txt', 'abc'); done()");
    write(world.work.join("in.csv"), "");
    world.run(&["-i", "in.csv"]).ok();
    world.cli(&["revoke", "t"]).ok();
    let log = world.cli(&["log", "--json"]).json();
    world.run(&["-i", "in.csv"]).fails("not_approved");
    world.cli(&["log", "-n", "1"]).says("refuse").says("not_approved");
    let of_each = |key: &str| log.as_array().unwrap().iter().map(|entry| entry[key].clone()).collect::<Vec<_>>();
    assert_eq!(of_each("action"), ["add", "approve", "run", "revoke"]);
    assert_eq!(of_each("digest"), vec![json!(world.digest("t")); 4]);
    assert_eq!(
        log[2]["run"]["inputs"][0]["sha256"],
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    );
    assert_eq!(
        log[2]["run"]["outputs"][0]["sha256"],
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
    assert!(of_each("by").iter().all(|name| name != ""));
}
