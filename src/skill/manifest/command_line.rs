//! How a command-line script is called: `args` and its companions.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_yaml::Value;

use super::fields::{Fields, key_text};
use super::{Extension, Parameters, Type};
use crate::text;

const COMPANIONS: [&str; 5] = ["start_in", "stdin", "stdout", "stdout_extension", "exit_messages"];
const MAX_MESSAGE: usize = 500;

#[derive(Clone, Debug, PartialEq)]
pub struct CommandLine {
    pub args: Vec<Arg>,
    pub start_in: StartIn,
    pub stdin: Option<String>,
    pub stdout: Stdout,
    pub stdout_extension: Extension,
    pub exit_messages: BTreeMap<i32, String>,
}

/// The keys of [`CommandLine`], as they stand in a script's entry.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it documents the keys in the schema")]
pub(super) struct Keys {
    /// Makes this a command-line script: its arguments, in order.
    args: Option<Vec<Arg>>,
    /// The script's current folder: `empty` (the default), `files`, `skill`, or `{ param: NAME }` for a folder parameter.
    #[schemars(extend("type" = ["string", "object"]))]
    start_in: Option<serde_json::Value>,
    /// The string or file parameter that is fed to the script.
    stdin: Option<String>,
    stdout: Option<Stdout>,
    /// The extension of the file that `stdout: file` or `masked` delivers. Default ".txt".
    stdout_extension: Option<Extension>,
    /// Exit codes that are verdicts instead of failures, each with its summary.
    exit_messages: Option<BTreeMap<u8, String>>,
}

#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(untagged, deny_unknown_fields)]
pub enum Arg {
    /// Passed as it is.
    Literal(#[schemars(extend("type" = ["string", "number"]))] String),
    Parameter {
        param: String,
        /// Absent: the value is positional. Ending in `=`, the flag is joined to the value.
        flag: Option<String>,
        /// Repeats the flag for each item of an array.
        #[schemars(default)]
        repeat: bool,
    },
}

/// What a script finds in its current folder, and so by which names it gets its files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum StartIn {
    /// Nothing. It gets absolute paths.
    #[default]
    Empty,
    /// The copies of what the call names, each under the name that the caller typed.
    Files,
    /// A copy of the skill's own files. It gets absolute paths.
    Skill,
    /// It starts inside the copy of this folder parameter.
    Folder(String),
}

impl StartIn {
    fn read(fields: &mut Fields, parameters: &Parameters) -> Self {
        let Some(written) = fields.take("start_in") else { return Self::Empty };
        let is_folder = |name: &str| parameters.properties.get(name).is_some_and(|one| one.kind == Type::Folder);
        let alone = written.as_mapping().filter(|keys| keys.len() == 1).and_then(|keys| keys.get("param")?.as_str());
        match (written.as_str(), alone) {
            (Some("empty"), _) => Self::Empty,
            (Some("files"), _) => Self::Files,
            (Some("skill"), _) => Self::Skill,
            (_, Some(name)) if is_folder(name) => Self::Folder(name.to_owned()),
            _ => {
                let fix = "Write `empty`, `files`, `skill`, or `{ param: NAME }` with a parameter of type `folder`.";
                fields.problem("start_in", "this is not a place to start in", fix);
                Self::Empty
            }
        }
    }

    /// For a reviewer. The default needs no words.
    pub fn in_words(&self) -> Option<String> {
        match self {
            Self::Empty => None,
            Self::Files => Some("a folder with the copies of its inputs".to_owned()),
            Self::Skill => Some("a copy of the skill's folder".to_owned()),
            Self::Folder(name) => Some(format!("the copy of <{name}>")),
        }
    }
}

/// Where what the script prints goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stdout {
    /// Delivered as a file, unless it is empty. The default.
    #[default]
    File,
    /// Delivered as a file, and shown to the model with the user's values masked.
    Masked,
    /// Kept in the run log.
    Log,
    /// Shown to the model, unmasked.
    Summary,
    /// One result object, which the model gets.
    Json,
}

impl CommandLine {
    /// `None` for a script without `args`.
    pub(super) fn read(fields: &mut Fields, parameters: &Parameters) -> Option<Self> {
        if !fields.has("args") {
            refuse_without_args(fields, parameters);
            return None;
        }
        let written: Vec<Value> = fields.optional("args", "[--quiet, { param: source }]").unwrap_or_default();
        let count = written.len();
        let args: Vec<_> = (0..).zip(written).filter_map(|(at, arg)| Arg::read(fields, at, arg, parameters)).collect();
        let stdin: Option<String> = fields.optional("stdin", "source");
        let stdout: Stdout = fields.optional("stdout", "file").unwrap_or_default();
        let stdout_extension: Option<Extension> = fields.optional("stdout_extension", "\".json\"");
        if stdout_extension.is_some() && !stdout.is_delivered() {
            fields.problem(
                "stdout_extension",
                "this applies only to `stdout: file` and `stdout: masked`",
                "Remove it.",
            );
        }
        let can_be_fed = |name: &String| match parameters.properties.get(name) {
            Some(parameter) => matches!(parameter.kind, Type::String | Type::File),
            None => parameters.declares(name),
        };
        if !stdin.iter().all(can_be_fed) {
            fields.problem("stdin", "this is not a string or file parameter", "Name one from `parameters`.");
        }
        if fields.has("inputs") {
            fields.problem("inputs", "a script with `args` is not told of these", "Use a parameter of type `file`.");
        }
        let stdout_extension = stdout_extension.unwrap_or_else(Extension::text);
        let start_in = StartIn::read(fields, parameters);
        let line = Self { args, start_in, stdin, stdout, stdout_extension, exit_messages: read_exit_messages(fields) };
        for name in parameters.properties.keys().filter(|name| line.args.len() == count && !line.uses(name)) {
            let fix = format!("Add `{{ param: {name} }}` to `args`, or remove the parameter.");
            fields.problem(&format!("parameters.properties.{name}"), "the script would never get it", &fix);
        }
        Some(line)
    }

    fn uses(&self, name: &str) -> bool {
        self.stdin.as_deref() == Some(name) || self.passes(name) || self.start_in == StartIn::Folder(name.to_owned())
    }

    pub fn passes(&self, name: &str) -> bool {
        self.args.iter().any(|arg| matches!(arg, Arg::Parameter { param, .. } if param == name))
    }
}

fn refuse_without_args(fields: &mut Fields, parameters: &Parameters) {
    let (why, fix) = ("this is for command-line scripts", "Add `args`, even as `args: []`, or remove this.");
    fields.take("args");
    for key in COMPANIONS {
        if fields.take(key).is_some() {
            fields.problem(key, why, fix);
        }
    }
    for (name, _) in parameters.properties.iter().filter(|(_, parameter)| parameter.single().kind.is_path()) {
        fields.problem(&format!("parameters.properties.{name}.type"), why, fix);
    }
}

fn read_exit_messages(fields: &mut Fields) -> BTreeMap<i32, String> {
    let written: serde_yaml::Mapping = fields.optional("exit_messages", "{ 1: \"Not valid\" }").unwrap_or_default();
    let mut messages = BTreeMap::new();
    for (code, message) in written {
        let code = key_text(&code);
        match (code.parse::<u8>(), message.as_str().filter(|message| !message.trim().is_empty())) {
            (Ok(code), Some(message)) => drop(messages.insert(code.into(), text::cut(message, MAX_MESSAGE))),
            _ => fields.problem(
                &format!("exit_messages.{}", text::cut(&code, 80)),
                "this is not an exit code with a message",
                "Write a number from 0 to 255, and a sentence after it.",
            ),
        }
    }
    messages
}

impl Arg {
    fn read(fields: &mut Fields, index: usize, written: Value, parameters: &Parameters) -> Option<Self> {
        let key = format!("args[{index}]");
        match written {
            Value::String(literal) if !literal.contains('\0') => Some(Self::Literal(literal)),
            Value::Number(number) if !number.is_f64() => Some(Self::Literal(number.to_string())),
            Value::Mapping(_) => fields.child(&key, written, |fields| Self::read_parameter(fields, parameters)),
            _ => {
                fields.problem(&key, "this is neither text nor `{ param: NAME }`", "Put a literal in quotes.");
                None
            }
        }
    }

    fn read_parameter(fields: &mut Fields, parameters: &Parameters) -> Option<Self> {
        let param: Option<String> = fields.required("param", "source");
        let flag: Option<String> = fields.optional("flag", "--sort");
        let repeat = fields.optional("repeat", "true").unwrap_or(false);
        let param = param?;
        if !parameters.declares(&param) {
            fields.problem("param", format!("{} is not a parameter", text::quoted(&param)), "Add it to `properties`.");
        }
        let is_array = parameters.properties.get(&param)?.kind == Type::Array;
        if flag.as_ref().is_some_and(|flag| flag.trim_end_matches('=').is_empty() || flag.contains(['\0', ' '])) {
            fields.problem("flag", "this is not one word", "Write a flag such as --sort; others are literals.");
        }
        if repeat && !(is_array && flag.is_some()) {
            fields.problem("repeat", "only the flag of an array can be repeated", "Remove this key.");
        } else if is_array && !repeat && flag.as_ref().is_some_and(|flag| flag.ends_with('=')) {
            fields.problem(
                "flag",
                "a joined flag takes one value",
                "Remove the `=`, or add `repeat: true` if the script collects a repeated flag.",
            );
        }
        Some(Self::Parameter { param, flag, repeat })
    }
}

impl fmt::Display for Arg {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(literal) if literal.is_empty() || literal.contains([' ', '<', '"']) => {
                write!(formatter, "{literal:?}")
            }
            Self::Literal(literal) => formatter.write_str(literal),
            Self::Parameter { param, flag: None, .. } => write!(formatter, "<{param}>"),
            Self::Parameter { param, flag: Some(flag), .. } => {
                write!(formatter, "{flag}{}<{param}>", if flag.ends_with('=') { "" } else { " " })
            }
        }
    }
}

impl Stdout {
    pub fn is_delivered(self) -> bool {
        matches!(self, Self::File | Self::Masked)
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::File => "delivered as a file",
            Self::Masked => "delivered as a file, and shown to the model with your values masked",
            Self::Log => "kept in the run log",
            Self::Summary => "SHOWN TO THE MODEL",
            Self::Json => "a result object, for the model",
        }
    }
}
