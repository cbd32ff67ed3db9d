//! Finishes the copy of its skill in which a script with `start_in: skill` starts.
//!
//! Invariant: the script can add files only at the top, so no name that the model chooses replaces a file of the skill.

use std::io;
use std::path::Path;

use super::prepared::PreparedRun;
use crate::skill::manifest::StartIn;

/// Repeats the runtimes' links to their packages, and closes the folders.
#[cfg(unix)]
pub fn finish(run: &PreparedRun) -> io::Result<()> {
    use cap_std::fs::{Permissions, PermissionsExt};

    use crate::store::folder;
    let Some(start) = start_of(run) else { return Ok(()) };
    // A waiting interpreter is at work in this folder, so no link is followed out of it.
    let (work, approved) = (folder::open(&run.folder.work())?, run.folder.skill());
    for (link, target) in folder::links_in(&approved)? {
        work.symlink_contents(target, run.current_folder().join(link.strip_prefix(&approved).unwrap_or(&link)))?;
    }
    let folders = run.inputs.places().filter(|place| run.inputs.first_file(place).is_none());
    for below in folders.filter_map(|place| place.strip_prefix(start).ok()).filter(|below| *below != Path::new("")) {
        work.set_permissions(run.current_folder().join(below), Permissions::from_mode(0o500))?;
    }
    Ok(())
}

#[cfg(windows)]
#[expect(clippy::unnecessary_wraps, reason = "it has one type on every system")]
pub fn finish(_: &PreparedRun) -> io::Result<()> {
    Ok(())
}

/// Whether [`finish`] put a link at this place below the script's folder.
pub fn is_our_link(run: &PreparedRun, place: &Path) -> bool {
    let below = start_of(run).and_then(|_| place.strip_prefix(run.current_folder()).ok());
    below.is_some_and(|below| run.folder.skill().join(below).is_symlink())
}

fn start_of(run: &PreparedRun) -> Option<&Path> {
    run.inputs.layout.start.as_deref().filter(|_| *run.approved.script().start_in() == StartIn::Skill)
}
