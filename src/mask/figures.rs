//! The part of the rule that decides about numbers and dates.

use indexmap::IndexSet;

use super::checks::Finding;
use super::labels::Label;
use super::numbers::{MIN_DIGITS, Number, SPACES};
use super::search::Findings;
use super::tokens::{Span, Tokens};
use super::units::Unit;
use super::value::Value;
use super::vocabulary::Vocabulary;

/// With this many digits and no decimals, a number looks like that of an account or a phone.
pub const ACCOUNT_DIGITS: usize = 9;
/// After a plus, so does one with this many.
const MIN_PHONE_DIGITS: usize = 7;
/// From this many on, short groups such as `667 0 382` are looked for as one value.
const MIN_GROUPED_DIGITS: usize = 6;
/// No row that holds a number of four digits is shorter, so the inputs' size bounds what a script can have counted.
const MIN_BYTES_PER_ROW: u64 = 4;
/// A file without lines, such as JSON, is taken to have a row for this many bytes.
const USUAL_BYTES_PER_ROW: u64 = 32;

/// A longer number is no total, but that of a card or an account.
const MAX_TOTAL_DIGITS: usize = 12;
/// A place up to this is believed of any input, since a script may count across several files.
const ALWAYS_A_PLACE: u64 = 99_999;
/// Each value is searched for in many spellings, so these bound the search's memory. The values after them stay hidden.
const MAX_SOUGHT_DATES: usize = 100;
const MAX_SOUGHT_OTHERS: usize = 1500;

/// What is known of the inputs' numbers, and what is still to be asked.
pub struct Figures {
    input_bytes: u64,
    pub findings: Findings,
    questions: IndexSet<Value>,
}

/// Numbers that follow each other with only a space, a dash or the like between them.
type Chain<'a> = [(&'a Number, Label)];

impl Figures {
    pub fn new(input_bytes: u64) -> Self {
        Self { input_bytes, findings: Findings::default(), questions: IndexSet::new() }
    }

    pub fn take_questions(&mut self) -> Vec<Value> {
        let (dates, others): (Vec<_>, Vec<_>) = self.questions.drain(..).partition(|one| matches!(one, Value::Date(_)));
        dates.into_iter().take(MAX_SOUGHT_DATES).chain(others.into_iter().take(MAX_SOUGHT_OTHERS)).collect()
    }

    pub fn hides_number(&mut self, number: &Number, label: Label, author: &Vocabulary) -> bool {
        if number.digits < MIN_DIGITS || self.is_counted(number, label, USUAL_BYTES_PER_ROW) {
            return false;
        }
        // Nothing that a script counts or adds up starts with a zero.
        let (whole, label) = if number.has_leading_zero { (None, Label::None) } else { (number.whole, label) };
        let (finding, rows) = (self.closest(&number.readings), self.findings.lines + 1);
        let is_at_most = |most: u64| whole.is_some_and(|whole| whole <= most);
        match (label, finding) {
            (Label::Count | Label::LikelyCount | Label::Total, _) if is_at_most(rows) => false,
            (Label::PartOf(sum), _) if (rows - rows / 10..=rows).contains(&sum) => false,
            (Label::Fragment, _) | (_, Finding::Exact) => true,
            (Label::Total, _) => number.readings.is_empty(),
            (_, Finding::Near) if !is_at_most(rows) => true,
            (Label::Count, _) if is_at_most(self.input_bytes) => false,
            _ if number.has_leading_zero => self.findings.is_incomplete,
            _ => number.readings.is_empty() || self.is_in_doubt(&number.readings, author),
        }
    }

    pub fn hides_date(&mut self, readings: &[Value], author: &Vocabulary) -> bool {
        self.closest(readings) != Finding::Absent || self.is_in_doubt(readings, author)
    }

    /// An input such as a PDF cannot be searched, so any number that the author did not write might be one of its values.
    fn is_in_doubt(&self, readings: &[Value], author: &Vocabulary) -> bool {
        self.findings.is_incomplete && !author.has_any(readings)
    }

    /// A value that nobody has looked for yet counts as found.
    fn closest(&mut self, readings: &[Value]) -> Finding {
        let mut closest = Finding::Absent;
        for value in readings {
            closest = closest.max(self.findings.about(value).unwrap_or_else(|| {
                self.questions.insert(value.clone());
                Finding::Exact
            }));
        }
        closest
    }

    /// Whether the label says that it is a place, or a count that the inputs are large enough to give.
    fn is_counted(&self, number: &Number, label: Label, bytes_per_row: u64) -> bool {
        let Some(whole) = number.whole.filter(|_| !number.has_leading_zero) else { return false };
        label == Label::Position && whole <= self.input_bytes.max(ALWAYS_A_PLACE)
            || label == Label::Count && whole <= self.input_bytes / bytes_per_row
    }

    /// The numbers, alone or in groups, that are those of an account or a phone, or look it.
    pub fn accounts(&mut self, tokens: &Tokens, units: &[Unit], labels: &[Label], model: &Vocabulary) -> Vec<Span> {
        let groups = units.iter().zip(labels).filter_map(|(unit, label)| match unit {
            Unit::Number(number) if !number.has_decimals || number.has_leading_zero => Some((number, *label)),
            _ => None,
        });
        let are_linked = |(one, _): &(&Number, Label), (next, _): &(&Number, Label)| {
            // A number that is long enough by itself takes only a prefix, as in +49 1701234567.
            let is_prefix = one.has_leading_zero || matches!(tokens.at(one.span.start.wrapping_sub(1)), "+" | "(");
            let is_linked = match tokens.text(&(one.span.end..next.span.start)) {
                // An area code in brackets has more digits after it, and a count in brackets does not.
                " (" | "(" => {
                    tokens.at(next.span.end) == ")" && (1..=2).any(|on| tokens.digits(next.span.end + on).is_some())
                }
                gap => matches!(gap, "-" | "." | "/" | " / " | " - " | ") " | ")" | ")-") || SPACES.contains(&gap),
            };
            let is_long = |number: &Number| number.span.len() == 1 && number.digits >= ACCOUNT_DIGITS;
            is_linked && !is_long(one) && (!is_long(next) || is_prefix)
        };
        let mut accounts = Vec::new();
        for chain in groups.collect::<Vec<_>>().chunk_by(are_linked) {
            let (first, last) = (chain[0].0, chain[chain.len() - 1].0);
            let (span, before) = (first.span.start..last.span.end, tokens.at(first.span.start.wrapping_sub(1)));
            let is_the_models = chain.iter().all(|(number, _)| model.has_any(&number.readings));
            if is_the_models || before != "+" && self.is_computed(chain) {
                continue;
            }
            let is_one = match chain.iter().map(|(number, _)| number.digits).sum() {
                ACCOUNT_DIGITS.. => true,
                MIN_PHONE_DIGITS.. if before == "+" && first.span.len() == 1 => true,
                MIN_GROUPED_DIGITS.. if chain.len() > 1 => self.hides_groups(tokens.text(&span)),
                _ => false,
            };
            let closes_a_bracket = before == "(" && tokens.at(first.span.end) == ")";
            accounts.extend(is_one.then(|| span.start - usize::from(closes_a_bracket)..span.end));
        }
        accounts
    }

    fn is_computed(&self, chain: &Chain) -> bool {
        match chain {
            [(only, Label::Total | Label::Amount)] => !only.has_leading_zero && only.digits <= MAX_TOTAL_DIGITS,
            [(only, Label::Count)] => only.whole.is_some_and(|whole| whole <= self.input_bytes),
            // As in "50000/100000 rows" and "lines 10001-10005".
            [(one, label), (other, other_label)] => [*label, *other_label]
                .into_iter()
                .any(|label| [one, other].iter().all(|number| self.is_counted(number, label, MIN_BYTES_PER_ROW))),
            _ => false,
        }
    }

    fn hides_groups(&mut self, text: &str) -> bool {
        let joined = text.chars().filter(char::is_ascii_digit).collect();
        let spellings = [Value::Spelling(text.to_owned()), Value::Spelling(joined)];
        self.closest(&spellings) != Finding::Absent || self.findings.is_incomplete
    }
}
