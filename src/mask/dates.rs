//! Reads a date as people and programs spell it. One such as 01/02/24 has several readings.

use jiff::civil::Date;

use super::lists::LISTS;
use super::tokens::{Kind, Span, Tokens, folded};

/// The date that starts at this token, with a time of day if one follows.
pub fn read(tokens: &Tokens, start: usize) -> Option<(Span, Vec<Date>)> {
    let forms = [in_digits, in_han, as_python_prints_it, day_then_month, month_then_day];
    let (end, readings) = forms.iter().find_map(|form| form(tokens, start).filter(|(_, dates)| !dates.is_empty()))?;
    Some((start..end_of_time(tokens, end), readings))
}

/// Such as 19850312 or 12031985.
pub fn without_marks(digits: &str) -> impl Iterator<Item = Date> {
    let mut readings = Vec::new();
    if digits.len() == 8 {
        readings.extend(dates(&digits[..4], number(&digits[4..6]), &digits[6..]));
        readings.extend(dates(&digits[4..], number(&digits[2..4]), &digits[..2]));
        readings.extend(dates(&digits[4..], number(&digits[..2]), &digits[2..4]));
    }
    readings.into_iter()
}

/// Where a date ends, and what it could mean.
type Reading = Option<(usize, Vec<Date>)>;

fn in_digits(tokens: &Tokens, start: usize) -> Reading {
    let (first, second, third) = (tokens.digits(start)?, tokens.digits(start + 2)?, tokens.digits(start + 4)?);
    let mark = tokens.at(start + 1);
    if !matches!(mark, "-" | "." | "/" | "_") || tokens.at(start + 3) != mark {
        return None;
    }
    // 06.12.34.56.78 is a phone number. After a full year, more digits are those of a file's name, as in 2024-03-01-2.
    if first.len() < 4 && third.len() < 4 && tokens.at(start + 5) == mark && tokens.digits(start + 6).is_some() {
        return None;
    }
    let orders = [(first, second, third), (third, second, first), (third, first, second)];
    Some((start + 5, orders.iter().flat_map(|(year, month, day)| dates(year, number(month), day)).collect()))
}

fn in_han(tokens: &Tokens, start: usize) -> Reading {
    let (year, month, day) = (tokens.digits(start)?, tokens.digits(start + 2)?, tokens.digits(start + 4)?);
    let is_one = [1, 3, 5].map(|offset| tokens.at(start + offset)) == ["年", "月", "日"];
    is_one.then(|| (start + 6, dates(year, number(month), day)))
}

/// The numbers in `datetime.date(1985, 3, 12)`.
fn as_python_prints_it(tokens: &Tokens, start: usize) -> Reading {
    let (year, month, day) = (tokens.digits(start)?, tokens.digits(start + 3)?, tokens.digits(start + 6)?);
    let is_one = tokens.at(start.checked_sub(1)?) == "("
        && year.len() == 4
        && [1, 2, 4, 5].map(|offset| tokens.at(start + offset)) == [",", " ", ",", " "];
    is_one.then(|| (start + 7, dates(year, number(month), day)))
}

fn day_then_month(tokens: &Tokens, start: usize) -> Reading {
    let day = tokens.digits(start)?;
    let at_month = past_fillers(tokens, start + 1);
    let (month, at_year) = (month_named(tokens, at_month)?, past_fillers(tokens, at_month + 1));
    Some((at_year + 1, dates(tokens.digits(at_year)?, month, day)))
}

fn month_then_day(tokens: &Tokens, start: usize) -> Reading {
    let month = month_named(tokens, start)?;
    let at_day = past_fillers(tokens, start + 1);
    let at_year = past_fillers(tokens, at_day + 1);
    Some((at_year + 1, dates(tokens.digits(at_year)?, month, tokens.digits(at_day)?)))
}

/// Passes over what stands between the parts of "12th of March, 1985".
fn past_fillers(tokens: &Tokens, start: usize) -> usize {
    const FILLERS: [&str; 11] = [" ", "\u{A0}", ".", ",", "-", "/", "st", "nd", "rd", "th", "of"];
    start + (start..start + 4).take_while(|index| FILLERS.contains(&tokens.at(*index))).count()
}

fn month_named(tokens: &Tokens, index: usize) -> Option<i8> {
    (tokens.kind(index) == Kind::Letters).then(|| LISTS.month(&folded(tokens.at(index))))?
}

fn end_of_time(tokens: &Tokens, end_of_date: usize) -> usize {
    let is_part = |index| tokens.digits(index).is_some_and(|digits| digits.len() <= 2);
    let mut end = end_of_date + 2;
    if !matches!(tokens.at(end_of_date), "T" | " ") || !is_part(end - 1) || tokens.at(end) != ":" {
        return end_of_date;
    }
    while tokens.at(end) == ":" && is_part(end + 1) {
        end += 2;
    }
    end + usize::from(tokens.at(end) == "Z")
}

/// 0, which is no month or day, for more than two digits.
fn number(digits: &str) -> i8 {
    digits.parse().ok().filter(|_| digits.len() <= 2).unwrap_or(0)
}

/// A year of two digits is read in two centuries.
fn dates(year: &str, month: i8, day: &str) -> Vec<Date> {
    let years = match (year.len(), year.parse::<i16>()) {
        (2, Ok(year)) => vec![1900 + year, 2000 + year],
        (4, Ok(year @ 1800..2200)) => vec![year],
        _ => Vec::new(),
    };
    years.into_iter().filter_map(|year| Date::new(year, month, number(day)).ok()).collect()
}
