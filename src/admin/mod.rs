//! A person's acts: add, approve, revoke, enable, remove, roll back.
//!
//! Invariant: nothing in `mcp` can reach this module. Each act is made under the home's lock, and logged.

mod add;
pub mod connect;
pub mod export;
mod import;
mod prune;
pub mod scaffold;

use std::path::PathBuf;

use add::install;
pub use add::{Addition, Installed};
pub use import::{Candidate, Import, read_draft, sample_names};
use jiff::Timestamp;

use crate::approval::{Grant, Review, require_no_problems, script_named};
use crate::error::{Kind, Result};
use crate::skill::{Digest, ScriptId, ScriptName, SkillName};
use crate::store::log::{self, Action, Entry};
use crate::store::{Approval, Editor, Home, Record, Snapshot};
use crate::text;

pub struct Admin {
    home: Home,
}

impl Admin {
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone() }
    }

    /// The scripts that `grant` would approve, or why it cannot be given.
    pub fn check_grant(review: &Review, grant: &Grant) -> Result<Vec<ScriptName>> {
        let snapshot = review.snapshot();
        let (name, skill) = (snapshot.name(), snapshot.skill());
        require_no_problems(snapshot, "approved")?;
        if skill.manifest.scripts.is_empty() {
            return Err(Kind::Refused
                .because(format!("{name} declares no scripts, so there is nothing to approve"))
                .hint("Its instructions are served as they are. `skillgate add SOURCE --adopt` drafts the skill-scripts.yaml that declares scripts."));
        }
        for script in &grant.scripts {
            script_named(snapshot, script)?;
        }
        let is_chosen = |name: &ScriptName| grant.scripts.is_empty() || grant.scripts.contains(name);
        let chosen: Vec<_> = skill.manifest.scripts.iter().filter(|script| is_chosen(&script.name)).collect();
        if let Some(online) = chosen.iter().find(|script| grant.no_confirm && !script.network.is_denied()) {
            return Err(Kind::Refused
                .because(format!(
                    "{} can send data to {}, so it is always confirmed",
                    online.name,
                    text::list(online.network.hosts())
                ))
                .hint("Approve it without --no-confirm."));
        }
        Ok(chosen.into_iter().map(|script| script.name.clone()).collect())
    }

    /// Approves the version that the review showed, if it is still the one installed.
    pub fn approve(&self, review: &Review, grant: &Grant) -> Result<Vec<ScriptName>> {
        let scripts = Self::check_grant(review, grant)?;
        let (name, digest) = (review.snapshot().name(), review.snapshot().digest());
        let editor = Editor::open(&self.home)?;
        if editor.snapshot(name)?.digest() != digest {
            return Err(Kind::Changed
                .because(format!("{name} changed while you were reviewing it"))
                .hint(format!("Review it again with `skillgate approve {name}`.")));
        }
        self.check_tool_names(&editor, name, &scripts)?;
        editor.keep_version(review.snapshot())?;
        let mut record = self.home.record(name)?;
        let approval = Approval {
            digest: digest.clone(),
            no_confirm: grant.no_confirm,
            by: log::user_name(),
            at: Timestamp::now(),
        };
        record.last_approved = Some(digest.clone());
        record.revoked.retain(|script| !scripts.contains(script));
        record.approvals.retain(|script, _| review.snapshot().skill().manifest.script(script).is_some());
        record.approvals.extend(scripts.iter().map(|script| (script.clone(), approval.clone())));
        let note = grant.no_confirm.then(|| "without confirmation".to_owned());
        // Logged first, so that no approval exists without its line in the log.
        log::append(
            &self.home,
            &Entry { scripts: scripts.clone(), note, ..Entry::now(Action::Approve, name, Some(digest)) },
        )?;
        editor.save_record(name, &record)?;
        Ok(scripts)
    }

    /// Shortened names end in a short hash, which a skill's author could aim at another's.
    fn check_tool_names(&self, editor: &Editor, name: &SkillName, scripts: &[ScriptName]) -> Result<()> {
        let others = editor.skill_names()?;
        for script in scripts {
            let tool = ScriptId { skill: name.clone(), script: script.clone() }.tool_name();
            for other in others.iter().filter(|other| other.may_own(&tool)) {
                let approved = self.home.record(other).unwrap_or_default().approvals.into_keys();
                let rivals = approved.chain(scripts.iter().filter(|_| other == name).cloned());
                let mut rivals = rivals.map(|script| ScriptId { skill: other.clone(), script });
                let is_renamed = |rival: &ScriptId| {
                    rival.skill == *name && rival.script.as_str().replace('-', "_") == script.as_str().replace('-', "_")
                };
                if let Some(rival) = rivals.find(|rival| rival.tool_name() == tool && !is_renamed(rival)) {
                    return Err(Kind::Refused
                        .because(format!("{name}/{script} would be the tool {tool}, and so is {rival}"))
                        .hint("Rename the script, or add the skill under another name with --as."));
                }
            }
        }
        Ok(())
    }

    /// With no script named, revokes all. It works even on a skill that can no longer be read.
    pub fn revoke(&self, name: &SkillName, scripts: &[ScriptName]) -> Result<Vec<ScriptName>> {
        let (editor, mut record) = self.edit(name)?;
        let snapshot = editor.snapshot(name);
        let mut scripts = scripts.to_vec();
        if scripts.is_empty() {
            scripts.extend(record.approvals.keys().cloned());
        }
        for script in &scripts {
            if record.approvals.remove(script).is_none() && !record.revoked.contains(script) {
                script_named(snapshot.as_ref().map_err(Clone::clone)?, script)?;
            }
        }
        record.revoked.extend(scripts.iter().cloned());
        let entry = Entry::now(Action::Revoke, name, record.last_approved.as_ref());
        self.commit(&editor, &record, &Entry { scripts: scripts.clone(), ..entry })?;
        Ok(scripts)
    }

    pub fn set_active(&self, name: &SkillName, is_active: bool) -> Result<()> {
        let (editor, record) = self.edit(name)?;
        let action = if is_active { Action::Enable } else { Action::Disable };
        self.commit(&editor, &Record { disabled: !is_active, ..record }, &Entry::now(action, name, None))
    }

    /// Returns where the skill's files are kept.
    pub fn remove(&self, name: &SkillName) -> Result<Option<PathBuf>> {
        let editor = Editor::open(&self.home)?;
        self.home.require_installed(name)?;
        let digest = editor.snapshot(name).ok().map(|snapshot| snapshot.digest().clone());
        // The approvals go first: a kill in between must not leave them for the next skill of this name.
        let record = Record { revoked: self.home.record(name).unwrap_or_default().revoked, ..Record::default() };
        editor.save_record(name, &record)?;
        let kept_at = editor.uninstall(name)?;
        log::append(&self.home, &Entry::now(Action::Remove, name, digest.as_ref()))?;
        Ok(kept_at)
    }

    pub fn rollback(&self, name: &SkillName) -> Result<(Digest, Installed)> {
        let editor = Editor::open(&self.home)?;
        let record = self.home.record(name)?;
        let Some(digest) = record.last_approved.clone() else {
            self.home.require_installed(name)?;
            return Err(Kind::Refused
                .because(format!("no version of {name} has been approved"))
                .hint(format!("`skillgate show {name}` says what it needs.")));
        };
        let files = self.home.version(&digest).ok_or_else(|| {
            Kind::Refused
                .because(format!("the kept copy of {name} {} is missing or was edited", digest.short()))
                .hint("Add that version again from its source.")
        })?;
        let installed = install(&editor, &Snapshot::of(name.clone(), files), &record)?;
        if installed != Installed::Unchanged {
            log::append(&self.home, &Entry::now(Action::Rollback, name, Some(&digest)))?;
        }
        Ok((digest, installed))
    }

    fn edit(&self, name: &SkillName) -> Result<(Editor<'_>, Record)> {
        let editor = Editor::open(&self.home)?;
        self.home.require_installed(name)?;
        Ok((editor, self.home.record(name)?))
    }

    fn commit(&self, editor: &Editor, record: &Record, entry: &Entry) -> Result<()> {
        editor.save_record(&entry.skill, record)?;
        Ok(log::append(&self.home, entry)?)
    }
}
