//! The usual spellings of an amount, a phone number or a date, as they could stand in an input.

use std::collections::BTreeSet;

use jiff::civil::{Date, date};

use super::lists::LISTS;
use super::numbers::{GROUP_MARKS, SPACES};

/// How an amount's spelling starts. Its decimals are read from the input and compared as a number.
pub struct Start {
    pub bytes: Vec<u8>,
    /// How many of the bytes spell the whole part.
    pub whole_length: usize,
}

/// `tenth` is the first decimal. Below 1,000 it is a part of the start, since so few digits stand everywhere.
pub fn starts_of_amount(whole: u64, tenth: u8) -> Vec<Start> {
    let digits = whole.to_string();
    let bare = |bytes: Vec<u8>| Start { whole_length: bytes.len(), bytes };
    if whole < 1000 {
        let with_mark = |mark| Start { bytes: format!("{digits}{mark}{tenth}").into(), whole_length: digits.len() };
        return if tenth == 0 { vec![bare(digits.into())] } else { vec![with_mark('.'), with_mark(',')] };
    }
    let (upper, thousands) = digits.as_bytes().split_at(digits.len() - 3);
    let grouped =
        |size: usize, mark: &[u8]| upper.rchunks(size).rev().chain([thousands]).collect::<Vec<_>>().join(mark);
    // The last is the space that does not break, in the encodings of Western Europe.
    let marks = GROUP_MARKS.iter().chain(&SPACES).map(|mark| mark.as_bytes()).chain([&b""[..], b"\xA0"]);
    marks.map(|mark| grouped(3, mark)).chain([grouped(2, b",")]).map(bare).collect()
}

/// A longer phone number is hidden without a search. These are the usual groups of one with seven or eight digits.
pub fn of_short_phone(digits: &str) -> impl Iterator<Item = String> {
    const GROUPS: [&[usize]; 9] =
        [&[3, 4], &[4, 3], &[3, 2, 2], &[2, 5], &[4, 4], &[2, 2, 2, 2], &[3, 2, 3], &[2, 3, 3], &[3, 5]];
    let fits = |lengths: &&[usize]| {
        digits.bytes().all(|byte| byte.is_ascii_digit()) && digits.len() == lengths.iter().sum::<usize>()
    };
    GROUPS.into_iter().filter(fits).flat_map(move |lengths| {
        let mut rest = digits;
        let mut next_group = |length: &usize| {
            let group;
            (group, rest) = rest.split_at(*length);
            group
        };
        let groups: Vec<_> = lengths.iter().map(&mut next_group).collect();
        [" ", "-"].map(|mark| groups.join(mark))
    })
}

/// In lower case.
pub fn of_date(day: Date) -> Vec<String> {
    let (year, short_year) = (day.year(), format!("{:02}", day.year() % 100));
    let mut spellings = Vec::new();
    for width in [1, 2] {
        let (m, d) = (format!("{:0width$}", day.month()), format!("{:0width$}", day.day()));
        for mark in ["-", ".", "/"] {
            spellings.push(format!("{year}{mark}{m}{mark}{d}"));
            for year in [&year.to_string(), &short_year] {
                spellings.extend([format!("{d}{mark}{m}{mark}{year}"), format!("{m}{mark}{d}{mark}{year}")]);
            }
        }
        spellings.extend([format!("{year}年{m}月{d}日"), format!("{d}. {m}. {year}")]);
        if width == 2 {
            spellings.extend([
                format!("{year}{m}{d}"),
                format!("{d}{m}{year}"),
                format!("{m}{d}{year}"),
                format!("{short_year}-{m}-{d}"),
            ]);
        }
        spellings.extend(short_names(day).map(|name| format!("{year}-{name}-{d}")));
    }
    spellings
}

/// How a date with its month's name starts, such as "12 mar" or "march 12". The year may follow in many ways.
pub fn starts_of_date_in_words(day: Date) -> Vec<String> {
    let mut days = vec![day.day().to_string(), format!("{:02}", day.day())];
    days.dedup();
    let nth = ordinal_ending(day.day());
    let mut starts = Vec::new();
    for d in days {
        for name in short_names(day) {
            starts.extend(["", " ", ". ", "-", "/"].map(|mark| format!("{d}{mark}{name}")));
            starts.extend([format!("{d}{nth} {name}"), format!("{d}{nth} of {name}"), format!("{name}. {d}")]);
        }
        starts.extend(names(day).map(|name| format!("{name} {d}")));
    }
    starts
}

fn names(day: Date) -> impl Iterator<Item = &'static str> {
    LISTS.months[usize::from(day.month().unsigned_abs()) - 1].iter()
}

/// The first three letters of each name, once.
fn short_names(day: Date) -> impl Iterator<Item = String> {
    names(day).map(|name| name.chars().take(3).collect()).collect::<BTreeSet<_>>().into_iter()
}

/// A workbook stores a date as the days since one of two starts.
pub fn in_a_workbook(day: Date) -> impl Iterator<Item = String> {
    let starts = [date(1899, 12, 30), date(1904, 1, 1)];
    starts.into_iter().map(move |start| (day.duration_since(start).as_hours() / 24).to_string())
}

fn ordinal_ending(day: i8) -> &'static str {
    match day {
        1 | 21 | 31 => "st",
        2 | 22 => "nd",
        3 | 23 => "rd",
        _ => "th",
    }
}
