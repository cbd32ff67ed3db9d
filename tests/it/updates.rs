//! What an update does to the review, to `rollback` and to a script that is running.

use serde_json::json;

use crate::support::{Ran, WAITER, World, manifest, text_of, write};

/// A line of every test script, which a diff between two of them leaves out.
const UNCHANGED_LINE: &str = "import json, os, sys, time";

fn add_two_scripts(world: &World, code: &str) {
    let source = world.source("t", "", code);
    let second = "  - { name: second, description: x, entry: scripts/main.py }\n";
    write(source.join("skill-scripts.yaml"), manifest("") + second);
    world.add(&source).ok();
}

#[test]
fn code_that_only_the_policy_approved_is_shown_in_full() {
    for later_policy in ["local", "on-add"] {
        let world = World::new();
        write(world.home.join("config.toml"), "approval = 'on-add'");
        world.add(&world.source("t", "", "done('unread')")).ok();
        write(world.home.join("config.toml"), format!("approval = '{later_policy}'"));
        world.approve("t", &[]).ok().says("+ done('unread')").omits("Nothing has changed");
        world.approve("t", &[]).ok().says("Nothing has changed");
    }
}

#[test]
fn a_revoked_version_is_not_the_base_of_a_review() {
    let world = World::with("", "done(1)");
    world.add(&world.source("t", "", "done(2)")).ok();
    world.cli(&["approve", "t"]).says("- done(1)").omits(UNCHANGED_LINE);
    world.cli(&["revoke", "t"]).ok();
    world.cli(&["approve", "t"]).says(UNCHANGED_LINE).omits("done(1)");
    world.cli(&["diff", "t"]).ok().says(UNCHANGED_LINE).omits("done(1)");
}

#[test]
fn a_script_that_was_passed_over_is_shown_in_full_later() {
    let world = World::new();
    add_two_scripts(&world, "done(1)");
    world.approve("t", &["main"]).ok();
    world.cli(&["approve", "t", "second"]).says(UNCHANGED_LINE);
    add_two_scripts(&world, "done(2)");
    world.cli(&["approve", "t", "second"]).says(UNCHANGED_LINE);
    world.cli(&["approve", "t", "main"]).says("+ done(2)").omits(UNCHANGED_LINE);
}

#[test]
fn approving_one_script_of_an_update_leaves_the_diff_and_the_rollback_for_the_other() {
    let world = World::new();
    add_two_scripts(&world, "done(1)");
    world.approve("t", &[]).ok();
    add_two_scripts(&world, "done(2)");
    world.approve("t", &["main"]).ok();
    for review in [&["diff", "t"][..], &["approve", "t", "second"], &["approve", "t"]] {
        world.cli(review).says("- done(1)").says("+ done(2)").omits(UNCHANGED_LINE);
    }
    world.cli(&["prune", "--older-than", "0"]).ok();
    world.cli(&["rollback", "t"]).ok().says("`changed` now: main");
    assert_eq!(world.cli(&["run", "t/second"]).summary(), "1");
    world.run(&[]).fails("changed");
    world.cli(&["rollback", "t"]).ok().says("is already");
}

#[test]
fn rollback_passes_over_a_revoked_version() {
    let world = World::with("", "done(1)");
    add_two_scripts(&world, "done(2)");
    world.approve("t", &["second"]).ok();
    world.cli(&["revoke", "t", "second"]).ok();
    add_two_scripts(&world, "done(3)");
    world.cli(&["rollback", "t"]).ok();
    assert_eq!(world.run(&[]).summary(), "1");
    world.cli(&["revoke", "t"]).ok();
    write(world.installed("t/notes.md"), "");
    world.cli(&["rollback", "t"]).ok().says("No approval of this version holds");
}

#[test]
fn a_local_review_needs_no_list_of_reviewers() {
    let world = World::with("", "done(1)");
    write(world.home.join("config.toml"), "reviewers = 'missing'");
    world.add(&world.source("t", "", "done(2)")).ok();
    world.approve("t", &[]).ok().says("- done(1)");
}

#[test]
fn an_update_that_drops_a_running_script_lets_it_finish() {
    let world = World::with("", WAITER);
    let run = world.start_run();
    let source = world.source("t", "", "done()");
    write(source.join("skill-scripts.yaml"), manifest("").replace("name: main", "name: renamed"));
    world.add(&source).ok();
    world.approve("t", &[]).ok();
    world.release();
    assert_eq!(Ran::from(run).summary(), "done");
}

#[test]
fn a_mistake_in_the_configuration_is_not_taken_for_a_missing_approval() {
    let world = World::with("", "done()");
    let mut client = world.serve(&[]);
    assert_eq!(client.script_tools(), ["t__main"]);
    write(world.home.join("config.toml"), "max_paralel_runs = 2");
    for command in [&["list"][..], &["show", "t"], &["doctor"]] {
        world.cli(command).fails("refused").says("config.toml: line 1");
    }
    for (tool, arguments) in
        [("list_skills", json!({})), ("list_files", json!({})), ("read_skill", json!({"skill": "t"}))]
    {
        assert!(text_of(&client.call(tool, &arguments)).contains("config.toml: line 1"), "{tool}");
    }
}

#[test]
fn every_change_to_the_manifest_is_a_change_of_permissions() {
    let parameter = |rules: &str| format!("parameters: {{ properties: {{ mode: {{ type: string{rules} }} }} }}");
    let arguments = |more: &str| format!("args: [--check]\n{more}");
    let cases = [
        (parameter(", enum: [read]"), parameter(""), r#"- main: parameters.properties.mode.enum: ["read"]"#),
        (parameter(", pattern: ^a$"), parameter(""), r#"- main: parameters.properties.mode.pattern: "^a$""#),
        (parameter(""), parameter(", default: all"), r#"+ main: parameters.properties.mode.default: "all""#),
        (String::new(), "preload: [csv]".into(), r#"+ main: preload: ["csv"]"#),
        (arguments(""), arguments("stdout_extension: .bat"), r#"+ main: stdout_extension: ".bat""#),
        (arguments(""), arguments("exit_messages: { 1: Fine }"), r#"+ main: exit_messages.1: "Fine""#),
        (String::new(), "a_future_key: { deep: true }".into(), "+ main: a_future_key.deep: true"),
    ];
    for (before, after, line) in cases {
        let world = World::with(&before, "done()");
        world.add(&world.source("t", &format!("{before}\n# Only a comment."), "done()")).ok();
        world.cli(&["diff", "t"]).ok().says("  unchanged");
        world.add(&world.source("t", &after, "done()")).ok();
        world.cli(&["diff", "t"]).ok().says(line).omits("  unchanged");
    }
}

#[test]
fn a_new_package_hash_is_compared_whole() {
    // The review shows a digest of each package's hashes. For these two, its first eight digits are equal.
    let world = World::new();
    let add = |number: u32| {
        let source = world.source("t", "", "done()");
        write(source.join("requirements.txt"), format!("six==1.0 --hash=sha256:{number:064}"));
        world.add(&source).ok();
    };
    add(66_236);
    world.approve("t", &[]).fails("not_ready");
    add(116_107);
    let changes = world.cli(&["diff", "t", "--json"]).json()["permissions"].clone();
    assert_eq!(changes[0]["subject"], "package six");
    let start = |side: &str| changes[0][side].as_str().unwrap()[.."1.0 (hashes 12345678".len()].to_owned();
    assert_eq!(start("before"), start("after"));
}

#[test]
fn rollback_restores_the_source_and_claims_no_edits() {
    let world = World::with("", "done(1)");
    let first_source = world.show("t")["source"].clone();
    let declined = world.root.join("declined");
    std::fs::rename(world.source("t", "", "done(2)"), &declined).unwrap();
    world.add(&declined).ok();
    assert_eq!(world.show("t")["source"]["location"], json!(declined));
    world.cli(&["rollback", "t"]).ok();
    assert_eq!(world.show("t")["source"], first_source);
    world.add(&world.source("t", "", "done(3)")).ok().says("Updated").omits("your edits");
}

#[test]
fn rollback_to_approved_edits_still_knows_that_they_are_edits() {
    let world = World::with("", "done(1)");
    write(world.installed("t/notes.md"), "mine");
    world.approve("t", &[]).ok();
    for code in ["done(2)", "done(3)"] {
        world.add(&world.source("t", "", code)).ok().says("with your edits");
        world.cli(&["rollback", "t"]).ok();
    }
}

#[test]
fn a_mistake_in_the_configuration_lets_a_running_script_finish() {
    for mistake in ["max_paralel_runs = 2", "approval = 'two-party'"] {
        let world = World::with("outputs: { extensions: [.txt] }", &format!("write('a.txt')\n{WAITER}"));
        let run = world.start_run();
        write(world.home.join("config.toml"), mistake);
        world.run(&[]).fails("refused").says("config.toml");
        world.release();
        assert_eq!(Ran::from(run).json()["files"], json!(["a.txt"]));
    }
}

#[test]
fn a_revocation_stops_a_script_while_the_configuration_holds_a_mistake() {
    let world = World::with("", WAITER);
    let run = world.start_run();
    write(world.home.join("config.toml"), "max_paralel_runs = 2");
    world.cli(&["revoke", "t"]).ok();
    Ran::from(run).fails("not_approved").says("was revoked");
}

#[cfg(unix)]
#[test]
fn an_approved_update_lets_a_script_finish_unless_it_was_revoked_first() {
    for is_revoked in [false, true] {
        let world = World::with("", WAITER);
        let run = world.start_run();
        // Its next look at the approval comes only after all of this.
        crate::support::while_suspended(&run, || {
            if is_revoked {
                world.cli(&["revoke", "t"]).ok();
            }
            world.install("t", "", "done('newer')");
            world.release();
        });
        let ran = Ran::from(run);
        if is_revoked {
            ran.fails("not_approved").says("was revoked");
        } else {
            assert_eq!(ran.summary(), "done");
        }
    }
}
