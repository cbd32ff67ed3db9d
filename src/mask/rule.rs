//! The rule: which words, numbers and dates of a private run's result pass.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};

use super::figures::Figures;
use super::labels::{self, Label};
use super::lists::LISTS;
use super::search::Findings;
use super::secrets::Secrets;
use super::stretches::{self, Masked};
use super::tokens::{Side, Span, Tokens, folded, unescaped};
use super::units::{Unit, units};
use super::value::Value;
use super::vocabulary::Vocabulary;

/// Where in a result a text stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    /// A summary, a warning, an error, or a key or text among the metrics.
    Report,
    /// A metric's number, with what its key says about it.
    Metric(Label),
    /// A file's name, in which an escape is no escape.
    Name,
    /// What a command-line script printed. Its author never meant a model to read it, so its numbers are hidden too.
    Printed,
    /// A metric that the manifest reveals.
    Revealed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Revealing {
    /// Only what is passed to [`Masker::reveal`].
    Named,
    All,
}

/// Masks the result of one run.
pub struct Masker {
    author: Arc<Vocabulary>,
    model: Vocabulary,
    secrets: Secrets,
    revealing: Revealing,
    revealed: HashSet<String>,
    revealed_finder: OnceLock<Option<AhoCorasick>>,
    revealed_values: Vocabulary,
    figures: Figures,
}

impl Masker {
    /// `secrets` are the values that the call's placeholders stood for, and its settings.
    pub fn new(
        author: Arc<Vocabulary>,
        model: Vocabulary,
        secrets: &BTreeSet<String>,
        revealing: Revealing,
        input_bytes: u64,
    ) -> Self {
        Self {
            author,
            model,
            secrets: Secrets::of(secrets),
            revealing,
            revealed: HashSet::new(),
            revealed_finder: OnceLock::new(),
            revealed_values: Vocabulary::default(),
            figures: Figures::new(input_bytes),
        }
    }

    /// Lets this text pass wherever it stands whole.
    pub fn reveal(&mut self, text: &str) {
        if !text.is_empty() && self.revealed.insert(text.to_owned()) {
            self.revealed_finder = OnceLock::new();
        }
    }

    /// The same for a number or a date, so that a revealed 5414.03 passes as 5,414.03 too.
    pub(super) fn reveal_in_any_spelling(&mut self, text: &str) {
        self.reveal(text);
        self.revealed_values.add(&Tokens::of(text));
    }

    /// The numbers and dates that were hidden only because nobody has looked for them in the inputs yet.
    pub fn take_questions(&mut self) -> Vec<Value> {
        self.figures.take_questions()
    }

    pub fn learn(&mut self, findings: Findings) {
        self.figures.findings.add(findings);
    }

    pub fn mask(&mut self, text: &str, context: Context) -> Masked {
        let plain = if context == Context::Name { text.into() } else { unescaped(text) };
        let tokens = Tokens::of(&plain);
        let units = units(&tokens);
        let mut hidden = vec![false; tokens.all.len()];
        if self.revealing == Revealing::Named && context != Context::Revealed {
            self.hide_what_is_foreign(&tokens, &units, context, &mut hidden);
        }
        self.hide_secrets(&tokens, &units, &mut hidden);
        let hidden = stretches::stretches(&tokens, &hidden);
        Masked { text: if hidden.is_empty() { text.to_owned() } else { plain.into_owned() }, hidden }
    }

    fn hide_what_is_foreign(&mut self, tokens: &Tokens, units: &[Unit], context: Context, hidden: &mut [bool]) {
        let labels = match context {
            Context::Metric(label) => vec![label; units.len()],
            _ => labels::labels(tokens, units, &|word| self.knows_word(word)),
        };
        let is_exempt = self.exempt_tokens(tokens, units);
        for (unit, label) in units.iter().zip(&labels).filter(|(unit, _)| !is_exempt[unit.span().start]) {
            let (span, text) = (unit.span(), tokens.text(&unit.span()));
            match unit {
                Unit::Word(index) => {
                    let after_a_break =
                        text.strip_prefix(['n', 't']).filter(|_| tokens.at(index.wrapping_sub(1)) == "\\");
                    hidden[*index] = !self.knows_word(text) && !after_a_break.is_some_and(|word| self.knows_word(word));
                }
                Unit::Unspaced(_) => self.hide_foreign_characters(tokens, &span, hidden),
                Unit::Iban(_) => hidden[span].fill(!self.model.has_within_a_run(text)),
                _ if self.model.has_any(unit.readings()) || self.revealed_values.has_any(unit.readings()) => {}
                _ if context == Context::Printed => hidden[span].fill(!matches!(text, "0" | "1")),
                Unit::Number(number) => hidden[span].fill(self.figures.hides_number(number, *label, &self.author)),
                Unit::Date(_, readings) => hidden[span].fill(self.figures.hides_date(readings, &self.author)),
            }
        }
        for span in self.figures.accounts(tokens, units, &labels, &self.model) {
            hidden[span].fill(true);
        }
        stretches::hide_codes(units, hidden);
        stretches::hide_addresses(tokens, hidden);
        for (is_hidden, is_exempt) in hidden.iter_mut().zip(&is_exempt) {
            *is_hidden &= !is_exempt;
        }
        stretches::hide_rest_of_names(tokens, hidden, |index, side| {
            !is_exempt[index] && self.may_be_part_of_a_name(tokens.at(index), side)
        });
    }

    /// For each token, whether it is in a revealed text or in a known compound such as `utf-8`. A unit is so as a whole
    /// or not at all, so that a revealed 42 does not pass a part of 42.50.
    fn exempt_tokens(&self, tokens: &Tokens, units: &[Unit]) -> Vec<bool> {
        let is_known = |span: &Span| self.vocabularies().any(|words| words.has_compound(tokens.text(span)));
        let mut passing: Vec<_> =
            tokens.compounds().into_iter().filter(is_known).map(|span| tokens.bytes(&span)).collect();
        if !self.revealed.is_empty() {
            let build = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&self.revealed).ok();
            let whole = tokens.text(&(0..tokens.all.len()));
            let found = self.revealed_finder.get_or_init(build).iter().flat_map(|finder| finder.find_iter(whole));
            passing.extend(found.map(|found| found.range()).filter(|range| stands_alone(whole, range)));
        }
        let mut is_exempt = vec![false; tokens.all.len()];
        for range in passing {
            let first = tokens.all.partition_point(|token| token.start < range.start);
            is_exempt[first..tokens.all.partition_point(|token| token.start < range.end)].fill(true);
        }
        for span in units.iter().filter(|unit| !matches!(unit, Unit::Unspaced(_))).map(Unit::span) {
            let is_whole = !is_exempt[span.clone()].contains(&false);
            is_exempt[span].fill(is_whole);
        }
        is_exempt
    }

    fn vocabularies(&self) -> impl Iterator<Item = &Vocabulary> {
        [&*self.author, &self.model].into_iter()
    }

    fn knows_word(&self, word: &str) -> bool {
        let lower = folded(word);
        let is_known = |word: &str| LISTS.common.has(word) || self.vocabularies().any(|words| words.has_word(word));
        // Scripts make plurals as in f"{count} row{'s' * (count != 1)}". With a capital it may be a name, such as Fields.
        let is_plural = || lower == word && word.len() > 3 && word.strip_suffix('s').is_some_and(is_known);
        is_known(&lower) || is_month_or_currency(word) || is_plural()
    }

    /// A month or a currency code before a name is likely a first name, as in May Okafor. After one it is likely itself.
    fn may_be_part_of_a_name(&self, word: &str, side: Side) -> bool {
        let is_meant = self.author.could_be_printed_beside_a_value(word, side)
            || self.model.has_with_these_capitals(word)
            || side == Side::After && is_month_or_currency(word);
        !is_meant
    }

    fn hide_foreign_characters(&self, tokens: &Tokens, span: &Span, hidden: &mut [bool]) {
        let (run, offset) = (tokens.text(span), tokens.bytes(span).start);
        if self.vocabularies().any(|words| words.has_within_a_run(run)) {
            return;
        }
        let known: Vec<_> = self.vocabularies().flat_map(|words| words.runs_in(run)).collect();
        let covered = |ranges: &mut dyn Iterator<Item = &Range<usize>>| {
            let mut bytes = vec![false; run.len()];
            for range in ranges {
                bytes[range.clone()].fill(true);
            }
            bytes
        };
        if covered(&mut known.iter()).contains(&false) {
            // Beside foreign characters, a single known one is likely a part of the same name.
            let passes = covered(&mut known.iter().filter(|range| run[(*range).clone()].chars().count() > 1));
            for index in span.clone() {
                hidden[index] = !passes[tokens.all[index].start - offset];
            }
        }
    }

    fn hide_secrets(&self, tokens: &Tokens, units: &[Unit], hidden: &mut [bool]) {
        if self.secrets.is_empty() {
            return;
        }
        let mut is_secret = vec![false; hidden.len()];
        for span in self.secrets.wholes_in(tokens) {
            is_secret[span].fill(true);
        }
        for unit in units {
            let span = unit.span();
            let is_known = || match unit {
                Unit::Word(index) => self.knows_word(tokens.at(*index)),
                _ => self.model.has_any(unit.readings()),
            };
            let is_cut = !matches!(unit, Unit::Unspaced(_)) && is_secret[span.clone()].contains(&true);
            if is_cut || self.secrets.has_part(tokens, unit) && !is_known() {
                is_secret[span].fill(true);
            }
        }
        for (is_hidden, is_secret) in hidden.iter_mut().zip(is_secret) {
            *is_hidden |= is_secret;
        }
    }
}

fn is_month_or_currency(word: &str) -> bool {
    LISTS.currency_codes.has(word) || LISTS.month(&folded(word)).is_some()
}

/// Whether these bytes of the text are not the middle of a longer word or number.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let is_part = |character: char| character.is_ascii_digit() || character.is_lowercase() || character.is_uppercase();
    let inside = &text[range.clone()];
    !(text[..range.start].ends_with(is_part) && inside.starts_with(is_part)
        || inside.ends_with(is_part) && text[range.end..].starts_with(is_part))
}
