//! A skill's settings page: one small form for each parameter whose value can be saved, above its credentials and state.

use std::sync::Arc;

use maud::{Markup, html};

use super::layout::{self, Tone, notice};
use super::parameters::{as_entered, assignments, control, description, field_of};
use super::request::{Reply, Request};
use super::{Console, acts, credentials, state};
use crate::approval::script_named;
use crate::catalog::Setting;
use crate::error::{Kind, Result};
use crate::skill::manifest::{Parameter, Script};
use crate::skill::{Digest, ScriptId};
use crate::text;

fn savable(script: &Script) -> impl Iterator<Item = (&String, &Parameter)> {
    script.parameters.properties.iter().filter(|(_, parameter)| parameter.can_be_saved())
}

pub fn show(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let skill = request.skill()?;
    let (snapshot, settings) = (console.home.snapshot(&skill)?, console.catalog.settings(&skill)?);
    let scripts = snapshot.skill().manifest.scripts.iter().filter(|script| savable(script).next().is_some());
    let (credentials, state) = (credentials::section(console, &skill), state::section(console, &snapshot)?);
    let has_parameters = scripts.clone().next().is_some() || !settings.is_empty();
    let body = html! {
        .head { h1 { "Settings" } a.button href={ "skills/" (skill) } { "Back to " (skill) } }
        p.lead {
            @if has_parameters { "Every run of the script gets a saved value. A model sees only its name, and cannot replace it." }
            @else { "No script of this skill has a parameter whose value can be saved." }
        }
        @for setting in &settings { (unfit(setting)) }
        @for script in scripts {
            @let id = ScriptId { skill: skill.clone(), script: script.name.clone() };
            h2 { (script.name) }
            @for (name, parameter) in savable(script) {
                @let saved = settings.iter().find(|setting| setting.script == script.name && setting.name == *name);
                (parameter_form(&id, snapshot.digest(), name, parameter, saved))
            }
        }
        (credentials)
        (state)
    };
    Ok(Reply::page(format!("Settings of {skill}"), body))
}

/// Its parameter or its script may be gone, so it has a button of its own.
fn unfit(setting: &Setting) -> Markup {
    let (id, Setting { name, value, problem, .. }) = (setting.id(), setting);
    html! {
        @if let Some(why) = problem {
            (layout::form(&action(&id, "unset"), &html! {
                .card.narrow {
                    (shown_value(Some(setting)))
                    (notice(Tone::Bad, &format!("The saved {name}, {value}, does not fit this version of {id}: {why}.")))
                    button.small.danger name="name" value=(name) aria-label={ "Unset " (name) } { "Unset" }
                }
            }))
        }
    }
}

fn parameter_form(
    id: &ScriptId,
    digest: &Digest,
    name: &str,
    parameter: &Parameter,
    saved: Option<&Setting>,
) -> Markup {
    let shown_value = shown_value(saved);
    let saved = saved.filter(|setting| setting.problem.is_none());
    let lines = saved.map(|setting| as_entered(&setting.value));
    let content = html! {
        .card.narrow {
            (layout::shown(digest))
            (shown_value)
            input type="hidden" name="name" value=(name);
            label.field {
                span { (name) @if saved.is_some() { " " (layout::badge(Tone::Good, "saved")) } }
                (description(parameter))
                (control(&field_of(name), parameter, true, lines.as_deref()))
            }
            .actions {
                button.small aria-label={ "Save " (name) } { "Save" }
                @if saved.is_some() {
                    button.small.danger formaction=(action(id, "unset")) formnovalidate aria-label={ "Unset " (name) } { "Unset" }
                }
            }
        }
    };
    layout::form(&action(id, "set"), &content)
}

fn action(id: &ScriptId, act: &str) -> String {
    format!("skills/{}/{act}/{}", id.skill, id.script)
}

fn fingerprint(saved: Option<&Setting>) -> Digest {
    Digest::of(saved.map(|setting| setting.value.to_string()).unwrap_or_default().as_bytes())
}

/// Ties a form to the value that the page shows as saved.
fn shown_value(saved: Option<&Setting>) -> Markup {
    html! { input type="hidden" name="saved" value=(fingerprint(saved)); }
}

/// So that a tab that is out of date cannot replace or drop a value that it never showed.
fn require_shown_value(console: &Console, request: &Request, id: &ScriptId) -> Result<()> {
    let (settings, name) = (console.catalog.settings(&id.skill)?, request.text("name"));
    let saved = settings.iter().find(|setting| setting.script == id.script && setting.name == name);
    if fingerprint(saved).as_str() == request.text("saved") {
        return Ok(());
    }
    Err(acts::already(&format!("the saved {name} has changed since this page was opened")))
}

pub fn set(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let id = request.script()?;
    let snapshot = console.home.snapshot(&id.skill)?;
    acts::require_shown(request, &snapshot)?;
    require_shown_value(console, request, &id)?;
    let values = assignments(&script_named(&snapshot, &id.script)?.parameters, request)?;
    if values.is_empty() {
        return Err(Kind::BadInput.because("the field is empty").hint("Give a value, or press Unset."));
    }
    let names = console.admin.set(&id, &values)?;
    request.tell(Tone::Good, format!("Saved {} for {id}.", text::list(names)));
    Ok(Reply::Go(format!("skills/{}/settings", id.skill)))
}

pub fn unset(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let (id, name) = (request.script()?, request.text("name"));
    require_shown_value(console, request, &id)?;
    console.admin.unset(&id, &[name.to_owned()])?;
    request.tell(Tone::Good, format!("Unset {name} for {id}."));
    Ok(Reply::Go(format!("skills/{}/settings", id.skill)))
}
