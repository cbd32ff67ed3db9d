//! Decides whether a script may run, from the record, the policy and the signatures.

use std::collections::BTreeMap;

use serde::Serialize;

use super::refusal::{Refusal, require_no_problems, script_named};
use super::signatures::{SignatureProblem, Signatures};
use crate::error::{Kind, Result};
use crate::skill::manifest::Script;
use crate::skill::{ScriptId, ScriptName};
use crate::store::{Approval, Home, MACHINE_FILE, Mode, Record, Snapshot};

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
    /// Its approvals of this version are those that hold under today's policy.
    record: Record,
    /// Under two-party approval, the scripts that the signatures do not approve.
    unsigned: BTreeMap<ScriptName, SignatureProblem>,
}

impl Approvals {
    pub fn of(home: &Home, snapshot: &Snapshot) -> Result<Self> {
        let record = home.record(snapshot.name())?;
        let mut approvals = Self { snapshot: snapshot.clone(), record, unsigned: BTreeMap::new() };
        let mode = home.policy()?.mode;
        if mode != Mode::OnAdd {
            let is_void = |approval: &Approval| approval.is_by_policy && approval.digest == *snapshot.digest();
            approvals.record.approvals.retain(|_, approval| !is_void(approval));
        }
        if mode == Mode::TwoParty {
            let signatures = Signatures::of(home, snapshot.digest())?;
            for script in &snapshot.skill().manifest.scripts {
                approvals.go_by_signatures(&script.name, &signatures);
            }
        }
        Ok(approvals)
    }

    /// Puts the signed approval of this version, if there is one, in the place of this home's own.
    fn go_by_signatures(&mut self, script: &ScriptName, signatures: &Signatures) {
        let own = if self.status(script) == Status::Approved { self.record.approvals.remove(script) } else { None };
        match signatures.approval(script) {
            Ok(_) if self.record.revoked.contains(script) => {}
            Ok(mut signed) => {
                // A person here can ask for confirmation, but not waive it.
                signed.no_confirm &= own.is_none_or(|own| own.no_confirm);
                self.record.approvals.insert(script.clone(), signed);
            }
            Err(problem) => {
                self.unsigned.insert(script.clone(), problem);
            }
        }
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn signature_problem(&self, script: &ScriptName) -> Option<&SignatureProblem> {
        self.unsigned.get(script)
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

    /// A revocation is looked for before a change, so that no newer version can hide it.
    pub(super) fn judge(&self, script: &ScriptName) -> Result<&Approval, Refusal> {
        if self.record.disabled {
            return Err(Refusal::Disabled);
        }
        let problem = self.signature_problem(script).cloned();
        if let Some(revoked @ SignatureProblem::Revoked { .. }) = problem {
            return Err(Refusal::Unsigned(revoked));
        }
        if self.status(script) == Status::Changed {
            return Err(Refusal::Changed(problem));
        }
        if !self.snapshot.skill().problems.is_empty() {
            return Err(Refusal::HasProblems);
        }
        self.record.approvals.get(script).ok_or_else(|| match problem {
            Some(problem) => Refusal::Unsigned(problem),
            None if self.record.revoked.contains(script) => Refusal::Revoked,
            None => Refusal::NotApproved,
        })
    }

    pub fn admit(&self, name: &ScriptName) -> Result<ApprovedScript> {
        let id = ScriptId { skill: self.snapshot.name().clone(), script: name.clone() };
        let (script, approval) = match (self.snapshot.skill().manifest.script(name), self.judge(name)) {
            (Some(script), Ok(approval)) => (script, approval),
            (None, Ok(_) | Err(Refusal::NotApproved | Refusal::Revoked)) => {
                // The names of the other scripts are not given, since they may be text that nobody has reviewed.
                return Err(Kind::BadInput
                    .because(format!("{} has no script named {name}", id.skill))
                    .hint(format!("list_skills or `skillgate show {}` names its scripts.", id.skill)));
            }
            (_, Err(refusal)) => return Err(refusal.explain(&id)),
        };
        Ok(ApprovedScript {
            snapshot: self.snapshot.clone(),
            no_confirm: approval.no_confirm && script.network.is_denied(),
            script: script.clone(),
            is_trial: false,
        })
    }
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
    /// Reads the installed skill from disk, hashes it and checks the approval.
    pub fn installed(home: &Home, id: &ScriptId) -> Result<Self> {
        Approvals::of(home, &home.snapshot(&id.skill)?)?.admit(&id.script)
    }

    /// For an author who runs their own folder from the command line. `mcp` cannot reach this.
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

    /// Refuses unless these very bytes are still installed and approved. Returns them on today's terms.
    pub fn require_still_installed(&self, home: &Home) -> Result<Self> {
        if self.is_trial {
            return Ok(self.clone());
        }
        let now = Self::installed(home, &self.id())?;
        if now.snapshot.digest() != self.snapshot.digest() {
            return Err(Refusal::Superseded.explain(&self.id()));
        }
        Ok(now)
    }

    pub fn is_trial(&self) -> bool {
        self.is_trial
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
