//! Lists a folder for a caller: names, sizes and dates, and only what it could name as an input.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::Serialize;

use super::folders::{Folders, is_marked_hidden};
use crate::error::{Kind, Result};
use crate::text;

#[derive(Serialize)]
pub struct ListedFile {
    pub name: String,
    pub size: u64,
    modified: Timestamp,
}

impl Folders {
    /// The subfolders, and the files, newest first. The empty name is
    /// the working folder, beside which the output folder and the areas are shown.
    pub fn list(&self, name: &str) -> Result<(Vec<String>, Vec<ListedFile>)> {
        let is_top = matches!(name, "" | "." | "./" | "/");
        let mut folders = if is_top { self.other_roots() } else { Vec::new() };
        let mut files = Vec::new();
        if is_top && !self.has_workdir() && !folders.is_empty() {
            return Ok((folders, files));
        }
        let prefix = match name.trim_end_matches('/') {
            _ if is_top => String::new(),
            "out:" => "out:".to_owned(),
            folder => format!("{folder}/"),
        };
        let folder = self.locate(&prefix)?.path();
        let entries = std::fs::read_dir(folder).map_err(|error| {
            Kind::BadInput
                .because(format!("{} cannot be listed: {}", text::quoted(name), error.kind()))
                .hint("Name a folder.")
        })?;
        for entry in entries.flatten().filter(|entry| !is_marked_hidden(&entry.path())) {
            let Some(own) = entry.file_name().into_string().ok().filter(|own| !own.starts_with('.')) else { continue };
            let name = if prefix.is_empty() { Self::plain_name(&own) } else { format!("{prefix}{own}") };
            // A folder may be the home, and a link may lead anywhere.
            let metadata = match entry.file_type() {
                Ok(kind) if kind.is_file() => entry.metadata().ok(),
                _ => self.locate(&name).ok().and_then(|found| found.path().metadata().ok()),
            };
            match metadata {
                Some(found) if found.is_dir() => folders.push(name + "/"),
                Some(found) if found.is_file() => {
                    let modified =
                        found.modified().ok().and_then(|at| Timestamp::try_from(at).ok()).unwrap_or_default();
                    files.push(ListedFile { name, size: found.len(), modified });
                }
                _ => {}
            }
        }
        folders.sort();
        files.sort_by_cached_key(|file| (Reverse(file.modified), file.name.clone()));
        for file in &mut files {
            file.modified = Timestamp::from_second(file.modified.as_second()).unwrap_or_default();
        }
        Ok((folders, files))
    }
}
