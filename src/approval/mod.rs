//! The approval gate.
//!
//! Invariant: [`ApprovedScript`] is the only source of a run's code, hosts and limits, and
//! for an installed skill [`Approvals::admit`] is its only constructor.

mod diff;
mod review;
mod reviewers;
mod signatures;
mod statement;

use std::collections::BTreeMap;

pub use diff::{Body, FileChange, Line};
pub use review::{PermissionChange, Review, permissions};
pub use reviewers::Reviewers;
use serde::Serialize;
pub use signatures::{Lack, Signatures, WAS_LISTED};
pub use statement::{Act, NAMESPACE, Signed, Statement};

use crate::error::{Kind, Result};
use crate::skill::manifest::Script;
use crate::skill::{ScriptId, ScriptName};
use crate::store::{Approval, Home, MACHINE_FILE, Mode, Record, Snapshot};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    NotApproved,
    Approved,
    Changed,
}

/// What a person allows when approving.
#[derive(Clone, Debug)]
pub struct Grant {
    /// Empty means every script.
    pub scripts: Vec<ScriptName>,
    pub no_confirm: bool,
}

/// The decisions about one version of a skill, as they stood when they were read.
pub struct Approvals {
    snapshot: Snapshot,
    /// Under two-party approval, its approvals of this version are those that the signatures bear out.
    record: Record,
    /// Under two-party approval, what each other script lacks.
    lacking: BTreeMap<ScriptName, Lack>,
}

impl Approvals {
    pub fn of(home: &Home, snapshot: &Snapshot) -> Result<Self> {
        let (mut record, mut lacking) = (home.record(snapshot.name())?, BTreeMap::new());
        let mode = home.policy()?.mode;
        let is_void = |approval: &Approval| approval.is_by_policy && mode != Mode::OnAdd;
        record.approvals.retain(|_, approval| approval.digest != *snapshot.digest() || !is_void(approval));
        if mode == Mode::TwoParty {
            let signatures = Signatures::of(home, snapshot.digest())?;
            for Script { name, .. } in &snapshot.skill().manifest.scripts {
                let own = record.approvals.extract_if(name..=name, |_, own| own.digest == *snapshot.digest()).next();
                match signatures.approval(name) {
                    Ok(_) if record.revoked.contains(name) => {}
                    Ok(mut signed) => {
                        // A person here can ask for confirmation, but not waive it.
                        signed.no_confirm &= own.is_none_or(|(_, own)| own.no_confirm);
                        record.approvals.insert(name.clone(), signed);
                    }
                    Err(why) => drop(lacking.insert(name.clone(), why)),
                }
            }
        }
        Ok(Self { snapshot: snapshot.clone(), record, lacking })
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn lacks(&self, script: &ScriptName) -> Option<&Lack> {
        self.lacking.get(script)
    }

    pub fn status(&self, script: &ScriptName) -> Status {
        match self.record.approvals.get(script) {
            None => Status::NotApproved,
            Some(approval) if approval.digest == *self.snapshot.digest() => Status::Approved,
            Some(_) => Status::Changed,
        }
    }

    pub fn has_any(&self) -> bool {
        self.snapshot.skill().manifest.scripts.iter().any(|script| self.status(&script.name) == Status::Approved)
    }

    pub fn admit(&self, name: &ScriptName) -> Result<ApprovedScript> {
        let (snapshot, skill) = (&self.snapshot, self.snapshot.name());
        let approve = match self.lacks(name) {
            Some(lack) => lack.next_step(skill),
            None => format!("A person must review it with `skillgate approve {skill}`"),
        };
        if self.record.disabled {
            return Err(Kind::Refused
                .because(format!("the skill {skill} is disabled"))
                .hint(format!("A person can turn it on with `skillgate enable {skill}`.")));
        }
        let status = self.status(name);
        if status == Status::Changed {
            let lacks = self.lacks(name).map(|why| format!(", and {why}")).unwrap_or_default();
            return Err(Kind::Changed
                .because(format!("{skill}/{name} has changed since it was approved{lacks}"))
                .hint(format!("{approve}, or `skillgate rollback {skill}` undoes the change.")));
        }
        if !snapshot.skill().problems.is_empty() {
            return Err(Kind::NotApproved
                .because(format!("the skill {skill} has problems"))
                .hint(format!("`skillgate show {skill}` lists them.")));
        }
        let script = script_named(snapshot, name)?;
        if status == Status::NotApproved {
            let why = if self.record.revoked.contains(name) { "was revoked" } else { "is not approved" };
            let why = self.lacks(name).map_or_else(|| why.to_owned(), Lack::to_string);
            return Err(Kind::NotApproved.because(format!("{skill}/{name} {why}")).hint(approve + "."));
        }
        let no_confirm = self.record.approvals.get(name).is_some_and(|approval| approval.no_confirm);
        Ok(ApprovedScript {
            snapshot: snapshot.clone(),
            no_confirm: no_confirm && script.network.is_denied(),
            script: script.clone(),
            is_trial: false,
        })
    }
}

pub fn changed_meanwhile(skill: &crate::skill::SkillName) -> crate::error::Error {
    Kind::Changed
        .because(format!("{skill} has changed since it was shown to you, so nothing was done"))
        .hint("Look at it again.")
}

/// `act` is what the problems prevent, such as "approved".
pub fn require_no_problems(snapshot: &Snapshot, act: &str) -> Result<()> {
    let problems: String =
        snapshot.skill().problems.iter().flat_map(|problem| ["\n  ".to_owned(), problem.to_string()]).collect();
    if problems.is_empty() {
        return Ok(());
    }
    Err(Kind::Refused
        .because(format!("{} cannot be {act} with these problems:{problems}", snapshot.name()))
        .hint("Fix them; `skillgate check DIR` says when none is left."))
}

pub fn script_named<'a>(snapshot: &'a Snapshot, name: &ScriptName) -> Result<&'a Script> {
    let manifest = &snapshot.skill().manifest;
    manifest.script(name).ok_or_else(|| {
        let hint = match text::list(manifest.scripts.iter().map(|script| &script.name)) {
            names if names.is_empty() => "It has instructions only.".to_owned(),
            names => format!("Its scripts are {names}."),
        };
        Kind::BadInput.because(format!("{} has no script named {name}", snapshot.name())).hint(hint)
    })
}

/// Proof that a person approved this script in exactly these bytes.
#[derive(Clone, Debug)]
pub struct ApprovedScript {
    snapshot: Snapshot,
    script: Script,
    no_confirm: bool,
    is_trial: bool,
}

impl ApprovedScript {
    /// For an author who runs their own folder from the command line. Nothing in `mcp` may call this.
    pub fn trial(home: &Home, snapshot: &Snapshot, name: &ScriptName) -> Result<Self> {
        if !home.policy()?.allows_trials {
            return Err(Kind::NotApproved
                .because("this machine's policy lets only signed scripts run")
                .hint(format!("An administrator can put `allow_try = true` into {MACHINE_FILE}.")));
        }
        require_no_problems(snapshot, "run")?;
        let script = script_named(snapshot, name)?.clone();
        Ok(Self { snapshot: snapshot.clone(), script, no_confirm: false, is_trial: true })
    }

    pub fn is_trial(&self) -> bool {
        self.is_trial
    }

    /// The script as it is installed and approved now.
    pub fn reload(&self, home: &Home) -> Result<Self> {
        if self.is_trial { Ok(self.clone()) } else { Self::load(home, &self.id()) }
    }

    /// Reads the skill from disk, hashes it and checks the approval.
    pub fn load(home: &Home, id: &ScriptId) -> Result<Self> {
        Approvals::of(home, &home.snapshot(&id.skill)?)?.admit(&id.script)
    }

    /// Whether the approval of these bytes still stands.
    pub fn recheck(&self, home: &Home) -> Result<Self> {
        if self.is_trial {
            return Ok(self.clone());
        }
        Approvals::of(home, &self.snapshot)?.admit(&self.script.name)
    }

    pub fn id(&self) -> ScriptId {
        ScriptId { skill: self.snapshot.name().clone(), script: self.script.name.clone() }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn script(&self) -> &Script {
        &self.script
    }

    pub fn needs_confirmation(&self) -> bool {
        !self.no_confirm
    }
}
