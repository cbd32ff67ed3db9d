//! Sets up the scripts of a skill that has no manifest: shows the draft, asks about its guesses, and locks packages.
//!
//! Invariant: no guessed package is fetched, and no host allowed, without the person's own answer.

use std::collections::BTreeSet;
use std::sync::Arc;

use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{self, Tone, notice, visible};
use super::request::{Reply, Request};
use super::{Console, acts};
use crate::adopt::{self, Draft, HostOffer, LockFiles, Neighbours, Skipped, Wanted, Wishes};
use crate::error::{Kind, Result};
use crate::run::find_programs;
use crate::skill::Files;
use crate::skill::manifest::{self, Manifest};
use crate::store::Snapshot;
use crate::text;

/// Returns the files without what an earlier set-up added, and the draft for them.
fn draft_for(console: &Console, installed: &Snapshot) -> Result<(Snapshot, Draft)> {
    let (name, plain) = (installed.name(), console.admin.before_set_up(installed).unwrap_or_else(|| installed.clone()));
    if !adopt::is_adoptable(plain.files()) {
        return Err(Kind::Refused.because(format!("there is nothing to set up: {name} has a manifest, or no scripts")));
    }
    let mut neighbours = console.neighbours.lock().get(name).map(|known| Neighbours::clone(known)).unwrap_or_default();
    let record = console.home.record(name)?;
    if let Some((source, selection)) = record.source.as_ref().zip(record.selection()) {
        neighbours = neighbours.and_on_disk(source, &selection.folder);
    }
    let draft = adopt::draft(&console.home, plain.files(), &neighbours)?;
    Ok((plain, draft))
}

pub fn form(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let snapshot = console.home.snapshot(&request.skill()?)?;
    let (name, (plain, draft)) = (snapshot.name(), draft_for(console, &snapshot)?);
    let wishes = draft.wishes(plain.files(), &draft.python);
    let is_unedited = console.home.record(name)?.last_added.as_ref() == Some(snapshot.digest());
    let (what_follows, button) = if is_unedited && console.admin.approves_on_add() {
        ("The policy here approves that at once, with no review.", "Set up and approve")
    } else {
        ("You review that before anything runs.", "Set up and review")
    };
    let body = html! {
        .head { h1 { "Set up the scripts" } a.button href={ "skills/" (name) } { "Back to " (name) } }
        p.lead {
            "skillgate has read the scripts of " (name) " without running them. It can write a manifest, which says what "
            "each script takes and may do. " (what_follows)
        }
        @for note in &draft.notes { (notice(Tone::Quiet, note)) }
        (programs(&draft, plain.files()))
        h2 { "Scripts " span.count { (draft.scripts.len()) } }
        (scripts(&draft))
        @if !draft.scripts.is_empty() {
            (layout::form(&format!("skills/{name}/adopt"), &html! {
                (layout::shown(snapshot.digest()))
                @for (list, wishes) in wishes.iter().enumerate() { (packages(list, wishes)) }
                (hosts(&draft.offers))
                p.actions { button.primary { (button) } }
                (layout::working("Looking up the packages and fixing their versions. This can take a minute."))
            }))
        }
    };
    Ok(Reply::page(format!("Set up {name}"), body))
}

/// Whether this computer has the programs that the scripts need.
fn programs(draft: &Draft, files: &Files) -> Markup {
    let (mut installed, mut lacks) = (BTreeSet::new(), Vec::new());
    for script in Manifest::parse(draft.manifest.as_bytes(), files, &mut Vec::new()).scripts {
        match find_programs(&script) {
            Ok(_) => installed.extend(script.programs.iter().map(ToString::to_string)),
            Err(lack) => lacks.push(lack),
        }
    }
    html! {
        @if !installed.is_empty() { (notice(Tone::Quiet, &format!("Installed on this computer: {}.", text::list(installed)))) }
        @for lack in &lacks { (notice(Tone::Warn, &layout::sentence(lack))) }
    }
}

fn scripts(draft: &Draft) -> Markup {
    html! {
        .card {
            @if draft.scripts.is_empty() { p { "No script can be set up. The skill's instructions work without one." } }
            @for script in &draft.scripts { code.chip { (visible(script)) } " " }
            @for Skipped { path, why } in &draft.skipped { p.hint { code { (visible(path)) } " is left out: " (visible(why)) } }
            @if !draft.passed_over.is_empty() {
                p.hint { "Passed over as libraries or tests: " (visible(&text::cut(&text::list(&draft.passed_over), 600))) }
            }
        }
    }
}

/// The field that holds the answer about one guess. A name can be in several lists, and mean another package in each.
fn field_of(list: usize, package: &Wanted) -> String {
    format!("use.{list}.{}", package.requirement)
}

fn packages(list: usize, wishes: &Wishes) -> Markup {
    html! {
        @if !wishes.packages.is_empty() {
            h2 { (wishes.registry_name()) " packages" }
            .card {
                @if wishes.packages.iter().any(|package| package.guessed) {
                    p {
                        "Some names are guessed from what the scripts import. A wrong one could be a stranger's package, "
                        "so use only those that you know or have looked up. A script that needs one that you leave out cannot run."
                    }
                }
                @for package in wishes.packages {
                    .choice role="group" aria-label=(text::line(&package.requirement)) {
                        span { strong { (visible(&package.requirement)) } " " span.hint { (visible(&package.origin)) } }
                        @if package.guessed {
                            .actions {
                                label { input type="radio" name=(field_of(list, package)) value="yes" required; "Use it" }
                                label { input type="radio" name=(field_of(list, package)) value="no"; "Leave it out" }
                            }
                        } @else { span.hint { "Named by the skill itself" } }
                    }
                }
            }
        }
    }
}

fn hosts(offers: &[HostOffer]) -> Markup {
    html! {
        @if !offers.is_empty() {
            h2 { "Hosts" }
            .card {
                p { "These scripts call hosts on the internet, and could send them whatever they are given." }
                @for HostOffer { script, hosts, credentials } in offers {
                    .choice {
                        label { input type="checkbox" name="online" value=(script); "Let " (script) " reach " (text::list(hosts)) }
                        @for credential in credentials { span.hint { "with the credential " (credential) } }
                    }
                }
            }
        }
    }
}

pub fn submit(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        #[serde(default)]
        online: Vec<String>,
    }
    let snapshot = console.home.snapshot(&request.skill()?)?;
    acts::require_shown(request, &snapshot)?;
    let (plain, mut draft) = draft_for(console, &snapshot)?;
    if draft.scripts.is_empty() {
        return Err(Kind::Refused.because("no script can be set up"));
    }
    draft.allow_hosts(&request.form::<Form>()?.online);
    let (mut additions, mut all_warnings) =
        (vec![(manifest::FILE.to_owned(), draft.manifest.clone().into_bytes())], Vec::new());
    for (list, wishes) in draft.wishes(plain.files(), &draft.python).iter().enumerate() {
        let is_agreed = |package: &Wanted| !package.guessed || request.text(&field_of(list, package)) == "yes";
        let (wanted, refused): (Vec<_>, Vec<_>) = wishes.packages.iter().cloned().partition(is_agreed);
        let LockFiles { files, warnings } = wishes.lock(&console.home, plain.files(), &wanted, &|_| {})?;
        additions.extend(files);
        all_warnings.extend(warnings);
        if !refused.is_empty() {
            let names = text::list(refused.iter().map(|package| &package.requirement));
            all_warnings.push(format!("You left out {names}. A script that needs one of them cannot run."));
        }
    }
    let added = console.admin.adopt(&snapshot, &additions)?;
    let count = text::count(draft.scripts.len(), "script");
    request.tell(
        Tone::Good,
        format!("Set up {count}. Read below what each may do, and the manifest's lines that are marked as guesses."),
    );
    all_warnings.extend(console.admin.policy_report(&added.snapshot).map(String::from));
    for warning in all_warnings {
        request.tell(Tone::Warn, warning);
    }
    acts::run_in_background(console, added.build);
    Ok(Reply::to_skill(snapshot.name()))
}
