//! Saves and deletes credentials.
//!
//! Invariant: a value is bound to the hosts that the person was shown, and the log gets no value.

use std::collections::BTreeSet;

use super::Admin;
use crate::error::{Kind, Result};
use crate::skill::SkillName;
use crate::skill::manifest::{Host, VariableName};
use crate::store::log::{self, Action, Entry};
use crate::store::{Editor, SavedCredential, Secret};
use crate::text;

impl Admin {
    /// `hosts` are those that the person was told of. If the skill has named others since, they do not get the value.
    pub fn give_credential(
        &self,
        skill: &SkillName,
        env: &VariableName,
        hosts: &BTreeSet<Host>,
        value: String,
    ) -> Result<()> {
        if value.trim_start().trim_start_matches("export ").starts_with(&format!("{env}=")) {
            return Err(Kind::BadInput
                .because(format!("the value starts with `{env}=`"))
                .hint("Nothing was saved. Give only what comes after that."));
        }
        let value = Secret::try_from(value)?;
        let editor = Editor::open(&self.home)?;
        self.home.require_installed(skill)?;
        let mut saved = self.home.saved_credentials(skill)?;
        saved.insert(env.clone(), SavedCredential::new(value, hosts.clone()));
        editor.save_credentials(skill, &saved)?;
        self.log_credential(Action::GiveCredential, skill, format!("{env}, for {}", text::list(hosts)))
    }

    /// It does not read the skill, so it also deletes a value that no script asks for any more.
    pub fn remove_credential(&self, skill: &SkillName, env: &VariableName) -> Result<()> {
        let editor = Editor::open(&self.home)?;
        let mut saved = self.home.saved_credentials(skill)?;
        if saved.remove(env).is_none() {
            return Err(Kind::BadInput
                .because(format!("no credential of that name is saved for {skill}"))
                .hint(format!("Nothing was changed. `skillgate credential {skill}` lists them."))
                .on_a_page("Nothing was changed."));
        }
        editor.save_credentials(skill, &saved)?;
        self.log_credential(Action::RemoveCredential, skill, env.to_string())
    }

    fn log_credential(&self, action: Action, skill: &SkillName, note: String) -> Result<()> {
        Ok(log::append(&self.home, &Entry { note: Some(note), ..Entry::about(action, skill, None) })?)
    }
}
