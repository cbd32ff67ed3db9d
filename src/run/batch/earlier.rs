//! Finds in the log which files the earlier batches of the same job have done, so that a batch can do the rest.

use std::collections::HashMap;

use crate::error::Result;
use crate::run::runner::Runner;
use crate::skill::Digest;
use crate::store::log::{self, Outcome, RunId};

pub struct Done {
    pub run: RunId,
    /// Of the file, as it was then.
    pub sha256: Digest,
    /// Where its outputs are, as a caller names that. `None` if it made none.
    pub folder: Option<String>,
}

impl Runner {
    /// The newest success for each file's name. One whose outputs are gone does not count.
    pub(super) fn done_earlier(&self, job: &Digest) -> Result<HashMap<String, Done>> {
        let mut done = HashMap::new();
        log::for_each_of_job(&self.home, job, |entry| {
            let (Some(batch), Some(run)) = (entry.batch, entry.run) else { return };
            let is_delivered = matches!(run.outcome, Outcome::Ok | Outcome::Interrupted)
                && run.outputs.iter().all(|file| self.folders.locate(&file.name, "").is_ok());
            if is_delivered && let Some(file) = run.inputs.into_iter().find(|input| input.name == batch.file) {
                let folder = (!run.outputs.is_empty()).then_some(batch.folder);
                done.insert(batch.file, Done { run: run.id, sha256: file.sha256, folder });
            }
        })?;
        Ok(done)
    }
}
