//! Which version's text a model gets.

use std::path::Path;

use serde_json::json;

use crate::support::{World, manifest, read, write};
use crate::two_party::Team;

/// Puts `mark` wherever a skill has text that a model could be shown.
fn write_text(source: &Path, mark: &str) {
    write(source.join("SKILL.md"), format!("---\nname: t\ndescription: About {mark}\n---\nDo {mark}.\n"));
    write(source.join("guide.md"), mark);
    write(source.join(format!("{mark}.md")), "");
    if source.join("skill-scripts.yaml").exists() {
        let extra = format!("  - {{ name: {mark}, description: x, entry: scripts/main.py }}\n");
        write(source.join("skill-scripts.yaml"), manifest("").replace("test's work", mark) + &extra);
    }
}

/// Every reply that can hold a skill's text.
fn all_replies(world: &World) -> String {
    let mut replies = Vec::new();
    for flags in [&[][..], &["--compact"]] {
        let mut client = world.serve(flags);
        replies.extend([
            json!(client.instructions()),
            client.request("tools/list", json!({})),
            client.call("list_skills", &json!({})),
            client.call("read_skill", &json!({"skill": "t"})),
            client.call("read_skill", &json!({"skill": "t", "path": "guide.md"})),
            client.call("run_skill_script", &json!({"skill": "t", "script": "unknown"})),
            client.request("skills/list", json!({})),
            client.request("skills/get", json!({"uri": "skill://t/SKILL.md"})),
            client.request("resources/list", json!({})),
            client.request("resources/read", json!({"uri": "skill://t/SKILL.md"})),
        ]);
    }
    json!(replies).to_string()
}

/// Of the texts `alpha` and `omega`, the model gets this one and nothing of the other.
#[track_caller]
fn assert_served(world: &World, expected: Option<&str>) {
    let replies = all_replies(world);
    for mark in ["alpha", "omega"] {
        assert_eq!(replies.contains(mark), expected == Some(mark), "{mark} in {replies}");
    }
    if let Some(mark) = expected {
        assert!(replies.contains(&format!("Do {mark}.")), "{replies}");
    }
}

/// Replaces the source folder of `t`, and adds it.
fn add_version(world: &World, mark: &str, has_scripts: bool) {
    let source = world.root.join("sources/t");
    let _ = std::fs::remove_dir_all(&source);
    if has_scripts {
        world.source("t", "", "done()");
    }
    write_text(&source, mark);
    world.add(&source).ok();
}

#[test]
fn an_updates_text_waits_for_its_approval() {
    let world = World::new();
    add_version(&world, "alpha", true);
    assert_served(&world, Some("alpha"));
    world.approve("t", &[]).ok();
    add_version(&world, "omega", true);
    assert_served(&world, Some("alpha"));
    assert!(all_replies(&world).contains("changed: t/main has changed"));
    world.cli(&["show", "t"]).says("models get that of the approved version");
    world.approve("t", &[]).ok();
    assert_served(&world, Some("omega"));

    let instructions = world.installed("t/SKILL.md");
    write(&instructions, read(&instructions) + "alpha");
    assert_served(&world, Some("omega"));
    world.cli(&["revoke", "t"]).ok();
    assert_served(&world, None);
    world.cli(&["rollback", "t"]).ok();
    assert_served(&world, None);
}

#[test]
fn text_that_only_a_former_policy_approved_is_not_served() {
    let world = World::new();
    write(world.home.join("config.toml"), "approval = 'on-add'");
    add_version(&world, "alpha", true);
    add_version(&world, "omega", true);
    assert_served(&world, Some("omega"));
    write(world.home.join("config.toml"), "approval = 'local'");
    assert_served(&world, None);
}

#[test]
fn an_update_cannot_get_its_text_served_by_dropping_its_scripts() {
    let world = World::new();
    add_version(&world, "alpha", true);
    world.approve("t", &[]).ok();
    add_version(&world, "omega", false);
    assert_served(&world, Some("alpha"));
    world.approve("t", &[]).ok().says("Approved the text of t");
    assert_served(&world, Some("omega"));
    world.approve("t", &[]).fails("refused").says("nothing to approve");
}

#[test]
fn under_two_party_approval_only_signed_text_is_served() {
    for has_scripts in [true, false] {
        let team = Team::new();
        team.require_two(&team.office);
        add_version(&team.office, "alpha", has_scripts);
        team.sign();
        team.publish();
        let laptop = team.laptop();
        let update = || {
            laptop.cli(&["add", &team.repository.url()]).ok();
        };
        assert_served(&laptop, None);
        laptop.approve("t", &[]).fails("refused").says("two people");

        team.sign_approve_and_publish();
        update();
        assert_served(&laptop, Some("alpha"));

        add_version(&team.office, "omega", has_scripts);
        team.repository.commit();
        update();
        assert_served(&laptop, Some("alpha"));
        laptop.cli(&["diff", "t"]).ok().says("- Do alpha.");
        team.sign_approve_and_publish();
        update();
        assert_served(&laptop, Some("omega"));

        team.office.cli(&["revoke", "t", "--key", "reviewer"]).ok();
        team.publish();
        laptop.cli(&["add", &team.repository.url()]).ok().says("signed revocation");
        assert_served(&laptop, None);
    }
}
