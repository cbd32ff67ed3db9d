//! Pins the packages that a skill's scripts need, with uv.

use std::path::Path;

use pep508_rs::{Requirement, VerbatimUrl, VersionOrUrl};
use serde::Deserialize;

use crate::environment::{Interpreter, Progress};
use crate::error::{Error, Kind, Result};
use crate::runtime::python::discovery;
use crate::runtime::python::uv::Uv;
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

/// A lock holds from the Python that it was made for upward, so the manifest asks for that one at least.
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
    let uv = Uv::new(home, "the scripts need packages")?;
    let interpreter = discovery::find(python).ok_or_else(|| {
        Kind::NotReady
            .because(format!("packages are locked for an installed Python, and none matches {python}"))
            .hint("Install one, for example with `uv python install`.")
    })?;
    let temporary = tempfile::Builder::new().prefix("skillgate-lock-").tempdir()?;
    let folder = dunce::canonicalize(temporary.path())?;
    let resolve = |wanted: &[Wanted]| resolve(&uv, &folder, &interpreter, wanted);
    progress(&format!("Locking {}", text::count(wanted.len(), "package")));
    let mut left_out = Vec::new();
    let text = match resolve(wanted) {
        Err(error) if error.kind() == Kind::BadInput => {
            let mut kept = Vec::new();
            for package in wanted {
                progress(&format!("Trying {}", text::line(&package.requirement)));
                kept.push(package.clone());
                match resolve(&kept) {
                    Err(error) if error.kind() == Kind::BadInput => left_out.extend(kept.pop().zip(Some(error))),
                    other => drop(other?),
                }
            }
            resolve(&kept)?
        }
        other => other?,
    };
    let guesses = wanted.iter().filter(|package| package.guessed);
    let marks =
        guesses.map(|package| text::line(&format!("# guess: {}, as {}", package.requirement, package.origin)) + "\n");
    Ok(Locked { text: marks.chain([text]).collect(), left_out })
}

fn resolve(uv: &Uv, folder: &Path, interpreter: &Interpreter, wanted: &[Wanted]) -> Result<String> {
    let mut lines = String::new();
    for Wanted { requirement, .. } in wanted {
        // uv would fetch and build a URL, and expand a variable.
        let parsed = (!requirement.contains(['$', '\n', '\r', '/', '\\'])).then(|| requirement.parse().ok()).flatten();
        match parsed {
            Some(Requirement::<VerbatimUrl> { version_or_url: Some(VersionOrUrl::Url(_)), .. }) | None => {
                return Err(Kind::BadInput.because("it is not a package from the index"));
            }
            Some(_) => lines.extend([requirement, "\n"]),
        }
    }
    uv.lock(folder, interpreter, &lines)
}
