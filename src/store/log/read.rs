//! Finds entries. Each reader parses only the lines that may concern it, and passes over a damaged one.

use std::ffi::OsStr;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use memchr::memmem::Finder;

use super::entry::{Action, Entry, LoggedFile, RunId};
use super::filter::{Filter, Matcher};
use super::lines::{self, Position};
use super::upgrade;
use super::vouching::LineCheck;
use crate::error::Result;
use crate::skill::{Digest, SkillName};
use crate::store::Home;

pub fn parse(home: &Home, line: &[u8]) -> Option<Entry> {
    let mut entry = serde_json::from_slice(line).ok()?;
    upgrade::upgrade(&mut entry, home.root());
    Some(entry)
}

fn matching(home: &Home, matcher: &Matcher, line: &[u8]) -> Option<Entry> {
    matcher.could_accept(line).then(|| parse(home, line))?.filter(|entry| matcher.accepts(entry))
}

/// Gives `visit` each matching entry from `start` on, oldest first. Returns where to go on later.
pub fn for_each(
    home: &Home,
    filter: &Filter,
    start: Position,
    mut visit: impl FnMut(Entry) -> io::Result<()>,
) -> Result<Position> {
    let (matcher, check) = (filter.matcher()?, LineCheck::new(home));
    Ok(lines::forwards(home, start, |line| {
        if let Some(entry) = matching(home, &matcher, line) {
            visit(Entry { doubt: check.doubt_about(line), ..entry })?;
        }
        Ok(ControlFlow::Continue(()))
    })?)
}

/// Where the newest `count` matching entries begin.
pub fn start_of_last(home: &Home, filter: &Filter, count: usize) -> Result<Position> {
    let (matcher, mut start, mut left) = (filter.matcher()?, lines::end(home)?, count);
    lines::backwards(home, Some(start), |line, position| {
        if left == 0 {
            return ControlFlow::Break(());
        }
        if matching(home, &matcher, line).is_some() {
            (start, left) = (position, left - 1);
        }
        ControlFlow::Continue(())
    })?;
    Ok(start)
}

pub struct Page {
    /// Newest first.
    pub entries: Vec<Entry>,
    /// The `before` of the next page, if more entries match.
    pub older: Option<Position>,
}

pub fn page(home: &Home, filter: &Filter, before: Option<Position>, size: usize) -> Result<Page> {
    let (matcher, mut page, mut oldest) = (filter.matcher()?, Page { entries: Vec::new(), older: None }, None);
    let check = LineCheck::new(home);
    lines::backwards(home, before, |line, position| {
        if let Some(entry) = matching(home, &matcher, line) {
            if page.entries.len() == size {
                page.older = oldest;
                return ControlFlow::Break(());
            }
            page.entries.push(Entry { doubt: check.doubt_about(line), ..entry });
            oldest = Some(position);
        }
        ControlFlow::Continue(())
    })?;
    Ok(page)
}

/// The entries about one skill from `start` on, oldest first. Calls of any kind are left out.
pub fn acts_on(home: &Home, skill: &SkillName, start: Position) -> Result<Vec<Entry>> {
    // Nearly every line of a long log is a call, and those say how they came.
    let (name, mark_of_a_call) = (Finder::new(skill.as_str()), Finder::new("\"via\":\""));
    let is_act = |entry: &Entry| {
        use Action::{Batch, Call, Refuse, Release, Run, Try};
        entry.is_about(skill) && !matches!(entry.action, Run | Batch | Try | Refuse | Release | Call)
    };
    let mut acts = Vec::new();
    lines::forwards(home, start, |line| {
        if mark_of_a_call.find(line).is_none() && name.find(line).is_some() {
            acts.extend(parse(home, line).filter(is_act));
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(acts)
}

/// Every `add`, oldest first.
pub fn additions(home: &Home) -> Result<Vec<Entry>> {
    let mut found = Vec::new();
    for_each_holding(home, Position::default(), "\"add\"", |entry| found.push(entry))?;
    found.retain(|entry| entry.action == Action::Add);
    Ok(found)
}

/// The newest run that delivered these bytes under this name, in whichever folder.
pub fn run_that_delivered(home: &Home, name: &OsStr, digest: &Digest) -> Result<Option<Entry>> {
    let is_it = |file: &LoggedFile| file.sha256 == *digest && Path::new(&file.name).file_name() == Some(name);
    newest_holding(home, digest.as_str(), |entry| entry.run.as_ref().is_some_and(|run| run.outputs.iter().any(is_it)))
}

pub fn entry_of_run(home: &Home, id: &RunId) -> Result<Option<Entry>> {
    newest_holding(home, id.as_str(), |entry| entry.run.as_ref().is_some_and(|run| run.id == *id))
}

/// Gives `visit` each run and refusal in the batches of one job, oldest first.
pub fn for_each_of_job(home: &Home, job: &Digest, mut visit: impl FnMut(Entry)) -> Result<()> {
    for_each_holding(home, Position::default(), job.as_str(), |entry| {
        if entry.batch.as_ref().is_some_and(|batch| batch.job == *job) {
            visit(entry);
        }
    })?;
    Ok(())
}

pub fn for_each_holding(
    home: &Home,
    start: Position,
    sought: &str,
    mut visit: impl FnMut(Entry),
) -> io::Result<Position> {
    let finder = Finder::new(sought);
    lines::forwards(home, start, |line| {
        if let Some(entry) = finder.find(line).and_then(|_| parse(home, line)) {
            visit(entry);
        }
        Ok(ControlFlow::Continue(()))
    })
}

pub fn newest_holding(home: &Home, sought: &str, is_it: impl Fn(&Entry) -> bool) -> Result<Option<Entry>> {
    let (finder, mut found) = (Finder::new(sought), None);
    lines::backwards(home, None, |line, _| {
        let Some(entry) = finder.find(line).and_then(|_| parse(home, line)).filter(&is_it) else {
            return ControlFlow::Continue(());
        };
        found = Some(Entry { doubt: LineCheck::new(home).doubt_about(line), ..entry });
        ControlFlow::Break(())
    })?;
    Ok(found)
}
