//! Tells from the words beside a number whether the script counted it, added it up, or names a place with it.
//!
//! In a large file nearly every number equals some cell. Without these labels, its counts would be taken for values.

use std::borrow::Cow;

use super::lists::LISTS;
use super::tokens::{Tokens, folded};
use super::units::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    None,
    /// A line, row or page number.
    Position,
    Count,
    /// It reads like a count, which is believed only of inputs that were searched and have that many rows.
    LikelyCount,
    /// One of several whole numbers with this sum. They are counts if that is about the number of rows.
    PartOf(u64),
    /// A total or an average.
    Total,
    /// An amount of money, which may be as long as an account's number.
    Amount,
    /// The end of a longer number, as in "account ending 3751".
    Fragment,
}

/// How far before a number the word "total" may stand, in words.
const REACH_OF_TOTAL: usize = 6;

/// One for each unit. Only a number has any but `None`, and only a word that `passes` can give it one.
pub fn labels(tokens: &Tokens, units: &[Unit], passes: &dyn Fn(&str) -> bool) -> Vec<Label> {
    let sentence = Sentence { tokens, units, passes };
    let mut labels = Vec::with_capacity(units.len());
    // Whether the numbers so far have been a list such as "lines 3, 4 and 7".
    let mut is_in_list = false;
    for (index, unit) in units.iter().enumerate() {
        let is_link = matches!(sentence.gap_before(index), " " | ", " | "-" | "\u{2013}");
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

pub fn is_plural(word: &str) -> bool {
    word.len() > 3 && word.ends_with('s') && !["ss", "us", "is"].iter().any(|end| word.ends_with(end))
}

/// Whether a number beside this word is a count, as in "12 payments" and "skipped: 12".
pub fn counts(word: &str) -> bool {
    let is_participle = word.len() > 4 && word.ends_with("ed");
    LISTS.counts.has(word) || LISTS.positions.has(word) || is_plural(word) || is_participle
}

/// Whether a number after this word, or under such a key, is a cell.
pub fn names_a_value(word: &str) -> bool {
    LISTS.values.has(word) || LISTS.identifiers.has(word)
}

struct Sentence<'a> {
    tokens: &'a Tokens<'a>,
    units: &'a [Unit],
    passes: &'a dyn Fn(&str) -> bool,
}

impl Sentence<'_> {
    /// In lower case, and empty for a unit that is no word or is hidden. Of a run without spaces, the first character.
    fn word(&self, index: usize) -> Cow<'_, str> {
        match self.units.get(index) {
            Some(Unit::Word(word)) if (self.passes)(self.tokens.at(*word)) => folded(self.tokens.at(*word)),
            Some(Unit::Unspaced(run)) => self.tokens.at(run.start).into(),
            _ => "".into(),
        }
    }

    fn gap_before(&self, index: usize) -> &str {
        let start = self.units.get(index.wrapping_sub(1)).map_or(0, |before| before.span().end);
        let end = self.units.get(index).map_or(self.tokens.all.len(), |unit| unit.span().start);
        self.tokens.text(&(start..end))
    }

    /// The word before a unit, unless a comma or the like parts them.
    fn word_before(&self, index: usize) -> Cow<'_, str> {
        if self.starts_a_clause(index) { "".into() } else { self.word(index - 1) }
    }

    /// The word after a unit, if at most a space parts them.
    fn word_after(&self, index: usize) -> Cow<'_, str> {
        if matches!(self.gap_before(index + 1), " " | "") { self.word(index + 1) } else { "".into() }
    }

    fn starts_a_clause(&self, index: usize) -> bool {
        index == 0 || self.gap_before(index).contains(['\n', '.', ';', ',', '('])
    }

    fn is_number(&self, index: usize) -> bool {
        matches!(self.units.get(index), Some(Unit::Number(_)))
    }

    fn label(&self, index: usize) -> Label {
        let (before, gap) = (self.word(index.wrapping_sub(1)), self.gap_before(index));
        // In "bad row 4200,Okafor", the number is the row's first cell.
        let is_a_cell = index + 1 < self.units.len() && matches!(self.gap_before(index + 1), "," | ";" | "\t" | "|");
        let names_a_place = LISTS.positions.has(&before) && matches!(gap, " " | " #" | "_" | "-" | "");
        if self.is_fragment(index) {
            Label::Fragment
        } else if is_a_cell || LISTS.identifiers.has(&self.word_before(index)) && !is_plural(&self.word_after(index)) {
            Label::None
        } else if names_a_place {
            Label::Position
        } else if let Some(count) = self.as_count(index).filter(|_| !self.is_money(index)) {
            count
        } else if self.is_total(index) {
            Label::Total
        } else if self.is_money(index) {
            Label::Amount
        } else {
            Label::None
        }
    }

    fn is_fragment(&self, index: usize) -> bool {
        let says_so = |back: usize| matches!(&*self.word(index.wrapping_sub(back)), "ending" | "ends" | "endend");
        let gap = self.gap_before(index);
        says_so(1) || says_so(2) || gap.contains("***") || gap.contains('•') || gap.ends_with('…')
    }

    fn is_total(&self, index: usize) -> bool {
        let mut clause = (0..index).rev().take(REACH_OF_TOTAL).take_while(|earlier| !self.starts_a_clause(earlier + 1));
        let is_said_after = |at: usize| self.word_after(at) == "in" && LISTS.totals.has(&self.word_after(at + 1));
        clause.any(|earlier| LISTS.totals.has(&self.word(earlier))) || is_said_after(index) || is_said_after(index + 1)
    }

    fn is_money(&self, index: usize) -> bool {
        const SIGNS: [char; 5] = ['$', '€', '£', '¥', '₹'];
        LISTS.currency_codes.has(&self.word_after(index).to_uppercase())
            || self.gap_before(index).trim_end().ends_with(SIGNS)
            || self.gap_before(index + 1).trim_start().starts_with(SIGNS)
    }

    fn as_count(&self, index: usize) -> Option<Label> {
        let (before, after) = (self.word_before(index), self.word_after(index));
        if LISTS.units.has(&after) {
            return None;
        }
        // In "3 of 12 rows" and "3/12 rows", both are counts.
        let is_a_share = after == "of" && self.is_number(index + 2)
            || before == "of" && self.is_number(index.wrapping_sub(2))
            || self.gap_before(index + 1) == "/" && counts(&self.word_after(index + 1));
        if is_a_share || is_plural(&after) || LISTS.positions.has(&after) || self.follows_its_noun(index) {
            return Some(Label::Count);
        }
        // "12 skipped" is a count, but in "employee 12 skipped" the word before says what the number is.
        let is_named = !self.starts_a_clause(index)
            && self.gap_before(index) == " "
            && !LISTS.small_words.has(&before)
            && !counts(&before);
        let is_before_a_noun = !after.is_empty() && !LISTS.small_words.has(&after);
        // As in "list.csv:12: no name".
        let is_in_a_file = self.gap_before(index) == ":" && self.gap_before(index.wrapping_sub(1)) == ".";
        // As in "12 (40.0%)".
        let has_its_share = self.gap_before(index + 1) == " (" && self.gap_before(index + 2).starts_with('%');
        let is_likely = !is_named && !names_a_value(&before) && (is_before_a_noun || counts(&after) || has_its_share);
        (is_likely || is_in_a_file).then_some(Label::LikelyCount)
    }

    /// As in "skipped 12", "rows: 12" and "rows left out: 12", but not "salary changed: 4200".
    fn follows_its_noun(&self, index: usize) -> bool {
        let gap = self.gap_before(index).trim_matches([' ', '"', '\'']);
        let words = if matches!(gap, ":" | "=") { 3 } else { usize::from(gap.is_empty()) };
        let is_in_phrase = |earlier: &usize| earlier + 1 == index || matches!(self.gap_before(earlier + 1), " " | "_");
        let phrase: Vec<_> = (0..index).rev().take(words).take_while(is_in_phrase).map(|at| self.word(at)).collect();
        let Some(nearest) = phrase.first() else { return false };
        let is_about_rows =
            phrase.iter().any(|word| LISTS.positions.has(word) && is_plural(word)) || nearest == "count";
        let is_about_a_value = phrase.iter().any(|word| names_a_value(word) || word == "for");
        is_about_rows && !names_a_value(nearest)
            || !is_about_a_value && (counts(nearest) || phrase.iter().any(|word| is_plural(word)))
    }
}
