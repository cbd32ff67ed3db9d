//! The questions that a client was given as a reply, and answers by repeating its call.
//!
//! Invariant: a yes releases only the prepared run that the question described, once.

use std::collections::VecDeque;

use parking_lot::Mutex;
use rmcp::model::{CallToolRequestParams, JsonObject};
use tokio::sync::oneshot;

use super::confirmation::{FIELD, MAX_OPEN_QUESTIONS, decision_in};
use super::run_handle::{RunHandle, Stage};
use crate::error::{Kind, Result};
use crate::session::Decision;

struct OpenQuestion {
    token: String,
    tool: String,
    arguments: JsonObject,
    run: RunHandle,
    answer: oneshot::Sender<Decision>,
}

#[derive(Default)]
pub struct OpenQuestions(Mutex<VecDeque<OpenQuestion>>);

impl OpenQuestions {
    /// Returns the token that the repeated call must carry.
    pub fn open(&self, call: &CallToolRequestParams, run: RunHandle, answer: oneshot::Sender<Decision>) -> String {
        let token = uuid::Uuid::new_v4().to_string();
        let (tool, arguments) = (call.name.to_string(), call.arguments.clone().unwrap_or_default());
        let mut open = self.0.lock();
        open.retain(|question| !question.answer.is_closed());
        open.push_back(OpenQuestion { token: token.clone(), tool, arguments, run, answer });
        // A client can drop such a question without a word, so the oldest makes room and stays unanswered.
        if open.len() > MAX_OPEN_QUESTIONS {
            open.pop_front();
        }
        token
    }

    /// Passes on the answer that a repeated call carries, and returns the run that waited for it.
    pub fn answer(&self, token: &str, call: &CallToolRequestParams) -> Result<RunHandle> {
        let refuse =
            |why: &str| Kind::NotConfirmed.because(why).hint("Make the call afresh, and the user is asked again.");
        let expired = || refuse("this question has expired or was answered already");
        let question = self.take(token).ok_or_else(expired)?;
        if question.tool != call.name || question.arguments != call.arguments.clone().unwrap_or_default() {
            return Err(refuse("the call is not the one that the user was asked about"));
        }
        let answer = call.input_responses.as_ref().and_then(|answers| answers.get(FIELD));
        // Before the run goes on, so that the request which now waits for it is not handed the question again.
        question.run.enter(Stage::Queued);
        question.answer.send(answer.map_or(Decision::Unanswered, decision_in)).map_err(|_| expired())?;
        Ok(question.run)
    }

    fn take(&self, token: &str) -> Option<OpenQuestion> {
        let mut open = self.0.lock();
        let index = open.iter().position(|question| question.token == token)?;
        open.remove(index)
    }
}
