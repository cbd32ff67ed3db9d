//! Finds the words that differ between a removed line and the line that took its place.
//!
//! Invariant: a mark only points. Lines without marks are shown in full all the same.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::diff::{Body, FileChange, Line};

/// Each of these limits only leaves marks coarser, or leaves them out.
const PATIENCE: Duration = Duration::from_millis(300);
const MAX_MARKED_PAIRS: usize = 2000;
/// In a longer line, one mark runs from the first difference to the last.
const MAX_COMPARED_BYTES: usize = 4000;

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<U\+[0-9A-F]+>|[0-9A-Za-z_\P{ASCII}]+| +|.").expect("the pattern is valid"));

type Marks = Vec<Range<usize>>;

pub fn mark<'a>(files: impl Iterator<Item = &'a mut FileChange>) {
    let hunks = files.flat_map(|file| match &mut file.body {
        Body::Hunks(hunks) => hunks.as_mut_slice(),
        Body::Binary { .. } => &mut [],
    });
    let replacements = hunks.flat_map(|hunk| hunk.split_mut(|line| line.sign == ' '));
    let pairs = replacements.flat_map(|lines| {
        let removed = lines.iter().take_while(|line| line.sign == '-').count();
        let (old, new) = lines.split_at_mut(removed);
        old.iter_mut().zip(new).filter(|(_, new)| new.sign == '+')
    });
    // Compiling the pattern does not count against the time.
    LazyLock::force(&WORD);
    let deadline = Instant::now() + PATIENCE;
    for (old, new) in pairs.take(MAX_MARKED_PAIRS) {
        mark_pair(old, new, deadline);
    }
}

fn mark_pair(old: &mut Line, new: &mut Line, deadline: Instant) {
    let is_long = old.text.len().max(new.text.len()) > MAX_COMPARED_BYTES;
    let (removed, added) = if is_long || Instant::now() > deadline {
        middles(&old.text, &new.text)
    } else {
        words(&old.text, &new.text, deadline)
    };
    let kept = old.text.len() - removed.iter().map(Range::len).sum::<usize>();
    // Two lines with little in common are clearer without marks.
    if kept * 3 >= old.text.len().min(new.text.len()) && kept > 0 {
        (old.changed_words, new.changed_words) = (removed, added);
    }
}

fn words(old: &str, new: &str, deadline: Instant) -> (Marks, Marks) {
    let [old, new] = [old, new].map(|text| WORD.find_iter(text).map(|word| word.as_str()).collect::<Vec<_>>());
    let (mut removed, mut added) = (Marks::new(), Marks::new());
    let (mut old_at, mut new_at) = (0, 0);
    for step in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline)) {
        let sides =
            [(&old[step.old_range()], &mut old_at, &mut removed), (&new[step.new_range()], &mut new_at, &mut added)];
        for (words, at, marks) in sides {
            let end = *at + words.iter().map(|word| word.len()).sum::<usize>();
            if step.tag() != DiffTag::Equal && end > *at {
                marks.push(*at..end);
            }
            *at = end;
        }
    }
    (removed, added)
}

fn middles(old: &str, new: &str) -> (Marks, Marks) {
    let start = old.bytes().zip(new.bytes()).take_while(|(one, other)| one == other).count();
    let ends = old.bytes().skip(start).rev().zip(new.bytes().skip(start).rev());
    let end = ends.take_while(|(one, other)| one == other).count();
    let middle = |text: &str| {
        let range = uncut(text, start).start..uncut(text, text.len() - end).end;
        Some(range).into_iter().filter(|range| !range.is_empty()).collect()
    };
    (middle(old), middle(new))
}

/// The character, or the spelled-out one such as `<U+202E>`, that a cut at `at` would break. Empty if there is none.
pub fn uncut(text: &str, at: usize) -> Range<usize> {
    const LONGEST: usize = "<U+10FFFF>".len();
    let from = text.floor_char_boundary(at.saturating_sub(LONGEST));
    let nearby = &text[from..text.ceil_char_boundary(at + LONGEST)];
    let spelled = WORD.find_iter(nearby).filter(|word| word.as_str().starts_with("<U+"));
    let mut ranges = spelled.map(|word| from + word.start()..from + word.end());
    let broken = ranges.find(|range| range.start < at && at < range.end);
    broken.unwrap_or(text.floor_char_boundary(at)..text.ceil_char_boundary(at))
}
