//! Mutates valid input to each parser of ours. Seeded and quick; `PROPTEST_CASES=N` makes it long.

use std::cell::Cell;
use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;
use skillgate::admin::{Import, export};
use skillgate::approval::{Review, Reviewers, Signed};
use skillgate::run::Report;
use skillgate::skill::manifest::{Host, Settings};
use skillgate::skill::{Files, Skill};
use skillgate::store::Snapshot;

use crate::support::could_mislead;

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
        .any(|line| line.contains(could_mislead))
}

fn snapshot(files: Files) -> Snapshot {
    Snapshot::of("t".parse().unwrap(), files)
}

fn reviewer_line() -> Vec<u8> {
    let key = ssh_key::PublicKey::from(ssh_key::public::Ed25519PublicKey([7; 32])).to_openssh().unwrap();
    format!("\"a b\",c namespaces=\"git,skill*\",valid-before=\"20990101Z\" {key} note\n").into()
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() }
}

/// A statement, and its signature by a fixed key.
static SIGNED: LazyLock<(Vec<u8>, Vec<u8>)> = LazyLock::new(|| {
    let statement = json!({
        "act": "approve", "skill": "t", "digest": "0".repeat(64), "scripts": ["main"],
        "no_confirm": false, "lifts": [], "at": "2026-01-01T00:00:00Z",
    });
    let text = statement.to_string().into_bytes();
    let key = ssh_key::PrivateKey::from(ssh_key::private::Ed25519Keypair::from_seed(&[7; 32]));
    let signature = key.sign("skillgate", ssh_key::HashAlg::Sha512, &text).unwrap();
    (text, signature.to_pem(ssh_key::LineEnding::LF).unwrap().into_bytes())
});

#[test]
fn what_is_mutated_starts_out_valid() {
    assert_eq!(Skill::read(&skill_with("requirements.txt", format!("{LOCK_FILE}{:064}", 0).as_bytes())).problems, []);
    Reviewers::parse(str::from_utf8(&reviewer_line()).unwrap(), jiff::Timestamp::UNIX_EPOCH).unwrap();
    assert!(Signed::verify(&SIGNED.0, &SIGNED.1).is_some());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_manifest_is_refused_in_words_or_usable(bytes in mutations_of(MANIFEST.into())) {
        let snapshot = snapshot(skill_with("skill-scripts.yaml", &bytes));
        prop_assert!(is_displayable(snapshot.skill()));
        for script in snapshot.skill().manifest.scripts.iter().filter(|_| snapshot.skill().problems.is_empty()) {
            prop_assert!(jsonschema::meta::is_valid(&script.advertised_schema(&Settings::none())));
            let _ = script.check_arguments(json!({"source": "a.bib", "drop": ["a"]}).as_object().unwrap().clone(), Settings::none(), &|names, _, _| Ok(names), &mut |text| Ok(text.to_owned()));
        }
        let changes = Review::between(Some(self::snapshot(skill_with("other", b""))), &snapshot).permission_changes();
        prop_assert!(!json!(changes).to_string().contains(could_mislead));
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
        prop_assert!(Report::from_stdout(&bytes).err().is_none_or(|error| !error.for_model().contains("secret")));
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
    }

    #[test]
    fn a_signature_fits_no_other_statement(text in mutations_of(SIGNED.0.clone())) {
        prop_assert_eq!(Signed::verify(&text, &SIGNED.1).is_some(), text == SIGNED.0);
    }

    #[test]
    fn a_damaged_signature_never_names_another_signer(signature in mutations_of(SIGNED.1.clone())) {
        let signer = Signed::verify(&SIGNED.0, &SIGNED.1).unwrap().fingerprint();
        prop_assert!(Signed::verify(&SIGNED.0, &signature).is_none_or(|signed| signed.fingerprint() == signer));
    }
}

#[test]
fn a_damaged_zip_never_yields_other_contents() {
    let (folder, original) = (tempfile::tempdir().unwrap(), skill_with("a", b"a"));
    let path = folder.path().join("t.zip");
    let import = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        let candidate = Import::open(path.to_str().unwrap(), None)?.read(&["t".into()], None, &[])?;
        Ok::<_, skillgate::error::Error>(candidate.snapshot.files().clone())
    };
    let whole = export::zip(&snapshot(original.clone()), &[]).unwrap();
    assert_eq!(import(&whole).unwrap(), original);

    let (accepted, refused) = (Cell::new(0), Cell::new(0));
    let check = |bytes: Vec<u8>| {
        match import(&bytes) {
            Ok(files) => {
                accepted.update(|count| count + 1);
                prop_assert!(files.iter().all(|(_, read)| original.iter().any(|(_, bytes)| bytes == read)));
            }
            Err(_) => refused.update(|count| count + 1),
        }
        Ok(())
    };
    TestRunner::new(seeded()).run(&mutations_of(whole), check).unwrap();
    // Damage to a date or a comment is harmless, so the cases must include both kinds.
    assert!(accepted.get() > 0 && refused.get() > 0, "{accepted:?} accepted, {refused:?} refused");
}
