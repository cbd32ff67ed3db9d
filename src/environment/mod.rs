//! The life of an environment: an interpreter with a skill's packages, shared by the skills that ask for the same.
//!
//! Invariant: an environment is ready only once its state file says so, and that file is written last.
//! A builder holds its lock exclusively and each run holds it shared, so no package changes under a run.

mod build;
mod recipe;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use recipe::{Interpreter, Paths, Progress, Recipe};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Kind, Result};
use crate::skill::SkillName;
use crate::store::{Home, Lock, names_in, read_json};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Missing,
    Building,
    Ready(Built),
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

    pub fn is_ready(&self) -> bool {
        matches!(self, Self::Ready(_))
    }
}

/// A finished build.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Built {
    #[serde(flatten)]
    pub interpreter: Interpreter,
    /// A first build fills the environment's folder. A later one gets this folder inside it, beside the one it replaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    subfolder: Option<String>,
    #[serde(skip)]
    name: &'static str,
}

impl Built {
    /// For example "Python 3.12.1".
    pub fn title(&self) -> String {
        format!("{} {}", self.name, self.interpreter.version_text())
    }
}

/// The environment that one skill asks for, whether or not it exists.
#[derive(Debug)]
pub struct Environment {
    home: Home,
    skill: SkillName,
    recipe: Box<dyn Recipe>,
    folder: PathBuf,
}

/// Proof that an environment is ready, and stays as it is while this lives.
pub struct Lease {
    paths: Paths,
    built_at: SystemTime,
    _lock: Lock,
}

impl Lease {
    pub fn paths(&self) -> &Paths {
        &self.paths
    }

    /// What the sandbox must let a script read.
    pub fn readable(&self) -> Vec<PathBuf> {
        self.paths.readable.clone()
    }

    /// These go first on a script's `PATH`.
    pub fn program_folders(&self) -> Vec<PathBuf> {
        vec![self.paths.programs.clone()]
    }

    /// Tells this build from the next.
    pub fn built_at(&self) -> SystemTime {
        self.built_at
    }
}

impl Environment {
    pub fn new(home: &Home, skill: &SkillName, recipe: Box<dyn Recipe>) -> Self {
        let folder = environments_folder(home).join(&recipe.key().as_str()[..32]);
        Self { home: home.clone(), skill: skill.clone(), recipe, folder }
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

    fn folder_of(&self, subfolder: Option<&str>) -> PathBuf {
        subfolder.map_or_else(|| self.folder.clone(), |name| self.folder.join(name))
    }

    pub fn state(&self) -> State {
        if Lock::is_held(&self.lock_path()).unwrap_or(false) { State::Building } else { self.recorded_state() }
    }

    fn recorded_state(&self) -> State {
        match read_json(&self.state_path(), "") {
            Ok(Some(State::Ready(built))) => {
                match self.recipe.find_damage(&self.folder_of(built.subfolder.as_deref()), &built.interpreter) {
                    Some(damage) => State::Failed(damage),
                    None => State::Ready(Built { name: self.recipe.name(), ..built }),
                }
            }
            Ok(state) => state.unwrap_or(State::Missing),
            Err(error) => State::Failed(error.cause().to_owned()),
        }
    }

    /// The build, or why a script cannot run in this state.
    pub fn require_ready(&self, state: State) -> Result<Built> {
        let rebuild = format!("`skillgate rebuild {}`", self.skill);
        match state {
            State::Ready(built) => Ok(built),
            State::Missing => {
                Err(self.not_ready("is not built").hint(format!("A person can build it with {rebuild}.")))
            }
            State::Building => Err(self.being_built()),
            State::Failed(reason) => Err(self
                .not_ready(&format!("failed: {reason}"))
                .hint(format!("Once that is put right, a person can run {rebuild}."))),
        }
    }

    fn not_ready(&self, why: &str) -> Error {
        Kind::NotReady.because(format!("the environment of {} {why}", self.skill))
    }

    fn being_built(&self) -> Error {
        self.not_ready("is being built").hint("Try again in a moment.")
    }

    pub fn lease(&self) -> Result<Lease> {
        let lock = Lock::try_shared(&self.lock_path())?.ok_or_else(|| self.being_built())?;
        let built = self.require_ready(self.recorded_state())?;
        let paths = self.recipe.open(&self.folder_of(built.subfolder.as_deref()), &built.interpreter)?;
        Ok(Lease { paths, built_at: fs_err::metadata(self.state_path())?.modified()?, _lock: lock })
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
