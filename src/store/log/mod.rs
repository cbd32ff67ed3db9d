//! The log: one line for each act in `log.jsonl`, and one file for each run in `logs/`.
//!
//! A run's file holds the script's raw output. It is for people, and nothing in `mcp` reads it.

mod entry;
mod upgrade;

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

pub use entry::{
    Action, Entry, HostDecision, InBatch, LoggedFile, Origin, Outcome, Run, RunDetails, RunId, Undelivered, Via,
    user_name,
};

use super::{Durability, Home, if_exists, read_json, write_json};
use crate::error::{Kind, Result};
use crate::skill::{Digest, SkillName};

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

/// A place in the log, before all that is appended from now on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position(u64);

pub fn end(home: &Home) -> io::Result<Position> {
    Ok(Position(if_exists(fs_err::metadata(entries_path(home)))?.map_or(0, |file| file.len())))
}

/// The newest `limit` entries, oldest first.
pub fn entries(home: &Home, limit: usize) -> Result<Vec<Entry>> {
    read(home, Position::default(), limit, "", |_| true)
}

/// The entries about one skill from `start` on, oldest first. Runs, refusals and releases are left out.
pub fn acts_on(home: &Home, skill: &SkillName, start: Position) -> Result<Vec<Entry>> {
    let is_act = |entry: &Entry| {
        !matches!(entry.action, Action::Run | Action::Batch | Action::Try | Action::Refuse | Action::Release)
    };
    read(home, start, usize::MAX, "", |entry| entry.is_about(skill) && is_act(entry))
}

/// The newest run that delivered these bytes under this name, in whichever folder.
pub fn run_that_delivered(home: &Home, name: &OsStr, digest: &Digest) -> Result<Option<Entry>> {
    let is_it = |file: &LoggedFile| file.sha256 == *digest && Path::new(&file.name).file_name() == Some(name);
    let delivered_it = |entry: &Entry| entry.run.as_ref().is_some_and(|run| run.outputs.iter().any(is_it));
    Ok(read(home, Position::default(), 1, digest.as_str(), delivered_it)?.pop())
}

/// Gives `visit` each run and refusal in the batches of one job, oldest first.
pub fn for_each_of_job(home: &Home, job: &Digest, mut visit: impl FnMut(Entry)) -> Result<()> {
    for_each(home, Position::default(), job.as_str(), |entry| {
        if entry.batch.as_ref().is_some_and(|batch| batch.job == *job) {
            visit(entry);
        }
    })
}

fn read(
    home: &Home,
    start: Position,
    limit: usize,
    sought: &str,
    is_wanted: impl Fn(&Entry) -> bool,
) -> Result<Vec<Entry>> {
    let mut newest = VecDeque::new();
    for_each(home, start, sought, |entry| {
        if is_wanted(&entry) {
            newest.push_back(entry);
        }
        if newest.len() > limit {
            newest.pop_front();
        }
    })?;
    Ok(newest.into())
}

/// Only the lines that hold the text `sought` are parsed.
fn for_each(home: &Home, start: Position, sought: &str, mut visit: impl FnMut(Entry)) -> Result<()> {
    let Some(mut file) = if_exists(fs_err::File::open(entries_path(home)))? else { return Ok(()) };
    file.seek(SeekFrom::Start(start.0))?;
    let finder = memchr::memmem::Finder::new(sought);
    for line in BufReader::new(file).split(b'\n') {
        let line = line?;
        if finder.find(&line).is_none() {
            continue;
        }
        // A line that a full disk cut short is passed over.
        let Ok(mut entry) = serde_json::from_slice(&line) else { continue };
        upgrade::upgrade(&mut entry, home.root());
        visit(entry);
    }
    Ok(())
}

pub fn details(home: &Home, id: &RunId) -> Result<RunDetails> {
    let hint = "`skillgate log` lists the runs.";
    let mut details: RunDetails = read_json(&details_path(home, id), hint)?
        .ok_or_else(|| Kind::BadInput.because(format!("this home has no details of run {id}")).hint(hint))?;
    upgrade::upgrade(&mut details.entry, home.root());
    Ok(details)
}
