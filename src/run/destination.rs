//! The folder that files are delivered to, and whether it is still the one that the person chose.
//!
//! Invariant: a folder that skillgate has seen or made is never made again. A new one would have other permissions,
//! or lie on the bare disk under a share that is no longer mounted.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Kind, Result};

#[derive(Clone, Debug)]
pub struct Destination {
    path: PathBuf,
    /// The folder itself, or else its nearest parent, that existed at the start.
    anchor: PathBuf,
    /// What a message calls it.
    shown: PathBuf,
    was_mount_point: bool,
    was_opened: Arc<AtomicBool>,
}

impl Destination {
    /// `path` has no links.
    pub fn at(path: &Path) -> Self {
        Self::anchored(path, path.ancestors().find(|folder| folder.exists()).unwrap_or(path))
    }

    /// For a folder that is still to be made, in a parent that must stay. Its own name may be masked, so no message has it.
    pub fn new_folder(path: &Path) -> Self {
        let parent = path.parent().unwrap_or(path);
        Self { shown: parent.to_owned(), ..Self::anchored(path, parent) }
    }

    fn anchored(path: &Path, anchor: &Path) -> Self {
        Self {
            path: path.to_owned(),
            anchor: anchor.to_owned(),
            shown: path.to_owned(),
            was_mount_point: is_mount_point(anchor),
            was_opened: Arc::default(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Refuses before a run what would only fail after it.
    pub fn check(&self) -> Result<()> {
        self.require_anchor()?;
        let nearest = self.path.ancestors().find(|folder| folder.exists()).unwrap_or(&self.anchor);
        #[cfg(unix)]
        let tried = rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK).map_err(io::Error::from);
        #[cfg(windows)]
        let tried = tempfile::tempfile_in(nearest).map(drop);
        tried.map_err(|error| self.undeliverable(&error))
    }

    /// Makes the part of the path that was missing at the start.
    pub fn open(&self) -> Result<cap_std::fs::Dir> {
        self.require_anchor()?;
        let below = self.path.strip_prefix(&self.anchor).unwrap_or(&self.path);
        let opened = crate::store::folder::open(&self.anchor).and_then(|anchor| {
            if below.as_os_str().is_empty() {
                return Ok(anchor);
            }
            anchor.create_dir_all(below)?;
            anchor.open_dir(below)
        });
        self.was_opened.fetch_or(opened.is_ok(), Ordering::Relaxed);
        opened.map_err(|error| self.undeliverable(&error))
    }

    fn require_anchor(&self) -> Result<()> {
        if self.was_opened.load(Ordering::Relaxed) && !self.path.exists() {
            return Err(gone(&self.shown));
        }
        let is_there = dunce::canonicalize(&self.anchor).is_ok_and(|real| real == self.anchor);
        let is_unmounted = self.was_mount_point && !is_mount_point(&self.anchor);
        if is_there && !is_unmounted { Ok(()) } else { Err(gone(&self.anchor)) }
    }

    /// The system's own message would hold the names of files that are not delivered.
    pub fn undeliverable(&self, error: &io::Error) -> Error {
        Error::from(io::Error::from(error.kind()))
            .about(format!("no file can be delivered to {}", self.shown.display()))
    }
}

pub fn gone(folder: &Path) -> Error {
    Kind::Refused
        .because(format!("the folder {} was renamed, removed or unmounted", folder.display()))
        .hint("A person can put it back, or start skillgate with another.")
}

#[cfg(unix)]
fn is_mount_point(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let device = |path: &Path| path.metadata().ok().map(|found| found.dev());
    folder.parent().is_some_and(|parent| device(parent) != device(folder))
}

/// There a drive or share that is gone takes its path along.
#[cfg(windows)]
fn is_mount_point(_: &Path) -> bool {
    false
}
