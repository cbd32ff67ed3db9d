//! Splits JavaScript or TypeScript into tokens, well enough to tell code from comments and text.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A name, a keyword or a number.
    Word(&'a str),
    /// What stands between two quotes.
    Text(&'a str),
    Sign(u8),
    /// A regular expression, or the fixed text of a template.
    Literal,
}

/// Each token, with the byte at which it starts.
pub fn tokens(source: &str) -> Vec<(usize, Token<'_>)> {
    let bytes = source.as_bytes();
    let past = |from: usize, end: &str| source[from..].find(end).map_or(bytes.len(), |found| from + found + end.len());
    let mut found: Vec<(usize, Token)> = Vec::new();
    // For each open brace, whether it is the `${` of a template.
    let mut braces = Vec::new();
    let mut at = if source.starts_with("#!") { past(0, "\n") } else { 0 };
    while at < bytes.len() {
        let (token, end) = match bytes[at..] {
            [space, ..] if space.is_ascii_whitespace() => (None, at + 1),
            [b'/', b'/', ..] => (None, past(at, "\n")),
            [b'/', b'*', ..] => (None, past(at + 2, "*/")),
            [b'/', ..] if !found.last().is_some_and(|(_, last)| ends_a_value(*last)) => {
                (Some(Token::Literal), end_of_pattern(bytes, at + 1) + 1)
            }
            [quote @ (b'"' | b'\''), ..] => {
                let end = first_unescaped(bytes, at + 1, |rest| rest[0] == quote || rest[0] == b'\n');
                (Some(Token::Text(&source[at + 1..end])), end + 1)
            }
            [sign @ (b'`' | b'}'), ..] if sign == b'`' || braces.last() == Some(&true) => {
                if sign == b'}' {
                    braces.pop();
                }
                let end = first_unescaped(bytes, at + 1, |rest| rest[0] == b'`' || rest.starts_with(b"${"));
                if bytes.get(end) == Some(&b'$') {
                    braces.push(true);
                    (Some(Token::Sign(b'{')), end + 2)
                } else {
                    (Some(Token::Literal), end + 1)
                }
            }
            [first, ..] if is_in_word(first) => {
                let end = at + bytes[at..].iter().take_while(|byte| is_in_word(**byte)).count();
                (Some(Token::Word(&source[at..end])), end)
            }
            _ => {
                match bytes[at] {
                    b'{' => braces.push(false),
                    b'}' => drop(braces.pop()),
                    _ => {}
                }
                (Some(Token::Sign(bytes[at])), at + 1)
            }
        };
        found.extend(token.map(|token| (at, token)));
        at = end;
    }
    found
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

/// After a value, a slash divides. Anywhere else it starts a regular expression.
fn ends_a_value(token: Token) -> bool {
    match token {
        Token::Word(word) => !["return", "typeof", "case", "in", "of", "else", "yield", "await"].contains(&word),
        Token::Sign(sign) => matches!(sign, b')' | b']'),
        Token::Text(_) | Token::Literal => true,
    }
}

/// The end of the bytes if nothing passes the test.
fn first_unescaped(bytes: &[u8], mut at: usize, mut is_sought: impl FnMut(&[u8]) -> bool) -> usize {
    while at < bytes.len() && !is_sought(&bytes[at..]) {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at.min(bytes.len())
}

/// A slash between square brackets does not end a regular expression. The line's end does, which bounds a wrong guess.
fn end_of_pattern(bytes: &[u8], start: usize) -> usize {
    let mut is_in_class = false;
    first_unescaped(bytes, start, |rest| {
        is_in_class = rest[0] == b'[' || is_in_class && rest[0] != b']';
        rest[0] == b'\n' || rest[0] == b'/' && !is_in_class
    })
}
