//! Masks the metrics of a result: keys, texts and numbers, at any depth.

use serde_json::{Map, Value};

use super::figures::ACCOUNT_DIGITS;
use super::key_labels::{self, Holder};
use super::labels::Label;
use super::rule::{Context, Masker};
use super::stretches::Masked;

impl Masker {
    /// Lets every text, number and key inside a revealed metric pass in the rest of the result.
    pub fn reveal_metric(&mut self, metric: &Value) {
        match metric {
            Value::String(text) if text.contains(char::is_alphabetic) => self.reveal(text),
            Value::String(text) => self.reveal_in_any_spelling(text),
            Value::Number(number) => self.reveal_in_any_spelling(&number.to_string()),
            Value::Array(items) => {
                for item in items {
                    self.reveal_metric(item);
                }
            }
            Value::Object(object) => {
                for (key, value) in object {
                    self.reveal(key);
                    self.reveal_metric(value);
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// `show` writes a masked text out. A number that is hidden becomes such a text.
    pub fn mask_metrics(
        &mut self,
        metrics: &Map<String, Value>,
        revealed: &[String],
        show: &mut dyn FnMut(&Masked) -> String,
    ) -> Map<String, Value> {
        let mut walk = Walk { masker: self, show, context: Context::Report };
        let mut masked = Map::new();
        for (key, value) in metrics {
            walk.context = if revealed.contains(key) { Context::Revealed } else { Context::Report };
            walk.entry(key, value, &Place { keys: Vec::new(), holder: Holder::Key, sum: None }, &mut masked);
        }
        masked
    }
}

struct Walk<'a> {
    masker: &'a mut Masker,
    show: &'a mut dyn FnMut(&Masked) -> String,
    context: Context,
}

#[derive(Clone)]
struct Place<'a> {
    keys: Vec<&'a str>,
    holder: Holder,
    /// Of an object that holds only whole numbers.
    sum: Option<u64>,
}

impl Walk<'_> {
    fn entry(&mut self, key: &str, value: &Value, parent: &Place, into: &mut Map<String, Value>) {
        let masked_key = self.masker.mask(key, self.context);
        let mut place = parent.clone();
        // A key that is the user's value, such as the name Jones, says nothing about its number.
        place.keys.push(if masked_key.hidden.is_empty() { key } else { "" });
        let masked_value = self.value(value, &place);
        into.insert((self.show)(&masked_key), masked_value);
    }

    fn value(&mut self, value: &Value, place: &Place) -> Value {
        let is_in_a_list = matches!(place.holder, Holder::List | Holder::Cell);
        let is_long = value.as_i64().is_some_and(|whole| whole.unsigned_abs().to_string().len() >= ACCOUNT_DIGITS);
        let label = || key_labels::label(&place.keys, place.holder, is_long);
        let (text, label) = match value {
            Value::Array(items) => {
                let inside = Place { holder: if is_in_a_list { Holder::Cell } else { Holder::List }, ..place.clone() };
                return items.iter().map(|item| self.value(item, &inside)).collect();
            }
            Value::Object(object) => {
                let sum = object.values().try_fold(0_u64, |sum, value| sum.checked_add(value.as_u64()?));
                let inside = if is_in_a_list {
                    Place { keys: Vec::new(), holder: Holder::Row, sum: None }
                } else {
                    Place { sum: sum.filter(|_| object.len() > 1), ..place.clone() }
                };
                let mut masked = Map::new();
                for (key, value) in object {
                    self.entry(key, value, &inside, &mut masked);
                }
                return Value::Object(masked);
            }
            Value::Null | Value::Bool(_) => return value.clone(),
            Value::String(text) if text.contains(char::is_alphabetic) => (text.clone(), None),
            // A total is often text, to keep its decimals exact. A count is not, and a cell is.
            Value::String(text) => {
                (text.clone(), Some(if label() == Label::Total { Label::Total } else { Label::None }))
            }
            Value::Number(number) => {
                // With an exponent, the letter e would be taken for a word, and the digits for no value of the inputs.
                let in_full = number.as_f64().filter(|_| number.to_string().contains('e'));
                let label = match (label(), place.sum) {
                    (Label::None, Some(sum)) => Label::PartOf(sum),
                    (label, _) => label,
                };
                (in_full.map_or_else(|| number.to_string(), |float| float.to_string()), Some(label))
            }
        };
        let context = label.filter(|_| self.context == Context::Report).map_or(self.context, Context::Metric);
        let masked = self.masker.mask(&text, context);
        if masked.hidden.is_empty() { value.clone() } else { Value::String((self.show)(&masked)) }
    }
}
