//! Mutates valid input to each parser of ours. Seeded and quick; `PROPTEST_CASES=N` makes it long.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use skillgate::admin::{Import, export};
use skillgate::approval::{Review, Reviewers, Signed};
use skillgate::run::RunResult;
use skillgate::skill::manifest::Host;
use skillgate::skill::{Files, Skill};
use skillgate::store::Snapshot;
use skillgate::text;

const MANIFEST: &[u8] = include_bytes!("../../manifests/examples/every-key.yaml");
const INSTRUCTIONS: &[u8] = b"---\nname: t\ndescription: Does: this\nmetadata:\n  a: [1, 2]\n---\nUse it.\n";
const LOCK_FILE: &str = "a[b]==1.0 ; os_name == 'nt' and python_version < '3.12' \\\n  --hash=sha256:";
const SPLINTERS: [&str; 30] = [
    "\n",
    "\r",
    "\t",
    " ",
    "\0",
    "\\",
    "\"",
    "'",
    ":",
    "- ",
    "[",
    "]",
    "{",
    "}",
    "(",
    "&a ",
    "*a",
    "<<: ",
    "!",
    "#",
    "=",
    ",",
    "/",
    "../",
    "---\n",
    "99999999999999999999",
    "-1",
    "é",
    "\u{202e}",
    "\u{1b}[2J",
];

/// Cuts, overwrites, inserts and copies, a few times.
fn mutations_of(valid: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let edit = (0..4, any::<Index>(), any::<Index>(), any::<u8>(), select(&SPLINTERS[..]));
    vec(edit, 1..5).prop_map(move |edits| {
        let mut bytes = valid.clone();
        for (kind, at, other, byte, splinter) in edits {
            let (at, other) = (at.index(bytes.len() + 1), other.index(bytes.len() + 1));
            let span = |start: usize| start..(start + usize::from(byte % 24)).min(bytes.len());
            let (range, new) = match kind {
                0 => (span(at), Vec::new()),
                1 => (at..(at + 1).min(bytes.len()), vec![byte]),
                2 => (at..at, splinter.into()),
                _ => (at..at, bytes[span(other)].to_vec()),
            };
            bytes.splice(range, new);
        }
        bytes
    })
}

fn skill_with(path: &str, bytes: &[u8]) -> Files {
    let mut files =
        Files::default().with("SKILL.md", INSTRUCTIONS).unwrap().with("skill-scripts.yaml", MANIFEST).unwrap();
    for entry in ["scripts/tally.py", "scripts/count.sh", "scripts/tidy.py"] {
        files = files.with(entry, b"").unwrap();
    }
    files.with(path, bytes).unwrap()
}

fn is_displayable(skill: &Skill) -> bool {
    !skill
        .problems
        .iter()
        .map(ToString::to_string)
        .chain(skill.warnings().to_vec())
        .any(|line| line.contains(text::is_invisible))
}

fn snapshot(files: Files) -> Snapshot {
    Snapshot::of("t".parse().unwrap(), files)
}

fn reviewer_line() -> Vec<u8> {
    let key = ssh_key::PublicKey::from(ssh_key::public::Ed25519PublicKey([7; 32])).to_openssh().unwrap();
    format!("\"a b\",c namespaces=\"git,skill*\",valid-before=\"20990101Z\" {key} note\n").into()
}

#[test]
fn what_is_mutated_starts_out_valid() {
    assert_eq!(Skill::read(&skill_with("requirements.txt", format!("{LOCK_FILE}{:064}", 0).as_bytes())).problems, []);
    Reviewers::parse(str::from_utf8(&reviewer_line()).unwrap(), jiff::Timestamp::UNIX_EPOCH).unwrap();
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_manifest_is_refused_in_words_or_usable(bytes in mutations_of(MANIFEST.into())) {
        let snapshot = snapshot(skill_with("skill-scripts.yaml", &bytes));
        prop_assert!(is_displayable(snapshot.skill()));
        for script in snapshot.skill().manifest.scripts.iter().filter(|_| snapshot.skill().problems.is_empty()) {
            prop_assert!(jsonschema::meta::is_valid(&script.advertised_schema()));
            let _ = script.check_arguments(json!({"source": "a.bib", "drop": ["a"]}).as_object().unwrap().clone());
        }
        let changes = Review::between(Some(skill_with("other", b"")), &snapshot).permission_changes();
        prop_assert!(!json!(changes).to_string().contains(text::is_invisible));
    }

    #[test]
    fn front_matter_has_a_description_or_a_problem(bytes in mutations_of(INSTRUCTIONS.into())) {
        let skill = Skill::read(&skill_with("SKILL.md", &bytes));
        prop_assert!(is_displayable(&skill));
        prop_assert_eq!(skill.description().is_empty(), !skill.problems.is_empty());
    }

    #[test]
    fn a_lock_file_means_the_same_when_written_again(bytes in mutations_of(format!("{LOCK_FILE}{:064}\n", 0).into())) {
        let skill = Skill::read(&skill_with("requirements.txt", &bytes));
        prop_assert!(is_displayable(&skill));
        if skill.problems.is_empty() {
            prop_assert_eq!(&Skill::read(&skill_with("requirements.txt", skill.lock_file.canonical().as_bytes())).lock_file, &skill.lock_file);
        }
    }

    #[test]
    fn a_bad_result_is_never_quoted(bytes in mutations_of(br#"{"summary": "secret", "warnings": ["secret"], "metrics": {"secret": 1}}"#.into())) {
        prop_assert!(RunResult::from_stdout(&bytes).err().is_none_or(|error| !error.for_model().contains("secret")));
    }

    #[test]
    fn a_host_is_only_ever_a_plain_name(bytes in mutations_of(b"api.example-1.test".into())) {
        if let Ok(host) = String::from_utf8_lossy(&bytes).parse::<Host>() {
            prop_assert!(host.as_str().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte)));
            prop_assert!(host.as_str().parse::<std::net::IpAddr>().is_err());
        }
    }

    #[test]
    fn a_list_of_reviewers_is_read_or_refused_by_line(bytes in mutations_of(reviewer_line())) {
        let parsed = Reviewers::parse(&String::from_utf8_lossy(&bytes), jiff::Timestamp::UNIX_EPOCH);
        prop_assert!(parsed.err().is_none_or(|error| error.cause().starts_with("line ")));
        prop_assert!(Signed::verify(&bytes, &bytes).is_none());
    }

    #[test]
    fn a_damaged_zip_never_yields_other_contents(bytes in mutations_of(export::zip(&snapshot(skill_with("a", b"a")), &[]).unwrap())) {
        let folder = tempfile::tempdir().unwrap();
        let (path, original) = (folder.path().join("t.zip"), skill_with("a", b"a"));
        std::fs::write(&path, bytes).unwrap();
        if let Ok(candidate) = Import::open(path.to_str().unwrap(), None).and_then(|import| import.read(&["t".into()], None, &[])) {
            prop_assert!(candidate.snapshot.files().iter().all(|(_, read)| original.iter().any(|(_, bytes)| bytes == read)));
        }
    }
}
