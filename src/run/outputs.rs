//! Picks what may be delivered from what a script left behind.
//!
//! Invariant: this runs after the script's tree is dead, and follows no link. The names of discarded
//! files are the script's output, so they are counted and never quoted.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, File};
use walkdir::WalkDir;

use super::folders::is_hidden;
use crate::error::{Kind, Result};
use crate::skill::{is_portable_name, manifest};
use crate::store::folder;
use crate::text;

const MAX_FILES: usize = 1000;

pub struct Outputs {
    run_path: PathBuf,
    run: Dir,
    /// Each file by the name to deliver it under, with its place in the run folder.
    files: BTreeMap<String, PathBuf>,
    discarded: usize,
}

impl Outputs {
    pub fn new(run: &Path) -> io::Result<Self> {
        Ok(Self { run_path: run.to_owned(), run: folder::open(run)?, files: BTreeMap::new(), discarded: 0 })
    }

    pub fn gather(&mut self, root: &Path, rule: &manifest::Outputs) -> Result<()> {
        self.find(root, rule, |_, _| false).map(|found| self.extend(found))
    }

    /// The files under `root` that `rule` allows; the rest are counted. `is_given` picks, by their place below `root`,
    /// those that the script did not make.
    pub fn find(
        &mut self,
        root: &Path,
        rule: &manifest::Outputs,
        is_given: impl Fn(&Path, &File) -> bool,
    ) -> Result<Vec<(String, PathBuf)>> {
        let mut found = Vec::new();
        for entry in WalkDir::new(root).follow_root_links(false).into_iter().flatten() {
            if entry.file_type().is_dir() {
                continue;
            }
            let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
            let place = entry.path().strip_prefix(&self.run_path).unwrap_or(entry.path());
            let file = entry.file_type().is_file().then(|| self.open(place).ok()).flatten();
            match (file, deliverable_name(relative).filter(|name| rule.allows(name))) {
                (Some(file), _) if is_given(relative, &file) => {}
                (Some(_), Some(name)) => found.push((name, place.to_owned())),
                _ => self.discarded += 1,
            }
            if self.files.len() + found.len() > MAX_FILES {
                return Err(Kind::Limit.because("the script made more than 1,000 files"));
            }
        }
        Ok(found)
    }

    /// If a name clashes with one that is here already, the newcomers go into a folder of their own.
    pub fn extend(&mut self, files: Vec<(String, PathBuf)>) {
        let top = |name: &String| name.split('/').next().unwrap_or(name).to_lowercase();
        let taken: HashSet<_> = self.files.keys().map(top).collect();
        let mut folder = String::new();
        while files.iter().any(|(name, _)| taken.contains(&top(&format!("{folder}{name}")))) {
            folder = if folder.is_empty() { "more/".to_owned() } else { format!("more-{folder}") };
        }
        self.files.extend(files.into_iter().map(|(name, place)| (format!("{folder}{name}"), place)));
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    fn open(&self, place: &Path) -> io::Result<File> {
        let file = folder::open_plain_file(&self.run, place)?;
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
    let name = text::with_slashes(relative.to_str()?);
    let is_misleading = |character: char| text::is_invisible(character) && character != '\u{a0}' || character == '\\';
    let is_plain = !cfg!(windows) || name.split('/').all(is_portable_name);
    (is_plain && !is_hidden(relative) && !name.chars().any(is_misleading)).then_some(name)
}
