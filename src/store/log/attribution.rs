//! Which client made a call, and whether a person agreed to it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text;

const MAX_CLAIM: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attribution {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<Client>,
    /// `None` for a call that never came to the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmation: Option<Confirmation>,
}

/// What an MCP client says it is. Nothing checks that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Client {
    name: String,
    version: String,
}

impl Client {
    pub fn claiming(name: &str, version: &str) -> Self {
        Self { name: text::cut(name, MAX_CLAIM), version: text::cut(version, MAX_CLAIM) }
    }
}

impl fmt::Display for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.name, self.version)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Confirmation {
    pub decision: Decision,
    pub how: How,
    /// One decision stood for all the files of a batch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_batch: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Confirmed,
    /// The person said no.
    Declined,
    /// Neither a yes nor a no came: the question was dismissed, lost or withdrawn, or ran out of time.
    Unanswered,
    NotAsked,
}

/// Where the person was asked, or why nobody was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum How {
    ClientQuestion,
    DesktopDialog,
    Terminal,
    ConsoleForm,
    NoConfirm,
    Agent,
    NothingToRun,
    Unreachable,
}

impl fmt::Display for Confirmation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decision = match self.decision {
            Decision::Confirmed => "confirmed",
            Decision::Declined => "declined",
            Decision::Unanswered => "not answered",
            Decision::NotAsked => "not asked",
        };
        let how = match self.how {
            How::ClientQuestion => "in the client's question",
            How::DesktopDialog => "in a desktop dialog",
            How::Terminal => "by typing the command",
            How::ConsoleForm => "by sending the console's form",
            How::NoConfirm => "because the script is approved to run without a question",
            How::Agent => "because the server runs unattended",
            How::NothingToRun => "because no file was left to run",
            How::Unreachable => "because no person could be reached",
        };
        let is_one_for_all = self.for_batch && self.decision != Decision::NotAsked;
        write!(formatter, "{decision} {how}{}", if is_one_for_all { ", once for the whole batch" } else { "" })
    }
}
