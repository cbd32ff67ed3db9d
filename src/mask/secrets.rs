//! Finds the values that went into a run as placeholders. They are hidden on the way back, whatever else would pass.

use std::collections::BTreeSet;

use super::numbers::MIN_DIGITS;
use super::tokens::{Kind, Span, Tokens, folded};
use super::units::Unit;
use super::vocabulary::Vocabulary;

/// A shorter word of a secret is hidden only where it stands alone.
const MIN_BYTES_INSIDE_A_WORD: usize = 4;
/// The most marks in a row inside one value, as in `(555) 123`.
const MAX_MARKS: usize = 3;

#[derive(Default)]
pub struct Secrets {
    /// In lower case and without marks, so that `de89 3704` and `DE893704` are the same.
    squeezed: BTreeSet<String>,
    parts: Vocabulary,
}

impl Secrets {
    pub fn of(values: &BTreeSet<String>) -> Self {
        let squeeze = |value: &String| {
            let tokens = Tokens::of(value).all.into_iter().filter(|token| token.kind != Kind::Mark);
            tokens.map(|token| folded(token.text)).collect()
        };
        Self { squeezed: values.iter().map(squeeze).collect(), parts: Vocabulary::of(values) }
    }

    pub fn is_empty(&self) -> bool {
        self.squeezed.is_empty()
    }

    /// Where a whole secret stands, in any letter case and grouping.
    pub fn wholes_in(&self, tokens: &Tokens) -> Vec<Span> {
        let (mut spans, mut start) = (Vec::new(), 0);
        while start < tokens.all.len() && !self.is_empty() {
            let found = self.longest_at(tokens, start);
            spans.extend(found.map(|end| start..end));
            start = found.unwrap_or(start + 1);
        }
        spans
    }

    fn longest_at(&self, tokens: &Tokens, start: usize) -> Option<usize> {
        let (mut squeezed, mut marks, mut longest) = (String::new(), MAX_MARKS, None);
        for (index, token) in tokens.all.iter().enumerate().skip(start) {
            if token.kind == Kind::Mark {
                marks += 1;
                if marks > MAX_MARKS || !super::stretches::may_be_in_a_value(token.text) {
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
