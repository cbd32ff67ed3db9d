//! A skill's npm packages: each package.json that counts, and the package-lock.json beside it.
//!
//! Invariant: every package is pinned to a version and a hash, and no address survives. The installer is given what
//! [`NpmLock`] holds, never the author's file.

mod lock;
mod package_json;

use std::collections::BTreeSet;

pub use lock::{NpmLock, NpmPackage, Platform};
pub use package_json::PackageJson;

use super::manifest::Manifest;
use super::{Files, Problem};
use crate::text;

pub const PACKAGE_FILE: &str = "package.json";
pub const LOCK_FILE: &str = "package-lock.json";
pub const PACKAGES_FOLDER: &str = "node_modules";

/// The packages of one folder of a skill.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageSet {
    /// Empty for the skill's root, and else such as `scripts/`.
    pub folder: String,
    pub lock: NpmLock,
}

/// The folders whose package.json counts: the root, `scripts/`, and each one on the way to an entry. One elsewhere
/// belongs to a template or an example.
pub fn package_folders(manifest: &Manifest) -> BTreeSet<String> {
    let mut folders = BTreeSet::from([String::new(), "scripts/".to_owned()]);
    for entry in manifest.scripts.iter().map(|script| script.entry.as_str()) {
        folders.extend(entry.match_indices('/').map(|(slash, _)| entry[..=slash].to_owned()));
    }
    folders
}

/// Whether a file is part of a package that the skill brings along.
pub fn is_in_packages_folder(path: &str) -> bool {
    path.split('/').any(|part| part.eq_ignore_ascii_case(PACKAGES_FOLDER))
}

/// A skill that names no Node has no npm packages, whichever files lie in it.
pub fn read(
    manifest: &Manifest,
    files: &Files,
    problems: &mut Vec<Problem>,
    warnings: &mut Vec<String>,
) -> Vec<PackageSet> {
    let mut sets = Vec::new();
    for folder in package_folders(manifest).into_iter().filter(|_| manifest.node.is_some()) {
        let lock_name = format!("{folder}{LOCK_FILE}");
        if brings_own_packages(&folder, files) {
            if files.get(&lock_name).is_some() {
                warnings.push(text::line(&format!(
                    "the skill brings its own {folder}{PACKAGES_FOLDER}, so {lock_name} is not used; delete that \
                     folder to get the locked packages"
                )));
            }
            continue;
        }
        let lock = files.get(&lock_name).map(|bytes| NpmLock::parse(&lock_name, bytes, problems)).unwrap_or_default();
        warnings.extend(warning_of_unlocked(&folder, files, &lock));
        warnings.extend(warning_of_install_scripts(&lock));
        if !lock.packages().is_empty() {
            sets.push(PackageSet { folder, lock });
        }
    }
    sets
}

fn brings_own_packages(folder: &str, files: &Files) -> bool {
    let mut names = files.iter().filter_map(|(path, _)| path.as_str().strip_prefix(folder)?.split('/').next());
    names.any(|name| name.eq_ignore_ascii_case(PACKAGES_FOLDER))
}

fn warning_of_unlocked(folder: &str, files: &Files, lock: &NpmLock) -> Option<String> {
    let name = format!("{folder}{PACKAGE_FILE}");
    let wanted = PackageJson::parse(files.get(&name)?).ok()?;
    let unlocked = wanted.dependencies().filter(|(package, range)| !lock.was_made_for(package, range));
    let unlocked = text::list(unlocked.map(|(package, _)| text::quoted(package)));
    let warning = format!("{name} asks for {unlocked}, which {LOCK_FILE} does not pin; run `skillgate lock DIR`");
    (!unlocked.is_empty()).then(|| text::line(&warning))
}

fn warning_of_install_scripts(lock: &NpmLock) -> Option<String> {
    let names = text::list(lock.packages().iter().filter(|one| one.needs_install_script).map(NpmPackage::title));
    (!names.is_empty()).then(|| format!("no install script is run, so these packages may not work: {names}"))
}
