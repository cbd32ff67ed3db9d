//! Goes through the folders that a pattern can reach, reading each once.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::matcher::{Matcher, Part};
use crate::error::{Kind, Result};
use crate::mask::Masked;
use crate::run::directory::{Usable, name_below, usable_entries};
use crate::run::runner::Runner;
use crate::run::shown_names::ShownNames;
use crate::skill::manifest::Inputs;
use crate::text;

/// The report of a batch. It also marks the folder of that batch's results.
pub const REPORT_NAME: &str = "skillgate-report.csv";
const MAX_ENTRIES: usize = 100_000;

/// The folder that a pattern names plainly.
pub struct Start {
    pub written: String,
    /// With the values of its placeholders.
    pub name: String,
    pub path: PathBuf,
}

pub struct Match {
    /// As `list_files` gives it.
    pub shown: String,
    /// The same with no placeholders.
    pub name: String,
    /// Its folders below the start, and its own name.
    pub parts: Vec<Masked>,
    path: PathBuf,
}

/// A folder that is still to be read.
struct Folder {
    path: PathBuf,
    /// What stands before its entries' names.
    prefix: String,
    parts: Vec<Masked>,
    /// The positions of the pattern's parts that its entries may match. After `**` there are several.
    positions: BTreeSet<usize>,
}

pub struct Walk<'a> {
    runner: &'a Runner,
    names: ShownNames<'a>,
    matcher: &'a Matcher,
    rule: &'a Inputs,
    limit: usize,
    found: Vec<Match>,
    of_other_types: usize,
    unreadable_folders: usize,
    folders_of_batches: usize,
}

impl<'a> Walk<'a> {
    pub fn new(runner: &'a Runner, matcher: &'a Matcher, rule: &'a Inputs, limit: usize) -> Self {
        Self {
            runner,
            names: runner.shown_names(),
            matcher,
            rule,
            limit,
            found: Vec::new(),
            of_other_types: 0,
            unreadable_folders: 0,
            folders_of_batches: 0,
        }
    }

    pub fn search(&mut self, Start { written, name, path }: Start) -> Result<()> {
        let positions = self.with_those_after_any_folders([0].into());
        let (mut unread, mut seen) = (vec![Folder { path, prefix: name, parts: Vec::new(), positions }], 0);
        while let Some(folder) = unread.pop() {
            let Ok(entries) = usable_entries(&self.runner.folders, &folder.path, &folder.prefix) else {
                self.unreadable_folders += 1;
                continue;
            };
            for entry in entries {
                seen += 1;
                if seen > MAX_ENTRIES {
                    return Err(Kind::BadInput
                        .because("it leads through more than 100,000 files and folders")
                        .hint("Start it with the name of a smaller folder."));
                }
                if entry.metadata.is_dir() {
                    unread.extend(self.way_into(&folder, entry));
                } else {
                    self.consider_file(&written, &folder, entry);
                }
                if self.found.len() > self.limit {
                    return Err(Kind::BadInput
                        .because(format!("it matches more than the {} files that this call can take", self.limit))
                        .hint("Use narrower patterns, in several calls."));
                }
            }
        }
        Ok(())
    }

    /// `**` may stand for no folder at all.
    fn with_those_after_any_folders(&self, mut positions: BTreeSet<usize>) -> BTreeSet<usize> {
        for (position, part) in self.matcher.parts.iter().enumerate() {
            if matches!(part, Part::AnyFolders) && positions.contains(&position) {
                positions.insert(position + 1);
            }
        }
        positions
    }

    fn way_into(&mut self, parent: &Folder, entry: Usable) -> Option<Folder> {
        let name = self.names.masked(&parent.path.join(&entry.name));
        let comparable = self.matcher.comparable(&name);
        // Else the second batch over `**/*.csv` would run on the results of the first.
        let is_of_a_batch = entry.path.join(REPORT_NAME).exists();
        let (mut positions, mut is_passed_over) = (BTreeSet::new(), false);
        for &position in parent.positions.iter().filter(|position| *position + 1 < self.matcher.parts.len()) {
            match &self.matcher.parts[position] {
                Part::AnyFolders | Part::AnyName if is_of_a_batch => is_passed_over = true,
                // A link can lead in a circle.
                Part::AnyFolders => positions.extend((!entry.is_link).then_some(position)),
                part => positions.extend(part.fits(&comparable).then_some(position + 1)),
            }
        }
        if positions.is_empty() {
            self.folders_of_batches += usize::from(is_passed_over);
            return None;
        }
        Some(Folder {
            path: entry.path,
            prefix: name_below(&parent.prefix, &entry.name) + "/",
            parts: [parent.parts.clone(), vec![name]].concat(),
            positions: self.with_those_after_any_folders(positions),
        })
    }

    fn consider_file(&mut self, written_start: &str, folder: &Folder, entry: Usable) {
        let Some((last, before)) = self.matcher.parts.split_last() else { return };
        // Office keeps such a file beside each document that is open.
        let is_lock_file = entry.name.starts_with("~$");
        if !folder.positions.contains(&before.len()) || is_lock_file || entry.name == REPORT_NAME {
            return;
        }
        let own = self.names.masked(&folder.path.join(&entry.name));
        if !self.rule.accepts(&entry.name) {
            // `list_files` may not show this name, so no count depends on more of it than its extension.
            self.of_other_types += usize::from(last.fits(&self.matcher.only_extension(&own)));
        } else if last.fits(&self.matcher.comparable(&own)) {
            let parts = [folder.parts.clone(), vec![own]].concat();
            let shown: Vec<_> = parts.iter().map(|part| self.runner.placeholders.show(part, usize::MAX)).collect();
            let (shown, name) = (name_below(written_start, &shown.join("/")), name_below(&folder.prefix, &entry.name));
            self.found.push(Match { shown, name, parts, path: entry.path });
        }
    }

    pub fn warnings(&self, pattern: &str) -> Vec<String> {
        let passed_over = [
            (self.of_other_types, "file", "of a type that the script does not take"),
            (self.unreadable_folders, "folder", "that cannot be read"),
            (self.folders_of_batches, "folder", "with the results of a batch, which a pattern must name to enter"),
        ];
        let in_words = |(count, noun, why)| {
            (count > 0).then(|| format!("{} passed over {} {why}.", text::quoted(pattern), text::count(count, noun)))
        };
        passed_over.into_iter().filter_map(in_words).collect()
    }

    /// In name order. A file that a link leads to as well is there once.
    pub fn into_matches(mut self) -> Vec<Match> {
        // A masked name's place among the others would tell its first letters.
        let order = |part: &Masked| (self.matcher.comparable(part), part.text.clone());
        self.found.sort_by_cached_key(|file| file.parts.iter().map(order).collect::<Vec<_>>());
        let mut paths = HashSet::new();
        self.found.retain_mut(|file| paths.insert(std::mem::take(&mut file.path)));
        self.found
    }
}
