//! Lists all that is in a script's folder once its processes are dead.
//!
//! Invariant: no link is followed. What the script closed to its owner is opened again, so that it can be read.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use crate::run::stamp::{Stamp, set_mode};
use crate::skill::is_litter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    File,
    Folder,
    /// A link, a pipe, a socket, or a file that has a second name.
    Special,
}

pub struct Leftover {
    /// Below the script's folder.
    pub place: PathBuf,
    pub shape: Shape,
    /// With the mode that the script left.
    pub stamp: Stamp,
}

/// Parents come first, and names are in order. Stops after `limit` entries. `is_skipped` is asked about places.
pub fn list(root: &Path, is_skipped: impl Fn(&Path) -> bool, limit: usize) -> io::Result<Vec<Leftover>> {
    let (mut found, mut to_visit) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(place) = to_visit.pop().filter(|_| found.len() < limit) {
        let path = root.join(&place);
        let metadata = path.symlink_metadata()?;
        let (shape, stamp) = (shape_of(&metadata), Stamp::of(&metadata));
        let needed = match shape {
            Shape::File => 0o400,
            Shape::Folder => 0o700,
            Shape::Special => 0,
        };
        if cfg!(unix) && stamp.mode & needed != needed {
            set_mode(&path, stamp.mode | needed)?;
        }
        if shape == Shape::Folder {
            let names = std::fs::read_dir(&path)?.map(|entry| entry.map(|entry| entry.file_name()));
            let mut names = names.collect::<io::Result<Vec<_>>>()?;
            names.retain(|name| !is_litter(&name.to_string_lossy()));
            names.sort();
            to_visit.extend(names.iter().rev().map(|name| place.join(name)).filter(|inner| !is_skipped(inner)));
        }
        if !place.as_os_str().is_empty() {
            found.push(Leftover { place, shape, stamp });
        }
    }
    Ok(found)
}

fn shape_of(metadata: &Metadata) -> Shape {
    #[cfg(unix)]
    let has_one_name = std::os::unix::fs::MetadataExt::nlink(metadata) == 1;
    // There it is checked when the file is opened.
    #[cfg(windows)]
    let has_one_name = true;
    match metadata.file_type() {
        kind if kind.is_dir() => Shape::Folder,
        kind if kind.is_file() && has_one_name => Shape::File,
        _ => Shape::Special,
    }
}
