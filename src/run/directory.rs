//! Lists a folder for a caller: names, sizes and dates, and only what it could name as an input.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::{DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::folders::{Folders, OUT, is_marked_hidden};
use super::names::name_order;
use super::runner::Runner;
use super::shown_names::ShownNames;
use crate::error::{Kind, Result};
use crate::text;

/// Its entries have their own names, which a caller gets only through [`Self::shown`].
pub struct Listed<'a> {
    /// The output folder and the areas, beside the working folder.
    pub roots: Vec<String>,
    pub folders: Vec<String>,
    /// Newest first, by the second that is shown.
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

/// An entry that is not hidden, and that no name reaches: its name is not UTF-8, it is a link that leads outside or
/// nowhere, or it is neither a file nor a folder.
pub(super) struct Unusable {
    pub path: PathBuf,
    pub may_be_a_folder: bool,
}

/// All but the hidden entries of the folder at `path`. `prefix` is what stands before their names.
pub(super) fn visible_entries(
    folders: &Folders,
    path: &Path,
    prefix: &str,
) -> io::Result<impl Iterator<Item = Result<Usable, Unusable>>> {
    let is_visible = |entry: &DirEntry| {
        let path = entry.path();
        !entry.file_name().as_encoded_bytes().starts_with(b".") && !is_marked_hidden(&path) && !folders.is_home(&path)
    };
    Ok(std::fs::read_dir(path)?.flatten().filter(is_visible).map(move |entry| {
        usable(folders, &entry, prefix).ok_or_else(|| Unusable {
            path: entry.path(),
            may_be_a_folder: entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink()),
        })
    }))
}

fn usable(folders: &Folders, entry: &DirEntry, prefix: &str) -> Option<Usable> {
    let (name, kind) = (entry.file_name().into_string().ok()?, entry.file_type().ok()?);
    // A link may lead anywhere.
    let path = if kind.is_file() { entry.path() } else { folders.locate(&name_below(prefix, &name), "").ok()?.path() };
    let metadata = path.symlink_metadata().ok().filter(|found| found.is_file() || found.is_dir())?;
    Some(Usable { name, path, metadata, is_link: kind.is_symlink() })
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
        let entries = visible_entries(&self.folders, &path, &filled).map_err(|error| {
            Kind::BadInput
                .because(format!("{} cannot be listed: {}", text::quoted(written), error.kind()))
                .hint("Name a folder.")
        })?;
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        for Usable { name, metadata, .. } in entries.flatten() {
            if metadata.is_dir() {
                folders.push(name);
            } else {
                let exact = metadata.modified().ok().and_then(|at| Timestamp::try_from(at).ok()).unwrap_or_default();
                // A run's files are written in the order of their real names, which a finer time would tell.
                let modified = Timestamp::from_second(exact.as_second()).unwrap_or_default();
                files.push(ListedFile { name, size: metadata.len(), modified });
            }
        }
        folders.sort_by_cached_key(|name| name_order(&listed.shown(name)));
        files.sort_by_key(|file| Reverse(file.modified));
        // Showing a name takes a look at the home's notes, so it is done only where the times are equal.
        for of_one_second in files.chunk_by_mut(|one, next| one.modified == next.modified) {
            of_one_second.sort_by_cached_key(|file| name_order(&listed.shown(&file.name)));
        }
        (listed.folders, listed.files) = (folders, files);
        Ok(listed)
    }
}
