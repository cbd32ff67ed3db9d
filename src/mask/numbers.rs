//! Reads a number as people and programs spell it: `4200.5`, `4,200.50`, `4.200,50`, `4 200,50` or `4'200.50`.

use super::dates;
use super::tokens::{Span, Tokens};
use super::value::Value;

/// A number with fewer digits always passes.
pub const MIN_DIGITS: usize = 4;

pub const SPACES: [&str; 4] = [" ", "\u{A0}", "\u{202F}", "\u{2009}"];
/// The marks other than spaces that group digits. The first two may also come before the decimals.
pub const GROUP_MARKS: [&str; 4] = [",", ".", "'", "\u{2019}"];

pub struct Number {
    pub span: Span,
    pub digits: usize,
    /// All that it could mean. `4.200` is four, or four thousand.
    pub readings: Vec<Value>,
    /// Its value, if it can be read as a whole number.
    pub whole: Option<u64>,
    pub has_leading_zero: bool,
    /// Whether it can only be read with decimals.
    pub has_decimals: bool,
}

/// The numbers in the digits and marks from `start` on. `17,4200.50,3` is a line of a table, and holds three.
pub fn read(tokens: &Tokens, start: usize) -> Vec<Number> {
    let group_length = |index| tokens.digits(index).map_or(0, str::len);
    let goes_on = |end: usize| group_length(end + 1) > 0 && GROUP_MARKS.contains(&tokens.at(end));
    let mut end = start + 1;
    while group_length(end - 1) <= 3 && SPACES.contains(&tokens.at(end)) && group_length(end + 1) == 3 {
        end += 2;
    }
    // A date that follows, as in `17,2024-03-01`, is none of this number's digits.
    while goes_on(end) && (tokens.at(end) != "," || dates::read(tokens, end + 1).is_none()) {
        end += 2;
    }
    let mut numbers = Vec::new();
    split(tokens, start..end, &[&SPACES, &[","], &GROUP_MARKS], &mut numbers);
    numbers
}

/// Takes the span as one number if it is one, and else cuts it at the first kind of `marks`.
fn split(tokens: &Tokens, span: Span, marks: &[&[&str]], numbers: &mut Vec<Number>) {
    if let Some(number) = one_number(tokens, &span) {
        return numbers.push(number);
    }
    let Some((first_marks, other_marks)) = marks.split_first() else { return };
    let mut start = span.start;
    for cut in span.clone().filter(|index| first_marks.contains(&tokens.at(*index))).chain([span.end]) {
        split(tokens, start..cut, other_marks, numbers);
        start = cut + 1;
    }
}

fn one_number(tokens: &Tokens, span: &Span) -> Option<Number> {
    let groups: Vec<_> = span.clone().step_by(2).map(|index| tokens.at(index)).collect();
    let marks: Vec<_> = span.clone().skip(1).step_by(2).map(|index| tokens.at(index)).collect();
    let as_whole = are_thousands(&groups, &marks).then(|| groups.concat());
    let with_decimals = marks.split_last().and_then(|(point, marks)| {
        let (decimals, groups) = groups.split_last()?;
        let is_valid = matches!(*point, "." | ",") && !marks.contains(point) && are_thousands(groups, marks);
        is_valid.then(|| (groups.concat(), *decimals))
    });
    if as_whole.is_none() && with_decimals.is_none() {
        return None;
    }
    let mut readings = Vec::new();
    readings.extend(as_whole.as_ref().and_then(|whole| amount(whole, "")));
    readings.extend(with_decimals.and_then(|(whole, decimals)| amount(&whole, decimals)));
    readings.extend(readings_as_two_numbers(&groups, &marks));
    if let [digits] = groups[..] {
        readings.extend(dates::without_marks(digits).map(Value::Date));
    }
    let has_leading_zero = groups[0].len() > 1 && groups[0].starts_with('0');
    let could_be_a_phone = groups.len() == 1 && matches!(groups[0].len(), 7 | 8);
    if has_leading_zero || could_be_a_phone {
        readings.push(Value::Spelling(tokens.text(span).to_owned()));
    }
    Some(Number {
        span: span.clone(),
        digits: groups.iter().map(|group| group.len()).sum(),
        readings,
        has_decimals: as_whole.is_none(),
        whole: as_whole.and_then(|whole| whole.parse().ok()),
        has_leading_zero,
    })
}

/// `1001,4200` may be two cells of a table, and in `row 5 420.50` the 5 is no part of the amount.
fn readings_as_two_numbers(groups: &[&str], marks: &[&str]) -> Vec<Value> {
    match (groups, marks) {
        ([first, second], [","]) if second.len() > 2 => {
            [first, second].iter().filter(|cell| cell.len() >= MIN_DIGITS).filter_map(|cell| amount(cell, "")).collect()
        }
        ([_, whole, decimals], [" ", "." | ","]) => amount(whole, decimals).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// India groups by two digits above the thousands.
fn are_thousands(groups: &[&str], marks: &[&str]) -> bool {
    match groups {
        [] => false,
        [_] => true,
        [first, middle @ .., last] => {
            first.len() <= 3
                && !first.starts_with('0')
                && middle.iter().all(|group| group.len() == 3 || group.len() == 2 && marks[0] == ",")
                && last.len() == 3
                && marks.iter().all(|mark| *mark == marks[0])
        }
    }
}

fn amount(whole: &str, decimals: &str) -> Option<Value> {
    Some(Value::Amount { whole: whole.parse().ok()?, decimals: decimals.to_owned() })
}
