mod npm;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::progress::with_progress;
use super::terminal::{self, say};
use crate::admin::read_draft;
use crate::error::{Error, Kind, Result};
use crate::runtime::python::locking::Locker;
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
    /// A Python package to add first, such as pandas or "openpyxl>=3.1"
    #[arg(value_name = "PACKAGE")]
    packages: Vec<Wish>,
    /// Take the newest versions, instead of keeping those that are locked
    #[arg(long)]
    upgrade: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let (snapshot, folder) = (read_draft(&args.folder)?, &args.folder);
    terminal::warn_of_each(snapshot.left_out());
    let manifest = &snapshot.skill().manifest;
    let Some(node) = &manifest.node else { return lock_python(home, &snapshot, args) };
    if manifest.python.is_none() && !args.packages.is_empty() {
        return Err(no_npm_packages(&snapshot, "names no Python, and only Python packages can be named here"));
    }
    // Written last, so that a misspelled name in any list leaves every file as it was.
    let locks = npm::lock_all(home, &snapshot, node, args.upgrade)?;
    let files = snapshot.files();
    let lists_python_packages = files.get_in_any_case(package_list::FILE).is_some() || LockFile::find(files).is_some();
    if manifest.python.is_some() && (locks.is_empty() || lists_python_packages || !args.packages.is_empty()) {
        lock_python(home, &snapshot, args)?;
    } else if locks.is_empty() {
        return Err(no_npm_packages(&snapshot, "has no package.json at its root or beside its scripts"));
    }
    for locked in locks {
        say(&format!("Locked the npm packages in {}.", write(folder, files, &locked.name, &locked.text)?));
        print_changes(&locked.before, &locked.after);
    }
    Ok(())
}

fn no_npm_packages(snapshot: &Snapshot, why: &str) -> Error {
    Kind::BadInput
        .because(format!("{} {why}", snapshot.name()))
        .hint(r#"List npm packages in package.json, as in {"dependencies": {"yaml": "^2"}}, and lock again."#)
}

fn lock_python(home: &Home, snapshot: &Snapshot, Args { folder, packages, upgrade }: &Args) -> Result<()> {
    let (files, before) = (snapshot.files(), &snapshot.skill().lock_file);
    let python = python_of(snapshot, folder)?;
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
    let requirements = |file: &LockFile| file.packages().map(|package| package.requirement().to_owned()).collect();
    print_changes(&requirements(before), &requirements(&LockFile::parse(name, pins.as_bytes(), &mut Vec::new())));
    Ok(())
}

fn python_of<'a>(snapshot: &'a Snapshot, folder: &Path) -> Result<&'a PythonRequirement> {
    snapshot.skill().manifest.python.as_ref().ok_or_else(|| {
        let (cause, next_step) = if snapshot.files().has_manifest() {
            (
                "names no Python or Node to lock for",
                "Give it a key such as `python: \">=3.9\"` or `node: \">=20\"`.".to_owned(),
            )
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

fn print_changes(before: &BTreeSet<String>, after: &BTreeSet<String>) {
    for requirement in before.difference(after) {
        terminal::styled(terminal::RED, &format!("  - {requirement}"));
    }
    for requirement in after.difference(before) {
        terminal::styled(terminal::GREEN, &format!("  + {requirement}"));
    }
    if before == after {
        say("No version changed.");
    }
}
