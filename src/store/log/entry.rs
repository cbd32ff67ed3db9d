//! What the log says about one act, one refusal or one run.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::LazyLock;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::attribution::Attribution;
use crate::error::{Error, Kind, Result};
use crate::skill::{Digest, ScriptName, SkillName, checked_string};
use crate::store::Source;
use crate::text;

const RUN_ID_DIGITS: usize = 12;
/// Only the line of an entry that deleted something holds this.
pub(super) const DELETION_KEY: &str = "\"deleted_before\":";

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RunId(String);
checked_string!(RunId);

impl RunId {
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4().simple().to_string()[..RUN_ID_DIGITS].to_owned())
    }
}

impl FromStr for RunId {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self> {
        if id.len() == RUN_ID_DIGITS && id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Ok(Self(id.to_ascii_lowercase()));
        }
        Err(Kind::BadInput
            .because(format!("{} is not a run id", text::quoted(id)))
            .hint("`skillgate log` lists the runs.")
            .on_a_page("The Log page lists the runs."))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Add,
    /// An `add` with a manifest that was made here.
    Adopt,
    /// A change made in the console.
    Edit,
    /// An author's signature.
    Sign,
    Approve,
    Revoke,
    Enable,
    Disable,
    Remove,
    Rollback,
    /// A person turned down a version that waited for approval. The rollback or removal has an entry of its own.
    Decline,
    /// A person saved values for a script's parameters. The entry has their names only.
    Set,
    Unset,
    /// A skill's state was set aside.
    Reset,
    /// A person saved a credential. The entry has its name and its hosts only.
    GiveCredential,
    RemoveCredential,
    /// A run of an approved script.
    Run,
    /// The start or the end of a batch. Each of its runs has an entry of its own.
    Batch,
    /// An author's run of their own folder, which nobody approved.
    Try,
    /// A call that was turned down before anything ran.
    Refuse,
    /// A person let the model read a delivered file.
    Release,
    /// A call that ran nothing and was answered, such as `list_files`.
    Call,
    Prune,
    /// Output was deleted because its time was up.
    Expire,
    /// A person deleted the kept output of one skill.
    DeleteOutput,
}
serde_plain::derive_display_from_serialize!(Action);

/// The interface through which a call came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Cli,
    Console,
    Mcp,
    /// MCP, on a server started with `--agent`.
    Agent,
}
serde_plain::derive_display_from_serialize!(Via);

/// Where an added version came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// It can be added from there again.
    Outside(Source),
    /// A folder of the home, such as a kept version, which may be the only copy of someone's edits.
    Home(Source),
}

impl Origin {
    pub fn of(source: Source, home: &Path) -> Self {
        if Path::new(&source.location).starts_with(home) { Self::Home(source) } else { Self::Outside(source) }
    }

    pub fn source(&self) -> &Source {
        let (Self::Outside(source) | Self::Home(source)) = self;
        source
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    pub by: String,
    pub action: Action,
    /// `None` for a refused call that named no skill.
    pub skill: Option<SkillName>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scripts: Vec<ScriptName>,
    /// What a call asked for, if that was not a script.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    #[serde(flatten)]
    pub attribution: Attribution,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// For people: the source of an `add`, the terms of an `approve`, the names of a `set`, or the word of a refusal.
    /// Nothing decides by it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// What a refused caller was told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
    /// For a run or a refusal in a batch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<InBatch>,
    /// The file of a release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub released: Option<LoggedFile>,
    /// What the model was told, if that is short and the call was neither a run nor refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// In place of a long `answer`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer_sha256: Option<Digest>,
    /// Of a run's two files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record_sha256: Option<Digest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_sha256: Option<Digest>,
    /// The output of the runs before this moment was deleted: those of `skill`, or else all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deleted_before: Option<Timestamp>,
    /// Its place in the chain, which it gets when it is appended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<u64>,
    /// Found out when it is read.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
}

/// Why a line cannot be relied on.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// Its hash does not fit its bytes.
    Edited,
    /// It has no hash, and the seal does not list it.
    Unchained,
}

impl Doubt {
    pub fn words(self) -> &'static str {
        match self {
            Self::Edited => "edited after it was written",
            Self::Unchained => "not vouched for by the log",
        }
    }
}

impl Entry {
    pub fn now(action: Action) -> Self {
        Self {
            at: Timestamp::now(),
            by: user_name(),
            action,
            skill: None,
            scripts: Vec::new(),
            tool: None,
            via: None,
            digest: None,
            note: None,
            origin: None,
            refusal: None,
            run: None,
            batch: None,
            released: None,
            attribution: Attribution::default(),
            answer: None,
            answer_sha256: None,
            record_sha256: None,
            output_sha256: None,
            deleted_before: None,
            number: None,
            doubt: None,
        }
    }

    pub fn about(action: Action, skill: &SkillName, digest: Option<&Digest>) -> Self {
        Self { skill: Some(skill.clone()), digest: digest.cloned(), ..Self::now(action) }
    }

    pub fn is_about(&self, skill: &SkillName) -> bool {
        self.skill.as_ref() == Some(skill)
    }

    /// How a run or a refused call ended.
    pub fn outcome(&self) -> Option<Outcome> {
        match &self.run {
            Some(run) => Some(run.outcome),
            None if self.action == Action::Refuse => {
                Some(Outcome::Failed(serde_plain::from_str(self.note.as_deref()?).unwrap_or(Kind::Refused)))
            }
            None => None,
        }
    }

    /// Every file that it names: inputs, outputs, or the one released.
    pub fn files(&self) -> impl Iterator<Item = &LoggedFile> {
        self.run.iter().flat_map(|run| run.inputs.iter().chain(&run.outputs)).chain(&self.released)
    }

    pub(super) fn deleted_output_of(&self, run: &Self) -> bool {
        self.deleted_before.is_some_and(|before| run.at < before)
            && self.skill.as_ref().is_none_or(|skill| run.is_about(skill))
    }

    /// A record of format 1 holds its run's output, and goes with it.
    pub(super) fn deleted_record_of(&self, run: &Self) -> bool {
        let is_of_format_1 = run.record_sha256.is_none();
        self.deleted_output_of(run)
            && (self.action == Action::Prune || self.action == Action::DeleteOutput && is_of_format_1)
    }

    pub(super) fn deleted_answer_of(&self, call: &Self) -> bool {
        self.action == Action::Prune && self.deleted_output_of(call)
    }

    /// Such as `payroll/check, export` or `list_files`.
    pub fn subject(&self) -> String {
        match &self.skill {
            Some(_) if self.tool.is_some() => self.tool.clone().unwrap_or_default(),
            Some(skill) if self.scripts.is_empty() => skill.to_string(),
            Some(skill) => format!("{skill}/{}", text::list(&self.scripts)),
            None => self.tool.clone().unwrap_or_default(),
        }
    }

    /// The user's name, and for a call the interface that it came through.
    pub fn who(&self) -> String {
        match self.via {
            Some(via) => format!("{} ({via})", self.by),
            None => self.by.clone(),
        }
    }
}

/// What ties one file's run to its batch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InBatch {
    pub id: RunId,
    /// The same for batches with the same code, parameters, other inputs and output folder.
    pub job: Digest,
    pub file: String,
    /// For the file's outputs.
    pub folder: String,
}

pub fn user_name() -> String {
    // Looking it up reads the system's list of users, which would take longer than an append.
    static NAME: LazyLock<String> = LazyLock::new(|| whoami::username().unwrap_or_else(|_| "unknown".to_owned()));
    NAME.clone()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    pub outcome: Outcome,
    pub inputs: Vec<LoggedFile>,
    pub outputs: Vec<LoggedFile>,
    /// How many values it got as placeholders.
    #[serde(default)]
    pub placeholders: usize,
    /// The names of the parameters whose values it got from the settings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<String>,
    /// Format 1 did not note it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<DeliveredTo>,
}

/// The folder that a run's files went to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeliveredTo {
    pub folder: String,
    /// What stands for that folder at the start of each output's name, such as `out:`.
    pub prefix: String,
}

impl DeliveredTo {
    pub fn path_of(&self, output: &LoggedFile) -> PathBuf {
        let below = output.name.strip_prefix(&self.prefix).unwrap_or(&output.name);
        Path::new(&self.folder).join(below).components().collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    /// Its process was killed, and a later one finished the delivery.
    #[serde(rename = "interrupted while delivering")]
    Interrupted,
    #[serde(untagged)]
    Failed(Kind),
}
serde_plain::derive_display_from_serialize!(Outcome);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoggedFile {
    pub name: String,
    /// For an input whose name the caller wrote with a placeholder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_written: Option<String>,
    pub sha256: Digest,
    pub bytes: u64,
}

impl LoggedFile {
    pub fn new(name: String, sha256: Digest, bytes: u64) -> Self {
        Self { name, as_written: None, sha256, bytes }
    }

    /// The name that a message to the caller may quote.
    pub fn callers_name(&self) -> &str {
        self.as_written.as_deref().unwrap_or(&self.name)
    }
}

impl std::fmt::Display for LoggedFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} ({}, SHA-256 {})", self.name, text::size(self.bytes), self.sha256)
    }
}
