//! The log: one line for each act in `log.jsonl`, and one file for each run in `logs/`.
//!
//! A run's file holds the script's raw output. It is for people, and nothing in `mcp` reads it.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Durability, Home, if_exists, read_json, write_json};
use crate::error::{Error, Kind, Result};
use crate::skill::{Digest, ScriptName, SkillName, checked_string};
use crate::text;

const RUN_ID_DIGITS: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RunId(String);
checked_string!(RunId);

impl RunId {
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4().simple().to_string()[..RUN_ID_DIGITS].to_owned())
    }
}

impl FromStr for RunId {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self> {
        if id.len() == RUN_ID_DIGITS && id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Ok(Self(id.to_ascii_lowercase()));
        }
        Err(Kind::BadInput
            .because(format!("{} is not a run id", text::quoted(id)))
            .hint("`skillgate log` lists the runs."))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Add,
    /// An `add` with a manifest that was made here.
    Adopt,
    /// A change made in the console.
    Edit,
    /// An author's signature.
    Sign,
    Approve,
    Revoke,
    Enable,
    Disable,
    Remove,
    Rollback,
    Run,
    /// A call that was not approved or not confirmed.
    Refuse,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    pub by: String,
    pub action: Action,
    pub skill: SkillName,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scripts: Vec<ScriptName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// The source of an `add`, the terms of an `approve`, or the word of a refusal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
}

impl Entry {
    pub fn verb(&self) -> String {
        format!("{:?}", self.action).to_lowercase()
    }

    pub fn subject(&self) -> String {
        let slash = if self.scripts.is_empty() { "" } else { "/" };
        format!("{}{slash}{}", self.skill, text::list(&self.scripts))
    }

    pub fn now(action: Action, skill: &SkillName, digest: Option<&Digest>) -> Self {
        let (skill, digest) = (skill.clone(), digest.cloned());
        Self {
            at: Timestamp::now(),
            by: user_name(),
            action,
            skill,
            scripts: Vec::new(),
            digest,
            note: None,
            run: None,
        }
    }
}

pub fn user_name() -> String {
    whoami::username().unwrap_or_else(|_| "unknown".to_owned())
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    /// `ok`, or the failure's stable word.
    pub outcome: String,
    pub inputs: Vec<LoggedFile>,
    pub outputs: Vec<LoggedFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoggedFile {
    pub name: String,
    pub sha256: Digest,
    pub bytes: u64,
}

impl std::fmt::Display for LoggedFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} ({}, SHA-256 {})", self.name, text::size(self.bytes), self.sha256)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostDecision {
    /// `host:port`, as the script asked for it.
    pub target: String,
    pub verdict: String,
    pub times: u64,
}

/// Everything about one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunDetails {
    #[serde(flatten)]
    pub entry: Entry,
    pub parameters: Map<String, Value>,
    /// What the caller was told.
    pub answer: String,
    pub exit_code: Option<i32>,
    pub milliseconds: u64,
    pub hosts: Vec<HostDecision>,
    pub stdout: String,
    pub stderr: String,
}

fn entries_path(home: &Home) -> PathBuf {
    home.root().join("log.jsonl")
}

pub fn details_folder(home: &Home) -> PathBuf {
    home.root().join("logs")
}

fn details_path(home: &Home, id: &RunId) -> PathBuf {
    details_folder(home).join(format!("{id}.json"))
}

pub fn append(home: &Home, entry: &Entry) -> io::Result<()> {
    let mut file = fs_err::OpenOptions::new().read(true).append(true).create(true).open(entries_path(home))?;
    // A full disk may have cut the last line short, and this one must not be glued to it.
    let mut last = [b'\n'];
    if file.seek(SeekFrom::End(-1)).is_ok() {
        file.read_exact(&mut last)?;
    }
    let lead = if last == [b'\n'] { "" } else { "\n" };
    file.write_all(format!("{lead}{}\n", serde_json::to_string(entry)?).as_bytes())
}

pub fn record_run(home: &Home, id: &RunId, details: &RunDetails) -> io::Result<()> {
    append(home, &details.entry)?;
    write_json(&details_path(home, id), details, Durability::Cached)
}

/// The newest `limit` entries, oldest first.
pub fn entries(home: &Home, limit: usize) -> Result<Vec<Entry>> {
    let Some(file) = if_exists(fs_err::File::open(entries_path(home)))? else { return Ok(Vec::new()) };
    let mut newest = std::collections::VecDeque::new();
    for line in BufReader::new(file).split(b'\n') {
        newest.extend(serde_json::from_slice::<Entry>(&line?));
        if newest.len() > limit {
            newest.pop_front();
        }
    }
    Ok(newest.into())
}

pub fn details(home: &Home, id: &RunId) -> Result<RunDetails> {
    let hint = "`skillgate log` lists the runs.";
    read_json(&details_path(home, id), hint)?
        .ok_or_else(|| Kind::BadInput.because(format!("this home has no details of run {id}")).hint(hint))
}
