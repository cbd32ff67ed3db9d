//! Prints a review. Every line that comes from a skill stands behind a label or a line number of ours.

use super::terminal::{self, BOLD, DIM, GREEN, PLAIN, RED, YELLOW, field, heading, say, styled};
use crate::approval::{Body, FileChange, PermissionChange, Review, permissions};
use crate::skill::ScriptId;
use crate::skill::manifest::Script;
use crate::store::Snapshot;
use crate::text;

pub fn print_overview(snapshot: &Snapshot) {
    let skill = snapshot.skill();
    styled(BOLD, snapshot.name().as_str());
    field("description", &text::folded(skill.description()));
    field("digest", snapshot.digest().as_str());
    skill.manifest.python.iter().for_each(|python| field("python", &python.to_string()));
    if skill.lock_file.is_empty() {
        field("packages", "none");
    }
    for (index, package) in skill.lock_file.packages().enumerate() {
        field(if index == 0 { "packages" } else { "" }, package.requirement());
    }
}

pub fn print_script(id: &ScriptId, script: &Script) {
    heading(&format!("{id} (tool {})", id.tool_name()));
    field("description", &text::folded(&script.description));
    for (label, value) in permissions(script) {
        field(label, &value);
    }
}

/// Permissions and packages first, then files.
pub fn print_changes(review: &Review) {
    match review.base_digest() {
        Some(base) if base == review.snapshot().digest() => {
            return say(&format!("Nothing has changed since {} was approved.", base.short()));
        }
        Some(base) => {
            styled(BOLD, &format!("Permissions and packages, compared with the approved version {}", base.short()));
            print_permission_changes(&review.permission_changes());
        }
        None => say("There is no approved version to compare with, so every file is shown."),
    }
    review.file_changes().iter().for_each(print_file_change);
}

fn print_permission_changes(changes: &[PermissionChange]) {
    if changes.is_empty() {
        say("  unchanged");
    }
    for PermissionChange { subject, before, after } in changes {
        before.iter().for_each(|value| styled(RED, &format!("  - {subject}: {value}")));
        after.iter().for_each(|value| styled(GREEN, &format!("  + {subject}: {value}")));
    }
}

fn print_file_change(FileChange { path, change, body }: &FileChange) {
    heading(&format!("{change}: {path}"));
    match body {
        Body::Binary { bytes, sha256 } => {
            styled(YELLOW, &format!("  binary, not shown: {}, SHA-256 {sha256}", text::size(*bytes)))
        }
        Body::Hunks(hunks) => {
            for (index, hunk) in hunks.iter().enumerate() {
                if index > 0 {
                    styled(DIM, "  ...");
                }
                for line in hunk {
                    let style = match line.sign {
                        '+' => GREEN,
                        '-' => RED,
                        _ => PLAIN,
                    };
                    styled(style, &format!("{:>5} {} {}", line.number, line.sign, line.text));
                }
            }
        }
    }
}

pub fn print_notices(review: &Review) {
    for notice in review.notices() {
        terminal::styled(YELLOW, &format!("! {notice}"));
    }
}
