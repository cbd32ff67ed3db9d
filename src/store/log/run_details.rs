//! What the log keeps of one run beyond its entry.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::entry::Entry;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostDecision {
    /// `host:port`, as the script asked for it.
    pub target: String,
    pub verdict: String,
    pub times: u64,
}

/// Something that a script made or did, and the user did not get.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Undelivered {
    /// Its place in the script's folder, such as `home/notes.json`.
    pub name: String,
    pub reason: String,
}

/// Whether the part of a run's details that holds the user's values is still there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OutputState {
    #[default]
    Kept,
    Expired,
    Deleted,
    Missing,
    Changed,
}

impl OutputState {
    /// What to say in place of the output.
    pub fn explanation(self) -> Option<String> {
        let fate = match self {
            Self::Kept => return None,
            Self::Expired => "has expired and was deleted",
            Self::Deleted => "was deleted at a person's request",
            Self::Missing => "is missing, though it had not expired and the log shows no deletion",
            Self::Changed => "was edited after the run, and is not shown",
        };
        Some(format!("This run's output (what the script printed, and the masked values) {fate}."))
    }
}

/// Everything about one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunDetails {
    #[serde(flatten)]
    pub entry: Entry,
    pub parameters: Map<String, Value>,
    /// What the caller was told.
    pub answer: String,
    /// The same before masking, if anything in it was masked.
    #[serde(default)]
    pub original: Option<String>,
    /// The value of each placeholder in the answer.
    #[serde(default)]
    pub masked: IndexMap<String, String>,
    /// The text of each draft that the run took, as the script got it.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub drafts: IndexMap<String, String>,
    pub exit_code: Option<i32>,
    pub milliseconds: u64,
    pub hosts: Vec<HostDecision>,
    #[serde(default)]
    pub undelivered: Vec<Undelivered>,
    pub stdout: String,
    pub stderr: String,
    /// Found out when the run is read.
    #[serde(skip_deserializing)]
    pub output: OutputState,
    /// Likewise: whether the log fails to vouch for the record as it is.
    #[serde(skip_deserializing)]
    pub record_edited: bool,
}

impl RunDetails {
    /// What to say before anything else is shown.
    pub fn doubt(&self) -> Option<&'static str> {
        let doubt = "This run's record or its entry was edited after the run, or the entry is gone. Do not rely on it.";
        self.record_edited.then_some(doubt)
    }
}
