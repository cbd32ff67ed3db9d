//! The names of the modules that lie around a skill, so that none of them is guessed to be a public package.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use walkdir::WalkDir;

use crate::skill::npm::PACKAGE_FILE;
use crate::skill::{INSTRUCTIONS_FILE, Language};
use crate::store::Source;

const MAX_ENTRIES: usize = 50_000;
/// Outside a repository, only this deep below the skill's parent, as in `_shared/lib/money.py`.
const DEPTH_WITHOUT_REPOSITORY: usize = 3;
/// What lies in these is installed, and so is public.
const INSTALLED: [&str; 3] = ["node_modules", "site-packages", "dist-packages"];

#[derive(Clone, Default, Serialize)]
pub struct Neighbours {
    python: BTreeSet<String>,
    npm: BTreeSet<String>,
}

impl Neighbours {
    /// From the paths of a repository's files, with `/` between their parts.
    pub fn among<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let is_own = |path: &&str| !path.split('/').any(|part| INSTALLED.contains(&part));
        let paths: Vec<_> =
            paths.into_iter().filter(is_own).map(|path| path.rsplit_once('/').unwrap_or(("", path))).collect();
        let instructions = paths.iter().filter(|(_, file)| file.eq_ignore_ascii_case(INSTRUCTIONS_FILE));
        let skills: BTreeSet<_> = instructions.map(|(folder, _)| *folder).collect();
        let mut names = Self::default();
        for (folder, file) in paths {
            // A skill is often named after the package that it is about.
            let is_skill = skills.contains(folder);
            let folder_name = folder.rsplit('/').next().filter(|_| !is_skill).map(str::to_owned);
            if let Some(module) = file.strip_suffix(Language::Python.extension()) {
                names.python.insert(module.to_owned());
                names.python.extend(folder_name);
            } else if file == PACKAGE_FILE {
                names.npm.extend(folder_name);
            }
        }
        names
    }

    /// These, and if the source is a folder on this machine, those around the skill's folder in it.
    #[must_use]
    pub fn and_on_disk(mut self, source: &Source, skill_folder: &str) -> Self {
        // Of an upload, only the name is on record.
        let root = Path::new(&source.location);
        if root.is_absolute() && root.is_dir() {
            let Self { python, npm } = Self::around(&root.join(skill_folder));
            self.python.extend(python);
            self.npm.extend(npm);
        }
        self
    }

    /// From the repository that holds this folder, or else from the folders beside it.
    pub fn around(folder: &Path) -> Self {
        let folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
        let (root, depth) = match folder.ancestors().find(|above| above.join(".git").exists()) {
            Some(repository) => (repository, usize::MAX),
            None => (folder.parent().unwrap_or(&folder), DEPTH_WITHOUT_REPOSITORY),
        };
        let walk = WalkDir::new(root).max_depth(depth).into_iter().filter_entry(|entry| {
            entry.file_name() != ".git" && !INSTALLED.iter().any(|name| entry.file_name() == *name)
        });
        let paths: Vec<_> = walk
            .flatten()
            .take(MAX_ENTRIES)
            .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.replace('\\', "/")))
            .collect();
        Self::among(paths.iter().map(String::as_str))
    }
}
