//! Python environments, shared by the skills that ask for the same Python and packages.
//!
//! Invariant: an environment is ready only once its state file says so, and that file is written last.
//! A builder holds its lock exclusively and each run holds it shared, so nothing changes under a run.

mod interpreter;
mod venv;

use std::path::PathBuf;
use std::time::Duration;

pub use interpreter::Interpreter;
use serde::{Deserialize, Serialize};

use crate::error::{Kind, Result};
use crate::skill::manifest::PythonRequirement;
use crate::skill::{Digest, LockFile, SkillName};
use crate::store::{Durability, Home, Lock, Snapshot, folder, if_exists, read_json, write_json};
use crate::text;

const RETRY: Duration = Duration::from_millis(25);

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
    skill: &'a SkillName,
    python: &'a PythonRequirement,
    lock_file: &'a LockFile,
    folder: PathBuf,
}

/// Proof that an environment is ready, and stays as it is while this lives.
pub struct Lease {
    root: PathBuf,
    interpreter: Interpreter,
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
        [&self.root, &self.interpreter.executable].into_iter().chain(&self.interpreter.libraries).cloned().collect()
    }
}

impl<'a> Environment<'a> {
    /// `None` for a skill that needs no Python.
    pub fn of(home: &Home, snapshot: &'a Snapshot) -> Option<Self> {
        let python = snapshot.skill().manifest.python.as_ref()?;
        let lock_file = &snapshot.skill().lock_file;
        let key = Digest::of_parts([python.canonical().as_bytes(), lock_file.canonical().as_bytes()]);
        let folder = home.root().join("environments").join(&key.as_str()[..32]);
        Some(Self { skill: snapshot.name(), python, lock_file, folder })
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
            Ok(Some(State::Ready(interpreter))) if !venv::python(&self.root()).exists() => {
                State::Failed(format!("its Python, {}, is gone", interpreter.executable.display()))
            }
            Ok(state) => state.unwrap_or(State::Missing),
            Err(error) => State::Failed(error.cause().to_owned()),
        }
    }

    /// The interpreter, or why a script cannot run in this state.
    pub fn require_ready(&self, state: State) -> Result<Interpreter> {
        let skill = self.skill;
        let build = format!("A person can build it with `skillgate rebuild {skill}`.");
        let (why, hint) = match state {
            State::Ready(interpreter) => return Ok(interpreter),
            State::Missing => ("is not built".to_owned(), build),
            State::Building => ("is being built".to_owned(), "Try again in a moment.".to_owned()),
            State::Failed(reason) => (format!("failed: {reason}"), build),
        };
        Err(Kind::NotReady.because(format!("the environment of {skill} {why}")).hint(hint))
    }

    pub fn lease(&self) -> Result<Lease> {
        let lock = Lock::try_shared(&self.lock_path())?;
        let interpreter = self.require_ready(if lock.is_some() { self.recorded_state() } else { State::Building })?;
        let lock = lock.ok_or_else(|| Kind::NotReady.because("the environment is being built"))?;
        Ok(Lease { root: self.root(), interpreter, _lock: lock })
    }

    /// Builds the environment unless it is ready. If another process is building it, waits for that one.
    pub fn ensure(&self) -> Result<Interpreter> {
        let _lock = loop {
            if let State::Ready(interpreter) = self.state() {
                return Ok(interpreter);
            }
            if let Some(lock) = Lock::try_exclusive(&self.lock_path())? {
                break lock;
            }
            std::thread::sleep(RETRY);
        };
        match self.recorded_state() {
            State::Ready(interpreter) => Ok(interpreter),
            _ => self.build_locked(),
        }
    }

    fn build_locked(&self) -> Result<Interpreter> {
        if_exists(fs_err::remove_file(self.state_path()))?;
        folder::remove(&self.folder)?;
        let state = self.fill().map_or_else(|error| State::Failed(error.to_string()), State::Ready);
        if !matches!(state, State::Ready(_)) {
            folder::remove(&self.folder)?;
        }
        write_json(&self.state_path(), &state, Durability::Flushed)?;
        self.require_ready(state)
    }

    fn fill(&self) -> Result<Interpreter> {
        if !self.lock_file.is_empty() {
            return Err(Kind::NotReady.because("this version of skillgate cannot install packages"));
        }
        let interpreter = Interpreter::find(self.python).ok_or_else(|| {
            let found = text::list(Interpreter::installed().map(|interpreter| interpreter.version_text()));
            Kind::NotReady
                .because(format!("no installed Python matches {} (found: {found})", self.python))
                .hint("Install one that does.")
        })?;
        venv::create(&self.root(), &interpreter)?;
        Ok(interpreter)
    }
}
