//! Lists a folder for a caller: names, sizes and dates, and only what it could name as an input.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::folders::{Folders, OUT, is_marked_hidden};
use super::runner::Runner;
use super::shown_names::ShownNames;
use crate::error::{Kind, Result};
use crate::text;

/// Its entries have their own names, which a caller gets only through [`Self::shown`].
pub struct Listed<'a> {
    /// The output folder and the areas, beside the working folder.
    pub roots: Vec<String>,
    pub folders: Vec<String>,
    /// Newest first.
    pub files: Vec<ListedFile>,
    /// What stands before each name, as the caller wrote it.
    prefix: String,
    path: PathBuf,
    names: ShownNames<'a>,
}

pub struct ListedFile {
    pub name: String,
    pub size: u64,
    pub modified: Timestamp,
}

impl Listed<'_> {
    /// The name by which the caller can use an entry.
    pub fn shown(&self, own: &str) -> String {
        name_below(&self.prefix, &self.names.last_part(&self.path.join(own)))
    }
}

pub(super) fn name_below(prefix: &str, own: &str) -> String {
    if prefix.is_empty() { Folders::plain_name(own) } else { format!("{prefix}{own}") }
}

/// A file or folder that a caller could name.
pub(super) struct Usable {
    pub name: String,
    /// Without links.
    pub path: PathBuf,
    pub metadata: Metadata,
    pub is_link: bool,
}

/// `prefix` is what stands before the names of the entries of the folder at `path`.
pub(super) fn usable_entries(folders: &Folders, path: &Path, prefix: &str) -> io::Result<impl Iterator<Item = Usable>> {
    let entries = std::fs::read_dir(path)?.flatten().filter(|entry| !is_marked_hidden(&entry.path()));
    Ok(entries.filter_map(move |entry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
        let kind = entry.file_type().ok()?;
        // A folder may be the home, and a link may lead anywhere.
        let path =
            if kind.is_file() { entry.path() } else { folders.locate(&name_below(prefix, &name), "").ok()?.path() };
        let metadata = path.symlink_metadata().ok().filter(|found| found.is_file() || found.is_dir())?;
        Some(Usable { name, path, metadata, is_link: kind.is_symlink() })
    }))
}

impl Runner {
    /// The empty name is the working folder.
    pub fn list(&self, written: &str) -> Result<Listed<'_>> {
        let is_top = matches!(written, "" | "." | "./" | "/");
        let prefix = match written.trim_end_matches('/') {
            _ if is_top => String::new(),
            OUT => OUT.to_owned(),
            folder => format!("{folder}/"),
        };
        let roots = if is_top { self.folders.other_roots() } else { Vec::new() };
        let names = self.shown_names();
        let mut listed = Listed { roots, folders: Vec::new(), files: Vec::new(), prefix, path: PathBuf::new(), names };
        if !self.folders.has_workdir() && !listed.roots.is_empty() {
            return Ok(listed);
        }
        let filled = self.placeholders.fill(&listed.prefix, &mut BTreeSet::new())?;
        let path = self.folders.locate(&filled, &listed.prefix)?.path();
        listed.path.clone_from(&path);
        let entries = usable_entries(&self.folders, &path, &filled).map_err(|error| {
            Kind::BadInput
                .because(format!("{} cannot be listed: {}", text::quoted(written), error.kind()))
                .hint("Name a folder.")
        })?;
        for Usable { name, metadata, .. } in entries {
            if metadata.is_dir() {
                listed.folders.push(name);
            } else {
                let modified = metadata.modified().ok().and_then(|at| Timestamp::try_from(at).ok()).unwrap_or_default();
                listed.files.push(ListedFile { name, size: metadata.len(), modified });
            }
        }
        listed.folders.sort();
        listed.files.sort_by_cached_key(|file| (Reverse(file.modified), file.name.clone()));
        for file in &mut listed.files {
            file.modified = Timestamp::from_second(file.modified.as_second()).unwrap_or_default();
        }
        Ok(listed)
    }
}
