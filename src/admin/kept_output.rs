//! What the home keeps of a skill's runs that can hold the user's values: stdout, stderr and masked values.

use super::Admin;
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::log::{self, Action, Doomed, Entry};
use crate::text;

#[derive(Clone, Copy, Debug)]
pub struct KeptOutput {
    pub runs: usize,
    pub bytes: u64,
}

impl KeptOutput {
    fn of(files: &Doomed) -> Self {
        Self { runs: files.records.len() + files.outputs.len(), bytes: files.bytes() }
    }
}

impl std::fmt::Display for KeptOutput {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "the output of {} ({})", text::count(self.runs, "run"), text::size(self.bytes))
    }
}

impl Admin {
    /// The skill need not be installed.
    pub fn kept_output(&self, skill: &SkillName) -> Result<KeptOutput> {
        Ok(KeptOutput::of(&log::output_of(&self.home, skill)?))
    }

    /// Returns what was deleted. The skill's entries in the log stay.
    pub fn delete_kept_output(&self, skill: &SkillName) -> Result<KeptOutput> {
        let files = log::output_of(&self.home, skill)?;
        let kept = KeptOutput::of(&files);
        if kept.runs > 0 {
            let entry = Entry { note: Some(kept.to_string()), ..Entry::about(Action::DeleteOutput, skill, None) };
            files.delete(&self.home, entry)?;
        }
        Ok(kept)
    }
}
