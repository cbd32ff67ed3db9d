//! Prints a review. Every line that comes from a skill stands behind a label or a line number of ours.

use super::terminal::{self, BOLD, DIM, GREEN, Lines, PLAIN, RED, YELLOW, labelled};
use crate::adopt::Hints;
use crate::approval::{Body, FileChange, IndexedFile, Line, PermissionChange, Review, Signatures, permissions};
use crate::error::{Kind, Result};
use crate::skill::manifest::Script;
use crate::skill::{ScriptId, ScriptName};
use crate::store::{Home, Snapshot};
use crate::text;

/// Shorter prefixes could be matched on purpose by another version.
const MIN_DIGEST_DIGITS: usize = 32;

pub fn digest_prefix(written: &str) -> Result<String, String> {
    let hex = written.trim().trim_start_matches("sha256:").to_ascii_lowercase();
    if (MIN_DIGEST_DIGITS..=64).contains(&hex.len()) && hex.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return Ok(hex);
    }
    Err("give 32 to 64 hex digits; `skillgate show SKILL` prints the whole digest".into())
}

pub fn require_digest(snapshot: &Snapshot, prefix: Option<&str>) -> Result<()> {
    if prefix.is_none_or(|prefix| snapshot.digest().as_str().starts_with(prefix)) {
        return Ok(());
    }
    let skill = snapshot.name();
    Err(Kind::Changed
        .because(format!("{skill} does not have that digest"))
        .hint(format!("See what is installed with `skillgate diff {skill}` and `skillgate show {skill}`.")))
}

pub fn print_overview(snapshot: &Snapshot) {
    terminal::print(&overview(snapshot));
}

fn overview(snapshot: &Snapshot) -> Lines {
    let skill = snapshot.skill();
    let mut lines = vec![(BOLD, snapshot.name().to_string())];
    let mut field = |label: &str, value: &str| lines.push((PLAIN, labelled(label, value)));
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
    lines
}

pub fn print_script(id: &ScriptId, script: &Script) {
    terminal::print(&script_lines(id, script));
}

fn script_lines(id: &ScriptId, script: &Script) -> Lines {
    let mut lines = Lines::new();
    heading(format!("{id} (tool {})", id.tool_name()), &mut lines);
    lines.push((PLAIN, labelled("description", &text::folded(&script.description))));
    lines.extend(permissions(script).into_iter().map(|(topic, value)| (PLAIN, labelled(&topic.to_string(), &value))));
    lines
}

fn heading(title: impl Into<String>, lines: &mut Lines) {
    lines.extend([(PLAIN, String::new()), (BOLD, title.into())]);
}

/// What the chosen scripts may do, the index, the hints and then the files. Also returns its extent in a few words.
///
/// With `reader`, the code is read for hints in that home's sandbox.
pub fn whole(review: &Review, is_chosen: impl Fn(&ScriptName) -> bool, reader: Option<&Home>) -> (Lines, String) {
    let mut lines = what_it_may_do(review, &is_chosen);
    let notices = review.notices_for(|script| is_chosen(&script.name));
    lines.extend((!notices.is_empty()).then(|| (PLAIN, String::new())));
    lines.extend(notices.iter().map(|notice| (YELLOW, format!("! {notice}"))));
    if let Some(base) = review.base_digest().filter(|_| !review.is_update()) {
        heading(format!("Nothing has changed since the approval of {}.", base.short()), &mut lines);
        return (lines, "none".to_owned());
    }
    let files = review.contents();
    index_lines(review, &files, &mut lines);
    if let Some(home) = reader {
        heading(Hints::title(review), &mut lines);
        hint_lines(&Hints::of(home, review), &mut lines);
    }
    let shown: Vec<_> = files.iter().filter_map(|(_, shown)| shown.as_ref()).collect();
    for file in &shown {
        file_lines(file, &mut lines);
    }
    let changed = shown.iter().flat_map(|file| file.lines()).filter(|line| line.sign != ' ').count();
    let left_out = match files.iter().filter(|(file, shown)| shown.is_none() && !file.is_unchanged()).count() {
        0 => String::new(),
        count => format!("; {} only listed", text::count(count, "data file")),
    };
    (lines, format!("{} in {}, shown above{left_out}", text::count(changed, "line"), text::count(shown.len(), "file")))
}

pub fn what_it_may_do(review: &Review, is_chosen: impl Fn(&ScriptName) -> bool) -> Lines {
    let snapshot = review.snapshot();
    if let Some(base) = review.base_digest().filter(|_| review.is_update()) {
        let mut lines =
            vec![(BOLD, snapshot.name().to_string()), (PLAIN, labelled("digest", snapshot.digest().as_str()))];
        heading(format!("Permissions and packages, compared with the approved version {}", base.short()), &mut lines);
        permission_lines(&review.permission_changes(), &mut lines);
        return lines;
    }
    let mut lines = overview(snapshot);
    for script in snapshot.skill().manifest.scripts.iter().filter(|script| is_chosen(&script.name)) {
        lines.extend(script_lines(&ScriptId { skill: snapshot.name().clone(), script: script.name.clone() }, script));
    }
    lines
}

fn index_lines(review: &Review, files: &[(IndexedFile, Option<FileChange>)], lines: &mut Lines) {
    let (name, digest) = (review.snapshot().name(), review.snapshot().digest());
    heading(
        if review.is_update() { "Changes in files" } else { "Files, with no reviewed version to compare with" },
        lines,
    );
    let (unchanged, changed): (Vec<_>, Vec<_>) = files.iter().partition(|(file, _)| file.is_unchanged());
    for (file, shown) in &changed {
        let state = if review.is_update() { format!("{:<13}", file.state()) } else { String::new() };
        let mark = if shown.is_none() { '*' } else { ' ' };
        lines.push((PLAIN, format!("  {state}{:<12} {:>11} {mark} {}", file.kind.to_string(), file.size, file.path)));
    }
    if changed.iter().any(|(_, shown)| shown.is_none()) {
        let command = format!("skillgate show {name} --digest {digest} --file PATH");
        lines.push((YELLOW, format!("  * Data that is not shown below. To read one: {command}")));
    }
    if !unchanged.is_empty() {
        let count = text::count(unchanged.len(), "other file");
        lines.push((DIM, format!("  {count} as approved. To see everything: skillgate diff {name} --all")));
    }
}

fn hint_lines(hints: &Hints, lines: &mut Lines) {
    lines.push((DIM, format!("  {}", Hints::CAUTION)));
    for (topic, all) in &hints.by_topic {
        for (index, hint) in all.iter().enumerate() {
            let line = labelled(if index == 0 { topic } else { "" }, &format!("{}  in {}", hint.name, hint.place));
            lines.push(if hint.is_not_allowed {
                (YELLOW, format!("{line}  ({})", Hints::NOT_ALLOWED))
            } else {
                (PLAIN, line)
            });
        }
    }
    lines.extend(hints.remarks.iter().map(|remark| (PLAIN, format!("  {remark}"))));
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

pub fn file_lines(FileChange { path, change, body, .. }: &FileChange, lines: &mut Lines) {
    heading(format!("{change}: {path}"), lines);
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
            lines.extend(changed_words(line).map(|words| (style.bold(), words)));
        }
    }
}

/// A line of its own and without a number, so that it needs no colour and no line of a skill can pass for it.
fn changed_words(line: &Line) -> Option<String> {
    let words = text::list(line.changed_words.iter().map(|range| text::quoted(&line.text[range.clone()])));
    let verb = if line.sign == '+' { "new" } else { "gone" };
    (!words.is_empty()).then(|| format!("      ^ {verb}: {words}"))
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
