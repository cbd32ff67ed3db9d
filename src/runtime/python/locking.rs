//! Pins packages with their hashes, for every Python that a manifest allows and every system.
//!
//! Invariant: a lock starts at the manifest's lowest Python, whichever are installed here, and holds no index's address.

use std::path::PathBuf;

use tempfile::TempDir;

use super::discovery;
use super::uv::Uv;
use crate::environment::Interpreter;
use crate::error::{Kind, Result};
use crate::skill::LockFile;
use crate::skill::manifest::{PythonRequirement, python_version_text};
use crate::skill::package_list::Wish;
use crate::store::Home;

pub struct Locker {
    uv: Uv,
    /// uv needs one to start. Its version does not change the lock.
    interpreter: Interpreter,
    lowest_python: [u64; 3],
    folder: PathBuf,
    _temporary: TempDir,
}

impl Locker {
    pub fn new(home: &Home, python: &PythonRequirement) -> Result<Self> {
        let lowest_python = python.lowest().ok_or_else(|| {
            Kind::BadInput
                .because(format!("skillgate can run no Python that matches {python}"))
                .hint("Correct `python` in the manifest.")
        })?;
        let uv = Uv::new(home, "the scripts need packages")?;
        let interpreter = discovery::find(python).or_else(|| discovery::installed().next()).ok_or_else(|| {
            Kind::NotReady
                .because("locking packages needs a Python, and none is installed")
                .hint("Install one, for example with `uv python install`.")
        })?;
        let temporary = tempfile::Builder::new().prefix("skillgate-lock-").tempdir()?;
        let folder = dunce::canonicalize(temporary.path())?;
        Ok(Self { uv, interpreter, lowest_python, folder, _temporary: temporary })
    }

    /// Such as 3.9.
    pub fn lowest_python(&self) -> String {
        python_version_text(self.lowest_python)
    }

    /// The text of the lock file. The versions in `earlier` stay where they still fit. Fails as `bad_input` if no
    /// versions with wheels do.
    pub fn lock(&self, wishes: &[Wish], earlier: &LockFile) -> Result<String> {
        let requirements: String = wishes.iter().flat_map(|wish| [wish.as_str(), "\n"]).collect();
        // Without their hashes, which uv would keep even if they are those of one system only.
        let preferred: String = earlier.packages().flat_map(|package| [package.requirement(), "\n"]).collect();
        let pins = self.uv.lock(&self.folder, &self.interpreter, &self.lowest_python(), &requirements, &preferred)?;
        let mut problems = Vec::new();
        LockFile::parse("uv's lock", pins.as_bytes(), &mut problems);
        if !problems.is_empty() {
            return Err(Kind::NotReady
                .because("the index did not give a SHA-256 hash for every package")
                .hint("Set UV_DEFAULT_INDEX to one that does."));
        }
        Ok(LockFile::header(self.lowest_python) + &pins)
    }
}
