//! Tells the log, and `skillgate status`, whose request this is and what its person decided.

use jiff::Timestamp;

use super::Session;
use crate::store::activity::{self, Activity};
use crate::store::log::{Action, Attribution, Confirmation, Decision, Entry, How, RunId};

impl Session {
    pub(super) fn attribution(&self) -> Attribution {
        self.attribution.lock().clone()
    }

    pub(super) fn note_decision(&self, decision: Decision, how: How) {
        self.attribution.lock().confirmation = Some(Confirmation { decision, how, for_batch: false });
    }

    pub(super) fn note_that_decision_covers_a_batch(&self) {
        if let Some(confirmation) = &mut self.attribution.lock().confirmation {
            confirmation.for_batch = true;
        }
    }

    pub(super) fn log_entry(&self, action: Action) -> Entry {
        Entry { via: Some(self.caller.via()), attribution: self.attribution(), ..Entry::now(action) }
    }

    pub(super) fn show_activity(&self, run: &RunId, what: &impl ToString, batch: Option<&RunId>) -> Activity {
        let call = activity::Call {
            run: run.clone(),
            what: what.to_string(),
            batch: batch.cloned(),
            since: Timestamp::now(),
            via: self.caller.via(),
            client: self.attribution().client,
            pid: std::process::id(),
        };
        self.board.show(&self.home, &call)
    }
}
