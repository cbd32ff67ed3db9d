//! What a script finds when it starts.

use serde_json::json;

use crate::support::{Ran, World, manifest, write};

#[test]
fn it_starts_like_a_plain_script_with_its_siblings_then_the_root() {
    let world = World::new();
    let code = "import shared, rooted, subprocess
asset = open(os.path.join(os.path.dirname(__file__), '..', 'asset.txt')).read()
child = subprocess.check_output([sys.executable, '-c', 'import rooted; print(rooted.x)'], text=True).strip()
done([__name__, len(sys.argv), sys.stdin.read(), shared.x, rooted.x, child, asset]); exit()";
    let source = world.source("t", "", code);
    for (path, content) in [
        ("scripts/shared.py", "x = 'sibling'"),
        ("shared.py", "x = 'root'"),
        ("rooted.py", "x = 'root'"),
        ("asset.txt", "é"),
    ] {
        write(source.join(path), content);
    }
    world.add(&source).ok();
    world.approve("t", &[]).ok();
    assert_eq!(world.run(&[]).summary(), "['__main__', 1, '', 'sibling', 'root', 'root', 'é']");
}

#[cfg(unix)]
#[test]
fn its_environment_is_ours_and_its_text_is_utf8() {
    let code = "inside = all(os.environ[name].startswith(os.getcwd()) for name in ('HOME', 'TMPDIR'))
names = sorted(name for name in os.environ if not name.startswith(('LC_', '__CF', 'GIT_CONFIG_NOSYSTEM')))
print(json.dumps({'summary': f'{names} {inside} {sys.stdout.encoding} €'}, ensure_ascii=False))";
    let world = World::with("", code);
    let variables = [
        ("API_KEY", "secret"),
        ("PYTHONPATH", "/x"),
        ("HTTPS_PROXY", "x"),
        ("LC_ALL", "C"),
        ("LANG", "de_DE.ISO-8859-1"),
        ("TZ", "UTC"),
    ];
    let ran = Ran::from(world.run_command(&[]).envs(variables).output().unwrap());
    assert_eq!(
        ran.summary(),
        "['CW_OUTPUT_DIR', 'CW_REQUEST', 'HOME', 'LANG', 'LOGNAME', 'PATH', 'TMPDIR', 'TZ', 'USER'] True utf-8 €"
    );
}

#[test]
fn it_sees_no_package_of_the_host() {
    let world = World::with(
        "",
        "import importlib.metadata as m; done([len(list(m.distributions())), 'csv' in str(__import__('csv'))])",
    );
    assert_eq!(world.run(&[]).summary(), "[0, True]");
}

#[test]
fn parameters_are_checked_typed_and_filled_in() {
    let keys = "parameters:
  properties:
    code: { type: string, pattern: '^[0-9]+$' }
    count: { type: integer, minimum: 1, default: 3 }
    flag: { type: boolean }
    shares: { type: array, items: { type: number }, maxItems: 2 }
  required: [code]";
    let world = World::with(keys, "done(parameters)");
    assert_eq!(world.run(&["-p", "code=007"]).summary(), "{'code': '007', 'count': 3}");
    let all = ["-p", "shares=0.5", "-p", "shares=2", "-p", "flag=True", "-p", "count=2.0", "-p", "code=1"];
    assert_eq!(world.run(&all).summary(), "{'code': '1', 'count': 2, 'flag': True, 'shares': [0.5, 2]}");
    world
        .run(&["-p", "count=0", "-p", "other=1"])
        .fails("bad_input")
        .says("\"code\" is a required")
        .says("count: 0")
        .says("'other'");
    world.run(&["-p", "code=1", "-p", "count=123456789012345678901"]).fails("bad_input").says("too large");
    world.run(&["-p", "code=1\n"]).fails("bad_input").says("does not match");
    world.run(&["-p", "code=1", "-i", "a.csv"]).fails("bad_input").says("'inputs'");
}

#[cfg(unix)]
#[test]
fn a_shell_script_needs_no_python() {
    let world = World::new();
    let source = world.source("t", "", "");
    write(source.join("skill-scripts.yaml"), "scripts: [{ name: main, description: x, entry: run.sh }]");
    write(source.join("run.sh"), r#"echo "{\"summary\": \"$(echo "${BASH_VERSION:+bash}" | tr a-z A-Z)\"}""#);
    world.add(&source).ok();
    world.approve("t", &[]).ok();
    assert_eq!(world.run(&[]).summary(), "BASH");
}

#[cfg(unix)]
#[test]
fn a_python_behind_a_version_manager_is_found_despite_a_dead_shim() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::with("", "done()");
    let shown = world.cli(&["show", "t"]).stdout;
    let real = shown.lines().find_map(|line| line.split_once("ready, Python ")?.1.split_once(" at ")).unwrap().1;
    // The manager's Python notes that it was asked, and then is the real one.
    let managed = world.root.join("pyenv/versions/3.99.0/bin/python3");
    let asked = world.root.join("asked");
    write(&managed, format!("#!/bin/sh\n: > '{}'\nexec '{real}' \"$@\"\n", asked.display()));
    write(world.root.join("pyenv/shims/python3"), "#!/bin/sh\nexit 127\n");
    for program in [managed, world.root.join("pyenv/shims/python3")] {
        std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
    }
    write(world.installed("t/skill-scripts.yaml"), manifest("").replace(">=3.9", ">=3.8"));
    let mut approve = world.command(&["approve", "t", "--digest", &world.digest("t")]);
    approve.env("PATH", world.root.join("pyenv/shims")).env("PYENV_ROOT", world.root.join("pyenv"));
    Ran::from(approve.output().unwrap()).ok();
    assert!(asked.exists());
    assert_eq!(world.run(&[]).json()["summary"], json!("done"));
}
