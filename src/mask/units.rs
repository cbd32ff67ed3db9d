//! Groups tokens into the things that pass or are hidden as a whole.

use super::dates;
use super::numbers::{self, Number};
use super::tokens::{Kind, Span, Tokens};
use super::value::Value;

pub enum Unit {
    /// One token of letters.
    Word(usize),
    /// A run of characters that are written without spaces.
    Unspaced(Span),
    Number(Number),
    Date(Span, Vec<Value>),
    /// An IBAN in groups of four, whose letters would otherwise cut its digits into short numbers.
    Iban(Span),
}

impl Unit {
    pub fn span(&self) -> Span {
        match self {
            Self::Word(index) => *index..index + 1,
            Self::Unspaced(span) | Self::Number(Number { span, .. }) | Self::Date(span, _) | Self::Iban(span) => {
                span.clone()
            }
        }
    }

    pub fn readings(&self) -> &[Value] {
        match self {
            Self::Number(Number { readings, .. }) | Self::Date(_, readings) => readings,
            Self::Word(_) | Self::Unspaced(_) | Self::Iban(_) => &[],
        }
    }
}

/// In their order. Every token but a mark is in one of them.
pub fn units(tokens: &Tokens) -> Vec<Unit> {
    let (mut units, mut index) = (Vec::new(), 0);
    while index < tokens.all.len() {
        match tokens.kind(index) {
            Kind::Mark => {}
            Kind::Unspaced => {
                let length = tokens.all[index..].iter().take_while(|next| next.kind == Kind::Unspaced).count();
                units.push(Unit::Unspaced(index..index + length));
            }
            kind => match (dates::read(tokens, index), iban(tokens, index)) {
                (Some((span, dates)), _) => {
                    let as_written = Value::Spelling(tokens.text(&span).to_owned());
                    units.push(Unit::Date(span, dates.into_iter().map(Value::Date).chain([as_written]).collect()));
                }
                (_, Some(span)) => units.push(Unit::Iban(span)),
                _ if kind == Kind::Letters => units.push(Unit::Word(index)),
                _ => units.extend(numbers::read(tokens, index).into_iter().map(Unit::Number)),
            },
        }
        index = units.last().map_or(0, |unit| unit.span().end).max(index + 1);
    }
    units
}

fn iban(tokens: &Tokens, start: usize) -> Option<Span> {
    const MIN_GROUPS: usize = 3;
    const MAX_GROUPS: usize = 8;
    if tokens.kind(start) != Kind::Letters || tokens.at(start).len() != 2 || tokens.digits(start + 1)?.len() != 2 {
        return None;
    }
    let (mut next, mut end, mut groups_to_end) = (start + 2, start, 0);
    for groups in 1..=MAX_GROUPS {
        let parts = (next + 1..).take(5).take_while(|part| matches!(tokens.kind(*part), Kind::Letters | Kind::Digits));
        let span = next + 1..next + 1 + parts.count();
        let group = tokens.text(&span);
        if !numbers::SPACES.contains(&tokens.at(next)) || !(1..=4).contains(&group.len()) {
            break;
        }
        // A last group of letters alone is more likely a word of the sentence.
        if group.contains(|character: char| character.is_ascii_digit()) {
            (end, groups_to_end) = (span.end, groups);
        }
        if group.len() < 4 {
            break;
        }
        next = span.end;
    }
    (groups_to_end >= MIN_GROUPS).then_some(start..end)
}
