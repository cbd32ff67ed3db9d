use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::progress::with_progress;
use super::terminal::{self, say};
use crate::admin::read_draft;
use crate::error::{Error, Kind, Result};
use crate::runtime::python::locking::Locker;
use crate::skill::lock_file::Package;
use crate::skill::manifest::{self, PythonRequirement};
use crate::skill::package_list::{self, PackageList, Wish};
use crate::skill::{Files, LockFile};
use crate::store::{Durability, Home, Snapshot, write_whole};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// The skill's folder
    #[arg(value_name = "DIR", value_parser = super::paths::expanded)]
    folder: PathBuf,
    /// A package to add first, such as pandas or "openpyxl>=3.1"
    #[arg(value_name = "PACKAGE")]
    packages: Vec<Wish>,
    /// Take the newest versions, instead of keeping those that are locked
    #[arg(long)]
    upgrade: bool,
}

pub fn run(home: &Home, Args { folder, packages, upgrade }: &Args) -> Result<()> {
    let snapshot = read_draft(folder)?;
    terminal::warn_of_each(snapshot.left_out());
    let (files, before) = (snapshot.files(), &snapshot.skill().lock_file);
    let python = python_of(&snapshot, folder)?;
    let mut list = PackageList::of(files);
    let is_new_list = files.get_in_any_case(list.file).is_none();
    list.add(packages);
    let wishes = list.wishes()?;
    if wishes.is_empty() && is_new_list {
        return Err(Kind::BadInput
            .because(format!("{} lists no packages", snapshot.name()))
            .hint(format!("Name them, as in `skillgate lock {} pandas`.", folder.display())));
    }

    let locker = Locker::new(home, python)?;
    let to_keep = if *upgrade { &LockFile::default() } else { before };
    let pins = with_progress(|progress| {
        progress(&format!("Locking {}", text::count(wishes.len(), "package")));
        locker.lock(&wishes, to_keep).map_err(|error| explain(error, &locker))
    })?;

    // Only now, so that a misspelled name leaves both files as they were.
    if is_new_list || !packages.is_empty() {
        say(&format!("The packages that you ask for are in {}.", write(folder, files, list.file, list.text())?));
    }
    if is_new_list && !before.is_empty() {
        say("That list starts from all that was locked. You may delete the names that your scripts do not import.");
    }
    let name = package_list::file_for_lock(files);
    let path = write(folder, files, name, &pins)?;
    say(&format!("Locked them in {path}, for Python {} and later on every system.", locker.lowest_python()));
    print_changes(before, &LockFile::parse(name, pins.as_bytes(), &mut Vec::new()));
    Ok(())
}

fn python_of<'a>(snapshot: &'a Snapshot, folder: &Path) -> Result<&'a PythonRequirement> {
    snapshot.skill().manifest.python.as_ref().ok_or_else(|| {
        let (cause, next_step) = if snapshot.files().has_manifest() {
            ("names no Python to lock for", "Give it a key such as `python: \">=3.9\"`.".to_owned())
        } else {
            ("is missing", format!("`skillgate adopt {}` drafts it, with a lock file.", folder.display()))
        };
        Kind::BadInput.because(format!("{} {cause}", manifest::FILE)).hint(next_step)
    })
}

fn explain(error: Error, locker: &Locker) -> Error {
    if error.kind() != Kind::BadInput {
        return error;
    }
    let lowest = locker.lowest_python();
    error.about(format!("nothing was locked for Python {lowest} and later")).hint(format!(
        "Check the names and versions. If a package needs a later Python than {lowest}, raise `python` in {}.",
        manifest::FILE
    ))
}

/// Replaces the skill's file of this name in any letter case, and returns its path.
fn write(folder: &Path, files: &Files, name: &str, text: &str) -> Result<String> {
    let existing = files.iter().map(|(path, _)| path.as_str()).find(|path| path.eq_ignore_ascii_case(name));
    let path = folder.join(existing.unwrap_or(name));
    write_whole(&path, text.as_bytes(), Durability::Flushed)?;
    Ok(path.display().to_string())
}

fn print_changes(before: &LockFile, after: &LockFile) {
    let [before, after]: [BTreeSet<_>; 2] =
        [before, after].map(|file| file.packages().map(Package::requirement).collect());
    for requirement in before.difference(&after) {
        terminal::styled(terminal::RED, &format!("  - {requirement}"));
    }
    for requirement in after.difference(&before) {
        terminal::styled(terminal::GREEN, &format!("  + {requirement}"));
    }
    if before == after {
        say("No version changed.");
    }
}
