//! Puts a run's files into the user's folder.
//!
//! Invariant: nothing there is overwritten, and a file appears whole or not at all. The files are copied
//! into a hidden folder at the destination and renamed from there. A journal in the run folder lets the next
//! start finish or remove a delivery that a kill cut short.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::outputs::Outputs;
use super::repeats;
use super::run_folder::RunFolder;
use crate::error::{Error, Result};
use crate::skill::Digest;
use crate::store::log::{self, Entry, LoggedFile};
use crate::store::{Durability, Home, Lock, folder, names_in, read_json, write_json};

const JOURNAL: &str = "delivery.json";

/// How far a delivery has come.
#[derive(Serialize, Deserialize)]
struct Journal {
    staging: PathBuf,
    /// What a new folder is called, before its number.
    folder_name: String,
    /// Set once the files are whole and nothing can stop their delivery.
    receipt: Option<Receipt>,
    /// Noted before each rename to a numbered name, so that it is known however the delivery ends.
    #[serde(rename = "detour")]
    renaming: Option<Renaming>,
}

/// Where files go when a name is taken.
#[derive(Serialize, Deserialize)]
struct Renaming {
    taken: String,
    /// Each staged name, and what stands for it.
    names: BTreeMap<String, String>,
}

/// What must be recorded of a delivery, by the next start if its own process is killed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    /// `None` for an author's trial, which does not count as an earlier run.
    pub fingerprint: Option<Digest>,
    pub entry: Entry,
}

/// Whole files, waiting out of sight. Dropping it removes whatever was not published.
pub struct Staged {
    journal: Journal,
    files: Vec<LoggedFile>,
}

pub struct Published {
    /// Named relative to the destination.
    pub files: Vec<LoggedFile>,
    pub renamed: Option<Renamed>,
}

/// The name that was taken, and what stands in its place.
pub struct Renamed {
    pub taken: String,
    pub instead: String,
}

/// Refuses before a run what would only fail after it.
pub fn check_destination(destination: &Path) -> Result<()> {
    let nearest = destination.ancestors().find(|folder| folder.exists()).unwrap_or(destination);
    #[cfg(unix)]
    let tried = rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK).map_err(io::Error::from);
    #[cfg(windows)]
    let tried = tempfile::tempfile_in(nearest).map(drop);
    tried.map_err(|error| undeliverable(destination, &error))
}

/// The system's own message would hold the names of files that are not delivered.
fn undeliverable(destination: &Path, error: &io::Error) -> Error {
    Error::from(io::Error::from(error.kind())).about(format!("no file can be delivered to {}", destination.display()))
}

impl Staged {
    pub fn copy(outputs: &Outputs, run: &RunFolder, destination: &Path, folder_name: &str) -> Result<Self> {
        let staging = destination.join(format!(".skillgate-{}", run.id()));
        let journal = Journal { staging, folder_name: folder_name.to_owned(), receipt: None, renaming: None };
        journal.save(run.private())?;
        let mut staged = Self { journal, files: Vec::new() };
        for (name, source) in outputs.files() {
            source.and_then(|source| staged.add(name, source)).map_err(|error| undeliverable(destination, &error))?;
        }
        Ok(staged)
    }

    fn add(&mut self, name: &str, source: impl io::Read) -> io::Result<()> {
        let path = self.journal.staging.join(name);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let target = std::fs::File::create_new(path)?;
        let (sha256, bytes) = Digest::of_copy(source, &target)?;
        target.sync_all()?;
        self.files.push(LoggedFile { name: name.to_owned(), sha256, bytes });
        Ok(())
    }

    /// Under the names that they will have unless one is taken.
    pub fn files(&self) -> &[LoggedFile] {
        &self.files
    }

    pub fn publish(mut self, run: &RunFolder, receipt: Receipt) -> Result<Published> {
        self.journal.receipt = Some(receipt);
        self.journal.save(run.private())?;
        self.journal.publish(run.private()).map_err(|error| undeliverable(self.journal.destination(), &error))?;
        let is_taken = |name: &&str| {
            self.journal.renaming.as_ref().is_some_and(|renaming| Path::new(name).starts_with(&renaming.taken))
        };
        let taken = self.files.iter().map(|file| file.name.as_str()).find(is_taken);
        let renamed = taken.map(|taken| Renamed { taken: taken.to_owned(), instead: self.journal.final_name(taken) });
        Ok(Published { files: self.journal.as_delivered(&self.files), renamed })
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = folder::remove(&self.journal.staging);
    }
}

/// Of two equal runs that end together, the second must learn of the first.
pub fn take_turn(home: &Home) -> io::Result<Lock> {
    Lock::exclusive(&home.root().join("delivery.lock"))
}

/// Finishes and records, or else removes, the delivery that a dead run left.
pub fn settle(home: &Home, run_folder: &Path) -> Result<()> {
    let Ok(Some(mut journal)) = read_json::<Journal>(&run_folder.join(JOURNAL), "") else { return Ok(()) };
    let finished = journal.receipt.clone().map_or(Ok(()), |Receipt { fingerprint, mut entry }| {
        let Some(run) = entry.run.as_mut().filter(|run| log::details(home, &run.id).is_err()) else { return Ok(()) };
        let _turn = take_turn(home)?;
        let published = journal.publish(run_folder);
        run.outputs = journal.as_delivered(&run.outputs);
        let names: Vec<_> = run.outputs.iter().map(|file| file.name.clone()).collect();
        if let Some(fingerprint) = &fingerprint {
            repeats::remember(home, fingerprint, &run.id, journal.destination(), &names)?;
        }
        log::append(home, &entry).and(published)
    });
    folder::remove(&journal.staging)?;
    Ok(finished?)
}

impl Journal {
    fn destination(&self) -> &Path {
        self.staging.parent().unwrap_or(&self.staging)
    }

    fn save(&self, run_folder: &Path) -> io::Result<()> {
        write_json(&run_folder.join(JOURNAL), self, Durability::Cached)
    }

    fn final_name(&self, name: &str) -> String {
        let (top, below) = name.split_at(name.find('/').unwrap_or(name.len()));
        format!(
            "{}{below}",
            self.renaming.as_ref().and_then(|renaming| renaming.names.get(top)).map_or(top, String::as_str)
        )
    }

    fn as_delivered(&self, files: &[LoggedFile]) -> Vec<LoggedFile> {
        files.iter().map(|file| LoggedFile { name: self.final_name(&file.name), ..file.clone() }).collect()
    }

    /// An existing folder counts as a taken name, so a script never adds files to the user's own folders. Files
    /// that appeared before a kill stay where they are, since someone may have begun to use them.
    fn publish(&mut self, run_folder: &Path) -> io::Result<()> {
        let (destination, entries) = (self.destination().to_owned(), names_in(&self.staging)?);
        if !entries.is_empty() && self.renaming.take().is_some() {
            self.save(run_folder)?;
        }
        let taken = entries.iter().find(|name| is_taken(&destination.join(name))).cloned();
        let Some(taken) = taken.map_or_else(|| self.move_all(&entries), |taken| Ok(Some(taken)))? else {
            return Ok(());
        };
        let is_alone = entries.len() == 1;
        let source = if is_alone { self.staging.join(&taken) } else { self.staging.clone() };
        let name = if is_alone { taken.clone() } else { self.folder_name.clone() };
        let (stem, extension) = if source.is_dir() { (name.as_str(), "") } else { split_extension(&name) };
        let numbered = |number: u64| format!("{stem}-{number}{extension}");
        loop {
            let free = numbered(free_number(|number| is_taken(&destination.join(numbered(number)))));
            let instead =
                |entry: &String| (entry.clone(), if is_alone { free.clone() } else { format!("{free}/{entry}") });
            self.renaming = Some(Renaming { taken: taken.clone(), names: entries.iter().map(instead).collect() });
            self.save(run_folder)?;
            match move_without_replacing(&source, &destination.join(&free)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                moved => return moved,
            }
        }
    }

    /// Moves every entry or none. Returns the name that someone else took in the meantime, if any.
    fn move_all(&self, entries: &[String]) -> io::Result<Option<String>> {
        for (moved, name) in entries.iter().enumerate() {
            let Err(error) = move_without_replacing(&self.staging.join(name), &self.destination().join(name)) else {
                continue;
            };
            for name in &entries[..moved] {
                std::fs::rename(self.destination().join(name), self.staging.join(name))?;
            }
            return if error.kind() == io::ErrorKind::AlreadyExists { Ok(Some(name.clone())) } else { Err(error) };
        }
        Ok(None)
    }
}

fn split_extension(name: &str) -> (&str, &str) {
    let last = name.rfind('.').unwrap_or(name.len());
    name.split_at(name[..last].strip_suffix(".tar").map_or(last, str::len))
}

fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// A free number from 2 up that follows a taken one, in a few looks even among thousands.
fn free_number(is_taken: impl Fn(u64) -> bool) -> u64 {
    let (mut taken, mut free) = (1, 2);
    while free < u64::from(u32::MAX) && is_taken(free) {
        (taken, free) = (free, free * 2);
    }
    while free - taken > 1 {
        let middle = u64::midpoint(taken, free);
        if is_taken(middle) { taken = middle } else { free = middle }
    }
    free
}

fn move_without_replacing(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        // Renaming a folder can replace nothing but an empty folder.
        return std::fs::rename(from, to)
            .map_err(|error| if is_taken(to) { io::ErrorKind::AlreadyExists.into() } else { error });
    }
    let mut source = tempfile::TempPath::try_from_path(from)?;
    source.disable_cleanup(true);
    source.persist_noclobber(to).map_err(|failure| failure.error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_number_follows_the_taken_ones() {
        for highest in [1, 2, 3, 8, 10_000] {
            assert_eq!(free_number(|number| number <= highest), highest + 1);
        }
    }

    #[test]
    fn the_number_goes_before_the_extension() {
        assert_eq!(split_extension("v1.2.xml"), ("v1.2", ".xml"));
        assert_eq!(split_extension("all.tar.gz"), ("all", ".tar.gz"));
    }
}
