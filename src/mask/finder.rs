//! Finds many short spellings in much text.
//!
//! The usual shortcuts of such a search look for rare bytes, and in a table no digit is rare. So a sieve picks the places
//! whose next four bytes could start a spelling, and only there does an automaton look.

use aho_corasick::{AhoCorasick, AhoCorasickKind, Anchored, Input, MatchKind, StartKind};

/// How many bytes the sieve looks at. It takes the low half of each, which tells digits apart and ignores letter case.
pub const WINDOW: usize = 4;
/// Below this size, building the fastest automaton takes longer than searching with the slowest.
const LARGE_INPUT: u64 = 256 << 10;
/// The fastest automaton for more would take tens of megabytes.
const MAX_PATTERNS_FOR_A_TABLE: usize = 2000;

pub struct Finder {
    sieve: Box<[bool; 1 << 16]>,
    automaton: AhoCorasick,
}

fn next_key(key: u16, byte: u8) -> u16 {
    key << 4 | u16::from(byte & 0xF)
}

impl Finder {
    pub fn new(patterns: &[&[u8]], input_bytes: u64) -> Option<Self> {
        let mut sieve: Box<[bool; 1 << 16]> = vec![false; 1 << 16].try_into().ok()?;
        for pattern in patterns {
            let key = pattern.iter().take(WINDOW).fold(0, |key, byte| next_key(key, *byte));
            // Any bytes may follow a pattern that is shorter than the window.
            let free_bits = 4 * WINDOW.saturating_sub(pattern.len());
            sieve[usize::from(key) << free_bits..(usize::from(key) + 1) << free_bits].fill(true);
        }
        let kind = match input_bytes {
            ..LARGE_INPUT => AhoCorasickKind::NoncontiguousNFA,
            _ if patterns.len() <= MAX_PATTERNS_FOR_A_TABLE => AhoCorasickKind::DFA,
            _ => AhoCorasickKind::ContiguousNFA,
        };
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).start_kind(StartKind::Anchored).ascii_case_insensitive(true);
        Some(Self { sieve, automaton: builder.kind(Some(kind)).prefilter(false).dense_depth(0).build(patterns).ok()? })
    }

    /// The places at which a pattern may start, which is never in the middle of a number or in the last `WINDOW - 1` bytes.
    pub fn candidates(&self, text: &[u8]) -> Vec<usize> {
        let (mut key, mut starts, mut end) = (0, Vec::new(), 0);
        while end < text.len() {
            key = next_key(key, text[end]);
            end += 1;
            if self.sieve[key as usize]
                && end >= WINDOW
                && (end == WINDOW || !matches!(text[end - WINDOW - 1], b'1'..=b'9'))
            {
                starts.push(end - WINDOW);
            }
        }
        starts
    }

    /// The index of the longest pattern that the text starts with.
    pub fn longest_at_start(&self, text: &[u8]) -> Option<usize> {
        Some(self.automaton.find(Input::new(text).anchored(Anchored::Yes))?.pattern().as_usize())
    }
}
