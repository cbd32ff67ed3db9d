//! Packages from a registry on loopback, installed by the real npm.

use serde_json::{Value, json};

use super::Project;
use crate::support::npm_registry::FileServer;
use crate::support::write;

/// Locked, with `a` 1.0.0 as its one package. Also returns that one's hash.
fn with_one_package(keys: &str, files: &[(&str, &str)]) -> (Project, String) {
    let project = Project::new(&format!("stdout: summary, {keys}"), files);
    let program = "#!/usr/bin/env node\nconsole.log('program')";
    let about = json!({"name": "a", "version": "1.0.0", "bin": {"a-tool": "tool.js"}});
    let integrity = project.registry.publish(about, &[("tool.js", program)]);
    project.write("package.json", r#"{"dependencies": {"a": "^1"}}"#);
    project.on_source("lock", &[]).ok();
    (project, integrity)
}

const PRINTS_A: (&str, &str) = ("main.cjs", "console.log(require('a'))");

#[test]
fn import_and_require_find_the_packages_at_the_root_and_beside_the_scripts() {
    let code = r#"import a from "a"; import b from "@scope/b"; import { createRequire } from "node:module";
        const require = createRequire(import.meta.url);
        const has = (name) => { try { return Boolean(require(name)); } catch { return false; } };
        console.log([a, b, require("alias"), has("for-tests"), has("for-aix")].join());"#;
    let (project, _) = with_one_package("", &[("scripts/main.mjs", code)]);
    let registry = &project.registry;
    for version in ["1.0.0", "2.0.0"] {
        registry.publish(json!({"name": "c", "version": version}), &[]);
    }
    let about = json!({"name": "@scope/b", "version": "1.0.0", "dependencies": {"c": "1"}});
    registry.publish(about, &[("index.js", "module.exports = 'b with ' + require('c')")]);
    registry.publish(json!({"name": "for-tests", "version": "1.0.0"}), &[]);
    registry.publish(json!({"name": "for-aix", "version": "1.0.0", "os": ["aix"]}), &[]);
    let wanted = json!({
        "dependencies": {"@scope/b": "1", "c": "2", "alias": "npm:c@2"},
        "optionalDependencies": {"for-aix": "1"},
        "devDependencies": {"for-tests": "1"},
    });
    project.write("scripts/package.json", &wanted.to_string());
    project.on_source("lock", &[]).ok();
    project.install().ok();
    assert_eq!(project.run("x").summary(), "a 1.0.0,b with c 1.0.0,c 2.0.0,false,false");
}

#[test]
fn no_install_script_runs_and_a_script_cannot_change_a_package() {
    let code = r#"const fs = require("fs"), file = require.resolve("eager");
        const can = (path) => { try { fs.appendFileSync(path, " "); return true; } catch { return false; } };
        console.log(require("eager"), can(file), can(file + ".new"), can(process.env.TMPDIR + "/own"));"#;
    let project = Project::new("stdout: summary", &[("main.cjs", code), (".npmrc", "ignore-scripts=false")]);
    let hook = format!(
        "\"{}\" hook.js",
        skillgate::runtime::node::discovery::installed().next().unwrap().interpreter.executable.display()
    );
    let scripts = json!({"preinstall": hook, "install": hook, "postinstall": hook, "prepare": hook});
    let about = json!({"name": "eager", "version": "1.0.0", "scripts": scripts});
    project.registry.publish(about, &[("hook.js", "require('fs').writeFileSync('index.js', 'module.exports = 1')")]);
    write(project.world.root.join("npmrc"), "ignore-scripts=false");
    project.write("package.json", &json!({"dependencies": {"eager": "1"}, "scripts": scripts}).to_string());
    project.on_source("lock", &[]).ok();
    project.on_source("check", &[]).ok().says("no install script is run, so these packages may not work: eager@1.0.0");
    project.install().ok();
    assert_eq!(project.run("x").summary(), "eager 1.0.0 false false true");
}

#[test]
fn a_package_with_another_hash_is_refused_even_if_it_is_optional() {
    let (project, _) = with_one_package("", &[PRINTS_A]);
    project.write("package.json", r#"{"optionalDependencies": {"a": "^1"}}"#);
    project.on_source("lock", &[]).ok();
    project.registry.publish(json!({"name": "a", "version": "1.0.0"}), &[("index.js", "other code")]);
    project.install().fails("not_ready").says("does not have the approved hash");
    project.run("x").fails("not_ready");
}

#[test]
fn the_users_settings_choose_the_registry_and_the_skill_does_not() {
    let (project, _) = with_one_package("", &[PRINTS_A]);
    let other = FileServer::start();
    let mut lock: Value = serde_json::from_str(&project.read("package-lock.json")).unwrap();
    lock["packages"]["node_modules/a"]["resolved"] = json!(format!("http://{}/a/-/1.0.0.tgz", other.address));
    project.write("package-lock.json", &lock.to_string());
    project.write(".npmrc", &format!("registry=http://{}", other.address));
    write(project.world.root.join("npmrc"), format!("registry=http://{}", project.registry.address));
    project.on_source("add", &[]).ok();
    crate::support::Ran::from(project.approval().env_remove("NPM_CONFIG_REGISTRY").output().unwrap()).ok();
    assert_eq!(project.run("x").summary(), "a 1.0.0");
    assert_eq!(other.requests(), [""; 0]);
}

#[test]
fn the_review_shows_each_package_with_its_hash() {
    let (project, first) = with_one_package("", &[PRINTS_A]);
    project.install().ok();
    project.cli(&["show", "t"]).ok().says(&format!("a@1.0.0 {first}"));
    assert_eq!(project.world.show("t")["npm_packages"], json!([{"name": "a", "version": "1.0.0", "integrity": first}]));
    let second = project.registry.publish(json!({"name": "a", "version": "1.0.0"}), &[]);
    write(project.world.installed("t/package-lock.json"), project.read("package-lock.json").replace(&first, &second));
    let changes = project.cli(&["diff", "t"]);
    changes.says(&format!("- package node_modules/a: a@1.0.0 ({first})"));
    changes.says(&format!("+ package node_modules/a: a@1.0.0 ({second})"));
}

#[test]
fn a_script_is_not_ready_until_its_packages_are_pinned() {
    let (project, _) = with_one_package("packages: [a]", &[PRINTS_A]);
    project.install().ok();
    project.run("x").ok();
    let (project, _) = with_one_package("packages: [a, '@scope/b']", &[PRINTS_A]);
    project.install().ok();
    project.run("x").fails("not_ready").says("main needs @scope/b,");
}

#[cfg(unix)]
#[test]
fn a_shell_script_gets_python_and_node_and_each_is_shared_by_itself() {
    let code = r#"node -p "require('a')"; a-tool; npx -y a-tool@1
        python -c 'import sys; print(sys.prefix != sys.base_prefix)'"#;
    let (project, _) = with_one_package("", &[("main.sh", code)]);
    let only_node = project.read("skill-scripts.yaml");
    project.write("skill-scripts.yaml", &format!("python: \">=3.9\"\n{only_node}"));
    project.install().ok().says(" and Node ");
    assert_eq!(project.run("x").summary(), "a 1.0.0\nprogram\nprogram\nTrue");

    let world = &project.world;
    world.install("only-python", "", "done()");
    project.write("SKILL.md", &crate::support::skill_md("only-node"));
    project.write("skill-scripts.yaml", &only_node);
    project.on_source("add", &[]).ok();
    world.approve("only-node", &[]).ok();
    let states = || {
        crate::support::files_in(world.home.join("environments"))
            .iter()
            .filter(|name| name.len() == 37 && name.contains(".json"))
            .count()
    };
    assert_eq!(states(), 2);

    project.cli(&["rebuild", "t"]).ok();
    project.cli(&["prune"]).ok();
    assert_eq!(states(), 2);
    project.run("x").ok();
}

#[cfg(unix)]
#[test]
fn a_script_that_starts_in_its_skill_finds_the_packages_from_there() {
    let files = [("main.sh", "node scripts/a.mjs"), ("scripts/a.mjs", "import a from 'a'; console.log(a)")];
    let (project, _) = with_one_package("start_in: skill", &files);
    project.install().ok();
    let result = project.run("x").json();
    assert_eq!((&result["summary"], &result["warnings"]), (&json!("a 1.0.0"), &json!([])));
}
