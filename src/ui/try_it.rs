//! Runs an approved script from a form, through a session like any other caller's.

use std::sync::Arc;

use maud::{Markup, html};
use serde::Deserialize;
use serde_json::{Value, json};

use super::layout::{self, Tone, notice, visible};
use super::request::{Reply, Request};
use super::{Console, acts, log};
use crate::approval::ApprovedScript;
use crate::error::{Kind, Result};
use crate::run::{FolderOptions, Folders};
use crate::session::{self, CallArguments, Caller, ConfirmationChannel, Question, Selection, Session, Target};
use crate::skill::manifest::{Assignment, INPUTS, Inputs, Parameter, Parameters, Type, items};
use crate::skill::{ScriptId, ScriptName, SkillName};
use crate::store::log::{RunId, details};
use crate::text;

fn script_in_address(request: &Request) -> Result<ScriptId> {
    #[derive(Deserialize)]
    struct Address {
        skill: SkillName,
        script: ScriptName,
    }
    let Address { skill, script } = request.form()?;
    Ok(ScriptId { skill, script })
}

/// Keeps a parameter apart from the form's own fields.
fn field_of(parameter: &str) -> String {
    format!("p.{parameter}")
}

pub fn form(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    Ok(page(&console.catalog.offer(&script_in_address(request)?)?, None, &html! {}))
}

fn page(approved: &ApprovedScript, sent: Option<&Request>, outcome: &Markup) -> Reply {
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
                @for (name, parameter) in &script.parameters.properties {
                    @let (field, is_required) = (field_of(name), script.parameters.must_be_given(name));
                    label.field {
                        span { (name) @if !is_required { " " span.hint { "optional" } } }
                        @if let Some(description) = &parameter.description { span.hint { (visible(description)) } }
                        (control(&field, parameter, is_required, sent.map(|sent| sent.text(&field))))
                    }
                }
                button.primary { "Run in the sandbox" }
            }
        }))
    };
    Reply::page(format!("Try {id}"), body)
}

fn picker(field: &str, rule: &Inputs, is_required: bool) -> Markup {
    html! { input type="file" name=(field) accept=(text::list(&rule.extensions)) multiple[rule.max > 1] required[is_required]; }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// An empty control leaves the parameter out, so that its default applies.
fn control(field: &str, parameter: &Parameter, is_required: bool, sent: Option<&str>) -> Markup {
    let default = text::line(&text::list(items(parameter.default.as_ref()).into_iter().map(plain)));
    let truths = (parameter.kind == Type::Boolean).then(|| vec![json!(true), json!(false)]);
    html! {
        @if let Some(rule) = parameter.file_rule() {
            (picker(field, &rule, is_required))
        } @else if let Some(choices) = parameter.choices.clone().or(truths) {
            select name=(field) required[is_required] {
                option value="" { @if !default.is_empty() { "default: " (default) } }
                @for choice in choices.iter().map(plain) { option value=(choice) selected[sent == Some(&choice)] { (text::line(&choice)) } }
            }
        } @else {
            @match parameter.kind {
                Type::Folder => input type="file" name=(field) webkitdirectory required[is_required];,
                Type::Array => { span.hint { "One on each line" } textarea name=(field) rows="3" placeholder=(default) required[is_required] { (sent.unwrap_or_default()) } },
                Type::Integer | Type::Number => input type="number" step="any" name=(field) value=[sent] placeholder=(default) required[is_required];,
                _ => input name=(field) value=[sent] placeholder=(default) required[is_required];,
            }
        }
    }
}

fn assignments(parameters: &Parameters, request: &Request) -> Result<Vec<Assignment>> {
    let mut assignments = Vec::new();
    for (name, parameter) in &parameters.properties {
        let field = field_of(name);
        let values: Vec<_> = match parameter.single().kind {
            Type::File => request.files(&field).collect(),
            Type::Folder => request.folder(&field).into_iter().collect(),
            _ if parameter.kind == Type::Array => request.text(&field).lines().collect(),
            _ => vec![request.text(&field)],
        };
        for value in values.into_iter().filter(|value| !value.is_empty()) {
            assignments.push(format!("{name}={value}").parse()?);
        }
    }
    Ok(assignments)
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
    let (script, id) = (script_in_address(request)?, RunId::random());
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
    let still_offered = console.catalog.offer(&script).and_then(|approved| {
        acts::require_shown(request, approved.snapshot())?;
        Ok(approved)
    });
    let Ok(approved) = still_offered else { return result.map(|_| Reply::Go(format!("log/{id}"))) };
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
    Ok(page(&approved, Some(request), &outcome))
}
