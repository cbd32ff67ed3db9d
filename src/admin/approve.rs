//! Records approvals: a person's, or the policy's.

use std::collections::BTreeSet;
use std::path::Path;

use jiff::Timestamp;

use super::{Admin, Build};
use crate::approval::{Grant, Review, Signatures, changed_meanwhile, require_no_problems, script_named, trusted};
use crate::error::{Kind, Result};
use crate::skill::{ScriptId, ScriptName, SkillName};
use crate::store::log::{self, Action, Entry};
use crate::store::{Approval, Editor, Mode, Snapshot};
use crate::text;

impl Admin {
    /// The scripts that `grant` would approve, or why it cannot be given.
    pub fn check_grant(review: &Review, grant: &Grant) -> Result<Vec<ScriptName>> {
        let snapshot = review.snapshot();
        let skill = snapshot.skill();
        require_no_problems(snapshot, "approved")?;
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
                .hint("Approve it without --no-confirm.")
                .on_a_page("Untick its \"Run without confirmation\"."));
        }
        Ok(chosen.into_iter().map(|script| script.name.clone()).collect())
    }

    /// Whether a person can give this approval without signing it. Under two-party approval, they can only take up what
    /// others have signed.
    pub fn check_policy(&self, snapshot: &Snapshot, scripts: &[ScriptName], grant: &Grant) -> Result<()> {
        let name = snapshot.name();
        let served = trusted::version_to_serve(&self.home, snapshot)?;
        if scripts.is_empty() && served.is_some_and(|served| served.digest() == snapshot.digest()) {
            return Err(Kind::Refused
                .because(format!("{name} declares no scripts, so there is nothing to approve"))
                .hint("Its instructions are served as they are. `skillgate add SOURCE --adopt` drafts the skill-scripts.yaml that declares scripts.")
                .on_a_page("Its instructions are served as they are."));
        }
        if self.home.policy()?.mode != Mode::TwoParty {
            return Ok(());
        }
        let signatures = Signatures::of(&self.home, snapshot.digest())?;
        if let Some(problem) = signatures.approval_of_text().err().filter(|_| scripts.is_empty()) {
            return Err(Kind::Refused
                .because(format!("approval here takes two people, and {name} {problem}"))
                .hint(problem.next_step(name) + "."));
        }
        for script in scripts {
            let (why, next) = match signatures.approval(script) {
                Ok(approval) if grant.no_confirm && !approval.no_confirm => (
                    "was signed to be confirmed each time".to_owned(),
                    "A listed reviewer can add --key FILE".to_owned(),
                ),
                Ok(_) => continue,
                Err(problem) => (problem.to_string(), problem.next_step(name)),
            };
            let cause = format!("approval here takes two people, and {name}/{script} {why}");
            return Err(Kind::Refused.because(cause).hint(next + "."));
        }
        Ok(())
    }

    /// Approves the version that the review showed, if it is still the one installed. With a key, also signs that.
    pub fn approve(&self, review: &Review, grant: &Grant, key: Option<&Path>) -> Result<Build> {
        let (scripts, snapshot) = (Self::check_grant(review, grant)?, review.snapshot());
        let signed = match key {
            Some(key) => Some(self.sign_approval(snapshot, &scripts, grant.no_confirm, key)?),
            None => self.check_policy(snapshot, &scripts, grant).map(|()| None)?,
        };
        let editor = Editor::open(&self.home)?;
        if editor.snapshot(snapshot.name())?.digest() != snapshot.digest() {
            return Err(changed_meanwhile(snapshot.name()));
        }
        let notes = grant.no_confirm.then(|| "without confirmation".to_owned()).into_iter();
        let notes: Vec<_> =
            notes.chain(signed.iter().map(|signed| format!("signed by {}", signed.fingerprint()))).collect();
        self.record_approval(&editor, snapshot, &scripts, Some(grant), &notes.join(", "))?;
        if let Some(signed) = &signed {
            self.file(&editor, signed)?;
        }
        self.build_if_approved(snapshot)
    }

    pub fn approves_on_add(&self) -> bool {
        self.home.policy().is_ok_and(|policy| policy.mode == Mode::OnAdd)
    }

    /// Says so if scripts of this version can run though nobody has read them.
    pub fn policy_report(&self, snapshot: &Snapshot) -> Option<&'static str> {
        let approvals = self.home.record(snapshot.name()).ok()?.approvals;
        let is_unread = approvals.values().any(|one| one.is_by_policy && one.digest == *snapshot.digest());
        (is_unread && self.approves_on_add()).then_some("The policy \"on-add\" approved it, with no review.")
    }

    /// Records what the policy approves without a person here. A revocation stays.
    pub(super) fn approve_by_policy(&self, editor: &Editor, snapshot: &Snapshot) -> Result<()> {
        let mode = self.home.policy()?.mode;
        if mode == Mode::Local {
            return Ok(());
        }
        let record = self.home.record(snapshot.name())?;
        let signatures = Signatures::of(&self.home, snapshot.digest())?;
        let is_approved = |script: &ScriptName| {
            record.approvals.get(script).is_some_and(|approval| approval.digest == *snapshot.digest())
        };
        let declared = snapshot.skill().manifest.scripts.iter().map(|script| script.name.clone());
        let mut scripts: Vec<_> =
            declared.filter(|script| !is_approved(script) && !record.revoked.contains(script)).collect();
        if mode == Mode::OnAdd {
            let contested = signatures.contested();
            scripts.retain(|script| !contested.contains(script));
        } else {
            scripts.retain(|script| signatures.approval(script).is_ok());
        }
        // Without scripts, the approval only notes which text to go on serving when an unsigned update comes.
        let is_newly_signed_text = mode == Mode::TwoParty
            && record.last_approved.as_ref() != Some(snapshot.digest())
            && signatures.approval_of_text().is_ok();
        if scripts.is_empty() && !is_newly_signed_text || !snapshot.skill().problems.is_empty() {
            return Ok(());
        }
        let signed = scripts.iter().flat_map(|script| signatures.approval(script)).chain(signatures.approval_of_text());
        let signers: BTreeSet<_> = signed.map(|approval| approval.by).collect();
        let note = if mode == Mode::OnAdd {
            "by being added".to_owned()
        } else {
            format!("signed by {}", text::list(signers))
        };
        self.record_approval(editor, snapshot, &scripts, None, &note)
    }

    /// Without a `grant`, it is the policy's.
    fn record_approval(
        &self,
        editor: &Editor,
        snapshot: &Snapshot,
        scripts: &[ScriptName],
        grant: Option<&Grant>,
        note: &str,
    ) -> Result<()> {
        let (name, digest) = (snapshot.name(), snapshot.digest());
        self.check_tool_names(editor, name, scripts)?;
        editor.keep_version(snapshot)?;
        let mut record = self.home.record(name)?;
        let (no_confirm, is_by_policy) = (grant.is_some_and(|grant| grant.no_confirm), grant.is_none());
        let approval =
            Approval { digest: digest.clone(), no_confirm, is_by_policy, by: log::user_name(), at: Timestamp::now() };
        record.last_approved = Some(digest.clone());
        record.revoked.retain(|script| !scripts.contains(script));
        record.approvals.retain(|script, _| snapshot.skill().manifest.script(script).is_some());
        record.approvals.extend(scripts.iter().map(|script| (script.clone(), approval.clone())));
        let note = Some(note.to_owned()).filter(|note| !note.is_empty());
        // Logged first, so that no approval exists without its line in the log.
        log::append(
            &self.home,
            &Entry { scripts: scripts.to_vec(), note, ..Entry::about(Action::Approve, name, Some(digest)) },
        )?;
        editor.save_record(name, &record)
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
                        .hint("Rename the script, or add the skill under another name with --as.")
                        .on_a_page("Rename the script in the editor, or add the skill again under another name."));
                }
            }
        }
        Ok(())
    }
}
