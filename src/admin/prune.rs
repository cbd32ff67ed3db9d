//! Frees space: environments that no skill asks for, the download cache, and old versions, run logs and long answers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use walkdir::WalkDir;

use super::Admin;
use crate::approval::trusted;
use crate::error::Result;
use crate::runtime::installer;
use crate::store::log::{self, Action, Entry, Origin};
use crate::store::{Editor, Lock, folder};
use crate::text::{count, size};
use crate::{environment, runtime};

#[derive(Debug, Default, Serialize)]
pub struct Pruned {
    pub environments: usize,
    pub versions: usize,
    pub run_logs: usize,
    pub answers: usize,
    pub bytes: u64,
    #[serde(skip)]
    is_dry_run: bool,
}

impl Pruned {
    pub fn summary(&self) -> String {
        format!(
            "{}, {}, {}, {} and the download cache: {}",
            count(self.environments, "environment"),
            count(self.versions, "version"),
            count(self.run_logs, "run log"),
            count(self.answers, "long answer"),
            size(self.bytes)
        )
    }

    fn remove(&mut self, path: &Path) -> Result<()> {
        let files = WalkDir::new(path).into_iter().flatten().flat_map(|entry| entry.metadata());
        self.bytes += files.filter(std::fs::Metadata::is_file).map(|file| file.len()).sum::<u64>();
        if !self.is_dry_run {
            folder::remove(path)?;
        }
        Ok(())
    }
}

impl Admin {
    /// Versions, run logs and long answers go only when they are older than `age`.
    pub fn prune(&self, age: Duration, is_dry_run: bool) -> Result<Pruned> {
        let home = &self.home;
        let editor = Editor::open(home)?;
        let (mut needed_environments, mut needed_versions) = (BTreeSet::new(), BTreeSet::new());
        for name in editor.skill_names()? {
            let record = home.record(&name)?;
            let approved = trusted::newest_first(&record);
            let kept = approved.iter().filter_map(|digest| home.kept_snapshot(&name, digest));
            for snapshot in kept.chain(editor.snapshot(&name)) {
                if let Some(wanted) = runtime::environment(home, &snapshot) {
                    needed_environments.extend(wanted.folders().map(Path::to_owned));
                }
            }
            needed_versions.extend(approved.into_iter().cloned());
        }
        let mut pruned = Pruned { is_dry_run, ..Pruned::default() };
        for unused in environment::all_folders(home)?.difference(&needed_environments) {
            if let Some(_idle) = Lock::try_exclusive(&unused.with_extension("lock"))? {
                pruned.remove(&unused.with_extension("json"))?;
                pruned.remove(unused)?;
                pruned.environments += 1;
            }
        }
        if let Some(_idle) = Lock::try_exclusive(&installer::cache_lock(home))? {
            pruned.remove(&installer::cache_folder(home))?;
        }
        let is_old = |path: &PathBuf| {
            path.metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|at| at.elapsed().is_ok_and(|since| since >= age))
        };
        // Only what came from a source goes. Any other version holds a person's edits, and may be their only copy.
        let added = log::additions(home)?.into_iter().filter(|entry| matches!(entry.origin, Some(Origin::Outside(_))));
        let added = added.filter_map(|entry| entry.digest);
        for digest in added.collect::<BTreeSet<_>>().difference(&needed_versions) {
            let version = home.versions_folder().join(digest.as_str());
            if is_old(&version) && home.version(digest).is_some() {
                pruned.remove(&version)?;
                pruned.versions += 1;
            }
        }
        // These go last, since their entry is written first, and on a full disk the rest has made room for it.
        let runs = log::older_than(home, age)?;
        pruned.run_logs = runs.records.len();
        pruned.answers = runs.answers.len();
        pruned.bytes += runs.bytes();
        if !is_dry_run {
            runs.delete(home, Entry { note: Some(pruned.summary()), ..Entry::now(Action::Prune) })?;
        }
        Ok(pruned)
    }
}
