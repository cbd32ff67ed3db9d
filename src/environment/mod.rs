//! Python environments, shared by the skills that ask for the same Python and packages.
//!
//! Invariant: an environment is ready only once its state file says so, and that file is written last.
//! A builder holds its lock exclusively and each run holds it shared, so nothing changes under a run.

mod build;
mod interpreter;
pub mod uv;
mod venv;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use build::Progress;
pub use interpreter::Interpreter;
use serde::{Deserialize, Serialize};
pub use venv::PRELOAD;

use crate::error::{Kind, Result};
use crate::skill::manifest::PythonRequirement;
use crate::skill::{Digest, LockFile, SkillName};
use crate::store::{Home, Lock, Snapshot, names_in, read_json};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Missing,
    Building,
    Ready(Interpreter),
    Failed(String),
}

impl State {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Building => "building",
            Self::Ready(_) => "ready",
            Self::Failed(_) => "failed",
        }
    }
}

/// The environment that one skill asks for, whether or not it exists.
pub struct Environment<'a> {
    home: &'a Home,
    skill: &'a SkillName,
    python: &'a PythonRequirement,
    lock_file: &'a LockFile,
    folder: PathBuf,
}

/// Proof that an environment is ready, and stays as it is while this lives.
pub struct Lease {
    root: PathBuf,
    interpreter: Interpreter,
    /// Tells this build from the next.
    pub built_at: SystemTime,
    _lock: Lock,
}

impl Lease {
    pub fn python(&self) -> PathBuf {
        venv::python(&self.root)
    }

    pub fn programs(&self) -> PathBuf {
        venv::programs(&self.root)
    }

    pub fn readable(&self) -> Vec<PathBuf> {
        [vec![self.root.clone()], self.interpreter.readable()].concat()
    }
}

impl<'a> Environment<'a> {
    /// `None` for a skill that needs no Python.
    pub fn of(home: &'a Home, snapshot: &'a Snapshot) -> Option<Self> {
        let python = snapshot.skill().manifest.python.as_ref()?;
        let lock_file = &snapshot.skill().lock_file;
        let key = Digest::of_parts([python.canonical().as_bytes(), lock_file.canonical().as_bytes()]);
        let folder = environments_folder(home).join(&key.as_str()[..32]);
        Some(Self { home, skill: snapshot.name(), python, lock_file, folder })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn lock_path(&self) -> PathBuf {
        self.folder.with_extension("lock")
    }

    fn state_path(&self) -> PathBuf {
        self.folder.with_extension("json")
    }

    fn root(&self) -> PathBuf {
        self.folder.join("venv")
    }

    pub fn state(&self) -> State {
        if Lock::is_held(&self.lock_path()).unwrap_or(false) { State::Building } else { self.recorded_state() }
    }

    fn recorded_state(&self) -> State {
        match read_json(&self.state_path(), "") {
            Ok(Some(State::Ready(interpreter))) if !self.root().exists() => {
                State::Failed(format!("its files for Python {} were deleted", interpreter.version_text()))
            }
            Ok(Some(State::Ready(interpreter)))
                if !venv::python(&self.root()).exists() || !interpreter.executable.exists() =>
            {
                State::Failed(format!("its Python, {}, is gone", interpreter.executable.display()))
            }
            Ok(state) => state.unwrap_or(State::Missing),
            Err(error) => State::Failed(error.cause().to_owned()),
        }
    }

    /// The interpreter, or why a script cannot run in this state.
    pub fn require_ready(&self, state: State) -> Result<Interpreter> {
        let skill = self.skill;
        let (why, hint) = match state {
            State::Ready(interpreter) => return Ok(interpreter),
            State::Missing => {
                ("is not built".to_owned(), format!("A person can build it with `skillgate rebuild {skill}`."))
            }
            State::Building => ("is being built".to_owned(), "Try again in a moment.".to_owned()),
            State::Failed(reason) => (
                format!("failed: {reason}"),
                format!("Once that is put right, a person can run `skillgate rebuild {skill}`."),
            ),
        };
        Err(Kind::NotReady.because(format!("the environment of {skill} {why}")).hint(hint))
    }

    pub fn lease(&self) -> Result<Lease> {
        let lock = Lock::try_shared(&self.lock_path())?;
        let interpreter = self.require_ready(if lock.is_some() { self.recorded_state() } else { State::Building })?;
        let lock = lock.ok_or_else(|| Kind::NotReady.because("the environment is being built"))?;
        Ok(Lease {
            root: self.root(),
            interpreter,
            built_at: fs_err::metadata(self.state_path())?.modified()?,
            _lock: lock,
        })
    }
}

pub fn environments_folder(home: &Home) -> PathBuf {
    home.root().join("environments")
}

/// The folder of every environment that has files or a state, needed or not.
pub fn all_folders(home: &Home) -> Result<BTreeSet<PathBuf>> {
    let paths = names_in(&environments_folder(home))?.into_iter().map(|name| environments_folder(home).join(name));
    Ok(paths
        .filter(|path| path.extension().is_none_or(|kind| kind == "json"))
        .map(|path| path.with_extension(""))
        .collect())
}
