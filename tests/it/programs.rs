//! A script is offered only when the programs and packages that it declares are there.

use crate::support::World;

#[test]
fn a_script_is_not_offered_until_its_programs_are_installed() {
    let world = World::with("programs: [env, skillgate-test-absent]", "done()");
    world.run(&[]).fails("not_ready").says("main needs skillgate-test-absent, which is not installed");
    assert!(!world.serve(&[]).has_tool("t__main"));
    world.cli(&["show", "t"]).says("env, skillgate-test-absent");

    world.install("t", "programs: [env]", "import subprocess\ndone(subprocess.call(['env', 'true']))");
    assert!(world.serve(&[]).has_tool("t__main"));
    assert_eq!(world.run(&[]).summary(), "0");
}

#[test]
fn a_program_is_a_plain_name() {
    let world = World::new();
    for name in ["../sh", "/bin/sh", "a b"] {
        let source = world.source("t", &format!("programs: [\"{name}\"]"), "done()");
        world.cli(&["check", source.to_str().unwrap()]).says("is not a plain name");
    }
}

#[test]
fn a_script_is_not_offered_without_a_package_that_it_needs() {
    let world = World::with("packages: [pandas]", "done()");
    world.run(&[]).fails("not_ready").says("needs pandas").says("skillgate lock");
    assert!(!world.serve(&[]).has_tool("t__main"));
}
