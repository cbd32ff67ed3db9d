//! Which lock files are accepted, and what `skillgate lock` writes.

use serde_json::{Value, json};

use super::Project;

fn hash() -> String {
    format!("sha512-{}==", "A".repeat(86))
}

fn lock_with(range: &str, entry: &Value) -> String {
    json!({"lockfileVersion": 3, "packages": {"": {"dependencies": {"a": range}}, "node_modules/a": entry}}).to_string()
}

#[test]
fn what_cannot_be_pinned_is_a_problem() {
    let project = Project::new("", &[("main.mjs", "")]);
    let check = |lock: &str| {
        project.write("package-lock.json", lock);
        project.on_source("check", &[])
    };
    let good = json!({"version": "1.0.0", "integrity": hash()});
    let with = |key: &str, value: Value| {
        let mut entry = good.clone();
        entry[key] = value;
        lock_with("^1", &entry)
    };
    check(&lock_with("^1", &good)).ok();
    check(&lock_with("^1", &good).replace("Version\":3", "Version\":2")).ok();
    for (lock, why) in [
        (with("resolved", json!("git+ssh://git@example.com/a.git#0123")), "cannot be pinned"),
        (with("resolved", json!("file:../a.tgz")), "cannot be pinned"),
        (with("link", json!(true)), "cannot be pinned"),
        (lock_with("https://example.com/a.tgz", &good), "cannot be pinned"),
        (with("dependencies", json!({"b": "owner/b"})), "cannot be pinned"),
        (with("dependencies", json!({"b": "^1"})), "\"b\" is needed, and not listed"),
        (with("integrity", json!("")), "`integrity` hash"),
        (with("integrity", json!(format!("sha1-{}=", "A".repeat(27)))), "`integrity` hash"),
        (with("version", json!("1.0.0-a.tgz")), "exact version"),
        (with("name", json!("../a")), "plain name"),
        (lock_with("^1", &good).replace("node_modules/a", "node_modules/../a"), "plain name"),
        (lock_with("^1", &good).replace("Version\":3", "Version\":1"), "only 2 and 3"),
        ("[".repeat(1000), "not a lock file of npm"),
        (" ".repeat(5 << 20), "larger than 4 MB"),
    ] {
        check(&lock).fails("bad_input").says("package-lock.json").says(why);
    }
}

#[test]
fn a_lock_file_means_nothing_without_the_key_or_away_from_the_scripts() {
    let project = Project::new("", &[("main.sh", ""), ("assets/app/package-lock.json", "broken")]);
    project.on_source("check", &[]).ok();
    project.write("package-lock.json", "broken");
    project.on_source("check", &[]).fails("bad_input");
    project.write("skill-scripts.yaml", &project.read("skill-scripts.yaml").replace("node: \">=20\"\n", ""));
    assert_eq!(project.on_source("check", &["--json"]).json()["warnings"], json!([]));
}

#[test]
fn lock_keeps_versions_until_an_upgrade_and_names_no_registry() {
    let project = Project::new("", &[("main.mjs", ""), ("package.json", r#"{"dependencies": {"a": "^1"}}"#)]);
    project.on_source("check", &[]).ok().says("asks for \"a\", which package-lock.json does not pin");
    let integrity = project.registry.publish(json!({"name": "a", "version": "1.0.0"}), &[]);
    project.on_source("lock", &[]).ok().says("+ a@1.0.0");
    let lock = project.read("package-lock.json");
    assert!(lock.contains(&integrity) && !lock.contains("127.0.0.1"), "{lock}");
    project.on_source("check", &[]).ok().omits("does not pin");

    project.registry.publish(json!({"name": "a", "version": "1.1.0"}), &[]);
    project.on_source("lock", &[]).ok().says("No version changed");
    project.on_source("lock", &["--upgrade"]).ok().says("- a@1.0.0").says("+ a@1.1.0");
}

#[test]
fn a_lock_that_fails_says_why_and_writes_nothing() {
    let project = Project::new("", &[("main.mjs", "")]);
    project.on_source("lock", &[]).fails("bad_input").says("has no package.json");
    project.on_source("lock", &["yaml"]).fails("bad_input").says("List npm packages in package.json");
    let elsewhere = format!("git+http://{}/b.git", project.registry.address);
    project.registry.publish(json!({"name": "indirect", "version": "1.0.0", "dependencies": {"b": elsewhere}}), &[]);
    for (dependencies, word, why) in [
        (json!({"absent": "1"}), "bad_input", "no such package"),
        (json!({"a": "file:../a"}), "bad_input", "cannot be pinned"),
        (json!({"a": elsewhere}), "bad_input", "cannot be pinned"),
        (json!({"indirect": "1"}), "not_ready", "from git"),
    ] {
        project.write("package.json", &json!({"dependencies": dependencies}).to_string());
        project.on_source("lock", &[]).fails(word).says(why);
    }
    assert!(!project.source.join("package-lock.json").exists());
    assert!(!project.registry.requests().concat().contains("b.git"));
}
