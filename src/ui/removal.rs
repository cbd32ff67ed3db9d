//! Removing a skill and declining a version. Each asks first, on a page that says what goes and what is kept.

use std::path::PathBuf;
use std::sync::Arc;

use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{self, Tone, visible};
use super::request::{Reply, Request};
use super::{Console, acts};
use crate::admin::{Declined, Fallback};
use crate::error::{Kind, Result};
use crate::skill::{Digest, SkillName};
use crate::text;

pub fn ask_to_remove(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let entry = console.catalog.entry(&request.skill()?)?;
    let name = &entry.name;
    let body = html! {
        h1 { "Remove " (name) "?" }
        p.lead { "Assistants can no longer use it, and a script of it that is running stops." }
        (layout::form(&format!("skills/{name}/remove"), &html! {
            @if let Some(snapshot) = &entry.snapshot { (layout::shown(snapshot.digest())) }
            (what_goes_and_stays(console, name))
            (buttons(name, &format!("Remove {name}")))
        }))
    };
    Ok(Reply::page(format!("Remove {name}?"), body))
}

fn what_goes_and_stays(console: &Console, name: &SkillName) -> Markup {
    // A damaged file of any of these must not keep a skill installed.
    let approvals = console.home.record(name).unwrap_or_default().approvals;
    let settings = console.catalog.settings(name).unwrap_or_default();
    let settings = text::list(settings.iter().map(|setting| format!("{} of {}", setting.name, setting.script)));
    let credentials = console.home.saved_credentials(name).unwrap_or_default();
    let has_state = console.catalog.state(name).is_ok_and(|state| state.current.is_some());
    html! {
        .split {
            section.card {
                h3 { "What goes" }
                ul {
                    li { "The skill, from the list" }
                    @if !approvals.is_empty() { li { "The approvals of " (text::list(approvals.keys())) } }
                    @if !settings.is_empty() { li { "The saved settings: " (visible(&settings)) } }
                    @if !credentials.is_empty() { li { "The saved credentials: " (text::list(credentials.keys())) } }
                }
            }
            section.card {
                h3 { "What is kept" }
                ul {
                    li { "A copy of the skill's files, with any edits" }
                    @if has_state { li { "Its state, which is set aside" } }
                    li { "The files that its runs made for you" }
                    li { "Its entries in the log" }
                }
            }
        }
        @if let Some(output) = console.admin.kept_output(name).ok().filter(|output| output.runs > 0) {
            p { label { input type="checkbox" name="delete_output"; " Also delete " (output) ". It can hold your data." } }
        }
    }
}

fn buttons(name: &SkillName, words: &str) -> Markup {
    html! { p.actions { button.danger { (words) } a.button href={ "skills/" (name) } { "Cancel" } } }
}

pub fn remove(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let name = request.skill()?;
    let kept_at = console.admin.remove_shown(&name, acts::shown_digest_if_any(request)?.as_ref())?;
    removed(console, request, &name, kept_at)
}

fn removed(console: &Console, request: &Request, name: &SkillName, kept_at: Option<PathBuf>) -> Result<Reply> {
    let kept = kept_at.map(|folder| format!(" Its files are kept in {}.", folder.display()));
    request.tell(Tone::Good, format!("Removed {name}.{}", kept.unwrap_or_default()));
    if !request.text("delete_output").is_empty() {
        request.tell(Tone::Good, format!("Deleted {}.", console.admin.delete_kept_output(name)?));
    }
    Ok(Reply::Go(String::new()))
}

pub fn ask_to_decline(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let snapshot = console.home.snapshot(&request.skill()?)?;
    let (name, digest) = (snapshot.name(), snapshot.digest());
    let fallback = console.admin.fallback_for(&snapshot)?.ok_or_else(|| {
        Kind::Refused.because(format!("this version of {name} was approved, so there is nothing to decline"))
    })?;
    let body = html! {
        h1 { "Decline version " (digest.short()) " of " (name) "?" }
        (layout::form(&format!("skills/{name}/decline"), &html! {
            (layout::shown(digest))
            @match &fallback {
                Fallback::Version(target) => {
                    p.lead { "Version " (target.short()) ", which was approved before, comes back. A copy of the declined files is kept." }
                    input type="hidden" name="target" value=(target);
                    (buttons(name, "Decline and go back"))
                },
                Fallback::Removal => {
                    p.lead { "No version of this skill was ever approved, so declining removes it." }
                    (what_goes_and_stays(console, name))
                    (buttons(name, "Decline and remove"))
                },
            }
        }))
    };
    Ok(Reply::page(format!("Decline {name}?"), body))
}

pub fn decline(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        target: Option<Digest>,
    }
    let name = request.skill()?;
    let snapshot = console.home.snapshot(&name)?;
    acts::require_shown(request, &snapshot)?;
    let fallback = request.form::<Form>()?.target.map_or(Fallback::Removal, Fallback::Version);
    Ok(match console.admin.decline(&snapshot, &fallback)? {
        Declined::Restored(restored) => acts::report_restored(request, &name, restored),
        Declined::Removed { kept_at } => removed(console, request, &name, kept_at)?,
    })
}
