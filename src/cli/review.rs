//! Prints a review. Every line that comes from a skill stands behind a label or a line number of ours.

use super::terminal::{self, BOLD, DIM, GREEN, Lines, PLAIN, RED, YELLOW, field, heading, styled};
use crate::approval::{Body, FileChange, PermissionChange, Review, Signatures, permissions};
use crate::skill::ScriptId;
use crate::skill::manifest::Script;
use crate::store::{Home, Snapshot};
use crate::text;

pub fn print_overview(snapshot: &Snapshot) {
    let skill = snapshot.skill();
    styled(BOLD, snapshot.name().as_str());
    field("description", &text::folded(skill.description()));
    field("digest", snapshot.digest().as_str());
    if let Some(python) = &skill.manifest.python {
        field("python", &python.to_string());
    }
    if let Some(node) = &skill.manifest.node {
        field("node", &node.to_string());
    }
    if skill.package_count() == 0 {
        field("packages", "none");
    }
    let of_python = skill.lock_file.packages().map(|package| package.requirement().to_owned());
    let of_npm = skill.npm_packages().into_iter().map(|package| format!("{} {}", package.title(), package.integrity));
    for (index, package) in of_python.chain(of_npm).enumerate() {
        field(if index == 0 { "packages" } else { "" }, &package);
    }
}

pub fn print_script(id: &ScriptId, script: &Script) {
    heading(&format!("{id} (tool {})", id.tool_name()));
    field("description", &text::folded(&script.description));
    for (topic, value) in permissions(script) {
        field(&topic.to_string(), &value);
    }
}

/// Permissions and packages first, then files. Also returns the same in one line.
pub fn changes(review: &Review) -> (Lines, String) {
    let mut lines = Lines::new();
    match review.base_digest() {
        Some(base) if base == review.snapshot().digest() => {
            lines.push((PLAIN, format!("Nothing has changed since the approval of {}.", base.short())));
        }
        Some(base) => {
            lines
                .push((BOLD, format!("Permissions and packages, compared with the approved version {}", base.short())));
            permission_lines(&review.permission_changes(), &mut lines);
        }
        None => lines.push((PLAIN, "There is no reviewed version to compare with, so every file is shown.".into())),
    }
    let files = review.file_changes();
    let before = lines.len();
    for file in &files {
        file_lines(file, &mut lines);
    }
    let changed = lines[before..].iter().filter(|(style, _)| [GREEN, RED].contains(style)).count();
    (lines, format!("{} in {}, shown above", text::count(changed, "line"), text::count(files.len(), "file")))
}

pub fn file_changes(review: &Review) -> Lines {
    let mut lines = Lines::new();
    for file in &review.file_changes() {
        file_lines(file, &mut lines);
    }
    lines
}

fn permission_lines(changes: &[PermissionChange], lines: &mut Lines) {
    if changes.is_empty() {
        lines.push((PLAIN, "  unchanged".into()));
    }
    for PermissionChange { subject, before, after } in changes {
        lines.extend(before.iter().map(|value| (RED, format!("  - {subject}: {value}"))));
        lines.extend(after.iter().map(|value| (GREEN, format!("  + {subject}: {value}"))));
    }
}

fn file_lines(FileChange { path, change, body, .. }: &FileChange, lines: &mut Lines) {
    lines.extend([(PLAIN, String::new()), (BOLD, format!("{change}: {path}"))]);
    let hunks = match body {
        Body::Binary { bytes, sha256 } => {
            return lines.push((YELLOW, format!("  binary, not shown: {}, SHA-256 {sha256}", text::size(*bytes))));
        }
        Body::Hunks(hunks) => hunks,
    };
    for (index, hunk) in hunks.iter().enumerate() {
        lines.extend((index > 0).then(|| (DIM, "  ...".to_owned())));
        for line in hunk {
            let style = match line.sign {
                '+' => GREEN,
                '-' => RED,
                _ => PLAIN,
            };
            lines.push((style, format!("{:>5} {} {}", line.number, line.sign, line.text)));
        }
    }
}

pub fn print_notices(notices: &[String]) {
    for notice in notices {
        terminal::styled(YELLOW, &format!("! {notice}"));
    }
}

pub fn print_signatures(home: &Home, snapshot: &Snapshot) {
    let lines = Signatures::of(home, snapshot.digest()).map(|signatures| signatures.history());
    terminal::bullets("Signatures", &lines.unwrap_or_default());
}
