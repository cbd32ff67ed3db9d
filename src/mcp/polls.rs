//! Logs what `tasks/get` tells a client. It may ask many times a second, so only a change is logged.

use std::collections::VecDeque;

use parking_lot::Mutex;
use rmcp::model::DetailedTask;
use serde_json::{Value, json};

use crate::error::Result;
use crate::session::Session;
use crate::skill::Digest;

/// A task that is forgotten has its state logged once more.
const MAX_REMEMBERED: usize = 256;

/// The id of each task, and the hash of its state as that was last logged.
#[derive(Default)]
pub struct Polls(Mutex<VecDeque<(String, Digest)>>);

impl Polls {
    pub fn log_if_changed(&self, session: &Session, task: &DetailedTask) -> Result<()> {
        let mut state = json!(task);
        state["lastUpdatedAt"] = Value::Null;
        let poll = (task.task.task_id.clone(), Digest::of(state.to_string().as_bytes()));
        if self.0.lock().contains(&poll) {
            return Ok(());
        }
        session.log_answer("tasks/get", &Value::Null, task)?;
        let mut logged = self.0.lock();
        logged.retain(|(id, _)| *id != poll.0);
        logged.push_front(poll);
        logged.truncate(MAX_REMEMBERED);
        Ok(())
    }
}
