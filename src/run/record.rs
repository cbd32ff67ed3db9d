//! Writes a run into the log, with the script's raw output, which only people can read there.

use indexmap::IndexMap;

use super::deliver::DeliveredRun;
use super::inputs::Input;
use super::report;
use crate::store::Home;
use crate::store::log::{self, HostDecision, Outcome, OutputState, RunDetails};

const MAX_LOGGED_STDOUT: u64 = 1 << 20;
/// A longer value or draft is not kept again for each file of a batch.
const MAX_REPEATED_BYTES: usize = 200;

pub struct Told {
    /// Exactly what the caller is told.
    pub answer: String,
    pub original: Option<String>,
    /// The value of each placeholder in it.
    pub masked: IndexMap<String, String>,
}

impl DeliveredRun {
    /// The run folder is deleted when this returns.
    pub fn record(self, home: &Home, Told { answer, original, masked }: Told) -> std::io::Result<()> {
        let (exit_code, stdout) = (self.exit_code(), self.stdout_for_log());
        let (outcome, outputs) = match self.delivery {
            Ok(delivery) => (Outcome::Ok, delivery.files),
            Err(error) => (Outcome::Failed(error.kind()), Vec::new()),
        };
        let run = &self.run;
        tracing::info!(run = %run.id(), script = %run.approved.id(), %outcome);
        let (duration, stderr, hosts) =
            self.outcome.map(|outcome| (outcome.duration, outcome.stderr, outcome.hosts)).unwrap_or_default();
        let hosts = hosts.into_iter().map(|((target, verdict), times)| HostDecision { target, verdict, times });
        let draft_of = |input: &Input| Some((input.file.name.clone(), input.draft.as_ref()?.filled.clone()));
        let mut details = RunDetails {
            entry: run.log_entry(outcome, outputs),
            parameters: run.arguments.values(),
            answer,
            original,
            masked,
            drafts: run.inputs.named.iter().filter_map(draft_of).collect(),
            exit_code,
            hosts: hosts.collect(),
            undelivered: self.losses.for_the_log(&run.approved.script().outputs),
            milliseconds: duration.as_millis().try_into().unwrap_or(u64::MAX),
            stdout,
            stderr: String::from_utf8_lossy(&stderr).into_owned(),
            output: OutputState::Kept,
            record_edited: false,
        };
        let mut as_written = run.arguments.values_as_written();
        // The batch's own record would not do in its place, since a batch that is killed leaves none.
        if let Some(part) = &run.batch
            && let first = part.first_recorded.get_or_init(|| run.id().clone())
            && first != run.id()
        {
            let reference = format!("(as in run {first})");
            for (name, value) in details.parameters.iter_mut().chain(&mut as_written) {
                if *name != part.own_parameter && value.to_string().len() > MAX_REPEATED_BYTES {
                    *value = reference.clone().into();
                }
            }
            for draft in details.drafts.values_mut().filter(|draft| draft.len() > MAX_REPEATED_BYTES) {
                draft.clone_from(&reference);
            }
        }
        log::record_run(home, run.id(), details, as_written)
    }

    /// Empty if the user has it as a file already.
    fn stdout_for_log(&self) -> String {
        if self.delivery.is_ok() && self.run.approved.script().stdout().is_delivered() {
            return String::new();
        }
        let (start, left_out) = report::printed(&self.run.folder.stdout(), MAX_LOGGED_STDOUT).unwrap_or_default();
        let start = String::from_utf8_lossy(&start);
        if left_out > 0 { format!("{start}\n[{left_out} bytes left out]\n") } else { start.into_owned() }
    }
}
