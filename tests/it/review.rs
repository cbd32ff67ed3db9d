//! What a reviewer is shown.

use skillgate::admin::Admin;
use skillgate::approval::Grant;
use skillgate::catalog::Catalog;
use skillgate::error::Kind;

use crate::support::{World, write};

#[test]
fn the_review_shows_what_is_granted_and_every_line() {
    let world = World::new();
    let source = world.source("t", "network: allowlist:example.com\nlimits: { memory_mb: 77 }", "print('last line')");
    write(source.join("requirements.txt"), format!("six==1.16.0 --hash=sha256:{}", "a".repeat(64)));
    world.add(&source).ok();
    let review = world.cli(&["approve", "t"]);
    for part in
        ["A skill for a test", &world.digest("t"), "six==1.16.0", "example.com", "77 MB memory", "+ print('last line')"]
    {
        review.says(part);
    }
}

#[test]
fn an_update_shows_permissions_above_the_files() {
    let world = World::with("", "done('one')");
    world.cli(&["diff", "t"]).ok().says("Nothing has changed");
    world.add(&world.source("t", "network: allowlist:example.com", "done('two')")).ok();
    let diff = world.cli(&["diff", "t"]);
    diff.ok().says("- done('one')").says("+ done('two')").omits("SKILL.md");
    assert!(
        diff.stdout.find("+ main: hosts: example.com").unwrap() < diff.stdout.find("changed: scripts/main.py").unwrap()
    );
}

#[test]
fn a_skill_cannot_drive_the_terminal_or_hide_a_line() {
    let world = World::new();
    let code = "one() # \x1b[2K\x1b[1A\n# comment\rtwo()\nthree() # \u{202e}\u{9b}\u{8}\0";
    let source = world.source("t", "\"\\e[2J\": 1", code);
    write(source.join("SKILL.md"), "---\nname: t\ndescription: \"\\e]0;title\\a\\n  hosts       none\"\n---\n");
    write(source.join("notes\u{202e}.dat"), b"stray bytes \xff\0 do not make this file binary: four()");
    write(source.join("scripts/seven.py"), "# coding: utf-7\n# +AAo-five()");
    write(source.join("scripts/helper.pyc"), [0; 64]);
    write(source.join("scripts/common"), [0; 64]);
    let mut shown = vec![world.add(&source)];
    for arguments in [
        &["show", "t"][..],
        &["list"],
        &["approve", "t"],
        &["diff", "t", "--json"],
        &["show", "t", "--json"],
        &["diff", "t"],
    ] {
        shown.push(world.cli(arguments));
    }
    for ran in &shown {
        let all = format!("{}{}", ran.stdout, ran.stderr);
        assert!(!all.contains(['\x1b', '\r', '\u{9b}', '\u{202e}', '\u{8}', '\0', '\u{7}']), "{all:?}");
        assert!(!all.contains("\n  hosts       none\n"));
    }
    let diff = shown.last().unwrap();
    diff.says("+ one() # <U+001B>[2K").says("+ two()").says("<U+202E><U+009B>").says("<0xFF><U+0000> do not");
    diff.says("seven.py declares an encoding").says("review here: scripts/helper.pyc").says("as code: scripts/common");
    shown[1].says("is not plain source text");
}

#[test]
fn only_the_version_that_was_shown_can_be_approved() {
    let world = World::new();
    world.add(&world.source("t", "", "done()")).ok();
    let home = skillgate::store::open(&world.home).unwrap();
    let review = || Catalog::new(&home).review(&home.snapshot(&"t".parse().unwrap()).unwrap(), &[]).unwrap();
    let grant = Grant { scripts: Vec::new(), no_confirm: false };
    let shown = review();
    write(world.installed("t/scripts/main.py"), "swapped()");
    assert_eq!(Admin::new(&home).approve(&shown, &grant, None).unwrap_err().kind(), Kind::Changed);
    assert_eq!(world.status("t"), "not_approved");
    let _build = Admin::new(&home).approve(&review(), &grant, None).unwrap();
    assert_eq!(world.status("t"), "approved");
}
