//! Gives a run the values that a person saved for its script.
//!
//! Invariant: a script gets all of its settings or does not run. A default never stands in for a saved value.

use super::confirm::ConfirmedRun;
use crate::approval::ApprovedScript;
use crate::error::{Kind, Result};
use crate::skill::manifest::Settings;
use crate::store::Home;
use crate::text;

/// The error may go to a model, so it does not even say which limit a value breaks.
pub fn settings_of(home: &Home, approved: &ApprovedScript) -> Result<Settings> {
    // Any folder can take an installed skill's name, and nobody has approved this one.
    if approved.is_trial() {
        return Ok(Settings::none());
    }
    let id = approved.id();
    let saved = home.saved_values(&id.skill)?.remove(&id.script).unwrap_or_default();
    approved.script().check_settings(&saved).map_err(|unfit| {
        let (listed, as_words) = (text::line(&text::list(&unfit)), text::line(&unfit.join(" ")));
        Kind::NotReady
            .because(format!("what is saved for {listed} does not fit this version of {id}"))
            .hint(format!(
                "A person must replace it with `skillgate set {id} NAME=VALUE`, or drop it with `skillgate unset {id} \
             {as_words}`. `skillgate settings {}` says why.",
                id.skill
            ))
            .on_a_page("Replace or unset it on the skill's Settings page.")
    })
}

impl ConfirmedRun {
    /// Whether the script's settings are still those that the run was prepared with.
    pub fn has_current_settings(&self, home: &Home) -> bool {
        settings_of(home, &self.run.approved).is_ok_and(|now| now.values() == self.run.arguments.settings().values())
    }
}
