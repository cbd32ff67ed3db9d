//! Masks the metrics of a result: keys, texts and numbers, at any depth.

use serde_json::{Map, Value};

use super::labels;
use super::rule::{Context, Masker};
use super::stretches::Masked;

impl Masker {
    /// Lets every text, number and key inside a revealed metric pass in the rest of the result.
    pub fn reveal_metric(&mut self, metric: &Value) {
        match metric {
            Value::String(text) => self.reveal(text),
            Value::Number(number) => self.reveal(&number.to_string()),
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
        let mut walk = Walk { masker: self, show, keys: Vec::new(), context: Context::Report };
        let mut masked = Map::new();
        for (key, value) in metrics {
            walk.context = if revealed.contains(key) { Context::Revealed } else { Context::Report };
            walk.entry(key, value, &mut masked);
        }
        masked
    }
}

struct Walk<'a> {
    masker: &'a mut Masker,
    show: &'a mut dyn FnMut(&Masked) -> String,
    /// Those that lead to the value at hand.
    keys: Vec<&'a str>,
    context: Context,
}

impl<'a> Walk<'a> {
    fn entry(&mut self, key: &'a str, value: &'a Value, into: &mut Map<String, Value>) {
        let masked_key = self.masker.mask(key, self.context);
        // A key that is the user's value, such as the name Jones, says nothing about its number.
        self.keys.push(if masked_key.hidden.is_empty() { key } else { "" });
        let masked_value = self.value(value, false);
        self.keys.pop();
        into.insert((self.show)(&masked_key), masked_value);
    }

    fn value(&mut self, value: &'a Value, is_in_a_list: bool) -> Value {
        match value {
            Value::Array(items) => items.iter().map(|item| self.value(item, true)).collect(),
            Value::Object(object) => {
                let mut masked = Map::new();
                for (key, value) in object {
                    self.entry(key, value, &mut masked);
                }
                Value::Object(masked)
            }
            Value::String(text) => self.scalar(text, is_in_a_list).map_or_else(|| value.clone(), Value::String),
            Value::Number(number) => {
                // With an exponent, the letter e would be taken for a word, and the digits for no value of the inputs.
                let text = number.as_f64().filter(|_| number.to_string().contains('e')).map(|float| float.to_string());
                let text = text.unwrap_or_else(|| number.to_string());
                self.scalar(&text, is_in_a_list).map_or_else(|| value.clone(), Value::String)
            }
            Value::Null | Value::Bool(_) => value.clone(),
        }
    }

    /// `None` if it passes whole.
    fn scalar(&mut self, text: &str, is_in_a_list: bool) -> Option<String> {
        let is_a_number = self.context == Context::Report && !text.contains(char::is_alphabetic);
        let context =
            if is_a_number { Context::Metric(labels::of_metric(&self.keys, is_in_a_list)) } else { self.context };
        let masked = self.masker.mask(text, context);
        (!masked.hidden.is_empty()).then(|| (self.show)(&masked))
    }
}
