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
use crate::run::names;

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
    sees_real_names: bool,
}

impl Matcher {
    pub fn new(pattern: &str, placeholders: &Placeholders, sees_real_names: bool) -> Result<Self> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(malformed("it is longer than 4 KB"));
        }
        let mut values = BTreeSet::new();
        placeholders.fill(pattern, &mut values)?;
        let mut matcher = Self { parts: Vec::new(), values, sees_real_names };
        let spell = |value: &str, _| Ok(matcher.character_for(value).to_string());
        let pattern = folded(&placeholders.fill_with(pattern, &mut BTreeSet::new(), spell)?);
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
        Ok(matcher)
    }

    fn character_for(&self, value: &str) -> char {
        let own = self.values.iter().position(|one| one == value);
        own.and_then(|index| (MASKED..).nth(index + 1)).unwrap_or(MASKED)
    }

    /// The form of a name that is matched, and by which names are put in order.
    pub fn comparable(&self, name: &Masked) -> String {
        if self.sees_real_names {
            return folded(&name.text);
        }
        let spell = |(piece, is_hidden): (&str, bool)| {
            if is_hidden { self.character_for(piece).to_string() } else { folded(piece) }
        };
        name.pieces().into_iter().map(spell).collect()
    }

    /// The form of a name of which `list_files` tells only the extension.
    pub fn only_extension(&self, name: &Masked) -> String {
        let name = self.comparable(name);
        let extension = name.rsplit_once('.').map(|(_, end)| end).filter(|end| end.len() <= 5);
        extension.map_or_else(|| MASKED.to_string(), |end| format!("{MASKED}.{end}"))
    }
}

impl Part {
    pub fn fits(&self, comparable: &str) -> bool {
        match self {
            Self::AnyFolders | Self::AnyName => true,
            Self::Name(glob) => glob.is_match(comparable),
        }
    }
}

/// Letter case does not count, nor does a Unicode form or a kind of space.
fn folded(text: &str) -> String {
    names::as_it_looks(text).chars().flat_map(char::to_lowercase).collect()
}

/// globset compares bytes, so its `?` would not find an é. Its expression is turned into one that compares characters.
fn compile(glob: &str) -> Result<Regex> {
    static BYTES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\\x[89a-f][0-9a-f])+").expect("this expression is valid"));
    let glob = GlobBuilder::new(glob).literal_separator(true).backslash_escape(false).build();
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
