//! Finds a credential in what a host sends back, and puts its stand-in there.
//!
//! It knows the spellings that come about by accident: percent-encoded, escaped for JSON or HTML, in base64, and in
//! another letter case. A host that is asked to cut the value up or to encrypt it gets past this.

use std::cmp::Reverse;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use memchr::memmem;
use regex::bytes::{Regex, RegexBuilder};

use super::reply::Failure;

/// No spelling that [`spellings_of_sign`] allows is longer.
const MAX_BYTES_PER_SIGN: usize = 9;
const MAX_SEARCH_BYTES: usize = 64 << 20;
/// A shorter part of a value could be guessed, or turn up by chance.
const MIN_PART_BYTES: usize = 8;

/// A text that the script must not see, and what it sees instead. Both are printable ASCII.
#[derive(Clone)]
pub struct Swap {
    pub real: String,
    pub stand_in: String,
}

pub struct Echoes {
    /// It has one group for each of `stand_ins`.
    search: Arc<Regex>,
    stand_ins: Vec<String>,
    /// The script chooses these, so they are matched as they are and never compiled.
    logins: Vec<Swap>,
    longest: usize,
}

impl Echoes {
    pub fn new(values: &[Swap]) -> Result<Self, Failure> {
        let mut swaps = Vec::new();
        for Swap { real, stand_in } in values {
            let texts = whole_and_parts(real).flat_map(|text| base64_cores(text).into_iter().chain([text.to_owned()]));
            swaps.extend(texts.map(|real| Swap { real, stand_in: stand_in.clone() }));
        }
        // Where two start at one place the first wins, and the shorter would leave the end of the longer behind.
        swaps.sort_by_key(|swap| Reverse(swap.real.len()));
        // Each group costs memory in every search, so neighbours with one stand-in share a group.
        let (mut groups, mut stand_ins) = (Vec::new(), Vec::new());
        for alike in swaps.chunk_by(|one, next| one.stand_in == next.stand_in) {
            let patterns: Vec<_> = alike.iter().map(|swap| spellings_of(&swap.real)).collect();
            groups.push(format!("({})", patterns.join("|")));
            stand_ins.push(alike[0].stand_in.clone());
        }
        let mut search = RegexBuilder::new(&groups.join("|"));
        search.unicode(false).case_insensitive(true).size_limit(MAX_SEARCH_BYTES).dfa_size_limit(MAX_SEARCH_BYTES);
        let most_bytes = |byte: u8| if byte.is_ascii_alphanumeric() { 1 } else { MAX_BYTES_PER_SIGN };
        Ok(Self {
            // The library's own error would quote the pattern, and so the value.
            search: Arc::new(search.build().map_err(|_| "the credentials are too long to be searched for")?),
            longest: swaps.iter().map(|swap| swap.real.bytes().map(most_bytes).sum()).max().unwrap_or_default(),
            stand_ins,
            logins: Vec::new(),
        })
    }

    /// The search for one request. Its Basic logins come back whole, as the script wrote them.
    pub fn with_logins(&self, logins: Vec<Swap>) -> Self {
        let longest = logins.iter().map(|login| login.real.len()).fold(self.longest, usize::max);
        Self { search: self.search.clone(), stand_ins: self.stand_ins.clone(), logins, longest }
    }

    /// Each echo with its stand-in, in the order in which they start. A login overlaps the value inside it.
    fn find(&self, text: &[u8]) -> Vec<(Range<usize>, &String)> {
        let values = self.search.captures_iter(text).filter_map(|groups| {
            groups.iter().skip(1).zip(&self.stand_ins).find_map(|(echo, stand_in)| Some((echo?.range(), stand_in)))
        });
        let logins = self.logins.iter().flat_map(|Swap { real, stand_in }| {
            memmem::find_iter(text, real).map(move |start| (start..start + real.len(), stand_in))
        });
        let mut found: Vec<_> = logins.chain(values).collect();
        found.sort_by_key(|(echo, _)| (echo.start, Reverse(echo.end)));
        found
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
        for (echo, stand_in) in self.find(text).into_iter().take_while(|(echo, _)| echo.start < limit) {
            if echo.end > done {
                clean.extend_from_slice(&text[done..echo.start.max(done)]);
                clean.extend_from_slice(stand_in.as_bytes());
                done = echo.end;
            }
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

/// A host that got `Bearer abc` or `user:password` may echo the secret part alone.
fn whole_and_parts(value: &str) -> impl Iterator<Item = &str> {
    [value].into_iter().chain(value.split([' ', ':']).skip(1).filter(|part| part.len() >= MIN_PART_BYTES))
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
        Arc::new(Echoes::new(&swaps).unwrap())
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
    fn a_long_part_after_a_space_or_colon_is_found_alone() {
        let echoes = echoes(&["Bearer quokka7-wombat9", "username:password:short"]);
        let text = "Bearer quokka7-wombat9, quokka7-wombat9, password, Bearer, username, short";
        assert_eq!(in_pieces(&echoes, text, 3), "STANDIN, STANDIN, STANDIN, Bearer, username, short");
    }

    #[test]
    fn a_login_comes_back_as_written_and_builds_no_search() {
        let (of_values, real) = (echoes(&["password"]), BASE64_STANDARD.encode("a-long-user-name:password"));
        let of_request = Arc::new(of_values.with_logins(vec![Swap { real: real.clone(), stand_in: "LOGIN".into() }]));
        assert!(Arc::ptr_eq(&of_values.search, &of_request.search));
        let text = format!("password {real}{real} password");
        for size in [1, 7, 1000] {
            assert_eq!(in_pieces(&of_request, &text, size), "STANDIN LOGINLOGIN STANDIN");
            assert_eq!(in_pieces(&of_values, &text, size).matches("STANDIN").count(), 4);
        }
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
