//! A batch that is under way: its report, and its entries in the log.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::coverage::{self, Covering, IN_EACH_FOLDER};
use super::folder::ResultsFolder;
use super::permit::{Permit, changed, require_unchanged};
use super::prepare::{ConfirmedBatch, MatchedFile, PreparedBatch, Terms};
use super::progress_report::{Details, ProgressReport, Row, Standing};
use crate::approval::{ApprovalWatch, ApprovedScript};
use crate::error::Result;
use crate::run::confirm::Consent;
use crate::run::destination::Destination;
use crate::run::inputs::Input;
use crate::run::record::Told;
use crate::run::runner::Runner;
use crate::run::settings::settings_of;
use crate::run::shown_names::ShownNames;
use crate::store::log::{
    self, Action, DeliveredTo, Entry, InBatch, LoggedFile, Outcome, OutputState, RunDetails, RunId,
};
use crate::store::{Home, Lock};
use crate::text;

pub struct Batch {
    terms: Arc<Terms>,
    consent: Consent,
    began: Instant,
    /// Notices a revocation between two runs, even one that was taken back.
    watch: Mutex<ApprovalWatch>,
    report: Mutex<ProgressReport>,
    destination: Destination,
    delivered_to: DeliveredTo,
    /// The folder for each row's outputs.
    folders: Vec<PathBuf>,
    inputs: Vec<LoggedFile>,
    /// The folder of results, as a caller names it.
    pub folder: String,
    /// How many files earlier batches have done, and where their results are.
    pub done_earlier: usize,
    earlier_results: Option<Vec<Covering>>,
    report_name: String,
    _lock: Option<Lock>,
    pub warnings: Vec<String>,
}

impl Runner {
    /// Uses the confirmation up, and gives a permit for each file, in name order.
    pub fn begin(&self, ConfirmedBatch { batch, consent }: ConfirmedBatch) -> Result<(Batch, Vec<Permit>)> {
        let PreparedBatch { terms, files, warnings, .. } = batch;
        let watch = ApprovalWatch::start(&self.home, &terms.approved)?;
        require_unchanged(&terms, &terms.approved, &settings_of(&self.home, &terms.approved)?)?;
        let earlier_results = coverage::covering(&self.folders, files.iter().flat_map(|file| &file.done_earlier));
        let ResultsFolder { name: own_name, report_name, lock } =
            self.folder_for_results(&terms.approved.script().name, earlier_results.as_deref(), &files)?;
        let (terms, path) = (Arc::new(terms), self.folders.output().join(&own_name));

        let inputs = files.iter().filter(|file| file.done_earlier.is_none()).filter_map(MatchedFile::for_the_log);
        let inputs = inputs.chain(terms.others.iter().map(Input::for_the_log)).collect();
        let folders = files.iter().map(|file| path.join(&file.folder.text)).collect();
        let (mut rows, mut permits, mut shown_names) = (Vec::new(), Vec::new(), self.shown_names());
        let first_recorded = Arc::default();
        for (row, MatchedFile { shown, name, hashed, folder, done_earlier }) in files.into_iter().enumerate() {
            if let Some(done) = done_earlier {
                rows.push(Row::new(name, Standing::Earlier, done.folder.unwrap_or_default(), done.run));
                continue;
            }
            shown_names.note_folder_of_a_batch(&own_name, &folder)?;
            let (run, folder) = (RunId::random(), format!("{own_name}/{}", folder.text));
            let (id, job) = (terms.id.clone(), terms.job.clone());
            let in_log = InBatch { id, job, file: name.clone(), folder: self.folders.name_of_output(&folder) };
            rows.push(Row::new(name, Standing::NotRun, in_log.folder.clone(), run.clone()));
            let sha256 = hashed.map(|(sha256, _)| sha256);
            permits.push(Permit {
                terms: terms.clone(),
                consent,
                row,
                run,
                shown,
                sha256,
                folder,
                in_log,
                first_recorded: Arc::clone(&first_recorded),
            });
        }

        let done_earlier = rows.len() - permits.len();
        let report = ProgressReport::create(path.join(&report_name), rows, &self.home.scratch_folder()?)
            .map_err(|error| self.folders.destination().undeliverable(&error))?;
        let batch = Batch {
            terms,
            consent,
            began: Instant::now(),
            watch: Mutex::new(watch),
            report: Mutex::new(report),
            destination: Destination::at(&path),
            delivered_to: self.folders.delivering_into(&own_name).for_the_log(),
            folders,
            inputs,
            folder: self.folders.name_of_output(&own_name),
            done_earlier,
            earlier_results,
            report_name,
            _lock: lock,
            warnings,
        };
        // After a kill, this entry leads to the report.
        let note = format!("{} began, for {}: {}", batch.id(), text::count(permits.len(), "file"), batch.report_name());
        log::append(&self.home, &Entry { note: Some(note), ..batch.log_entry() })?;
        Ok((batch, permits))
    }
}

impl Batch {
    pub fn id(&self) -> &RunId {
        &self.terms.id
    }

    pub fn approved(&self) -> &ApprovedScript {
        &self.terms.approved
    }

    pub fn report_name(&self) -> String {
        format!("{}/{}", self.folder, self.report_name)
    }

    /// The patterns that match exactly the current results, of earlier batches too. `None` if no short list does.
    pub fn patterns_for_outputs(&self, has_own_outputs: bool, names: &ShownNames) -> Option<Vec<String>> {
        let own = has_own_outputs.then(|| (self.folder.clone(), IN_EACH_FOLDER));
        let earlier = self.earlier_results.as_ref()?;
        let all = earlier.iter().chain(own.iter().filter(|own| !earlier.contains(own)));
        Some(all.map(|(folder, below)| format!("{}/{below}", names.name(folder))).collect())
    }

    /// Refuses if no further run may start. `approved` is the script as it was admitted just now.
    pub fn may_go_on(&self, home: &Home, approved: &ApprovedScript) -> Result<()> {
        self.watch.lock().may_go_on()?;
        require_unchanged(&self.terms, approved, &settings_of(home, approved)?)?;
        if self.consent == Consent::NotAsked && approved.needs_confirmation() {
            return Err(changed("the script's approval"));
        }
        self.destination.check()
    }

    /// A report that cannot be written stops no run. That shows again when it is finished, and is told then.
    pub fn mark(&self, row: usize, standing: Standing, details: Option<&Details>) {
        if details.is_some_and(|details| !details.has_outputs) {
            // A delivery that failed may have left the folder, and only an empty one is removed.
            let _ = std::fs::remove_dir(&self.folders[row]);
        }
        let mut report = self.report.lock();
        let _ = report.mark(row, standing);
        if let Some(details) = details {
            let _ = report.add_details(row, details);
        }
    }

    pub fn finish_report(&self) -> io::Result<LoggedFile> {
        let (sha256, bytes) = self.report.lock().finish()?;
        Ok(LoggedFile::new(self.report_name(), sha256, bytes))
    }

    /// Logs the batch's end, under its own id and like a run, with the report as its output.
    pub fn record(&self, home: &Home, outcome: Outcome, report: Option<LoggedFile>, told: Told) -> io::Result<()> {
        let Terms { id, arguments, open, .. } = &*self.terms;
        let (inputs, outputs) = (self.inputs.clone(), report.into_iter().collect());
        let settings = arguments.settings().names().cloned().collect();
        let destination = Some(self.delivered_to.clone());
        let run = log::Run { id: id.clone(), outcome, inputs, outputs, placeholders: 0, settings, destination };
        let (mut parameters, mut as_written) = (arguments.values(), arguments.values_as_written());
        as_written.shift_remove(&open.name);
        parameters.shift_remove(&open.name);
        let details = RunDetails {
            entry: Entry { run: Some(run), ..self.log_entry() },
            parameters,
            answer: told.answer,
            original: told.original,
            masked: told.masked,
            drafts: [].into(),
            exit_code: None,
            milliseconds: self.began.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
            hosts: Vec::new(),
            undelivered: Vec::new(),
            stdout: String::new(),
            stderr: String::new(),
            output: OutputState::Kept,
            record_edited: false,
        };
        log::record_run(home, id, details, as_written)
    }

    fn log_entry(&self) -> Entry {
        let (snapshot, script) = (self.approved().snapshot(), self.approved().script());
        let entry = Entry::about(Action::Batch, snapshot.name(), Some(snapshot.digest()));
        Entry {
            scripts: vec![script.name.clone()],
            via: Some(self.terms.via),
            attribution: self.terms.attribution.clone(),
            ..entry
        }
    }
}
