//! Who a session serves, and which scripts it offers them. Only whoever starts it decides that.

use super::Session;
use crate::approval::ApprovedScript;
use crate::error::{Kind, Result};
use crate::skill::{ScriptId, SkillName};
use crate::store::log::Via;

#[derive(Clone, Debug)]
pub enum Caller {
    CommandLine,
    Console,
    /// A model with a person beside it.
    Assistant {
        /// Ask even about scripts that were approved with `--no-confirm`.
        always_confirm: bool,
    },
    Agent(Agent),
}

/// A model that works unattended. Nobody is asked, so it gets only the scripts that were named for it.
#[derive(Clone, Debug)]
pub struct Agent {
    pub scripts: Vec<ScriptId>,
    pub allow_network: bool,
    pub allow_drafts: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Empty means every active skill.
    pub skills: Vec<SkillName>,
    /// Offer `run_skill_script` in place of one tool for each script.
    pub is_compact: bool,
}

impl Caller {
    pub(super) fn via(&self) -> Via {
        match self {
            Self::CommandLine => Via::Cli,
            Self::Console => Via::Console,
            Self::Assistant { .. } => Via::Mcp,
            Self::Agent(_) => Via::Agent,
        }
    }

    pub(super) fn may_draft(&self) -> bool {
        self.agent().is_none_or(|agent| agent.allow_drafts)
    }

    pub(super) fn agent(&self) -> Option<&Agent> {
        if let Self::Agent(agent) = self { Some(agent) } else { None }
    }
}

impl Session {
    pub(super) fn has_skill(&self, skill: &SkillName) -> bool {
        (self.selection.skills.is_empty() || self.selection.skills.contains(skill))
            && self.caller.agent().is_none_or(|agent| agent.scripts.iter().any(|id| id.skill == *skill))
    }

    pub(super) fn has_script(&self, id: &ScriptId) -> bool {
        self.has_skill(&id.skill) && self.caller.agent().is_none_or(|agent| agent.scripts.contains(id))
    }

    pub(super) fn require_script(&self, id: &ScriptId) -> Result<()> {
        if self.has_script(id) {
            return Ok(());
        }
        Err(Kind::Refused
            .because(format!("this server was not started with {id}"))
            .hint("list_skills shows what it has. Only the person who starts it can add more."))
    }

    /// Refuses what is approved in the home, but not for this caller.
    pub(super) fn permit(&self, approved: &ApprovedScript) -> Result<()> {
        self.require_script(&approved.id())?;
        if self.caller.agent().is_some_and(|agent| !agent.allow_network) && !approved.script().network.is_denied() {
            return Err(Kind::Refused
                .because(format!("{} uses the network, and nobody confirms this server's runs", approved.id()))
                .hint("A person can start the server with --allow-network."));
        }
        Ok(())
    }
}
