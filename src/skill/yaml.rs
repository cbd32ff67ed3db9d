//! Reads YAML within bounds.
//!
//! Invariant: a duplicate key is an error, and aliases cannot expand a small file into a large value.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_yaml::Value;

pub const MAX_BYTES: usize = 256 << 10;
const MAX_NODES: usize = 100_000;
/// Text counts as one node for so many bytes.
const BYTES_PER_NODE: usize = 32;
const MAX_OPEN_BRACKETS: usize = 500;

/// The error says what is wrong and on which line.
pub fn parse(text: &str) -> Result<Value, String> {
    if text.len() > MAX_BYTES {
        return Err("it is larger than 256 KB".into());
    }
    // The scanner's time grows with the square of the depth of brackets.
    let mut open = 0_usize;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
        if open > MAX_OPEN_BRACKETS {
            return Err("its brackets are nested too deeply".into());
        }
    }
    let parsed = Budget(&Cell::new(MAX_NODES))
        .deserialize(serde_yaml::Deserializer::from_str(text))
        .and_then(|()| serde_yaml::from_str::<Value>(text))
        .and_then(|mut value| value.apply_merge().map(|()| value));
    parsed.map_err(|error| match error.location() {
        Some(place) if !error.to_string().contains("line ") => format!("{error} at line {}", place.line()),
        _ => error.to_string(),
    })
}

/// Walks a document without keeping it, and stops when the nodes are used up.
#[derive(Clone, Copy)]
struct Budget<'a>(&'a Cell<usize>);

impl Budget<'_> {
    fn spend<E: de::Error>(self, nodes: usize) -> Result<(), E> {
        let left = self.0.get().checked_sub(nodes).ok_or_else(|| E::custom("it expands to over 100,000 values"))?;
        self.0.set(left);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Budget<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.spend(1)?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! free_scalars {
    ($($method:ident($($type:ty)?)),*) => {$(
        fn $method<E: de::Error>(self $(, _: $type)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Budget<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a plain value without a !tag")
    }

    free_scalars!(visit_unit(), visit_none(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.spend(text.len() / BYTES_PER_NODE)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }
}
