//! Saves and frees the values of a script's parameters.
//!
//! Invariant: an act changes all the names that it is given or none, and the log gets no value.

use super::Admin;
use crate::approval::script_named;
use crate::error::{Error, Kind, Result};
use crate::skill::ScriptId;
use crate::skill::manifest::{Assignment, Script};
use crate::store::log::{self, Action, Entry};
use crate::store::{Editor, SavedValues};
use crate::text;

impl Admin {
    /// Checks the values against the installed version, approved or not. Returns the names that were saved.
    pub fn set(&self, id: &ScriptId, assignments: &[Assignment]) -> Result<Vec<String>> {
        let editor = Editor::open(&self.home)?;
        let snapshot = editor.snapshot(&id.skill)?;
        let script = script_named(&snapshot, &id.script)?;
        let mut saved = self.home.saved_values(&id.skill)?;
        let mut names = Vec::new();
        for (name, value) in script.parameters.typed(assignments)? {
            let value = script.check_setting(&name, &value).map_err(|why| unfit(script, &name, &why))?;
            saved.entry(id.script.clone()).or_default().insert(name.clone(), value);
            names.push(name);
        }
        self.commit_settings(&editor, Action::Set, id, saved, &names)?;
        Ok(names)
    }

    /// It does not read the skill, so it also frees a value whose parameter or script is gone.
    pub fn unset(&self, id: &ScriptId, names: &[String]) -> Result<()> {
        let editor = Editor::open(&self.home)?;
        let mut saved = self.home.saved_values(&id.skill)?;
        let of_script = saved.entry(id.script.clone()).or_default();
        if let Some(name) = names.iter().find(|name| !of_script.contains_key(*name)) {
            return Err(Kind::BadInput
                .because(format!("{id} has no setting named {}", text::quoted(name)))
                .hint("Nothing was changed. `skillgate settings` lists what is saved.")
                .on_a_page("Nothing was changed."));
        }
        of_script.retain(|name, _| !names.contains(name));
        self.commit_settings(&editor, Action::Unset, id, saved, names)
    }

    fn commit_settings(
        &self,
        editor: &Editor,
        action: Action,
        id: &ScriptId,
        saved: SavedValues,
        names: &[String],
    ) -> Result<()> {
        editor.save_settings(&id.skill, saved)?;
        let entry = Entry::about(action, &id.skill, None);
        let entry = Entry { scripts: vec![id.script.clone()], note: Some(text::list(names)), ..entry };
        Ok(log::append(&self.home, &entry)?)
    }
}

fn unfit(script: &Script, name: &str, why: &str) -> Error {
    let parameters = &script.parameters.properties;
    let savable = text::list(parameters.iter().filter(|(_, one)| one.can_be_saved()).map(|(name, _)| name));
    let next_step = match parameters.get(name).filter(|parameter| parameter.can_be_saved()) {
        Some(parameter) => match &parameter.description {
            Some(meaning) => format!("Its description: {}", text::cut(&text::folded(meaning), 300)),
            None => "Give another value.".to_owned(),
        },
        None if savable.is_empty() => "This script has no parameter that can be saved.".to_owned(),
        None => format!("These can be: {savable}."),
    };
    Kind::BadInput.because(format!("{}: {why}", text::quoted(name))).hint(format!("Nothing was saved. {next_step}"))
}
