//! The placeholders of one server, such as `<<k3f9q2>>`.
//!
//! Invariant: one value has one placeholder, and nothing about a value can be told from it.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;

use super::stretches::Masked;
use crate::error::{Kind, Result};

const SHORT: usize = 6;
const LONG: usize = 12;
/// With this many short ones, the chance that an earlier server's equals one of them is one in a million.
const MAX_SHORT: usize = 1800;

#[derive(Default)]
pub struct Placeholders {
    table: Mutex<Table>,
    /// The server's own, if these are for one run.
    outer: Option<Arc<Self>>,
}

#[derive(Default)]
struct Table {
    of_value: HashMap<Arc<str>, Arc<str>>,
    values: HashMap<Arc<str>, Arc<str>>,
}

impl Placeholders {
    /// Placeholders that end with one run, so that a batch does not fill the server's table with values that the model
    /// is never told of. Those of `outer` hold here too.
    pub fn inside(outer: Arc<Self>) -> Self {
        Self { table: Mutex::default(), outer: Some(outer) }
    }

    /// For a text that the model is told after all: the same, with placeholders that last.
    pub fn pass_on(&self, text: &str) -> String {
        let lasting = self.outer.as_deref().unwrap_or(self);
        self.replaced(text, |value| lasting.of(&value))
    }

    fn value_of(&self, placeholder: &str) -> Option<Arc<str>> {
        let own = self.table.lock().values.get(placeholder).cloned();
        own.or_else(|| self.outer.as_ref()?.value_of(placeholder))
    }

    /// The text as the model gets it, cut at `limit` characters but never inside a placeholder.
    pub fn show(&self, Masked { text, hidden }: &Masked, limit: usize) -> String {
        let (mut shown, mut room, mut from) = (String::new(), limit, 0);
        for range in hidden {
            let plain = &text[from..range.start];
            let length = plain.chars().count();
            // The last character of the room is for the mark that shows a cut.
            if length + LONG + "<<>>".len() >= room {
                return shown + &crate::text::cut(&format!("{plain}…"), room);
            }
            let placeholder = self.of(&text[range.clone()]);
            room -= length + placeholder.len();
            shown.extend([plain, &placeholder]);
            from = range.end;
        }
        shown + &crate::text::cut(&text[from..], room)
    }

    fn of(&self, value: &str) -> Arc<str> {
        if let Some(placeholder) = self.outer.as_ref().and_then(|outer| outer.table.lock().of_value.get(value).cloned())
        {
            return placeholder;
        }
        let is_taken_outside =
            |placeholder: &str| self.outer.as_ref().is_some_and(|outer| outer.value_of(placeholder).is_some());
        let mut table = self.table.lock();
        if let Some(placeholder) = table.of_value.get(value) {
            return placeholder.clone();
        }
        let length = if table.values.len() < MAX_SHORT { SHORT } else { LONG };
        let mut placeholder = random(length);
        while table.values.contains_key(&*placeholder)
            || is_taken_outside(&placeholder)
            || !has_placeholder(&placeholder)
        {
            placeholder = random(length);
        }
        let (placeholder, value): (Arc<str>, Arc<str>) = (placeholder.into(), value.into());
        table.values.insert(placeholder.clone(), value.clone());
        table.of_value.insert(value, placeholder.clone());
        placeholder
    }

    /// Each placeholder in the text: where it stands, and its value.
    fn look_up(&self, text: &str) -> Result<Vec<(Range<usize>, Arc<str>)>> {
        let look_up = |range: Range<usize>| {
            match self.value_of(&text[range.clone()]) {
            Some(value) => Ok((range, value)),
            None => Err(Kind::BadInput
                .because(format!("{} is not a placeholder that this server gave", &text[range]))
                .hint("Placeholders end with their server. Get a new one from list_files, or by running that script again.")),
        }
        };
        places(text).map(look_up).collect()
    }

    /// The text with each placeholder's value in its place. The values are added to `used`.
    pub fn fill(&self, text: &str, used: &mut BTreeSet<String>) -> Result<String> {
        self.fill_with(text, used, |value, _| Ok(value.to_owned()))
    }

    /// Like [`Self::fill`]. `spell` is given each value and its place in the text, and says what to put there.
    pub fn fill_with(
        &self,
        text: &str,
        used: &mut BTreeSet<String>,
        spell: impl Fn(&str, Range<usize>) -> Result<String>,
    ) -> Result<String> {
        let (mut filled, mut from) = (String::new(), 0);
        for (range, value) in self.look_up(text)? {
            filled.extend([&text[from..range.start], &spell(&value, range.clone())?]);
            used.insert(value.to_string());
            Self::check_size(filled.len())?;
            from = range.end;
        }
        Ok(filled + &text[from..])
    }

    /// For all the text of one call or draft, with its placeholders filled in.
    pub fn check_size(bytes: usize) -> Result<()> {
        if bytes > 1 << 20 {
            return Err(Kind::BadInput.because("the placeholders stand for more than 1 MB").hint("Use fewer."));
        }
        Ok(())
    }

    /// The text with a space for each placeholder, which leaves the model's own words.
    pub fn blank(text: &str) -> String {
        let mut blanked = text.to_owned();
        for range in places(text) {
            blanked.replace_range(range.clone(), &" ".repeat(range.len()));
        }
        blanked
    }

    /// For a person: the text with the values of this server's placeholders. Anything else stays as it is.
    pub fn restore(&self, text: &str) -> String {
        self.replaced(text, |value| value)
    }

    /// `instead` is given the value of each known placeholder, and says what to put in its place.
    fn replaced(&self, text: &str, instead: impl Fn(Arc<str>) -> Arc<str>) -> String {
        let (mut replaced, mut from) = (String::new(), 0);
        for range in places(text) {
            if let Some(value) = self.value_of(&text[range.clone()]) {
                replaced.extend([&text[from..range.start], &instead(value)]);
                from = range.end;
            }
        }
        replaced + &text[from..]
    }

    /// Each of this server's placeholders in the text, with its value.
    pub fn values_in(&self, text: &str) -> IndexMap<String, String> {
        let with_value = |placeholder: &str| Some((placeholder.to_owned(), self.value_of(placeholder)?.to_string()));
        places(text).filter_map(|range| with_value(&text[range])).collect()
    }
}

pub fn has_placeholder(text: &str) -> bool {
    places(text).next().is_some()
}

/// Every placeholder has a digit, so a template's `<<client>>` is none.
fn places(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(">>").filter_map(|(end, _)| {
        let length = text[..end].bytes().rev().take_while(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9')).count();
        let (before, name) = text[..end].split_at(end - length);
        let is_one = [SHORT, LONG].contains(&length) && before.ends_with("<<") && name.contains(char::is_numeric);
        is_one.then(|| before.len() - 2..end + 2)
    })
}

fn random(length: usize) -> String {
    // The low 62 bits of such an id are all random.
    let mut bits = uuid::Uuid::new_v4().as_u64_pair().1 & (u64::MAX >> 2);
    let mut next_digit = || {
        let digit = char::from_digit((bits % 36) as u32, 36);
        bits /= 36;
        digit
    };
    format!("<<{}>>", (0..length).filter_map(|_| next_digit()).collect::<String>())
}
