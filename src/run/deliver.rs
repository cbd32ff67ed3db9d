//! The last step: read what a finished script left, and hand its files to the user.
//!
//! Invariant: a run that failed, was cancelled or lost its approval delivers nothing.

use tokio_util::sync::CancellationToken;

use super::execute::{Execution, FinishedRun, may_go_on};
use super::harvest::{self, Harvest};
use super::prepared::PreparedRun;
use super::repeats;
use super::report::Report;
use super::runner::Runner;
use super::staging::{self, Published, Receipt, Renamed, Staged};
use crate::error::Result;
use crate::sandbox::{Ending, Outcome};
use crate::store::log::{self, LoggedFile};

/// A run that is over. Dropping it deletes its run folder.
pub struct DeliveredRun {
    pub(super) run: PreparedRun,
    /// `None` if the script was never started.
    pub(super) outcome: Option<Outcome>,
    pub(super) delivery: Result<Delivery>,
}

/// The facts about a run that succeeded, from which `session` words its result.
pub struct Delivery {
    pub report: Report,
    /// Under the names by which a caller can pass them on.
    pub files: Vec<LoggedFile>,
    /// That a name was taken, or that the run repeats another. Either could make someone use the wrong file.
    pub file_warnings: Vec<String>,
    /// What the script did not get, and what the user does not.
    pub omission_warnings: Vec<String>,
}

impl DeliveredRun {
    pub fn run(&self) -> &PreparedRun {
        &self.run
    }

    pub fn delivery(&self) -> &Result<Delivery> {
        &self.delivery
    }

    pub fn exit_code(&self) -> Option<i32> {
        match self.outcome.as_ref()?.ending {
            Ending::Exited(code) => Some(code),
            _ => None,
        }
    }

    /// What it wrote there is for the log alone.
    pub fn wrote_to_stderr(&self) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| !outcome.stderr.is_empty())
    }
}

impl Runner {
    pub fn deliver(&self, finished: FinishedRun, cancel: &CancellationToken) -> DeliveredRun {
        let FinishedRun { run, execution } = finished;
        match execution {
            Ok(execution) => {
                let delivery = self.hand_over(&run, &execution, cancel);
                DeliveredRun { run, outcome: Some(execution.outcome), delivery }
            }
            Err(error) => DeliveredRun { run, outcome: None, delivery: Err(error) },
        }
    }

    fn hand_over(&self, run: &PreparedRun, execution: &Execution, cancel: &CancellationToken) -> Result<Delivery> {
        may_go_on(&execution.watch, cancel)?;
        let (script, destination) = (run.approved.script(), self.folders.output());
        let Harvest { report, outputs } = harvest::harvest(run, &execution.outcome)?;
        let staged = if outputs.is_empty() {
            None
        } else {
            Some(Staged::copy(&outputs, &run.folder, destination, script.name.as_str())?)
        };

        let _turn = staging::take_turn(&self.home)?;
        let fingerprint = repeats::fingerprint(run);
        // A trial is warned of an earlier run, but does not count as one: its author will go on to the real run.
        let to_remember = (!run.approved.is_trial()).then(|| fingerprint.clone());
        let (mut files, mut file_warnings) = (Vec::new(), Vec::new());
        if let Some(staged) = staged {
            // Copying large files takes long enough for a revocation to arrive.
            may_go_on(&execution.watch, cancel)?;
            let entry = run.log_entry(log::Outcome::Interrupted, staged.files().to_vec());
            let Published { files: published, renamed } =
                staged.publish(&run.folder, Receipt { fingerprint: to_remember.clone(), entry })?;
            for file in published {
                files.push(LoggedFile { name: self.folders.name_of_output(&file.name), ..file });
            }
            file_warnings.extend(renamed.map(|renamed| self.renaming_warning(&renamed, files.len())));
        }
        file_warnings.extend(repeats::warning(&self.home, &fingerprint, destination));
        let names: Vec<_> = files.iter().map(|file| file.name.clone()).collect();
        if let Some(fingerprint) = &to_remember
            && let Err(error) = repeats::remember(&self.home, fingerprint, run.id(), destination, &names)
        {
            file_warnings.push(format!("A repeat of this run will not be noticed: {}.", error.kind()));
        }
        let omission_warnings = run.inputs.warning().into_iter().chain(outputs.warning(&script.outputs)).collect();
        Ok(Delivery { report, files, file_warnings, omission_warnings })
    }

    fn renaming_warning(&self, Renamed { taken, instead }: &Renamed, file_count: usize) -> String {
        let others = if file_count > 1 { ", and the other files moved with it" } else { "" };
        let folder = taken.split_once('/').map(|(folder, _)| self.folders.name_of_output(folder));
        let (taken, instead) = (self.folders.name_of_output(taken), self.folders.name_of_output(instead));
        match folder {
            Some(folder) => format!("The name {folder} was taken, so this run's {taken} is {instead}{others}."),
            None => format!("The name {taken} was taken, so this run's file is {instead}{others}."),
        }
    }
}
