//! Manifests, lock files and front matter, as people write them.

use serde_json::json;
use skillgate::skill::{Files, Skill};

use crate::support::{World, manifest, skill_md};

fn skill_of(extra: &[(&str, &[u8])]) -> Skill {
    let (instructions, plain) = (skill_md("t"), manifest(""));
    let defaults =
        [("SKILL.md", instructions.as_bytes()), ("skill-scripts.yaml", plain.as_bytes()), ("scripts/main.py", b"")];
    let mut files = Files::default();
    for (path, bytes) in
        extra.iter().chain(defaults.iter().filter(|(path, _)| extra.iter().all(|(other, _)| other != path)))
    {
        files.insert(path.parse().unwrap(), *bytes).unwrap();
    }
    Skill::read(&files)
}

fn problems(file: &str, text: &str) -> String {
    skill_of(&[(file, text.as_bytes())]).problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

#[test]
fn all_problems_are_reported_together_each_with_its_key() {
    let found = problems(
        "skill-scripts.yaml",
        "python: newest\nscripts:
  - name: Bad Name
    entry: ../outside.py
    timeout: 5
    secrets: [TOKEN]
    timeout_seconds: 4000
    network: 'allowlist:'
    inputs: { max_mb: 201, extensions: ['*.csv'] }
    parameters:
      properties:
        inputs: { type: string }
        a: { type: object }
        b: { type: integer, default: many, pattern: x }
        c: { type: array }
        d: { type: string, pattern: '(' }
      required: [e]
  - { name: a-b, description: x, entry: scripts/missing.py }
  - { name: a_b, description: x, entry: scripts/main.py }",
    );
    let keys = [
        "python",
        "[0].name",
        "[0].description",
        "[0].entry",
        "[0].timeout",
        "[0].secrets",
        "[0].timeout_seconds",
        "[0].network",
        "inputs.max_mb",
        "inputs.extensions",
        "properties.inputs",
        "a.type",
        "b.default",
        "b.pattern",
        "c.items",
        "d.pattern",
        "parameters.required",
        "[1].entry",
        "[2].name",
    ];
    for key in keys {
        assert!(found.contains(&format!("{key}: ")), "nothing about {key} in:\n{found}");
    }
    assert_eq!(found.lines().count(), keys.len(), "{found}");
}

#[test]
fn syntax_errors_and_duplicate_keys_name_their_line() {
    assert!(problems("skill-scripts.yaml", "python: '3.12'\nscripts:\n\t- name: x").contains("line 3"));
    let twice = problems("skill-scripts.yaml", &manifest("network: deny\nnetwork: allowlist:example.com"));
    assert!(twice.contains("duplicate") && twice.contains("network") && twice.contains("line "), "{twice}");
}

#[test]
fn hosts_are_plain_names() {
    let with = |hosts: &str| {
        skill_of(&[("skill-scripts.yaml", manifest(&format!("network: \"allowlist:{hosts}\"")).as_bytes())])
    };
    assert_eq!(
        json!(with("API.Example.com., b.test").manifest.scripts[0].network.hosts()),
        json!(["api.example.com", "b.test"])
    );
    for bad in [
        "",
        "a.test,",
        "https://a.test",
        "a.test:443",
        "*.a.test",
        "192.0.2.1",
        "0xc0000201",
        "3221225985",
        "[2001:db8::1]",
        "u@a.test",
        "a.test\\r\\nb",
        "a.test\\0",
    ] {
        assert_eq!(with(bad).problems.len(), 1, "{bad}");
    }
}

#[test]
fn an_unquoted_3_10_is_not_3_1() {
    let skill = skill_of(&[("skill-scripts.yaml", manifest("").replace("\">=3.9\"", "3.10").as_bytes())]);
    let python = skill.manifest.python.unwrap();
    assert!(python.allows([3, 10, 13]) && !python.allows([3, 1, 0]) && !python.allows([3, 11, 0]));
}

#[test]
fn files_saved_on_windows_mean_the_same() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let with_bom = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    let (instructions, keys) = (skill_md("t"), manifest("inputs: { extensions: [CSV] }"));
    let lock = format!("six==1.16.0 \\\n    --hash=sha256:{}\n", "a".repeat(64));
    let clean = skill_of(&[("skill-scripts.yaml", keys.as_bytes()), ("requirements.txt", lock.as_bytes())]);
    for save in [with_bom, utf16] {
        let saved = skill_of(&[
            ("SKILL.md", &save(&instructions)),
            ("skill-scripts.yaml", &save(&keys)),
            ("requirements.txt", &save(&lock)),
        ]);
        assert_eq!((&saved.problems, saved.warnings(), saved.description()), (&vec![], &[][..], "A skill for a test"));
        assert_eq!((&saved.manifest.scripts, &saved.lock_file), (&clean.manifest.scripts, &clean.lock_file));
    }
}

#[test]
fn small_files_cannot_expand_into_large_ones() {
    let bomb = format!("a: &a [{}]\nb: [{}]", "x,".repeat(1000), "*a,".repeat(1000));
    assert!(problems("skill-scripts.yaml", &bomb).contains("100,000 values"));
    assert!(problems("skill-scripts.yaml", &"[".repeat(100_000)).contains("nested too deeply"));
    assert!(problems("skill-scripts.yaml", &"#".repeat(300_000)).contains("256 KB"));
}

#[test]
fn front_matter_that_bends_the_format_loads_with_a_warning() {
    for (header, description) in [
        ("name: t\ndescription: Use when: the user asks\n  for more", "Use when: the user asks for more"),
        ("name: My_Skill\ndescription: Fine", "Fine"),
        ("name: t\nversion: 2\ndescription: Fine", "Fine"),
        ("name: t\ndescription: \"Quoted\" at the start", "\"Quoted\" at the start"),
        ("description: Fine", "Fine"),
    ] {
        let skill = skill_of(&[("SKILL.md", format!("---\n{header}\n---\n").as_bytes())]);
        assert_eq!(
            (skill.problems.len(), skill.warnings().len(), skill.description()),
            (0, 1, description),
            "{header}"
        );
    }
    let long = skill_of(&[("SKILL.md", (skill_md("t") + &"word ".repeat(5000)).as_bytes())]);
    assert!(long.problems.is_empty() && long.warnings()[0].contains("tokens"));
    assert!(problems("SKILL.md", "# Just a title").contains("no front matter"));
}

#[test]
fn a_lock_file_takes_only_pinned_and_hashed_packages() {
    let hash = format!("--hash=sha256:{}", "a".repeat(64));
    let written = format!(
        "# from uv\nPy_YAML[c]==6.0 ; sys_platform == 'win32' \\\n    {hash}\n    # via x\n\nsix==1.16.0 {hash}  # why\n"
    );
    let lock_file = skill_of(&[("requirements.txt", written.as_bytes())]).lock_file;
    assert_eq!(lock_file.canonical(), format!("py-yaml==6.0 ; sys_platform == 'win32' {hash}\nsix==1.16.0 {hash}\n"));
    for (line, why) in [
        ("six==1.16.0".to_owned(), "no --hash"),
        (format!("six>=1 {hash}"), "not pinned"),
        (format!("six==1.* {hash}"), "not pinned"),
        ("six==1 --hash=md5:00".to_owned(), "not a SHA-256"),
        (format!("six @ https://example.com/six.whl {hash}"), "URL"),
        (format!("six==1 {hash} --no-binary six"), "--no-binary"),
        ("--index-url https://example.com".to_owned(), "--index-url"),
        ("-e .".to_owned(), "\"-e\""),
        ("-r other.txt".to_owned(), "\"-r\""),
    ] {
        let found = problems("requirements.txt", &format!("# first\n{line}\n"));
        assert!(found.contains("line 2") && found.contains(why), "{line}: {found}");
    }
}

#[test]
fn a_skill_with_problems_is_installed_and_shown_but_not_approved() {
    let world = World::new();
    world.add(&world.source("t", "secrets: [KEY]", "done()")).ok().says("scripts[0].secrets");
    world.cli(&["show", "t"]).ok().says("never given secrets");
    world.approve("t", &[]).fails("refused").says("scripts[0].secrets");
    world.run(&[]).fails("not_approved");
}
