//! Goes through the folders that a pattern can reach, reading each once.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::matcher::{Matcher, Part};
use crate::error::{Kind, Result};
use crate::mask::Masked;
use crate::run::directory::{Unusable, Usable, name_below, visible_entries};
use crate::run::names::{self, name_order};
use crate::run::runner::Runner;
use crate::run::shown_names::ShownNames;
use crate::skill::manifest::Inputs;
use crate::text;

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
    /// Without links, so it is the same however the file is named.
    pub path: PathBuf,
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
    unusable: usize,
    links_to_folders: usize,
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
            unusable: 0,
            links_to_folders: 0,
            unreadable_folders: 0,
            folders_of_batches: 0,
        }
    }

    pub fn search(&mut self, Start { written, name, path }: Start) -> Result<()> {
        let positions = self.with_those_after_any_folders([0].into());
        let (mut unread, mut seen) = (vec![Folder { path, prefix: name, parts: Vec::new(), positions }], 0);
        while let Some(folder) = unread.pop() {
            let Ok(entries) = visible_entries(&self.runner.folders, &folder.path, &folder.prefix) else {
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
                match entry {
                    Ok(entry) if entry.metadata.is_dir() => unread.extend(self.way_into(&folder, entry)),
                    Ok(entry) => self.consider_file(&written, &folder, entry),
                    Err(entry) => self.count_unusable(&folder, &entry),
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
        let is_of_a_batch = names::holds_results_of_a_batch(&entry.path);
        let (mut positions, mut is_passed_over, mut is_not_followed) = (BTreeSet::new(), false, false);
        for &position in parent.positions.iter().filter(|position| *position + 1 < self.matcher.parts.len()) {
            match &self.matcher.parts[position] {
                Part::AnyFolders | Part::AnyName if is_of_a_batch => is_passed_over = true,
                // A link can lead in a circle.
                Part::AnyFolders if entry.is_link => is_not_followed = true,
                Part::AnyFolders => positions.extend([position]),
                part => positions.extend(part.fits(&comparable).then_some(position + 1)),
            }
        }
        if positions.is_empty() {
            self.folders_of_batches += usize::from(is_passed_over);
            self.links_to_folders += usize::from(is_not_followed);
            return None;
        }
        Some(Folder {
            path: entry.path,
            prefix: name_below(&parent.prefix, &entry.name) + "/",
            parts: [parent.parts.clone(), vec![name]].concat(),
            positions: self.with_those_after_any_folders(positions),
        })
    }

    fn count_unusable(&mut self, folder: &Folder, entry: &Unusable) {
        let name = self.names.masked(&entry.path);
        let may_be_meant = |&position: &usize| {
            let is_last = position + 1 == self.matcher.parts.len();
            let is_for_folders = position + 1 < self.matcher.parts.len();
            (is_last || is_for_folders && entry.may_be_a_folder) && self.matcher.may_fit(position, &name)
        };
        self.unusable += usize::from(folder.positions.iter().any(may_be_meant));
    }

    fn consider_file(&mut self, written_start: &str, folder: &Folder, entry: Usable) {
        let Some((last, before)) = self.matcher.parts.split_last() else { return };
        let is_never_matched = names::is_lock_file(&entry.name) || names::is_report(&entry.path);
        if !folder.positions.contains(&before.len()) || is_never_matched {
            return;
        }
        let own = self.names.masked(&folder.path.join(&entry.name));
        if !self.rule.accepts(&entry.name) {
            self.of_other_types += usize::from(self.matcher.may_fit(before.len(), &own));
        } else if last.fits(&self.matcher.comparable(&own)) {
            let parts = [folder.parts.clone(), vec![own]].concat();
            let shown: Vec<_> = parts.iter().map(|part| self.runner.placeholders.show(part, usize::MAX)).collect();
            let (shown, name) = (name_below(written_start, &shown.join("/")), name_below(&folder.prefix, &entry.name));
            self.found.push(Match { shown, name, parts, path: entry.path });
        }
    }

    pub fn warnings(&self, pattern: &str) -> Vec<String> {
        // For a model these were counted without a look at their names.
        let up_to = if self.matcher.sees_real_names { "" } else { "up to " };
        let passed_over = [
            (up_to, self.of_other_types, "file", "of a type that the script does not take"),
            (
                up_to,
                self.unusable,
                "name",
                "that cannot be used, such as a link that leads outside or nowhere, or a name that is not UTF-8",
            ),
            ("", self.links_to_folders, "link", "to a folder, which ** does not follow"),
            ("", self.unreadable_folders, "folder", "that cannot be read"),
            ("", self.folders_of_batches, "folder", "with the results of a batch, which a pattern must name to enter"),
        ];
        let in_words = |(up_to, count, noun, why)| {
            (count > 0)
                .then(|| format!("{} passed over {up_to}{} {why}.", text::quoted(pattern), text::count(count, noun)))
        };
        passed_over.into_iter().filter_map(in_words).collect()
    }

    /// In name order. A file that a link leads to as well is there once.
    pub fn into_matches(mut self) -> Vec<Match> {
        let sees_real_names = self.matcher.sees_real_names;
        self.found.sort_by_cached_key(|file| name_order(if sees_real_names { &file.name } else { &file.shown }));
        let mut paths = HashSet::new();
        self.found.retain(|file| paths.insert(file.path.clone()));
        self.found
    }
}
