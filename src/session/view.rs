//! What a model may be told.
//!
//! Invariant: only `session` can make a [`ModelView`], and one that answers a call is in the log, or says that it is not.

use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Session;
use crate::error::{Error, Kind, Result};
use crate::skill::ScriptId;
use crate::store::log::{self, Action, Entry, InBatch, RunId};
use crate::text;

/// A caller chooses the name of a tool, so the log keeps no more of it than this.
const MAX_LOGGED_NAME: usize = 100;
const MAX_LOGGED_ARGUMENTS: usize = 300;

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
        ModelView(Err(self.log_refusal(subject, error, None)))
    }

    /// Returns the error as the caller is to be told it.
    pub(super) fn log_refusal(&self, subject: Subject, error: Error, batch: Option<InBatch>) -> Error {
        let mut entry = Entry { batch, ..self.log_entry(Action::Refuse) };
        match subject {
            Subject::Script(ScriptId { skill, script }) => (entry.skill, entry.scripts) = (Some(skill), vec![script]),
            Subject::Tool(name) => entry.tool = Some(text::cut(&name, MAX_LOGGED_NAME)),
        }
        entry.note = Some(error.kind().to_string());
        entry.refusal = Some(error.for_model());
        tracing::info!(refused = text::line(&entry.subject()), outcome = %error.kind());
        let Err(failure) = log::append(&self.home, &entry) else { return error };
        tracing::warn!("a refusal is not in the log: {}", failure.kind());
        error.and_then_say(&format!("This refusal is not in the log: {}.", failure.kind()))
    }

    /// Logs the answer to a call that ran nothing. `asked` are the arguments that say what it was about.
    pub fn log_answer(&self, tool: &str, asked: &Value, answer: &impl Serialize) -> Result<()> {
        let has_arguments = asked.as_object().is_some_and(|arguments| !arguments.is_empty());
        let entry = Entry {
            tool: Some(text::cut(tool, MAX_LOGGED_NAME)),
            skill: asked["skill"].as_str().and_then(|skill| skill.parse().ok()),
            note: has_arguments.then(|| text::cut(&asked.to_string(), MAX_LOGGED_ARGUMENTS)),
            ..self.log_entry(Action::Call)
        };
        let answer = match json!(answer) {
            Value::String(text) => text,
            structured => structured.to_string(),
        };
        log::append_with_answer(&self.home, entry, answer).map_err(|error| {
            Kind::Refused
                .because(format!("this call cannot be written to the log: {}", error.kind()))
                .hint("A person must free some space, or make the home writable.")
        })
    }

    /// Like [`Self::list_offer`], for a call. An answer that cannot be logged is not given.
    pub(super) async fn look_up<T: Serialize + Send + 'static>(
        self: &Arc<Self>,
        tool: impl ToString,
        asked: Value,
        read: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> ModelView<T> {
        let tool = tool.to_string();
        self.list_offer(Subject::tool(&tool), move |session| {
            let answer = read(session)?;
            session.log_answer(&tool, &asked, &answer)?;
            Ok(answer)
        })
        .await
    }

    /// Answers a request that runs nothing, and whose answer is made from skills' text and files' names alone.
    /// Only a refusal is logged, which suits the lists of what the server offers: clients fetch those by themselves.
    pub(super) async fn list_offer<T: Send + 'static>(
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
