//! Each limit binds, names itself, and leaves room for work within it. Every attempt is bounded.

use crate::support::World;

#[track_caller]
fn assert_binds(limit: &str, code: &str, within: u32, beyond: u32) {
    let keys = format!("parameters: {{ properties: {{ n: {{ type: integer }} }} }}\nlimits: {{ {limit} }}");
    // Past its limit a script holds what it has, so that the outcome does not depend on the watchdog's speed.
    let world = World::with(
        &keys,
        &format!("import subprocess\nn = parameters['n']\n{code}\ntime.sleep(20 if n == {beyond} else 0.2); done()"),
    );
    world.run(&["-p", &format!("n={within}")]).ok();
    world.run(&["-p", &format!("n={beyond}")]).fails("limit").says(limit);
    assert!(world.has_no_run_folders());
}

#[test]
fn memory() {
    assert_binds("memory_mb: 100", "held = b'x' * (n << 20)", 40, 200);
}

#[test]
fn memory_is_summed_over_the_tree() {
    let code = "for _ in range(n): subprocess.Popen([sys.executable, '-c', 'import time; held = b\"x\" * (50 << 20); time.sleep(20)'])";
    assert_binds("memory_mb: 150", code, 1, 4);
}

#[cfg(target_os = "linux")]
#[test]
fn reserved_and_shared_pages_are_not_charged_twice() {
    let code = "import mmap; reserved = mmap.mmap(-1, 1 << 30, flags=mmap.MAP_PRIVATE); held = b'x' * (n << 20)
for _ in range(4):
    if os.fork() == 0: time.sleep(20); os._exit(0)";
    assert_binds("memory_mb: 100", code, 50, 150);
}

#[test]
fn processes() {
    assert_binds(
        "processes: 4",
        "for _ in range(n): subprocess.Popen([sys.executable, '-Sc', 'import time; time.sleep(20)'])",
        1,
        6,
    );
}

#[test]
fn disk() {
    assert_binds("disk_mb: 5", "for name in range(n): open(str(name), 'wb').write(bytes(1 << 20))", 3, 8);
    assert_binds("disk_mb: 5", "open('one', 'wb').write(bytes(n << 20))", 3, 8);
}

#[cfg(target_os = "linux")]
#[test]
fn deleted_files_and_empty_ones_count_as_disk() {
    let code = "import tempfile; held = [tempfile.TemporaryFile() for _ in range(n)]\nfor file in held: file.write(bytes(1 << 20))";
    assert_binds("disk_mb: 5", code, 3, 8);
    assert_binds("disk_mb: 1", "for name in range(n): open(str(name), 'w')", 50, 500);
    assert_binds("disk_mb: 50", "for _ in range(n): os.mkdir('d'); os.chdir('d')", 20, 3000);
}

#[cfg(target_os = "linux")]
#[test]
fn temporary_files_and_closed_folders_count_as_disk() {
    let has_namespaces = crate::support::host::has_namespaces();
    let tmp = if has_namespaces { "'/tmp'" } else { "os.environ['TMPDIR']" };
    let fill = "for name in range(n): open(str(name), 'wb').write(bytes(1 << 20))";
    assert_binds("disk_mb: 5", &format!("os.chdir({tmp})\n{fill}"), 3, 8);
    assert_binds("disk_mb: 5", &format!("os.mkdir('closed', 0o300); os.chdir('closed')\n{fill}"), 3, 8);
}

#[test]
fn inputs_are_not_charged_to_the_disk_limit() {
    let world = World::with("inputs: {}\nlimits: { disk_mb: 1 }", "time.sleep(0.2); done()");
    crate::support::write(world.work.join("large"), vec![1; 3 << 20]);
    world.run(&["-i", "large"]).ok();
}

#[test]
fn cpu() {
    let code = "burn = 'import time\\nwhile time.process_time() < 0.3: pass'\nfor _ in range(n): subprocess.run([sys.executable, '-Sc', burn])";
    assert_binds("cpu_seconds: 1", code, 1, 6);
}

#[cfg(target_os = "linux")]
#[test]
fn shared_memory_threads_and_uncollected_children_count() {
    let hidden = "import mmap; held = mmap.mmap(-1, n << 20)\nfor _ in range(n): held.write(bytes(1 << 20)); held.madvise(mmap.MADV_DONTNEED)";
    assert_binds("memory_mb: 100", hidden, 60, 150);
    if crate::support::host::has_namespaces() {
        assert_binds(
            "memory_mb: 100",
            "for name in range(n): open(f'/dev/shm/{name}', 'wb').write(bytes(1 << 20))",
            60,
            99,
        );
    }
    let threads = "import threading; threading.stack_size(1 << 16)\nfor _ in range(n): threading.Thread(target=time.sleep, args=[20], daemon=True).start()";
    assert_binds("processes: 2", threads, 100, 1100);
    let uncollected = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(n): subprocess.run([sys.executable, '-Sc', 'import time\\nwhile time.process_time() < 0.3: pass'])";
    assert_binds("cpu_seconds: 1", uncollected, 1, 8);
}
