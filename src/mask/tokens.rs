//! Splits text into letters, digits and the marks between them.

use std::borrow::Cow;
use std::ops::Range;

use unicode_general_category::{GeneralCategory as Category, get_general_category};
use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A run of letters. The digits of other scripts count as letters, so a number in them passes only as a known word.
    Letters,
    /// A run of 0 to 9.
    Digits,
    /// One character of a script that puts no space between its words, or an emoji.
    Unspaced,
    /// One character of any other kind, such as a space or a comma.
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

/// A text with its tokens. A span is a range of those tokens.
pub struct Tokens<'a> {
    text: &'a str,
    pub all: Vec<Token<'a>>,
}

pub type Span = Range<usize>;

/// Where a word stands, seen from a value beside it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

impl<'a> Tokens<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut all: Vec<Token> = Vec::new();
        for (start, character) in text.char_indices() {
            let end = start + character.len_utf8();
            let kind = if is_escaped_break(text, start) { Kind::Mark } else { kind_of(character) };
            match all.last_mut() {
                Some(last) if continues(last.kind, kind, character) => last.text = &text[last.start..end],
                _ => all.push(Token { kind, text: &text[start..end], start }),
            }
        }
        Self { text, all }
    }

    /// Past either end, there is a mark.
    pub fn kind(&self, index: usize) -> Kind {
        self.all.get(index).map_or(Kind::Mark, |token| token.kind)
    }

    /// Past either end, there is no text.
    pub fn at(&self, index: usize) -> &'a str {
        self.all.get(index).map_or("", |token| token.text)
    }

    pub fn digits(&self, index: usize) -> Option<&'a str> {
        (self.kind(index) == Kind::Digits).then(|| self.at(index))
    }

    pub fn bytes(&self, span: &Span) -> Range<usize> {
        let offset = |index: usize| self.all.get(index).map_or(self.text.len(), |token| token.start);
        offset(span.start)..offset(span.end)
    }

    pub fn text(&self, span: &Span) -> &'a str {
        &self.text[self.bytes(span)]
    }

    /// The runs of letters and digits that single marks join, such as `utf-8` or `anna@example.com`.
    pub fn compounds(&self) -> Vec<Span> {
        let is_part = |index| matches!(self.kind(index), Kind::Letters | Kind::Digits);
        let is_link = |index| matches!(self.at(index), "-" | "." | "_" | "@" | "+") && is_part(index + 1);
        let (mut compounds, mut start) = (Vec::new(), 0);
        while start < self.all.len() {
            let mut end = start + 1;
            while is_part(start) && (is_part(end) || is_link(end)) {
                end += 1;
            }
            if end > start + 1 {
                compounds.push(start..end);
            }
            start = end;
        }
        compounds
    }
}

/// Whether the letter at this byte is the n of `\nTotal`, as JSON prints a line break. In `C:\nina` it starts a word.
fn is_escaped_break(text: &str, at: usize) -> bool {
    let bytes = text.as_bytes();
    at > 0
        && bytes[at - 1] == b'\\'
        && matches!(bytes[at], b'n' | b'r' | b't')
        && !text[at + 1..].starts_with(char::is_lowercase)
}

fn continues(last: Kind, kind: Kind, character: char) -> bool {
    match last {
        Kind::Digits => kind == Kind::Digits,
        Kind::Letters => kind == Kind::Letters || is_combining(character),
        Kind::Unspaced => is_combining(character),
        Kind::Mark => false,
    }
}

fn is_combining(character: char) -> bool {
    !character.is_ascii()
        && (matches!(character, '\u{AD}' | '\u{200C}' | '\u{200D}')
            || matches!(get_general_category(character), Category::NonspacingMark | Category::SpacingMark))
}

fn kind_of(character: char) -> Kind {
    match character {
        '0'..='9' => Kind::Digits,
        'a'..='z' | 'A'..='Z' | char::REPLACEMENT_CHARACTER => Kind::Letters,
        '\0'..='\x7F' => Kind::Mark,
        '\u{1F000}'..='\u{1FAFF}' => Kind::Unspaced,
        _ if character.is_alphanumeric() && is_in_unspaced_script(character) => Kind::Unspaced,
        _ if character.is_alphanumeric() => Kind::Letters,
        _ if matches!(get_general_category(character), Category::PrivateUse | Category::Unassigned) => Kind::Letters,
        _ => Kind::Mark,
    }
}

/// Korean has spaces, but joins its particles to a name, so it is matched in the same way.
fn is_in_unspaced_script(character: char) -> bool {
    matches!(
        character,
        '\u{E00}'..='\u{FFF}' // Thai, Lao, Tibetan
            | '\u{1000}'..='\u{109F}' // Myanmar
            | '\u{1780}'..='\u{17FF}' // Khmer
            | '\u{2E80}'..='\u{9FFF}' // Kana, Han
            | '\u{AC00}'..='\u{D7AF}' // Hangul
            | '\u{F900}'..='\u{FAFF}' // Han, compatibility forms
            | '\u{FF66}'..='\u{FF9F}' // Kana, half width
            | '\u{20000}'..='\u{3FFFF}' // Han, extensions
    )
}

/// The same for words that differ only in letter case or Unicode form.
pub fn folded(word: &str) -> Cow<'_, str> {
    if !word.is_ascii() {
        Cow::Owned(word.nfkc().collect::<String>().to_lowercase())
    } else if word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(word.to_ascii_lowercase())
    } else {
        Cow::Borrowed(word)
    }
}

/// Reads `\u00fc` and `\xfc` as the letters that they stand for, since `json.dumps` prints Müller as `M\u00fcller`.
/// Escapes of ASCII stay, so that JSON stays JSON.
pub fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(backslash) = rest.find('\\') {
        plain.push_str(&rest[..backslash]);
        rest = &rest[backslash..];
        let (character, length) = escaped_character(rest).unwrap_or(('\\', 1));
        plain.push(character);
        rest = &rest[length..];
    }
    Cow::Owned(plain + rest)
}

/// The character of the escape that `text` starts with, and the escape's length.
fn escaped_character(text: &str) -> Option<(char, usize)> {
    let code = |text: &str, prefix: &str, digits: usize| {
        let hex = text.strip_prefix(prefix)?.get(..digits).filter(|hex| !hex.starts_with('+'))?;
        u32::from_str_radix(hex, 16).ok()
    };
    if let Some(high @ 0xD800..0xDC00) = code(text, "\\u", 4) {
        let pair = [u16::try_from(high).ok()?, u16::try_from(code(&text[6..], "\\u", 4)?).ok()?];
        return Some((char::decode_utf16(pair).next()?.ok()?, 12));
    }
    // Python shows the bytes of ü as \xc3\xbc.
    let bytes =
        (0..4).map_while(|index| u8::try_from(code(text.get(4 * index..)?, "\\x", 2)?).ok()).collect::<Vec<_>>();
    let in_utf_8 = bytes.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    if let Some(character) = in_utf_8.filter(|character| !character.is_ascii()) {
        return Some((character, 4 * character.len_utf8()));
    }
    [("\\u", 4), ("\\x", 2), ("\\U", 8)].into_iter().find_map(|(prefix, digits)| {
        let character = char::from_u32(code(text, prefix, digits)?).filter(|character| !character.is_ascii())?;
        Some((character, prefix.len() + digits))
    })
}
