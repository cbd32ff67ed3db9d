//! Pins the packages of a package.json with their hashes, for every system.
//!
//! Invariant: the lock holds no registry's address, and nothing that a build would refuse.

use serde_json::Value;

use super::discovery::Wanted;
use super::npm::Npm;
use crate::error::{Kind, Result};
use crate::skill::manifest::NodeRequirement;
use crate::skill::npm::{LOCK_FILE, NpmLock, PACKAGE_FILE, PackageJson};
use crate::store::{Home, create_private_folder};

/// The text of the lock file. The versions in the `earlier` lock file stay where they still fit. Fails as `bad_input`
/// if a package does not exist or cannot be pinned.
pub fn lock(home: &Home, node: &NodeRequirement, package_json: &str, earlier: Option<&str>) -> Result<String> {
    PackageJson::parse(package_json.as_bytes())
        .and_then(|wanted| wanted.require_only_registry_packages())
        .map_err(|error| error.about(PACKAGE_FILE))?;
    let node = Wanted { requirement: node.clone(), runs_typescript: false }.find()?;
    let temporary = tempfile::Builder::new().prefix("skillgate-lock-").tempdir()?;
    // If package.json has no name, npm writes the folder's into the lock.
    let folder = dunce::canonicalize(temporary.path())?.join("skill");
    create_private_folder(&folder)?;
    fs_err::write(folder.join(PACKAGE_FILE), package_json)?;
    if let Some(earlier) = earlier.and_then(|earlier| without_addresses(earlier).ok()) {
        fs_err::write(folder.join(LOCK_FILE), earlier)?;
    }
    Npm::new(home, &node.interpreter.executable)?.lock(&folder)?;
    without_addresses(&fs_err::read_to_string(folder.join(LOCK_FILE))?)
}

/// Refuses a lock file with problems, since taking its addresses out would hide them.
fn without_addresses(lock_file: &str) -> Result<String> {
    let mut problems = Vec::new();
    NpmLock::parse(LOCK_FILE, lock_file.as_bytes(), &mut problems);
    if let Some(problem) = problems.first() {
        return Err(Kind::BadInput.because(problem.to_string()).hint("Change the packages in package.json."));
    }
    let mut lock: Value =
        serde_json::from_str(lock_file.trim_start_matches('\u{feff}')).map_err(std::io::Error::from)?;
    if let Some(top) = lock.as_object_mut() {
        // Version 2 lists everything a second time here, for npm 6.
        top.shift_remove("dependencies");
    }
    let entries = lock.get_mut("packages").and_then(Value::as_object_mut).into_iter().flatten();
    for entry in entries.filter_map(|(_, entry)| entry.as_object_mut()) {
        entry.shift_remove("resolved");
    }
    Ok(format!("{lock:#}\n"))
}
