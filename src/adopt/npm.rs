//! Pins the npm packages that a skill's scripts need.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::Wanted;
use super::packages::lock_what_can_be;
use crate::environment::Progress;
use crate::error::{Error, Result};
use crate::runtime::node::locking;
use crate::skill::Files;
use crate::skill::manifest::NodeRequirement;
use crate::skill::npm::{LOCK_FILE, PACKAGE_FILE};
use crate::store::Home;

#[derive(Clone, Deserialize)]
pub struct WantedFromNpm {
    name: String,
    versions: String,
    /// Where its lock file belongs: empty for the skill's root, and else such as `scripts/`.
    folder: String,
    origin: String,
    guessed: bool,
}

/// The packages of each folder that has no lock file, written NAME@VERSIONS.
pub type NpmWishes = BTreeMap<String, Vec<Wanted>>;

pub(super) fn wishes<'a>(packages: impl Iterator<Item = &'a WantedFromNpm>, files: &Files) -> NpmWishes {
    let mut wishes = NpmWishes::new();
    for WantedFromNpm { name, versions, folder, origin, guessed } in packages {
        if files.get(&format!("{folder}{LOCK_FILE}")).is_some() {
            continue;
        }
        let (listed, requirement) = (wishes.entry(folder.clone()).or_default(), format!("{name}@{versions}"));
        if listed.iter().all(|other| other.requirement != requirement) {
            listed.push(Wanted { requirement, origin: origin.clone(), guessed: *guessed });
        }
    }
    wishes
}

pub struct LockedFromNpm {
    /// By their paths: the lock file, and a package.json if the folder has none.
    pub files: Vec<(String, Vec<u8>)>,
    pub left_out: Vec<(Wanted, Error)>,
}

pub fn lock_npm(
    home: &Home,
    node: &NodeRequirement,
    files: &Files,
    folder: &str,
    wanted: &[Wanted],
    progress: Progress,
) -> Result<LockedFromNpm> {
    let resolve = |wanted: &[Wanted]| {
        let list = package_json(wanted);
        locking::lock(home, node, &list, None).map(|lock| (list, lock))
    };
    let ((list, lock), left_out) = lock_what_can_be(wanted, resolve, progress)?;
    let mut made = vec![(format!("{folder}{LOCK_FILE}"), lock.into_bytes())];
    let list_path = format!("{folder}{PACKAGE_FILE}");
    if files.get(&list_path).is_none() {
        made.push((list_path, list.into_bytes()));
    }
    Ok(LockedFromNpm { files: made, left_out })
}

fn package_json(wanted: &[Wanted]) -> String {
    let dependencies: BTreeMap<_, _> = wanted.iter().filter_map(|one| one.requirement.rsplit_once('@')).collect();
    format!("{:#}\n", json!({"private": true, "dependencies": dependencies}))
}
