//! The built-in words, from `words.toml`.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

pub static LISTS: LazyLock<Lists> =
    LazyLock::new(|| toml::from_str(include_str!("words.toml")).expect("the built-in lists are valid"));

/// `words.toml` says what each is for.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lists {
    pub common: Words,
    pub currency_codes: Words,
    /// January first.
    pub months: Vec<Words>,
    pub name_particles: Words,
    pub abbreviations: Words,
    pub positions: Words,
    pub counts: Words,
    pub totals: Words,
    pub units: Words,
    pub small_words: Words,
    pub values: Words,
    pub identifiers: Words,
}

pub struct Words(HashSet<String>);

impl Words {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(list: D) -> Result<Self, D::Error> {
        Ok(Self(String::deserialize(list)?.split_whitespace().map(str::to_owned).collect()))
    }
}

impl Lists {
    /// `folded` is the word in lower case. From 1 to 12.
    pub fn month(&self, folded: &str) -> Option<i8> {
        (1..).zip(&self.months).find_map(|(number, names)| names.has(folded).then_some(number))
    }
}

/// Does ahead what the first private run would have to.
pub fn load_lists() {
    LazyLock::force(&LISTS);
}
