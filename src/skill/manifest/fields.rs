//! Reads a YAML mapping key by key, and notes every problem instead of stopping at the first.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde_yaml::{Mapping, Value};

use super::{Extension, FILE};
use crate::skill::Problem;
use crate::text;

pub struct Fields<'a> {
    path: String,
    entries: Mapping,
    known: Vec<&'static str>,
    problems: &'a mut Vec<Problem>,
}

impl<'a> Fields<'a> {
    /// Reads `value` with `read`, then reports the keys that `read` did not ask for.
    pub fn read<T>(
        path: String,
        value: Value,
        problems: &'a mut Vec<Problem>,
        read: impl FnOnce(&mut Fields<'a>) -> Option<T>,
    ) -> Option<T> {
        let mut fields = Self { path, entries: Mapping::new(), known: Vec::new(), problems };
        match value {
            Value::Mapping(entries) => fields.entries = entries,
            Value::Null => {}
            _ => {
                fields.problem("", "this is not a set of keys", "Write `key: value` lines here.");
                return None;
            }
        }
        let result = read(&mut fields);
        for (key, _) in std::mem::take(&mut fields.entries) {
            let fix = format!("The keys here are {}.", text::list(&fields.known));
            fields.problem(&text::cut(&key_text(&key), 80), "unknown key", &fix);
        }
        result
    }

    pub fn problem(&mut self, key: &str, what: impl Display, fix: &str) {
        let path = self.path_to(key);
        let place = if path.is_empty() { FILE.to_owned() } else { format!("{FILE}: {path}") };
        self.problems.push(Problem::new(place, what, fix));
    }

    fn path_to(&self, key: &str) -> String {
        let dot = if self.path.is_empty() || key.is_empty() { "" } else { "." };
        format!("{}{dot}{key}", self.path)
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.get(key).is_some_and(|value| !value.is_null())
    }

    /// Takes a key that is never valid, to give it a better message than "unknown key".
    pub fn forbid(&mut self, key: &str, what: &str, fix: &str) {
        if self.entries.shift_remove(key).is_some() {
            self.problem(key, what, fix);
        }
    }

    /// A key with nothing after it counts as absent.
    pub fn take(&mut self, key: &'static str) -> Option<Value> {
        self.known.push(key);
        self.entries.shift_remove(key).filter(|value| !value.is_null())
    }

    /// `example` shows a valid value. The types that check themselves bring their own fix.
    pub fn optional<T: DeserializeOwned>(&mut self, key: &'static str, example: &str) -> Option<T> {
        let value = self.take(key)?;
        let fix = format!("For example: `{key}: {example}`.");
        serde_yaml::from_value(value).map_err(|error| self.problem(key, text::cut(&error.to_string(), 400), &fix)).ok()
    }

    pub fn required<T: DeserializeOwned>(&mut self, key: &'static str, example: &str) -> Option<T> {
        if !self.has(key) {
            self.problem(key, "this key is missing", &format!("Add it, for example `{key}: {example}`."));
        }
        self.optional(key, example)
    }

    pub fn whole_number(&mut self, key: &'static str, range: RangeInclusive<u64>) -> Option<u64> {
        let number = self.take(key)?.as_u64().filter(|number| range.contains(number));
        if number.is_none() {
            let fix = format!("Use a whole number from {} to {}, without quotes.", range.start(), range.end());
            self.problem(key, "this value is not allowed", &fix);
        }
        number
    }

    /// The kinds of file that an input may be.
    pub fn extensions(&mut self) -> Option<Vec<Extension>> {
        let extensions = self.optional("extensions", "[\".csv\"]");
        if extensions.as_ref().is_some_and(Vec::is_empty) {
            self.problem("extensions", "the list is empty", "Name an extension, or remove the key to take any file.");
        }
        extensions
    }

    pub fn child<T>(&mut self, key: &str, value: Value, read: impl FnOnce(&mut Fields) -> Option<T>) -> Option<T> {
        Fields::read(self.path_to(key), value, self.problems, read)
    }

    pub fn nested<T>(&mut self, key: &'static str, read: impl FnOnce(&mut Fields) -> Option<T>) -> Option<T> {
        let value = self.take(key)?;
        self.child(key, value, read)
    }
}

pub fn key_text(key: &Value) -> String {
    key.as_str().map_or_else(|| serde_json::to_string(key).unwrap_or_default(), str::to_owned)
}
