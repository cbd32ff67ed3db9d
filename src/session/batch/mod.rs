//! Takes a batch from its request to its answer. Each of its runs goes the way of a single call, but for the question.

mod tally;
mod warnings;

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tally::{Ended, Tally};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::Session;
use super::call::{ConfirmationChannel, Progress, Request, Target};
use super::view::{ModelView, RunResult, Subject};
use crate::error::{Error, Result};
use crate::mask::Placeholders;
use crate::run::{Attempt, Batch, Consent, Details, Each, NoRun, Permit, Standing};
use crate::store::activity::Stage;
use crate::store::log::{Decision, How, Outcome};

/// Calls that wait for a skill's state look for it every 10 ms, and have no queue. This pause lets one of them in.
const PAUSE_BETWEEN_RUNS_WITH_STATE: Duration = Duration::from_millis(25);
/// Other calls give no signal when they free the disk that their copies took.
const TRY_AGAIN_AFTER: Duration = Duration::from_millis(100);

/// What the runs of a batch share while it goes on.
struct Running {
    batch: Batch,
    /// One for each slot. A run joins the home's queue only with one of these, so a call that arrives meanwhile finds no
    /// run of the batch in front of it, and gets the next slot that is free.
    places: Arc<Semaphore>,
    cancel: CancellationToken,
}

impl Session {
    /// Runs a script once for each file that a pattern matches, on one confirmation.
    pub async fn call_for_each(
        self: &Arc<Self>,
        request: Request,
        each: Each,
        channel: impl ConfirmationChannel,
    ) -> ModelView<RunResult> {
        let subject = Subject::Script(request.target.id());
        self.run_batch_or_refuse(request, each, channel).await.unwrap_or_else(|error| self.refuse(subject, error))
    }

    async fn run_batch_or_refuse(
        self: &Arc<Self>,
        request: Request,
        each: Each,
        channel: impl ConfirmationChannel,
    ) -> Result<ModelView<RunResult>> {
        let (cancel, _place) = (request.cancel.clone(), self.take_place_in_line()?);
        let activity = self.show_activity(&request.id, &request.target.id(), Some(&request.id));
        let prepare = move |session: &Self| {
            let cancel = request.cancel.clone();
            session.runner.prepare_batch(session.admit_call(request)?, each, &cancel)
        };
        let prepared = self.limited(&self.preparing, prepare).await?;
        let consent = if prepared.has_nothing_to_run() {
            self.note_decision(Decision::NotAsked, How::NothingToRun);
            Consent::NotAsked
        } else {
            self.runner.expect_a_call(prepared.approved());
            let (is_needed, question) = (prepared.needs_confirmation(), self.runner.question_about(&prepared));
            self.consent_to(is_needed, || question, &channel, &activity, &cancel).await?
        };
        self.note_that_decision_covers_a_batch();
        let confirmed = prepared.confirm(consent, self.attribution())?;
        activity.enter(Stage::Running);
        let slots = usize::from(self.home.config()?.max_parallel_runs());
        let (batch, permits) = self.blocking(move |session| session.runner.begin(confirmed)).await?;

        let running = Arc::new(Running { batch, places: Arc::new(Semaphore::new(slots)), cancel });
        // Beside each run that has a slot, one is being prepared or delivered.
        let at_once = if running.batch.approved().script().state { 1 } else { 2 * slots };
        let tally = self.run_all(&running, permits, at_once, &channel).await;
        self.blocking(move |session| Ok(session.disclose_batch(&running.batch, tally))).await
    }

    async fn run_all(
        self: &Arc<Self>,
        running: &Arc<Running>,
        permits: Vec<Permit>,
        at_once: usize,
        channel: &impl ConfirmationChannel,
    ) -> Tally {
        let mut tally = Tally::of(permits.len());
        let (mut permits, mut under_way) = (permits.into_iter(), JoinSet::new());
        loop {
            channel.report(tally.progress());
            if running.cancel.is_cancelled() {
                tally.stop(Error::cancelled());
            }
            while under_way.len() < at_once
                && !tally.is_stopped()
                && let Some(permit) = permits.next()
            {
                under_way.spawn(self.clone().run_one(running.clone(), permit));
            }
            match under_way.join_next().await {
                Some(Ok(Ok(ended))) => tally.add(&ended),
                Some(Ok(Err(error))) => tally.stop(error),
                Some(Err(_)) => tally.stop(super::crashed()),
                None => return tally,
            }
        }
    }

    /// An error stops the batch, and leaves this file undone.
    async fn run_one(self: Arc<Self>, running: Arc<Running>, permit: Permit) -> Result<Ended> {
        let (row, name, in_log) = (permit.row(), permit.shown().to_owned(), permit.in_log().clone());
        let placeholders = Arc::new(self.runner.placeholders_for_one_run());
        let answer = self.answer_for(&running, permit, placeholders.clone()).await;
        self.blocking(move |session| {
            let batch = &running.batch;
            let answer = match answer {
                Ok(answer) => answer,
                Err(NoRun::Refused(error)) => {
                    Err(session.log_refusal(Subject::Script(batch.approved().id()), error, Some(in_log)))
                }
                Err(NoRun::Stopped(error)) => {
                    batch.mark(row, Standing::NotRun, Some(&Details::default()));
                    return Err(error);
                }
            };
            let standing = if answer.is_ok() { Standing::Success } else { Standing::Failure };
            batch.mark(row, standing, Some(&details_for_the_person(&answer, &placeholders)));
            Ok(Ended { row, name, answer, placeholders })
        })
        .await
    }

    /// What a single call for this file would be answered.
    async fn answer_for(
        self: &Arc<Self>,
        running: &Arc<Running>,
        mut permit: Permit,
        placeholders: Arc<Placeholders>,
    ) -> Result<Result<RunResult>, NoRun> {
        if running.batch.approved().script().state {
            tokio::time::sleep(PAUSE_BETWEEN_RUNS_WITH_STATE).await;
        }
        let row = permit.row();
        let confirmed = loop {
            let (running, placeholders) = (running.clone(), placeholders.clone());
            let prepare = move |session: &Self| Ok(session.admit_and_confirm(&running, permit, placeholders));
            match self.limited(&self.preparing, prepare).await.map_err(NoRun::Stopped)?? {
                Attempt::Ready(confirmed) => break *confirmed,
                Attempt::NoRoomYet(unused) => permit = *unused,
            }
            // It waits here, where it keeps no other call from being prepared.
            tokio::time::sleep(TRY_AGAIN_AFTER).await;
        };
        let activity = self.show_activity(confirmed.id(), &running.batch.approved().id(), Some(running.batch.id()));
        activity.enter(Stage::WaitingForSlot);
        let place = running.places.clone().acquire_owned().await.ok();
        let on_progress = |progress| {
            if matches!(progress, Progress::Running) {
                running.batch.mark(row, Standing::Started, None);
            }
        };
        let view = self
            .run_confirmed(confirmed, &running.cancel, &activity, on_progress, place)
            .await
            .map_err(NoRun::Stopped)?;
        match view.ok_or_else(NoRun::settings_changed)?.into_answer().map_err(|error| NoRun::of(error, &running.cancel))
        {
            Ok(result) => Ok(Ok(result)),
            // The run is in the log already, so this is no refusal to be logged.
            Err(NoRun::Refused(error)) => Ok(Err(error)),
            Err(stopped) => Err(stopped),
        }
    }

    fn admit_and_confirm(
        &self,
        Running { batch, cancel, .. }: &Running,
        permit: Permit,
        placeholders: Arc<Placeholders>,
    ) -> Result<Attempt, NoRun> {
        let approved = self.admit(Target::Installed(batch.approved().id())).map_err(NoRun::Stopped)?;
        batch.may_go_on(&self.home, &approved).map_err(NoRun::Stopped)?;
        self.runner.prepare_permitted(permit, &approved, placeholders, cancel)
    }

    fn disclose_batch(&self, batch: &Batch, tally: Tally) -> ModelView<RunResult> {
        let report = batch.finish_report();
        let fault = tally.fault();
        let mut answer = tally.into_answer(batch, report.as_ref().err(), &self.runner.shown_names());
        let told = super::disclose::told(&mut answer, self.runner.placeholders(), Some(batch.id()));
        let recorded = batch.record(&self.home, fault.map_or(Outcome::Ok, Outcome::Failed), report.ok(), told);
        if let Err(error) = recorded {
            super::disclose::add_note(
                &mut answer,
                format!("The end of the batch is not in the log: {}.", error.kind()),
            );
        }
        ModelView::of_logged(answer)
    }
}

fn details_for_the_person(answer: &Result<RunResult>, placeholders: &Placeholders) -> Details {
    match answer {
        Ok(RunResult { summary, warnings, metrics, files, .. }) => Details {
            summary: placeholders.restore(summary),
            warnings: placeholders.restore(&warnings.join("\n")),
            metrics: if metrics.is_empty() { String::new() } else { placeholders.restore(&json!(metrics).to_string()) },
            has_outputs: !files.is_empty(),
        },
        Err(error) => Details { summary: placeholders.restore(&error.for_model()), ..Details::default() },
    }
}
