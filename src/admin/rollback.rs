//! Puts an approved version back, with what the record said about its source.

use super::add::{Installed, install};
use super::{Admin, require_version};
use crate::approval::{changed_meanwhile, trusted};
use crate::error::{Kind, Result};
use crate::skill::{Digest, SkillName};
use crate::store::log::{self, Action, Entry, Position};
use crate::store::{Editor, Record};
use crate::text;

pub struct Restored {
    pub digest: Digest,
    pub installed: Installed,
    /// Which scripts do not run in this version.
    pub warning: Option<String>,
}

impl Admin {
    pub fn rollback(&self, name: &SkillName) -> Result<Restored> {
        let editor = Editor::open(&self.home)?;
        let record = self.home.record(name)?;
        let current = editor.snapshot(name).ok().map(|snapshot| snapshot.digest().clone());
        let target = trusted::version_to_restore(&self.home, name, &record, current.as_ref());
        let Some(digest) = target.or_else(|| record.last_approved.clone()) else {
            self.home.require_installed(name)?;
            return Err(Kind::Refused
                .because(format!("no version of {name} has been approved"))
                .hint(format!("`skillgate show {name}` says what it needs."))
                .on_a_page("Its page says what it needs."));
        };
        self.restore(&editor, name, digest)
    }

    /// Like [`Self::rollback`], unless that would no longer go from `shown` to `target`.
    pub fn rollback_shown(&self, name: &SkillName, shown: Option<&Digest>, target: Digest) -> Result<Restored> {
        let (editor, record) = self.edit(name)?;
        require_version(&editor, name, shown)?;
        if trusted::version_to_restore(&self.home, name, &record, shown).as_ref() != Some(&target) {
            return Err(changed_meanwhile(name));
        }
        self.restore(&editor, name, target)
    }

    pub(super) fn restore(&self, editor: &Editor, name: &SkillName, digest: Digest) -> Result<Restored> {
        let record = self.home.record(name)?;
        let snapshot = self.home.kept_snapshot(name, &digest).ok_or_else(|| {
            Kind::Refused
                .because(format!("the kept copy of {name} {} is missing or was edited", digest.short()))
                .hint("Add that version again from its source.")
        })?;
        let restored = self.record_as_of(name, &digest, &record)?;
        let installed = install(editor, &snapshot, &record)?;
        if installed != Installed::Unchanged {
            self.commit(editor, name, &restored, &Entry::about(Action::Rollback, name, Some(&digest)))?;
        }
        let elsewhere = record.approvals.iter().filter(|(_, approval)| approval.digest != digest);
        let changed = text::list(elsewhere.map(|(script, _)| script));
        let warning = if !trusted::is_approved(&self.home, &snapshot).unwrap_or(true) {
            Some("No approval of this version holds any more, so its scripts do not run.".to_owned())
        } else if changed.is_empty() {
            None
        } else {
            Some(format!("Approved in another version only, and so `changed` now: {changed}."))
        };
        Ok(Restored { digest, installed, warning })
    }

    /// The record with the source that `digest` came from. Approvals and revocations stay as they are.
    fn record_as_of(&self, name: &SkillName, digest: &Digest, record: &Record) -> Result<Record> {
        let record = Record { last_approved: Some(digest.clone()), ..record.clone() };
        let acts = log::acts_on(&self.home, name, Position::default())?;
        // What came before a removal was another skill of this name.
        let acts = acts.rsplit(|entry| entry.action == Action::Remove).next().unwrap_or_default();
        let Some(last) = acts.iter().rposition(|entry| {
            entry.digest.as_ref() == Some(digest)
                && matches!(entry.action, Action::Add | Action::Adopt | Action::Approve)
        }) else {
            return Ok(record);
        };
        // A version that holds a person's edits was never added itself. Its source is that of the version before.
        let is_added = |entry: &&Entry| entry.origin.is_some();
        let same_bytes = acts.iter().filter(is_added).rfind(|entry| entry.digest.as_ref() == Some(digest));
        let Some(added) = same_bytes.or_else(|| acts[..=last].iter().rfind(is_added)) else {
            return Ok(Record { source: None, last_added: None, came_with_manifest: false, ..record });
        };
        let received = added.digest.as_ref().and_then(|digest| self.home.version(digest));
        Ok(Record {
            source: added.origin.as_ref().map(|origin| origin.source().clone()),
            last_added: added.digest.clone(),
            came_with_manifest: added.action == Action::Add && received.is_none_or(|files| files.has_manifest()),
            ..record
        })
    }
}
