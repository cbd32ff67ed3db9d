//! One version of a skill, read once.

use std::sync::Arc;

use crate::skill::{Digest, Files, Skill, SkillName};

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
}

impl Snapshot {
    pub fn of(name: SkillName, files: Files) -> Self {
        Self(Arc::new(Contents { name, digest: files.digest(), skill: Skill::read(&files), files }))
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
