//! Tells from a metric's key what its number is, as `labels` does from a sentence.

use super::labels::{Label, counts, is_plural, names_a_value};
use super::lists::LISTS;
use super::tokens::{Kind, Tokens};

/// Where a number stands among the metrics.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    /// Under its key, in no list.
    Key,
    /// In the list that is under its key.
    List,
    /// Under a key of an object in a list, which is how a script would show whole rows.
    Row,
    /// In a list within a list.
    Cell,
}

/// `keys` lead to the number from the nearest list, the outermost first. A hidden key is empty. `is_long` says
/// that it has as many digits as an account's number.
pub fn label(keys: &[&str], holder: Holder, is_long: bool) -> Label {
    let all: Vec<_> = keys.iter().flat_map(|key| words_of(key)).collect();
    let own = keys.last().map(|key| words_of(key)).unwrap_or_default();
    let last = own.last().map_or("", String::as_str);
    let is_about_places = own.iter().any(|word| LISTS.positions.has(word));
    let is_a_total = all.iter().any(|word| LISTS.totals.has(word));
    match holder {
        Holder::List if is_about_places && !LISTS.values.has(last) => Label::Count,
        Holder::List | Holder::Cell => Label::None,
        _ if is_about_places && (!is_plural(last) && LISTS.positions.has(last) || last == "number") => Label::Position,
        _ if LISTS.identifiers.has(last) => Label::None,
        _ if counts(last) && !names_a_value(last) || is_about_places && !is_a_total => Label::Count,
        _ if is_a_total => Label::Total,
        // A sum over a large file can have any name, and so many digits that it looks like an account.
        Holder::Key if !own.is_empty() && is_long => Label::Amount,
        _ if all.iter().any(|word| names_a_value(word)) => Label::None,
        _ if all.iter().any(|word| word.starts_with("count") && LISTS.counts.has(word)) => Label::Count,
        // One whole number under a key of the author's is nearly always a count.
        Holder::Key if !own.is_empty() => Label::LikelyCount,
        Holder::Key | Holder::Row => Label::None,
    }
}

/// In lower case, whether the key is written `rows_left` or `rowsLeft`.
fn words_of(key: &str) -> Vec<String> {
    let mut words = Vec::new();
    for token in Tokens::of(key).all.iter().filter(|token| token.kind != Kind::Mark) {
        let (mut word, mut was_lower) = (String::new(), false);
        for character in token.text.chars() {
            if was_lower && character.is_uppercase() {
                words.push(std::mem::take(&mut word));
            }
            was_lower = character.is_lowercase();
            word.extend(character.to_lowercase());
        }
        words.push(word);
    }
    words
}
