//! Decides whether a script that has started may go on.
//!
//! Invariant: whatever withdraws its approval stops it, and nothing else does. An update, even an approved one, lets
//! it finish, and so does a mistake saved in config.toml.

use super::gate::{Approvals, ApprovedScript};
use super::refusal::Refusal;
use crate::error::Result;
use crate::store::log::{self, Action, Entry, Position};
use crate::store::{Config, Home};

pub struct ApprovalWatch {
    approved: ApprovedScript,
    home: Home,
    /// Decides while the settings cannot be used, so that a revocation counts even then.
    home_with_first_settings: Home,
    log_at_start: Position,
}

impl ApprovalWatch {
    /// Start it before the last check of the approval, so that no act falls between the two.
    pub fn start(home: &Home, approved: &ApprovedScript) -> Result<Self> {
        Ok(Self {
            approved: approved.clone(),
            home: home.clone(),
            home_with_first_settings: home.with_fixed_config()?,
            log_at_start: log::end(home)?,
        })
    }

    /// The settings that the script is started with.
    pub fn config(&self) -> Result<Config> {
        self.home_with_first_settings.config()
    }

    pub fn may_go_on(&self) -> Result<()> {
        if self.approved.is_trial() {
            return Ok(());
        }
        let (id, snapshot) = (self.approved.id(), self.approved.snapshot());
        let approvals =
            Approvals::of(&self.home, snapshot).or_else(|_| Approvals::of(&self.home_with_first_settings, snapshot))?;
        let refusal = match approvals.judge(&id.script) {
            // The record names another version, which hides whether this one was withdrawn first. The log tells.
            Err(Refusal::Changed(None)) if self.was_withdrawn()? => Refusal::Revoked,
            Ok(_) | Err(Refusal::Changed(None)) => return Ok(()),
            Err(Refusal::Changed(Some(problem))) => Refusal::Unsigned(problem),
            Err(refusal) => refusal,
        };
        Err(refusal.explain(&id))
    }

    fn was_withdrawn(&self) -> Result<bool> {
        let id = self.approved.id();
        let withdraws = |entry: &Entry| match entry.action {
            Action::Revoke => entry.scripts.contains(&id.script),
            action => action == Action::Remove,
        };
        Ok(log::acts_on(&self.home, &id.skill, self.log_at_start)?.iter().any(withdraws))
    }
}
