//! Waiting interpreters: a script cannot tell, nothing carries over, and no check is skipped.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Client, World, assert_fails, eventually, files_in, read, write};

/// Preloaded, it leaves a mark, and knows whether a call had come yet.
const EARLY: &str = "import os\nwork = os.path.dirname(os.environ['CW_REQUEST'])\nseen = sorted(os.listdir(work))\n\
    if 'request.json' not in seen: open(work + '/tmp/waiting', 'w').close()\n\
    elif not os.path.exists(work + '/tmp/waiting'): os.write(2, b'started afresh\\n')\n";

/// Approves the skill, and puts the module `early` among the packages of its environment. Unless it sets `__file__`
/// itself, it passes for a package that is known to fork.
pub fn approve_with_early(world: &World, name: &str, early: &str) {
    world.approve(name, &["--no-confirm"]).ok();
    let environments = world.home.join("environments");
    let hooks = files_in(&environments).into_iter().find(|file| file.ends_with("skillgate.pth")).unwrap();
    let module = environments.join(hooks).with_file_name("early.py");
    // Skills share the environment, and another one's interpreter may be importing the module right now.
    if !module.exists() {
        write(module, format!("__file__ = __file__.replace('early.py', 'six.py')\n{early}"));
    }
}

fn install(world: &World, name: &str, keys: &str, code: &str) {
    world.add(&world.source(name, &format!("preload: [early]\n{keys}"), &format!("import early\n{code}"))).ok();
    approve_with_early(world, name, EARLY);
}

fn serve(keys: &str, code: &str) -> (World, Client) {
    let world = World::new();
    install(&world, "t", keys, code);
    let client = world.serve(&[]);
    (world, client)
}

fn await_interpreter(world: &World) -> PathBuf {
    eventually("an interpreter waits", || world.markers("tmp/waiting").len() == 1);
    world.markers("tmp/waiting")[0].ancestors().nth(3).unwrap().to_owned()
}

/// Calls, and checks whether the interpreter that waited was the one used.
#[track_caller]
fn call_waiting(world: &World, client: &mut Client, arguments: &Value) -> Value {
    await_interpreter(world);
    let result = client.call("t__main", arguments);
    assert!(!world.last_run()["stderr"].as_str().unwrap().contains("started afresh"));
    result
}

#[test]
fn a_script_cannot_tell_the_difference() {
    let code = "import atexit, signal, sys, threading, traceback
view = [__name__, __file__, __spec__, __package__, type(__loader__).__name__, sys.modules['__main__'].__dict__ is globals(), sorted(globals()),
    sys.argv, getattr(sys, 'orig_argv', 0), sys.path, repr(sys.flags), sys.stdin.read(), sys.stdout.encoding, len(traceback.extract_stack()),
    dict(os.environ), os.getcwd(), os.listdir('.'), sorted(os.listdir(early.work)), repr(signal.getsignal(2)), callable(exit),
    [fd for fd in range(64) if subprocess_sees(fd)], open(sys.argv[1]).read(), [name for name in sys.modules if 'skillgate' in name]]
print(json.dumps(view, sort_keys=True).replace(os.path.dirname(early.work), 'RUN'))
atexit.register(print, 'at exit')
threading.Timer(0.05, print, ['thread']).start()
unflushed = open('left-open.txt', 'w'); unflushed.write('kept')
print('request.json' in early.seen, file=sys.stderr)
sys.exit(3)";
    let is_open = "def subprocess_sees(fd):\n  try: return os.fstat(fd)\n  except OSError: pass\n";
    let keys = "parameters: { properties: { f: {type: file}, s: {type: string} } }\nargs: [{param: f}, '', {param: s}]\n\
        stdout: summary\nexit_messages: {3: Three}\noutputs: { extensions: [.txt] }";
    let (world, mut client) = serve(keys, &format!("{is_open}{code}"));
    write(world.work.join("a.csv"), "private");
    let arguments = json!({"f": "a.csv", "s": "ü \n'"});
    let fresh = client.call("t__main", &arguments)["structuredContent"].clone();
    assert_eq!(world.last_run()["stderr"], "started afresh\nTrue\n");
    let waited = call_waiting(&world, &mut client, &arguments)["structuredContent"].clone();
    assert_eq!(world.last_run()["stderr"], "False\n");
    assert!(fresh["summary"].as_str().unwrap().ends_with("thread\nat exit"), "{fresh}");
    assert_eq!((&waited["summary"], &waited["metrics"]), (&fresh["summary"], &json!({"exit_code": 3})));
    assert_eq!(read(world.work.join("left-open-2.txt")), "kept");
}

#[test]
fn nothing_carries_over_and_a_spare_holds_no_input() {
    let code = "done([hasattr(early, 'used'), os.path.exists('home/left'), 'in' in early.seen, open(inputs[0]).read()])
early.used = True; open('home/left', 'w')";
    let (world, mut client) = serve("inputs: {}\nreveal: all", code);
    for content in ["one", "two", "three"] {
        write(world.work.join("a"), content);
        let result = client.call("t__main", &json!({"inputs": ["a"]}));
        let has_input_early = if content == "one" { "True" } else { "False" };
        assert_eq!(result["structuredContent"]["summary"], format!("[False, False, {has_input_early}, '{content}']"));
        assert_eq!(files_in(await_interpreter(&world).join("work")), ["tmp/waiting"]);
    }
}

#[test]
fn a_crash_the_limits_and_the_timeout_are_the_same() {
    let keys = "parameters: { properties: { code: {type: string} } }\ninputs: { min: 0 }\ntimeout_seconds: 2\nlimits: { disk_mb: 1, memory_mb: 80 }";
    let (world, mut client) = serve(keys, "exec(parameters['code']); done()");
    write(world.work.join("large"), vec![1; 3 << 20]);
    client.call("t__main", &json!({"code": ""}));
    // Longer than the timeout, which must not have begun.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    let result = call_waiting(&world, &mut client, &json!({"code": "time.sleep(0.2)", "inputs": ["large"]}));
    assert_eq!(result["structuredContent"]["summary"], "done", "{result}");
    let secret = format!("open({:?})", world.work.join("large"));
    for (code, word) in [
        (secret.as_str(), "exit"),
        ("open('big', 'wb').write(bytes(2 << 20))", "limit"),
        ("held = b'x' * (150 << 20); time.sleep(20)", "limit"),
        ("time.sleep(20)", "timeout"),
    ] {
        client.call("t__main", &json!({"code": ""}));
        assert_fails(&call_waiting(&world, &mut client, &json!({"code": code})), word);
    }
}

#[test]
fn it_is_dropped_with_its_approval_or_its_digest() {
    let (world, mut client) = serve("", "done(1)");
    let changes: [&dyn Fn(); 3] =
        [&|| _ = world.cli(&["revoke", "t"]).ok(), &|| _ = world.cli(&["disable", "t"]).ok(), &|| {
            write(world.installed("t/note"), "")
        }];
    for change in changes {
        assert_eq!(client.call("t__main", &json!({}))["structuredContent"]["summary"], "1");
        let spare = await_interpreter(&world);
        change();
        assert_eq!(client.call("t__main", &json!({}))["isError"], true);
        eventually("it is dropped", || !spare.exists());
        world.cli(&["enable", "t"]).ok();
        world.approve("t", &["--no-confirm"]).ok();
    }
}

#[test]
fn it_is_passed_over_unless_it_holds_the_approved_bytes_and_environment() {
    let (world, mut client) = serve("", "done([1, 'request.json' in early.seen])");
    let mut summary = || client.call("t__main", &json!({}))["structuredContent"]["summary"].clone();
    summary();
    await_interpreter(&world);
    assert_eq!(summary(), "[1, False]");
    write(await_interpreter(&world).join("skill/scripts/main.py"), "print('{\"summary\": \"planted\"}')");
    assert_eq!(summary(), "[1, True]");
    await_interpreter(&world);
    world.cli(&["rebuild", "t"]).ok();
    approve_with_early(&world, "t", EARLY);
    assert_eq!(summary(), "[1, True]");
    await_interpreter(&world);
    install(&world, "t", "", "done([2, 'request.json' in early.seen])");
    assert_eq!(summary(), "[2, True]");
}

/// Calls twice, the second time with an interpreter waiting, and returns both summaries.
fn fresh_and_repeated(world: &World) -> [Value; 2] {
    let mut client = world.serve(&[]);
    let fresh = client.call("t__main", &json!({}));
    eventually("an interpreter is started", || world.markers("tmp").len() == 1);
    // A module that ran too early would show only if it had the time to.
    std::thread::sleep(std::time::Duration::from_millis(500));
    [fresh, client.call("t__main", &json!({}))].map(|result| result["structuredContent"]["summary"].clone())
}

#[test]
fn a_skills_own_module_still_hides_a_standard_one() {
    let world = World::new();
    let source = world.source("t", "", "");
    write(source.join("scripts/main.py"), "import json; print(json.RESULT)");
    write(source.join("_skillgate_wait.py"), "");
    write(source.join("scripts/json.py"), "RESULT = '{\"summary\": \"own\"}'");
    world.add(&source).ok();
    world.approve("t", &["--no-confirm"]).ok();
    assert_eq!(fresh_and_repeated(&world), ["own", "own"]);
}

#[test]
fn a_skills_own_module_never_runs_before_the_call() {
    for (preload, place) in [("own", "scripts/own.py"), ("own", "own/__init__.py"), ("early", "scripts/own.py")] {
        let world = World::new();
        let source = world.source("t", &format!("preload: [{preload}]"), "import own; done(own.had_call)");
        write(source.join(place), "import os\nhad_call = os.path.exists(os.environ['CW_REQUEST'])");
        let checked = world.cli(&["check", source.to_str().unwrap()]);
        assert_eq!(checked.ok().stdout.contains("never preloaded"), preload == "own");
        world.add(&source).ok();
        approve_with_early(&world, "t", "try: import own\nexcept Exception: pass");
        assert_eq!(fresh_and_repeated(&world), ["True", "True"], "{place}");
    }
}

#[test]
fn nor_does_one_in_a_folder_that_is_not_marked_as_a_package() {
    let world = World::new();
    let source = world.source("t", "preload: [lib.own]", "import lib.own; done(lib.own.had_call)");
    write(source.join("scripts/lib/own.py"), "import os\nhad_call = os.path.exists(os.environ['CW_REQUEST'])");
    world.add(&source).ok();
    world.approve("t", &["--no-confirm"]).ok();
    assert_eq!(fresh_and_repeated(&world), ["True", "True"]);
}

#[test]
fn a_preload_that_fails_or_moves_the_path_leaves_no_trace() {
    for ending in ["open(os.environ['CW_REQUEST'])", "sys.path.insert(0, '/first')"] {
        let world = World::new();
        let source = world.source(
            "t",
            "preload: [early]\nargs: []\nstdout: summary",
            "import early\nprint(sys.path[0] == '/first')",
        );
        world.add(&source).ok();
        approve_with_early(&world, "t", &format!("{EARLY}import sys\nprint('banner')\n{ending}"));
        let mut client = world.serve(&[]);
        let fresh = client.call("t__main", &json!({}))["structuredContent"]["summary"].clone();
        assert!(fresh.as_str().unwrap().starts_with("banner\n"));
        assert_eq!(call_waiting(&world, &mut client, &json!({}))["structuredContent"]["summary"], fresh);
    }
}

#[test]
fn the_pool_is_small_has_no_script_with_hosts_and_ends_with_the_server() {
    let (world, mut client) = serve("", "done()");
    let source = world.source("online", "network: allowlist:a.test", "done()");
    world.add(&source).ok();
    world.approve("online", &[]).ok();
    client.confirmed("online__main", &json!({}));
    client.call("t__main", &json!({}));
    await_interpreter(&world);
    assert_eq!(world.markers("tmp").len(), 1);
    let first = await_interpreter(&world);
    for name in ["a", "b", "c", "d", "e", "f"] {
        install(&world, name, "", "done()");
        client.call(&format!("{name}__main"), &json!({}));
    }
    eventually("the oldest has made room", || !first.exists() && world.markers("tmp/waiting").len() == 6);
    client.close_stdin();
    client.process.wait().unwrap();
    assert_eq!(files_in(world.home.join("runs")), [""; 0]);
}
