//! Finds a credential in what a host sends back, and puts its stand-in there.
//!
//! It knows the spellings that come about by accident: percent-encoded, escaped for JSON or HTML, in base64, and in
//! another letter case. A host that is asked to cut the value up or to encrypt it gets past this.

use std::fmt::Write;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use regex::bytes::{Regex, RegexBuilder};

use super::reply::Failure;

/// No spelling that [`spellings_of_sign`] allows is longer.
const MAX_BYTES_PER_SIGN: usize = 9;
const MAX_SEARCH_BYTES: usize = 64 << 20;

/// A text that the script must not see, and what it sees instead. Both are printable ASCII.
#[derive(Clone, PartialEq, Eq)]
pub struct Swap {
    pub real: String,
    pub stand_in: String,
}

pub struct Echoes {
    /// It has one group for each of `stand_ins`.
    search: Regex,
    stand_ins: Vec<String>,
    longest: usize,
}

impl Echoes {
    pub fn new(values: &[Swap], logins: &[Swap]) -> Result<Self, Failure> {
        let in_base64 = values.iter().flat_map(|swap| {
            base64_cores(&swap.real).into_iter().map(|real| Swap { real, stand_in: swap.stand_in.clone() })
        });
        let mut swaps: Vec<_> = values.iter().chain(logins).cloned().chain(in_base64).collect();
        // Where two start at one place the first wins, and the shorter would leave the end of the longer behind.
        swaps.sort_by_key(|swap| std::cmp::Reverse(swap.real.len()));
        let groups: Vec<_> = swaps.iter().map(|swap| format!("({})", spellings_of(&swap.real))).collect();
        let mut search = RegexBuilder::new(&groups.join("|"));
        search.unicode(false).case_insensitive(true).size_limit(MAX_SEARCH_BYTES).dfa_size_limit(MAX_SEARCH_BYTES);
        let most_bytes = |byte: u8| if byte.is_ascii_alphanumeric() { 1 } else { MAX_BYTES_PER_SIGN };
        Ok(Self {
            // The library's own error would quote the pattern, and so the value.
            search: search.build().map_err(|_| "the credentials are too long to be searched for")?,
            longest: swaps.iter().map(|swap| swap.real.bytes().map(most_bytes).sum()).max().unwrap_or_default(),
            stand_ins: swaps.into_iter().map(|swap| swap.stand_in).collect(),
        })
    }

    pub fn is_in(&self, text: &[u8]) -> bool {
        self.search.is_match(text)
    }

    pub fn replace(&self, text: &[u8]) -> Vec<u8> {
        self.replace_before(text, text.len()).0
    }

    /// Cleans the text up to `limit`, or to the end of an echo that starts before it. Also returns how far that is.
    fn replace_before(&self, text: &[u8], limit: usize) -> (Vec<u8>, usize) {
        let (mut clean, mut done) = (Vec::with_capacity(limit), 0);
        for groups in self.search.captures_iter(text) {
            let mut found = groups.iter().skip(1).zip(&self.stand_ins).filter_map(|(echo, to)| Some((echo?, to)));
            let Some((echo, stand_in)) = found.next().filter(|(echo, _)| echo.start() < limit) else { break };
            clean.extend_from_slice(&text[done..echo.start()]);
            clean.extend_from_slice(stand_in.as_bytes());
            done = echo.end();
        }
        let end = done.max(limit);
        clean.extend_from_slice(&text[done..end]);
        (clean, end)
    }
}

/// Cleans a body that arrives in pieces, where an echo may lie across two of them.
pub struct Filter {
    echoes: Arc<Echoes>,
    held: Vec<u8>,
}

impl Filter {
    pub fn new(echoes: Arc<Echoes>) -> Self {
        Self { echoes, held: Vec::new() }
    }

    /// Returns all that can be passed on. No echo holds a line end, so a stream of events is never kept waiting.
    ///
    /// What is held back does not depend on whether it starts like the value. If it did, a script could guess the value
    /// letter by letter, from which of its guesses come back late.
    pub fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(piece);
        let last_bytes = self.held.iter().rev().take(self.echoes.longest);
        let unsettled = last_bytes.take_while(|byte| matches!(byte, b' '..=b'~')).count();
        let (clean, used) = self.echoes.replace_before(&self.held, self.held.len() - unsettled);
        self.held.drain(..used);
        clean
    }

    pub fn finish(self) -> Vec<u8> {
        self.echoes.replace(&self.held)
    }
}

/// The part of any base64 text that depends on `value` alone, for each of the three places where it can start.
fn base64_cores(value: &str) -> Vec<String> {
    let mut cores = Vec::new();
    for bytes_before in 0..3 {
        let shifted = [&[0; 2][..bytes_before], value.as_bytes()].concat();
        let core = (bytes_before * 8).div_ceil(6)..shifted.len() * 8 / 6;
        for alphabet in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
            cores.push(alphabet.encode(&shifted)[core.clone()].to_owned());
        }
    }
    cores.dedup();
    cores
}

/// A pattern. Encoders leave letters and digits alone, and differ in which signs they escape.
fn spellings_of(text: &str) -> String {
    let mut pattern = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() {
            pattern.push(byte.into());
        } else {
            let _ = write!(pattern, "(?:{})", spellings_of_sign(byte));
        }
    }
    pattern
}

/// For `/`: `%2F`, `\u002f`, `&#47;`, `&#x2F;`, `\/` and `/`. Each may be escaped again, as in an address inside another.
fn spellings_of_sign(sign: u8) -> String {
    let of_its_own = match sign {
        b' ' => r"\+|%2B|",
        b'&' => "&amp;|",
        b'<' => "&lt;|",
        b'>' => "&gt;|",
        b'"' => "&quot;|",
        b'\'' => "&apos;|",
        _ => "",
    };
    let escaped = format!(r"%(?:25){{0,2}}{sign:x}|\\{{1,4}}u00{sign:x}|&#0{{0,2}}{sign};|&#x0{{0,2}}{sign:x};");
    format!(r"{of_its_own}{escaped}|\\{{0,7}}\x{sign:x}")
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    use super::*;

    fn echoes(values: &[&str]) -> Arc<Echoes> {
        let swaps: Vec<_> = values.iter().map(|&real| Swap { real: real.into(), stand_in: "STANDIN".into() }).collect();
        Arc::new(Echoes::new(&swaps, &[]).unwrap())
    }

    fn in_pieces(echoes: &Arc<Echoes>, text: &str, size: usize) -> String {
        let mut filter = Filter::new(echoes.clone());
        let mut clean: Vec<u8> = text.as_bytes().chunks(size).flat_map(|piece| filter.push(piece)).collect();
        clean.extend(filter.finish());
        String::from_utf8(clean).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(24))]

        #[test]
        fn any_value_is_found_in_each_spelling_wherever_the_pieces_end(value in "k[ -~]{8,20}y", size in 1..40_usize) {
            let echoes = echoes(&[&value]);
            let percent = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
            let json = |text: &str| serde_json::to_string(text).unwrap().trim_matches('"').replace('/', "\\/");
            let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let html = maud::html! { (value) }.into_string();
            let (twice_percent, twice_json) = (percent(&percent(&value)), json(&json(&value)));
            for spelling in [&value.to_uppercase(), &percent(&value), &twice_percent, &json(&value), &twice_json, &form, &html] {
                let text = format!("é {spelling}{spelling}\n{} {spelling}", "-".repeat(300));
                prop_assert_eq!(in_pieces(&echoes, &text, size), text.replace(spelling, "STANDIN"));
            }
            for before in ["", "a", "a:"] {
                let text = BASE64_STANDARD.encode(format!("{before}{value}"));
                let clean = in_pieces(&echoes, &text, size);
                prop_assert!(clean.contains("STANDIN") && clean.len() <= "YTp_STANDIN_==".len(), "{}", clean);
            }
        }
    }

    #[test]
    fn a_value_that_starts_another_leaves_nothing_of_the_longer() {
        assert_eq!(in_pieces(&echoes(&["password", "password-and-more"]), "password-and-more!", 1), "STANDIN!");
    }

    #[test]
    fn a_whole_line_passes_at_once_and_a_good_guess_is_held_no_longer_than_a_bad_one() {
        let echoes = echoes(&["password"]);
        for start in ["pass", "nope"] {
            let mut filter = Filter::new(echoes.clone());
            assert_eq!(filter.push(format!("data: 1\n{start}").as_bytes()), b"data: 1\n");
        }
        let mut filter = Filter::new(echoes.clone());
        filter.push(&vec![b'p'; 100_000]);
        assert_eq!(filter.held.len(), echoes.longest);
    }

    #[test]
    fn the_longest_value_can_be_searched_for() {
        let value: String = (b'!'..=b'~').cycle().take(4000).map(char::from).collect();
        assert_eq!(echoes(&[&value]).replace(format!("a {value} b").as_bytes()), b"a STANDIN b");
    }
}
