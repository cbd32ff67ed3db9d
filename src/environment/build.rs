//! Builds one part of an environment.
//!
//! Invariant: the state file names a build only once it is whole. So a first build that is killed is never ready, and
//! a rebuild that fails or is killed leaves the working one in use.

use std::time::Duration;

use super::part::{Built, Part, State};
use super::recipe::Progress;
use crate::error::{Kind, Result};
use crate::store::{Durability, Lock, folder, if_exists, names_in, write_json};

const RETRY: Duration = Duration::from_millis(25);
/// Reading the state holds the lock for an instant, so a rebuild tries this often before it gives up.
const LOCK_ATTEMPTS: usize = 8;

impl Part {
    /// Builds the environment unless it is ready. If another process is building it, waits for that one.
    pub fn ensure(&self, progress: Progress) -> Result<Built> {
        if self.state() == State::Building {
            progress("Waiting for another build of the same environment");
        }
        let _lock = loop {
            if let State::Ready(built) = self.state() {
                return Ok(built);
            }
            if let Some(lock) = Lock::try_exclusive(&self.lock_path())? {
                break lock;
            }
            std::thread::sleep(RETRY);
        };
        match self.recorded_state() {
            State::Ready(built) => Ok(built),
            _ => self.build_from_nothing(progress),
        }
    }

    /// Builds the environment again, whatever its state.
    pub fn rebuild(&self, progress: Progress) -> Result<Built> {
        let _lock = self.lock_while_unused()?;
        if self.recorded_state().is_ready() { self.replace(progress) } else { self.build_from_nothing(progress) }
    }

    fn lock_while_unused(&self) -> Result<Lock> {
        for _ in 0..LOCK_ATTEMPTS {
            if let Some(lock) = Lock::try_exclusive(&self.lock_path())? {
                return Ok(lock);
            }
            std::thread::sleep(RETRY);
        }
        let why = if self.state() == State::Building { "it is being built" } else { "a script is running in it" };
        Err(Kind::Refused
            .because(format!("the environment of {} cannot be rebuilt while {why}", self.skill))
            .hint(format!("Run `skillgate rebuild {}` when that has ended.", self.skill))
            .on_a_page("Press Rebuild when that has ended."))
    }

    fn build_from_nothing(&self, progress: Progress) -> Result<Built> {
        if_exists(fs_err::remove_file(self.state_path()))?;
        folder::remove(&self.folder)?;
        let state = self.fill(None, progress).map_or_else(|error| State::Failed(error.to_string()), State::Ready);
        write_json(&self.state_path(), &state, Durability::Flushed)?;
        state.require_ready(&self.skill)
    }

    /// An environment holds its own absolute path and cannot be moved, so the new one is built where it will stay.
    fn replace(&self, progress: Progress) -> Result<Built> {
        let subfolder = uuid::Uuid::new_v4().simple().to_string()[..8].to_owned();
        let built = self.fill(Some(&subfolder), progress).map_err(|error| {
            error.about(format!("{} keeps its working environment, because the rebuild failed", self.skill))
        })?;
        write_json(&self.state_path(), &State::Ready(built.clone()), Durability::Flushed)?;
        for replaced in names_in(&self.folder)?.iter().filter(|name| **name != subfolder) {
            folder::remove(&self.folder.join(replaced))?;
        }
        Ok(built)
    }

    /// Runs the recipe. If that fails, nothing of it is left.
    fn fill(&self, subfolder: Option<&str>, progress: Progress) -> Result<Built> {
        let target = self.folder_of(subfolder);
        match self.recipe.build(&self.home, &target, progress) {
            Ok(interpreter) => {
                Ok(Built { interpreter, subfolder: subfolder.map(str::to_owned), name: self.recipe.name() })
            }
            Err(error) => {
                folder::remove(&target)?;
                Err(error)
            }
        }
    }
}
