//! What a runtime tells this module about one environment.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::skill::Digest;
use crate::store::Home;

/// Told each step of a build as it begins.
pub type Progress<'a> = &'a dyn Fn(&str);

/// How to make and use the environment that one version of a skill asks for. In each method, `folder` belongs to
/// the recipe alone. Locking, recording and removing are done by [`super::Environment`].
pub trait Recipe: Debug + Send {
    /// The interpreter's name, as people know it.
    fn name(&self) -> &'static str;

    /// Skills with the same key share one environment. A released key must never change, or its builds are lost.
    fn key(&self) -> Digest;

    /// Fills the empty `folder`. It may run no code from the skill or from a package.
    fn build(&self, home: &Home, folder: &Path, progress: Progress) -> Result<Interpreter>;

    /// What has gone missing since the build, if anything.
    fn find_damage(&self, folder: &Path, interpreter: &Interpreter) -> Option<String>;

    /// Called before each run. It brings skillgate's own files in `folder` up to date, and downloads nothing.
    fn open(&self, folder: &Path, interpreter: &Interpreter) -> Result<Paths>;
}

/// The parts of an environment that a run uses.
pub struct Paths {
    pub interpreter: PathBuf,
    /// The folder that holds the packages and skillgate's own code.
    pub root: PathBuf,
    /// These go first on a script's `PATH`.
    pub programs: Vec<PathBuf>,
    /// What the sandbox must let a script read.
    pub readable: Vec<PathBuf>,
}

/// The installed program that an environment was built on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interpreter {
    pub executable: PathBuf,
    pub version: [u64; 3],
    /// The standard library and what it loads. Never the whole prefix, which may be the user's home.
    pub libraries: Vec<PathBuf>,
    /// Where an environment keeps its packages, relative to its root.
    #[serde(rename = "site_packages")]
    pub packages: PathBuf,
}

impl Interpreter {
    /// What a sandbox must grant for it to start.
    pub fn readable(&self) -> Vec<PathBuf> {
        self.libraries.iter().chain([&self.executable]).cloned().collect()
    }

    pub fn version_text(&self) -> String {
        self.version.map(|number| number.to_string()).join(".")
    }
}
