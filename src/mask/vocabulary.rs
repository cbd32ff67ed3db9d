//! The words of one party: a skill's author, or the model in one call.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::tokens::{Kind, Side, Tokens, folded, unescaped};
use super::units::{Unit, units};
use super::value::Value;

#[derive(Default)]
pub struct Vocabulary {
    /// In lower case. Compounds with a digit or an @, such as `utf-8`, are in it too.
    words: HashSet<String>,
    /// The words that have a capital, as they were written.
    capitalised: HashMap<String, Edges>,
    /// The runs of characters that are written without spaces.
    runs: HashSet<String>,
    run_finder: OnceLock<Option<AhoCorasick>>,
    values: HashSet<Value>,
}

/// Whether, somewhere in the code, a word starts or ends a piece of quoted text. Only there can a value follow or lead it.
#[derive(Clone, Copy, Default)]
struct Edges {
    starts: bool,
    ends: bool,
}

impl Edges {
    /// As in `"Dear " + name`, `f"{name} Report"`, `"%s Report"` and `"Dear $name"`.
    fn of(tokens: &Tokens, word: usize) -> Self {
        let back = |steps: usize| tokens.at(word.wrapping_sub(steps));
        let is_quote = |mark: &str| matches!(mark, "\"" | "'" | "`");
        let gap = |mark: &str| usize::from(matches!(mark, " " | "_" | "-"));
        let (before, after) = (1 + gap(back(1)), tokens.at(word + 1 + gap(tokens.at(word + 1))));
        let starts_a_docstring = is_quote(back(1)) && back(2) == back(1);
        Self {
            starts: is_quote(back(before)) && !starts_a_docstring
                || back(before) == "}"
                || matches!(back(before + 1), "%" | "$"),
            ends: is_quote(after) || matches!(after, "{" | "%" | "$"),
        }
    }
}

impl Vocabulary {
    pub fn of(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut vocabulary = Self::default();
        for text in texts {
            for line in text.as_ref().lines() {
                vocabulary.add(&Tokens::of(&unescaped(line)));
            }
        }
        vocabulary
    }

    pub(super) fn add(&mut self, tokens: &Tokens) {
        for (index, token) in tokens.all.iter().enumerate().filter(|(_, token)| token.kind == Kind::Letters) {
            self.add_word(token.text, || Edges::of(tokens, index));
            // In "\ntotal", "%dpx" and "\033[31mFailed", the first letter is not printed.
            let before = index.wrapping_sub(1);
            if matches!(tokens.at(before), "\\" | "%") || tokens.digits(before).is_some() && token.text.starts_with('m')
            {
                self.add_word(token.text.get(1..).unwrap_or_default(), || Edges::of(tokens, index));
            }
        }
        if tokens.all.iter().all(|token| matches!(token.kind, Kind::Letters | Kind::Mark) && token.text != "@") {
            return;
        }
        for compound in tokens.compounds().iter().map(|span| tokens.text(span)).filter(|text| is_own_word(text)) {
            self.words.insert(folded(compound).into_owned());
        }
        for unit in units(tokens) {
            self.values.extend(unit.readings().iter().map(Value::without_final_zeros));
            if let Unit::Unspaced(span) | Unit::Iban(span) = &unit {
                self.runs.insert(tokens.text(span).to_owned());
            }
        }
    }

    fn add_word(&mut self, word: &str, edges: impl Fn() -> Edges) {
        let lower = folded(word);
        if lower != word {
            let (known, here) = (self.capitalised.entry(word.to_owned()).or_default(), edges());
            *known = Edges { starts: known.starts || here.starts, ends: known.ends || here.ends };
        }
        if !self.words.contains(&*lower) {
            self.words.insert(lower.into_owned());
        }
    }

    /// `folded` is the word in lower case.
    pub(super) fn has_word(&self, folded: &str) -> bool {
        self.words.contains(folded)
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str)
    }

    pub(super) fn has_with_these_capitals(&self, word: &str) -> bool {
        self.capitalised.contains_key(word)
    }

    pub(super) fn could_be_printed_beside_a_value(&self, word: &str, side: Side) -> bool {
        self.capitalised.get(word).is_some_and(|edges| if side == Side::Before { edges.ends } else { edges.starts })
    }

    pub(super) fn has_compound(&self, compound: &str) -> bool {
        is_own_word(compound) && self.has_word(&folded(compound))
    }

    pub(super) fn has_any(&self, readings: &[Value]) -> bool {
        readings.iter().any(|value| self.values.contains(&value.without_final_zeros()))
    }

    /// Whether one of the runs holds all of this text.
    pub(super) fn has_within_a_run(&self, text: &str) -> bool {
        self.runs.contains(text) || text.chars().count() > 1 && self.runs.iter().any(|run| run.contains(text))
    }

    /// Where whole runs stand in the text. A script prints the parts of its sentence whole, with values between them.
    pub(super) fn runs_in(&self, text: &str) -> Vec<std::ops::Range<usize>> {
        let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&self.runs).ok();
        let finder = self.run_finder.get_or_init(build);
        finder.iter().flat_map(|finder| finder.find_iter(text)).map(|found| found.range()).collect()
    }
}

/// Whether a compound is more than its parts: an address, or letters with digits.
fn is_own_word(compound: &str) -> bool {
    compound.contains('@') || compound.contains(char::is_alphabetic) && compound.contains(|c: char| c.is_ascii_digit())
}
