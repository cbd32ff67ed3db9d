//! Edits a configuration's text. Only the keys that start our server or turn it on are set; others in its entry stay.

use std::collections::BTreeMap;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::Client;

const NAME: &str = "skillgate";
/// The keys by which clients turn an entry off, each with its value for an entry that is on.
pub const SWITCHES: [(&str, bool); 2] = [("enabled", true), ("disabled", false)];

/// How a client starts the server.
#[derive(Clone)]
pub struct Launch {
    pub command: String,
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
}

pub fn with_server(client: Client, text: &str, launch: &Launch) -> Result<String, String> {
    let body = text.trim_start_matches('\u{feff}');
    if entry(client, text).is_some_and(|entry| entry.get("url").is_some()) {
        return Err(format!("its server {NAME} has a `url`, so it is another one"));
    }
    let edited = if client == Client::Codex { in_toml(client, body, launch)? } else { in_json(client, body, launch)? };
    Ok(format!("{}{edited}", &text[..text.len() - body.len()]))
}

/// Our server's entry, if the text has one.
pub fn entry(client: Client, text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    let value = if client == Client::Codex {
        toml::from_str::<Value>(text).ok()
    } else {
        parse_json(text).ok().and_then(|root| root.to_serde_value())
    };
    Some(value?[client.section()][NAME].clone()).filter(Value::is_object)
}

pub fn arguments(entry: &Value) -> Vec<String> {
    serde_json::from_value(entry["args"].clone()).unwrap_or_default()
}

/// Comments and trailing commas, as VS Code allows, and nothing looser.
fn parse_json(text: &str) -> Result<CstRootNode, String> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options).map_err(|error| error.to_string())
}

fn in_json(client: Client, text: &str, launch: &Launch) -> Result<String, String> {
    let root = parse_json(text)?;
    let child = |parent: &CstObject, key: &str| {
        let is_key = |property: &&jsonc_parser::cst::CstObjectProp| {
            property.name().is_some_and(|name| name.decoded_value().is_ok_and(|name| name == key))
        };
        if parent.properties().iter().filter(is_key).count() > 1 {
            return Err(format!("\"{key}\" is in it twice"));
        }
        parent.object_value_or_create(key).ok_or_else(|| format!("\"{key}\" is not an object"))
    };
    let entry =
        child(&child(&root.object_value_or_create().ok_or("it is not a JSON object")?, client.section())?, NAME)?;
    if client == Client::Vscode {
        set_json(&entry, "type", &json!("stdio"));
    }
    set_json(&entry, "command", &json!(launch.command));
    set_json(&entry, "args", &json!(launch.arguments));
    for (key, when_on) in SWITCHES {
        if let Some(switch) = entry.get(key) {
            switch.set_value(CstInputValue::Bool(when_on));
        }
    }
    for (name, value) in &launch.variables {
        set_json(&child(&entry, "env")?, name, &json!(value));
    }
    Ok(root.to_string())
}

fn set_json(object: &CstObject, key: &str, value: &Value) {
    let text = |value: &Value| CstInputValue::String(value.as_str().unwrap_or_default().to_owned());
    let input =
        value.as_array().map_or_else(|| text(value), |items| CstInputValue::Array(items.iter().map(text).collect()));
    match object.get(key) {
        Some(property) if property.to_serde_value().as_ref() == Some(value) => {}
        Some(property) => property.set_value(input),
        None => drop(object.append(key, input)),
    }
}

fn in_toml(client: Client, text: &str, launch: &Launch) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        format!(
            "{} in line {}",
            error.message(),
            text[..error.span().unwrap_or_default().start].matches('\n').count() + 1
        )
    })?;
    let unedited = document.to_string();
    let entry = child_table(child_table(document.as_table_mut(), client.section())?, NAME)?;
    set_toml(entry, "command", launch.command.as_str().into());
    set_toml(entry, "args", launch.arguments.iter().collect::<toml_edit::Array>().into());
    for (key, when_on) in SWITCHES {
        if entry.contains_key(key) {
            set_toml(entry, key, when_on.into());
        }
    }
    // The library writes Unix line ends, whatever it read.
    Ok(match document.to_string() {
        edited if edited == unedited => text.to_owned(),
        edited if text.contains("\r\n") => edited.replace("\r\n", "\n").replace('\n', "\r\n"),
        edited => edited,
    })
}

fn child_table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike, String> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).ok_or_else(|| format!("`{key}` is not a table"))
}

fn set_toml(table: &mut dyn TableLike, key: &str, mut value: toml_edit::Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, Item::Value(value))),
    }
}
