//! What a script made or did, and the user does not get.
//!
//! Invariant: the names are the script's output, so they go to the log alone. A caller is told counts and reasons.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::skill::manifest::Outputs;
use crate::store::log::Undelivered;
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    UndeclaredType,
    Hidden,
    Special,
    EmptyFolder,
    InHome,
    InState,
    Temporary,
    Elsewhere,
    DeletedCopy,
    RunFailed,
}

impl Reason {
    /// Words that follow a count, or a name in brackets.
    fn words(self, rule: &Outputs) -> String {
        match self {
            Self::UndeclaredType if rule.to_string().is_empty() => "from a script that declares no outputs".into(),
            Self::UndeclaredType => {
                format!("of a type that the script does not declare ({rule})")
            }
            Self::Hidden => "hidden, and not in the manifest's `hidden` list".into(),
            Self::Special => "not a plain file".into(),
            Self::EmptyFolder => "with nothing in it (a folder)".into(),
            Self::InHome => "written to HOME, which is not kept".into(),
            Self::InState => "saved in the skill's state, whose place `skillgate state` shows".into(),
            Self::Temporary => "left in the temporary folder".into(),
            Self::Elsewhere => "written outside the output folder".into(),
            Self::DeletedCopy => "deleted from the copies of the inputs, while the user's own stays".into(),
            Self::RunFailed => "left by a run that failed".into(),
        }
    }
}

#[derive(Default)]
pub struct Losses(Vec<(PathBuf, Reason)>);

impl Losses {
    /// `place` is below the script's folder.
    pub fn note(&mut self, place: &Path, reason: Reason) {
        self.0.push((place.to_owned(), reason));
    }

    pub fn warning(&self, rule: &Outputs) -> Option<String> {
        let mut counts = BTreeMap::new();
        for (_, reason) in &self.0 {
            *counts.entry(*reason).or_insert(0) += 1;
        }
        let parts: Vec<_> = counts.iter().map(|(reason, count)| format!("{count} {}", reason.words(rule))).collect();
        (!parts.is_empty()).then(|| {
            let files = text::count(self.0.len(), "file");
            format!("The user did not get {files}, which `skillgate log` names: {}.", parts.join("; "))
        })
    }

    pub fn for_the_log(&self, rule: &Outputs) -> Vec<Undelivered> {
        let entry = |(place, reason): &(PathBuf, Reason)| Undelivered {
            name: text::with_slashes(&place.to_string_lossy()),
            reason: reason.words(rule),
        };
        self.0.iter().map(entry).collect()
    }
}
