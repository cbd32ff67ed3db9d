//! Cleans up after processes that were killed in the middle of a run.

use super::publishing;
use super::run_folder::Abandoned;
use crate::error::Result;
use crate::store::Home;

/// Deletes the run folders of dead processes, and settles the deliveries that they left.
pub fn sweep(home: &Home) -> Result<()> {
    let mut outcome = Ok(());
    for folder in Abandoned::all(home)? {
        let folder = folder?;
        let settled = publishing::settle(home, folder.path());
        let removed = folder.remove().map_err(Into::into);
        // One folder that cannot be deleted must not keep the others, so only the first failure is noted.
        outcome = outcome.and(removed).and(settled);
    }
    outcome
}
