//! Widens hidden tokens to whole values, and joins them into the stretches that placeholders stand for.
//!
//! Invariant: a stretch holds no double quote, backslash, angle bracket, ampersand or line break. So a value can be put
//! between double quotes in JSON or XML as it is.

use std::ops::Range;

use super::lists::LISTS;
use super::numbers::SPACES;
use super::tokens::{Kind, Side, Span, Tokens, folded};
use super::units::Unit;

/// A text, and the stretches of it that the model does not get.
#[derive(Clone, Debug)]
pub struct Masked {
    pub text: String,
    /// As ranges of bytes, in their order.
    pub hidden: Vec<Range<usize>>,
}

impl Masked {
    /// A file's name of which only the extension passes.
    pub fn whole_name(name: String) -> Self {
        let stem = name.rsplit_once('.').filter(|(_, extension)| extension.len() <= 4).map_or(&*name, |(stem, _)| stem);
        let tokens = Tokens::of(stem);
        let hidden: Vec<_> = tokens.all.iter().map(|token| token.kind != Kind::Mark).collect();
        Self { hidden: stretches(&tokens, &hidden), text: name }
    }

    /// All of the text in order, each piece with whether it is hidden.
    pub fn pieces(&self) -> Vec<(&str, bool)> {
        let (mut pieces, mut from) = (Vec::new(), 0);
        for range in &self.hidden {
            pieces.extend([(&self.text[from..range.start], false), (&self.text[range.clone()], true)]);
            from = range.end;
        }
        pieces.push((&self.text[from..], false));
        pieces
    }

    /// A file's name with stretches that were stored. If those do not fit it, the whole name is hidden.
    pub fn as_noted(name: String, hidden: Vec<Range<usize>>) -> Self {
        let is_in_order = hidden.is_sorted_by(|one, next| one.end <= next.start);
        let fits = is_in_order && hidden.iter().all(|range| name.get(range.clone()).is_some());
        if fits { Self { text: name, hidden } } else { Self::whole_name(name) }
    }
}

/// Whether this mark can stand inside one name, number or address.
pub fn may_be_in_a_value(mark: &str) -> bool {
    SPACES.contains(&mark) || ["-", ".", ",", "_", "@", "+", "/", ":", "(", ")", "'", "\u{2019}", "・"].contains(&mark)
}

/// Whether the marks between two hidden units make them one value. A comma does not, so that each name in a list can be
/// used by itself, nor a slash, so that a folder has the same placeholder in every path.
fn joins(gap: &str, before: &str) -> bool {
    let is_short_for_more = before.chars().count() == 1 && !before.as_bytes()[0].is_ascii_digit()
        || LISTS.abbreviations.has(&folded(before));
    gap == ". " && is_short_for_more
        || SPACES.contains(&gap)
        || ["", "-", ".", "_", "@", "+", "'", "\u{2019}", "・"].contains(&gap)
}

/// Letters and digits that touch are one thing, such as `EMP042`. With more than two parts it is a code, however
/// ordinary each part is.
pub fn hide_codes(units: &[Unit], hidden: &mut [bool]) {
    let is_part = |unit: &Unit| matches!(unit, Unit::Word(_) | Unit::Number(_));
    for code in units.chunk_by(|one, next| is_part(one) && is_part(next) && one.span().end == next.span().start) {
        let span = code[0].span().start..code[code.len() - 1].span().end;
        if code.len() > 2 || code.len() == 2 && hidden[span.clone()].contains(&true) {
            hidden[span].fill(true);
        }
    }
}

/// A mail address is one value, even if each of its words is ordinary.
pub fn hide_addresses(tokens: &Tokens, hidden: &mut [bool]) {
    for span in tokens.compounds() {
        let has_domain = tokens.text(&span).split_once('@').is_some_and(|(_, domain)| domain.contains('.'));
        if has_domain && tokens.kind(span.end - 1) == Kind::Letters {
            hidden[span].fill(true);
        }
    }
}

/// In "Mark Okafor", "Mark" is a part of the name although the code has the word "mark". `may_be_a_name` is asked about
/// each word that has the capitals of a hidden word beside it, with the side of that word on which it stands.
pub fn hide_rest_of_names(tokens: &Tokens, hidden: &mut [bool], may_be_a_name: impl Fn(usize, Side) -> bool) {
    let words: Vec<_> = (0..tokens.all.len()).filter(|index| tokens.kind(*index) != Kind::Mark).collect();
    let forwards = words.windows(2).map(|pair| (pair[0], pair[1], Side::After));
    let backwards = words.windows(2).rev().map(|pair| (pair[1], pair[0], Side::Before));
    for (known, word, side) in forwards.chain(backwards) {
        let (first, second) = (known.min(word), known.max(word));
        if hidden[known]
            && !hidden[word]
            && joins(tokens.text(&(first + 1..second)), tokens.at(first))
            && have_same_capitals(tokens.at(known), tokens.at(word))
        {
            hidden[word] = may_be_a_name(word, side);
        }
    }
    hide_particles(tokens, hidden);
}

/// Such as "van der" between two hidden words.
fn hide_particles(tokens: &Tokens, hidden: &mut [bool]) {
    for start in 0..hidden.len() {
        let is_particle = |index: &usize| LISTS.name_particles.has(tokens.at(*index)) && tokens.at(index + 1) == " ";
        if hidden[start] && tokens.at(start + 1) == " " {
            let end = start + 2 + 2 * (start + 2..).step_by(2).take(2).take_while(is_particle).count();
            if end > start + 2 && hidden.get(end) == Some(&true) {
                hidden[start..end].fill(true);
            }
        }
    }
}

/// An initial goes with any word that starts with a capital.
fn have_same_capitals(one: &str, other: &str) -> bool {
    let is_capitalised = |word: &str| word.starts_with(char::is_uppercase);
    let has_small_letters = |word: &str| word.contains(char::is_lowercase);
    let is_initial = |word: &str| word.chars().count() == 1;
    is_capitalised(one)
        && is_capitalised(other)
        && (has_small_letters(one) == has_small_letters(other) || is_initial(one) || is_initial(other))
}

/// As ranges of bytes, in their order.
pub fn stretches(tokens: &Tokens, hidden: &[bool]) -> Vec<Range<usize>> {
    let mut spans: Vec<Span> = Vec::new();
    for index in (0..hidden.len()).filter(|index| hidden[*index]) {
        match spans.last_mut() {
            Some(last) if is_one_value(tokens, last.end, index) => last.end = index + 1,
            _ => spans.push(start_with_sign(tokens, index)..index + 1),
        }
    }
    spans.iter().map(|span| tokens.bytes(span)).collect()
}

/// A space parts a number from what is beside it, as a name from its salary. The model can put two placeholders
/// together, but cannot take one apart. The spaces inside a number or a date are hidden themselves.
fn is_one_value(tokens: &Tokens, end: usize, next: usize) -> bool {
    let gap = tokens.text(&(end..next));
    let has_digits = [end - 1, next, next + 1].iter().any(|index| tokens.kind(*index) == Kind::Digits);
    joins(gap, tokens.at(end - 1)) && !(has_digits && SPACES.contains(&gap))
}

/// The minus of an amount and the plus of a phone number belong to it, unless they join it to a word.
fn start_with_sign(tokens: &Tokens, start: usize) -> usize {
    let has_sign =
        tokens.kind(start) == Kind::Digits && matches!(tokens.at(start.wrapping_sub(1)), "-" | "+" | "\u{2212}");
    start - usize::from(has_sign && tokens.kind(start.wrapping_sub(2)) == Kind::Mark)
}
