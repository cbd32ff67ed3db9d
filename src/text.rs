//! Makes foreign text safe to show.
//!
//! Invariant: what comes out cannot move a cursor, reorder a line or hide a character.

use std::fmt::Write;

use unicode_general_category::{GeneralCategory as Category, get_general_category};

/// Whether a character draws nothing, or changes how its neighbours are drawn.
pub fn is_invisible(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    matches!(
        get_general_category(character),
        Category::Control
            | Category::Format
            | Category::LineSeparator
            | Category::ParagraphSeparator
            | Category::SpaceSeparator
            | Category::PrivateUse
            | Category::Unassigned
    ) || matches!(
        character,
        // Fillers, joiners and variation selectors, which Unicode files as letters and marks.
        '\u{34F}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}' | '\u{180B}'..='\u{180F}' | '\u{2800}'
            | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FFA0}' | '\u{E0100}'..='\u{E01EF}'
    )
}

/// Whether a character could break a file name's line or reorder it, as U+202E turns `exe.pdf` round. Other invisible
/// ones are ordinary in names: the narrow space of a screenshot's time, or the joiners of Persian and of emoji.
pub fn could_disguise_a_name(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn respell(text: &str, needs_it: impl Fn(char) -> bool, spell: fn(&mut String, char)) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_it(character) {
            spell(&mut shown, character);
        } else {
            shown.push(character);
        }
    }
    shown
}

fn code_point(shown: &mut String, character: char) {
    let _ = write!(shown, "<U+{:04X}>", u32::from(character));
}

pub fn json_escape(shown: &mut String, character: char) {
    for unit in character.encode_utf16(&mut [0; 2]) {
        let _ = write!(shown, "\\u{unit:04x}");
    }
}

/// The text on one line, with line breaks and invisible characters spelled out.
pub fn line(text: &str) -> String {
    respell(text, is_invisible, code_point)
}

/// Like [`line`], but line breaks and tabs stay.
pub fn block(text: &str) -> String {
    respell(text, |character| is_invisible(character) && !matches!(character, '\n' | '\t'), code_point)
}

/// Prose, such as a description, folded onto one line.
pub fn folded(text: &str) -> String {
    line(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// JSON text with the same meaning, in which invisible characters are escaped.
pub fn json(text: &str) -> String {
    respell(text, |character| is_invisible(character) && character != '\n', json_escape)
}

/// A foreign value as it stands in a message: short, on one line and in quotes.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", line(&cut(text, 200)))
}

/// At most `limit` characters, the last of them an ellipsis if any are missing.
pub fn cut(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The items with commas between them.
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn size(bytes: u64) -> String {
    match bytes {
        0..1024 => format!("{bytes} bytes"),
        1024..0x10_0000 => format!("{} KB", bytes.div_ceil(1 << 10)),
        _ => format!("{} MB", bytes.div_ceil(1 << 20)),
    }
}

pub fn local_time(at: jiff::Timestamp) -> String {
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// A path with `/` between its parts, on every system.
pub fn with_slashes(path: &str) -> String {
    path.replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_codes_and_direction_changes_are_spelled_out() {
        assert_eq!(line("a\x1b[2K\r\n\u{202e}\u{9b}é"), "a<U+001B>[2K<U+000D><U+000A><U+202E><U+009B>é");
        assert_eq!(block("a\n\tb\u{3164}"), "a\n\tb<U+3164>");
    }

    #[test]
    fn escaped_json_means_the_same() {
        let value = serde_json::json!({"text": "\u{9b}\u{e0041}\u{7f}ü\n"});
        let shown = json(&value.to_string());
        assert!(!shown.chars().any(is_invisible));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&shown).unwrap(), value);
    }

    #[test]
    fn cutting_counts_characters() {
        assert_eq!(cut("äöü", 3), "äöü");
        assert_eq!(cut("äöüß", 3), "äö…");
    }
}
