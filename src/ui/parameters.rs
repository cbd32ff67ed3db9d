//! A script's parameters as the fields of a form, and back.

use maud::{Markup, html};
use serde_json::{Value, json};

use super::layout::visible;
use super::request::Request;
use super::wording::for_a_person;
use crate::error::Result;
use crate::skill::manifest::{Assignment, ENCODING, Inputs, Parameter, Parameters, Type, items, plain_text};
use crate::text;

/// Keeps a parameter apart from the form's own fields.
pub fn field_of(parameter: &str) -> String {
    format!("p.{parameter}")
}

pub fn picker(field: &str, rule: &Inputs, is_required: bool) -> Markup {
    html! { input type="file" name=(field) accept=(text::list(&rule.extensions)) multiple[rule.max > 1] required[is_required]; }
}

/// For a script that takes text. The choice belongs to the files, so it does not carry over to the next run.
pub fn encoding_field() -> Markup {
    const ENCODINGS: [(&str, &str); 12] = [
        ("windows-1252", "Western European"),
        ("macintosh", "Western European, Mac"),
        ("windows-1250", "Central European"),
        ("iso-8859-2", "Central European, ISO"),
        ("windows-1257", "Baltic"),
        ("windows-1251", "Cyrillic"),
        ("windows-1253", "Greek"),
        ("windows-1254", "Turkish"),
        ("shift_jis", "Japanese"),
        ("gbk", "Simplified Chinese"),
        ("big5", "Traditional Chinese"),
        ("euc-kr", "Korean"),
    ];
    html! {
        label.field {
            span { (ENCODING) " " span.hint { "optional" } }
            span.hint { "Choose one only if letters in the result look wrong." }
            select name=(ENCODING) {
                option value="" {}
                @for (label, script) in ENCODINGS { option value=(label) { (script) " (" (label) ")" } }
            }
        }
    }
}

pub fn description(parameter: &Parameter) -> Markup {
    html! { @if let Some(written) = &parameter.description { span.hint { (visible(&for_a_person(written))) } } }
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
            @if takes_words {
                span.hint { "If the script is to read a file here, choose it:" }
                input type="file" name=(field) multiple[parameter.kind == Type::Array] aria-label="A file, as a last word";
            }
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
