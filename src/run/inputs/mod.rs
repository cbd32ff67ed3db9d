//! Copies a call's files and folders into its run folder.
//!
//! Invariant: the copies are of one moment. If anything is saved while they are made, they are made again.

mod allowance;
mod contents;
mod copier;
mod copies;
mod decoding;
mod hashing;
mod layout;
mod office;
mod plan;
mod saving;
mod searching;
mod words;

use std::path::Path;
use std::time::{Duration, Instant};

pub use allowance::{Allowance, Share};
pub use contents::Sources;
use contents::refuse;
pub use copies::{Input, Inputs, digest_of};
pub use hashing::{hash_all_but, hash_file};
use plan::{Planned, plan};
pub use saving::QUIET;
use tokio_util::sync::CancellationToken;
pub use words::with_names_resolved;

use crate::approval::ApprovedScript;
use crate::error::{Error, Result};
use crate::skill::manifest::Arguments;
use crate::store::folder;

const PATIENCE: Duration = saving::QUIET_WHILE_OPEN.saturating_add(Duration::from_secs(1));
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(25);

/// `reserve` is given the size of all the inputs before any is copied, and may refuse it.
pub fn copy(
    approved: &ApprovedScript,
    arguments: &Arguments,
    sources: &Sources,
    target: &Path,
    reserve: impl Fn(u64) -> Result<Share>,
    cancel: &CancellationToken,
) -> Result<(Inputs, Share)> {
    let (began, script) = (Instant::now(), approved.script());
    loop {
        let first_plan = plan(script, arguments, sources)?;
        let before = &first_plan.inputs;
        let share = reserve(before.iter().map(Planned::bytes).sum())?;
        let is_being_saved =
            |input: &&Planned| input.files().iter().any(|(path, stamp)| saving::is_being_saved(path, stamp));
        let unsettled = if let Some(input) = before.iter().find(is_being_saved) {
            input
        } else {
            let copied = copier::copy(approved, &first_plan, arguments.encoding(), sources.folders, target, cancel);
            // A program that saves under another name and then renames can make the second look fail.
            let after = plan(script, arguments, sources).unwrap_or_default().inputs;
            match before.iter().enumerate().find(|(index, input)| after.get(*index) != Some(input)) {
                None => return Ok((copied?, share)),
                Some((_, changed)) => changed,
            }
        };
        folder::remove(target)?;
        if began.elapsed() > PATIENCE {
            return Err(refuse(&unsettled.written, "is being written to", "Call again when it is saved."));
        }
        if cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        std::thread::sleep(LOOK_AGAIN_AFTER);
    }
}
