//! Where the parts of the log lie in the home.

use std::path::PathBuf;

use jiff::Timestamp;

use super::entry::{Entry, RunId};
use crate::skill::{Digest, SkillName};
use crate::store::Home;

pub fn entries(home: &Home) -> PathBuf {
    home.root().join("log.jsonl")
}

pub fn head(home: &Home) -> PathBuf {
    home.root().join("log.head")
}

pub fn lock(home: &Home) -> PathBuf {
    home.root().join("log.lock")
}

pub fn seal(home: &Home) -> PathBuf {
    home.root().join("log.seal")
}

/// Shared while an answer is kept and logged, and exclusive while old ones are deleted.
pub fn answers_lock(home: &Home) -> PathBuf {
    home.root().join("answers.lock")
}

pub fn answers(home: &Home) -> PathBuf {
    home.root().join("answers")
}

pub fn answer(home: &Home, digest: &Digest) -> PathBuf {
    answers(home).join(format!("{digest}.txt"))
}

pub fn records(home: &Home) -> PathBuf {
    home.root().join("logs")
}

pub fn record(home: &Home, id: &RunId) -> PathBuf {
    records(home).join(format!("{id}.json"))
}

/// A record has this name until its entry is in the log, and keeps it if its process is killed just then.
pub fn new_record(home: &Home, id: &RunId) -> PathBuf {
    records(home).join(format!("{id}.new"))
}

/// The run whose record has this file name.
pub fn run_of_record(name: &str) -> Option<RunId> {
    name.strip_suffix(".json")?.parse().ok()
}

pub fn outputs(home: &Home) -> PathBuf {
    home.root().join("output")
}

/// The name of a folder of outputs: the date in UTC, so that names sort by time.
pub fn day(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d").to_string()
}

/// The path says when the run was and whose it is, so deleting needs neither the log nor the file's content.
pub fn output(home: &Home, entry: &Entry, id: &RunId) -> PathBuf {
    let skill = entry.skill.as_ref().map_or("", SkillName::as_str);
    outputs(home).join(day(entry.at)).join(format!("{}.{id}.{skill}.json", entry.at.as_nanosecond()))
}

/// The time and the skill in the file name of an output.
pub fn parse_output(name: &str) -> Option<(Timestamp, &str)> {
    let (nanosecond, rest) = name.strip_suffix(".json")?.split_once('.')?;
    Some((Timestamp::from_nanosecond(nanosecond.parse().ok()?).ok()?, rest.split_once('.')?.1))
}
