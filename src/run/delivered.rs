//! Hashes a folder that was delivered whole, to see whether it is still what the log says.

use std::io;
use std::path::Path;

use walkdir::WalkDir;

use crate::skill::{Digest, is_litter};
use crate::text;

/// `hash` gets each file's name below the folder and its path, and may copy the file while it reads it.
pub fn digest_of_folder(folder: &Path, mut hash: impl FnMut(&str, &Path) -> io::Result<Digest>) -> io::Result<Digest> {
    let mut digests = Vec::new();
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy())) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let below = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            let name = text::with_slashes(&below.to_string_lossy());
            let digest = hash(&name, entry.path())?;
            digests.push((name, digest));
        }
    }
    Ok(Digest::of_tree(&digests))
}
