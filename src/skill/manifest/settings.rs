//! Checks the values that a person saves for a script's parameters.
//!
//! Invariant: no message from here quotes a value.

use serde_json::{Map, Value};

use super::conversion::with_plain_integers;
use super::parameters::ENCODING;
use super::words::items;
use super::{Parameter, Script, Type};
use crate::text;

const MAX_SETTING_BYTES: usize = 64 << 10;

/// Proof that these saved values fit one script's parameters. It has no `Debug`, so that no log line can hold one.
#[derive(Clone)]
pub struct Settings(Map<String, Value>);

impl Settings {
    pub fn none() -> Self {
        Self(Map::new())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// Never for a model.
    pub fn values(&self) -> &Map<String, Value> {
        &self.0
    }

    /// Each text and number, with an array's items one by one.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.0.values().flat_map(|value| items(Some(value))).map(super::words::plain_text)
    }
}

impl Parameter {
    /// A path cannot: a file is chosen for each call, and the name of an output is part of the result.
    pub fn can_be_saved(&self) -> bool {
        !matches!(self.single().kind, Type::File | Type::Folder | Type::Output)
    }
}

impl Script {
    /// The values as the script gets them, or the names of those that do not fit.
    pub fn check_settings(&self, saved: &Map<String, Value>) -> Result<Settings, Vec<String>> {
        let (mut fitting, mut unfit) = (Map::new(), Vec::new());
        for (name, value) in saved {
            match self.check_setting(name, value) {
                Ok(value) => drop(fitting.insert(name.clone(), value)),
                Err(_) => unfit.push(name.clone()),
            }
        }
        if unfit.is_empty() { Ok(Settings(fitting)) } else { Err(unfit) }
    }

    /// The value as the script gets it, or why it does not fit.
    pub fn check_setting(&self, name: &str, value: &Value) -> Result<Value, String> {
        let Some(parameter) = self.parameters.properties.get(name) else {
            if name == ENCODING && self.takes_text() {
                return Err("it belongs to the files of one call, and cannot be saved".to_owned());
            }
            return Err("the script has no such parameter".to_owned());
        };
        if !parameter.can_be_saved() {
            return Err("it names a file or folder, and those cannot be saved".to_owned());
        }
        if value.to_string().len() > MAX_SETTING_BYTES {
            return Err("the value is larger than 64 KB".to_owned());
        }
        let validator = jsonschema::draft7::new(&parameter.schema()).map_err(|error| error.to_string())?;
        if let Err(error) = validator.validate(value) {
            return Err(text::line(&text::cut(&error.masked_with("the value").to_string(), 300)));
        }
        let value = with_plain_integers(parameter, value.clone()).ok_or("the value is too large to pass on exactly")?;
        if let Some(line) = &self.command_line {
            line.check_value(name, parameter, &value).map_err(|error| error.cause().to_owned())?;
        }
        Ok(value)
    }
}
