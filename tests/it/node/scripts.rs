//! How a script starts, crashes and meets its limits, and which Node it gets.

use serde_json::json;
use skillgate::skill::manifest::NodeRequirement;

use super::Project;
use crate::support::{PAYROLL, assert_no_payroll, with_hashes, write};

#[test]
fn a_script_knows_that_it_is_the_main_one() {
    let module = "import { pathToFileURL } from 'node:url';
        console.log(import.meta.url === pathToFileURL(process.argv[1]).href, process.argv.slice(2), process.execArgv)";
    let common = "console.log(require.main === module && process.argv[1] === __filename, process.argv.slice(2), [])";
    for file in [("scripts/main.mjs", module), ("scripts/main.cjs", common), ("main.js", common)] {
        assert_eq!(Project::installed("", &[file]).run("a b").summary(), "true [ 'a b' ] []");
    }
}

#[test]
fn the_usual_checks_for_the_main_script_hold_in_a_home_with_a_space() {
    for check in ["`file://${process.argv[1]}`", "(await import('node:url')).pathToFileURL(process.argv[1]).href"] {
        for entry in ["main.mjs", "main.ts"] {
            let code = format!("console.log(import.meta.url === {check})");
            let mut project = Project::new("stdout: summary", &[(entry, &code)]);
            project.world.home = project.world.root.join("Application Support");
            project.install().ok();
            assert_eq!(project.run("x").summary(), "true", "{entry}: {check}");
        }
    }
}

#[test]
fn check_warns_of_a_main_check_that_an_allowed_node_lacks() {
    let project = Project::new("", &[("main.mjs", "if (import.meta.main) work();")]);
    project.on_source("check", &[]).ok().says("main tests import.meta.main");
    project.write("skill-scripts.yaml", &project.read("skill-scripts.yaml").replace(">=20", "^22.18 || >=24.2"));
    project.on_source("check", &[]).ok().omits("import.meta.main");
}

#[test]
fn a_package_json_above_the_home_does_not_change_how_a_script_is_read() {
    let project = Project::installed("", &[("main.js", "console.log(typeof require)")]);
    write(project.world.root.join("package.json"), r#"{"type": "module"}"#);
    assert_eq!(project.run("x").summary(), "function");
}

#[test]
fn a_crash_tells_its_class_and_place_and_is_no_verdict() {
    let code = r#"const secret = process.argv[2] + "-Okafor";
        const ways = {
          thrown() { throw new RangeError(secret); },
          async rejected() { await null; require("./help.cjs")(secret); },
          system() { require("fs").readFileSync(secret); },
          text() { throw secret; },
          verdict() { process.exit(1); },
          handled() { process.on("uncaughtException", () => process.exit(1)); throw new Error(secret); },
          worker() { new (require("worker_threads").Worker)("throw 1", { eval: true }).on("error", ways.verdict); },
        };
        ways[process.argv[2]]();"#;
    let help = "class Unpaid extends Error {}\nmodule.exports = (why) => { throw new Unpaid(why); };";
    let keys = "exit_messages: { 1: They differ }";
    let project = Project::installed(keys, &[("a (b)/main.cjs", code), ("a (b)/help.cjs", help)]);
    for (way, told) in [
        ("thrown", "RangeError at a (b)/main.cjs line 3"),
        ("rejected", "Unpaid at a (b)/help.cjs line 2"),
        ("system", "Error at a (b)/main.cjs line 5 (ENOENT)"),
        ("text", "Error (exit code 1"),
    ] {
        project.run(way).fails("exit").says(&format!("the script failed with {told}")).omits("Okafor");
    }
    for way in ["verdict", "handled", "worker"] {
        assert_eq!(project.run(way).summary(), "They differ", "{way}");
    }
}

#[cfg(unix)]
#[test]
fn a_crash_in_a_node_that_a_shell_script_starts_is_no_verdict() {
    let files = [
        ("main.sh", r#"node "$(dirname "$0")/work.mjs" "$1""#),
        ("work.mjs", "if (process.argv[2] === 'crash')\n  null.x;\nprocess.exit(1);"),
    ];
    let project = Project::installed("exit_messages: { 1: They differ }", &files);
    project.run("crash").fails("exit").says("TypeError at work.mjs line 2");
    assert_eq!(project.run("verdict").summary(), "They differ");
}

/// Past its limit a script holds what it has, so that the outcome does not depend on the watchdog's speed.
#[track_caller]
fn assert_binds(limit: &str, code: &str, within: u32, beyond: u32) {
    let ending = format!("setTimeout(() => process.exit(0), n === {beyond} ? 20000 : 200);");
    let code = format!("const n = Number(process.argv[2]); globalThis.held = []; {code}; {ending}");
    let project = Project::installed(&format!("limits: {{ {limit} }}"), &[("main.cjs", &code)]);
    project.run(&within.to_string()).ok();
    project.run(&beyond.to_string()).fails("limit").says(limit);
}

#[test]
fn the_limit_of_memory_binds() {
    assert_binds("memory_mb: 150", "held.push(Buffer.alloc(n << 20, 1))", 30, 300);
    assert_binds(
        "memory_mb: 200",
        "const m = new Map(); for (let i = 0; i < n; i++) m.set(i, 'x' + i)",
        1000,
        20_000_000,
    );
}

#[test]
fn the_heap_is_as_large_as_the_limit() {
    let code = "console.log(require('v8').getHeapStatistics().heap_size_limit / 2 ** 20)";
    let heap_under = |limit: u32| -> f64 {
        let project = Project::installed(&format!("limits: {{ memory_mb: {limit} }}"), &[("main.cjs", code)]);
        project.run("x").summary().parse().unwrap()
    };
    // Node adds the room for new objects, which is the same in both.
    assert!((heap_under(6000) - heap_under(300) - 5700.0).abs() < 1.0);
}

#[test]
fn the_limit_of_processes_binds_and_leaves_room_for_threads() {
    let code = "new (require('worker_threads').Worker)('', { eval: true }); for (let i = 0; i < n; i++) \
        require('child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 20000)'])";
    assert_binds("processes: 2", code, 1, 4);
}

#[test]
fn the_limit_of_disk_binds() {
    assert_binds(
        "disk_mb: 5",
        "for (let i = 0; i < n; i++) require('fs').writeFileSync(`${i}`, Buffer.alloc(1 << 20))",
        3,
        8,
    );
}

#[test]
fn the_limit_of_time_binds() {
    let project = Project::installed("timeout_seconds: 2", &[("main.mjs", "setTimeout(() => {}, +process.argv[2])")]);
    project.run("0").ok();
    project.run("20000").fails("timeout");
}

#[test]
fn masking_takes_the_code_for_the_authors_words_but_no_package_or_test() {
    let code = r#"const [name] = require("fs").readFileSync(0, "utf8").split("\n")[1].split(",");
        try { undefined[name]; } catch (error) { console.log(`${require("./words.js")} ${name}. ${error}`); }"#;
    let files = [
        ("main.cjs", code),
        ("words.js", "module.exports = 'Reimbursed'"),
        ("node_modules/names/index.js", "// Ingrid"),
        ("words.spec.ts", "// Okafor"),
    ];
    let project = Project::new("", &files);
    let script = "parameters: { properties: { rows: { type: file } } }, args: [], stdin: rows, stdout: masked";
    let manifest =
        format!("node: 20 || >=22\nscripts: [{{ name: main, description: Works, entry: main.cjs, {script} }}]");
    project.write("skill-scripts.yaml", &manifest);
    project.install().ok();
    write(project.world.work.join("pay.csv"), PAYROLL);
    let result = project.world.run(&["-p", "rows=pay.csv"]).json();
    assert_no_payroll(&result);
    let expected = "Reimbursed #. TypeError: Cannot read properties of undefined (reading '#')";
    assert_eq!(with_hashes(&result["summary"]), json!(expected));
}

#[test]
fn a_range_of_versions_means_what_it_means_to_npm() {
    for (range, inside, outside) in [
        (">=20", [26, 0, 0], [19, 9, 9]),
        ("22", [22, 18, 1], [23, 0, 0]),
        ("22.x", [22, 0, 0], [21, 9, 0]),
        (">20", [21, 0, 0], [20, 9, 0]),
        (">= 20, <=22", [22, 9, 0], [23, 0, 0]),
        (">=20 <22", [21, 0, 0], [22, 0, 0]),
        ("^20.10 || >=22", [20, 11, 0], [21, 0, 0]),
        ("~22.4.1", [22, 4, 9], [22, 5, 0]),
    ] {
        let requirement: NodeRequirement = range.parse().unwrap();
        assert!(requirement.allows(inside) && !requirement.allows(outside), "{range}");
    }
    for range in ["", "lts", ">=", "1.2.3.4", "20 ||", "!20", "20-22"] {
        assert!(range.parse::<NodeRequirement>().is_err(), "{range}");
    }
}

#[test]
fn an_entry_needs_the_key_and_a_missing_node_gets_its_install_command() {
    let project = Project::new("", &[("main.mjs", "")]);
    let manifest = project.read("skill-scripts.yaml");
    project.write("skill-scripts.yaml", &manifest.replace("node: \">=20\"\n", ""));
    project.on_source("check", &[]).fails("bad_input").says("node: this key is missing");
    project.write("skill-scripts.yaml", &manifest.replace(">=20", ">=98"));
    project.install().fails("not_ready").says("no installed Node will do for >=98 (found: ").says("Install Node 98");
    project.run("x").fails("not_ready").says("Install Node 98");
}

#[cfg(unix)]
#[test]
fn with_a_bare_path_the_newest_node_of_the_version_managers_is_taken() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new("stdout: summary", &[("main.mjs", "console.log('ran')")]);
    let real = skillgate::runtime::node::discovery::installed().next().unwrap().interpreter.executable;
    // Each is the machine's Node, under a version that no machine has.
    for (folder, version) in
        [(".nvm/versions/node/v97.0.0", 97), (".local/share/fnm/node-versions/v98.0.0/installation", 98)]
    {
        let (node, real) = (project.world.root.join(folder).join("bin/node"), real.display());
        let pretence = format!("Object.defineProperty(process.versions, 'node', {{ value: '{version}.0.0' }})");
        write(&node, format!("#!/bin/sh\nexec '{real}' -e \"{pretence}; eval(process.argv[1])\" -- \"$2\""));
        std::fs::set_permissions(node, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    project.on_source("add", &[]).ok();
    let mut approval = project.approval();
    approval.env("PATH", "").env("HOME", &project.world.root).env_remove("NVM_DIR").env_remove("FNM_DIR");
    crate::support::Ran::from(approval.output().unwrap()).ok().says("ready, with Node 98.0.0");
    assert_eq!(project.run("x").summary(), "ran");
}

#[cfg(target_os = "linux")]
#[test]
fn a_node_that_waited_gets_the_words_and_the_folder_of_its_call() {
    let code = "const { basename } = require('path');\n\
        console.log(process.argv[2], basename(process.cwd()), process.env.SKILLGATE_HELD, __filename.split('/').at(-3))";
    for entry in ["main.cjs", "main.ts"] {
        let project = Project::installed("start_in: files", &[(entry, code)]);
        let mut client = project.world.serve(&[]);
        client.call("t__main", &serde_json::json!({}));
        let waiting = || project.world.markers("here");
        crate::support::eventually("a Node waits", || waiting().len() == 1);
        let run = waiting()[0].iter().nth_back(2).unwrap().to_str().unwrap().to_owned();
        let result = client.call("t__main", &serde_json::json!({"n": "second"}));
        assert_eq!(result["structuredContent"]["summary"], format!("second folder undefined {run}"), "{result}");
    }
}

#[test]
fn the_python_scripts_of_a_skill_run_while_its_node_is_missing() {
    let project = Project::new("", &[("main.cjs", ""), ("other.py", "print('ran')")]);
    let other =
        "  - { name: other, description: Works, entry: other.py, args: [], stdout: summary }\npython: '>=3.9'\n";
    project.write("skill-scripts.yaml", &(project.read("skill-scripts.yaml").replace(">=20", ">=999") + other));
    project.install().fails("not_ready");
    project.run("x").fails("not_ready");
    assert_eq!(project.cli(&["run", "t/other", "--workdir", "work"]).summary(), "ran");
}
