//! Picks what may be delivered from what a script left behind.
//!
//! Invariant: this runs after the script's tree is dead, and follows no link. The names of discarded
//! files are the script's output, so they are counted and never quoted.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, File};
use walkdir::WalkDir;

use super::places::is_hidden;
use crate::error::{Kind, Result};
use crate::skill::manifest;
use crate::store::folder;
use crate::text;

const MAX_FILES: usize = 1000;

pub struct Outputs {
    work_path: PathBuf,
    work: Dir,
    /// Each file by the name to deliver it under, with its place in the script's folder.
    files: BTreeMap<String, PathBuf>,
    discarded: usize,
}

impl Outputs {
    pub fn new(work: &Path) -> io::Result<Self> {
        Ok(Self { work_path: work.to_owned(), work: folder::open(work)?, files: BTreeMap::new(), discarded: 0 })
    }

    /// Takes the files under `root` that `rule` allows, and counts the rest.
    pub fn gather(&mut self, root: &Path, rule: &manifest::Outputs) -> Result<()> {
        for entry in WalkDir::new(root).follow_root_links(false).into_iter().flatten() {
            if entry.file_type().is_dir() {
                continue;
            }
            let name = entry.path().strip_prefix(root).ok().and_then(deliverable_name).filter(|name| rule.allows(name));
            let place = entry.path().strip_prefix(&self.work_path).unwrap_or(entry.path());
            match name {
                Some(name) if entry.file_type().is_file() && self.open(place).is_ok() => {
                    self.files.insert(name, place.to_owned());
                }
                _ => self.discarded += 1,
            }
            if self.files.len() > MAX_FILES {
                return Err(Kind::Limit.because("the script made more than 1,000 files"));
            }
        }
        Ok(())
    }

    fn open(&self, place: &Path) -> io::Result<File> {
        let file = folder::open_plain_file(&self.work, place)?;
        if file.metadata()?.nlink() == 1 { Ok(file) } else { Err(io::Error::other("it has several links")) }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, io::Result<File>)> {
        self.files.iter().map(|(name, place)| (name.as_str(), self.open(place)))
    }

    pub fn warning(&self, rule: &manifest::Outputs) -> Option<String> {
        let why = match text::list(&rule.extensions) {
            kinds if kinds.is_empty() => "the script declares no outputs".to_owned(),
            kinds => format!("only plain, visible files that end in {kinds} are delivered"),
        };
        (self.discarded > 0).then(|| format!("Discarded {}: {why}.", text::count(self.discarded, "output file")))
    }
}

fn deliverable_name(relative: &Path) -> Option<String> {
    let name = relative.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    let is_misleading = |character: char| text::is_invisible(character) && character != '\u{a0}' || character == '\\';
    (!is_hidden(relative) && !name.chars().any(is_misleading)).then_some(name)
}
