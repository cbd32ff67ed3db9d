//! The files of a review, in the order in which both the terminal and the console show them.
//!
//! Invariant: a new or changed text is left out only if it is data. Code that was data before is shown whole.

use std::time::Instant;

use super::diff::{self, Change, FileChange};
use super::kinds::{FileKind, Kinds};
use super::words;
use crate::skill::{Files, INSTRUCTIONS_FILE, SkillPath};
use crate::text;

/// Data is shown while one file's part stays within the first, and all of it within the second.
const MAX_DATA_BYTES: usize = 2 << 10;
const MAX_ALL_DATA_BYTES: usize = 16 << 10;

pub struct IndexedFile {
    /// Safe to display.
    pub path: String,
    pub file: SkillPath,
    pub kind: FileKind,
    /// `None` if it is as it was in the base.
    pub change: Option<Change>,
    /// In lines, or for a binary or a long file without line breaks in bytes.
    pub size: String,
    /// It can run now, and the review of the base may have left it out as data.
    pub was_data: bool,
}

impl IndexedFile {
    pub fn is_unchanged(&self) -> bool {
        self.change.is_none() && !self.was_data
    }

    pub fn is_to_be_read(&self) -> bool {
        !self.is_unchanged() && self.change != Some(Change::Removed)
    }

    pub fn is_main_instructions(&self) -> bool {
        self.file.as_str().eq_ignore_ascii_case(INSTRUCTIONS_FILE)
    }

    pub fn state(&self) -> String {
        match self.change {
            _ if self.was_data => "can run now".to_owned(),
            Some(change) => change.to_string(),
            None => "unchanged".to_owned(),
        }
    }
}

/// The files of both versions.
pub struct Index<'a> {
    old: &'a Files,
    new: &'a Files,
    old_kinds: Kinds<'a>,
    new_kinds: Kinds<'a>,
}

impl<'a> Index<'a> {
    pub fn between(old: &'a Files, new: &'a Files) -> Self {
        Self { old, new, old_kinds: Kinds::of(old), new_kinds: Kinds::of(new) }
    }

    pub fn files(&self) -> Vec<IndexedFile> {
        let mut kinds = self.old_kinds.by_path.clone();
        kinds.extend(&self.new_kinds.by_path);
        let mut files: Vec<_> = kinds.into_iter().map(|(path, kind)| self.file(path, kind)).collect();
        files.sort_by_key(|file| (file.kind, !file.is_main_instructions()));
        files
    }

    fn file(&self, path: &SkillPath, kind: FileKind) -> IndexedFile {
        let (old, new) = (self.old.get(path.as_str()), self.new.get(path.as_str()));
        IndexedFile {
            path: text::line(path.as_str()),
            file: path.clone(),
            kind,
            change: Change::between(old, new),
            size: size(path, new.or(old).unwrap_or_default()),
            was_data: new.is_some() && self.old_kinds.is_only_data(path) && !self.new_kinds.is_only_data(path),
        }
    }

    /// Each file with what is shown of it, which is nothing for large data and for what is unchanged.
    pub fn with_contents(&self) -> Vec<(IndexedFile, Option<FileChange>)> {
        let deadline = Instant::now() + diff::PATIENCE;
        let mut room = MAX_ALL_DATA_BYTES;
        let mut all = Vec::new();
        for file in self.files() {
            let shown = self.contents(&file, deadline, &mut room);
            all.push((file, shown));
        }
        words::mark(all.iter_mut().filter_map(|(_, shown)| shown.as_mut()));
        all
    }

    fn contents(&self, file: &IndexedFile, deadline: Instant, room: &mut usize) -> Option<FileChange> {
        let path = &file.file;
        let (old, new) = (self.old.get(path.as_str()).filter(|_| !file.was_data), self.new.get(path.as_str()));
        let kinds = if new.is_some() { &self.new_kinds } else { &self.old_kinds };
        if !kinds.is_only_data(path) {
            return diff::of_file(path, old, new, deadline);
        }
        let limit = MAX_DATA_BYTES.min(*room);
        // The lines of a large new file need not be made, only to be left out.
        if old.xor(new).is_some_and(|whole| whole.len() > limit) {
            return None;
        }
        let shown = diff::of_file(path, old, new, deadline).filter(|shown| shown.text_bytes() <= limit)?;
        *room -= shown.text_bytes();
        Some(shown)
    }
}

fn size(path: &SkillPath, bytes: &[u8]) -> String {
    const LONG_LINE: usize = 500;
    let in_bytes = text::size(bytes.len() as u64);
    if diff::is_binary(path, bytes) {
        return in_bytes;
    }
    let has_open_end = bytes.last().is_some_and(|last| *last != b'\n');
    let lines = memchr::memchr_iter(b'\n', bytes).count() + usize::from(has_open_end);
    if bytes.len() > lines * LONG_LINE { in_bytes } else { text::count(lines, "line") }
}
