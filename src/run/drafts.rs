//! Text that the model wrote, kept in memory as the input `draft:NAME`.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::{Kind, Result};
use crate::mask::Placeholders;
use crate::skill::manifest::is_plain_name;
use crate::text;

pub const PREFIX: &str = "draft:";
/// A person must be able to read a draft before confirming its run.
const MAX_BYTES: usize = 64 << 10;
const MAX_DRAFTS: usize = 200;

#[derive(PartialEq)]
pub struct Draft {
    /// As the model wrote it, for the question.
    pub written: String,
    /// With the values of its placeholders, for the script.
    pub filled: String,
    pub values: BTreeSet<String>,
}

#[derive(Default)]
pub struct Drafts(Mutex<HashMap<String, Arc<Draft>>>);

impl Drafts {
    /// Returns the name by which a call can take it. A draft of the same name is replaced, though not in a call that is
    /// under way.
    pub fn keep(&self, name: &str, written: String, placeholders: &Placeholders) -> Result<String> {
        let name = name.strip_prefix(PREFIX).unwrap_or(name);
        let own_name = placeholders.fill(name, &mut BTreeSet::new())?;
        if !is_plain_name(&own_name) {
            return Err(Kind::BadInput
                .because(format!("{} is not a plain name", text::quoted(name)))
                .hint("Give a name such as values.json, with no folder, and no dot or dash in front."));
        }
        if written.len() > MAX_BYTES {
            return Err(Kind::BadInput.because("the text is larger than 64 KB").hint("Write a shorter one."));
        }
        let mut values = BTreeSet::new();
        let extension = name.rsplit_once('.').map(|(_, end)| end.to_ascii_lowercase()).unwrap_or_default();
        let spell = |value: &str, place| match extension.as_str() {
            "csv" => as_cell(value, &written, place),
            "json" | "jsonl" => as_json(value, &written, place),
            _ => Ok(value.to_owned()),
        };
        let filled = placeholders.fill_with(&written, &mut values, spell)?;

        let mut drafts = self.0.lock();
        if drafts.len() >= MAX_DRAFTS && !drafts.contains_key(&own_name) {
            return Err(Kind::Limit
                .because(format!("this server keeps {MAX_DRAFTS} drafts already"))
                .hint("Use the name of one that is no longer needed."));
        }
        drafts.insert(own_name, Arc::new(Draft { written, filled, values }));
        Ok(format!("{PREFIX}{name}"))
    }

    pub(super) fn get(&self, own_name: &str) -> Option<Arc<Draft>> {
        self.0.lock().get(own_name).cloned()
    }
}

/// The model cannot know that a value such as 4,200.50 holds a comma, which would cut its cell in two.
fn as_cell(value: &str, table: &str, place: Range<usize>) -> Result<String> {
    let (before, after) = (&table[..place.start], &table[place.end..]);
    let heading = table.lines().next().unwrap_or_default();
    let is_quoted = before.matches('"').count() % 2 == 1;
    if !value.contains(',') || is_quoted || heading.contains([';', '\t']) {
        return Ok(value.to_owned());
    }
    let is_edge = |character: Option<char>| character.is_none_or(|character| ",\r\n".contains(character));
    if is_edge(before.chars().next_back()) && is_edge(after.chars().next()) {
        return Ok(format!("\"{value}\""));
    }
    Err(Kind::BadInput
        .because(format!("the value of {} could cut its cell in two", &table[place]))
        .hint("Put that cell in double quotes."))
}

/// Outside a string, 4,210.50 would be two numbers, and the German 1.200 a thousand times too small.
fn as_json(value: &str, json: &str, place: Range<usize>) -> Result<String> {
    let before = json[..place.start].replace("\\\\", "").replace("\\\"", "");
    let could_be_grouped = value.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3);
    if before.matches('"').count() % 2 == 1 || value.parse::<serde_json::Number>().is_ok() && !could_be_grouped {
        return Ok(value.to_owned());
    }
    Err(Kind::BadInput
        .because(format!("the value of {} is not a number as JSON writes it", &json[place]))
        .hint("Put it in double quotes."))
}
