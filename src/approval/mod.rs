//! The approval gate.
//!
//! Invariant: [`ApprovedScript`] is the only source of a run's code, hosts and limits, and
//! for an installed skill [`Approvals::admit`] is its only constructor.

mod diff;
mod review;

pub use diff::{Body, FileChange, Line};
pub use review::{PermissionChange, Review, permissions};
use serde::Serialize;

use crate::error::{Kind, Result};
use crate::skill::manifest::Script;
use crate::skill::{ScriptId, ScriptName, SkillName};
use crate::store::{Home, Record, Snapshot};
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

/// The decisions about one skill, as they stood when they were read.
pub struct Approvals {
    record: Record,
}

impl Approvals {
    pub fn of(home: &Home, skill: &SkillName) -> Result<Self> {
        Ok(Self { record: home.record(skill)? })
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn status(&self, snapshot: &Snapshot, script: &ScriptName) -> Status {
        match self.record.approvals.get(script) {
            None => Status::NotApproved,
            Some(approval) if approval.digest == *snapshot.digest() => Status::Approved,
            Some(_) => Status::Changed,
        }
    }

    pub fn admit(&self, snapshot: &Snapshot, name: &ScriptName) -> Result<ApprovedScript> {
        let skill = snapshot.name();
        let approve = format!("A person must review it with `skillgate approve {skill}`.");
        if self.record.disabled {
            return Err(Kind::Refused
                .because(format!("the skill {skill} is disabled"))
                .hint(format!("A person can turn it on with `skillgate enable {skill}`.")));
        }
        let status = self.status(snapshot, name);
        if status == Status::Changed {
            return Err(Kind::Changed.because(format!("{skill}/{name} has changed since it was approved")).hint(format!(
                "A person must review it with `skillgate approve {skill}`, or undo the change with `skillgate rollback {skill}`."
            )));
        }
        if !snapshot.skill().problems.is_empty() {
            return Err(Kind::NotApproved
                .because(format!("the skill {skill} has problems"))
                .hint(format!("`skillgate show {skill}` lists them.")));
        }
        let script = script_named(snapshot, name)?;
        if status == Status::NotApproved {
            let why = if self.record.revoked.contains(name) { "was revoked" } else { "is not approved" };
            return Err(Kind::NotApproved.because(format!("{skill}/{name} {why}")).hint(approve));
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
    pub fn trial(snapshot: &Snapshot, name: &ScriptName) -> Result<Self> {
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
        let snapshot = home.snapshot(&id.skill)?;
        Approvals::of(home, &id.skill)?.admit(&snapshot, &id.script)
    }

    /// Whether the approval of these bytes still stands.
    pub fn recheck(&self, home: &Home) -> Result<Self> {
        if self.is_trial {
            return Ok(self.clone());
        }
        Approvals::of(home, self.snapshot.name())?.admit(&self.snapshot, &self.script.name)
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
