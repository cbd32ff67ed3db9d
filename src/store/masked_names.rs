//! Which parts of the delivered files' names were masked, so that a later server masks them too.
//!
//! A note is about the end of a path, mostly the name alone, and matches any path that ends so. A name therefore stays
//! masked when its file is moved or its folder renamed. The home holds only the hash of that end, and positions in it.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Home, create_private_folder, if_exists};
use crate::skill::Digest;

pub struct MaskedNames {
    folder: PathBuf,
    has_any: bool,
}

pub enum Note {
    /// These bytes of the path's last part.
    Hidden(Vec<Range<usize>>),
    /// It was masked, but which parts is not known.
    AllHidden,
}

impl MaskedNames {
    pub fn of(home: &Home) -> Self {
        let folder = home.root().join("masked-names");
        Self { has_any: folder.try_exists().unwrap_or(true), folder }
    }

    fn place(&self, path: &str) -> PathBuf {
        self.folder.join(Digest::of(path.as_bytes()).as_str())
    }

    /// `path` has `/` between its parts, and `hidden` are bytes of the last one.
    pub fn note(&mut self, path: &str, hidden: &[Range<usize>]) -> io::Result<()> {
        if !self.has_any {
            create_private_folder(&self.folder)?;
            self.has_any = true;
        }
        // A note that is cut short is still a note, so this needs no lock and no renaming.
        std::fs::write(self.place(path), serde_json::to_vec(hidden)?)
    }

    /// The note on the last part of a path.
    pub fn about(&self, path: &Path) -> Option<Note> {
        if !self.has_any {
            return None;
        }
        let mut below = String::new();
        for part in path.iter().rev().map(|part| part.to_string_lossy()) {
            match if_exists(std::fs::read(self.place(&format!("{part}{below}")))) {
                Ok(None) => {}
                Ok(Some(note)) => return Some(serde_json::from_slice(&note).map_or(Note::AllHidden, Note::Hidden)),
                Err(_) => return Some(Note::AllHidden),
            }
            // Names are noted before they appear. If one was taken and the run was killed, its number was never noted.
            if let Some(note) = without_number(&part).map(|plain| self.place(&format!("{plain}{below}")))
                && let Ok(note) = std::fs::read(note)
            {
                let hidden = serde_json::from_slice(&note).ok().filter(|_| !below.is_empty());
                return Some(hidden.map_or(Note::AllHidden, Note::Hidden));
            }
            below = format!("/{part}{below}");
        }
        None
    }
}

/// `report-2.xml` gives `report.xml`.
fn without_number(name: &str) -> Option<String> {
    name.rmatch_indices('-').find_map(|(dash, _)| {
        let rest = name[dash + 1..].trim_start_matches(|character: char| character.is_ascii_digit());
        let is_a_number = rest.len() < name.len() - dash - 1 && (rest.is_empty() || rest.starts_with('.'));
        is_a_number.then(|| format!("{}{rest}", &name[..dash]))
    })
}
