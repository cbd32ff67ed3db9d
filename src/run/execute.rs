//! The third step: wait for a slot, check the approval again, and run the script to its end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::confirm::{ConfirmedRun, Consent};
use super::invocation::{self, CallPart};
use super::prepared::PreparedRun;
use super::programs;
use super::runner::Runner;
use super::slots::Slot;
use super::state::State;
use super::waiting::Loan;
use crate::approval::ApprovalWatch;
use crate::environment::Lease;
use crate::error::{Error, Kind, Result};
use crate::runtime;
use crate::sandbox::{Job, Outcome};
use crate::skill::ScriptId;
use crate::store::activity::{Activity, Stage};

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
    /// The next run that shares it waits until this one is delivered.
    pub state: Option<State>,
}

/// The right to run one script now.
pub struct Turn {
    _slot: Slot,
    state: Option<State>,
}

impl Runner {
    /// Holds no thread. `on_wait` is called with the scripts that are running, if the run has to wait for them.
    pub async fn wait_for_turn(
        &self,
        confirmed: &ConfirmedRun,
        cancel: &CancellationToken,
        activity: &Activity,
        on_wait: impl Fn(Vec<ScriptId>),
    ) -> Result<Turn> {
        let (run, script, has_state) = (confirmed.run.id(), confirmed.run.approved.id(), confirmed.run.has_state());
        let wait = async {
            // The state comes first, so that no slot stands idle for a run that waits for it.
            let mut state = None;
            if has_state {
                activity.enter(Stage::WaitingForState);
                state = Some(State::wait_for_turn(&self.home, &script.skill).await?);
            }
            activity.enter(Stage::WaitingForSlot);
            Ok(Turn { _slot: self.queue.wait(&self.home, run, &script, on_wait).await?, state })
        };
        let turn = cancel.run_until_cancelled(wait).await;
        turn.unwrap_or_else(|| Err(Error::cancelled()))
    }

    /// Uses the confirmation up. A run that got no `turn` ends with that error.
    pub fn execute(&self, confirmed: ConfirmedRun, turn: Result<Turn>, cancel: &CancellationToken) -> FinishedRun {
        let ConfirmedRun { mut run, consent } = confirmed;
        let execution = turn.and_then(|turn| self.run_script(&mut run, consent, turn, cancel));
        FinishedRun { run, execution }
    }

    fn run_script(
        &self,
        run: &mut PreparedRun,
        consent: Consent,
        turn: Turn,
        cancel: &CancellationToken,
    ) -> Result<Execution> {
        let watch = ApprovalWatch::start(&self.home, &run.approved)?;
        // Minutes may have passed since the first check, in a question or in the queue.
        let now = run.approved.require_still_installed(&self.home)?;
        if consent == Consent::NotAsked && now.needs_confirmation() {
            return Err(Kind::NotConfirmed
                .because("the script's approval changed while the call waited")
                .hint("Call it again."));
        }
        let environment = runtime::environment_for(&self.home, run.approved.snapshot(), run.approved.script())
            .map(|wanted| wanted.lease())
            .transpose()?;
        let mut checked = Instant::now();
        let mut should_stop = || {
            if checked.elapsed() < CHECK_EVERY {
                return cancel.is_cancelled();
            }
            checked = Instant::now();
            may_go_on(&watch, cancel).is_err()
        };
        self.folders.require_outside(&environment.as_ref().map(Lease::readable).unwrap_or_default())?;
        self.folders.require_outside(&programs::folders_of(run.approved.script())?)?;
        let sandbox = self.sandbox()?;
        let pool = self.interpreters.as_ref().zip(environment.as_ref());
        let loan = pool.and_then(|(pool, lease)| pool.borrow(&run.approved, lease, &sandbox, &mut should_stop));
        let outcome = if let Some(loan) = loan {
            move_to_waiting_interpreter(run, &loan)?;
            loan.interpreter().started.finish(&mut fs_err::File::create_new(run.folder.stdout())?, &mut should_stop)?
        } else {
            // The wait for an interpreter may have ended because the run must not start.
            may_go_on(&watch, cancel)?;
            let mut job =
                invocation::stage(&self.home, &run.approved, &run.folder, environment.as_ref(), &watch.config()?)?;
            let CallPart { words, stdin, start_in } = invocation::stage_call(run)?;
            job.arguments.extend(words);
            turn.state.as_ref().map_or(Ok(()), |state| state.lend(&run.folder, &mut job))?;
            let mut stdout = fs_err::File::create_new(run.folder.stdout())?;
            sandbox.run(&Job { start_in, stdin, ..job }, &mut stdout, &mut should_stop)?
        };
        Ok(Execution { outcome, watch, state: turn.state })
    }
}

/// The run keeps that interpreter's folder, and with it the loan, until it is dropped.
fn move_to_waiting_interpreter(run: &mut PreparedRun, loan: &Arc<Loan>) -> Result<()> {
    let folder = loan.interpreter().folder.private().to_owned();
    run.folder.move_to(folder, loan.clone())?;
    let CallPart { words, start_in, .. } = invocation::stage_call(run)?;
    let start_in = start_in.to_string_lossy().into_owned();
    let words: String = [&start_in].into_iter().chain(&words).flat_map(|word| [word, "\0"]).collect();
    Ok(run.folder.write_for_script(runtime::ARGUMENTS_FILE, words.as_bytes())?)
}

pub(super) fn may_go_on(watch: &ApprovalWatch, cancel: &CancellationToken) -> Result<()> {
    if cancel.is_cancelled() { Err(Error::cancelled()) } else { watch.may_go_on() }
}
