//! Decides whether a script that has started may go on.
//!
//! Invariant: whatever withdraws its approval stops it, and nothing else does. An update, even an approved one, lets
//! it finish, and so does a mistake saved in config.toml.

use std::cell::{Cell, OnceCell};

use super::gate::{Approvals, ApprovedScript};
use super::refusal::Refusal;
use crate::error::Result;
use crate::store::log::{self, Action, Position};
use crate::store::{Config, Home};

pub struct ApprovalWatch {
    approved: ApprovedScript,
    home: Home,
    /// Decides while the configuration cannot be used, so that a revocation counts even then.
    home_with_first_config: Home,
    /// The record holds only the latest decision, so what happened in between is read from the log.
    read_up_to: Cell<Position>,
    is_superseded: Cell<bool>,
    withdrawal: OnceCell<Refusal>,
}

impl ApprovalWatch {
    /// Start it before the last check of the approval, so that no act falls between the two.
    pub fn start(home: &Home, approved: &ApprovedScript) -> Result<Self> {
        Ok(Self {
            approved: approved.clone(),
            home: home.clone(),
            home_with_first_config: home.with_fixed_config()?,
            read_up_to: Cell::new(log::end(home)?),
            is_superseded: Cell::new(false),
            withdrawal: OnceCell::new(),
        })
    }

    /// The configuration that the script is started with.
    pub fn config(&self) -> Result<Config> {
        self.home_with_first_config.config()
    }

    pub fn may_go_on(&self) -> Result<()> {
        if self.approved.is_trial() {
            return Ok(());
        }
        let (id, snapshot) = (self.approved.id(), self.approved.snapshot());
        let approvals =
            Approvals::of(&self.home, snapshot).or_else(|_| Approvals::of(&self.home_with_first_config, snapshot))?;
        // After the record, since an approval is logged before it is recorded.
        self.read_new_acts()?;
        let refusal = match (approvals.judge(&id.script), self.withdrawal.get()) {
            (Err(Refusal::Unsigned(problem) | Refusal::Changed(Some(problem))), _) => Refusal::Unsigned(problem),
            (_, Some(withdrawal)) => withdrawal.clone(),
            (Ok(_) | Err(Refusal::Changed(None)), None) => return Ok(()),
            // The newer version no longer has this script.
            (Err(Refusal::NotApproved), None) if self.is_superseded.get() => return Ok(()),
            (Err(refusal), None) => refusal,
        };
        Err(refusal.explain(&id))
    }

    fn read_new_acts(&self) -> Result<()> {
        let (id, digest) = (self.approved.id(), self.approved.snapshot().digest());
        let end = log::end(&self.home)?;
        for act in log::acts_on(&self.home, &id.skill, self.read_up_to.get())? {
            match act.action {
                Action::Revoke if act.scripts.contains(&id.script) => drop(self.withdrawal.set(Refusal::Revoked)),
                Action::Remove => drop(self.withdrawal.set(Refusal::Removed)),
                Action::Approve => self.is_superseded.set(act.digest.as_ref() != Some(digest)),
                _ => {}
            }
        }
        self.read_up_to.set(end);
        Ok(())
    }
}
