//! The third step: wait for a slot, check the approval again, and run the script to its end.

use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::confirm::{ConfirmedRun, Consent};
use super::invocation;
use super::prepared::PreparedRun;
use super::runner::Runner;
use super::slots::Slot;
use crate::approval::ApprovalWatch;
use crate::environment::Lease;
use crate::error::{Error, Kind, Result};
use crate::runtime;
use crate::sandbox::{Job, Outcome, Started};
use crate::skill::ScriptId;
use crate::store::Config;

/// How soon a revocation stops a script that is running.
const CHECK_EVERY: Duration = Duration::from_millis(250);

/// A run whose processes are dead. What it made is still in its run folder, and none of it has been read.
pub struct FinishedRun {
    pub(super) run: PreparedRun,
    /// An error if the script was never started.
    pub(super) execution: Result<Execution>,
}

pub(super) struct Execution {
    pub outcome: Outcome,
    /// Goes on into the delivery, which a revocation stops too.
    pub watch: ApprovalWatch,
}

impl Runner {
    /// Holds no thread. `on_wait` is called with the scripts that are running, if the run has to wait for them.
    pub async fn wait_for_turn(
        &self,
        confirmed: &ConfirmedRun,
        cancel: &CancellationToken,
        on_wait: impl Fn(Vec<ScriptId>),
    ) -> Result<Slot> {
        let (run, script) = (confirmed.run.id(), confirmed.run.approved.id());
        let turn = cancel.run_until_cancelled(self.queue.wait(&self.home, run, &script, on_wait)).await;
        turn.unwrap_or_else(|| Err(Error::cancelled()))
    }

    /// Uses the confirmation up. A run that got no `turn` ends with that error.
    pub fn execute(&self, confirmed: ConfirmedRun, turn: Result<Slot>, cancel: &CancellationToken) -> FinishedRun {
        let ConfirmedRun { mut run, consent } = confirmed;
        let execution = turn.and_then(|_slot| self.run_script(&mut run, consent, cancel));
        FinishedRun { run, execution }
    }

    fn run_script(&self, run: &mut PreparedRun, consent: Consent, cancel: &CancellationToken) -> Result<Execution> {
        let watch = ApprovalWatch::start(&self.home, &run.approved)?;
        // Minutes may have passed since the first check, in a question or in the queue.
        let now = run.approved.require_still_installed(&self.home)?;
        if consent == Consent::NotAsked && now.needs_confirmation() {
            return Err(Kind::NotConfirmed
                .because("the script's approval changed while the call waited")
                .hint("Call it again."));
        }
        let environment =
            runtime::environment(&self.home, run.approved.snapshot()).map(|wanted| wanted.lease()).transpose()?;
        let started = self.start(run, environment.as_ref(), &watch.config()?)?;
        let mut stdout = fs_err::File::create_new(run.folder.stdout())?;
        let mut checked = Instant::now();
        let mut should_stop = || {
            if checked.elapsed() < CHECK_EVERY {
                return cancel.is_cancelled();
            }
            checked = Instant::now();
            may_go_on(&watch, cancel).is_err()
        };
        let outcome = started.finish(&mut stdout, &mut should_stop)?;
        Ok(Execution { outcome, watch })
    }

    /// With a waiting interpreter, the run moves into that one's folder.
    fn start(&self, run: &mut PreparedRun, environment: Option<&Lease>, config: &Config) -> Result<Started> {
        self.folders.require_outside(&environment.map(Lease::readable).unwrap_or_default())?;
        let waiting =
            self.interpreters.as_ref().zip(environment).and_then(|(pool, lease)| pool.take(&run.approved, lease));
        let Some(mut waiting) = waiting else {
            let mut job = invocation::stage(&self.home, &run.approved, &run.folder, environment, config)?;
            let (words, stdin) = invocation::stage_call(run)?;
            job.arguments.extend(words);
            return self.sandbox()?.start(&Job { stdin, ..job });
        };
        waiting.folder.take_over(&run.folder)?;
        std::mem::swap(&mut run.folder, &mut waiting.folder);
        let words: String = invocation::stage_call(run)?.0.iter().flat_map(|word| [word, "\0"]).collect();
        run.folder.write_for_script(runtime::ARGUMENTS_FILE, words.as_bytes())?;
        Ok(waiting.started)
    }
}

pub(super) fn may_go_on(watch: &ApprovalWatch, cancel: &CancellationToken) -> Result<()> {
    if cancel.is_cancelled() { Err(Error::cancelled()) } else { watch.may_go_on() }
}
