//! One version of a skill, read once.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard};

use super::folder;
use crate::error::Result;
use crate::process;
use crate::skill::{Digest, Files, Skill, SkillName};

/// Memory of this size is worth handing back to the system.
const LARGE: u64 = 8 << 20;

/// Proof that these exact bytes have this digest and say these things. Whatever is shown, approved or
/// run comes from a snapshot, never from a second look at the disk.
#[derive(Clone, Debug)]
pub struct Snapshot(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    name: SkillName,
    files: Files,
    digest: Digest,
    skill: Skill,
    left_out: Vec<String>,
}

impl Snapshot {
    pub fn of(name: SkillName, files: Files) -> Self {
        Self::of_source(name, files, Vec::new())
    }

    /// For files that were read from a source, with the warnings about what was left out of them.
    pub fn of_source(name: SkillName, files: Files, left_out: Vec<String>) -> Self {
        Self(Arc::new(Contents { name, digest: files.digest(), skill: Skill::read(&files), files, left_out }))
    }

    /// Warnings that name the links in the source which are not part of this version.
    pub fn left_out(&self) -> &[String] {
        &self.0.left_out
    }

    pub fn name(&self) -> &SkillName {
        &self.0.name
    }

    pub fn files(&self) -> &Files {
        &self.0.files
    }

    pub fn digest(&self) -> &Digest {
        &self.0.digest
    }

    pub fn skill(&self) -> &Skill {
        &self.0.skill
    }
}

impl Drop for Contents {
    fn drop(&mut self) {
        if self.files.size() >= LARGE {
            self.files = Files::default();
            process::release_free_memory();
        }
    }
}

/// The installed skills that are in memory now. Calls of one skill share its snapshot, so ten take the memory of one.
#[derive(Debug, Default)]
pub(super) struct SnapshotsInUse(Mutex<BTreeMap<SkillName, Arc<Mutex<Weak<Contents>>>>>);

impl SnapshotsInUse {
    /// Every byte on disk is read each time: a snapshot is shared only if the folder still holds exactly its files.
    pub fn read(&self, name: &SkillName, root: &Path) -> Result<Snapshot> {
        let shared = self.0.lock().entry(name.clone()).or_default().clone();
        let mut latest = shared.lock();
        if let Some(contents) = latest.upgrade() {
            // Other calls can compare at the same time, but only one at a time may load.
            if MutexGuard::unlocked(&mut latest, || folder::holds(root, &contents.files)) {
                return Ok(Snapshot(contents));
            }
            if let Some(newer) = latest.upgrade().filter(|newer| folder::holds(root, &newer.files)) {
                return Ok(Snapshot(newer));
            }
        }
        let snapshot = Snapshot::of(name.clone(), folder::read(root)?);
        *latest = Arc::downgrade(&snapshot.0);
        Ok(snapshot)
    }
}
