//! The key `reveal`: what of a script's result reaches the model unmasked.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_yaml::Value;

use super::fields::Fields;
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reveal {
    /// The metrics of these names. There may be none.
    Metrics(Vec<String>),
    All,
}

impl Default for Reveal {
    fn default() -> Self {
        Self::Metrics(Vec::new())
    }
}

impl Reveal {
    pub(super) fn read(fields: &mut Fields, has_metrics: bool) -> Self {
        let names = match fields.take("reveal") {
            None => return Self::default(),
            Some(Value::String(word)) if word == "all" => return Self::All,
            Some(list) => serde_yaml::from_value::<Vec<String>>(list).ok(),
        };
        // The names stand in a question as they are, and one that is named all would read like the word there.
        let is_plain = |character: char| character.is_alphanumeric() || "_-. ".contains(character);
        let is_a_name = |name: &String| !name.trim().is_empty() && name != "all" && name.chars().all(is_plain);
        let names = names.filter(|names| names.iter().all(is_a_name));
        if names.is_none() {
            let fix = "Write `reveal: [total]` with metrics named in letters, digits and _, or `reveal: all`.";
            fields.problem("reveal", "this is neither a list of metrics nor `all`", fix);
        } else if !has_metrics && names.as_ref().is_some_and(|names| !names.is_empty()) {
            fields.problem(
                "reveal",
                "only a script with `stdout: json` has metrics",
                "Remove this key, or write `all`.",
            );
        }
        Self::Metrics(names.unwrap_or_default())
    }

    /// For a review or a question. `None` if nothing is revealed.
    pub fn in_words(&self) -> Option<String> {
        match self {
            Self::All => Some("its WHOLE RESULT, unmasked".to_owned()),
            Self::Metrics(names) if names.is_empty() => None,
            Self::Metrics(names) => Some(text::line(&text::list(names))),
        }
    }
}

impl JsonSchema for Reveal {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Reveal".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"const": "all"}, {"type": "array", "items": {"type": "string"}}]})
    }
}
