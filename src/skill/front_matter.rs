//! SKILL.md: its front matter and instructions. What merely bends the Agent Skills format is a warning.

use serde_json::{Map, Value};

use super::{Problem, SkillName, yaml};
use crate::text;

const FILE: &str = "SKILL.md";
const MAX_DESCRIPTION: usize = 1024;
const MAX_TOKENS: usize = 5000;
const KNOWN_KEYS: [&str; 6] = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

#[derive(Clone, Debug)]
pub struct FrontMatter {
    /// The nearest valid name to the one written, if there is one.
    pub name: Option<SkillName>,
    pub description: String,
    pub fields: Map<String, Value>,
    pub warnings: Vec<String>,
    /// What the instructions cost a model that reads them.
    pub tokens: usize,
    /// Whether a strict reader of the format gets the same fields.
    pub is_strictly_valid: bool,
}

impl FrontMatter {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let (text, _, is_garbled) = encoding_rs::UTF_8.decode(bytes);
        let (header, instructions) = split(&text).ok_or_else(|| {
            Problem::new(
                FILE,
                "it has no front matter",
                "Start it with `name:` and `description:` between two `---` lines.",
            )
        })?;
        let mut warnings = Vec::new();
        if is_garbled {
            warnings.push("it is not UTF-8, so some characters are unreadable; save it as UTF-8".to_owned());
        }
        let fields = read_fields(header, &mut warnings)?;
        let is_clean = warnings.is_empty() && bytes.starts_with(b"---");
        let field = |key| fields.get(key).and_then(Value::as_str).map(str::trim).filter(|value| !value.is_empty());
        let description = field("description").ok_or_else(|| {
            Problem::new(FILE, "the front matter has no description", "Add `description:` with what the skill does.")
        })?;
        let name = field("name").and_then(SkillName::nearest);
        match (field("name"), &name) {
            (Some(written), Some(name)) if written == name.as_str() => {}
            (Some(written), Some(name)) => {
                warnings.push(format!("the name {} is read as {name}", text::quoted(written)))
            }
            _ => warnings.push("the front matter has no usable name, so the folder's is used".to_owned()),
        }
        if description.chars().count() > MAX_DESCRIPTION {
            warnings.push("the description is cut at 1,024 characters".to_owned());
        }
        let extra: Vec<_> = fields.keys().filter(|key| !KNOWN_KEYS.contains(&key.as_str())).collect();
        if !extra.is_empty() {
            warnings.push(format!("skillgate ignores {}", text::list(extra.iter().map(|key| text::quoted(key)))));
        }
        let tokens = estimate_tokens(instructions);
        if tokens > MAX_TOKENS {
            warnings.push(format!("the instructions take about {tokens} tokens; move detail into references/"));
        }
        let warnings = warnings.iter().map(|warning| format!("{FILE}: {warning}")).collect();
        let is_strictly_valid = is_clean && description.chars().count() <= MAX_DESCRIPTION;
        Ok(Self {
            tokens,
            is_strictly_valid,
            name,
            description: text::cut(description, MAX_DESCRIPTION),
            fields,
            warnings,
        })
    }
}

/// Models differ, and for English prose four bytes a token is near all of them.
pub fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}

/// The header keeps its opening `---`, so that the YAML parser's line numbers are the file's.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let mut end = 0;
    let mut is_open = false;
    for line in text.split_inclusive('\n') {
        match line.trim_end() {
            "---" if is_open => return Some((&text[..end], &text[end + line.len()..])),
            "---" => is_open = true,
            "" => {}
            _ if is_open => {}
            _ => return None,
        }
        end += line.len();
    }
    None
}

fn read_fields(header: &str, warnings: &mut Vec<String>) -> Result<Map<String, Value>, Problem> {
    let invalid = |why: String| {
        Problem::new(FILE, format!("the front matter is not valid: {why}"), "Write it as `key: value` lines.")
    };
    let value = yaml::parse(header).or_else(|why| {
        warnings.push("a value in the front matter should be in quotes".to_owned());
        yaml::parse(&quote_values(header)).map_err(|_| invalid(why))
    })?;
    match serde_json::to_value(value) {
        Ok(Value::Object(fields)) => Ok(fields),
        _ => Err(invalid("it is not a set of keys".into())),
    }
}

/// Rewrites each bare top-level value as a folded block, in which a colon or bracket is plain text.
fn quote_values(header: &str) -> String {
    let is_bare = |value: &str| !value.is_empty() && !value.starts_with(['|', '>']) && !is_quoted(value);
    let mut in_block = false;
    let lines = header.lines().map(|line| {
        if line.starts_with([' ', '\t']) {
            return if in_block { format!("  {}", line.trim()) } else { line.to_owned() };
        }
        let entry = line.split_once(": ").filter(|(key, value)| !key.starts_with(['#', '-']) && is_bare(value.trim()));
        in_block = entry.is_some();
        entry.map_or_else(|| line.to_owned(), |(key, value)| format!("{key}: >-\n  {}", value.trim()))
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn is_quoted(value: &str) -> bool {
    value.starts_with(['"', '\'']) && yaml::parse(value).is_ok_and(|parsed| parsed.is_string())
}
