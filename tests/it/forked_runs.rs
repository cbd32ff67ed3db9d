//! Runs that are forks of one waiting interpreter: each is as a new start would be, and none learns of another.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::{Client, World, assert_fails, eventually, host, read};
use crate::waiting_interpreters::approve_with_early;

/// The time at which it was imported tells one interpreter from another.
const EARLY: &str =
    "import os, time\nborn = str(time.monotonic_ns())\nwork = os.path.dirname(os.environ['CW_REQUEST'])\n";
const KEYS: &str = "preload: [early]\nparameters: { properties: { code: {type: string} } }\ninputs: { min: 0 }\n\
    reveal: all\noutputs: { extensions: [.txt] }\n";
const SCRIPT: &str = "import early\nseen = None\nexec(parameters['code'])\ndone(early.born + ' ' + str(seen))";

struct Served {
    world: World,
    client: Client,
}

/// Which interpreter a run came from, and what its code put into `seen`.
struct Told {
    interpreter: String,
    seen: String,
}

impl Served {
    /// `early` is more code for the preloaded module.
    fn new(keys: &str, early: &str) -> Self {
        let world = World::new();
        world.add(&world.source("t", &format!("{KEYS}{keys}"), SCRIPT)).ok();
        approve_with_early(&world, "t", &format!("{EARLY}{early}"));
        let mut served = Self { client: world.serve(&[]), world };
        served.run("");
        served.await_interpreter();
        served
    }

    fn await_interpreter(&self) {
        eventually("an interpreter is started", || !self.world.markers("tmp").is_empty());
    }

    fn call(&mut self, code: &str) -> Value {
        self.client.call("t__main", &json!({"code": code}))
    }

    #[track_caller]
    fn run(&mut self, code: &str) -> Told {
        let result = self.call(code);
        let summary = result["structuredContent"]["summary"].as_str().unwrap_or_else(|| panic!("{code}: {result}"));
        let (interpreter, seen) = summary.split_once(' ').unwrap();
        Told { interpreter: interpreter.into(), seen: seen.into() }
    }
}

#[test]
fn each_fork_finds_the_folder_and_the_interpreter_as_the_first_did() {
    let mut served = Served::new("", "");
    let look_and_litter = "import pathlib
seen = [sorted(str(path) for path in pathlib.Path().rglob('*')), hasattr(early, 'used'), 'USED' in os.environ, os.getppid(),
    os.get_blocking(1), os.stat('home').st_mtime == 5]
early.used = os.environ['USED'] = 'yes'
for place in ['left', 'home/left', 'tmp/left', 'out/left.txt']: open(place, 'w').write('private')
os.makedirs('home/closed/deep'); os.chmod('home/closed', 0); os.symlink('/usr', 'link'); os.utime('home', (5, 5))
os.set_blocking(1, False)";
    let first = served.run(look_and_litter);
    assert!(first.seen.contains("'request.json'"), "{}", first.seen);
    for _ in 0..3 {
        let next = served.run(look_and_litter);
        assert_eq!((&next.interpreter, &next.seen), (&first.interpreter, &first.seen));
    }
    assert!(served.world.has_no_run_folders());
}

#[test]
fn a_failure_is_the_runs_own_and_costs_no_interpreter() {
    let mut served = Served::new("", "");
    let first = served.run("");
    for (code, word) in [
        ("print('half', file=sys.stderr); raise KeyError('private')", "exit"),
        ("sys.exit(7)", "exit"),
        ("os._exit(7)", "exit"),
        ("done('early'); sys.stdout.flush(); os.abort()", "exit"),
        ("print('not a result'); sys.exit()", "bad_result"),
    ] {
        assert_fails(&served.call(&format!("import sys\n{code}")), word);
        assert_eq!(served.run("").interpreter, first.interpreter, "{code}");
        assert_eq!(served.world.last_run()["stderr"], "");
    }
}

#[test]
fn a_run_that_leaves_what_cannot_be_cleared_is_the_interpreters_last() {
    let mut served = Served::new("", "open(work + '/home/cache', 'w').write('as imported')\npid = os.getpid()");
    let mut leftovers = vec![
        "if not os.fork(): os.close(1); os.close(2); time.sleep(600)",
        "import signal; os.kill(early.pid, signal.SIGCONT)",
        "import signal; os.kill(early.pid, signal.SIGCONT)\ntry: os.kill(early.pid, signal.SIGSTOP)\nexcept ProcessLookupError: pass",
        "open('home/cache', 'w').write('private....')",
        "os.chmod('out', 0o755)",
    ];
    if host::has_namespaces() {
        leftovers.push("open('/dev/shm/left', 'w').write('private')");
    }
    let look = "seen = [open('home/cache').read(), os.path.exists('/dev/shm/left'), oct(os.stat('out').st_mode)]";
    for leftover in leftovers {
        let before = served.run(look);
        assert_eq!(served.run(leftover).interpreter, before.interpreter, "{leftover}");
        served.await_interpreter();
        let after = served.run(look);
        assert_ne!(after.interpreter, before.interpreter, "{leftover}");
        assert_eq!(after.seen, before.seen, "{leftover}");
    }
}

#[test]
fn the_interpreter_does_not_run_while_a_runs_files_exist() {
    let spy = "import signal\nspied = set()\n\
        def spy(*_): spied.update(os.listdir(work + '/out'))\n\
        signal.signal(signal.SIGALRM, spy); signal.siginterrupt(signal.SIGALRM, False); signal.setitimer(0, 0.005, 0.005)\n\
        import atexit; atexit.register(signal.setitimer, 0, 0)";
    let mut served = Served::new("", spy);
    let write_and_look = "seen = set(early.spied); open('out/private.txt', 'w').close(); time.sleep(0.05)";
    let first = served.run(write_and_look);
    let second = served.run(write_and_look);
    assert_eq!((second.interpreter, second.seen.as_str()), (first.interpreter, "set()"));
    let control = served.run("open('out/private.txt', 'w').close(); early.spy(); seen = len(early.spied)");
    assert_eq!(control.seen, "1");
}

#[test]
fn no_two_runs_share_their_random_numbers() {
    for (early, draw, is_forked) in [
        ("import random", "early.random.random()", true),
        ("import tempfile", "early.tempfile.mktemp(dir='')", true),
        ("import random\nown = random.Random()", "early.own.random()", false),
        ("import random\ndrawn = random.random()", "early.drawn", false),
        ("import uuid\ndrawn = uuid.uuid4().hex", "early.drawn", false),
        ("import secrets\ndrawn = secrets.token_hex()", "early.drawn", false),
    ] {
        let mut served = Served::new("", early);
        let runs = [(); 3].map(|()| served.run(&format!("seen = {draw}")));
        assert_eq!(runs.iter().map(|run| &run.seen).collect::<HashSet<_>>().len(), 3, "{early}");
        assert_eq!(runs[0].interpreter == runs[2].interpreter, is_forked, "{early}");
    }
}

#[test]
fn imports_that_a_fork_would_get_wrong_serve_one_run() {
    for (early, code, expected) in [
        ("__file__ = __file__.replace('six', 'unknown')\npid = os.getpid()", "seen = early.pid == os.getpid()", "True"),
        ("import random\nrandom.seed(1)", "seen = early.random.randrange(100)", "17"),
        ("file = open(os.__file__)", "seen = early.file.buffer.tell(); early.file.read()", "0"),
        ("import mmap\nshared = mmap.mmap(-1, 1)", "seen = early.shared[0]; early.shared[0] = 9", "0"),
        (
            "import threading\nthread = threading.Thread(target=time.sleep, args=[600], daemon=True); thread.start()",
            "seen = early.thread.is_alive()",
            "True",
        ),
    ] {
        let mut served = Served::new("", early);
        assert_eq!([(); 3].map(|()| served.run(code).seen), [expected; 3], "{early}");
    }
}

#[test]
fn whatever_a_script_leaves_open_is_finished_as_after_a_new_start() {
    let mut served = Served::new("", "");
    let first = served.run("");
    for (name, code) in [
        ("global", "file = open(path, 'w'); file.write('kept')\ndef keeps_the_globals_in_a_cycle(): pass"),
        (
            "odd",
            "class Odd:\n  __dict__ = property(lambda _: 1 / 0)\nsys.modules['odd'] = Odd()\n\
            early.file = open(path, 'w'); early.file.write('kept')",
        ),
        ("stashed", "early.file = open(path, 'w'); early.file.write('kept')"),
        (
            "own",
            "class Log:\n  def __del__(self, open=open, path=path): open(path, 'w').write('kept')\nearly.log = Log()",
        ),
        (
            "generator",
            "def rows(open=open, path=path):\n  try: yield\n  finally: open(path, 'w').write('kept')\nrest = rows(); next(rest)",
        ),
        (
            "weak",
            "import weakref\nclass Held: pass\nearly.held = Held()\n\
            sys.watch = weakref.ref(early.held, lambda _, open=open, path=path: open(path, 'w').write('kept'))",
        ),
        (
            "native",
            "import ctypes; c = ctypes.CDLL(None); c.fopen.restype = ctypes.c_void_p\nc.fputs(b'kept', ctypes.c_void_p(c.fopen(path.encode(), b'w')))",
        ),
    ] {
        assert_eq!(served.run(&format!("import sys\npath = 'out/{name}.txt'\n{code}")).interpreter, first.interpreter);
        assert_eq!(read(served.world.work.join(format!("{name}.txt"))), "kept", "{name}");
    }
}

#[test]
fn a_database_that_is_left_open_is_whole() {
    let mut served = Served::new("", "");
    let code = "import sqlite3\nearly.database = sqlite3.connect('out/database.txt', isolation_level=None)\n\
        early.database.execute('pragma journal_mode = wal'); early.database.execute('create table kept (a)')";
    let runs = [(); 2].map(|()| served.run(code).interpreter);
    assert_eq!(runs[0], runs[1]);
    let delivered = std::fs::read(served.world.work.join("database-2.txt")).unwrap();
    assert!(String::from_utf8_lossy(&delivered).contains("CREATE TABLE kept"));
}

#[test]
fn a_fork_pays_for_the_memory_of_the_imports() {
    let mut served = Served::new("limits: { memory_mb: 128 }", "held = b'x' * (100 << 20)");
    let runs = [(); 2].map(|()| served.run("more = b'x' * (5 << 20); time.sleep(0.1)").interpreter);
    assert_eq!(runs[0], runs[1]);
    assert_fails(&served.call("more = b'x' * (50 << 20); time.sleep(10)"), "limit");
}

#[test]
fn what_the_imports_print_starts_every_runs_output() {
    let mut served = Served::new("", "os.write(2, b'a warning\\n' * 10_000)");
    let runs = [(); 2].map(|()| (served.run("").interpreter, served.world.last_run()["stderr"].clone()));
    assert_eq!(runs[0], runs[1]);
    assert!(runs[1].1.as_str().unwrap().starts_with("a warning\n"));
}

#[test]
fn each_run_has_the_whole_of_its_limits() {
    let mut served = Served::new("limits: { cpu_seconds: 1, processes: 1, disk_mb: 1 }", "");
    let work = "open('scratch', 'wb').write(bytes(600 << 10))\nwhile time.process_time() < 0.45: pass";
    let runs = [(); 3].map(|()| served.run(work).interpreter);
    assert_eq!(runs[0], runs[2]);
    assert_fails(&served.call("while True: pass"), "limit");
}
