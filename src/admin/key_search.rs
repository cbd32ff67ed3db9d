//! Looks for keys that an author left inside a skill, where a model or anyone with a copy could read them.
//!
//! Invariant: a warning gives the place and the kind, and nothing of the key. The patterns are in `key_search.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer};

use crate::skill::Files;
use crate::text;

const MAX_WARNINGS: usize = 20;
/// So many characters in a row that repeat or count up, such as `00000` or `abcde`, were typed by a person.
const TYPED_RUN: usize = 5;

static PATTERNS: LazyLock<Patterns> =
    LazyLock::new(|| toml::from_str(include_str!("key_search.toml")).expect("the built-in patterns are valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Patterns {
    placeholder_words: Vec<String>,
    kinds: Vec<KeyKind>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KeyKind {
    name: String,
    #[serde(deserialize_with = "compile")]
    pattern: Regex,
    /// For a pattern that names and ordinary words match too.
    #[serde(default)]
    must_look_random: bool,
}

fn compile<'de, D: Deserializer<'de>>(written: D) -> Result<Regex, D::Error> {
    RegexBuilder::new(&String::deserialize(written)?).unicode(false).build().map_err(serde::de::Error::custom)
}

/// A person who adds a folder may not know that it has these.
pub fn hidden_files_warning(files: &Files) -> Option<String> {
    let names = text::list(files.iter().map(|(path, _)| path).filter(|path| path.is_hidden()));
    (!names.is_empty()).then(|| format!("its hidden files are installed too: {}", text::line(&text::cut(&names, 300))))
}

/// One warning for each line that seems to hold a key. It reads every file, so it has no place on the path of a call.
pub fn key_warnings(files: &Files) -> Vec<String> {
    let mut warnings = Vec::new();
    for (path, content) in files.iter() {
        for (line, kind) in keys_in(content) {
            warnings.push(format!(
                "{path}, line {line}, holds what looks like {kind}. A model can read a skill's files, so take it out, \
                 and name it under `credentials` in the manifest"
            ));
        }
    }
    if warnings.len() > MAX_WARNINGS {
        let left_out = warnings.split_off(MAX_WARNINGS).len();
        warnings.push(format!("what looks like a key is also on {}", text::count(left_out, "more line")));
    }
    warnings
}

/// By line number. Of two kinds on one line, the one that is listed first is named.
fn keys_in(content: &[u8]) -> BTreeMap<usize, &'static str> {
    let mut found = BTreeMap::new();
    for kind in &PATTERNS.kinds {
        let (mut line, mut counted_up_to) = (1, 0);
        for groups in kind.pattern.captures_iter(content) {
            let key = &groups[1];
            if is_placeholder(key) || kind.must_look_random && !looks_random(key) {
                continue;
            }
            let start = groups.get_match().start();
            line += memchr::memchr_iter(b'\n', &content[counted_up_to..start]).count();
            counted_up_to = start;
            found.entry(line).or_insert(kind.name.as_str());
        }
    }
    found
}

fn is_placeholder(key: &[u8]) -> bool {
    let lower = String::from_utf8_lossy(key).to_ascii_lowercase();
    let steps_by = |run: &[u8], step: u8| run.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step);
    PATTERNS.placeholder_words.iter().any(|word| lower.contains(word))
        || lower.as_bytes().windows(TYPED_RUN).any(|run| steps_by(run, 0) || steps_by(run, 1))
}

/// Random text keeps changing between letters and digits. A name such as `oauth2_client_v3` seldom does.
fn looks_random(key: &[u8]) -> bool {
    let is_change = |pair: &&[u8]| {
        pair.iter().all(u8::is_ascii_alphanumeric) && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    };
    key.windows(2).filter(is_change).count() >= 4
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made up. Each key is put together here, so that no scanner takes this file for a leak.
    const RANDOM: &str = "q7Rv2LmZ9xKd4TbW8nHs3YcF6gPj5UaE1oNi0MwB";

    #[test]
    fn each_kind_is_found_on_its_line() {
        let samples = [
            ("a private key", format!("-----BEGIN RSA PRIVATE {}-----\n{RANDOM}", "KEY")),
            ("an AWS access key", format!("AKIA{}", "Q7RV2LMZXKD4TBWN")),
            ("a GitHub token", format!("ghp_{RANDOM}")),
            ("a GitLab token", format!("glpat-{RANDOM}")),
            ("a Google API key", format!("AIza{RANDOM}")),
            ("a Slack token", format!("xoxb-{RANDOM}")),
            ("a Slack webhook", format!("https://hooks.slack.com/services/T1/B2/{RANDOM}")),
            ("a Stripe key", format!("sk_live_{RANDOM}")),
            ("a Hugging Face token", format!("hf_{}", &RANDOM[..34])),
            ("an npm token", format!("npm_{}", &RANDOM[..36])),
            ("a PyPI token", format!("pypi-AgE{RANDOM}{RANDOM}")),
            ("a SendGrid key", format!("SG.{}.{RANDOM}k2x", &RANDOM[..22])),
            ("a Telegram bot token", format!("/bot583920174:AA{RANDOM}")),
            ("an API key", format!("API_KEY=sk-proj-{RANDOM}")),
            ("a signed token", format!("eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}")),
            ("a password in an address", format!("postgres://app:{RANDOM}@db.example.com")),
            ("a token in a header", format!("Authorization: Bearer {RANDOM}")),
            ("a key", format!("{{\"apiKey\": \"{RANDOM}\"}}")),
            ("a key", format!("os.getenv('CRM_TOKEN', '{RANDOM}')")),
        ];
        assert_eq!(samples.len(), PATTERNS.kinds.len());
        for (kind, sample) in samples {
            assert_eq!(keys_in(format!("one\r\ntwo\n{sample}\n").as_bytes()), [(3, kind)].into(), "{sample}");
        }
    }

    #[test]
    fn placeholders_and_names_are_not_keys() {
        for harmless in [
            "API_KEY=YOUR_API_KEY_GOES_IN_THIS_PLACE",
            "sk-xxxx",
            &format!("sk-{}", "x".repeat(48)),
            &format!("ghp_{}", "0".repeat(36)),
            "api_key = 'abcdef1234567890abcdef1234567890'",
            "api_key = os.environ['OPENAI_API_KEY']",
            "token = load_oauth2_credentials_v3(path)",
            "Authorization: Bearer ${CRM_TOKEN}",
            "postgres://user:password@localhost",
            "a risk-assessment-for-the-third-quarter-of-2024",
            "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
        ] {
            assert!(keys_in(harmless.as_bytes()).is_empty(), "{harmless}");
        }
    }
}
