//! A skill's page: what it may do, what changed, its code, and the decision.

use std::sync::Arc;

use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{self, Tone, marked, notice, visible};
use super::request::{Reply, Request};
use super::{Console, acts, badges, code, markdown, settings};
use crate::approval::{FileChange, PermissionChange, Review, Signatures, Status, Topic, permissions, trusted};
use crate::catalog::{Entry, ScriptEntry, Setting, Standing};
use crate::environment::State;
use crate::error::Result;
use crate::skill::{INSTRUCTIONS_FILE, Language, manifest};
use crate::store::{Mode, Snapshot};
use crate::{adopt, text};

/// Files other than code are left to pages of their own once the page is this long.
const MAX_INLINE_BYTES: usize = 300 << 10;

pub fn show(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let entry = console.catalog.entry(&request.skill()?)?;
    let (name, place) = (&entry.name, format!("skills/{}", entry.name));
    let installed = entry.snapshot.as_ref().map(Snapshot::digest);
    let can_roll_back = trusted::version_to_restore(&console.home, name, &entry.record, installed).is_some();
    let saved = console.catalog.settings(name);
    let has_settings = saved.as_ref().is_ok_and(|saved| !saved.is_empty())
        || entry.scripts.iter().any(|one| settings::savable(&one.script).next().is_some());
    let body = html! {
        .head {
            h1 { (name) " " (badges::skill(&entry)) }
            .actions {
                @if entry.problems.is_empty() && entry.scripts.iter().any(|script| script.status != Status::Approved) {
                    a.button href={ (place) "#decision" } { "Go to the decision" }
                }
                @if has_settings { a.button href={ (place) "/settings" } { "Settings" } }
                a.button href={ (place) "/edit" } { "Edit" }
                a.button href={ (place) "/export" } { "Export" }
                (layout::form(&format!("{place}/active"), &html! {
                    @if entry.record.disabled { button name="active" value="true" { "Enable" } }
                    @else { button name="active" value="false" { "Disable" } }
                }))
                @if can_roll_back { (layout::form(&format!("{place}/rollback"), &html! { button { "Roll back" } })) }
            }
        }
        @for snapshot in entry.snapshot.iter() { p.lead { (visible(snapshot.skill().description())) } }
        @for problem in &entry.problems { (notice(Tone::Bad, problem)) }
        @if let Err(damage) = &saved { (notice(Tone::Bad, &layout::sentence(damage))) }
        @if let Some(snapshot) = &entry.snapshot { (review(console, &entry, snapshot, saved.as_deref().unwrap_or_default())) }
    };
    Ok(Reply::page(name.as_str(), body))
}

fn review(console: &Console, entry: &Entry, snapshot: &Snapshot, saved: &[Setting]) -> Markup {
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
            @let folder = console.home.skill_folder(&entry.name);
            (notice(Tone::Quiet, &format!("Its scripts have no manifest, so none can run. `skillgate adopt {}` drafts one.", folder.display())))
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
                dt { "Environment" } dd #environment aria-live="polite" { (environment(entry)) }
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
            @for script in &entry.scripts { (script_card(entry, script, saved)) }
        }
        h2 { "Instructions for the model" }
        .card { (markdown::instructions(snapshot.files().get_in_any_case(INSTRUCTIONS_FILE).unwrap_or_default())) }
        (all_files(snapshot, &files, has_unread_code))
        @if entry.problems.is_empty() && (!entry.scripts.is_empty() || entry.is_text_withheld()) {
            #decision { (decision(console, entry, snapshot)) }
        }
    }
}

fn environment(entry: &Entry) -> Markup {
    let is_building = entry.environment == Some(State::Building);
    let is_approved = entry.scripts.iter().any(|script| script.status == Status::Approved);
    html! {
        .actions data-poll=[is_building.then(|| format!("skills/{}/environment", entry.name))] {
            (badges::environment(entry))
            @match &entry.environment {
                Some(State::Ready(built)) => span { (built.title()) },
                Some(State::Failed(reason)) => span { (visible(reason)) },
                Some(State::Missing) if !is_approved => span.hint { "It is built when you approve." },
                _ => {},
            }
            @if is_approved && !is_building {
                (layout::form(&format!("skills/{}/rebuild", entry.name), &html! { button.small { "Rebuild" } }))
            }
        }
    }
}

pub fn environment_state(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    Ok(Reply::Fragment(environment(&console.catalog.entry(&request.skill()?)?)))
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

fn script_card(entry: &Entry, one: &ScriptEntry, saved: &[Setting]) -> Markup {
    let ScriptEntry { id, script, status, signature_problem, offer } = one;
    let approval = entry.record.approvals.get(&id.script).filter(|_| *status == Status::Approved);
    html! {
        section.card {
            .head {
                h3 { (id.script) " " (badges::script(entry.standing_of(one))) }
                @if approval.is_some() {
                    .actions {
                        a.button.small href={ "skills/" (id.skill) "/try/" (id.script) } { "Try it" }
                        (layout::form(&format!("skills/{}/revoke", id.skill), &html! {
                            button.small.danger name="revoke" value=(id.script) aria-label={ "Revoke " (id.script) } { "Revoke" }
                        }))
                    }
                }
            }
            p { (visible(&script.description)) }
            dl {
                dt { "Tool" } dd { code { (id.tool_name()) } }
                @for (topic, value) in permissions(script) {
                    dt { (topic) } dd.online[topic == Topic::Hosts && !script.network.is_denied()] { (marked(&value)) }
                }
                @for Setting { name, value, .. } in saved.iter().filter(|setting| setting.script == id.script) {
                    dt { "Setting" } dd { code { (visible(&format!("{name} = {value}"))) } }
                }
                @if let Some(approval) = approval {
                    dt { "Approved" }
                    dd {
                        "by " (visible(&approval.by)) " on " (layout::when(approval.at)) ", "
                        (if approval.no_confirm { "runs without confirmation" } else { "confirmed before each run" })
                    }
                    @if let Err(why) = offer { dt { "Not offered" } dd { (visible(&why.to_string())) } }
                }
                @if let Some(why) = signature_problem { dt { "Signatures" } dd { (visible(&format!("It {why}. {}.", why.next_step(&id.skill)))) } }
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

fn decision(console: &Console, entry: &Entry, snapshot: &Snapshot) -> Markup {
    let (name, digest) = (snapshot.name(), snapshot.digest());
    let needs_signatures = console.home.policy().is_ok_and(|policy| policy.mode == Mode::TwoParty);
    let is_text_only = entry.scripts.is_empty();
    let open: Vec<_> = entry
        .scripts
        .iter()
        .filter(|one| !needs_signatures || one.signature_problem.is_none() && one.status != Status::Approved)
        .collect();
    let is_unasked = |one: &ScriptEntry| {
        one.status == Status::Approved && entry.record.approvals.get(&one.id.script).is_some_and(|it| it.no_confirm)
    };
    html! {
        @if needs_signatures && is_text_only || entry.scripts.iter().any(|one| one.signature_problem.is_some()) {
            h2 { "Approval takes two people here" }
            .card.decision {
                p { "Its author signs it:" }
                pre { code { "skillgate sign " (name) " --key KEY_FILE" } }
                p { "Then a listed reviewer signs exactly the version on this page:" }
                pre { code { "skillgate approve " (name) " --digest " (digest) " --key KEY_FILE" } }
            }
        }
        @if !needs_signatures && is_text_only || !open.is_empty() {
            h2 { "Your decision" }
            (layout::form(&format!("skills/{name}/approve"), &html! {
                .card.decision {
                    (layout::shown(digest))
                    @for one in open {
                        .choice role="group" aria-label=(one.id.script) {
                            label { input type="checkbox" name="script" value=(one.id.script) checked[entry.standing_of(one) != Standing::Revoked]; strong { (one.id.script) } }
                            @if !one.script.network.is_denied() { span.hint { "Always confirmed, since it can send your data out" } }
                            @else if !needs_signatures {
                                label { input type="checkbox" name="no_confirm" value=(one.id.script) checked[is_unasked(one)]; "Run without confirmation" }
                            }
                        }
                    }
                    p.actions {
                        button.primary { "Approve version " (digest.short()) }
                        span.hint { "Any later change to a file needs a new approval." }
                    }
                }
            }))
        }
    }
}
