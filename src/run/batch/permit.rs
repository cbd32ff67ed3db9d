//! Turns one file of a confirmed batch into a confirmed run.

use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;

use super::prepare::Terms;
use crate::approval::ApprovedScript;
use crate::error::{Error, Kind, Result};
use crate::mask::Placeholders;
use crate::run::confirm::{ConfirmedRun, Consent};
use crate::run::inputs::Input;
use crate::run::prepare::Call;
use crate::run::prepared::{BatchPart, PreparedRun};
use crate::run::runner::Runner;
use crate::skill::Digest;
use crate::skill::manifest::Settings;
use crate::store::log::{InBatch, RunId};
use crate::text;

const A_SETTING: &str = "a saved setting";

/// Why a file's run gave no result.
pub enum NoRun {
    /// The fault is this file's.
    Refused(Error),
    /// No further run can start either.
    Stopped(Error),
}

impl NoRun {
    /// An error stops the batch if the next run would fail in the same way, whatever its file.
    pub fn of(error: Error, cancel: &CancellationToken) -> Self {
        match error.kind() {
            Kind::NotApproved | Kind::Changed | Kind::NotReady | Kind::NotConfirmed => Self::Stopped(error),
            Kind::Refused | Kind::Busy if cancel.is_cancelled() => Self::Stopped(error),
            _ => Self::Refused(error),
        }
    }

    pub fn settings_changed() -> Self {
        Self::Stopped(changed(A_SETTING))
    }
}

pub enum Attempt {
    Ready(Box<ConfirmedRun>),
    /// The copies of other calls take the disk that this run's need. The permit is good for another attempt.
    NoRoomYet(Box<Permit>),
}

/// Proof that this file, with the bytes that were asked about, may have one run.
pub struct Permit {
    pub(super) terms: Arc<Terms>,
    pub(super) consent: Consent,
    pub(super) row: usize,
    pub(super) run: RunId,
    pub(super) shown: String,
    pub(super) sha256: Result<Digest>,
    /// For its outputs, below the output folder.
    pub(super) folder: String,
    pub(super) in_log: InBatch,
    pub(super) first_recorded: Arc<OnceLock<RunId>>,
}

impl Permit {
    /// Its place among the files, and in the report.
    pub fn row(&self) -> usize {
        self.row
    }

    /// The file's name as `list_files` gives it.
    pub fn shown(&self) -> &str {
        &self.shown
    }

    pub fn in_log(&self) -> &InBatch {
        &self.in_log
    }
}

impl Runner {
    /// `approved` is the script as it was admitted just now. The run's result is masked with `placeholders`.
    pub fn prepare_permitted(
        &self,
        permit: Permit,
        approved: &ApprovedScript,
        placeholders: Arc<Placeholders>,
        cancel: &CancellationToken,
    ) -> Result<Attempt, NoRun> {
        let sha256 = permit.sha256.clone().map_err(NoRun::Refused)?;
        let mut arguments = permit.terms.arguments.as_written().clone();
        permit.terms.open.fill(&mut arguments, &permit.shown);
        let call = Call { id: permit.run.clone(), via: permit.terms.via, approved: approved.clone(), arguments };
        let mut run = match self.prepare_in_batch(call, cancel) {
            Err(error) if error.kind() == Kind::Busy && !cancel.is_cancelled() => {
                return Ok(Attempt::NoRoomYet(Box::new(permit)));
            }
            prepared => prepared.map_err(|error| NoRun::of(error, cancel))?,
        };
        let Permit { terms, consent, folder, in_log, first_recorded, .. } = permit;
        require_unchanged(&terms, &run.approved, run.arguments.settings()).map_err(NoRun::Stopped)?;
        // The next file may well be as it was.
        require_same_inputs(&run, &terms, &sha256).map_err(NoRun::Refused)?;
        let folders = self.folders.delivering_into(&folder);
        run.delivered_to = folders.for_the_log();
        run.batch =
            Some(BatchPart { in_log, folders, placeholders, own_parameter: terms.open.name.clone(), first_recorded });
        Ok(Attempt::Ready(Box::new(run.confirm(consent, terms.attribution.clone()).map_err(NoRun::Stopped)?)))
    }
}

/// Refuses unless the code and the settings are those that were asked about.
pub(super) fn require_unchanged(terms: &Terms, approved: &ApprovedScript, settings: &Settings) -> Result<()> {
    if approved.snapshot().digest() != terms.approved.snapshot().digest() {
        return Err(changed("the skill"));
    }
    if settings.values() != terms.arguments.settings().values() {
        return Err(changed(A_SETTING));
    }
    Ok(())
}

fn require_same_inputs(run: &PreparedRun, terms: &Terms, sha256: &Digest) -> Result<()> {
    let is_same = |one: &Input, other: &Input| one.file.name == other.file.name && one.file.sha256 == other.file.sha256;
    let was_asked_about = |copy: &Input| {
        if copy.argument == terms.open.name {
            copy.file.sha256 == *sha256
        } else {
            terms.others.iter().any(|asked| is_same(asked, copy))
        }
    };
    let copies = &run.inputs.named;
    let missing = || terms.others.iter().find(|asked| !copies.iter().any(|copy| is_same(asked, copy)));
    match copies.iter().find(|copy| !was_asked_about(copy)).or_else(missing) {
        Some(input) => Err(changed(&text::quoted(input.file.callers_name()))),
        None => Ok(()),
    }
}

pub(super) fn changed(what: &str) -> Error {
    Kind::NotConfirmed
        .because(format!("{what} changed after the batch was confirmed"))
        .hint("A new batch runs with it as it is now.")
}
