//! Chooses the folders whose files are exactly the results that a resumed batch takes over from earlier ones.
//!
//! An earlier batch's folder can hold more: the result of a file that has changed since, or that is no longer matched.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use walkdir::{DirEntry, WalkDir};

use super::earlier::Done;
use crate::run::folders::Folders;
use crate::run::names;

const MAX_PATTERNS: usize = 20;

/// A folder, as a caller names it, and the pattern for the results below it.
pub type Covering = (String, &'static str);

/// For a batch's folder, in which each file's outputs have a folder of their own.
pub const IN_EACH_FOLDER: &str = "*/**";
const IN_THIS_FOLDER: &str = "**";

/// `None` if no short list of patterns matches these results and nothing else.
pub fn covering<'a>(folders: &Folders, results: impl Iterator<Item = &'a Done>) -> Option<Vec<Covering>> {
    let (mut by_batch, mut outputs) = (BTreeMap::<_, Vec<_>>::new(), HashSet::new());
    for done in results {
        let Some(folder) = &done.folder else { continue };
        let (of_batch, _) = folder.rsplit_once('/')?;
        by_batch.entry(of_batch).or_default().push(folder);
        outputs.extend(done.outputs.iter().flat_map(|file| folders.locate(&file.name, "")).map(|found| found.path()));
    }
    let mut patterns = Vec::new();
    for (of_batch, own_folders) in by_batch {
        if holds_only(&outputs, folders, of_batch, 2) {
            patterns.push((of_batch.to_owned(), IN_EACH_FOLDER));
        } else if own_folders.iter().all(|folder| holds_only(&outputs, folders, folder, 1)) {
            patterns.extend(own_folders.into_iter().map(|folder| (folder.clone(), IN_THIS_FOLDER)));
        } else {
            return None;
        }
    }
    (patterns.len() <= MAX_PATTERNS).then_some(patterns)
}

/// Whether each file that a pattern would find, from this depth on, is one of the `outputs` or inside one.
fn holds_only(outputs: &HashSet<PathBuf>, folders: &Folders, folder: &str, from_depth: usize) -> bool {
    let Ok(root) = folders.locate(folder, "") else { return false };
    let could_be_extra = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && !names::is_lock_file(&name) && !outputs.contains(entry.path())
    };
    let mut others = WalkDir::new(root.path()).min_depth(1).into_iter().filter_entry(could_be_extra);
    others.all(|entry| {
        entry.is_ok_and(|entry| entry.file_type().is_dir() || entry.file_type().is_file() && entry.depth() < from_depth)
    })
}
