//! The packages that an author asks for, from which the lock file is made.
//!
//! Invariant: a [`Wish`] names a package of the index. It is never an option, a path or a URL.

use std::collections::BTreeSet;
use std::str::FromStr;

use pep508_rs::{Requirement, VerbatimUrl, VersionOrUrl};

use super::lock_file::{self, entries};
use super::{Files, LockFile};
use crate::error::{Error, Kind, Result};
use crate::text;

pub const FILE: &str = "requirements.in";
const ARCHIVES: [&str; 6] = ["whl", "zip", "gz", "tgz", "bz2", "xz"];

/// One line of the list, such as `pandas` or `openpyxl>=3.1`.
#[derive(Clone, Debug)]
pub struct Wish {
    written: String,
    name: String,
}

impl Wish {
    pub fn as_str(&self) -> &str {
        &self.written
    }

    /// In its normal form, such as `python-dateutil`.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl FromStr for Wish {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        // uv would fetch and build a URL or an archive, and expand a variable.
        let is_an_archive = written.trim().rsplit_once('.').is_some_and(|(_, ending)| ARCHIVES.contains(&ending));
        let is_plain = !written.contains(['$', '\n', '\r', '/', '\\']) && !is_an_archive;
        match written.parse::<Requirement<VerbatimUrl>>().ok().filter(|_| is_plain) {
            Some(Requirement { version_or_url: Some(VersionOrUrl::Url(_)), .. }) | None => {
                Err(Kind::BadInput.because("it is not a package from the index").hint(
                    "Write a name with any versions, as in pandas or openpyxl>=3.1. Options and URLs are not allowed.",
                ))
            }
            Some(requirement) => Ok(Self { written: written.trim().to_owned(), name: requirement.name.to_string() }),
        }
    }
}

/// The file that holds an author's wishes, with its comments.
pub struct PackageList {
    pub file: &'static str,
    text: String,
}

impl PackageList {
    /// requirements.in, else a requirements.txt that is no lock file. With neither, the list starts from the names in
    /// the lock file, so that locking again drops nothing.
    pub fn of(files: &Files) -> Self {
        let listed = files.get_in_any_case(FILE).map(|bytes| (FILE, bytes));
        if let Some((file, bytes)) = listed.or_else(|| Some((lock_file::FILE, unlocked_requirements(files)?))) {
            return Self { file, text: encoding_rs::UTF_8.decode(bytes).0.into_owned() };
        }
        let locked = LockFile::of(files, &mut Vec::new());
        let names: BTreeSet<_> = locked.packages().map(|package| package.unpinned() + "\n").collect();
        Self { file: FILE, text: names.into_iter().collect() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each takes the place of the lines about the same package.
    pub fn add(&mut self, wishes: &[Wish]) {
        let is_replaced = |line: &&str| {
            let listed = entries(line).first().and_then(|(_, entry)| wish_in(entry).ok());
            listed.is_some_and(|listed| wishes.iter().any(|wish| wish.name == listed.name))
        };
        let kept = self.text.lines().filter(|line| !is_replaced(line));
        self.text = kept.chain(wishes.iter().map(Wish::as_str)).flat_map(|line| [line, "\n"]).collect();
    }

    pub fn wishes(&self) -> Result<Vec<Wish>> {
        let read = |(line, entry): (usize, String)| {
            wish_in(&entry).map_err(|error| error.about(format!("{}: line {line}", self.file)))
        };
        entries(&self.text).into_iter().map(read).collect()
    }
}

/// Hashes are passed over, since locking writes its own.
fn wish_in(entry: &str) -> Result<Wish> {
    entry.split(" --hash").next().unwrap_or(entry).parse()
}

fn unlocked_requirements(files: &Files) -> Option<&[u8]> {
    let (bytes, mut problems) = (files.get_in_any_case(lock_file::FILE)?, Vec::new());
    LockFile::parse(lock_file::FILE, bytes, &mut problems);
    (!problems.is_empty()).then_some(bytes)
}

/// Where a new lock goes. It never replaces a requirements.txt that is not a lock file itself.
pub fn file_for_lock(files: &Files) -> &'static str {
    let is_taken = files.get_in_any_case(lock_file::OTHER_FILE).is_some() || unlocked_requirements(files).is_some();
    if is_taken { lock_file::OTHER_FILE } else { lock_file::FILE }
}

/// Only the lock file is installed, so a package that was just added to requirements.in would fail at its import.
pub fn warning_of_unlocked(files: &Files, locked: &LockFile) -> Option<String> {
    files.get_in_any_case(FILE)?;
    let wishes = PackageList::of(files).wishes().ok()?;
    // One with a marker may be for a Python that the manifest does not allow.
    let is_missing =
        |wish: &&Wish| !wish.written.contains(';') && locked.packages().all(|package| package.name() != wish.name);
    let missing = text::list(wishes.iter().filter(is_missing).map(Wish::name));
    (!missing.is_empty())
        .then(|| format!("{FILE} lists {missing}, which the lock file lacks; run `skillgate lock DIR`"))
}
