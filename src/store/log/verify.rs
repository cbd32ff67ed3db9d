//! Checks the chain, and every file that it vouches for. It changes nothing.

use std::collections::BTreeSet;
use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;

use serde::Serialize;

use super::chain::{Head, Link};
use super::entry::{DELETION_KEY, Entry, RunId};
use super::lines::{self, Position};
use super::seal::{self, Seal};
use super::{paths, read, upgrade, vouching};
use crate::error::Result;
use crate::skill::Digest;
use crate::store::{Home, Lock, if_exists, names_in};

const MAX_PROBLEMS: usize = 20;

#[derive(Default, Serialize)]
pub struct Verdict {
    pub entries: u64,
    /// The hash of the newest entry. `None` until the chain has begun.
    pub head: Option<Digest>,
    /// In the log's order. None means that all is as it was written.
    pub problems: Vec<String>,
    /// How many refusals a server of version 0.1.0 may have added after the upgrade. They are not among `entries`.
    pub unchained_refusals: usize,
}

impl Verdict {
    pub fn note(&self) -> Option<String> {
        (self.unchained_refusals > 0).then(|| {
            format!(
                "Nothing vouches for {} outside the chain. A server of version 0.1.0 writes those until it is restarted.",
                crate::text::count(self.unchained_refusals, "refusal")
            )
        })
    }
}

/// `expected` is a head that was noted earlier. It must be the hash of one of the entries.
pub fn verify(home: &Home, expected: Option<&Digest>) -> Result<Verdict> {
    // Calls go on meanwhile. Both of these are taken before the log is read, so the log has all that they name.
    let records = names_in(&paths::records(home))?.iter().filter_map(|name| paths::run_of_record(name)).collect();
    let noted = {
        // A copy on a read-only disk may have no lock, and needs none.
        let _lock = Lock::shared(&paths::lock(home)).ok();
        Head::read(home)?
    };
    let seal = seal::read(home)?;
    let mut check = Check {
        home,
        verdict: Verdict::default(),
        last_number: seal.lines.len() as u64,
        last_hash: Some(seal.digest.clone()),
        has_chain: vouching::has_chain(home)?,
        seal,
        unclaimed_records: records,
        deletions: Vec::new(),
        deletions_read_to: Position::default(),
    };
    let (mut has_expected, mut has_noted) = (false, false);
    lines::forwards(home, Position::default(), |line| {
        check.line(line)?;
        has_expected |= check.verdict.head.as_ref() == expected;
        has_noted |= check.verdict.head.as_ref() == noted.as_ref().map(|noted| &noted.hash);
        Ok(ControlFlow::Continue(()))
    })?;
    check.what_is_left(noted.filter(|_| !has_noted));
    if let Some(expected) = expected.filter(|_| !has_expected) {
        let problem = format!("no entry has the expected head {expected}: the log was cut short or written anew");
        check.verdict.problems.push(problem);
    }
    Ok(check.verdict)
}

struct Check<'a> {
    home: &'a Home,
    verdict: Verdict,
    /// Not so in a home of format 1 to which nothing was appended yet.
    has_chain: bool,
    seal: Seal,
    last_number: u64,
    /// `None` after a damaged line, whose hash nobody knows.
    last_hash: Option<Digest>,
    unclaimed_records: BTreeSet<RunId>,
    deletions: Vec<Entry>,
    deletions_read_to: Position,
}

impl Check<'_> {
    fn report(&mut self, problem: String) {
        if self.verdict.problems.len() < MAX_PROBLEMS {
            self.verdict.problems.push(problem);
        }
    }

    fn line(&mut self, bytes: &[u8]) -> io::Result<()> {
        let is_past_a_seal = (1..=self.verdict.entries).contains(&(self.seal.lines.len() as u64));
        if is_past_a_seal && Link::of(bytes).is_none() && upgrade::is_old_refusal(bytes) {
            self.verdict.unchained_refusals += 1;
            return Ok(());
        }
        self.verdict.entries += 1;
        let (place, entry) = (self.verdict.entries, read::parse(self.home, bytes));
        let run = entry.as_ref().and_then(|entry| entry.run.as_ref());
        let of_run = run.map(|run| format!(" (run {})", run.id)).unwrap_or_default();
        if let Some(run) = run {
            self.unclaimed_records.remove(&run.id);
        }
        let sealed = usize::try_from(place - 1).ok().and_then(|index| self.seal.lines.get(index));
        match (Link::of(bytes), sealed) {
            _ if !self.has_chain => return Ok(()),
            (None, Some(sealed)) if *sealed == Digest::of(bytes) => {}
            (_, Some(_)) if self.verdict.head.is_none() => {
                self.report(format!("entry {place}{of_run} was edited, moved or removed after it was sealed"));
            }
            (Some(link), _) => self.link(link, bytes, &of_run)?,
            (None, _) => {
                self.report(format!("entry {place}{of_run} is damaged, or was not written by skillgate"));
                self.last_hash = None;
            }
        }
        entry.map_or(Ok(()), |entry| self.files_of(&entry))
    }

    fn link(&mut self, link: Link, bytes: &[u8], of_run: &str) -> io::Result<()> {
        let (number, due) = (link.number, self.last_number.saturating_add(1));
        if !link.fits(bytes) {
            self.report(format!("entry {due}{of_run} was edited"));
            (self.last_number, self.last_hash, self.verdict.head) = (due, None, Some(link.hash));
            return Ok(());
        }
        match &self.last_hash {
            Some(_) if number > due && self.verdict.problems.is_empty() && self.has_entry(due)? => {
                self.report(format!("entry {due} is out of order: entry {number} stands in its place"));
            }
            Some(_) if number > due => self.report(format!("entry {due} is missing: the log goes on with {number}")),
            Some(_) if number < due => self.report(format!("entry {number}{of_run} is repeated or out of order")),
            Some(hash) if *hash != link.previous && self.verdict.head.is_none() => {
                self.report(format!("log.seal, which vouches for all before entry {number}, was edited"));
            }
            Some(hash) if *hash != link.previous => {
                self.report(format!("entry {} was replaced: entry {number} follows another", self.last_number));
            }
            _ => {}
        }
        (self.last_number, self.last_hash, self.verdict.head) = (number, Some(link.hash.clone()), Some(link.hash));
        Ok(())
    }

    fn has_entry(&self, number: u64) -> io::Result<bool> {
        let mut is_found = false;
        read::for_each_holding(self.home, Position::default(), &format!(",\"number\":{number},"), |_| is_found = true)?;
        Ok(is_found)
    }

    fn files_of(&mut self, entry: &Entry) -> io::Result<()> {
        let home = self.home;
        if let Some(digest) = &entry.answer_sha256 {
            let what = format!("the answer of entry {}", self.verdict.entries);
            self.file(&what, &[paths::answer(home, digest)], digest, |later| later.deleted_answer_of(entry))?;
        }
        let Some(id) = entry.run.as_ref().map(|run| &run.id) else { return Ok(()) };
        if let Some(digest) = self.seal.records.remove(id).or_else(|| entry.record_sha256.clone()) {
            // The record may get its lasting name between two looks.
            let places = [paths::record(home, id), paths::new_record(home, id), paths::record(home, id)];
            self.file(&format!("the record of run {id}"), &places, &digest, |later| later.deleted_record_of(entry))?;
        } else if paths::record(home, id).exists() {
            self.unclaimed_records.insert(id.clone());
        }
        if let Some(digest) = &entry.output_sha256 {
            let places = [paths::output(home, entry, id)];
            self.file(&format!("the output of run {id}"), &places, digest, |later| later.deleted_output_of(entry))?;
        }
        Ok(())
    }

    /// The file is at the first of `places` that exists, unless an entry for which `explains` holds has deleted it.
    fn file(
        &mut self,
        what: &str,
        places: &[PathBuf],
        digest: &Digest,
        explains: impl Fn(&Entry) -> bool,
    ) -> io::Result<()> {
        if self.deletions.last().is_some_and(&explains) && !places[0].exists() {
            return Ok(());
        }
        for place in places {
            if let Some(bytes) = if_exists(fs_err::read(place))? {
                if Digest::of(&bytes) != *digest {
                    self.report(format!("{what} was edited"));
                }
                return Ok(());
            }
        }
        if !self.deletions.iter().rev().any(&explains) {
            // It may have been deleted since the last look.
            let note = |deletion| self.deletions.push(deletion);
            self.deletions_read_to = read::for_each_holding(self.home, self.deletions_read_to, DELETION_KEY, note)?;
            if !self.deletions.iter().any(&explains) {
                self.report(format!("{what} is missing, and no entry says that it was deleted"));
            }
        }
        Ok(())
    }

    /// `unmet` is the noted head, if no line had its hash.
    fn what_is_left(&mut self, unmet: Option<Head>) {
        match unmet {
            Some(noted) if noted.number > self.verdict.entries.min(self.last_number) => {
                let first = self.verdict.entries.min(self.last_number) + 1;
                self.report(format!("entry {first} is missing: the log had {} entries", noted.number));
            }
            Some(noted) => self.report(format!("entry {} is not the one that was written", noted.number)),
            None if self.verdict.entries < self.seal.lines.len() as u64 => {
                self.report(format!("entry {} is missing: log.seal lists it", self.verdict.entries + 1));
            }
            None => {}
        }
        for id in std::mem::take(&mut self.unclaimed_records) {
            let is_of_format_2 =
                || fs_err::read(paths::record(self.home, &id)).is_ok_and(|bytes| seal::is_of_format_2(&bytes));
            if self.has_chain && !self.seal.records.contains_key(&id) || is_of_format_2() {
                self.report(format!("the record of run {id} has no entry that vouches for it"));
            }
        }
    }
}
