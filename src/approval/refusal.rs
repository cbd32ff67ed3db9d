//! Why the gate does not let a script run, and how that is put into words.

use super::signatures::SignatureProblem;
use crate::error::{Error, Kind, Result};
use crate::skill::manifest::Script;
use crate::skill::{ScriptId, ScriptName, SkillName};
use crate::store::Snapshot;
use crate::text;

#[derive(Clone, Debug)]
pub enum Refusal {
    Disabled,
    /// In this home. A signed revocation is a [`Self::Unsigned`].
    Revoked,
    /// Under two-party approval, the signatures do not approve these bytes.
    Unsigned(SignatureProblem),
    /// The approval is for other bytes. Under two-party approval, with what the signatures lack for these.
    Changed(Option<SignatureProblem>),
    /// These bytes were approved when the call began, and another version has been approved since.
    Superseded,
    /// The skill was removed while the script ran.
    Removed,
    HasProblems,
    NotApproved,
}

impl Refusal {
    pub fn explain(&self, id: &ScriptId) -> Error {
        self.error(id).on_a_page(match self {
            Self::Disabled => "Enable it on its page.",
            Self::Revoked | Self::NotApproved => "Review and approve it on the skill's page.",
            Self::Unsigned(_) | Self::Changed(Some(_)) => "The skill's page says who must sign it.",
            Self::Changed(None) => "Review the change on the skill's page, or roll it back there.",
            Self::Superseded => "Open the form again.",
            Self::Removed => "Add it again on the Skills page.",
            Self::HasProblems => "Its page lists them.",
        })
    }

    fn error(&self, id: &ScriptId) -> Error {
        let skill = &id.skill;
        let review = format!("A person must review it with `skillgate approve {skill}`");
        let roll_back = format!("`skillgate rollback {skill}` undoes the change");
        match self {
            Self::Disabled => Kind::Refused
                .because(format!("the skill {skill} is disabled"))
                .hint(format!("A person can turn it on with `skillgate enable {skill}`.")),
            Self::Revoked => Kind::NotApproved.because(format!("{id} was revoked")).hint(format!("{review}.")),
            Self::Unsigned(problem) => {
                Kind::NotApproved.because(format!("{id} {problem}")).hint(format!("{}.", problem.next_step(skill)))
            }
            Self::Changed(None) => Kind::Changed
                .because(format!("{id} has changed since it was approved"))
                .hint(format!("{review}, or {roll_back}.")),
            Self::Changed(Some(problem)) => Kind::Changed
                .because(format!("{id} has changed since it was approved, and {problem}"))
                .hint(format!("{}, or {roll_back}.", problem.next_step(skill))),
            Self::Superseded => {
                Kind::Changed.because("another version was approved while the call waited").hint("Call it again.")
            }
            Self::Removed => Kind::NotApproved
                .because(format!("the skill {skill} was removed"))
                .hint("A person can add it again with `skillgate add SOURCE`."),
            Self::HasProblems => Kind::NotApproved
                .because(format!("the skill {skill} has problems"))
                .hint(format!("`skillgate show {skill}` lists them.")),
            Self::NotApproved => Kind::NotApproved.because(format!("{id} is not approved")).hint(format!("{review}.")),
        }
    }
}

pub fn changed_meanwhile(skill: &SkillName) -> Error {
    Kind::Changed
        .because(format!("{skill} has changed since it was shown to you, so nothing was done"))
        .hint("Look at it again.")
}

/// `act` is what the problems prevent, such as "approved".
pub fn require_no_problems(snapshot: &Snapshot, act: &str) -> Result<()> {
    let problems: String =
        snapshot.skill().problems.iter().flat_map(|problem| ["\n  ".to_owned(), problem.to_string()]).collect();
    if problems.is_empty() {
        return Ok(());
    }
    Err(Kind::Refused
        .because(format!("{} cannot be {act} with these problems:{problems}", snapshot.name()))
        .hint("Fix them; `skillgate check DIR` says when none is left.")
        .on_a_page("Press Edit to fix them."))
}

pub fn script_named<'a>(snapshot: &'a Snapshot, name: &ScriptName) -> Result<&'a Script> {
    let manifest = &snapshot.skill().manifest;
    manifest.script(name).ok_or_else(|| {
        let hint = match text::list(manifest.scripts.iter().map(|script| &script.name)) {
            names if names.is_empty() => "It has instructions only.".to_owned(),
            names => format!("Its scripts are {names}."),
        };
        Kind::BadInput.because(format!("{} has no script named {name}", snapshot.name())).hint(hint)
    })
}
