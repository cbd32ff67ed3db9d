//! A script's parameters as the fields of a form, and back.

use maud::{Markup, html};
use serde_json::{Value, json};

use super::request::Request;
use crate::error::Result;
use crate::skill::manifest::{Assignment, Inputs, Parameter, Parameters, Type, items, plain_text};
use crate::text;

/// Keeps a parameter apart from the form's own fields.
pub fn field_of(parameter: &str) -> String {
    format!("p.{parameter}")
}

pub fn picker(field: &str, rule: &Inputs, is_required: bool) -> Markup {
    html! { input type="file" name=(field) accept=(text::list(&rule.extensions)) multiple[rule.max > 1] required[is_required]; }
}

/// A value as it stands in its control.
pub fn as_entered(value: &Value) -> String {
    items(Some(value)).into_iter().map(plain_text).collect::<Vec<_>>().join("\n")
}

/// An empty control leaves the parameter out, so that its default applies.
pub fn control(field: &str, parameter: &Parameter, is_required: bool, sent: Option<&str>) -> Markup {
    let default = text::line(&text::list(items(parameter.default.as_ref()).into_iter().map(plain_text)));
    let truths = (parameter.kind == Type::Boolean).then(|| vec![json!(true), json!(false)]);
    html! {
        @if let Some(rule) = parameter.file_rule() {
            (picker(field, &rule, is_required))
        } @else if let Some(choices) = parameter.choices.clone().or(truths) {
            select name=(field) required[is_required] {
                option value="" { @if !default.is_empty() { "default: " (default) } }
                @for choice in choices.iter().map(plain_text) { option value=(choice) selected[sent == Some(&choice)] { (text::line(&choice)) } }
            }
        } @else {
            @let takes_words = parameter.single().kind == Type::Word;
            @let is_required = is_required && !takes_words;
            @match parameter.kind {
                Type::Folder => input type="file" name=(field) webkitdirectory required[is_required];,
                Type::Array => { span.hint { "One on each line" } textarea name=(field) rows="3" placeholder=(default) required[is_required] { (sent.unwrap_or_default()) } },
                Type::Integer | Type::Number => input type="number" step="any" name=(field) value=[sent] placeholder=(default) required[is_required];,
                _ => input name=(field) value=[sent] placeholder=(default) required[is_required];,
            }
            @if takes_words { input type="file" name=(field) multiple[parameter.kind == Type::Array] aria-label="A file, as a last word"; }
        }
    }
}

pub fn assignments(parameters: &Parameters, request: &Request) -> Result<Vec<Assignment>> {
    let mut assignments = Vec::new();
    for (name, parameter) in &parameters.properties {
        let field = field_of(name);
        let values: Vec<_> = match parameter.single().kind {
            Type::File => request.files(&field).collect(),
            Type::Folder => request.folder(&field).into_iter().collect(),
            Type::Word => request.text(&field).lines().chain(request.files(&field)).collect(),
            _ if parameter.kind == Type::Array => request.text(&field).lines().collect(),
            _ => vec![request.text(&field)],
        };
        for value in values.into_iter().filter(|value| !value.is_empty()) {
            assignments.push(format!("{name}={value}").parse()?);
        }
    }
    Ok(assignments)
}
