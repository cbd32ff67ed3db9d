//! The names of skills, scripts and tools.
//!
//! Invariant: a name exists only validated, so it is safe as a file name and on a terminal.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Digest;
use super::checked_string::checked_string;
use crate::error::{Error, Kind};
use crate::text;

const MAX_NAME: usize = 64;
const MAX_TOOL_NAME: usize = 40;
const TOOL_HASH_DIGITS: usize = 8;

fn is_words(name: &str, separators: &[char]) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    name.len() <= MAX_NAME && name.split(separators).all(is_word)
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SkillName(String);
checked_string!(SkillName);

impl FromStr for SkillName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        if is_words(name, &['-']) && (!cfg!(windows) || super::is_portable_name(name)) {
            return Ok(Self(name.to_owned()));
        }
        let hint = if name.contains('/') {
            "Give the skill alone here, and any script after a space."
        } else {
            "Use up to 64 lower-case letters, digits and single hyphens."
        };
        Err(Kind::BadInput.because(format!("{} is not a skill name", text::quoted(name))).hint(hint))
    }
}

impl SkillName {
    /// The nearest valid name to what an author wrote: `My_Skill` is `my-skill`.
    pub fn nearest(written: &str) -> Option<Self> {
        let lower = written.to_ascii_lowercase();
        let words: Vec<_> = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let mut name = words.join("-");
        name.truncate(MAX_NAME);
        name.trim_end_matches('-').parse().ok()
    }

    /// What the names of this skill's tools start with, unless they are shortened.
    fn tool_prefix(&self) -> String {
        let lead = if self.0.starts_with(|c: char| c.is_ascii_digit()) { "s_" } else { "" };
        format!("{lead}{}__", self.0.replace('-', "_"))
    }

    /// Whether `tool` could be one of this skill's, which spares a call from reading every other skill.
    pub fn may_own(&self, tool: &str) -> bool {
        let mut prefix = self.tool_prefix();
        prefix.truncate(MAX_TOOL_NAME - TOOL_HASH_DIGITS - 1);
        tool.starts_with(&prefix)
    }
}

/// Lower-case letters and digits, starting with a letter, with single underscores or hyphens between words.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, extend("pattern" = "^[a-z][a-z0-9]*([_-][a-z0-9]+)*$", "maxLength" = MAX_NAME))]
pub struct ScriptName(String);
checked_string!(ScriptName);

impl FromStr for ScriptName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        if is_words(name, &['-', '_']) && name.starts_with(|c: char| c.is_ascii_lowercase()) {
            return Ok(Self(name.to_owned()));
        }
        Err(Kind::BadInput.because(format!("{} is not a script name", text::quoted(name))).hint(
            "Start with a letter, and use up to 64 lower-case letters, digits and single underscores or hyphens.",
        ))
    }
}

/// One script of one skill, written `SKILL/SCRIPT`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScriptId {
    pub skill: SkillName,
    pub script: ScriptName,
}

impl ScriptId {
    /// The MCP tool's name. A name that had to be altered ends in a hash of the original.
    pub fn tool_name(&self) -> String {
        let mut name = self.skill.tool_prefix() + &self.script.0.replace('-', "_");
        if name.len() > MAX_TOOL_NAME || self.skill.0.starts_with(|c: char| c.is_ascii_digit()) {
            name.truncate(MAX_TOOL_NAME - TOOL_HASH_DIGITS - 1);
            name.push('_');
            name.push_str(&Digest::of(self.to_string().as_bytes()).as_str()[..TOOL_HASH_DIGITS]);
        }
        name
    }
}

impl FromStr for ScriptId {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self, Error> {
        let (skill, script) = id.split_once('/').ok_or_else(|| {
            Kind::BadInput
                .because(format!("{} does not name a script", text::quoted(id)))
                .hint("Write SKILL/SCRIPT, as `skillgate list` shows them.")
        })?;
        Ok(Self { skill: skill.parse()?, script: script.parse()? })
    }
}

impl fmt::Display for ScriptId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.skill, self.script)
    }
}
