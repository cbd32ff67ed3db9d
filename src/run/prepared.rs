//! A run that is fixed in every detail, and has not started.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::folders::Folders;
use super::inputs::{Input, Inputs, Share};
use super::names;
use super::question::Question;
use super::run_folder::{self, RunFolder};
use super::stamp::Stamp;
use crate::approval::ApprovedScript;
use crate::mask::Placeholders;
use crate::skill::manifest::{Arguments, StartIn, Type};
use crate::store::log::{self, Action, Attribution, DeliveredTo, Entry, InBatch, LoggedFile, Outcome, RunId, Via};

/// Dropping it deletes the copies of its inputs.
pub struct PreparedRun {
    pub(super) approved: ApprovedScript,
    pub(super) arguments: Arguments,
    /// The values that went in as placeholders.
    pub(super) secrets: BTreeSet<String>,
    pub(super) inputs: Inputs,
    pub(super) folder: RunFolder,
    pub(super) via: Via,
    /// Set when it is confirmed.
    pub(super) attribution: Attribution,
    pub(super) destination: PathBuf,
    pub(super) delivered_to: DeliveredTo,
    pub(super) batch: Option<BatchPart>,
    pub(super) _share_of_disk: Share,
}

/// What is different for a run of a batch.
pub(super) struct BatchPart {
    pub in_log: InBatch,
    /// They deliver into the folder that is named after the run's file.
    pub folders: Folders,
    /// For its result, most of which the model is never told.
    pub placeholders: Arc<Placeholders>,
    /// The one parameter that differs from run to run.
    pub own_parameter: String,
    /// The run whose record has the long values that all of them share.
    pub first_recorded: Arc<OnceLock<RunId>>,
}

/// The value of an `output` parameter.
pub(super) struct NamedOutput<'a> {
    pub argument: &'a str,
    pub name: &'a str,
    /// Where the script is told to write it, below the script's folder.
    pub folder: PathBuf,
}

impl PreparedRun {
    /// Where the script starts, below its own folder.
    pub(super) fn current_folder(&self) -> PathBuf {
        match (&self.inputs.layout.start, &self.approved.script().command_line) {
            (Some(start), _) => Path::new(run_folder::INPUTS).join(start),
            (None, Some(_)) => run_folder::HERE.into(),
            (None, None) => PathBuf::new(),
        }
    }

    /// Whether the file at `source`, below the run folder, is a copy that the script left as it was given.
    pub(super) fn is_untouched_copy(&self, source: &Path, now: &Stamp) -> bool {
        let path = self.folder.private().join(source);
        path.strip_prefix(self.folder.inputs()).is_ok_and(|place| self.inputs.is_unchanged(place, &path, now))
    }

    /// A trial gets none: any folder can take an installed skill's name.
    pub(super) fn has_state(&self) -> bool {
        self.approved.script().state && !self.approved.is_trial()
    }

    pub(super) fn named_outputs(&self) -> Vec<NamedOutput<'_>> {
        let declared = &self.approved.script().parameters.properties;
        let folder_for = |name: &str| match &self.inputs.layout.start {
            Some(_) if *self.approved.script().start_in() == StartIn::Skill => run_folder::OUTPUTS.into(),
            // An output that replaced one of the copies would count as an edit of the user's file. One that the
            // script's own programs load would let the model write code for them.
            Some(start) if !self.inputs.was_given(&start.join(name)) && !names::is_loaded_by_programs(name) => {
                self.current_folder()
            }
            _ => run_folder::OUTPUTS.into(),
        };
        let given = self.arguments.parameters().iter().filter(|(argument, _)| declared[*argument].kind == Type::Output);
        let names = given.filter_map(|(argument, value)| Some((argument, value.as_str()?)));
        names.map(|(argument, name)| NamedOutput { argument, name, folder: folder_for(name) }).collect()
    }

    pub fn id(&self) -> &RunId {
        self.folder.id()
    }

    pub fn is_in_a_batch(&self) -> bool {
        self.batch.is_some()
    }

    pub fn approved(&self) -> &ApprovedScript {
        &self.approved
    }

    /// A draft is text that nobody has reviewed, so no approval waives the question about it.
    pub fn needs_confirmation(&self) -> bool {
        self.approved.needs_confirmation() || self.inputs.named.iter().any(|input| input.draft.is_some())
    }

    pub fn question(&self) -> Question {
        Question::about_run(&self.approved, &self.arguments, &self.inputs.named, None, &self.destination)
    }

    pub(super) fn log_entry(&self, outcome: Outcome, outputs: Vec<LoggedFile>) -> Entry {
        let snapshot = self.approved.snapshot();
        let action = if self.approved.is_trial() { Action::Try } else { Action::Run };
        let inputs = self.inputs.named.iter().map(Input::for_the_log).collect();
        let (id, placeholders) = (self.id().clone(), self.secrets.len());
        let settings = self.arguments.settings().names().cloned().collect();
        let destination = Some(self.delivered_to.clone());
        Entry {
            attribution: self.attribution.clone(),
            scripts: vec![self.approved.script().name.clone()],
            via: Some(self.via),
            batch: self.batch.as_ref().map(|part| part.in_log.clone()),
            run: Some(log::Run { id, outcome, inputs, outputs, placeholders, settings, destination }),
            ..Entry::about(action, snapshot.name(), Some(snapshot.digest()))
        }
    }
}
