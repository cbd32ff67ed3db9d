//! Tells from the words beside a number whether the script counted it, added it up, or names a place with it.
//!
//! In a large file nearly every number equals some cell. Without these labels, its counts would be taken for values.

use super::lists::{LISTS, Words};
use super::tokens::{Kind, Tokens, folded};
use super::units::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    None,
    /// A line, row or page number.
    Position,
    Count,
    Total,
}

/// How far before a number the word "total" may stand, in words.
const REACH_OF_TOTAL: usize = 3;

/// One for each unit. Only a number has any but `None`, and only a word that `passes` can give it one.
pub fn labels(tokens: &Tokens, units: &[Unit], passes: &dyn Fn(&str) -> bool) -> Vec<Label> {
    let sentence = Sentence { tokens, units, passes };
    let mut labels = Vec::with_capacity(units.len());
    // Whether the numbers so far have been a list such as "lines 3, 4 and 7".
    let mut is_in_list = false;
    for (index, unit) in units.iter().enumerate() {
        let is_link = matches!(sentence.gap_before(index), " " | ", " | "," | "-" | "\u{2013}");
        let label = match unit {
            Unit::Number(_) if is_in_list && is_link => Label::Position,
            Unit::Number(_) => sentence.label(index),
            _ => Label::None,
        };
        is_in_list = match unit {
            Unit::Number(_) if is_in_list => is_link,
            Unit::Number(_) => label == Label::Position && sentence.word(index - 1).ends_with(['s', 'n']),
            _ => is_in_list && is_link && matches!(&*sentence.word(index), "and" | "or" | "to" | "und"),
        };
        labels.push(label);
    }
    labels
}

/// For a metric's number. `keys` lead to it, the outermost first.
pub fn of_metric(keys: &[&str], is_in_a_list: bool) -> Label {
    let words_of = |key: &&str| {
        let parts = Tokens::of(key).all.into_iter().filter(|token| token.kind != Kind::Mark);
        parts.flat_map(|token| camel_case_parts(token.text)).collect::<Vec<_>>()
    };
    let all: Vec<_> = keys.iter().flat_map(words_of).collect();
    let own = keys.last().map(words_of).unwrap_or_default();
    let is_about = |list: &Words| all.iter().any(|word| list.has(word));
    let names_a_place = own.last().is_some_and(|word| LISTS.positions.has(word));
    // The key names what is counted or says so, as in `salary_rows` and `amount_count`.
    let says_count = own.iter().any(|word| LISTS.counts.has(word) || LISTS.positions.has(word))
        || all.iter().any(|word| matches!(&**word, "count" | "counts" | "rows"));
    if is_in_a_list {
        if names_a_place { Label::Count } else { Label::None }
    } else if names_a_place && !own.last().is_some_and(|word| is_plural(word)) {
        Label::Position
    } else if says_count {
        Label::Count
    } else if is_about(&LISTS.totals) {
        Label::Total
    } else if own.is_empty() || is_about(&LISTS.values) {
        Label::None
    } else {
        // One whole number under a key of the author's is nearly always a count.
        Label::Count
    }
}

/// In lower case.
fn camel_case_parts(word: &str) -> Vec<String> {
    let (mut parts, mut was_lower) = (vec![String::new()], false);
    for character in word.chars() {
        if was_lower && character.is_uppercase() {
            parts.push(String::new());
        }
        was_lower = character.is_lowercase();
        if let Some(part) = parts.last_mut() {
            part.extend(character.to_lowercase());
        }
    }
    parts
}

fn is_plural(word: &str) -> bool {
    word.len() > 3 && word.ends_with('s') && !["ss", "us", "is"].iter().any(|end| word.ends_with(end))
}

/// Whether a number beside this word is a count, as in "12 payments" and "skipped: 12".
fn counts(word: &str) -> bool {
    let is_participle = word.len() > 4 && word.ends_with("ed");
    LISTS.counts.has(word) || LISTS.positions.has(word) || is_plural(word) || is_participle
}

struct Sentence<'a> {
    tokens: &'a Tokens<'a>,
    units: &'a [Unit],
    passes: &'a dyn Fn(&str) -> bool,
}

impl Sentence<'_> {
    /// In lower case, and empty for a unit that is no word or is hidden. Of a run without spaces, the first character.
    fn word(&self, index: usize) -> std::borrow::Cow<'_, str> {
        match self.units.get(index) {
            Some(Unit::Word(word)) if (self.passes)(self.tokens.at(*word)) => folded(self.tokens.at(*word)),
            Some(Unit::Unspaced(run)) => self.tokens.at(run.start).into(),
            _ => "".into(),
        }
    }

    /// Before the first unit and after the last, a line ends.
    fn gap_before(&self, index: usize) -> &str {
        match (self.units.get(index.wrapping_sub(1)), self.units.get(index)) {
            (Some(before), Some(unit)) => self.tokens.text(&(before.span().end..unit.span().start)),
            _ => "\n",
        }
    }

    fn is_number(&self, index: usize) -> bool {
        matches!(self.units.get(index), Some(Unit::Number(_)))
    }

    fn label(&self, index: usize) -> Label {
        let before = self.word(index.wrapping_sub(1));
        if LISTS.positions.has(&before) && matches!(self.gap_before(index), " " | " #" | "_" | "-" | "" | "(s) ") {
            return Label::Position;
        }
        if self.is_count(index) {
            return Label::Count;
        }
        let is_in_clause = |earlier: &usize| !self.gap_before(earlier + 1).contains(['\n', '.', ';', ',']);
        let mut clause = (0..index).rev().take(REACH_OF_TOTAL).take_while(is_in_clause);
        if clause.any(|earlier| LISTS.totals.has(&self.word(earlier))) { Label::Total } else { Label::None }
    }

    fn is_count(&self, index: usize) -> bool {
        let after = self.word(index + 1);
        let is_money = LISTS.units.has(&after)
            || LISTS.currency_codes.has(self.units.get(index + 1).map_or("", |unit| self.tokens.text(&unit.span())))
            || self.gap_before(index).contains(['$', '€', '£', '¥'])
            || self.gap_before(index + 1).contains(['$', '€', '£', '¥']);
        let follows_a_value = LISTS.values.has(&self.word(index.wrapping_sub(1)))
            && !self.gap_before(index).contains([',', '.', ';', '\n']);
        if is_money || follows_a_value && !is_plural(&after) {
            return false;
        }
        // In "3 of 12 rows" and "3/12", both are counts.
        let is_part = after == "of" && self.is_number(index + 2);
        let is_whole = self.word(index.wrapping_sub(1)) == "of" && self.is_number(index.wrapping_sub(2));
        let is_spaced = |index| matches!(self.gap_before(index), " " | "");
        let is_before_noun = is_spaced(index + 1) && counts(&after);
        let is_before_adjective =
            is_spaced(index + 1) && is_spaced(index + 2) && after.len() > 4 && is_plural(&self.word(index + 2));
        let is_over_a_count = self.gap_before(index + 1) == "/" && counts(&self.word(index + 2));
        is_part || is_whole || is_before_noun || is_before_adjective || is_over_a_count || self.follows_its_noun(index)
    }

    /// As in "skipped 12", "rows: 12" and "rows left out: 12".
    fn follows_its_noun(&self, index: usize) -> bool {
        let gap = self.gap_before(index).trim_matches([' ', '"', '\'']);
        let words = if matches!(gap, ":" | "=") { 3 } else { usize::from(gap.is_empty()) };
        let is_in_phrase = |earlier: &usize| earlier + 1 == index || matches!(self.gap_before(earlier + 1), " " | "_");
        let phrase: Vec<_> = (0..index).rev().take(words).take_while(is_in_phrase).map(|at| self.word(at)).collect();
        // Further back only a plural counts, since in "bad salary: 4200" the word "bad" describes a value.
        phrase.first().is_some_and(|word| counts(word))
            || phrase.iter().any(|word| counts(word) && is_plural(word)) && !phrase.iter().any(|word| word == "for")
    }
}
