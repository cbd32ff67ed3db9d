//! Turns a call's arguments into the words of a command line.
//!
//! Invariant: a caller's value is one whole word or the end of one, and can never pass for an option. Only a
//! list of words, of which the review says so, takes options.

use serde_json::{Map, Value};

use super::{Arg, CommandLine, Parameter, Parameters, Type};
use crate::error::{Error, Kind, Result};

impl CommandLine {
    /// `paths` gives the paths that stand for a file, folder, output or word parameter.
    pub fn words(
        &self,
        parameters: &Parameters,
        values: &Map<String, Value>,
        mut paths: impl FnMut(&str) -> Vec<String>,
    ) -> Result<Vec<String>> {
        let mut words = Vec::new();
        let mut gap = None;
        for arg in &self.args {
            let (name, flag, repeat) = match arg {
                Arg::Literal(literal) => {
                    words.push(literal.clone());
                    continue;
                }
                Arg::Parameter { param, flag, repeat } => (param, flag.as_deref(), *repeat),
            };
            let given = items(values.get(name));
            let Some(parameter) = parameters.properties.get(name).filter(|_| !given.is_empty()) else {
                gap = gap.or(flag.is_none().then_some(name));
                continue;
            };
            let is_joined = is_joined(flag);
            let kind = parameter.single().kind;
            let checked =
                || given.iter().map(|value| word(name, parameter, value, is_joined)).collect::<Result<Vec<_>>>();
            let texts = match kind {
                Type::Word => checked().map(|_| paths(name))?,
                _ if kind.is_path() => paths(name),
                _ => checked()?,
            };
            match (flag, gap) {
                (None, Some(unset)) => {
                    return Err(Kind::BadInput
                        .because(format!("{name} is set, but {unset}, which the script takes before it, is not"))
                        .hint(format!("Give {unset} too, or leave out {name}.")));
                }
                (None, None) => words.extend(texts),
                (Some(flag), _) if is_joined => words.extend(texts.iter().map(|text| format!("{flag}{text}"))),
                (Some(flag), _) if parameter.kind == Type::Boolean => {
                    words.extend((*given[0] == true).then(|| flag.to_owned()));
                }
                (Some(flag), _) if repeat => words.extend(texts.into_iter().flat_map(|text| [flag.to_owned(), text])),
                (Some(flag), _) => words.extend([flag.to_owned()].into_iter().chain(texts)),
            }
        }
        Ok(words)
    }

    /// Whether this value can be passed, whatever the call's other arguments are.
    pub(super) fn check_value(&self, name: &str, parameter: &Parameter, value: &Value) -> Result<()> {
        for arg in &self.args {
            if let Arg::Parameter { param, flag, .. } = arg
                && param == name
            {
                for item in items(Some(value)) {
                    word(name, parameter, item, is_joined(flag.as_deref()))?;
                }
            }
        }
        Ok(())
    }
}

/// Whether the value shares a word with its flag, as in `--from=2026`.
fn is_joined(flag: Option<&str>) -> bool {
    flag.is_some_and(|flag| flag.ends_with('='))
}

/// A text without its quotes, and any other value as JSON.
pub fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// An array's items, a single value, or nothing.
pub fn items(value: Option<&Value>) -> Vec<&Value> {
    match value {
        Some(Value::Array(values)) => values.iter().collect(),
        other => other.into_iter().collect(),
    }
}

fn word(name: &str, parameter: &Parameter, value: &Value, is_joined: bool) -> Result<String> {
    let text = plain_text(value);
    let refuse = |why: &str| -> Error { Kind::BadInput.because(format!("{name} {why}")).hint("Give another value.") };
    // What the manifest spells out was reviewed, like a literal.
    let is_reviewed = items(parameter.default.as_ref()).contains(&value)
        || parameter.single().choices.as_ref().is_some_and(|choices| choices.contains(value))
        || parameter
            .single()
            .minimum
            .as_ref()
            .and_then(serde_json::Number::as_f64)
            .is_some_and(|minimum| minimum < 0.0);
    if text.contains('\0') {
        return Err(refuse("holds a NUL character"));
    }
    // argparse reads more arguments from a file that is named after an @.
    let takes_options = parameter.kind == Type::Array && parameter.single().kind == Type::Word;
    if text.starts_with(['-', '@']) && !is_joined && !is_reviewed && !takes_options {
        let error = refuse("starts with - or @, which the script could take for an option");
        return Err(if value.is_number() {
            error.hint("The manifest can allow it with a `minimum` below 0.")
        } else {
            error
        });
    }
    Ok(text)
}
