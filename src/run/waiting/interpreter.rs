//! One interpreter that is sandboxed ahead of a script's calls, with a run folder of its own.
//!
//! Invariant: it never has a network or a state. It gets a run's inputs only once it is ready, and only if it holds the
//! bytes that the call was admitted with. It prepares another run only after the last one's files are gone.

use std::time::{Duration, Instant, SystemTime};

use super::inventory::Inventory;
use crate::approval::{Approvals, ApprovedScript};
use crate::environment::Lease;
use crate::error::Result;
use crate::run::invocation;
use crate::run::run_folder::RunFolder;
use crate::runtime;
use crate::sandbox::{Job, Phase, Sandbox, Started};
use crate::store::log::RunId;
use crate::store::{Home, folder};

/// Also while it is in use, so that what its modules read when they were imported is never older than this.
pub const LIFETIME: Duration = Duration::from_mins(5);

/// The fields drop in this order, so the interpreter is dead before its folder goes.
pub struct WaitingInterpreter {
    pub started: Started,
    pub folder: RunFolder,
    pub approved: ApprovedScript,
    /// When it was started, or last gave a run back.
    pub idle_since: Instant,
    started_at: Instant,
    links: Vec<folder::Link>,
    environment_built_at: SystemTime,
    inventory: Option<Inventory>,
}

impl WaitingInterpreter {
    /// `None` if the script's language cannot wait.
    pub fn start(home: &Home, approved: ApprovedScript, sandbox: &Sandbox) -> Result<Option<Self>> {
        let script = approved.script();
        let Some(variables) = runtime::of(script.language).variables_for_waiting(script) else { return Ok(None) };
        Approvals::of(home, approved.snapshot())?.admit(&script.name)?;
        let Some(environment) = runtime::environment_for(home, approved.snapshot(), script) else { return Ok(None) };
        // The lease ends with this function, so that a waiting interpreter never keeps an environment from being rebuilt.
        let environment = environment.lease()?;
        let folder = RunFolder::create(home, RunId::random())?;
        let mut job =
            Job { is_held: true, ..invocation::stage(home, &approved, &folder, Some(&environment), &home.config()?)? };
        job.variables.extend(variables);
        Ok(Some(Self {
            links: folder::links_in(&folder.skill())?,
            started: sandbox.start(&job)?,
            folder,
            approved,
            idle_since: Instant::now(),
            started_at: Instant::now(),
            environment_built_at: environment.built_at(),
            inventory: None,
        }))
    }

    /// Returns whether it can do this call's run.
    pub fn wait_until_ready_for(
        &mut self,
        approved: &ApprovedScript,
        environment: &Lease,
        should_stop: &mut dyn FnMut() -> bool,
    ) -> bool {
        let is_ready = self.started_at.elapsed() < LIFETIME
            && self.environment_built_at == environment.built_at()
            && folder::holds_with_links(&self.folder.skill(), approved.snapshot().files(), &self.links)
            && self.started.wait_until_ready(should_stop);
        if is_ready && self.is_forked() && self.inventory.is_none() {
            self.inventory = Inventory::of(&self.folder);
        }
        is_ready
    }

    /// Whether the run that is ready is a fork's, which leaves this interpreter for the next.
    pub fn is_forked(&self) -> bool {
        self.started.phase() == Some(Phase::Ready { is_forked: true })
    }

    pub fn has_run(&self) -> bool {
        self.inventory.is_some()
    }

    /// Clears a run away. Returns whether another can follow.
    pub fn prepare_next_run(&mut self) -> bool {
        let is_as_new = self.started.phase() == Some(Phase::Resting)
            && self.inventory.as_ref().is_some_and(|inventory| inventory.restore(&self.folder).unwrap_or(false));
        if is_as_new {
            self.started.prepare_next_run();
            self.idle_since = Instant::now();
        }
        is_as_new
    }
}
