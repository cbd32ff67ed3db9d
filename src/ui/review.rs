//! The review on a skill's page: what it may do, what changed, and its code.

use std::sync::Arc;

use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{Tone, marked, notice, visible};
use super::request::{Reply, Request};
use super::{Console, acts, code, decision, environment, markdown, script_card};
use crate::approval::{FileChange, PermissionChange, Review, Signatures};
use crate::catalog::{Entry, Setting};
use crate::error::Result;
use crate::skill::{INSTRUCTIONS_FILE, Language, manifest};
use crate::store::Snapshot;
use crate::{adopt, text};

/// Files other than code are left to pages of their own once the page is this long.
const MAX_INLINE_BYTES: usize = 300 << 10;

pub fn show(console: &Console, entry: &Entry, snapshot: &Snapshot, saved: &[Setting]) -> Markup {
    let skill = snapshot.skill();
    // If the approvals cannot be read, the page says why, and nothing counts as reviewed.
    let review = &console.catalog.changes(snapshot).unwrap_or_else(|_| Review::between(None, snapshot));
    let has_unread_code = !console.catalog.review(snapshot, &[]).is_ok_and(|review| review.base_digest().is_some());
    let files = Review::between(None, snapshot).file_changes();
    let is_update = review.base_digest().is_some_and(|base| base != snapshot.digest());
    let signatures = Signatures::of(&console.home, snapshot.digest()).map(|all| all.history()).unwrap_or_default();
    html! {
        @for warning in review.notices() { (notice(Tone::Warn, &warning)) }
        @if entry.is_text_withheld() { (notice(Tone::Quiet, "Models do not get this version's text until it is approved.")) }
        @for warning in skill.warnings() { (notice(Tone::Quiet, warning)) }
        @if adopt::is_adoptable(snapshot.files()) {
            (notice(Tone::Quiet, "Its scripts cannot run yet. “Set up its scripts”, above, is the next step."))
        }
        dl.card {
            dt { "Digest" } dd { code { (snapshot.digest()) } }
            @if let Some(source) = &entry.record.source { dt { "Source" } dd { (visible(&source.to_string())) } }
            @if let Some(python) = &skill.manifest.python {
                dt { "Python" } dd { (python) }
                dt { "Packages" }
                dd {
                    @if skill.lock_file.is_empty() { "none" }
                    @for package in skill.lock_file.packages() { code.chip { (package.requirement()) } " " }
                }
            }
            @if let Some(node) = &skill.manifest.node {
                dt { "Node" } dd { (node) }
                dt { "npm packages" }
                dd {
                    @if skill.npm.is_empty() { "none" }
                    @for package in skill.npm_packages() {
                        div { code.chip { (package.title()) } " " code.hint { (package.integrity) } }
                    }
                }
            }
            @if entry.environment.is_some() {
                dt { "Environment" } dd #environment aria-live="polite" { (environment::show(entry)) }
            }
            @if !signatures.is_empty() {
                dt { "Signatures" }
                dd {
                    @for line in &signatures { div { (marked(line)) } }
                    a href={ "skills/" (entry.name) "/export?signed=true" } { "Export with signatures" }
                }
            }
        }
        @if is_update { (changes(review, &files)) }
        @if !entry.scripts.is_empty() {
            h2 { "What each script may do" }
            @for script in &entry.scripts { (script_card::show(entry, script, saved)) }
        }
        h2 { "Instructions for the model" }
        .card { (markdown::instructions(snapshot.files().get_in_any_case(INSTRUCTIONS_FILE).unwrap_or_default())) }
        (all_files(snapshot, &files, has_unread_code))
        @if entry.problems.is_empty() && (!entry.scripts.is_empty() || entry.is_text_withheld()) {
            #decision { (decision::form(console, entry, snapshot)) }
        }
    }
}

fn changes(review: &Review, whole_files: &[FileChange]) -> Markup {
    let permissions = review.permission_changes();
    html! {
        h2 { "Changes in permissions and packages" }
        @if permissions.is_empty() { p.card { "None. The scripts may do what they could before." } } @else {
            table.list.card.changes {
                thead { tr { th { "What" } th { "Approved" } th { "Now" } } }
                @for PermissionChange { subject, before, after } in &permissions {
                    tr {
                        th scope="row" { (marked(subject)) }
                        td { @if let Some(before) = before { del { (marked(before)) } } @else { "–" } }
                        td { @if let Some(after) = after { ins { (marked(after)) } } @else { "–" } }
                    }
                }
            }
        }
        h2 { "Changes in files" }
        @for file in review.file_changes() {
            details.file open {
                summary { code { (marked(&file.path)) } span.hint { (file.change) } }
                (code::show(&file, Some(whole_files.iter().find(|whole| whole.path == file.path).unwrap_or(&file))))
            }
        }
    }
}

fn all_files(snapshot: &Snapshot, files: &[FileChange], has_unread_code: bool) -> Markup {
    let is_code = |FileChange { file, .. }: &FileChange| {
        Language::of_script(file, snapshot.files().get(file.as_str()).unwrap_or_default()).is_some()
            || file.as_str().eq_ignore_ascii_case(manifest::FILE)
    };
    let (code, others): (Vec<_>, Vec<_>) = files.iter().enumerate().partition(|(_, file)| is_code(file));
    let mut inline = 0;
    html! {
        h2 { "Files " span.count { (files.len()) } }
        @for (index, file) in code.into_iter().chain(others) {
            @let is_open = has_unread_code && is_code(file);
            @let fits = { inline += code::lines_of(file).map(|line| line.text.len()).sum::<usize>(); inline <= MAX_INLINE_BYTES };
            details.file open[is_open] {
                summary { code { (marked(&file.path)) } span.hint { (text::count(code::lines_of(file).count(), "line")) } }
                @if is_open || fits { (code::show(file, None)) } @else {
                    p.binary { a href={ "skills/" (snapshot.name()) "/file?digest=" (snapshot.digest()) "&index=" (index) } { "Show this file" } }
                }
            }
        }
    }
}

pub fn file(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Query {
        index: usize,
    }
    let snapshot = console.home.snapshot(&request.skill()?)?;
    acts::require_shown(request, &snapshot)?;
    let files = Review::between(None, &snapshot).file_changes();
    let file = files.get(request.form::<Query>()?.index);
    let body = html! {
        p { a href={ "skills/" (snapshot.name()) } { "Back to " (snapshot.name()) } }
        @if let Some(file) = file { h1 { (marked(&file.path)) } .file { (code::show(file, None)) } }
    };
    Ok(Reply::page(snapshot.name().as_str(), body))
}
