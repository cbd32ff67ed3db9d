//! One interpreter with a skill's packages for it, shared by the skills that ask for the same.
//!
//! Invariant: a part is ready only once its state file says so, and that file is written last.
//! A builder holds its lock exclusively and each run holds it shared, so no package changes under a run.

use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::recipe::{Interpreter, Paths, Recipe};
use crate::error::{Error, Kind, Result};
use crate::skill::SkillName;
use crate::store::{Home, Lock, read_json};

/// The state of a whole environment. As `State<Built>` it is that of one part, which its state file holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State<Done = Builds> {
    Missing,
    Building,
    Ready(Done),
    Failed(String),
}

impl<Done> State<Done> {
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

    /// What was built, or why a script cannot run in this state.
    pub(super) fn require_ready(self, skill: &SkillName) -> Result<Done> {
        let rebuild = format!("`skillgate rebuild {skill}`");
        match self {
            Self::Ready(done) => Ok(done),
            Self::Missing => Err(not_ready(skill, "is not built")
                .hint(format!("A person can build it with {rebuild}."))
                .on_a_page("Press Rebuild on the skill's page.")),
            Self::Building => Err(being_built(skill)),
            Self::Failed(reason) => Err(not_ready(skill, &format!("failed: {reason}"))
                .hint(format!("Once that is put right, a person can run {rebuild}."))
                .on_a_page("Once that is put right, press Rebuild on the skill's page.")),
        }
    }
}

fn not_ready(skill: &SkillName, why: &str) -> Error {
    Kind::NotReady.because(format!("the environment of {skill} {why}"))
}

fn being_built(skill: &SkillName) -> Error {
    not_ready(skill, "is being built").hint("Try again in a moment.")
}

/// A finished build.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Built {
    #[serde(flatten)]
    pub interpreter: Interpreter,
    /// A first build fills the part's folder. A later one gets this folder inside it, beside the one it replaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) subfolder: Option<String>,
    #[serde(skip)]
    pub(super) name: &'static str,
}

impl Built {
    /// For example "Python 3.12.1".
    pub fn title(&self) -> String {
        format!("{} {}", self.name, self.interpreter.version_text())
    }
}

/// The finished build of each part of an environment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Builds(pub Vec<Built>);

impl Builds {
    /// For example "Python 3.12.1 and Node 22.18.0".
    pub fn title(&self) -> String {
        self.0.iter().map(Built::title).collect::<Vec<_>>().join(" and ")
    }
}

#[derive(Debug)]
pub(super) struct Part {
    pub home: Home,
    pub skill: SkillName,
    pub recipe: Box<dyn Recipe>,
    pub folder: PathBuf,
}

pub(super) struct LeasedPart {
    pub name: &'static str,
    pub paths: Paths,
    pub built_at: SystemTime,
    _lock: Lock,
}

impl Part {
    pub fn new(home: &Home, skill: &SkillName, recipe: Box<dyn Recipe>) -> Self {
        let folder = environments_folder(home).join(&recipe.key().as_str()[..32]);
        Self { home: home.clone(), skill: skill.clone(), recipe, folder }
    }

    pub fn lock_path(&self) -> PathBuf {
        self.folder.with_extension("lock")
    }

    pub fn state_path(&self) -> PathBuf {
        self.folder.with_extension("json")
    }

    pub fn folder_of(&self, subfolder: Option<&str>) -> PathBuf {
        subfolder.map_or_else(|| self.folder.clone(), |name| self.folder.join(name))
    }

    pub fn state(&self) -> State<Built> {
        if Lock::is_held(&self.lock_path()).unwrap_or(false) { State::Building } else { self.recorded_state() }
    }

    pub fn recorded_state(&self) -> State<Built> {
        match read_json::<State<Built>>(&self.state_path(), "") {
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

    pub fn lease(&self) -> Result<LeasedPart> {
        let lock = Lock::try_shared(&self.lock_path())?.ok_or_else(|| being_built(&self.skill))?;
        let built = self.recorded_state().require_ready(&self.skill)?;
        let paths = self.recipe.open(&self.folder_of(built.subfolder.as_deref()), &built.interpreter)?;
        let built_at = fs_err::metadata(self.state_path())?.modified()?;
        Ok(LeasedPart { name: built.name, paths, built_at, _lock: lock })
    }
}

pub fn environments_folder(home: &Home) -> PathBuf {
    home.root().join("environments")
}
