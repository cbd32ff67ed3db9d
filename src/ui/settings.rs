//! A skill's settings: one small form for each parameter whose value can be saved.

use std::sync::Arc;

use maud::{Markup, html};

use super::layout::{self, Tone, notice, visible};
use super::parameters::{assignments, control, field_of};
use super::request::{Reply, Request};
use super::{Console, acts};
use crate::approval::script_named;
use crate::catalog::Setting;
use crate::error::{Kind, Result};
use crate::skill::manifest::{Parameter, Script, items, plain_text};
use crate::skill::{Digest, ScriptId};
use crate::text;

pub fn savable(script: &Script) -> impl Iterator<Item = (&String, &Parameter)> {
    script.parameters.properties.iter().filter(|(_, parameter)| parameter.can_be_saved())
}

pub fn show(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let skill = request.skill()?;
    let (snapshot, settings) = (console.home.snapshot(&skill)?, console.catalog.settings(&skill)?);
    let scripts = snapshot.skill().manifest.scripts.iter().filter(|script| savable(script).next().is_some());
    let body = html! {
        .head { h1 { "Settings" } a.button href={ "skills/" (skill) } { "Back to " (skill) } }
        p.lead { "Every run of the script gets a saved value. A model sees only its name, and cannot replace it." }
        @for setting in &settings { (unfit(setting)) }
        @for script in scripts {
            @let id = ScriptId { skill: skill.clone(), script: script.name.clone() };
            h2 { (script.name) }
            @for (name, parameter) in savable(script) {
                @let saved = settings.iter().find(|setting| setting.script == script.name && setting.name == *name);
                (parameter_form(&id, snapshot.digest(), name, parameter, saved))
            }
        }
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
    let saved = saved.filter(|setting| setting.problem.is_none());
    let lines =
        saved.map(|setting| items(Some(&setting.value)).into_iter().map(plain_text).collect::<Vec<_>>().join("\n"));
    let content = html! {
        .card.narrow {
            (layout::shown(digest))
            label.field {
                span { (name) @if saved.is_some() { " " (layout::badge(Tone::Good, "saved")) } }
                @if let Some(description) = &parameter.description { span.hint { (visible(description)) } }
                (control(&field_of(name), parameter, true, lines.as_deref()))
            }
            .actions {
                button.small aria-label={ "Save " (name) } { "Save" }
                @if saved.is_some() {
                    button.small.danger formaction=(action(id, "unset")) formnovalidate name="name" value=(name) aria-label={ "Unset " (name) } { "Unset" }
                }
            }
        }
    };
    layout::form(&action(id, "set"), &content)
}

fn action(id: &ScriptId, act: &str) -> String {
    format!("skills/{}/{act}/{}", id.skill, id.script)
}

pub fn set(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let id = request.script()?;
    let snapshot = console.home.snapshot(&id.skill)?;
    acts::require_shown(request, &snapshot)?;
    let values = assignments(&script_named(&snapshot, &id.script)?.parameters, request)?;
    let saved = if values.is_empty() {
        Err(Kind::BadInput.because("the field is empty").hint("Give a value, or press Unset."))
    } else {
        console.admin.set(&id, &values)
    };
    Ok(back_to_the_page(console, &id, saved.map(|names| format!("Saved {} for {id}.", text::list(names)))))
}

pub fn unset(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let (id, name) = (request.script()?, request.text("name"));
    let dropped = console.admin.unset(&id, &[name.to_owned()]);
    Ok(back_to_the_page(console, &id, dropped.map(|()| format!("Unset {name} for {id}."))))
}

/// After a mistake too, so that the person can correct it there.
fn back_to_the_page(console: &Console, id: &ScriptId, outcome: Result<String>) -> Reply {
    match outcome {
        Ok(message) => console.tell(Tone::Good, message),
        Err(error) => console.tell(Tone::Bad, layout::sentence(&error)),
    }
    Reply::Go(format!("skills/{}/settings", id.skill))
}
