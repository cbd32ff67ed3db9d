//! The coloured labels that say where a skill, a script, an environment or a run stands.

use maud::Markup;

use super::layout::{Tone, badge};
use crate::adopt;
use crate::catalog::{Entry, Standing};
use crate::environment::State;
use crate::store::log::Outcome;

/// Where a whole skill stands: the first of these that is true of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkillStanding {
    Disabled,
    HasProblems,
    Changed,
    AwaitsReview,
    Approved,
    Revoked,
    NeedsSetUp,
    InstructionsOnly,
}

impl SkillStanding {
    pub fn of(entry: &Entry) -> Self {
        let has = |standing| entry.scripts.iter().any(|script| entry.standing_of(script) == standing);
        if entry.record.disabled {
            Self::Disabled
        } else if !entry.problems.is_empty() {
            Self::HasProblems
        } else if has(Standing::Changed) {
            Self::Changed
        } else if has(Standing::NotApproved) || entry.scripts.is_empty() && entry.is_text_withheld() {
            Self::AwaitsReview
        } else if has(Standing::Approved) {
            Self::Approved
        } else if has(Standing::Revoked) {
            Self::Revoked
        } else if entry.snapshot.as_ref().is_some_and(|snapshot| adopt::is_adoptable(snapshot.files())) {
            Self::NeedsSetUp
        } else {
            Self::InstructionsOnly
        }
    }

    pub fn needs_a_person(self) -> bool {
        matches!(self, Self::HasProblems | Self::Changed | Self::AwaitsReview)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Disabled => "disabled",
            Self::HasProblems => "has problems",
            Self::Changed => "changed",
            Self::AwaitsReview => "awaits review",
            Self::Approved => "approved",
            Self::Revoked => "revoked",
            Self::NeedsSetUp => "needs set-up",
            Self::InstructionsOnly => "instructions only",
        }
    }
}

pub fn skill(entry: &Entry) -> Markup {
    let standing = SkillStanding::of(entry);
    let tone = match standing {
        SkillStanding::Approved => Tone::Good,
        SkillStanding::Changed | SkillStanding::AwaitsReview | SkillStanding::NeedsSetUp => Tone::Warn,
        SkillStanding::HasProblems | SkillStanding::Revoked => Tone::Bad,
        SkillStanding::Disabled | SkillStanding::InstructionsOnly => Tone::Quiet,
    };
    badge(tone, standing.words())
}

pub fn script(standing: Standing) -> Markup {
    let tone = match standing {
        Standing::Approved => Tone::Good,
        Standing::Changed | Standing::NotApproved => Tone::Warn,
        Standing::Revoked => Tone::Bad,
    };
    badge(tone, standing)
}

pub fn environment(entry: &Entry) -> Markup {
    let tone = match entry.environment {
        None | Some(State::Ready(_)) => Tone::Good,
        Some(State::Building) => Tone::Warn,
        Some(State::Missing) => Tone::Quiet,
        Some(State::Failed(_)) => Tone::Bad,
    };
    badge(tone, entry.environment_word())
}

pub fn outcome(outcome: Outcome) -> Markup {
    badge(if outcome == Outcome::Ok { Tone::Good } else { Tone::Bad }, outcome)
}
