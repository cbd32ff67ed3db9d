//! Deletes runs' output and records, and long answers: when their time is up, or when a person asks.
//!
//! Invariant: the entry that says what goes is written first, so a kill never leaves a loss that the log cannot explain.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::chain::{self, Link};
use super::entry::{Action, Entry};
use super::lines::{self, Position};
use super::{paths, read};
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::{Home, Lock, if_exists, names_in};

const LOOK_EVERY: Duration = Duration::from_mins(1);

/// Files that can be counted, and then deleted.
pub struct Doomed {
    before: Timestamp,
    pub records: Vec<PathBuf>,
    pub outputs: Vec<PathBuf>,
    pub answers: BTreeSet<PathBuf>,
    /// An entry after this place may give one of the answers again.
    read_to: Position,
}

impl Doomed {
    pub fn bytes(&self) -> u64 {
        self.records
            .iter()
            .chain(&self.outputs)
            .chain(&self.answers)
            .flat_map(|path| path.metadata())
            .map(|file| file.len())
            .sum()
    }

    /// `entry` says who deletes them, and why.
    pub fn delete(mut self, home: &Home, entry: Entry) -> io::Result<()> {
        chain::append(home, &Entry { deleted_before: Some(self.before), ..entry })?;
        for path in self.records.iter().chain(&self.outputs) {
            if_exists(fs_err::remove_file(path))?;
        }
        if !self.answers.is_empty() {
            let _none_is_being_given = Lock::exclusive(&paths::answers_lock(home))?;
            read::for_each_holding(home, self.read_to, "\"answer_sha256\":", |entry| {
                if let Some(digest) = &entry.answer_sha256 {
                    self.answers.remove(&paths::answer(home, digest));
                }
            })?;
            for path in &self.answers {
                if_exists(fs_err::remove_file(path))?;
            }
        }
        Ok(())
    }
}

/// The records, outputs and long answers that are older than `age`.
///
/// A file is as old as the newest entry that names it, since that is how `verify` judges its loss.
pub fn older_than(home: &Home, age: Duration) -> io::Result<Doomed> {
    let before = Timestamp::now().checked_sub(age).map_or(Timestamp::UNIX_EPOCH, |at| at.max(Timestamp::UNIX_EPOCH));
    let mut logged_at = HashMap::new();
    for folder in [paths::records(home), paths::answers(home)] {
        logged_at.extend(names_in(&folder)?.into_iter().map(|name| (folder.join(name), None)));
    }
    let read_to = read::for_each_holding(home, Position::default(), "\"at\":", |entry| {
        let records = entry.run.iter().flat_map(|run| [paths::record(home, &run.id), paths::new_record(home, &run.id)]);
        for path in records.chain(entry.answer_sha256.iter().map(|digest| paths::answer(home, digest))) {
            logged_at.entry(path).and_modify(|newest: &mut Option<_>| *newest = Some(entry.at).max(*newest));
        }
    })?;
    let file_time = |path: &PathBuf| Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok();
    logged_at.retain(|path, at| at.or_else(|| file_time(path)).is_some_and(|at| at < before));
    let (answers, records): (Vec<_>, _) =
        logged_at.into_keys().partition(|path| path.starts_with(paths::answers(home)));
    let outputs = outputs_before(home, before, None)?;
    Ok(Doomed { before, records, outputs, answers: answers.into_iter().collect(), read_to })
}

/// All the output that is kept of one skill. A record of format 1 holds its run's output, so it goes whole.
pub fn output_of(home: &Home, skill: &SkillName) -> io::Result<Doomed> {
    let (before, mut records) = (Timestamp::now(), Vec::new());
    let read_to = lines::forwards(home, Position::default(), |line| {
        if Link::of(line).is_some() {
            return Ok(ControlFlow::Break(()));
        }
        let run = read::parse(home, line).filter(|entry| entry.is_about(skill)).and_then(|entry| entry.run);
        records.extend(run.map(|run| paths::record(home, &run.id)).filter(|record| record.exists()));
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(Doomed {
        before,
        records,
        outputs: outputs_before(home, before, Some(skill))?,
        answers: BTreeSet::new(),
        read_to,
    })
}

fn outputs_before(home: &Home, before: Timestamp, skill: Option<&SkillName>) -> io::Result<Vec<PathBuf>> {
    let is_doomed = |name: &String| {
        paths::parse_output(name)
            .is_some_and(|(at, owner)| at < before && skill.is_none_or(|skill| skill.as_str() == owner))
    };
    let mut found = Vec::new();
    for folder in days_before(home, before)? {
        found.extend(names_in(&folder)?.into_iter().filter(is_doomed).map(|name| folder.join(name)));
    }
    Ok(found)
}

/// The folders of the days that began before this moment.
fn days_before(home: &Home, before: Timestamp) -> io::Result<Vec<PathBuf>> {
    let last_day = paths::day(before - SignedDuration::from_nanos(1));
    let days = names_in(&paths::outputs(home))?.into_iter().filter(|day| *day <= last_day);
    Ok(days.map(|day| paths::outputs(home).join(day)).filter(|folder| folder.is_dir()).collect())
}

/// Deletes the output whose time is up. What does not fit into `budget` is left for the next time.
///
/// Output goes by whole days, so with nothing due this reads only the names of the days that are kept.
pub fn expire(home: &Home, budget: Duration) -> Result<()> {
    // While the configuration has a mistake, nobody knows how long output is to be kept.
    let days = match home.config() {
        Err(_) if names_in(&paths::outputs(home))?.is_empty() => return Ok(()),
        config => config?.keep_output_days(),
    };
    let Some(before) = expiry_limit(days) else { return Ok(()) };
    let due = days_before(home, before)?;
    if due.is_empty() {
        return Ok(());
    }
    let Some(_alone) = Lock::try_exclusive(&home.root().join("expiry.lock"))? else { return Ok(()) };
    let note = Some(format!("output older than keep_output_days = {days}"));
    let mut unlogged = Some(Entry { note, deleted_before: Some(before), ..Entry::now(Action::Expire) });
    let began = Instant::now();
    for folder in due {
        for file in if_exists(fs_err::read_dir(&folder))?.into_iter().flatten() {
            let file = file?;
            if paths::parse_output(&file.file_name().to_string_lossy()).is_some_and(|(at, _)| at < before) {
                unlogged.take().map_or(Ok(()), |entry| chain::append(home, &entry))?;
                if_exists(fs_err::remove_file(file.path()))?;
            }
            if began.elapsed() > budget {
                return Ok(());
            }
        }
        // A run may be about to write into today's folder. Any other goes if it is empty.
        if !folder.ends_with(paths::day(Timestamp::now())) {
            let _ = std::fs::remove_dir(folder);
        }
    }
    Ok(())
}

/// `None` if no output can be that old.
fn expiry_limit(days: u32) -> Option<Timestamp> {
    if days == 0 {
        return Some(Timestamp::now());
    }
    let exact = Timestamp::now().checked_sub(Duration::from_hours(24) * days).ok()?;
    let start_of_its_day = exact.to_zoned_datetime(TimeZone::UTC).start_of_day().ok()?.timestamp();
    Some(start_of_its_day).filter(|limit| *limit > Timestamp::UNIX_EPOCH)
}

/// For a process that lives long. It never returns.
pub async fn keep_expiring(home: Home) {
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let home = home.clone();
        // The end of the process waits for this thread, so it works in short spells.
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || expire(&home, Duration::from_millis(400))).await {
            tracing::warn!("expired output could not be deleted: {}", error.cause());
        }
    }
}
