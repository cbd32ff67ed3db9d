//! What people have decided about one skill. It lives outside the skill, which therefore cannot bring its own.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::skill::{Digest, ScriptName, SkillName};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub source: Option<Source>,
    /// The version that `add` installed. Any other holds a person's edits.
    pub last_added: Option<Digest>,
    /// Whether the source had a manifest. If not, the installed one was made here, and outlasts updates.
    pub came_with_manifest: bool,
    pub disabled: bool,
    /// The version that was approved, or rolled back to, most recently.
    pub last_approved: Option<Digest>,
    pub approvals: BTreeMap<ScriptName, Approval>,
    pub revoked: BTreeSet<ScriptName>,
    /// One for each version that `add` installed, so that `rollback` brings back the ref that a version followed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub selections: BTreeMap<Digest, Selection>,
}

impl Record {
    /// What `update` repeats. Version 0.1.0 recorded none.
    pub fn selection(&self) -> Option<&Selection> {
        self.selections.get(self.last_added.as_ref()?)
    }
}

/// How a version was picked from its source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    /// The branch, tag or commit that was asked for. Without one, a repository's default branch.
    pub reference: Option<String>,
    /// The skill's folder in the source, with "" for the root.
    pub folder: String,
    /// The name in its front matter, which `--as` does not change.
    pub written_name: Option<SkillName>,
    /// The digest of the source's own files, if an adopted manifest was added to them or a lone SKILL.md came since.
    pub received: Option<Digest>,
}

/// Where a skill was added from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub location: String,
    /// For a git repository.
    pub commit: Option<String>,
}

impl Source {
    pub fn at(location: &str) -> Self {
        Self { location: location.to_owned(), commit: None }
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.commit {
            Some(commit) => write!(formatter, "{} at {commit}", self.location),
            None => formatter.write_str(&self.location),
        }
    }
}

/// It is keyed by content, so an edit voids it with nothing to invalidate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    pub digest: Digest,
    pub no_confirm: bool,
    /// Nobody here gave it, so it holds only under the policy that did.
    pub is_by_policy: bool,
    pub by: String,
    pub at: Timestamp,
}
