//! Lists every key that a manifest sets, without knowing what any of them means.
//!
//! A review compares these lists, so a key that is added to the format shows there with no further work.

use serde_yaml::Value;

use super::fields::key_text;
use crate::skill::yaml;

pub struct Key {
    /// `None` for a key at the top of the manifest.
    pub script: Option<String>,
    /// Such as `parameters.properties.column.enum`.
    pub path: String,
    /// As JSON.
    pub value: String,
}

/// A manifest that is not YAML sets no keys.
pub fn keys_in(manifest: &[u8]) -> Vec<Key> {
    let Ok(Value::Mapping(mut top)) = yaml::parse(&encoding_rs::UTF_8.decode(manifest).0) else { return Vec::new() };
    let scripts = top.shift_remove("scripts").unwrap_or_default();
    let mut keys = Vec::new();
    collect(None, "", &Value::Mapping(top), &mut keys);
    for script in scripts.as_sequence().into_iter().flatten() {
        collect(Some(&key_text(&script["name"])), "", script, &mut keys);
    }
    keys
}

fn collect(script: Option<&str>, path: &str, value: &Value, keys: &mut Vec<Key>) {
    match value {
        // A key with nothing after it counts as absent.
        Value::Null => {}
        Value::Mapping(entries) if path.is_empty() || !entries.is_empty() => {
            let dot = if path.is_empty() { "" } else { "." };
            for (key, inner) in entries {
                collect(script, &format!("{path}{dot}{}", key_text(key)), inner, keys);
            }
        }
        _ => keys.push(Key {
            script: script.map(str::to_owned),
            path: path.to_owned(),
            value: serde_json::to_string(value).unwrap_or_default(),
        }),
    }
}
