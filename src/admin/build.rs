//! The build that follows an approval.
//!
//! Invariant: packages are fetched only for a version that is approved, or that its author is trying.

use super::Admin;
use crate::approval::{Approvals, ApprovedScript};
use crate::environment::{Builds, Environment, Progress, State};
use crate::error::{Kind, Result};
use crate::runtime;
use crate::skill::SkillName;
use crate::store::Snapshot;

/// Every act that can approve a version returns one. The caller only chooses how to wait for it.
#[derive(Debug)]
#[must_use = "an approved script is not offered until its environment is built"]
pub struct Build {
    /// `None` if the version needs none, or is not approved.
    environment: Option<Environment>,
    replaces_a_ready_one: bool,
}

impl Build {
    /// Returns `None` if there is nothing to build.
    pub fn run(&self, progress: Progress) -> Result<Option<Builds>> {
        let Some(environment) = &self.environment else { return Ok(None) };
        if self.replaces_a_ready_one { environment.rebuild(progress) } else { environment.ensure(progress) }.map(Some)
    }

    /// Whether the environment's own state says why the build failed.
    pub fn is_recorded_as_failed(&self) -> bool {
        self.environment.as_ref().is_some_and(|environment| matches!(environment.state(), State::Failed(_)))
    }
}

impl Admin {
    pub(super) fn build_if_approved(&self, snapshot: &Snapshot) -> Result<Build> {
        let is_approved = Approvals::of(&self.home, snapshot)?.has_any();
        let environment = runtime::environment(&self.home, snapshot).filter(|_| is_approved);
        Ok(Build { environment, replaces_a_ready_one: false })
    }

    pub fn build_for_trial(&self, trial: &ApprovedScript) -> Build {
        Build { environment: runtime::environment(&self.home, trial.snapshot()), replaces_a_ready_one: false }
    }

    pub fn rebuild(&self, name: &SkillName) -> Result<Build> {
        let snapshot = self.home.snapshot(name)?;
        if !Approvals::of(&self.home, &snapshot)?.has_any() {
            return Err(Kind::NotApproved
                .because(format!("this version of {name} is not approved"))
                .hint(format!("`skillgate approve {name}` builds its environment too."))
                .on_a_page("Approving it builds its environment too."));
        }
        Ok(Build { environment: runtime::environment(&self.home, &snapshot), replaces_a_ready_one: true })
    }
}
