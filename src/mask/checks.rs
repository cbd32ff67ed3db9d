//! For each value, the starts of its spellings, and how to tell whether the text that starts so is that value.

use jiff::civil::Date;

use super::dates;
use super::spellings::{self, Start};
use super::tokens::Tokens;
use super::value::Value;

/// A title and a header put a table's first row a few lines down.
const MAX_LINES_ABOVE_A_TABLE: u64 = 10;
const MAX_BYTES_OF_A_DATE: usize = 32;
/// Floats differ by less than this only through their rounding.
const NOISE: f64 = 1e-9;

/// How closely a value of the inputs matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    Absent,
    /// It is the same when rounded or counted in cents, or its digits end a code.
    Near,
    Exact,
}

#[derive(Clone, Copy)]
pub enum Check {
    /// These bytes are all of it, so no digit may follow them.
    Whole {
        length: usize,
    },
    /// A date with its month's name, which is read as one in a result is.
    DateInWords(Date),
    Amount(Amount),
}

#[derive(Clone, Copy)]
pub struct Amount {
    whole: u64,
    /// How many bytes spell the whole part.
    length: usize,
    /// The sought decimals. It is 1 if the amount is rounded up from this whole part.
    fraction: f64,
    /// What the last printed digit is worth.
    step: f64,
    /// What a perfect match counts as.
    at_best: Finding,
}

/// The starts are in lower case, so that one which begins another is seen to.
pub fn checks_for(value: &Value) -> Vec<(Vec<u8>, Check)> {
    let whole = |text: String| (text.to_ascii_lowercase().into_bytes(), Check::Whole { length: text.len() });
    match value {
        Value::Spelling(text) => spellings::of_short_phone(text).chain([text.clone()]).map(whole).collect(),
        Value::Date(day) => {
            let in_words = spellings::starts_of_date_in_words(*day).into_iter();
            let complete = spellings::of_date(*day).into_iter().chain(spellings::in_a_workbook(*day)).map(whole);
            complete.chain(in_words.map(|start| (start.into_bytes(), Check::DateInWords(*day)))).collect()
        }
        Value::Amount { whole, decimals } => {
            let in_cents = match decimals.len() {
                0 if *whole >= 10_000 => Some((whole / 100, format!("{:02}", whole % 100))),
                2 => format!("{whole}{decimals}").parse().ok().map(|cents| (cents, String::new())),
                _ => None,
            };
            let mut checks = checks_for_amount(*whole, decimals, Finding::Exact);
            if let Some((whole, decimals)) = in_cents {
                checks.extend(checks_for_amount(whole, &decimals, Finding::Near));
            }
            checks
        }
    }
}

fn checks_for_amount(whole: u64, decimals: &str, at_best: Finding) -> Vec<(Vec<u8>, Check)> {
    let (fraction, step) = (fraction_of(decimals.as_bytes()), decimals.bytes().fold(1.0, |step, _| step / 10.0));
    let tenth = decimals.bytes().next().map_or(0, |digit| digit - b'0');
    // An input may hold a little less, which the script has rounded up: 4199.999 for 4200.00.
    let is_round = decimals.bytes().skip(1).all(|digit| digit == b'0');
    let below = match tenth {
        _ if !is_round => None,
        0 => whole.checked_sub(1).map(|lower| (lower, 9, 1.0)),
        _ => Some((whole, tenth - 1, fraction)),
    };
    let mut checks = Vec::new();
    for (whole, tenth, fraction) in [(whole, tenth, fraction)].into_iter().chain(below) {
        for Start { bytes, whole_length: length } in spellings::starts_of_amount(whole, tenth) {
            checks.push((bytes, Check::Amount(Amount { whole, length, fraction, step, at_best })));
        }
    }
    checks
}

/// Of the digits that the text starts with, read as decimals.
fn fraction_of(text: &[u8]) -> f64 {
    let length = text.iter().take(20).take_while(|byte| byte.is_ascii_digit()).count();
    text[..length].iter().rev().fold(0.0, |fraction, digit| (fraction + f64::from(digit - b'0')) / 10.0)
}

impl Check {
    /// `text` starts with the spelling.
    pub fn judge(&self, before: &[u8], text: &[u8]) -> Finding {
        let exact_if = |is_it: bool| if is_it { Finding::Exact } else { Finding::Absent };
        match self {
            Self::Whole { length } => exact_if(!text.get(*length).is_some_and(u8::is_ascii_digit)),
            Self::DateInWords(day) => {
                let text = String::from_utf8_lossy(&text[..text.len().min(MAX_BYTES_OF_A_DATE)]);
                exact_if(dates::read(&Tokens::of(&text), 0).is_some_and(|(_, readings)| readings.contains(day)))
            }
            // The digits of a code such as E19811 are only a part of that value.
            Self::Amount(amount) if before.last().is_some_and(u8::is_ascii_alphabetic) => {
                amount.judge(text).min(Finding::Near)
            }
            Self::Amount(amount) => amount.judge(text),
        }
    }

    /// A column that counts the rows holds every number up to their count, and none of them is the user's value.
    pub fn numbers_its_row(&self, text: &[u8], lines_before: u64) -> bool {
        let Self::Amount(Amount { whole, length, step, .. }) = *self else { return false };
        let has_decimals = step < 1.0 || matches!(text[length..], [b'.', b'0'..=b'9', ..]);
        !has_decimals && whole.abs_diff(lines_before) <= MAX_LINES_ABOVE_A_TABLE
    }
}

impl Amount {
    fn judge(&self, text: &[u8]) -> Finding {
        let compare = |found: f64| match found - self.fraction {
            difference if difference.abs() < NOISE => self.at_best,
            // The script may have rounded it, or cut it off.
            difference if (-self.step / 2.0 - NOISE..self.step - NOISE).contains(&difference) => Finding::Near,
            _ => Finding::Absent,
        };
        match &text[self.length..] {
            [b'0'..=b'9', ..] => Finding::Absent,
            [b'.', decimals @ ..] => compare(fraction_of(decimals)),
            // A comma comes before decimals, or before the next cell of a table.
            [b',', decimals @ ..] => compare(fraction_of(decimals)).max(compare(0.0)),
            _ => compare(0.0),
        }
    }
}
