//! Finds the values that went into a run as placeholders or settings. They are hidden on the way back, whatever else
//! would pass.

use std::collections::BTreeSet;

use super::lists::LISTS;
use super::numbers::MIN_DIGITS;
use super::stretches::may_be_in_a_value;
use super::tokens::{Kind, Span, Tokens, folded};
use super::units::Unit;
use super::vocabulary::Vocabulary;

/// A shorter word of a secret is hidden only where it stands alone.
const MIN_BYTES_INSIDE_A_WORD: usize = 4;
/// The most marks in a row inside one value, as in `(555) 123`.
const MAX_MARKS: usize = 3;
/// A longer word is worth hiding even if the author uses it too, as one of a parameter's choices for instance.
const MAX_LETTERS_OF_A_SMALL_WORD: usize = 3;

/// Whether a saved value, such as 1, true, a or EUR, would stand in a result anyway. Hiding it would hide the counts and
/// ordinary words that equal it, and their placeholders would give it away.
pub fn is_too_small_to_hide(value: &str, author: &Vocabulary) -> bool {
    let bare = squeezed(value);
    if bare.bytes().all(|byte| byte.is_ascii_digit()) {
        return bare.len() < MIN_DIGITS;
    }
    let is_known = author.has_word(&bare) || LISTS.common.has(&bare) || LISTS.currency_codes.has(value);
    let is_a_small_word = is_known && bare.chars().count() <= MAX_LETTERS_OF_A_SMALL_WORD;
    is_a_small_word || bare.len() == 1 || bare.parse::<bool>().is_ok()
}

fn squeezed(value: &str) -> String {
    let tokens = Tokens::of(value).all.into_iter().filter(|token| token.kind != Kind::Mark);
    tokens.map(|token| folded(token.text)).collect()
}

#[derive(Default)]
pub struct Secrets {
    /// In lower case and without marks, so that `de89 3704` and `DE893704` are the same.
    squeezed: BTreeSet<String>,
    /// The marks that the secrets hold. A setting can have any, as in `Black & White`.
    marks: BTreeSet<String>,
    parts: Vocabulary,
}

impl Secrets {
    pub fn of(values: &BTreeSet<String>) -> Self {
        let marks = values.iter().flat_map(|value| Tokens::of(value).all).filter(|token| token.kind == Kind::Mark);
        Self {
            squeezed: values.iter().map(|value| squeezed(value)).collect(),
            marks: marks.map(|mark| mark.text.to_owned()).collect(),
            parts: Vocabulary::of(values),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.squeezed.is_empty()
    }

    /// Where a whole secret stands, in any letter case and grouping.
    pub fn wholes_in(&self, tokens: &Tokens) -> Vec<Span> {
        let (mut spans, mut start) = (Vec::new(), 0);
        while start < tokens.all.len() && !self.is_empty() {
            let found = self.longest_at(tokens, start);
            if let Some(end) = found {
                spans.extend(pieces_for_placeholders(tokens, start..end));
            }
            start = found.unwrap_or(start + 1);
        }
        spans
    }

    fn longest_at(&self, tokens: &Tokens, start: usize) -> Option<usize> {
        let (mut squeezed, mut marks, mut longest) = (String::new(), 0, None);
        for (index, token) in tokens.all.iter().enumerate().skip(start) {
            if token.kind == Kind::Mark {
                marks += 1;
                let is_its_own = self.marks.contains(token.text);
                if squeezed.is_empty() || !is_its_own && (marks > MAX_MARKS || !may_be_in_a_value(token.text)) {
                    break;
                }
                continue;
            }
            marks = 0;
            squeezed.push_str(&folded(token.text));
            match self.squeezed.range::<String, _>(&squeezed..).next() {
                Some(secret) if *secret == squeezed => longest = Some(index + 1),
                Some(secret) if secret.starts_with(&squeezed) => {}
                _ => break,
            }
        }
        longest
    }

    /// Whether the unit is a part of a secret, such as its surname or its year, or the same number spelled another way.
    pub fn has_part(&self, tokens: &Tokens, unit: &Unit) -> bool {
        let text = tokens.text(&unit.span());
        match unit {
            _ if self.is_empty() => false,
            Unit::Word(_) => {
                let word = folded(text);
                self.parts.has_word(&word)
                    || self.parts.words().any(|part| part.len() >= MIN_BYTES_INSIDE_A_WORD && word.contains(part))
            }
            Unit::Unspaced(_) => self.parts.has_within_a_run(text),
            Unit::Number(number) if number.digits < MIN_DIGITS => false,
            Unit::Number(_) | Unit::Date(..) | Unit::Iban(_) => {
                self.parts.has_any(unit.readings()) || self.squeezed.iter().any(|secret| secret.contains(text))
            }
        }
    }
}

/// Cuts a secret at the marks that no placeholder may stand for, such as a quote or a line break.
fn pieces_for_placeholders(tokens: &Tokens, secret: Span) -> Vec<Span> {
    let is_mark = |index: &usize| tokens.kind(*index) == Kind::Mark;
    let indices: Vec<_> = secret.collect();
    let pieces = indices.split(|index| is_mark(index) && !may_be_in_a_value(tokens.at(*index)));
    let without_outer_marks = |piece: &[usize]| {
        let first = piece.iter().find(|index| !is_mark(index))?;
        let last = piece.iter().rfind(|index| !is_mark(index))?;
        Some(*first..last + 1)
    };
    pieces.filter_map(without_outer_marks).collect()
}
