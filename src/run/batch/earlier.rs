//! Finds in the log which files the earlier batches of the same job have done, so that a batch can do the rest.
//!
//! Invariant: a file counts as done only if it and all its outputs have the bytes that the log says.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::approval::ApprovedScript;
use crate::error::Result;
use crate::run::delivered::digest_of_folder;
use crate::run::folders::OUT;
use crate::run::inputs::digest_of;
use crate::run::patterns::Match;
use crate::run::runner::Runner;
use crate::skill::Digest;
use crate::store::log::{self, Action, LoggedFile, Outcome, Position, RunId};

pub struct Done {
    pub run: RunId,
    /// Of the file, as it was then.
    pub sha256: Digest,
    /// Where its outputs are, as a caller names that. `None` if it made none.
    pub folder: Option<String>,
    pub outputs: Vec<LoggedFile>,
}

impl Runner {
    /// The successes of the job on these files, oldest first, by each file's path.
    pub(super) fn earlier_successes(
        &self,
        job: &Digest,
        approved: &ApprovedScript,
        files: &[Match],
    ) -> Result<HashMap<PathBuf, Vec<Done>>> {
        let reset_at = self.last_reset_of_state(approved)?;
        // Looking for a file that is gone reads its whole folder, so only the likely names are looked for.
        let own_name =
            |name: &str| Path::new(name.strip_prefix(OUT).unwrap_or(name)).file_name().map(ToOwned::to_owned);
        let own_names: HashSet<_> = files
            .iter()
            .flat_map(|file| [own_name(&file.name), file.path.file_name().map(ToOwned::to_owned)])
            .collect();
        let mut successes: HashMap<_, Vec<_>> = HashMap::new();
        log::for_each_of_job(&self.home, job, |entry| {
            let (Some(batch), Some(run)) = (entry.batch, entry.run) else { return };
            if matches!(run.outcome, Outcome::Ok | Outcome::Interrupted)
                && reset_at.is_none_or(|reset_at| entry.at > reset_at)
                && own_names.contains(&own_name(&batch.file))
                && let Some(file) = run.inputs.into_iter().find(|input| input.name == batch.file)
                && let Ok(found) = self.folders.locate(&batch.file, "")
            {
                let folder = (!run.outputs.is_empty()).then_some(batch.folder);
                let done = Done { run: run.id, sha256: file.sha256, folder, outputs: run.outputs };
                successes.entry(found.path()).or_default().push(done);
            }
        })?;
        Ok(successes)
    }

    /// What a script with state did before then is no longer in its state.
    fn last_reset_of_state(&self, approved: &ApprovedScript) -> Result<Option<Timestamp>> {
        if !approved.script().state {
            return Ok(None);
        }
        let acts = log::acts_on(&self.home, approved.snapshot().name(), Position::default())?;
        Ok(acts.iter().rfind(|act| act.action == Action::Reset).map(|act| act.at))
    }

    /// The names alone prove nothing: once a folder of results is deleted, another job's batch takes its name.
    pub(super) fn has_its_outputs(&self, done: &Done) -> bool {
        done.outputs.iter().all(|output| {
            let Ok(path) = self.folders.locate(&output.name, "").map(|found| found.path()) else { return false };
            let digest =
                if path.is_file() { digest_of(&path) } else { digest_of_folder(&path, |_, file| digest_of(file)) };
            digest.is_ok_and(|digest| digest == output.sha256)
        })
    }
}
