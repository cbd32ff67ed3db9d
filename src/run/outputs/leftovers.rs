//! Lists all that is in a script's folder once its processes are dead.
//!
//! Invariant: no link is followed. What the script closed to its owner is opened again, so that it can be read.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use crate::run::stamp::{Stamp, set_mode};
use crate::skill::is_litter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    File,
    Folder,
    /// A link, a pipe, a socket, or a file that also has a name somewhere else.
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
    // For each file with several names: how many it has, and where those are that were found.
    let mut linked: HashMap<u64, (u64, Vec<usize>)> = HashMap::new();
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
        if let Some((inode, names)) = several_names(&metadata).filter(|_| shape == Shape::File) {
            linked.entry(inode).or_insert((names, Vec::new())).1.push(found.len());
        }
        if !place.as_os_str().is_empty() {
            found.push(Leftover { place, shape, stamp });
        }
    }
    for (_, places) in linked.into_values().filter(|(names, places)| *names != places.len() as u64) {
        for place in places {
            found[place].shape = Shape::Special;
        }
    }
    Ok(found)
}

fn shape_of(metadata: &Metadata) -> Shape {
    match metadata.file_type() {
        kind if kind.is_dir() => Shape::Folder,
        kind if kind.is_file() => Shape::File,
        _ => Shape::Special,
    }
}

/// The inode of a file with hard links, and their number.
#[cfg(unix)]
fn several_names(metadata: &Metadata) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    (metadata.nlink() > 1).then(|| (metadata.ino(), metadata.nlink()))
}

/// There the number is known only once the file is open, and is checked when it is copied.
#[cfg(windows)]
fn several_names(_: &Metadata) -> Option<(u64, u64)> {
    None
}
