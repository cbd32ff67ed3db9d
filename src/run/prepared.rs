//! A run that is fixed in every detail, and has not started.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::inputs::{Inputs, Share};
use super::question::Question;
use super::run_folder::RunFolder;
use crate::approval::ApprovedScript;
use crate::skill::manifest::Arguments;
use crate::store::log::{self, Action, Entry, LoggedFile, Outcome, RunId, Via};

/// Dropping it deletes the copies of its inputs.
pub struct PreparedRun {
    pub(super) approved: ApprovedScript,
    pub(super) arguments: Arguments,
    /// The values that went in as placeholders.
    pub(super) secrets: BTreeSet<String>,
    pub(super) inputs: Inputs,
    pub(super) folder: RunFolder,
    pub(super) via: Via,
    pub(super) destination: PathBuf,
    pub(super) _share_of_disk: Share,
}

impl PreparedRun {
    pub fn id(&self) -> &RunId {
        self.folder.id()
    }

    pub fn approved(&self) -> &ApprovedScript {
        &self.approved
    }

    /// A draft is text that nobody has reviewed, so no approval waives the question about it.
    pub fn needs_confirmation(&self) -> bool {
        self.approved.needs_confirmation() || self.inputs.named.iter().any(|input| input.draft.is_some())
    }

    pub fn question(&self) -> Question {
        Question::about_run(&self.approved, &self.arguments, &self.inputs.named, &self.destination)
    }

    pub(super) fn log_entry(&self, outcome: Outcome, outputs: Vec<LoggedFile>) -> Entry {
        let snapshot = self.approved.snapshot();
        let action = if self.approved.is_trial() { Action::Try } else { Action::Run };
        let inputs = self.inputs.named.iter().map(|input| input.file.clone()).collect();
        let (id, placeholders) = (self.id().clone(), self.secrets.len());
        let settings = self.arguments.settings().names().cloned().collect();
        Entry {
            scripts: vec![self.approved.script().name.clone()],
            via: Some(self.via),
            run: Some(log::Run { id, outcome, inputs, outputs, placeholders, settings }),
            ..Entry::about(action, snapshot.name(), Some(snapshot.digest()))
        }
    }
}
