//! When scripts start and when they end.

use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Ran, WAITER, World, eventually, files_in, text_of, write};

/// Leaves a detached grandchild that holds stdout and a lock, then waits for the file `go`.
#[cfg(unix)]
const LINGERER: &str = "import fcntl
write('a.txt')
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        held = open('lock', 'w'); fcntl.flock(held, fcntl.LOCK_EX); open('started', 'w'); time.sleep(120)
    os._exit(0)
while not os.path.exists('go'): time.sleep(0.01)
done()";

#[cfg(windows)]
const LINGERER: &str = "import subprocess
write('a.txt')
hold = \"import msvcrt, time; held = open('lock', 'w'); msvcrt.locking(held.fileno(), msvcrt.LK_LOCK, 1); open('started', 'w').close(); time.sleep(120)\"
subprocess.Popen([sys.executable, '-c', hold], creationflags=subprocess.DETACHED_PROCESS)
while not os.path.exists('go'): time.sleep(0.01)
done()";

fn lingerer(more: &str) -> World {
    World::with(&format!("outputs: {{ extensions: [.txt] }}\n{more}"), LINGERER)
}

/// The grandchild's lock, which is free exactly when the grandchild is dead.
struct Grandchild {
    lock: File,
    folder: PathBuf,
}

impl Grandchild {
    fn of(world: &World) -> Self {
        world.await_start();
        let folder = world.markers("started")[0].parent().unwrap().to_owned();
        let grandchild = Self { lock: File::open(folder.join("lock")).unwrap(), folder };
        assert!(!grandchild.is_dead());
        grandchild
    }

    fn is_dead(&self) -> bool {
        self.lock.try_lock().is_ok()
    }
}

#[test]
fn nothing_survives_a_normal_exit() {
    let world = lingerer("");
    let run = world.run_command(&[]).stdout(Stdio::piped()).spawn().unwrap();
    let grandchild = Grandchild::of(&world);
    write(grandchild.folder.join("go"), "");
    assert_eq!(Ran::from(run.wait_with_output().unwrap()).json()["files"], json!(["a.txt"]));
    assert!(grandchild.is_dead());
}

#[test]
fn nothing_survives_a_timeout() {
    let world = lingerer("timeout_seconds: 3");
    let run = world.run_command(&[]).stderr(Stdio::piped()).spawn().unwrap();
    let grandchild = Grandchild::of(&world);
    Ran::from(run.wait_with_output().unwrap()).fails("timeout").says("3 seconds");
    assert!(grandchild.is_dead() && world.has_no_run_folders() && files_in(&world.work).is_empty());
}

#[test]
fn a_cancelled_call_ends_its_script_and_the_server_goes_on() {
    let world = lingerer("");
    let mut client = world.serve(&[]);
    let id = client.begin("t__main", &json!({}));
    let grandchild = Grandchild::of(&world);
    client.notify("notifications/cancelled", &json!({"requestId": id}));
    eventually("the run is cleaned up", || grandchild.is_dead() && world.has_no_run_folders());
    assert!(files_in(&world.work).is_empty());
    assert_eq!(client.script_tools(), ["t__main"]);
}

#[test]
fn a_revocation_ends_a_running_script() {
    let world = lingerer("");
    let mut client = world.serve(&[]);
    let id = client.begin("t__main", &json!({}));
    let grandchild = Grandchild::of(&world);
    world.cli(&["revoke", "t"]).ok();
    assert!(text_of(&client.reply_to(id)["result"]).starts_with("not_approved: "));
    assert!(grandchild.is_dead() && files_in(&world.work).is_empty());
}

#[test]
fn closing_stdin_ends_the_server_and_its_scripts() {
    let world = lingerer("");
    let mut client = world.serve(&[]);
    client.begin("t__main", &json!({}));
    let grandchild = Grandchild::of(&world);
    client.close_stdin();
    assert!(client.process.wait().unwrap().success());
    eventually("the grandchild dies", || grandchild.is_dead());
}

#[cfg(unix)]
#[test]
fn sigterm_ends_the_server_and_its_scripts() {
    use rustix::process::{Pid, Signal, kill_process};
    let world = lingerer("");
    let mut client = world.serve(&[]);
    client.begin("t__main", &json!({}));
    let grandchild = Grandchild::of(&world);
    kill_process(Pid::from_child(&client.process), Signal::TERM).unwrap();
    assert!(client.process.wait().unwrap().success());
    eventually("the grandchild dies", || grandchild.is_dead());
}

#[test]
fn a_killed_server_takes_its_scripts_along_and_the_next_start_sweeps() {
    let world = lingerer("");
    let mut client = world.serve(&[]);
    client.begin("t__main", &json!({}));
    let grandchild = Grandchild::of(&world);
    world.cli(&["list"]).ok();
    assert!(grandchild.folder.exists(), "a live run must not be swept");
    drop(client);
    eventually("the grandchild dies", || grandchild.is_dead());
    drop(grandchild);
    assert!(!world.has_no_run_folders());
    world.cli(&["list"]).ok();
    assert!(world.has_no_run_folders());
}

fn queue_length(world: &World) -> usize {
    files_in(world.home.join("slots/queue")).len()
}

#[test]
fn two_scripts_run_at_once_across_processes_and_the_third_waits() {
    let world = World::with("", WAITER);
    let runs: Vec<_> = (0..3).map(|_| world.run_command(&[]).stdout(Stdio::piped()).spawn().unwrap()).collect();
    eventually("two run and one waits", || world.markers("started").len() == 2 && queue_length(&world) == 1);
    let first = world.markers("started");
    write(first[0].with_file_name("go"), "");
    eventually("the third starts", || world.markers("started").iter().any(|marker| !first.contains(marker)));
    world
        .markers("started")
        .iter()
        .filter(|marker| **marker != first[0])
        .for_each(|marker| write(marker.with_file_name("go"), ""));
    for run in runs {
        Ran::from(run.wait_with_output().unwrap()).ok();
    }
}

#[test]
fn waiting_is_free_but_the_approval_is_checked_again_afterwards() {
    let world = World::with("", WAITER);
    write(world.home.join("config.toml"), "max_parallel_runs = 1");
    for name in ["quick", "revoked", "edited"] {
        world.install(name, "timeout_seconds: 2", "done()");
    }
    let mut client = world.serve(&[]);
    client.begin("t__main", &json!({}));
    world.await_start();
    let waiting = ["quick__main", "revoked__main", "edited__main"].map(|tool| client.begin(tool, &json!({})));
    eventually("the first of the others waits", || queue_length(&world) == 1);
    world.cli(&["revoke", "revoked"]).ok();
    write(world.installed("edited/new"), "");
    std::thread::sleep(std::time::Duration::from_millis(2100));
    world.release();
    let [quick, revoked, edited] = waiting.map(|id| client.reply_to(id)["result"].clone());
    assert_eq!(quick["structuredContent"]["summary"], "done");
    assert!(text_of(&revoked).starts_with("not_approved: ") && text_of(&edited).starts_with("changed: "));
}

#[cfg(target_os = "linux")]
#[test]
fn a_suspended_caller_neither_extends_a_timeout_nor_blocks_the_queue() {
    use rustix::process::{Pid, Signal, kill_process};
    let world = lingerer("timeout_seconds: 3");
    world.install("quick", "", "done()");
    write(world.home.join("config.toml"), "max_parallel_runs = 1");
    let (mut running, mut waiting) = (world.serve(&[]), world.serve(&[]));
    running.begin("t__main", &json!({}));
    let grandchild = Grandchild::of(&world);
    waiting.begin("quick__main", &json!({}));
    eventually("the second waits", || queue_length(&world) == 1);
    for client in [&running, &waiting] {
        kill_process(Pid::from_child(&client.process), Signal::STOP).unwrap();
    }
    eventually("the timeout ends the script", || grandchild.is_dead());
    drop(running);
    world.cli(&["run", "quick/main"]).ok();
}
