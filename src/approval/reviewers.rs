//! The list of reviewers, in the format of OpenSSH's `allowed_signers`.

use std::path::Path;

use globset::GlobBuilder;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use ssh_key::PublicKey;
use ssh_key::public::KeyData;

use super::statement::NAMESPACE;
use crate::error::{Error, Kind, Result};
use crate::store::Home;

/// Each key with its principals, and whether it may approve now.
#[derive(Default)]
pub struct Reviewers(Vec<(KeyData, String, bool)>);

impl Reviewers {
    /// Nobody, if the policy names no list.
    pub fn of(home: &Home) -> Result<Self> {
        home.policy()?.reviewers.map_or_else(|| Ok(Self::default()), |file| Self::read(&file))
    }

    pub fn lists(&self, key: &KeyData) -> bool {
        self.name_of(key).is_some()
    }

    fn read(path: &Path) -> Result<Self> {
        let bytes = fs_err::read(path).map_err(|error| Error::from(error).about("the list of reviewers"))?;
        Self::parse(&encoding_rs::UTF_8.decode(&bytes).0, Timestamp::now()).map_err(|error| error.about(path.display()))
    }

    pub fn parse(text: &str, now: Timestamp) -> Result<Self> {
        let mut reviewers = Vec::new();
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let reviewer = parse_line(line, now).ok_or_else(|| {
                Kind::Refused
                    .because(format!("line {number} is not a reviewer"))
                    .hint("Write a name, a space, and the contents of their .pub file.")
            })?;
            reviewers.push(reviewer);
        }
        Ok(Self(reviewers))
    }

    pub fn name_of(&self, key: &KeyData) -> Option<&str> {
        self.0.iter().find(|(listed, _, is_in_force)| listed == key && *is_in_force).map(|(_, name, _)| name.as_str())
    }

    /// Whether the keys are the same, or are listed for the same person.
    pub fn are_one_person(&self, one: &KeyData, other: &KeyData) -> bool {
        let names = |key: &KeyData| -> Vec<&str> {
            let listed = self.0.iter().filter(|(listed, ..)| listed == key);
            listed.flat_map(|(_, names, _)| names.split(',')).filter(|name| !name.contains('*')).collect()
        };
        one == other || names(one).iter().any(|name| names(other).contains(name))
    }
}

fn parse_line(line: &str, now: Timestamp) -> Option<(KeyData, String, bool)> {
    let words = split(line, char::is_whitespace);
    let key_at = |at: usize| PublicKey::from_openssh(&words.get(at..at + 2)?.join(" ")).ok();
    let (key, options) = match key_at(1) {
        Some(key) => (key, Vec::new()),
        None => (key_at(2)?, split(words[1], |character| character == ',')),
    };
    let mut is_in_force = true;
    for option in options {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = value.trim_matches('"');
        is_in_force &= match name.to_ascii_lowercase().as_str() {
            "namespaces" => covers_ours(value),
            "valid-after" => time(value)? <= now,
            "valid-before" => now <= time(value)?,
            // Certificates are not supported, and an authority's key is not a reviewer's.
            "cert-authority" => false,
            _ => return None,
        };
    }
    Some((key.key_data().clone(), words[0].trim_matches('"').to_owned(), is_in_force))
}

/// Splits outside double quotes.
fn split(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let parts = text.split(move |character| {
        is_quoted ^= character == '"';
        !is_quoted && is_separator(character)
    });
    parts.filter(|part| !part.is_empty()).collect()
}

fn covers_ours(patterns: &str) -> bool {
    let mut found = patterns.split(',').filter(|pattern| fits(pattern.trim_start_matches('!'), NAMESPACE)).peekable();
    found.peek().is_some() && found.all(|pattern| !pattern.starts_with('!'))
}

/// In OpenSSH's patterns only `*` and `?` are special, so every other character is escaped.
fn fits(pattern: &str, text: &str) -> bool {
    let escape = |character| match character {
        '*' | '?' => character.to_string(),
        _ => globset::escape(&character.to_string()),
    };
    let pattern: String = pattern.chars().map(escape).collect();
    let glob = GlobBuilder::new(&pattern).backslash_escape(false).build();
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(text))
}

/// `YYYYMMDD[HHMM[SS]]`, in local time or with a `Z`.
fn time(written: &str) -> Option<Timestamp> {
    let digits = written.strip_suffix('Z').unwrap_or(written);
    let zone = if digits == written { TimeZone::system() } else { TimeZone::UTC };
    let whole = [8, 12, 14].contains(&digits.len()).then(|| format!("{digits:0<14}"))?;
    zone.to_timestamp(civil::DateTime::strptime("%Y%m%d%H%M%S", whole).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(options: &str) -> Result<usize> {
        let key = PublicKey::from(ssh_key::public::Ed25519PublicKey([7; 32])).to_openssh().unwrap();
        let text = format!("# team\r\n\r\n\"a b\",c\t{options}  {key} a comment\r\n");
        Reviewers::parse(&text, "2026-06-01T00:00:00Z".parse().unwrap())
            .map(|reviewers| reviewers.0.iter().filter(|(.., is_in_force)| *is_in_force).count())
    }

    #[test]
    fn options_decide_whether_a_key_counts() {
        for options in [
            "",
            "namespaces=\"git,skill?ate\"",
            "namespaces=\"s**e\"",
            "NAMESPACES=\"*\",valid-after=\"20260101\"",
            "valid-before=202606010001Z",
        ] {
            assert_eq!(count(options).unwrap(), 1, "{options}");
        }
        for options in [
            "namespaces=\"git\"",
            "namespaces=\"[s]killgate,{skillgate}\"",
            "namespaces=\"*,!s*e\"",
            "valid-before=20260101",
            "valid-after=20270101Z",
            "cert-authority",
        ] {
            assert_eq!(count(options).unwrap(), 0, "{options}");
        }
        for options in ["unknown", "valid-before=2026", "two words"] {
            assert!(count(options).unwrap_err().cause().contains("line 3"), "{options}");
        }
    }
}
