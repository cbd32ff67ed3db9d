//! What people have decided about one skill. It lives outside the skill, which therefore cannot bring its own.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::skill::{Digest, ScriptName};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub source: Option<Source>,
    /// The version that `add` installed. Any other holds a person's edits.
    pub last_added: Option<Digest>,
    pub disabled: bool,
    /// The version that `diff` compares with and `rollback` restores.
    pub last_approved: Option<Digest>,
    pub approvals: BTreeMap<ScriptName, Approval>,
    pub revoked: BTreeSet<ScriptName>,
}

/// Where a skill was added from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub location: String,
}

/// It is keyed by content, so an edit voids it with nothing to invalidate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    pub digest: Digest,
    pub no_confirm: bool,
    pub by: String,
    pub at: Timestamp,
}
