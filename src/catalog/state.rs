//! What a skill's scripts have kept between their runs.

use std::path::PathBuf;

use super::Catalog;
use crate::error::Result;
use crate::skill::SkillName;

pub struct KeptState {
    /// The folder that the next run starts with, if there is one.
    pub current: Option<PathBuf>,
    /// Oldest first.
    pub set_aside: Vec<PathBuf>,
}

impl Catalog {
    pub fn state(&self, skill: &SkillName) -> Result<KeptState> {
        // Taking the turn finishes a change that a kill cut short.
        drop(self.home.state_of(skill).try_turn()?);
        let state = self.home.state_of(skill);
        let current = Some(state.current()).filter(|folder| folder.exists());
        Ok(KeptState { current, set_aside: state.set_aside_so_far()? })
    }
}
