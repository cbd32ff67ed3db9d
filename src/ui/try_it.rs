//! Runs an approved script from a form, through a session like any other caller's.

use std::sync::Arc;

use maud::{Markup, html};

use super::layout::{self, Tone, notice, visible};
use super::parameters::{assignments, control, field_of, picker};
use super::request::{Reply, Request};
use super::{Console, acts, log};
use crate::catalog::Offer;
use crate::error::{Kind, Result};
use crate::run::{FolderOptions, Folders};
use crate::session::{self, CallArguments, Caller, ConfirmationChannel, Question, Selection, Session, Target};
use crate::skill::ScriptId;
use crate::skill::manifest::INPUTS;
use crate::store::log::{RunId, details};
use crate::text;

pub fn form(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    Ok(page(&console.catalog.offer(&request.script()?)?, None, &html! {}))
}

fn page(Offer { approved, settings }: &Offer, sent: Option<&Request>, outcome: &Markup) -> Reply {
    let (id, script) = (approved.id(), approved.script());
    let body = html! {
        .head { h1 { "Try " (id.script) } a.button href={ "skills/" (id.skill) } { "Back to " (id.skill) } }
        p.lead { (visible(&script.description)) }
        (outcome)
        @if !script.network.is_denied() {
            (notice(Tone::Warn, &format!("It gets your original data and may send it to {}.", text::list(script.network.hosts()))))
        }
        (layout::form(&format!("skills/{}/try/{}", id.skill, id.script), &html! {
            .card.narrow {
                (layout::shown(approved.snapshot().digest()))
                @if let Some(rule) = &script.inputs {
                    label.field { "Files" span.hint { (rule) } (picker(&field_of(INPUTS), rule, rule.min > 0)) }
                }
                @for (name, parameter) in script.parameters.properties.iter().filter(|(name, _)| !settings.has(name)) {
                    @let (field, is_required) = (field_of(name), script.parameters.must_be_given(name));
                    label.field {
                        span { (name) @if !is_required { " " span.hint { "optional" } } }
                        @if let Some(description) = &parameter.description { span.hint { (visible(description)) } }
                        (control(&field, parameter, is_required, sent.map(|sent| sent.text(&field))))
                    }
                }
                @if !settings.is_empty() {
                    p.hint { "From your " a href={ "skills/" (id.skill) "/settings" } { "settings" } ": " (text::list(settings.names())) }
                }
                button.primary { "Run in the sandbox" }
            }
        }))
    };
    Reply::page(format!("Try {id}"), body)
}

/// The person who filled in the form has seen all that the question would show.
struct SubmittedForm;

impl ConfirmationChannel for SubmittedForm {
    async fn ask(&self, _: Question) -> Result<bool> {
        Ok(true)
    }
}

fn arguments(console: &Console, script: &ScriptId, request: &Request) -> Result<CallArguments> {
    // If the script is gone or is not the one shown, the session refuses the call before it looks at the arguments.
    let installed = console.home.snapshot(&script.skill).ok();
    let declared = installed.as_ref().and_then(|snapshot| snapshot.skill().manifest.script(&script.script));
    let parameters = declared.map_or(Ok(Vec::new()), |script| assignments(&script.parameters, request))?;
    Ok(CallArguments::Text { parameters, inputs: request.files(&field_of(INPUTS)).map(str::to_owned).collect() })
}

pub fn run(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let (script, id) = (request.script()?, RunId::random());
    let uploads = request.uploads.as_ref().ok_or_else(|| Kind::BadInput.because("this is not a form"))?;
    let options = FolderOptions { output_dir: console.options.output_dir.clone(), ..FolderOptions::default() };
    let folders = Folders::new(&console.home, &options)?.with_uploads(uploads);
    let destination = folders.output().to_owned();
    let session = Session::new(&console.home, Caller::Console, folders, Selection::default())?;
    let call = session::Request {
        id: id.clone(),
        target: Target::Shown(script.clone(), acts::shown_digest(request)?),
        arguments: arguments(console, &script, request)?,
        cancel: console.options.quit.clone(),
    };
    let result = tokio::runtime::Handle::current().block_on(session.call(call, SubmittedForm)).into_answer();

    // The form is shown again only for the version that it was filled in for.
    let still_offered = console.catalog.offer(&script).and_then(|offer| {
        acts::require_shown(request, offer.approved.snapshot())?;
        Ok(offer)
    });
    let Ok(offer) = still_offered else { return result.map(|_| Reply::Go(format!("log/{id}"))) };
    let outcome = match (details(&console.home, &id), result) {
        (Ok(details), result) => html! {
            @if result.is_ok_and(|result| !result.files.is_empty()) {
                (notice(Tone::Good, &format!("The files are in {}, which the model knows as `out:`.", destination.display())))
            }
            (log::run(&details))
            h2 { "Run it again" }
        },
        (Err(error), Ok(_)) | (_, Err(error)) => notice(Tone::Bad, &error.for_model()),
    };
    Ok(page(&offer, Some(request), &outcome))
}
