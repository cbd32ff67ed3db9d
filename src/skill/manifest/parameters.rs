//! A script's parameters, as its manifest declares them.

use std::str::FromStr;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value, json};

use super::fields::{Fields, key_text};
use super::values::is_plain_path;
use super::{Extension, Inputs, MAX_INPUT_FILES, MAX_INPUT_MB};
use crate::error::{Error, Kind};
use crate::text;

/// The argument that carries a call's files.
pub const INPUTS: &str = "inputs";
/// The argument that says how to decode text files that are not Unicode.
pub const ENCODING: &str = "encoding";

/// The values that a call supplies.
#[derive(Clone, Debug, Default, PartialEq, JsonSchema)]
#[schemars(deny_unknown_fields, transform = allow_object_type)]
pub struct Parameters {
    /// Each parameter by name. The name `inputs` is reserved.
    #[schemars(with = "Option<std::collections::BTreeMap<String, Parameter>>")]
    pub properties: IndexMap<String, Parameter>,
    /// The parameters that every call must give.
    #[schemars(default)]
    pub required: Vec<String>,
    /// Declared, but with problems of their own.
    #[schemars(skip)]
    unreadable: Vec<String>,
}

fn allow_object_type(schema: &mut schemars::Schema) {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.insert("type".into(), json!({"const": "object"}));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    /// A file of the user's. A command-line script gets the path of a copy.
    #[serde(rename(serialize = "string"))]
    File,
    /// A folder of the user's. A command-line script gets the path of a copy.
    #[serde(rename(serialize = "string"))]
    Folder,
    /// The name of a file, folder or prefix for a command-line script to write.
    #[serde(rename(serialize = "string"))]
    Output,
    /// Any word of a command line, options too. One that names a file or folder of the user's brings its copy.
    #[serde(rename(serialize = "string"))]
    Word,
}

impl Type {
    /// Whether a value can name a file or folder.
    pub fn is_path(self) -> bool {
        matches!(self, Self::File | Self::Folder | Self::Output | Self::Word)
    }
}

/// One parameter. These keys mean what they mean in JSON Schema.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Parameter {
    #[serde(rename = "type")]
    pub kind: Type,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    #[serde(rename = "enum", skip_serializing_if = "Option::is_none")]
    pub choices: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minimum: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maximum: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Box<Parameter>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_items: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_items: Option<u64>,
    /// For a `file`. Absent: any.
    #[serde(skip_serializing)]
    pub extensions: Option<Vec<Extension>>,
    /// For a `file`: its size. Default 200.
    #[serde(skip_serializing, rename = "max_mb")]
    #[schemars(range(min = 1, max = MAX_INPUT_MB))]
    pub max_mb: Option<u64>,
    /// For a `file`: hands the script UTF-8, whatever encoding the file was saved in.
    #[serde(skip_serializing)]
    pub text: Option<bool>,
}

impl Parameters {
    pub(super) fn read(fields: &mut Fields) -> Self {
        if fields.take("type").is_some_and(|kind| kind != "object") {
            fields.problem("type", "parameters are always an object", "Remove this key.");
        }
        let declared: serde_yaml::Mapping =
            fields.optional("properties", "{ column: { type: string } }").unwrap_or_default();
        let required: Vec<String> = fields.optional("required", "[column]").unwrap_or_default();
        for name in required.iter().filter(|name| !declared.contains_key(name.as_str())) {
            fields.problem("required", format!("{} is not a parameter", text::quoted(name)), "Add it to `properties`.");
        }
        let (mut properties, mut unreadable) = (IndexMap::new(), Vec::new());
        for (name, value) in declared {
            let name = key_text(&name);
            let key = format!("properties.{}", text::cut(&name, 80));
            if name == INPUTS {
                fields.problem(&key, "this name is reserved for the call's files", "Rename the parameter.");
            } else if !is_parameter_name(&name) {
                let fix = "Start with a letter, and use up to 64 letters, digits, underscores and hyphens.";
                fields.problem(&key, "this is not a parameter name", fix);
            }
            match fields.child(&key, value, Parameter::read) {
                Some(parameter) => drop(properties.insert(name, parameter)),
                None => unreadable.push(name),
            }
        }
        Self { properties, required, unreadable }
    }

    pub(super) fn declares(&self, name: &String) -> bool {
        self.properties.contains_key(name) || self.unreadable.contains(name)
    }

    /// A parameter with a default never has to be given.
    pub fn must_be_given(&self, name: &str) -> bool {
        self.required.iter().any(|required| required == name)
            && self.properties.get(name).is_some_and(|parameter| parameter.default.is_none())
    }
}

fn is_parameter_name(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
}

impl Parameter {
    fn read(fields: &mut Fields) -> Option<Self> {
        let has_items = fields.has("items");
        let kind = fields.required("type", "string");
        let parameter = Self {
            kind: kind.unwrap_or(Type::String),
            description: fields.optional("description", "\"The column to add up\""),
            pattern: fields.optional("pattern", "\"^[a-z]+$\""),
            choices: fields.optional("enum", "[year, month]"),
            default: fields.optional("default", "year"),
            minimum: fields.optional("minimum", "1"),
            maximum: fields.optional("maximum", "10"),
            items: fields.nested("items", Self::read).map(Box::new),
            min_items: fields.optional("minItems", "1"),
            max_items: fields.optional("maxItems", "10"),
            extensions: fields.extensions(),
            max_mb: fields.whole_number("max_mb", 1..=MAX_INPUT_MB),
            text: fields.optional("text", "true"),
        };
        if kind? == Type::Array && !has_items {
            fields.problem("items", "an array needs the type of its items", "Add `items: { type: string }`.");
        }
        parameter.check_keys_fit(fields);
        parameter.check_own_values(fields);
        Some(parameter)
    }

    fn check_keys_fit(&self, fields: &mut Fields) {
        let is_array = self.kind == Type::Array;
        let is_numeric = matches!(self.kind, Type::Integer | Type::Number);
        for (key, is_set, fits) in [
            ("pattern", self.pattern.is_some(), self.kind == Type::String || self.kind.is_path()),
            ("extensions", self.extensions.is_some(), self.kind == Type::File),
            ("max_mb", self.max_mb.is_some(), self.kind == Type::File),
            ("text", self.text.is_some(), self.kind == Type::File),
            ("enum", self.choices.is_some(), !is_array),
            ("minimum", self.minimum.is_some(), is_numeric),
            ("maximum", self.maximum.is_some(), is_numeric),
            ("items", self.items.is_some(), is_array),
            ("minItems", self.min_items.is_some(), is_array),
            ("maxItems", self.max_items.is_some(), is_array),
        ] {
            if is_set && !fits {
                let fix = if is_array { "Move it under `items`." } else { "Remove it, or change `type`." };
                fields.problem(key, "this key does not apply to the parameter's type", fix);
            }
        }
        if self.items.as_ref().is_some_and(|items| matches!(items.kind, Type::Array | Type::Folder | Type::Output)) {
            fields.problem(
                "items",
                "an array cannot hold this type",
                "Use string, integer, number, boolean, file or word.",
            );
        }
        if self.kind == Type::Output
            && self.default.as_ref().and_then(Value::as_str).is_some_and(|name| !is_plain_path(name))
        {
            fields.problem(
                "default",
                "this is not a plain relative path",
                "Write it as in report.csv or reports/may.csv.",
            );
        }
        let bound = |number: &Option<Number>| number.as_ref().and_then(Number::as_f64);
        if bound(&self.minimum).zip(bound(&self.maximum)).is_some_and(|(low, high)| low > high)
            || self.min_items.zip(self.max_items).is_some_and(|(low, high)| low > high)
        {
            fields.problem("", "the minimum is above the maximum", "Swap them.");
        }
    }

    fn check_own_values(&self, fields: &mut Fields) {
        if self.choices.as_ref().is_some_and(Vec::is_empty) {
            return fields.problem("enum", "the list is empty", "List the allowed values.");
        }
        if self.pattern.is_none() && self.choices.is_none() && self.default.is_none() {
            return;
        }
        let Ok(validator) = jsonschema::draft7::new(&self.schema()) else {
            if self.pattern.is_some() {
                fields.problem("pattern", "this is not a regular expression", "Check its brackets and escapes.");
            }
            return;
        };
        let choices = self.choices.iter().flatten().map(|value| ("enum", value));
        for (key, value) in choices.chain(self.default.iter().map(|value| ("default", value))) {
            if let Err(error) = validator.validate(value) {
                let fix = "Give a value that the parameter accepts; text that looks like a number needs quotes.";
                fields.problem(key, text::cut(&error.to_string(), 200), fix);
            }
        }
    }

    /// What describes one value: an array's items, else the parameter itself.
    pub fn single(&self) -> &Self {
        self.items.as_deref().unwrap_or(self)
    }

    /// Which files it takes, if it is a `file` or an array of them.
    pub fn file_rule(&self) -> Option<Inputs> {
        let Self { kind, extensions, max_mb, text, .. } = self.single();
        let max = if self.items.is_some() { self.max_items.unwrap_or(u64::MAX).min(MAX_INPUT_FILES) } else { 1 };
        (*kind == Type::File).then(|| Inputs {
            min: self.min_items.unwrap_or(1),
            max,
            extensions: extensions.clone().unwrap_or_default(),
            max_mb: max_mb.unwrap_or(MAX_INPUT_MB),
            text: text.unwrap_or_default(),
            binary: Vec::new(),
        })
    }

    /// Whether a caller can put any text at all into it.
    pub fn is_free_text(&self) -> bool {
        matches!(self.single(), Self { kind: Type::String | Type::Word, pattern: None, choices: None, .. })
    }

    /// The JSON Schema that a value must satisfy.
    pub fn schema(&self) -> Value {
        json!(self)
    }

    /// The constraints in words, because some clients strip them from the schema.
    pub fn constraints(&self) -> Vec<String> {
        let own = [
            self.file_rule()
                .map(|rule| format!("{rule}, by {} in the working folder, never the contents", rule.named_by())),
            (self.kind == Type::Folder).then(|| "a folder, by its path in the working folder".to_owned()),
            (self.kind == Type::Output).then(|| "a name for what is made".to_owned()),
            (self.kind == Type::Word)
                .then(|| "one word, unquoted; a path in the working folder passes that file".to_owned()),
            self.pattern.as_ref().map(|pattern| format!("matches {pattern}")),
            self.choices.as_ref().map(|choices| format!("one of {}", text::list(choices))),
            self.minimum.as_ref().map(|minimum| format!("at least {minimum}")),
            self.maximum.as_ref().map(|maximum| format!("at most {maximum}")),
            self.min_items.map(|count| format!("{count} or more items")),
            self.max_items.map(|count| format!("{count} or fewer items")),
            self.default.as_ref().map(|default| format!("default {default}")),
        ];
        let of_items = self
            .items
            .iter()
            .filter(|items| items.kind != Type::File)
            .flat_map(|items| items.constraints())
            .map(|rule| format!("each item: {rule}"));
        own.into_iter().flatten().chain(of_items).collect()
    }
}

/// A `NAME=VALUE` pair from a command line or a form, not yet typed.
#[derive(Clone, Debug)]
pub struct Assignment {
    name: String,
    value: String,
}

impl FromStr for Assignment {
    type Err = Error;

    fn from_str(pair: &str) -> Result<Self, Error> {
        let (name, value) = pair.split_once('=').ok_or_else(|| Kind::BadInput.because("write it as NAME=VALUE"))?;
        Ok(Self { name: name.to_owned(), value: value.to_owned() })
    }
}

impl Parameters {
    /// Gives each value its parameter's type. What does not fit stays text, for validation to report.
    pub fn typed(&self, assignments: &[Assignment]) -> Result<Map<String, Value>, Error> {
        let typed = |parameter: Option<&Parameter>, text: &str| match parameter.map(|parameter| parameter.kind) {
            None | Some(Type::String | Type::File | Type::Folder | Type::Output | Type::Word) => json!(text),
            Some(_) => serde_json::from_str(&text.to_ascii_lowercase()).unwrap_or_else(|_| json!(text)),
        };
        let mut arguments = Map::new();
        for Assignment { name, value } in assignments {
            let parameter = self.properties.get(name);
            if let Some(items) = parameter.and_then(|parameter| parameter.items.as_deref()) {
                if let Value::Array(values) = arguments.entry(name).or_insert(json!([])) {
                    values.push(typed(Some(items), value));
                }
            } else if arguments.insert(name.clone(), typed(parameter, value)).is_some() {
                return Err(Kind::BadInput
                    .because(format!("{} is given twice", text::quoted(name)))
                    .hint("Give it once."));
            }
        }
        Ok(arguments)
    }
}
