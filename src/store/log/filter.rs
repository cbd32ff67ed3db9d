//! Which entries a person is looking for.

use std::str::FromStr;

use jiff::Timestamp;
use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};
use serde_json::{Value, json};

use super::entry::{Action, Entry, LoggedFile, Outcome};
use crate::error::{Error, Kind, Result};
use crate::skill::{Digest, SkillName};
use crate::text;

/// An entry must meet all that is set.
#[derive(Default)]
pub struct Filter {
    pub skill: Option<SkillName>,
    pub since: Option<Timestamp>,
    pub outcome: Option<OutcomeFilter>,
    /// A file matches by the end of its path, or by its content.
    pub file_name: Option<String>,
    pub file_content: Option<Digest>,
    /// Each of its words must be somewhere in the entry, in any letter case.
    pub search: String,
}

#[derive(Clone, Copy)]
pub enum OutcomeFilter {
    /// Any run or call that did not succeed.
    Failed,
    /// Any call that was turned down, whatever its word.
    Refused,
    Exactly(Outcome),
}

impl FromStr for OutcomeFilter {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word {
            "failed" => Ok(Self::Failed),
            "refused" => Ok(Self::Refused),
            "interrupted" => Ok(Self::Exactly(Outcome::Interrupted)),
            _ => serde_json::from_value(json!(word)).map(Self::Exactly).map_err(|_| {
                Kind::BadInput
                    .because(format!("{} is not an outcome", text::quoted(word)))
                    .hint("Give ok, failed, refused, interrupted, or the word of one failure, such as timeout.")
            }),
        }
    }
}

impl OutcomeFilter {
    fn accepts(self, entry: &Entry) -> bool {
        entry.outcome().is_some_and(|outcome| match self {
            Self::Failed => outcome != Outcome::Ok,
            Self::Refused => entry.action == Action::Refuse || outcome == Outcome::Failed(Kind::Refused),
            Self::Exactly(wanted) => outcome == wanted,
        })
    }
}

/// A filter that is ready for many lines. Parsing is what takes time, so most lines are ruled out by their bytes.
pub struct Matcher<'a> {
    filter: &'a Filter,
    in_line: Vec<Regex>,
    words: Vec<Regex>,
    success: Finder<'static>,
}

impl Filter {
    pub(super) fn matcher(&self) -> Result<Matcher<'_>> {
        let words: Vec<_> = self.search.split_whitespace().collect();
        let mut in_line: Vec<_> = words.iter().map(|word| pattern_in_json(word)).collect();
        in_line.extend(self.skill.iter().map(|skill| pattern_in_json(skill.as_str())));
        let file = [self.file_name.as_deref(), self.file_content.as_ref().map(Digest::as_str)];
        let file: Vec<_> = file.into_iter().flatten().map(pattern_in_json).collect();
        in_line.extend((!file.is_empty()).then(|| file.join("|")));
        Ok(Matcher {
            filter: self,
            success: Finder::new(r#""outcome":"ok""#),
            in_line: in_line.iter().map(|pattern| in_any_case(pattern)).collect::<Result<_>>()?,
            words: words.iter().map(|word| in_any_case(&regex::escape(word))).collect::<Result<_>>()?,
        })
    }

    fn accepts_file(&self, file: &LoggedFile) -> bool {
        let has_name = |wanted: &String| {
            let path = file.name.trim_end_matches('/').to_lowercase();
            let folder = path.strip_suffix(&wanted.to_lowercase());
            folder.is_some_and(|folder| folder.is_empty() || folder.ends_with(['/', ':']))
        };
        self.file_content.as_ref() == Some(&file.sha256) || self.file_name.as_ref().is_some_and(has_name)
    }
}

impl Matcher<'_> {
    pub fn could_accept(&self, line: &[u8]) -> bool {
        let is_too_old = self.filter.since.is_some_and(|since| time_of(line).is_some_and(|at| at < since));
        // Most runs succeed. Inside a text these quotation marks would be escaped.
        let seeks_a_failure = !matches!(self.filter.outcome, None | Some(OutcomeFilter::Exactly(Outcome::Ok)));
        let is_a_success = || self.success.find(line).is_some();
        if is_too_old || seeks_a_failure && is_a_success() {
            return false;
        }
        self.in_line.iter().all(|pattern| pattern.is_match(line))
    }

    pub fn accepts(&self, entry: &Entry) -> bool {
        let filter = self.filter;
        let seeks_a_file = filter.file_name.is_some() || filter.file_content.is_some();
        filter.skill.as_ref().is_none_or(|skill| entry.is_about(skill))
            && filter.since.is_none_or(|since| entry.at >= since)
            && filter.outcome.is_none_or(|outcome| outcome.accepts(entry))
            && (!seeks_a_file || entry.files().any(|file| filter.accepts_file(file)))
            && self.words.iter().all(|word| holds(&json!(entry), word))
    }
}

fn time_of(line: &[u8]) -> Option<Timestamp> {
    let rest = line.strip_prefix(b"{\"at\":\"")?;
    std::str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()?.parse().ok()
}

/// Keys do not count. A hash counts only from its start, or a short number would be found in most of them.
fn holds(value: &Value, word: &Regex) -> bool {
    match value {
        Value::String(text) => {
            word.find(text.as_bytes()).is_some_and(|found| found.start() == 0 || text.parse::<Digest>().is_err())
        }
        Value::Array(items) => items.iter().any(|item| holds(item, word)),
        Value::Object(fields) => fields.values().any(|field| holds(field, word)),
        _ => false,
    }
}

/// Matches `text` as it is spelled inside a JSON string.
fn pattern_in_json(text: &str) -> String {
    let quoted = json!(text).to_string();
    regex::escape(&quoted[1..quoted.len() - 1])
}

fn in_any_case(pattern: &str) -> Result<Regex> {
    let built = RegexBuilder::new(pattern).case_insensitive(true).build();
    built.map_err(|_| Kind::BadInput.because("the text to search for is too long"))
}
