//! Pins the packages that a skill's scripts need, with uv.

use serde::Deserialize;

use crate::environment::{Interpreter, Progress};
use crate::error::{Error, Kind, Result};
use crate::runtime::python::discovery;
use crate::runtime::python::locking::Locker;
use crate::skill::LockFile;
use crate::skill::manifest::PythonRequirement;
use crate::store::Home;
use crate::text;

#[derive(Clone, Deserialize)]
pub struct Wanted {
    pub requirement: String,
    /// Where the skill says or suggests that it needs this.
    pub origin: String,
    /// Its name comes from an import, and may belong to a stranger's package.
    pub guessed: bool,
}

pub struct Locked {
    pub text: String,
    /// What could not be pinned, and why. The scripts that do not need it still run.
    pub left_out: Vec<(Wanted, Error)>,
}

/// A lock starts at the manifest's lowest Python, for which a package may have no version. So a draft asks for the
/// installed one at least.
pub fn python_for_lock(needed: PythonRequirement) -> PythonRequirement {
    let Some(Interpreter { version: [major, minor, _], .. }) = discovery::find(&needed) else { return needed };
    let canonical = needed.canonical();
    let others = canonical.split(',').filter(|part| !part.starts_with(">=") || part.matches('.').count() > 1);
    let floor = format!(">={major}.{minor}");
    [floor.as_str()].into_iter().chain(others).collect::<Vec<_>>().join(",").parse().unwrap_or(needed)
}

pub fn lock(home: &Home, python: &PythonRequirement, wanted: &[Wanted], progress: Progress) -> Result<Locked> {
    if wanted.is_empty() {
        return Ok(Locked { text: "# No packages.\n".to_owned(), left_out: Vec::new() });
    }
    let locker = Locker::new(home, python)?;
    let resolve = |wanted: &[Wanted]| {
        let wishes = wanted.iter().map(|package| package.requirement.parse()).collect::<Result<Vec<_>>>()?;
        locker.lock(&wishes, &LockFile::default())
    };
    let (text, left_out) = lock_what_can_be(wanted, resolve, progress)?;
    let guesses = wanted.iter().filter(|package| package.guessed);
    let marks =
        guesses.map(|package| text::line(&format!("# guess: {}, as {}", package.requirement, package.origin)) + "\n");
    Ok(Locked { text: marks.chain([text]).collect(), left_out })
}

/// Resolves all the packages, or else as many as go together. Gives each of the others with its error.
pub(super) fn lock_what_can_be<Lock>(
    wanted: &[Wanted],
    resolve: impl Fn(&[Wanted]) -> Result<Lock>,
    progress: Progress,
) -> Result<(Lock, Vec<(Wanted, Error)>)> {
    progress(&format!("Locking {}", text::count(wanted.len(), "package")));
    match resolve(wanted) {
        Err(error) if error.kind() == Kind::BadInput => {}
        other => return Ok((other?, Vec::new())),
    }
    let (mut kept, mut left_out) = (Vec::new(), Vec::new());
    for package in wanted {
        progress(&format!("Trying {}", text::line(&package.requirement)));
        kept.push(package.clone());
        match resolve(&kept) {
            Err(error) if error.kind() == Kind::BadInput => left_out.extend(kept.pop().zip(Some(error))),
            other => drop(other?),
        }
    }
    Ok((resolve(&kept)?, left_out))
}
