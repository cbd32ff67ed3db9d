//! Looks for a result's numbers and dates in the text of the inputs, in one pass and in any usual spelling.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexMap;
use parking_lot::Mutex;

use super::checks::{Check, Finding, checks_for};
use super::finder::{Finder, WINDOW};
use super::value::Value;

/// How much text before and after a block the search needs, to see a number there whole.
pub const MARGIN: usize = 128;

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

pub struct Search {
    values: Vec<Value>,
    finder: Option<Finder>,
    /// For each of the finder's patterns, the values that it may start, by their index.
    checks: Vec<Vec<(usize, Check)>>,
    found: Mutex<Vec<Finding>>,
}

impl Search {
    pub fn new(values: Vec<Value>, input_bytes: u64) -> Self {
        let mut patterns = IndexMap::<Vec<u8>, Vec<(usize, Check)>>::new();
        for (index, value) in values.iter().enumerate() {
            for (bytes, check) in checks_for(value) {
                patterns.entry(bytes).or_default().push((index, check));
            }
        }
        // The finder reports only the longest pattern at a place, so that one also makes the checks of the shorter ones.
        let with_shorter = |bytes: &Vec<u8>| {
            (1..=bytes.len()).filter_map(|end| patterns.get(&bytes[..end])).flatten().copied().collect()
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
            for (value, check) in &self.checks[pattern] {
                let finding = if found[*value] < Finding::Exact { check.judge(before, rest) } else { Finding::Absent };
                if finding <= found[*value] {
                    continue;
                }
                lines += memchr::memchr_iter(b'\n', &before[counted_to..]).count() as u64;
                counted_to = before.len();
                if !check.numbers_its_row(rest, lines) {
                    found[*value] = finding;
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
