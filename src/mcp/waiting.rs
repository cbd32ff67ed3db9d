//! How a request waits for a run: with progress, as a task, or by coming back through `wait_for_run`.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CreateTaskResult, ProgressNotificationParam,
};
use rmcp::service::RequestContext;
use rmcp::task_manager::{TaskExit, TaskOptions};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::confirmation::EXPIRY;
use super::{Server, tools};
use crate::error::{Kind, Result};
use crate::run::{PreparedRun, RunResult};
use crate::store::log::RunId;

const TICK: Duration = Duration::from_secs(1);
/// Far above the longest wait and run. rmcp's default would end a task after five minutes.
const TASK_LIFE_MS: u64 = 24 * 3_600_000;
const MAX_REMEMBERED: usize = 256;

#[derive(Clone)]
pub enum Stage {
    Preparing,
    Asking,
    /// The question can only go to the client as the answer to a request.
    HandedBack,
    Queued,
    Running,
    Done(CallToolResult),
}

impl Stage {
    fn words(&self) -> &'static str {
        match self {
            Self::Preparing => "copying the input files",
            Self::Asking | Self::HandedBack => "waiting for the user's confirmation",
            Self::Queued => "waiting for its turn",
            Self::Running | Self::Done(_) => "running",
        }
    }
}

/// One run, as the requests that wait for it see it.
#[derive(Clone)]
pub struct Work(Arc<Shared>);

struct Shared {
    id: RunId,
    cancel: CancellationToken,
    stage: watch::Sender<Stage>,
    unasked: Mutex<Option<PreparedRun>>,
}

impl Work {
    pub fn new(id: RunId, cancel: CancellationToken) -> Self {
        Self(Arc::new(Shared { id, cancel, stage: watch::Sender::new(Stage::Preparing), unasked: Mutex::default() }))
    }

    pub fn id(&self) -> &RunId {
        &self.0.id
    }

    pub fn cancel(&self) -> &CancellationToken {
        &self.0.cancel
    }

    pub fn enter(&self, stage: Stage) {
        self.0.stage.send_replace(stage);
    }

    pub fn finish(&self, outcome: Result<RunResult>) {
        self.enter(Stage::Done(tools::answer(outcome)));
    }

    pub fn hand_back(&self, run: PreparedRun) {
        *self.0.unasked.lock() = Some(run);
        self.enter(Stage::HandedBack);
    }

    fn stage(&self) -> Stage {
        self.0.stage.borrow().clone()
    }

    /// Waits until there is something to tell the client.
    async fn settled(&self) -> Stage {
        let _ = self.0.stage.subscribe().wait_for(|stage| matches!(stage, Stage::Done(_) | Stage::HandedBack)).await;
        self.stage()
    }
}

/// The runs that outlasted their calls. A result stays after it is fetched, in case that answer is lost.
#[derive(Default)]
pub struct Detached(Mutex<VecDeque<Work>>);

impl Detached {
    fn keep(&self, work: &Work) {
        let mut kept = self.0.lock();
        kept.retain(|other| other.id() != work.id());
        if let Some(oldest) =
            kept.iter().position(|other| kept.len() >= MAX_REMEMBERED && matches!(other.stage(), Stage::Done(_)))
        {
            kept.remove(oldest);
        }
        kept.push_back(work.clone());
    }

    pub fn find(&self, id: &RunId) -> Result<Work> {
        self.0.lock().iter().find(|work| work.id() == id).cloned().ok_or_else(|| {
            Kind::BadInput
                .because(format!("this server knows no pending run {id}"))
                .hint(format!("If the server was restarted, a person can see how it ended with `skillgate log {id}`."))
        })
    }

    fn has(&self, work: &Work) -> bool {
        self.find(work.id()).is_ok()
    }
}

impl Server {
    pub(super) async fn wait_for(
        self: &Arc<Self>,
        work: Work,
        call: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        let began = Instant::now();
        let was_detached = self.detached.has(&work);
        if was_detached {
            self.detached.keep(&work);
        }
        // Older clients may declare the extension too, but cannot read its results.
        let takes_tasks = super::confirmation::is_modern(context)
            && context.client_capabilities().is_some_and(|client| client.supports_tasks());
        for ticks in 1_u32.. {
            let next = (TICK * ticks).min(self.options.detach_after.unwrap_or(Duration::MAX));
            tokio::select! {
                biased;
                stage = work.settled() => return self.conclude(&work, stage, call),
                () = context.ct.cancelled() => break,
                () = sleep_until(began + next) => {}
            }
            let stage = work.stage();
            if takes_tasks && !was_detached && !matches!(stage, Stage::Preparing | Stage::HandedBack) {
                return Ok(self.as_task(work).into());
            }
            if Some(next) == self.options.detach_after {
                return Ok(self.detach(&work).into());
            }
            if let Some(token) = context.meta.get_progress_token() {
                let progress = ProgressNotificationParam::new(token, ticks.into()).with_message(stage.words());
                let _ = context.peer.notify_progress(progress).await;
            }
        }
        // Giving up on one wait does not end a run that the model was told goes on.
        if !was_detached {
            work.cancel().cancel();
        }
        Err(Kind::Refused.because("the call was cancelled"))
    }

    fn conclude(&self, work: &Work, stage: Stage, call: &CallToolRequestParams) -> Result<CallToolResponse> {
        if let Stage::Done(result) = stage {
            return Ok(result.into());
        }
        let run = work.0.unasked.lock().take();
        let gone = || {
            Kind::NotConfirmed
                .because("this run's question has expired or is already with the user")
                .hint("Make the call afresh.")
        };
        Ok(self.questions.ask(call, run.ok_or_else(gone)?).into())
    }

    fn detach(&self, work: &Work) -> CallToolResult {
        self.detached.keep(work);
        let unattended = work.clone();
        tokio::spawn(async move {
            if matches!(unattended.settled().await, Stage::HandedBack) {
                unattended.cancel().run_until_cancelled(tokio::time::sleep(EXPIRY)).await;
                unattended.0.unasked.lock().take();
            }
        });
        let (id, stage) = (work.id(), work.stage().words());
        let summary =
            format!("Not finished: run {id} is {stage}. Call wait_for_run with this id; do not start it again.");
        let mut result = json!(RunResult { summary, ..RunResult::default() });
        result["pending"] = json!(id);
        CallToolResult::structured(result)
    }

    fn as_task(&self, work: Work) -> CreateTaskResult {
        let options = TaskOptions::new().with_ttl_ms(TASK_LIFE_MS).with_status_message(work.stage().words());
        CreateTaskResult::new(self.tasks.spawn(options, move |task| {
            Box::pin(async move {
                let _ends_with_the_task = work.cancel().clone().drop_guard();
                let mut stages = work.0.stage.subscribe();
                loop {
                    match stages.borrow_and_update().clone() {
                        Stage::Done(result) if result.is_error == Some(true) && task.is_cancel_requested() => {
                            return Err(TaskExit::Cancelled);
                        }
                        Stage::Done(result) => return Ok(result),
                        stage => task.set_status_message(stage.words()),
                    }
                    tokio::select! {
                        _ = stages.changed() => {}
                        () = task.cancelled(), if !work.cancel().is_cancelled() => work.cancel().cancel(),
                    }
                }
            })
        }))
    }
}
