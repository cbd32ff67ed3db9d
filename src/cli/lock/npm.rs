//! The npm half of `skillgate lock`.

use std::collections::BTreeSet;

use crate::cli::progress::with_progress;
use crate::error::Result;
use crate::runtime::node::locking;
use crate::skill::manifest::NodeRequirement;
use crate::skill::npm::{self, LOCK_FILE, NpmLock, NpmPackage, PACKAGE_FILE};
use crate::store::{Home, Snapshot};

/// A lock file that is made, and not yet written.
pub struct Locked {
    /// Its path in the skill.
    pub name: String,
    pub text: String,
    pub before: BTreeSet<String>,
    pub after: BTreeSet<String>,
}

/// One for each package.json that counts.
pub fn lock_all(home: &Home, snapshot: &Snapshot, node: &NodeRequirement, upgrade: bool) -> Result<Vec<Locked>> {
    let read = |name: &str| snapshot.files().get(name).map(|bytes| encoding_rs::UTF_8.decode(bytes).0);
    let mut all = Vec::new();
    for folder in npm::package_folders(&snapshot.skill().manifest) {
        let Some(package_json) = read(&format!("{folder}{PACKAGE_FILE}")) else { continue };
        let name = format!("{folder}{LOCK_FILE}");
        let earlier = read(&name);
        let text = with_progress(|progress| {
            progress(&format!("Locking the packages of {folder}{PACKAGE_FILE}"));
            locking::lock(home, node, &package_json, earlier.as_deref().filter(|_| !upgrade))
        })?;
        all.push(Locked { before: titles(&earlier.unwrap_or_default()), after: titles(&text), name, text });
    }
    Ok(all)
}

fn titles(lock_file: &str) -> BTreeSet<String> {
    NpmLock::parse(LOCK_FILE, lock_file.as_bytes(), &mut Vec::new()).packages().iter().map(NpmPackage::title).collect()
}
