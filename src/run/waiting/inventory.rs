//! What a waiting interpreter's folder held before its first run, so that each run finds exactly that.
//!
//! Invariant: no link is followed, and nothing runs in the sandbox while its folder is put back.

use std::collections::BTreeMap;
use std::fs::{File, FileTimes, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use crate::run::run_folder::RunFolder;
use crate::run::stamp::Stamp;
use crate::store::folder;

/// Imports that make more files than this are not worth checking after every run.
const MAX_ENTRIES: usize = 200;

/// Parents come before what they hold.
pub struct Inventory(BTreeMap<PathBuf, Entry>);

#[derive(PartialEq, Eq)]
enum Entry {
    /// Its inode matters, since the sandbox has mounted some of these.
    Folder {
        inode: u64,
        mode: u32,
    },
    File(Stamp),
}

impl Entry {
    fn of(metadata: &Metadata) -> Self {
        let stamp = Stamp::of(metadata);
        if metadata.is_dir() { Self::Folder { inode: stamp.inode(), mode: stamp.mode } } else { Self::File(stamp) }
    }
}

impl Inventory {
    pub fn of(folder: &RunFolder) -> Option<Self> {
        let entries = WalkDir::new(folder.work()).into_iter().take(MAX_ENTRIES + 1);
        let entries =
            entries.map(|entry| entry.and_then(|entry| Ok((entry.path().to_owned(), Entry::of(&entry.metadata()?)))));
        let entries: BTreeMap<_, _> = entries.collect::<Result<_, _>>().ok()?;
        (entries.len() <= MAX_ENTRIES).then_some(Self(entries))
    }

    /// Deletes all that a run has added. Returns false if it has changed what was there, which cannot be undone.
    pub fn restore(&self, folder: &RunFolder) -> io::Result<bool> {
        remove_from(folder.private(), |path| *path == folder.skill() || *path == folder.work())?;
        let now = SystemTime::now();
        for (path, entry) in &self.0 {
            if Entry::of(&path.symlink_metadata()?) != *entry {
                return Ok(false);
            }
            if matches!(entry, Entry::Folder { .. }) {
                remove_from(path, |inner| self.0.contains_key(inner))?;
                // A run can set these to anything.
                File::open(path)?.set_times(FileTimes::new().set_accessed(now).set_modified(now))?;
            }
        }
        Ok(true)
    }
}

fn remove_from(parent: &Path, is_kept: impl Fn(&PathBuf) -> bool) -> io::Result<()> {
    let paths = std::fs::read_dir(parent)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.iter().filter(|path| !is_kept(path)).try_for_each(|path| folder::remove(path))
}
