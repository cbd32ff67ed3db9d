//! Reads entries as version 0.1.0 wrote them. It kept two facts in `note` that now have types of their own.
//!
//! The log itself is never rewritten.

use std::path::Path;

use serde_json::{Map, Value};

use super::entry::{Action, Entry, Origin};
use crate::store::Source;

pub fn upgrade(entry: &mut Entry, home: &Path) {
    match (entry.action, entry.note.as_deref()) {
        (Action::Run, Some("an author's trial")) => {
            entry.action = Action::Try;
            entry.note = None;
        }
        (Action::Add | Action::Adopt, Some(note)) if entry.origin.is_none() => {
            entry.origin = Some(Origin::of(source_in(note), home));
        }
        _ => {}
    }
}

/// Whether a line holds no more than a refusal of version 0.1.0 does, so that it can vouch for nothing and excuse nothing.
pub fn is_old_refusal(line: &[u8]) -> bool {
    const KEYS: [&str; 9] = ["at", "by", "action", "skill", "scripts", "tool", "via", "note", "refusal"];
    serde_json::from_slice::<Map<String, Value>>(line).is_ok_and(|fields| {
        fields.get("action").is_some_and(|action| action == "refuse")
            && fields.keys().all(|key| KEYS.contains(&key.as_str()))
    })
}

/// The note is a location, followed for a git repository by " at " and the commit.
fn source_in(note: &str) -> Source {
    let is_commit = |text: &str| [40, 64].contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    match note.rsplit_once(" at ") {
        Some((location, commit)) if is_commit(commit) => {
            Source { location: location.to_owned(), commit: Some(commit.to_owned()) }
        }
        _ => Source::at(note),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_is_told_from_a_folder_with_at_in_its_name() {
        let commit = "c".repeat(40);
        let of_git = source_in(&format!("https://example.com/skills at {commit}"));
        assert_eq!(of_git, Source { location: "https://example.com/skills".into(), commit: Some(commit) });
        assert_eq!(source_in("/skills at work/payroll"), Source::at("/skills at work/payroll"));
    }
}
