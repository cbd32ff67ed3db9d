//! What a skill's scripts keep between their runs.
//!
//! ```text
//! state/<skill>/current/         what the last successful run left in HOME
//! state/<skill>/next/            the same of a newer run, for the moment in which it takes that place
//! state/<skill>/aside-<time>/    an earlier state, which only a person deletes
//! state/<skill>/run              a link to the folder of the script that is running
//! state/<skill>.lock             held by whoever has the turn
//! ```
//!
//! Invariant: a state becomes `next` in one rename, once it is whole. Whoever takes the turn finishes that change first.

use std::io;
use std::path::{Path, PathBuf};

use super::{Home, Lock, create_private_folder, folder, if_exists, names_in, rename};
use crate::skill::SkillName;

const ASIDE: &str = "aside-";

/// Where one skill's state is, whether or not it has any.
pub struct StateFolder(PathBuf);

/// The sole right to read and change one skill's state, until it is dropped.
pub struct StateTurn {
    folder: StateFolder,
    _lock: Lock,
}

impl Home {
    pub fn state_of(&self, skill: &SkillName) -> StateFolder {
        StateFolder(self.root().join("state").join(skill.as_str()))
    }
}

impl StateFolder {
    pub fn current(&self) -> PathBuf {
        self.0.join("current")
    }

    fn next(&self) -> PathBuf {
        self.0.join("next")
    }

    pub fn link_to_run(&self) -> PathBuf {
        self.0.join("run")
    }

    /// The `HOME` of a run. It is the same for every run, since scripts save absolute paths among their state.
    pub fn lasting_home(&self) -> PathBuf {
        self.link_to_run().join("home")
    }

    /// Oldest first.
    pub fn set_aside_so_far(&self) -> io::Result<Vec<PathBuf>> {
        Ok(names_in(&self.0)?.iter().filter(|name| name.starts_with(ASIDE)).map(|name| self.0.join(name)).collect())
    }

    /// `None` while another has the turn.
    pub fn try_turn(self) -> io::Result<Option<StateTurn>> {
        let Some(lock) = Lock::try_exclusive(&self.0.with_added_extension("lock"))? else { return Ok(None) };
        let turn = StateTurn { folder: self, _lock: lock };
        turn.finish_change()?;
        Ok(Some(turn))
    }
}

impl StateTurn {
    pub fn folder(&self) -> &StateFolder {
        &self.folder
    }

    /// Makes the folder `new`, which must be in the home, the state.
    pub fn replace_with(&self, new: &Path) -> io::Result<()> {
        create_private_folder(&self.folder.0)?;
        rename(new, &self.folder.next())?;
        self.finish_change()
    }

    fn finish_change(&self) -> io::Result<()> {
        let (current, next, old) = (self.folder.current(), self.folder.next(), self.folder.0.join("old"));
        if next.exists() {
            if_exists(rename(&current, &old))?;
            rename(&next, &current)?;
        }
        folder::remove(&old)
    }

    /// Returns where the state went, if there was one.
    pub fn set_aside(&self) -> io::Result<Option<PathBuf>> {
        let time = jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S%.3fZ");
        let aside = self.folder.0.join(format!("{ASIDE}{time}"));
        Ok(if_exists(rename(&self.folder.current(), &aside))?.map(|()| aside))
    }
}
