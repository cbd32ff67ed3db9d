//! The review on a skill's page: what it may do, what changed, and its code.

use maud::{Markup, html};

use super::layout::{Tone, marked, notice, visible};
use super::{Console, decision, environment, files, script_card};
use crate::approval::{PermissionChange, Review, Signatures, Status};
use crate::catalog::{Entry, Setting};
use crate::store::Snapshot;

pub fn show(console: &Console, entry: &Entry, snapshot: &Snapshot, saved: &[Setting]) -> Markup {
    let skill = snapshot.skill();
    // If the approvals cannot be read, the page says why, and nothing counts as reviewed.
    let review = &console.catalog.review(snapshot, &[]).unwrap_or_else(|_| Review::between(None, snapshot));
    // An update has changes to show even if some of its code was never read, and is therefore shown in full.
    let update = console.catalog.changes(snapshot).ok().filter(Review::is_update);
    let has_approved_script = entry.scripts.iter().any(|script| script.status == Status::Approved);
    let cards = html! { @for script in &entry.scripts { (script_card::show(entry, script, saved)) } };
    let signatures = Signatures::of(&console.home, snapshot.digest()).map(|all| all.history()).unwrap_or_default();
    html! {
        @for warning in review.notices() { (notice(Tone::Warn, &warning)) }
        @if entry.is_text_withheld() { (notice(Tone::Quiet, "Models do not get this version's text until it is approved.")) }
        @for warning in skill.warnings() { (notice(Tone::Quiet, warning)) }
        @if crate::adopt::is_adoptable(snapshot.files()) {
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
        @if let Some(update) = &update { (permission_changes(update)) }
        @if !entry.scripts.is_empty() {
            @if review.is_update() && update.is_some() && !has_approved_script {
                details.card.folded { summary { "All that each script may do" } (cards) }
            } @else {
                h2 { "What each script may do" }
                (cards)
            }
        }
        (files::show(console, review, &format!("skills/{}", entry.name)))
        @if entry.problems.is_empty() && (!entry.scripts.is_empty() || entry.is_text_withheld()) {
            #decision { (decision::form(console, entry, snapshot)) }
        }
    }
}

fn permission_changes(review: &Review) -> Markup {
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
    }
}
