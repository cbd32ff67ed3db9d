//! Checks a call's arguments against a script's parameters.

use encoding_rs::Encoding;
use serde_json::{Map, Value, json};

use super::conversion::{convert_arguments, fractions_for_text, with_plain_integers};
use super::parameters::{ENCODING, INPUTS, Type};
use super::patterns::Expand;
use super::settings::Settings;
use super::values::is_plain_path;
use super::words::{items, plain_text};
use super::{Inputs, Parameter, Script};
use crate::error::{Kind, Result};
use crate::text;

/// A person must be able to read the arguments before confirming them.
const MAX_ARGUMENT_BYTES: usize = 64 << 10;
const MAX_REPORTED: usize = 10;

/// Arguments that satisfy a script's parameters, with the settings and defaults filled in.
#[derive(Clone)]
pub struct Arguments {
    parameters: Map<String, Value>,
    inputs: Vec<String>,
    /// The arguments with their placeholders, and without the defaults. A message quotes only these.
    written: Map<String, Value>,
    settings: Settings,
    encoding: Option<&'static Encoding>,
    /// The names of those that were sent as a fraction, and became text.
    spelled_by_us: Vec<String>,
    about_patterns: Vec<String>,
}

impl Arguments {
    /// The first check in a process also compiles the meta-schema. This does that part ahead.
    pub fn load_validator() {
        let _ = jsonschema::draft7::new(&json!({"type": "object"}));
    }

    /// In the manifest's order, whatever the call's was.
    pub fn parameters(&self) -> &Map<String, Value> {
        &self.parameters
    }

    /// The files or folders that an argument names: each as the caller wrote it, and with its placeholders filled in.
    pub fn names(&self, argument: &str) -> Vec<(&str, &str)> {
        let filled: Vec<_> = match argument {
            INPUTS => self.inputs.iter().map(String::as_str).collect(),
            _ => items(self.parameters.get(argument)).into_iter().filter_map(Value::as_str).collect(),
        };
        let written = items(self.written.get(argument));
        let as_written = |index: usize| written.get(index).and_then(|name| name.as_str());
        filled.into_iter().enumerate().map(|(index, name)| (as_written(index).unwrap_or(name), name)).collect()
    }

    /// What the caller gave, with the matches in the place of each pattern.
    pub fn as_written(&self) -> &Map<String, Value> {
        &self.written
    }

    /// The parameters whose values a person saved.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Every text and number that the caller wrote, and the defaults. The settings are not the caller's words.
    pub fn words(&self) -> impl Iterator<Item = String> {
        let is_default = |name: &str| !self.written.contains_key(name) && !self.settings.has(name);
        let defaults = self.parameters.iter().filter(move |(name, _)| is_default(name));
        self.written.iter().chain(defaults).flat_map(|(_, value)| items(Some(value))).map(plain_text)
    }

    /// For the text files that are not Unicode. The script does not get it.
    pub fn encoding(&self) -> Option<&'static Encoding> {
        self.encoding
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let about_numbers = self.spelled_by_us.iter().map(|name| {
            format!(
                "{name} is text but came as a number, which keeps no trailing zeros: 1.10 becomes \"1.1\". If that \
                 changed its meaning, do not use this result, and call again with the value in quotes."
            )
        });
        about_numbers.chain(self.about_patterns.iter().cloned())
    }

    /// All but the inputs, for the log, and for telling one run from another.
    pub fn values(&self) -> Map<String, Value> {
        let mut values = self.parameters.clone();
        values.extend(self.encoding.map(|encoding| (ENCODING.to_owned(), json!(encoding.name()))));
        values
    }

    /// The same for the question, which a client may show its model too. So the settings are left out.
    pub fn values_as_written(&self) -> Map<String, Value> {
        let mut values = self.values();
        values.retain(|name, _| !self.settings.has(name));
        for (name, value) in &mut values {
            if let Some(written) = self.written.get(name).filter(|written| written.to_string().contains("<<")) {
                value.clone_from(written);
            }
        }
        values
    }
}

impl Script {
    /// What a client is told: a flat object, with no saved parameter and nothing that a known client rejects.
    pub fn advertised_schema(&self, settings: &Settings) -> Value {
        let mut schema = self.arguments_schema(settings, advertise);
        // One pattern can stand for as many files as are needed.
        for (name, _) in self.arguments_with_files().filter(|(_, rule)| rule.min > 1) {
            schema["properties"][name]["minItems"] = json!(1);
        }
        schema
    }

    fn arguments_schema(&self, settings: &Settings, schema_of: fn(&Parameter) -> Value) -> Value {
        let open = || self.parameters.properties.iter().filter(|(name, _)| !settings.has(name));
        let mut properties: Map<_, _> = open().map(|(name, one)| (name.clone(), schema_of(one))).collect();
        let mut required: Vec<_> =
            open().map(|(name, _)| name.as_str()).filter(|name| self.parameters.must_be_given(name)).collect();
        if let Some(inputs) = &self.inputs {
            properties.insert(INPUTS.into(), inputs_schema(inputs));
            required.extend((inputs.min > 0).then_some(INPUTS));
        }
        if self.takes_text() {
            let description = "For files that are not Unicode, such as windows-1252. Leave it out unless a result or the user says so.";
            properties.insert(ENCODING.into(), json!({"type": "string", "description": description}));
        }
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    /// `fill` gives a text with the values of its placeholders.
    pub fn check_arguments(
        &self,
        given: Map<String, Value>,
        settings: Settings,
        expand: Expand,
        fill: &mut dyn FnMut(&str) -> Result<String>,
    ) -> Result<Arguments> {
        if json!(given).to_string().len() > MAX_ARGUMENT_BYTES {
            return Err(Kind::BadInput
                .because("the arguments are larger than 64 KB")
                .hint("Pass large data as a file."));
        }
        require_none_saved(&given, &settings)?;
        let schema = self.arguments_schema(&settings, enforced);
        let spelled_by_us = fractions_for_text(&schema, &given);
        let mut written = convert_arguments(schema.as_object().unwrap_or(&Map::new()), given);
        // Many models send an empty list of files for a script that takes none.
        written.retain(|name, value| !(name == INPUTS && *value == json!([])));
        let about_patterns = self.expand_patterns(&mut written, expand)?;
        // Filling keeps the shape, so each value has its own written form at the same place.
        let mut filled = written.clone();
        for (name, value) in &mut filled {
            fill_in(&schema["properties"][name], value, fill)?;
        }
        let mut given = Value::Object(filled);
        let as_written = json!(written);
        // Our keywords mean the same in every later draft, whose meta-schemas take milliseconds to load.
        let validator = jsonschema::draft7::new(&schema).map_err(|error| Kind::BadInput.because(error.to_string()))?;
        let describe = |error: jsonschema::ValidationError| {
            let place = error.instance_path().to_string();
            let fault = match as_written.pointer(&place).filter(|own| given.pointer(&place) != Some(own)) {
                Some(own) => error.masked_with(own.to_string()).to_string(),
                None => error.to_string(),
            };
            let colon = if place.is_empty() { "" } else { ": " };
            let place = place.trim_start_matches('/');
            let meaning = self.parameters.properties.get(place).and_then(|parameter| parameter.description.as_deref());
            let meaning =
                meaning.map(|meaning| format!(" ({})", text::cut(&text::folded(meaning), 200))).unwrap_or_default();
            text::line(&format!("{place}{colon}{}{meaning}", text::cut(&fault, 300)))
        };
        let faults: Vec<_> = validator.iter_errors(&given).take(MAX_REPORTED).map(describe).collect();
        if !faults.is_empty() {
            let names = schema["properties"].as_object().into_iter().flat_map(Map::keys);
            let hint = match text::list(names) {
                names if names.is_empty() => "This script takes no arguments.".to_owned(),
                names => format!("Correct the arguments and call again; this script takes {names}."),
            };
            return Err(Kind::BadInput
                .because(faults.join("; "))
                .hint(hint)
                .on_a_page("Correct that, and run it again."));
        }
        let mut parameters = Map::new();
        for (name, parameter) in &self.parameters.properties {
            let chosen = settings.values().get(name).cloned().or_else(|| given.get_mut(name).map(Value::take));
            if let Some(value) = chosen.or_else(|| parameter.default.clone()) {
                parameters.insert(
                    name.clone(),
                    with_plain_integers(parameter, value).ok_or_else(|| {
                        Kind::BadInput
                            .because(format!("{name} is too large to be passed on exactly"))
                            .hint("The script must take it as a string.")
                    })?,
                );
            }
        }
        self.check_command_line(&mut parameters)?;
        let inputs = given[INPUTS].as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned);
        let label = given[ENCODING].as_str().filter(|label| self.takes_text() && !label.is_empty());
        // No placeholder stands for an encoding, and the refusal of one would quote its value.
        let encoding = label.and(as_written[ENCODING].as_str()).map(encoding_named).transpose()?;
        Ok(Arguments {
            parameters,
            inputs: inputs.collect(),
            written,
            settings,
            encoding,
            spelled_by_us,
            about_patterns,
        })
    }

    fn check_command_line(&self, values: &mut Map<String, Value>) -> Result<()> {
        let Some(line) = &self.command_line else { return Ok(()) };
        let mut outputs = std::collections::HashSet::new();
        for (name, parameter) in &self.parameters.properties {
            let refuse = |why: &str, hint: &str| Err(Kind::BadInput.because(format!("{name} {why}")).hint(hint));
            if parameter.file_rule().is_some_and(|rule| items(values.get(name)).len() as u64 > rule.max) {
                return refuse("names more than 1,000 files", "Pass them in several calls.");
            }
            let Some(Value::String(output)) = values.get_mut(name).filter(|_| parameter.kind == Type::Output) else {
                continue;
            };
            if let Some(below) = output.strip_prefix("./") {
                *output = below.to_owned();
            }
            if !is_plain_path(output) {
                return refuse(
                    "is not a plain relative path",
                    "Give a name such as report.csv or reports/may.csv, with no dot or dash in front of any part.",
                );
            }
            // A default that is a folder shows that the script needs one to be there.
            if parameter.default.as_ref().and_then(Value::as_str).is_some_and(|name| name.ends_with('/'))
                && !output.ends_with('/')
            {
                output.push('/');
            }
            if !outputs.insert(output.trim_end_matches('/').to_lowercase()) {
                return refuse("has the same name as another output", "Give each its own.");
            }
        }
        line.words(&self.parameters, values, |_| Vec::new()).map(drop)
    }
}

/// The saved value itself is refused too, or a caller could test its guesses. A null counts as left out.
fn require_none_saved(given: &Map<String, Value>, settings: &Settings) -> Result<()> {
    let passed = text::list(settings.names().filter(|name| given.get(*name).is_some_and(|value| !value.is_null())));
    if passed.is_empty() {
        return Ok(());
    }
    Err(Kind::BadInput.because(format!("the user has saved {passed}, and a call cannot pass what is saved")).hint(
        format!("Call again without {passed}. A person can change that with `skillgate set` or `skillgate unset`."),
    ))
}

/// A placeholder can be a number only if its value is plain digits. 1.200 could be either of two.
fn fill_in(schema: &Value, value: &mut Value, fill: &mut dyn FnMut(&str) -> Result<String>) -> Result<()> {
    match value {
        Value::String(text) => {
            let filled = fill(text)?;
            let whole = filled.parse::<i64>().ok().filter(|whole| whole.to_string() == filled);
            let takes_a_number = schema["type"] == "integer" || schema["type"] == "number";
            *value = whole.filter(|_| takes_a_number).map_or(Value::String(filled), Value::from);
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| fill_in(&schema["items"], item, fill))?,
        _ => {}
    }
    Ok(())
}

/// Takes the names of the web's standard, and Python's spellings of them such as `latin-1`, `mac_roman` and `utf_16_le`.
fn encoding_named(label: &str) -> Result<&'static Encoding> {
    let hyphenated = label.to_ascii_lowercase().replace('_', "-").replace("-sig", "").replace("16-", "16");
    let joined = hyphenated.replace('-', "");
    let spellings = [label.to_owned(), format!("x-{}", joined.replace("mac", "mac-")), joined, hyphenated];
    spellings.iter().find_map(|spelling| Encoding::for_label_no_replacement(spelling.as_bytes())).ok_or_else(|| {
        Kind::BadInput
            .because(format!("{} is not a known encoding", text::quoted(label)))
            .hint("Use a name such as windows-1252, iso-8859-2, macintosh, shift_jis or utf-16le, or leave it out.")
    })
}

/// A path is never empty.
fn enforced(parameter: &Parameter) -> Value {
    let mut schema = parameter.schema();
    if parameter.kind.is_path() && parameter.kind != Type::Word {
        schema["minLength"] = json!(1);
    }
    schema
}

fn advertise(parameter: &Parameter) -> Value {
    let mut shown = parameter.clone();
    let rules = parameter.constraints();
    if !rules.is_empty() {
        let description = format!("{} ({})", shown.description.unwrap_or_default().trim(), rules.join("; "));
        shown.description = Some(description.trim_start().to_owned());
    }
    drop_what_clients_reject(&mut shown);
    if let Some(items) = &mut shown.items {
        drop_what_clients_reject(items);
    }
    shown.schema()
}

/// Some model providers reject a whole request over one look-around, or an `enum` of anything but strings. Both are in
/// the description, and are still enforced here.
fn drop_what_clients_reject(parameter: &mut Parameter) {
    parameter.pattern.take_if(|pattern| ["(?=", "(?!", "(?<"].iter().any(|start| pattern.contains(start)));
    parameter.choices.take_if(|choices| !choices.iter().all(Value::is_string));
}

fn inputs_schema(inputs: &Inputs) -> Value {
    let by = inputs.named_by();
    let description = format!("The files to process, by {by} in the working folder, never their contents: {inputs}.");
    json!({
        "type": "array",
        "description": description,
        "items": {"type": "string"},
        "minItems": inputs.min,
        "maxItems": inputs.max,
    })
}
