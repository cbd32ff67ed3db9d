//! The home stays whole, and says so when it is not.

use crate::support::{World, files_in, read, write};

#[test]
fn a_newer_format_and_a_foreign_folder_are_left_alone() {
    let world = World::with("", "done()");
    write(world.home.join("format"), "3\n");
    world.run(&[]).fails("refused").says("format 3").says("Upgrade");
    write(world.work.join("taxes.pdf"), "mine");
    world.cli(&["list", "--home", "work"]).fails("refused").says("not a skillgate home");
    assert_eq!(files_in(&world.work), ["taxes.pdf"]);
}

#[test]
fn a_damaged_record_or_setting_never_approves() {
    let world = World::with("", "done()");
    world.install("other", "", "done()");
    let record = world.home.join("records/t.json");
    write(&record, &read(&record)[..40]);
    world.run(&[]).fails("refused").says("t.json is damaged").says("skillgate approve t");
    world.cli(&["run", "other/main"]).ok();
    write(world.home.join("config.toml"), "\nmax_parallel_runs = 0");
    world.cli(&["run", "other/main"]).fails("refused").says("config.toml: line 2");
}

#[cfg(unix)]
#[test]
fn the_home_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    world.cli(&["list", "--home", "work"]).ok();
    assert_eq!(world.work.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn an_update_that_was_cut_short_is_finished_by_the_next_start() {
    for was_taken_out in [false, true] {
        let world = World::with("", "done('old')");
        write(world.installed("t/notes.md"), "mine");
        write(world.home.join("pending/draft/SKILL.md"), "half a");
        for step in ["in", "out"] {
            std::fs::create_dir(world.home.join("pending").join(step)).unwrap();
        }
        std::fs::rename(world.source("t", "", "done('new')"), world.home.join("pending/in/t")).unwrap();
        if was_taken_out {
            std::fs::rename(world.installed("t"), world.home.join("pending/out/t")).unwrap();
        }
        assert_eq!(world.status("t"), "changed");
        assert!(read(world.installed("t/scripts/main.py")).contains("new") && !world.home.join("pending").exists());
        assert!(files_in(world.home.join("versions")).iter().any(|file| file.ends_with("notes.md")));
    }
}

#[test]
fn many_processes_can_make_and_fill_one_home_at_once() {
    let world = World::new();
    std::thread::scope(|scope| {
        for number in 0..6 {
            let world = &world;
            scope.spawn(move || world.install(&format!("s{number}"), "", "done()"));
        }
    });
    let listed = world.cli(&["list", "--json"]).json();
    let is_ready = |skill: &&serde_json::Value| {
        skill["scripts"][0]["status"] == "approved" && skill["scripts"][0]["environment"] == "ready"
    };
    assert_eq!(listed.as_array().unwrap().iter().filter(is_ready).count(), 6);
}

/// Real full and read-only disks, mounted in a namespace of the test's own.
#[cfg(target_os = "linux")]
mod disks {
    use crate::support::{Ran, World, command, program, write};

    fn in_namespace(world: &World, script: &str) -> Ran {
        let mut shell = command("unshare");
        shell.args(["--map-root-user", "--mount", "sh", "-c", script]).current_dir(&world.root);
        shell.env("SKILLGATE_HOME", &world.home).env("SG", program()).output().unwrap().into()
    }

    fn writer() -> World {
        let keys = "parameters: { properties: { size: { type: integer } } }\ninputs: { min: 0 }\noutputs: { extensions: [.txt] }";
        World::with(keys, "write('a.txt'); write('b.txt', 'x' * parameters['size']); done()")
    }

    #[test]
    fn a_full_working_folder_gets_no_file() {
        let script = "mount -t tmpfs -o size=64k tmpfs work; $SG run t/main --workdir work -p size=100000
            echo \"left: [$(ls -A work)]\"; $SG run t/main --workdir work -p size=1";
        in_namespace(&writer(), script).ok().says("The disk is full").says("kept in").says("left: []").says("b.txt");
    }

    #[test]
    fn an_unmounted_working_folder_gets_no_file_on_the_disk_beneath() {
        let world =
            World::with("outputs: { extensions: [.txt] }", &format!("write('a.txt')\n{}", crate::support::WAITER));
        let script = "mount -t tmpfs tmpfs work; $SG run t/main --workdir work &
            until [ -e home/runs/*/work/started ]; do sleep 0.01; done
            umount work; for run in home/runs/*/work; do touch $run/go; done; wait $!";
        in_namespace(&world, script).fails("refused").says("unmounted").says("kept in");
        assert_eq!(crate::support::files_in(&world.work), [""; 0]);
    }

    #[test]
    fn a_read_only_working_folder_is_refused_before_the_run() {
        let world = writer();
        let script = "mount -t tmpfs -o ro tmpfs work; $SG run t/main --workdir work -p size=1";
        in_namespace(&world, script).fails("refused").says("The folder is read-only");
        world.cli(&["log"]).omits(" run ");
    }

    #[test]
    fn a_full_home_installs_nothing_and_keeps_what_it_has() {
        let world = writer();
        write(world.source("t", "", "done()").join("large"), vec![b'x'; 2 << 20]);
        write(world.work.join("large.csv"), vec![b'x'; 2 << 20]);
        let script = "mv home full; mkdir home; mount -t tmpfs -o size=1m tmpfs home; cp -a full/. home
            $SG add sources/t; $SG run t/main --workdir work -p size=1 -i large.csv; $SG run t/main --workdir work -p size=1";
        let ran = in_namespace(&world, script);
        assert_eq!(ran.ok().stderr.matches("The disk is full").count(), 2, "{}", ran.stderr);
    }

    #[test]
    fn a_read_only_home_can_be_listed_but_approves_nothing() {
        let world = World::new();
        world.add(&world.source("t", "", "done()")).ok();
        let script = format!("mount --bind -o ro home home; $SG list && $SG approve t --digest {}", world.digest("t"));
        in_namespace(&world, &script).fails("refused").says("not approved").says("The folder is read-only");
        assert_eq!(world.status("t"), "not_approved");
    }
}
