//! What a model may be told.
//!
//! Invariant: only `session` can make a [`ModelView`], and one that holds a failure is in the log.

use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::Session;
use crate::error::{Error, Result};
use crate::skill::ScriptId;
use crate::store::log::{self, Action, Entry, InBatch, RunId};
use crate::text;

/// A caller chooses the name of a tool, so the log keeps no more of it than this.
const MAX_LOGGED_NAME: usize = 100;

/// Proof that an answer, or a failure in its place, may go to a model.
#[derive(Clone, Debug)]
#[must_use]
pub struct ModelView<T>(Result<T>);

impl<T> ModelView<T> {
    /// For a run or a release, which has its own entry in the log.
    pub(super) fn of_logged(answer: Result<T>) -> Self {
        Self(answer)
    }

    pub fn into_answer(self) -> Result<T> {
        self.0
    }
}

// It has no field for stderr. Its schema has no descriptions, since every tool repeats it.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct RunResult {
    pub summary: String,
    pub warnings: Vec<String>,
    pub metrics: Map<String, Value>,
    // Each works as the next call's input.
    pub files: Vec<String>,
    // The run's id, while it is not finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub pending: Option<RunId>,
    // Which of the warnings the script gave. The others are skillgate's own.
    #[serde(skip)]
    pub scripts_warnings: Range<usize>,
}

/// What a request was about, for the log.
#[derive(Clone, Debug)]
pub enum Subject {
    Script(ScriptId),
    /// A tool that is no script, or a method of the protocol.
    Tool(String),
}

impl Subject {
    pub fn tool(name: impl std::fmt::Display) -> Self {
        Self::Tool(name.to_string())
    }
}

impl Session {
    /// Logs a refusal, so that the home's owner can see what was tried, and lets the caller be told.
    pub fn refuse<T>(&self, subject: Subject, error: Error) -> ModelView<T> {
        self.log_refusal(subject, &error, None);
        ModelView(Err(error))
    }

    pub(super) fn log_refusal(&self, subject: Subject, error: &Error, batch: Option<InBatch>) {
        let mut entry = Entry { batch, ..Entry::now(Action::Refuse) };
        match subject {
            Subject::Script(ScriptId { skill, script }) => (entry.skill, entry.scripts) = (Some(skill), vec![script]),
            Subject::Tool(name) => entry.tool = Some(text::cut(&name, MAX_LOGGED_NAME)),
        }
        entry.via = Some(self.caller.via());
        entry.note = Some(error.kind().to_string());
        entry.refusal = Some(error.for_model());
        tracing::info!(refused = text::line(&entry.subject()), outcome = %error.kind());
        if let Err(error) = log::append(&self.home, &entry) {
            tracing::warn!("a refusal is not in the log: {}", error.kind());
        }
    }

    /// Answers a request that runs nothing, and whose answer is made from skills' text and files' names alone.
    pub(super) async fn look_up<T: Send + 'static>(
        self: &Arc<Self>,
        subject: Subject,
        read: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> ModelView<T> {
        match self.limited(&self.looking_up, read).await {
            Ok(answer) => ModelView(Ok(answer)),
            Err(error) => self.refuse(subject, error),
        }
    }

    /// For a caller that cannot wait any longer. `stage` completes "the run is".
    pub fn pending(id: &RunId, stage: &str) -> ModelView<RunResult> {
        let summary =
            format!("Not finished: run {id} is {stage}. Call wait_for_run with this id; do not start it again.");
        ModelView(Ok(RunResult { summary, pending: Some(id.clone()), ..RunResult::default() }))
    }
}
