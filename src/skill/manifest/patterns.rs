//! Says in which of a call's arguments a pattern can stand, and puts its matches there.

use serde_json::{Map, Value, json};

use super::parameters::{INPUTS, Type};
use super::words::items;
use super::{Inputs, Script};
use crate::error::Result;

/// What the items of an argument are.
pub enum Takes {
    Files(Inputs),
    Words,
}

/// Is given an argument's items, and returns them with the matches in the place of each pattern. It may add warnings.
pub type Expand<'a> = &'a dyn Fn(Vec<String>, &Takes, &mut Vec<String>) -> Result<Vec<String>>;

impl Script {
    /// `inputs` and the file parameters, each with the files that it takes.
    pub fn arguments_with_files(&self) -> impl Iterator<Item = (&str, Inputs)> {
        let parameters = self.parameters.properties.iter();
        let of_parameters = parameters.filter_map(|(name, parameter)| Some((name.as_str(), parameter.file_rule()?)));
        self.inputs.iter().map(|rule| (INPUTS, rule.clone())).chain(of_parameters)
    }

    /// Returns the warnings. A value of the wrong type stays as it is, for validation to report.
    pub(super) fn expand_patterns(&self, written: &mut Map<String, Value>, expand: Expand) -> Result<Vec<String>> {
        let parameters = &self.parameters.properties;
        // A script that gets a folder may search it with the pattern itself.
        let gets_a_folder = parameters.iter().any(|(name, one)| one.kind == Type::Folder && written.contains_key(name));
        let word_lists = parameters
            .iter()
            .filter(|(_, one)| one.kind == Type::Array && one.single().kind == Type::Word && !gets_a_folder)
            .map(|(name, _)| (name.as_str(), Takes::Words));
        let mut warnings = Vec::new();
        for (name, takes) in
            self.arguments_with_files().map(|(name, rule)| (name, Takes::Files(rule))).chain(word_lists)
        {
            let Some(value) = written.get_mut(name) else { continue };
            let texts = items(Some(value)).into_iter().map(|item| item.as_str().map(str::to_owned));
            let Some(texts) = texts.collect() else { continue };
            let expanded = expand(texts, &takes, &mut warnings)?;
            if value.is_array() {
                *value = json!(expanded);
            }
        }
        Ok(warnings)
    }
}
