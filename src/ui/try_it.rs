//! Runs an approved script from a form, through a session like any other caller's.

use std::sync::Arc;

use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{self, Tone, notice, visible};
use super::parameters::{as_entered, assignments, control, description, encoding_field, field_of, picker};
use super::request::{Reply, Request};
use super::{Console, acts, log};
use crate::catalog::Offer;
use crate::error::{Kind, Result};
use crate::run::{FolderOptions, Folders};
use crate::session::{self, CallArguments, Caller, ConfirmationChannel, Question, Selection, Session, Target};
use crate::skill::ScriptId;
use crate::skill::manifest::{ENCODING, INPUTS, Parameter, Script, Settings};
use crate::store::log::{RunDetails, RunId, details};
use crate::text;

/// More optional parameters than this would push the button out of sight.
const MAX_UNFOLDED_OPTIONS: usize = 5;

/// After a run the address names it, so that a reload shows the result again and runs nothing.
pub fn form(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Query {
        run: Option<RunId>,
    }
    let last_run = request.form::<Query>()?.run;
    match (console.catalog.offer(&request.script()?), last_run) {
        (Ok(offer), id) => Ok(page(&offer, id.map(|id| details(&console.home, &id)).transpose()?.as_ref())),
        (Err(_), Some(id)) => Ok(Reply::Go(format!("log/{id}"))),
        (Err(error), None) => Err(error),
    }
}

fn page(Offer { approved, settings }: &Offer, last_run: Option<&RunDetails>) -> Reply {
    let (id, script) = (approved.id(), approved.script());
    let body = html! {
        .head { h1 { "Try " (id.script) } a.button href={ "skills/" (id.skill) } { "Back to " (id.skill) } }
        p.lead { (visible(&script.description)) }
        @if let Some(details) = last_run { .answer { (log::run(details)) h2 { "Run it again" } } }
        @if !script.network.is_denied() {
            (notice(Tone::Warn, &format!("It gets your original data and may send it to {}.", text::list(script.network.hosts()))))
        }
        (layout::form(&format!("skills/{}/try/{}", id.skill, id.script), &html! {
            .card.narrow {
                (layout::shown(approved.snapshot().digest()))
                @if let Some(rule) = &script.inputs {
                    label.field { "Files" span.hint { (rule) } (picker(&field_of(INPUTS), rule, rule.min > 0)) }
                }
                (fields(script, settings, last_run))
                @if !settings.is_empty() {
                    p.hint { "From your " a href={ "skills/" (id.skill) "/settings" } { "settings" } ": " (text::list(settings.names())) }
                }
                button.primary { "Run in the sandbox" }
            }
        }))
    };
    Reply::page(format!("Try {id}"), body)
}

fn fields(script: &Script, settings: &Settings, last_run: Option<&RunDetails>) -> Markup {
    let last_value = |name: &str| last_run.and_then(|run| run.parameters.get(name));
    let open = script.parameters.properties.iter().filter(|(name, _)| !settings.has(name));
    let (required, optional): (Vec<_>, Vec<_>) = open.partition(|(name, _)| script.parameters.must_be_given(name));
    let field = |(name, parameter): &(&String, &Parameter), is_required: bool| {
        let entered = last_value(name).filter(|_| parameter.can_be_saved()).map(as_entered);
        html! {
            label.field {
                span { (name) @if !is_required { " " span.hint { "optional" } } }
                (description(parameter))
                (control(&field_of(name), parameter, is_required, entered.as_deref()))
            }
        }
    };
    let options = html! {
        @for one in &optional { (field(one, false)) }
        @if script.takes_text() { (encoding_field()) }
    };
    // A value from the last run must not apply to the next one unseen.
    let was_set = |(name, parameter): &(&String, &Parameter)| {
        last_value(name).is_some_and(|value| Some(value) != parameter.default.as_ref())
    };
    html! {
        @for one in &required { (field(one, true)) }
        @if optional.len() > MAX_UNFOLDED_OPTIONS {
            details.options open[optional.iter().any(was_set)] { summary { "More options" } (options) }
        } @else { (options) }
    }
}

/// The person who filled in the form has seen all that the question would show.
struct SubmittedForm;

impl ConfirmationChannel for SubmittedForm {
    async fn ask(&self, _: Question) -> Result<session::Decision> {
        Ok(session::Decision::Confirmed)
    }
}

fn arguments(console: &Console, script: &ScriptId, request: &Request) -> Result<CallArguments> {
    // If the script is gone or is not the one shown, the session refuses the call before it looks at the arguments.
    let installed = console.home.snapshot(&script.skill).ok();
    let declared = installed.as_ref().and_then(|snapshot| snapshot.skill().manifest.script(&script.script));
    let mut parameters = declared.map_or(Ok(Vec::new()), |script| assignments(&script.parameters, request))?;
    if !request.text(ENCODING).is_empty() {
        parameters.push(format!("{ENCODING}={}", request.text(ENCODING)).parse()?);
    }
    Ok(CallArguments::Text { parameters, inputs: request.files(&field_of(INPUTS)).map(str::to_owned).collect() })
}

pub fn run(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let (script, id) = (request.script()?, RunId::random());
    let uploads = request.uploads.as_ref().ok_or_else(|| Kind::BadInput.because("this is not a form"))?;
    let options = FolderOptions { output_dir: console.options.output_dir.clone(), ..FolderOptions::default() };
    let folders = Folders::new(&console.home, &options)?.with_uploads(uploads);
    let session = Session::new(&console.home, Caller::Console, folders, Selection::default())?;
    let call = session::Request {
        id: id.clone(),
        target: Target::Shown(script.clone(), acts::shown_digest(request)?),
        arguments: arguments(console, &script, request)?,
        cancel: console.options.quit.clone(),
    };
    let result = tokio::runtime::Handle::current().block_on(session.call(call, SubmittedForm)).into_answer();
    match result {
        Ok(_) => Ok(Reply::Go(format!("skills/{}/try/{}?run={id}", script.skill, script.script))),
        // The files stay chosen, so that the person can correct one thing and run it again.
        Err(error) => {
            Ok(Reply::Stay(details(&console.home, &id).map_or_else(|_| layout::failure(&error), |run| log::run(&run))))
        }
    }
}
