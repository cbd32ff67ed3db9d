//! Sets a skill's state aside. Nothing of it is deleted.

use std::path::PathBuf;

use super::Admin;
use crate::error::{Kind, Result};
use crate::skill::SkillName;
use crate::store::log::{self, Action, Entry};

impl Admin {
    /// Returns where the state went, if there was one.
    pub fn reset_state(&self, name: &SkillName) -> Result<Option<PathBuf>> {
        let turn = self.home.state_of(name).try_turn()?.ok_or_else(|| {
            Kind::Busy
                .because(format!("a script of {name} is running with its state"))
                .hint(format!("Try again when it has ended. `skillgate disable {name}` stops it."))
                .on_a_page("Try again when it has ended. Disabling the skill stops it.")
        })?;
        let aside = turn.set_aside()?;
        if aside.is_some() {
            log::append(&self.home, &Entry::about(Action::Reset, name, None))?;
        }
        Ok(aside)
    }
}
