//! Seeded property tests of the digest, paths, tool names and the parsers that we wrote.
//!
//! What is expected comes from the input, the documentation or Unicode's tables, never from the code under test.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sha2::{Digest, Sha256};
use skillgate::skill::{Files, LockFile, ScriptId, SkillPath};
use skillgate::text;

use crate::support::could_mislead;

fn files_of<'a>(entries: impl Iterator<Item = (&'a String, &'a Vec<u8>)>) -> Files {
    let mut files = Files::default();
    for (path, bytes) in entries {
        files.insert(path.parse().unwrap(), bytes.as_slice()).unwrap();
    }
    files
}

/// Few letters, so that names and contents often run into each other.
fn small_skill() -> impl Strategy<Value = BTreeMap<String, Vec<u8>>> {
    btree_map("(d/)?[ab]{1,2}", vec(prop_oneof![Just(b'a'), Just(b'b'), Just(0)], 0..3), 0..3)
}

fn script_id() -> impl Strategy<Value = ScriptId> {
    "[a1](-?[as1]){0,24}/a(_?[a1]){0,24}".prop_map(|id| id.parse().unwrap())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn digests_are_equal_exactly_when_the_files_are(one in small_skill(), other in small_skill()) {
        prop_assert_eq!(files_of(one.iter()).digest(), files_of(one.iter().rev()).digest());
        prop_assert_eq!(files_of(one.iter()).digest() == files_of(other.iter()).digest(), one == other);
    }

    #[test]
    fn the_digest_is_the_documented_one(skill in small_skill()) {
        let mut hasher = Sha256::new();
        for part in skill.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]) {
            hasher.update((part.len() as u64).to_be_bytes());
            hasher.update(part);
        }
        prop_assert_eq!(files_of(skill.iter()).digest().to_string(), hex::encode(hasher.finalize()));
    }

    #[test]
    fn an_accepted_path_stays_inside_and_is_stable(written in r"([aC:é/\\]|\.\.?|e\u{301}){0,8}") {
        if let Ok(path) = written.parse::<SkillPath>() {
            prop_assert!(std::path::Path::new(path.as_str()).components().all(|part| matches!(part, std::path::Component::Normal(_))));
            prop_assert_eq!(path.as_str().parse::<SkillPath>().ok(), Some(path));
        }
    }

    #[test]
    fn tool_names_are_valid_and_distinct(one in script_id(), other in script_id()) {
        let name = one.tool_name();
        prop_assert!(name.len() <= 40 && name.starts_with(|c: char| c.is_ascii_lowercase()));
        prop_assert!(name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_'));
        prop_assert!(one.skill.may_own(&name));
        prop_assert_eq!(name == other.tool_name(), one == other);
    }

    #[test]
    fn no_option_survives_a_lock_file(
        written in r"(six==1\.0|a\[b\]==2| ; os_name == 'nt'| --hash=sha256:a{64}| --no-binary| -r x|@|#|\\\n|\n|\r| ){0,12}"
    ) {
        let lock_file = LockFile::parse("lock", written.as_bytes(), &mut Vec::new());
        let canonical = lock_file.canonical();
        prop_assert!(canonical.split_whitespace().all(|word| !word.starts_with('-') || word.starts_with("--hash=sha256:")));
        prop_assert!(canonical.lines().all(|line| line.contains("==") && line.contains("--hash")));
        let mut problems = Vec::new();
        prop_assert_eq!(LockFile::parse("lock", canonical.as_bytes(), &mut problems), lock_file);
        prop_assert!(problems.is_empty());
    }

    #[test]
    fn a_lock_file_holds_the_pins_that_were_written_however_they_are_laid_out(
        pins in btree_map("[a-z]{1,6}", (1..99_u8, "[0-9a-f]{64}"), 0..4),
        gap in prop_oneof![Just(" "), Just(" \\\n    "), Just(" \\\r\n\t")],
        ending in prop_oneof![Just("\n"), Just("\r\n"), Just("  # via --hash=other\n\n")],
    ) {
        let laid_out = |gap: &str, ending: &str| -> Vec<_> {
            pins.iter().map(|(name, (version, hash))| format!("{name}=={version}{gap}--hash=sha256:{hash}{ending}")).collect()
        };
        let written: String = laid_out(gap, ending).into_iter().rev().collect();
        let mut problems = Vec::new();
        prop_assert_eq!(LockFile::parse("lock", written.as_bytes(), &mut problems).canonical(), laid_out(" ", "\n").concat());
        prop_assert!(problems.is_empty());
    }

    #[test]
    fn ordinary_text_is_shown_as_it_is(ordinary in "[ -~À-ÖØ-öа-яぁ-ん€😀]{0,20}") {
        prop_assert_eq!(text::line(&ordinary), ordinary);
    }
}

#[test]
fn every_character_that_could_mislead_is_spelled_out() {
    let misleading: Vec<_> = (char::MIN..=char::MAX).filter(|character| could_mislead(*character)).collect();
    assert!(misleading.contains(&'\u{202e}') && !misleading.contains(&'a'));
    for character in misleading {
        assert_eq!(text::line(&format!("a{character}b")), format!("a<U+{:04X}>b", u32::from(character)));
    }
}
