//! One call of a script or of `ask_to_read`, as the requests that wait for it see it. The call itself goes on in a task of its own, so
//! it can outlive the request that began it.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

use crate::session::{Content, Decision, ModelView, Question, RunId, RunResult};

#[derive(Clone)]
pub enum Stage {
    Preparing,
    Asking,
    /// There is a question, which can reach this client only as the reply to one of its requests.
    HasQuestion,
    Queued,
    Running,
    /// A batch is running.
    Files {
        done: usize,
        total: usize,
    },
    Done(Answer),
}

#[derive(Clone)]
pub enum Answer {
    Run(ModelView<RunResult>),
    Release(ModelView<Content>),
}

impl Stage {
    pub fn words(&self) -> String {
        let words = match self {
            Self::Preparing => "copying the input files",
            Self::Asking | Self::HasQuestion => "waiting for the user's confirmation",
            Self::Queued => "waiting for its turn",
            Self::Running | Self::Done(_) => "running",
            Self::Files { done, total } => return format!("running, with {done} of {total} files done"),
        };
        words.to_owned()
    }
}

/// A question, and where its yes or no goes. Dropping it leaves the question unanswered.
pub type Unanswered = (Question, oneshot::Sender<Decision>);

#[derive(Clone)]
pub struct RunHandle(Arc<Shared>);

struct Shared {
    id: RunId,
    is_batch: bool,
    cancel: CancellationToken,
    stage: watch::Sender<Stage>,
    question: Mutex<Option<Unanswered>>,
}

impl RunHandle {
    pub fn new(cancel: CancellationToken) -> Self {
        Self::of(cancel, false)
    }

    pub fn for_a_batch(cancel: CancellationToken) -> Self {
        Self::of(cancel, true)
    }

    fn of(cancel: CancellationToken, is_batch: bool) -> Self {
        let stage = watch::Sender::new(Stage::Preparing);
        Self(Arc::new(Shared { id: RunId::random(), is_batch, cancel, stage, question: Mutex::default() }))
    }

    pub fn id(&self) -> &RunId {
        &self.0.id
    }

    pub fn is_batch(&self) -> bool {
        self.0.is_batch
    }

    pub fn cancellation(&self) -> &CancellationToken {
        &self.0.cancel
    }

    pub fn stage(&self) -> Stage {
        self.0.stage.borrow().clone()
    }

    pub fn stages(&self) -> watch::Receiver<Stage> {
        self.0.stage.subscribe()
    }

    /// A call that is done stays done, whatever a late answer to its question says.
    pub fn enter(&self, next: Stage) {
        self.0.stage.send_modify(|stage| {
            if !matches!(stage, Stage::Done(_)) {
                *stage = next;
            }
        });
    }

    /// Leaves the question for the next request that waits, and returns the user's answer.
    pub async fn leave_question(&self, question: Question) -> Decision {
        let (sender, answer) = oneshot::channel();
        *self.0.question.lock() = Some((question, sender));
        self.enter(Stage::HasQuestion);
        answer.await.unwrap_or(Decision::Unanswered)
    }

    pub fn take_question(&self) -> Option<Unanswered> {
        self.0.question.lock().take()
    }

    pub async fn result(&self) -> Answer {
        let mut stages = self.stages();
        loop {
            if let Stage::Done(view) = stages.borrow_and_update().clone() {
                return view;
            }
            // This handle holds the sender, so the channel cannot close.
            let _ = stages.changed().await;
        }
    }

    /// Waits until there is something to tell the client: a result or a question.
    pub async fn news(&self) -> Stage {
        let _ = self.stages().wait_for(|stage| matches!(stage, Stage::Done(_) | Stage::HasQuestion)).await;
        self.stage()
    }
}
