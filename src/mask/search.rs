//! Looks for a result's numbers and dates in the text of the inputs, in one pass and in any usual spelling.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexMap;
use parking_lot::Mutex;

use super::finder::{Finder, WINDOW};
use super::spellings::{self, Start};
use super::value::Value;

/// How much text before and after a block the search needs, to see a number there whole.
pub const MARGIN: usize = 128;
/// A title and a header put a table's first row a few lines down.
const MAX_LINES_ABOVE_A_TABLE: u64 = 10;

/// How closely a value of the inputs matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    Absent,
    /// It is the same when rounded or counted in cents, or its digits end a code.
    Near,
    Exact,
}

#[derive(Default)]
pub struct Findings {
    values: HashMap<Value, Finding>,
    /// How many lines or rows were searched.
    pub(super) lines: u64,
    /// Whether some input could not be searched.
    pub(super) is_incomplete: bool,
}

impl Findings {
    pub(super) fn about(&self, value: &Value) -> Option<Finding> {
        self.values.get(value).copied()
    }

    pub(super) fn add(&mut self, other: Self) {
        self.values.extend(other.values);
        self.lines = self.lines.max(other.lines);
        self.is_incomplete |= other.is_incomplete;
    }
}

/// A part of an input's text.
pub struct Block {
    pub bytes: Vec<u8>,
    /// The bytes at which a number may start. The rest is the [`MARGIN`].
    pub own: Range<usize>,
    /// How many lines of its file or sheet come before the first of its own bytes.
    pub lines_before: u64,
}

/// What to make of one spelling, once it is found.
#[derive(Clone)]
struct Check {
    /// Which of the values it spells.
    value: usize,
    /// Where the digits must end.
    length: usize,
    amount: Option<AmountCheck>,
    finding: Finding,
}

/// The decimals that may follow the whole part.
#[derive(Clone)]
struct AmountCheck {
    whole: u64,
    /// Those of the sought amount, as a fraction. It is 1 or more if the amount is rounded up from this whole part.
    fraction: f64,
    /// What the last printed digit is worth.
    step: f64,
}

pub struct Search {
    values: Vec<Value>,
    finder: Option<Finder>,
    /// For each of the finder's patterns.
    checks: Vec<Vec<Check>>,
    found: Mutex<Vec<Finding>>,
}

impl Search {
    pub fn new(values: Vec<Value>, input_bytes: u64) -> Self {
        let mut patterns = IndexMap::<Vec<u8>, Vec<Check>>::new();
        for (index, value) in values.iter().enumerate() {
            for (bytes, check) in checks_for(index, value) {
                patterns.entry(bytes).or_default().push(check);
            }
        }
        // The finder reports only the longest pattern at a place, so that one also makes the checks of the shorter ones.
        let with_shorter = |bytes: &Vec<u8>| {
            let ends = (1..bytes.len()).filter(|end| bytes[end - 1].is_ascii_digit()).chain([bytes.len()]);
            ends.filter_map(|end| patterns.get(&bytes[..end])).flatten().cloned().collect()
        };
        let checks = patterns.keys().map(with_shorter).collect();
        let finder = Finder::new(&patterns.keys().map(Vec::as_slice).collect::<Vec<_>>(), input_bytes);
        Self { found: Mutex::new(vec![Finding::Absent; values.len()]), values, finder, checks }
    }

    /// Several threads may do this at once.
    pub fn scan(&self, Block { mut bytes, own, lines_before }: Block) {
        let Some(finder) = &self.finder else { return };
        let mut found = self.found.lock().clone();
        if found.iter().all(|finding| *finding == Finding::Exact) {
            return;
        }
        let (mut lines, mut counted_to) = (lines_before, own.start);
        bytes.extend([b' '; WINDOW]);
        for start in finder.candidates(&bytes[own.start..own.end + WINDOW - 1]) {
            let (before, rest) = bytes.split_at(own.start + start);
            if continues_a_number(before, rest) {
                continue;
            }
            let Some(pattern) = finder.longest_at_start(rest) else { continue };
            for check in &self.checks[pattern] {
                let finding = if found[check.value] < check.finding { check.judge(rest) } else { Finding::Absent };
                if finding <= found[check.value] {
                    continue;
                }
                lines += memchr::memchr_iter(b'\n', &before[counted_to..]).count() as u64;
                counted_to = before.len();
                // The digits of a code such as E19811 are only a part of that value.
                let is_in_a_code = check.amount.is_some() && before.last().is_some_and(u8::is_ascii_alphabetic);
                if !check.numbers_its_row(rest, lines) {
                    found[check.value] = if is_in_a_code { Finding::Near } else { finding };
                }
            }
        }
        for (shared, own) in self.found.lock().iter_mut().zip(found) {
            *shared = own.max(*shared);
        }
    }

    pub fn finish(self, lines: u64, is_incomplete: bool) -> Findings {
        let is_incomplete = is_incomplete || self.finder.is_none();
        Findings { values: self.values.into_iter().zip(self.found.into_inner()).collect(), lines, is_incomplete }
    }
}

fn checks_for(index: usize, value: &Value) -> Vec<(Vec<u8>, Check)> {
    let literal = |text: String| {
        let check = Check { value: index, length: text.len(), amount: None, finding: Finding::Exact };
        (text.into_bytes(), check)
    };
    match value {
        Value::Spelling(text) => spellings::of_short_phone(text).chain([text.clone()]).map(literal).collect(),
        Value::Date(day) => {
            spellings::of_date(*day).into_iter().chain(spellings::in_a_workbook(*day)).map(literal).collect()
        }
        Value::Amount { whole, decimals } => {
            let in_cents = match decimals.len() {
                0 if *whole >= 10_000 => Some((whole / 100, format!("{:02}", whole % 100))),
                2 => format!("{whole}{decimals}").parse().ok().map(|cents| (cents, String::new())),
                _ => None,
            };
            let mut checks = checks_for_amount(index, *whole, decimals, Finding::Exact);
            if let Some((whole, decimals)) = in_cents {
                checks.extend(checks_for_amount(index, whole, &decimals, Finding::Near));
            }
            checks
        }
    }
}

fn checks_for_amount(value: usize, whole: u64, decimals: &str, finding: Finding) -> Vec<(Vec<u8>, Check)> {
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
        for Start { bytes, whole_length } in spellings::starts_of_amount(whole, tenth) {
            let amount = Some(AmountCheck { whole, fraction, step });
            checks.push((bytes, Check { value, length: whole_length, amount, finding }));
        }
    }
    checks
}

fn fraction_of(digits: &[u8]) -> f64 {
    digits.iter().rev().fold(0.0, |fraction, digit| (fraction + f64::from(digit - b'0')) / 10.0)
}

/// Whether `rest` is only the end of a longer number, or its decimals. Zeros in front change no value.
fn continues_a_number(before: &[u8], rest: &[u8]) -> bool {
    const MAX_ZEROS: usize = 20;
    let zeros = before.iter().rev().take(MAX_ZEROS).take_while(|byte| **byte == b'0').count();
    rest[0].is_ascii_digit()
        && match &before[..before.len() - zeros] {
            // The year of 12.03.1985 is a number of its own.
            [.., b'.', b'0'..=b'9', b'.'] | [.., b'.', b'0'..=b'9', b'0'..=b'9', b'.'] => false,
            [.., b'0'..=b'9'] | [.., b'0'..=b'9', b'.'] => true,
            _ => false,
        }
}

impl Check {
    /// `text` starts with the spelling.
    fn judge(&self, text: &[u8]) -> Finding {
        let after = &text[self.length..];
        let Some(AmountCheck { fraction, step, .. }) = self.amount else {
            return if after.first().is_some_and(u8::is_ascii_digit) { Finding::Absent } else { self.finding };
        };
        let digits = |text: &'_ [u8]| text.iter().take(20).take_while(|byte| byte.is_ascii_digit()).count();
        // A comma comes before decimals, or before the next cell of a table.
        let (first, second) = match after {
            [b'0'..=b'9', ..] => return Finding::Absent,
            [b'.', rest @ ..] => (fraction_of(&rest[..digits(rest)]), None),
            [b',', rest @ ..] => (fraction_of(&rest[..digits(rest)]), Some(0.0)),
            _ => (0.0, None),
        };
        let compare = |found: f64| match found - fraction {
            difference if difference.abs() < 1e-9 => self.finding,
            difference if difference < -step / 2.0 - 1e-9 || difference >= step - 1e-9 => Finding::Absent,
            _ => Finding::Near,
        };
        compare(first).max(second.map_or(Finding::Absent, compare))
    }

    /// A column that counts the rows holds every number up to their count, and none of them is the user's value.
    fn numbers_its_row(&self, text: &[u8], lines_before: u64) -> bool {
        let is_whole = !matches!(text[self.length..], [b'.', b'0'..=b'9', ..]);
        let is_near =
            |one: &AmountCheck| one.step >= 1.0 && one.whole.abs_diff(lines_before) <= MAX_LINES_ABOVE_A_TABLE;
        is_whole && self.amount.as_ref().is_some_and(is_near)
    }
}
