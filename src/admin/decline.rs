//! Turns down a version that waits for approval. Its files are kept among the home's versions.

use std::path::PathBuf;

use super::{Admin, Restored, require_version};
use crate::approval::{changed_meanwhile, trusted};
use crate::error::Result;
use crate::skill::Digest;
use crate::store::log::{self, Action, Entry};
use crate::store::{Editor, Snapshot};

/// What declining a version leads to.
#[derive(PartialEq, Eq)]
pub enum Fallback {
    Version(Digest),
    /// No version of the skill was ever approved.
    Removal,
}

pub enum Declined {
    Restored(Restored),
    Removed { kept_at: Option<PathBuf> },
}

impl Admin {
    /// `None` if this version does not wait for a decision, since it is or was approved.
    pub fn fallback_for(&self, installed: &Snapshot) -> Result<Option<Fallback>> {
        let (name, digest) = (installed.name(), installed.digest());
        let record = self.home.record(name)?;
        if record.last_approved.as_ref() == Some(digest) || trusted::is_approved(&self.home, installed)? {
            return Ok(None);
        }
        let target = trusted::version_to_restore(&self.home, name, &record, Some(digest));
        Ok(Some(target.map_or(Fallback::Removal, Fallback::Version)))
    }

    /// Does nothing unless `shown` is still installed, and declining it still leads to `fallback`.
    pub fn decline(&self, shown: &Snapshot, fallback: &Fallback) -> Result<Declined> {
        let (editor, name) = (Editor::open(&self.home)?, shown.name());
        require_version(&editor, name, Some(shown.digest()))?;
        if self.fallback_for(shown)?.as_ref() != Some(fallback) {
            return Err(changed_meanwhile(name));
        }
        let declined = match fallback {
            Fallback::Version(digest) => Declined::Restored(self.restore(&editor, name, digest.clone())?),
            Fallback::Removal => Declined::Removed { kept_at: self.uninstall(&editor, name)? },
        };
        log::append(&self.home, &Entry::about(Action::Decline, name, Some(shown.digest())))?;
        Ok(declined)
    }
}
