//! Rewrites the names in a script's words into those that the caller can use.
//!
//! A script says "Wrote batch.xml", and the file is delivered as batch-2.xml. Left as it is, that sentence would send
//! someone to last month's file.

use std::collections::HashSet;
use std::path::Path;

use aho_corasick::{AhoCorasick, MatchKind};
use indexmap::IndexMap;
use serde_json::{Map, Value};

#[derive(Default)]
pub struct Renames {
    /// What the script would write, and what stands for it.
    names: IndexMap<String, String>,
    /// The names that the script also knows an input by.
    inputs: HashSet<String>,
}

impl Renames {
    /// The first meaning that a name is given stays.
    pub fn add(&mut self, written: String, instead: String) {
        self.names.entry(written).or_insert(instead);
    }

    pub fn add_input_name(&mut self, name: String) {
        self.inputs.insert(name);
    }

    pub fn rewriter(&self) -> Rewriter<'_> {
        Rewriter { names: &self.names, inputs: &self.inputs, finder: std::cell::OnceCell::new() }
    }
}

pub struct Rewriter<'a> {
    names: &'a IndexMap<String, String>,
    inputs: &'a HashSet<String>,
    /// Built only when needed, since most results hold no name that changed.
    finder: std::cell::OnceCell<Option<AhoCorasick>>,
}

impl Rewriter<'_> {
    pub fn text(&self, text: &str) -> String {
        if !self.names.iter().any(|(written, instead)| written != instead && text.contains(written.as_str())) {
            return text.to_owned();
        }
        self.text_with_a_name(text)
    }

    /// For a text that is known to hold one, which saves the look for each name in turn.
    pub fn text_with_a_name(&self, text: &str) -> String {
        let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(self.names.keys()).ok();
        let Some(finder) = self.finder.get_or_init(build) else { return text.to_owned() };
        let mut rewritten = String::with_capacity(text.len());
        finder.replace_all_with(text, &mut rewritten, |found, written, rewritten| {
            let is_whole = is_whole_name(&text[..found.start()], written, &text[found.end()..]);
            let instead = &self.names[found.pattern().as_usize()];
            if !is_whole || instead == written {
                rewritten.push_str(written);
            } else if self.inputs.contains(written) {
                // In "Read a.csv and wrote a.csv", nothing tells which is which.
                rewritten.extend([written, " (output: ", instead, ")"]);
            } else {
                rewritten.push_str(instead);
            }
            true
        });
        rewritten
    }

    /// Rewrites keys too, since a script may count by file.
    pub fn object(&self, object: &Map<String, Value>) -> Map<String, Value> {
        object.iter().map(|(key, value)| (self.text(key), self.value(value))).collect()
    }

    fn value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => Value::String(self.text(text)),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(object) => Value::Object(self.object(object)),
            other => other.clone(),
        }
    }
}

/// How `json.dumps` prints a name by default.
pub fn as_python_escapes_it(name: &str) -> String {
    let mut escaped = String::new();
    for character in name.chars() {
        if character.is_ascii() {
            escaped.push(character);
        } else {
            crate::text::json_escape(&mut escaped, character);
        }
    }
    escaped
}

/// The way from the folder `from` to `to`, with `/` between its parts. Neither has `..` in it.
pub fn relative_path(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(one, other)| one == other).count();
    let up = from.iter().skip(shared).map(|_| "..".into());
    let parts: Vec<_> = up.chain(to.iter().skip(shared).map(|part| part.to_string_lossy())).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// `a.xml` is no name of its own in `data.xml`, `old/a.xml` or `a.xml.gz`.
fn is_whole_name(before: &str, name: &str, after: &str) -> bool {
    // In Japanese or Chinese a name stands between letters with no space, so only letters with a case can continue one.
    let continues_a_name = |character: char| {
        character.is_lowercase() || character.is_uppercase() || character.is_ascii_digit() || "_-".contains(character)
    };
    let before = before.strip_suffix("./").filter(|rest| !rest.ends_with('.')).unwrap_or(before);
    let starts_one = Path::new(name).is_absolute()
        || before.ends_with("..")
        || ends_with_a_colour(before)
        || !before.ends_with(|last| continues_a_name(last) || "/\\.".contains(last));
    let ends_one =
        name.ends_with(['/', '\\']) || !after.strip_prefix('.').unwrap_or(after).starts_with(continues_a_name);
    // A folder's bare name, such as "report", is as likely to be a word of the sentence.
    let is_plainly_a_name = name.contains(['.', '/', '\\'])
        || after.starts_with('/')
        || (before.is_empty() || before.ends_with(": ")) && after.lines().next().is_none_or(str::is_empty)
        || before.ends_with(['"', '\'', '`']);
    starts_one && ends_one && is_plainly_a_name
}

/// A terminal's colour code, such as `ESC[32m`, ends in a letter that is no part of the name after it.
fn ends_with_a_colour(text: &str) -> bool {
    let numbers = |character: char| character.is_ascii_digit() || character == ';';
    text.strip_suffix('m').is_some_and(|rest| rest.trim_end_matches(numbers).ends_with("\u{1b}["))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_are_rewritten_and_each_once() {
        let mut renames = Renames::default();
        for (written, instead) in [("a.xml", "a-2.xml"), ("a-2.xml", "a-3.xml"), ("report", "report-2")] {
            renames.add(written.into(), instead.into());
        }
        for (text, expected) in [
            ("Wrote a.xml, then a-2.xml.", "Wrote a-2.xml, then a-3.xml."),
            ("data.xml old/a.xml a.xml.gz ./a.xml", "data.xml old/a.xml a.xml.gz ./a-2.xml"),
            ("The report is report/index.html in 'report'", "The report is report-2/index.html in 'report-2'"),
            ("Writing...a.xml \u{1b}[1;32ma.xml", "Writing...a-2.xml \u{1b}[1;32ma-2.xml"),
            ("Folder: report\nNext: report it", "Folder: report-2\nNext: report it"),
            ("ファイルa.xmlを作成", "ファイルa-2.xmlを作成"),
        ] {
            assert_eq!(renames.rewriter().text(text), expected);
        }
    }
}
