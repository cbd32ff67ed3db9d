//! Turns one file of a confirmed batch into a confirmed run.

use std::sync::Arc;
use std::time::Duration;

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
use crate::store::log::{InBatch, RunId};
use crate::text;

/// Other calls give no signal when they free the disk that their copies took.
const TRY_AGAIN_AFTER: Duration = Duration::from_millis(100);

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
    ) -> Result<ConfirmedRun> {
        let Permit { terms, consent, run: id, shown, sha256, folder, in_log, .. } = permit;
        let sha256 = sha256?;
        let mut arguments = terms.arguments.as_written().clone();
        terms.open.fill(&mut arguments, &shown);
        let mut run = loop {
            let call =
                Call { id: id.clone(), via: terms.via, approved: approved.clone(), arguments: arguments.clone() };
            match self.prepare_named(call, cancel) {
                Err(error) if error.kind() == Kind::Busy && !cancel.is_cancelled() => {
                    std::thread::sleep(TRY_AGAIN_AFTER)
                }
                prepared => break prepared?,
            }
        };
        require_as_asked(&run, &terms, &sha256)?;
        run.batch = Some(BatchPart { in_log, folders: self.folders.delivering_into(&folder), placeholders });
        run.confirm(consent)
    }
}

fn require_as_asked(run: &PreparedRun, terms: &Terms, sha256: &Digest) -> Result<()> {
    if run.approved.snapshot().digest() != terms.approved.snapshot().digest()
        || run.arguments.settings().values() != terms.arguments.settings().values()
    {
        return Err(changed("the script or its settings"));
    }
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
