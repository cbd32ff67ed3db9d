//! Compares the parts of a pattern with names, as a model is shown them.
//!
//! Invariant: a masked stretch of a name counts as one character, which only a wildcard or its own placeholder matches.
//! So `*k*` finds neither the k of a masked value nor that of `<<k3f9q2>>`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use globset::GlobBuilder;
use regex::{Captures, Regex};

use crate::error::{Error, Kind, Result};
use crate::mask::{Masked, Placeholders};
use crate::run::names::without_case;

/// Stands for a masked stretch. The private-use characters after it stand for the pattern's own placeholders.
const MASKED: char = '\u{F0000}';
const MAX_PATTERN_BYTES: usize = 4096;

pub enum Part {
    /// `**`
    AnyFolders,
    /// `*`
    AnyName,
    Name(Regex),
}

pub struct Matcher {
    pub parts: Vec<Part>,
    /// The values of the pattern's placeholders.
    values: BTreeSet<String>,
    pub sees_real_names: bool,
    /// What the pattern has after its last dot, if that spells out one extension or a few.
    extension: Option<Regex>,
}

impl Matcher {
    pub fn new(pattern: &str, placeholders: &Placeholders, sees_real_names: bool) -> Result<Self> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(malformed("it is longer than 4 KB"));
        }
        let mut values = BTreeSet::new();
        placeholders.fill(pattern, &mut values)?;
        let mut matcher = Self { parts: Vec::new(), values, sees_real_names, extension: None };
        let spell = |value: &str, _| Ok(matcher.character_for(value).to_string());
        let pattern = without_case(&placeholders.fill_with(pattern, &mut BTreeSet::new(), spell)?);
        for part in pattern.split('/').filter(|part| !matches!(*part, "" | ".")) {
            matcher.parts.push(match part {
                ".." => return Err(malformed("it has the part ..")),
                "**" => Part::AnyFolders,
                "*" => Part::AnyName,
                glob => Part::Name(compile(glob)?),
            });
        }
        if matches!(matcher.parts.last(), Some(Part::AnyFolders)) {
            matcher.parts.push(Part::AnyName);
        }
        matcher.extension = spelled_extension(&pattern).and_then(|glob| compile(glob).ok());
        Ok(matcher)
    }

    fn character_for(&self, value: &str) -> char {
        let own = self.values.iter().position(|one| one == value);
        own.and_then(|index| (MASKED..).nth(index + 1)).unwrap_or(MASKED)
    }

    /// The form of a name that is matched.
    pub fn comparable(&self, name: &Masked) -> String {
        if self.sees_real_names {
            return without_case(&name.text);
        }
        let spell = |(piece, is_hidden): (&str, bool)| {
            if is_hidden { self.character_for(piece).to_string() } else { without_case(piece) }
        };
        name.pieces().into_iter().map(spell).collect()
    }

    /// Whether the part at `position` may match a name that `list_files` may not show. So that a model cannot spell
    /// such a name out, the answer depends on no more of it than its whole extension.
    pub fn may_fit(&self, position: usize, name: &Masked) -> bool {
        let name = self.comparable(name);
        match &self.extension {
            _ if self.sees_real_names => self.parts[position].fits(&name),
            Some(extension) if position + 1 == self.parts.len() => {
                name.rsplit_once('.').is_some_and(|(_, end)| extension.is_match(end))
            }
            _ => true,
        }
    }
}

/// `csv` for `a*.csv`, and `{csv,tsv}` for `*.{csv,tsv}`. There is none in `a*`, `*.xls?` or `{a.csv,b.tsv}`.
fn spelled_extension(pattern: &str) -> Option<&str> {
    let (_, end) = pattern.rsplit_once('.')?;
    let is_whole = end.matches('{').count() == end.matches('}').count();
    (is_whole && !end.contains(['*', '?', '[', ']', '/'])).then_some(end)
}

impl Part {
    pub fn fits(&self, comparable: &str) -> bool {
        match self {
            Self::AnyFolders | Self::AnyName => true,
            Self::Name(glob) => glob.is_match(comparable),
        }
    }
}

/// globset compares bytes, so its `?` would not find an é. Its expression is turned into one that compares characters.
fn compile(glob: &str) -> Result<Regex> {
    static BYTES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\\x[89a-f][0-9a-f])+").expect("this expression is valid"));
    let glob = GlobBuilder::new(glob).literal_separator(true).backslash_escape(false).empty_alternates(true).build();
    let glob = glob.map_err(|error| malformed(&error.kind().to_string()))?;
    let as_characters = |escaped: &Captures| {
        String::from_utf8_lossy(&hex::decode(escaped[0].replace(r"\x", "")).unwrap_or_default()).into_owned()
    };
    Regex::new(&BYTES.replace_all(glob.regex().trim_start_matches("(?-u)"), as_characters))
        .map_err(|_| malformed("it cannot be read"))
}

fn malformed(why: &str) -> Error {
    Kind::BadInput.because(why).hint("Write one such as exports/*.csv. [[] stands for a [ in a name.")
}
