//! The last step: read what a finished script left, and hand its files to the user.
//!
//! Invariant: a run that failed, was cancelled or lost its approval delivers nothing. If the output folder cannot take
//! the files of one that succeeded, they are kept in the home.

use std::cell::RefCell;
use std::io;
use std::path::Path;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use serde_json::{Map, Value};

use super::execute::{Execution, FinishedRun, may_go_on};
use super::folders::Folders;
use super::masking::Masking;
use super::notices::{self, Handover};
use super::outputs::{Leftovers, Losses, Selection, Sorted};
use super::prepared::PreparedRun;
use super::publishing::{self, Journal, Receipt};
use super::renames::Renames;
use super::report::Report;
use super::runner::Runner;
use super::staging::{self, Staged};
use super::{embedded_paths, harvest, repeats, report};
use crate::error::{Error, Result};
use crate::mask::Placeholders;
use crate::sandbox::{Ending, Outcome};
use crate::skill::manifest::{StartIn, Stdout};
use crate::store::log::{self, LoggedFile};
use crate::store::{Lock, create_private_folder, folder};

const NAME_TAKEN_MEANWHILE: &str = "Another program took a file's name during the delivery, so the paths written \
    inside these files may lead to its files and not to this run's. Run the script again.";

/// What came of putting the delivered names into the files that quote them. Empty if none does.
#[derive(Default)]
struct Corrected {
    turn: Option<Lock>,
    forecast: Option<Journal>,
    warning: Option<String>,
}

/// A run that is over. Dropping it deletes its run folder.
pub struct DeliveredRun {
    pub(super) run: PreparedRun,
    /// `None` if the script was never started.
    pub(super) outcome: Option<Outcome>,
    pub(super) delivery: Result<Delivery>,
    pub(super) losses: Losses,
    /// What this sandbox withholds from a script that was written for an ordinary machine. It may be why that failed.
    sandbox_shortfall: Option<&'static str>,
    renames: Renames,
    masking: RefCell<Masking>,
    placeholders: Arc<Placeholders>,
}

/// The facts about a run that succeeded, from which `session` words its result.
pub struct Delivery {
    pub report: Report,
    /// Under the names by which a caller can pass them on.
    pub files: Vec<LoggedFile>,
    /// What could make someone miss a file, or use the wrong one. The names in these are masked already.
    pub file_warnings: Vec<String>,
}

impl DeliveredRun {
    pub fn run(&self) -> &PreparedRun {
        &self.run
    }

    pub fn delivery(&self) -> &Result<Delivery> {
        &self.delivery
    }

    /// Those with which its result is masked.
    pub fn placeholders(&self) -> &Placeholders {
        &self.placeholders
    }

    /// From the names that the script knows to those that the caller does.
    pub fn renames(&self) -> &Renames {
        &self.renames
    }

    /// Gives `work` the run's masking. It may be called twice, and only its last result counts.
    pub fn masked<T>(&self, work: impl Fn(&mut Masking) -> T) -> T {
        self.masking.borrow_mut().together(&self.run, work)
    }

    /// How what the script got differed from what the caller gave, which may also be why it failed.
    pub fn input_warnings(&self) -> impl Iterator<Item = String> {
        let caveats = self.run.approved.script().caveats.iter().cloned();
        self.run.arguments.warnings().chain(self.run.inputs.warnings()).chain(caveats)
    }

    /// What else may be why a script exited with a failure.
    pub fn hints_about_failure(&self) -> impl Iterator<Item = String> {
        let folder = match self.run.approved.script().start_in() {
            StartIn::Folder(argument) if self.run.inputs.named_by(argument).next().is_none() => Some(format!(
                "The script saw only the files that the call named. If it needs their neighbours, call again with `{argument}`."
            )),
            _ => None,
        };
        [self.run.inputs.hint_about_words(), folder, self.sandbox_shortfall.map(str::to_owned)].into_iter().flatten()
    }

    /// The metrics that the script printed beside its reason for failing.
    pub fn metrics_of_failure(&self) -> Map<String, Value> {
        let (stdout, _) = report::printed(&self.run.folder.stdout(), report::MAX_STDOUT).unwrap_or_default();
        report::metrics_of_failure(&stdout)
    }

    /// Under `stdout: masked`, the start of what the script printed, if it printed anything.
    pub fn printed_to_mask(&self) -> Option<String> {
        /// Enough to fill a summary with letters of any width.
        const MAX_BYTES: u64 = 16 << 10;
        if self.run.approved.script().stdout() != Stdout::Masked {
            return None;
        }
        let (start, left_out) = report::printed(&self.run.folder.stdout(), MAX_BYTES).ok()?;
        let without_colours = anstream::adapter::strip_str(&String::from_utf8_lossy(&start)).to_string();
        let printed = without_colours.trim();
        (!printed.is_empty()).then(|| format!("{printed}{}", if left_out > 0 { "…" } else { "" }))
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
        let (mut losses, mut renames) = (Losses::default(), Renames::default());
        let folders = self.folders_of(&run);
        let (placeholders, output_folder) = match &run.batch {
            // The folder is named after a file, and what is masked of that name must not become a word of ours.
            Some(part) => {
                (part.placeholders.clone(), Placeholders::blank(&self.shown_names().name(&part.in_log.folder)))
            }
            None => (self.placeholders.clone(), folders.name_of_output("")),
        };
        let mut masking = Masking::of(&run, &self.vocabularies, placeholders.clone(), output_folder);
        let (delivery, outcome) = match execution {
            Err(error) => (Err(error), None),
            Ok(execution) => {
                let leftovers = Leftovers::of(&run, &execution.outcome.stderr);
                let delivery = match self.hand_over(&run, &execution, &leftovers, cancel, &mut renames, &mut masking) {
                    Ok((delivery, lost)) => {
                        losses = lost;
                        Ok(delivery)
                    }
                    Err(error) => {
                        losses = leftovers.map(|leftovers| leftovers.all_lost(&run)).unwrap_or_default();
                        Err(error)
                    }
                };
                (delivery, Some(execution.outcome))
            }
        };
        notices::add_run_folder_paths(&run, folders, &self.home, &mut renames);
        let script = run.approved.script();
        let expects_ordinary_machine =
            outcome.is_some() && (script.command_line.is_some() || !script.programs.is_empty());
        let sandbox_shortfall = expects_ordinary_machine.then(|| self.sandbox().ok()?.shortfall()).flatten();
        DeliveredRun {
            run,
            outcome,
            delivery,
            losses,
            sandbox_shortfall,
            renames,
            masking: RefCell::new(masking),
            placeholders,
        }
    }

    fn folders_of<'a>(&'a self, run: &'a PreparedRun) -> &'a Folders {
        run.batch.as_ref().map_or(&self.folders, |part| &part.folders)
    }

    fn hand_over(
        &self,
        run: &PreparedRun,
        execution: &Execution,
        leftovers: &Result<Leftovers>,
        cancel: &CancellationToken,
        renames: &mut Renames,
        masking: &mut Masking,
    ) -> Result<(Delivery, Losses)> {
        may_go_on(&execution.watch, cancel)?;
        let (report, Sorted { mut selection, losses }) = harvest::harvest(run, &execution.outcome, leftovers)?;
        let corrected = self.correct_paths(run, &mut selection);
        let keep_state = || {
            execution
                .state
                .as_ref()
                .map_or(Ok(()), |state| state.keep(&run.folder, run.approved.script().limits.disk_mb))
        };
        // Whoever takes the kept files must find the state that goes with them, such as the next invoice's number.
        let keep = |error| match keep_state() {
            Ok(()) => self.keep_in_home(run, &selection, error),
            Err(lost_state) => lost_state,
        };
        let Corrected { turn, forecast, warning: mut paths_warning } = corrected.map_err(|error| keep(error.into()))?;
        masking.reveal(&report.metrics);
        let mut shown_names = self.shown_names();
        shown_names.note(run, &selection, None, masking).map_err(|error| keep(error.into()))?;
        let staged = if selection.outputs.is_empty() { None } else { Some(self.stage(run, &selection).map_err(keep)?) };
        // This looks at every input file, so it is done before other deliveries have to wait for this one.
        let staleness_warning = run.inputs.staleness_warning();

        let _turn = turn.map_or_else(|| publishing::take_turn(&self.home), Ok).map_err(|error| keep(error.into()))?;
        // Copying large files takes long enough for a revocation to arrive.
        if staged.is_some() {
            may_go_on(&execution.watch, cancel)?;
        }
        keep_state()?;
        let fingerprint = repeats::fingerprint(run);
        // A trial is warned of an earlier run, but does not count as one: its author will go on to the real run.
        let to_remember = (!run.approved.is_trial()).then(|| fingerprint.clone());
        let (mut files, mut file_warnings) = (Vec::new(), Vec::new());
        if let Some((_staged, mut journal, listed)) = staged {
            let entry = run.log_entry(log::Outcome::Interrupted, listed.clone());
            let folders = self.folders_of(run);
            let destination = folders.destination();
            journal
                .publish(run.folder.private(), Receipt { fingerprint: to_remember.clone(), entry })
                .map_err(|error| destination.undeliverable(&error))
                // A folder that is renamed at this very moment takes the staged files along, and leaves none to move.
                .and_then(|()| destination.check())
                .map_err(keep)?;
            let has_moved = |forecast: Journal| {
                listed.iter().any(|file| forecast.final_name(&file.name) != journal.final_name(&file.name))
            };
            if forecast.is_some_and(has_moved) {
                paths_warning = Some(NAME_TAKEN_MEANWHILE.to_owned());
            }
            // If this fails, the names are still found by the notes on them as they were staged.
            let _ = shown_names.note(run, &selection, Some(&journal), masking);
            let handover = Handover { selection: &selection, journal: &journal, folders };
            files = listed.into_iter().map(|file| LoggedFile { name: handover.name_of(&file.name), ..file }).collect();
            file_warnings = handover.warnings(run, masking);
            handover.add_renames(run, renames);
        }
        if let Some(lost) = losses.warning(&run.approved.script().outputs) {
            // A loss and a taken name are both promised the first warning.
            match file_warnings.first_mut() {
                Some(first) => *first = format!("{lost} {first}"),
                None => file_warnings.push(lost),
            }
        }
        file_warnings.extend(staleness_warning.into_iter().chain(paths_warning));
        let destination = self.folders.output();
        file_warnings.extend(repeats::warning(&self.home, &fingerprint, destination, run.has_state(), |name| {
            shown_names.name(name)
        }));
        let names = self.in_shown_order(files.iter().map(|file| file.name.clone()).collect());
        if let Some(fingerprint) = &to_remember
            && let Err(error) = repeats::remember(&self.home, fingerprint, run.id(), destination, &names)
        {
            file_warnings.push(format!("A repeat of this run will not be noticed: {}.", error.kind()));
        }
        Ok((Delivery { report, files, file_warnings }, losses))
    }

    /// A file can hold the names of the others only if no other delivery takes them meanwhile. So this then takes the turn.
    fn correct_paths(&self, run: &PreparedRun, selection: &mut Selection) -> io::Result<Corrected> {
        let found = embedded_paths::find(run, selection, &self.home)?;
        if found.is_empty() {
            return Ok(Corrected::default());
        }
        let turn = publishing::take_turn(&self.home)?;
        let staging = Staged::at(self.folders_of(run).destination().path(), &run.folder).path().to_owned();
        let names = Journal::forecast(staging, run.approved.script().name.as_str(), selection);
        let warning = embedded_paths::replace(run, selection, &found, &names, self.folders_of(run), &self.home)?;
        Ok(Corrected { turn: Some(turn), forecast: Some(names), warning })
    }

    fn stage(&self, run: &PreparedRun, selection: &Selection) -> Result<(Staged, Journal, Vec<LoggedFile>)> {
        let destination = self.folders_of(run).destination();
        let opened = destination.open()?;
        let staged = Staged::at(destination.path(), &run.folder);
        let folder_name = run.approved.script().name.as_str();
        let journal =
            Journal::begin(run.folder.private(), staged.path().to_owned(), folder_name, &selection.independent)?;
        let listed = staged.fill(&opened, selection, &run.folder).map_err(|error| destination.undeliverable(&error))?;
        Ok((staged, journal, listed))
    }

    /// Adds to the error where a person finds the files.
    fn keep_in_home(&self, run: &PreparedRun, selection: &Selection, error: Error) -> Error {
        let (all, id) = (self.home.kept_results_folder(), Path::new(run.id().as_str()));
        let kept = create_private_folder(&all)
            .and_then(|()| folder::open(&all))
            .and_then(|opened| staging::copy_into(&opened, id, selection, &run.folder));
        if kept.is_err() {
            let _ = folder::remove(&all.join(id));
            return error;
        }
        let next_step = error.next_step().unwrap_or_default().to_owned();
        error.hint(format!("The script succeeded, and its files are kept in {}. {next_step}", all.join(id).display()))
    }
}
