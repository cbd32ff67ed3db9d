//! A script with `state: true` keeps its HOME, and only a run that succeeds changes it.

use std::path::PathBuf;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Ran, WAITER, World, assert_no_payroll, files_in, read, write};

const KEYS: &str = "state: true\nparameters: { properties: { then: { type: string, default: pass } } }";

/// Counts in two files, which a whole state has equal. Then it does what the call says.
const COUNTER: &str = "paths = [os.path.expanduser(name) for name in ('~/count', '~/.cache/count')]\n\
    counts = [int(open(path).read()) if os.path.exists(path) else 0 for path in paths]\n\
    assert counts[0] == counts[1]\nos.makedirs(os.path.dirname(paths[1]), exist_ok=True)\n\
    for path in paths: open(path, 'w').write(str(counts[0] + 1))\n\
    exec(parameters['then'])\ndone(counts[0] + 1)";

fn state(world: &World) -> PathBuf {
    world.home.join("state/t/current")
}

fn then(world: &World, code: &str) -> Ran {
    world.run(&["-p", &format!("then={code}")])
}

#[test]
fn state_lasts_across_runs_and_updates_and_without_the_key_it_does_not() {
    let world = World::with(KEYS, COUNTER);
    let first = world.run(&[]).json();
    assert_eq!((&first["summary"], &first["warnings"]), (&json!("1"), &json!([])));
    world.install("t", KEYS, &format!("{COUNTER}\n# A new version"));
    assert_eq!(world.run(&[]).summary(), "2");
    world.cli(&["state", "t"]).ok().says(state(&world).to_str().unwrap());
    world.cli(&["show", "t"]).says("keeps its home folder between runs");

    world.install("t", &KEYS.replace("state: true", ""), COUNTER);
    world.run(&[]).says("\"1\"").says("written to HOME, which is not kept");
    assert_eq!(read(state(&world).join("count")), "2");
}

#[test]
fn neither_another_skill_nor_a_trial_of_the_same_name_gets_it() {
    let world = World::with(KEYS, COUNTER);
    world.run(&[]).ok();
    world.install("other", KEYS, COUNTER);
    assert_eq!(world.cli(&["run", "other/main", "--workdir", "work"]).summary(), "1");
    let peek = format!("then=open({:?})", state(&world).join("count"));
    world.cli(&["run", "other/main", "--workdir", "work", "-p", &peek]).fails("exit");
    world.cli(&["try", "sources/t", "main", "--workdir", "work"]).ok().says("\"1\"");
    assert_eq!(world.run(&[]).summary(), "2");
}

#[test]
fn a_run_that_fails_changes_nothing() {
    let world = World::with(KEYS, COUNTER);
    world.run(&[]).ok();
    then(&world, "sys.exit(3)").fails("exit");
    then(&world, "done(error='no'); sys.exit()").fails("error");
    then(&world, "import shutil; shutil.rmtree(os.path.realpath(os.environ['HOME']))").fails("bad_result");
    assert_eq!(world.run(&[]).summary(), "2");
}

#[test]
fn runs_that_share_it_take_turns() {
    let world = World::with(KEYS, COUNTER);
    let start = |_| world.run_command(&["-p", "then=time.sleep(0.1)"]).stdout(Stdio::piped()).spawn().unwrap();
    let runs: Vec<_> = (0..5).map(start).collect();
    let mut counts: Vec<_> = runs.into_iter().map(|run| Ran::from(run).summary()).collect();
    counts.sort();
    assert_eq!(counts, ["1", "2", "3", "4", "5"]);
}

#[test]
fn a_kill_during_a_run_leaves_the_old_state() {
    let world = World::with(KEYS, COUNTER);
    world.run(&[]).ok();
    let mut run = world.run_command(&["-p", &format!("then={WAITER}")]).spawn().unwrap();
    world.await_start();
    world.cli(&["state", "t", "--reset"]).fails("busy");
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(world.run(&[]).summary(), "2");
}

#[test]
fn a_kill_between_any_two_steps_of_the_change_leaves_the_new_state() {
    for folders in [[("current", "1"), ("next", "2")], [("old", "1"), ("next", "2")], [("old", "1"), ("current", "2")]]
    {
        let world = World::with(KEYS, COUNTER);
        for (folder, count) in folders {
            write(state(&world).with_file_name(folder).join("count"), count);
            write(state(&world).with_file_name(folder).join(".cache/count"), count);
        }
        assert_eq!(world.run(&[]).summary(), "3", "{folders:?}");
        assert!(!state(&world).with_file_name("old").exists());
    }
}

#[test]
fn a_reset_and_a_removal_set_it_aside() {
    let world = World::with(KEYS, COUNTER);
    world.cli(&["state", "t", "--reset"]).ok().says("has no state");
    world.run(&[]).ok();
    world.cli(&["state", "t", "--reset"]).ok().says("aside-");
    assert_eq!(world.run(&[]).summary(), "1");
    world.cli(&["remove", "t"]).ok();
    world.install("t", KEYS, COUNTER);
    assert_eq!(world.run(&[]).summary(), "1");
    let aside = files_in(world.home.join("state/t")).into_iter().filter(|file| file.starts_with("aside-"));
    assert_eq!(aside.count(), 4);
    assert_eq!(world.log().iter().filter(|entry| entry["action"] == "reset").count(), 2);
}

#[cfg(unix)]
#[test]
fn saved_paths_links_and_closed_files_work_in_the_next_run_and_no_link_is_followed() {
    let world = World::with(KEYS, COUNTER);
    write(world.root.join("private.txt"), "private");
    let outside = format!("os.symlink({:?}, home + '/link')", world.root.join("private.txt"));
    let save = format!(
        "home = os.environ['HOME']; open(home + '/index', 'w').write(paths[0]); {outside}; os.chmod(home + '/index', 0)"
    );
    then(&world, &save).ok();
    then(&world, "assert open(open(os.path.expanduser('~/index')).read()).read() == '2'").ok();
    then(&world, "open(os.path.expanduser('~/link'))").fails("exit");
    assert!(state(&world).join("link").is_symlink());
}

#[test]
fn what_an_earlier_run_saved_is_masked() {
    let code = "path = os.path.expanduser('~/saved')\nif inputs: open(path, 'w').write(open(inputs[0]).read())\n\
        done(open(path).read())";
    let world = World::with("state: true\ninputs: { min: 0 }", code);
    write(world.work.join("pay.csv"), crate::support::PAYROLL);
    world.run(&["-i", "pay.csv"]).ok();
    let told = world.run(&[]).summary();
    assert!(told.contains("<<"), "{told}");
    assert_no_payroll(&told);
}

#[test]
fn the_state_cannot_grow_past_the_disk_limit_run_by_run() {
    let world = World::with(&format!("{KEYS}\nlimits: {{ disk_mb: 4 }}"), COUNTER);
    let grows = "open(os.path.expanduser(f'~/log{counts[0]}'), 'w').write('x' * 2_500_000)";
    then(&world, grows).ok();
    then(&world, grows).fails("limit").says("disk_mb: 4");
    assert_eq!(world.run(&[]).summary(), "2");
}

#[test]
fn the_caller_learns_of_a_result_among_the_state_and_that_a_repeat_took_effect() {
    let world = World::with(KEYS, COUNTER);
    let saves =
        "os.mkdir(os.path.expanduser('~/Downloads')); open(os.path.expanduser('~/Downloads/a.pdf'), 'w').close()";
    then(&world, saves).ok().says("1 saved in the skill's state");
    world.run(&[]).ok().omits("saved in the skill's state");
    world.run(&[]).ok().says("each of these runs took effect");
}
