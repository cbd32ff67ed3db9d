//! Which skills and scripts one server offers, and on what terms. Only whoever starts it decides that.

use std::time::Duration;

use crate::approval::ApprovedScript;
use crate::error::{Kind, Result};
use crate::skill::{ScriptId, SkillName};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Empty means every active skill.
    pub skills: Vec<SkillName>,
    pub agent: Option<Agent>,
    pub always_confirm: bool,
    pub compact: bool,
    pub detach_after: Option<Duration>,
}

/// An unattended server, which never asks and so offers only what was named.
#[derive(Clone, Debug)]
pub struct Agent {
    pub scripts: Vec<ScriptId>,
    pub allow_network: bool,
}

impl Options {
    pub(super) fn has_skill(&self, skill: &SkillName) -> bool {
        (self.skills.is_empty() || self.skills.contains(skill))
            && self.agent.as_ref().is_none_or(|agent| agent.scripts.iter().any(|id| id.skill == *skill))
    }

    pub(super) fn has_script(&self, id: &ScriptId) -> bool {
        self.has_skill(&id.skill) && self.agent.as_ref().is_none_or(|agent| agent.scripts.contains(id))
    }

    pub(super) fn require_script(&self, id: &ScriptId) -> Result<()> {
        if self.has_script(id) {
            return Ok(());
        }
        Err(Kind::Refused
            .because(format!("this server was not started with {id}"))
            .hint("list_skills shows what it has. Only the person who starts it can add more."))
    }

    pub(super) fn permit(&self, approved: ApprovedScript) -> Result<ApprovedScript> {
        self.require_script(&approved.id())?;
        if self.agent.as_ref().is_some_and(|agent| !agent.allow_network) && !approved.script().network.is_denied() {
            return Err(Kind::Refused
                .because(format!("{} uses the network, and nobody confirms this server's runs", approved.id()))
                .hint("A person can start the server with --allow-network."));
        }
        Ok(approved)
    }
}
