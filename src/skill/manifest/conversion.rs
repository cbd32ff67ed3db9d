//! Gives arguments their declared types, since many clients send a list as JSON text, or a number in quotes.
//!
//! Invariant: a value is converted only if it has one reading. Any other stays as it is, for validation to report.

use serde_json::{Map, Value, json};

use super::parameters::{Parameter, Type};

/// A float keeps this many digits exactly, so with more its text may not be what the model wrote.
const MAX_EXACT_DIGITS: usize = 15;

/// `schema` is that of an object. Arguments that only mean "left out" are removed.
pub fn convert_arguments(schema: &Map<String, Value>, given: Map<String, Value>) -> Map<String, Value> {
    let is_required = |name: &str| super::items(schema.get("required")).iter().any(|required| *required == name);
    let mut converted = Map::new();
    for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        match schema.get("properties").and_then(|properties| properties.get(&name)) {
            Some(own) if value == "" && !is_required(&name) && !jsonschema::draft7::is_valid(own, &value) => None,
            Some(own) => converted.insert(name, convert(own, value)),
            None => converted.insert(name, value),
        };
    }
    converted
}

/// The arguments with a fraction where text is declared. Clients send 1.10 as 1.1, and only the model knows which it wrote.
pub fn fractions_for_text(schema: &Value, given: &Map<String, Value>) -> Vec<String> {
    let has_one = |(name, value): &(&String, &Value)| {
        let own = &schema["properties"][name.as_str()];
        if own["items"]["type"] != "string" {
            return own["type"] == "string" && value.is_f64();
        }
        let list = as_json(value).filter(Value::is_array);
        super::items(list.as_ref().or(Some(value))).into_iter().any(Value::is_f64)
    };
    given.iter().filter(has_one).map(|(name, _)| name.clone()).collect()
}

/// JSON Schema takes 3.0 for an integer, but a script would get a float. `None` if digits were lost.
pub fn with_plain_integers(parameter: &Parameter, value: Value) -> Option<Value> {
    match (value, &parameter.items) {
        (Value::Array(values), Some(items)) => {
            values.into_iter().map(|item| with_plain_integers(items, item)).collect()
        }
        (Value::Number(number), _) if parameter.kind == Type::Integer && number.is_f64() => {
            let whole: i64 = number.to_string().strip_suffix(".0")?.parse().ok()?;
            (whole.unsigned_abs() < 1 << f64::MANTISSA_DIGITS).then(|| json!(whole))
        }
        (value, _) => Some(value),
    }
}

fn as_json(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str()?).ok()
}

fn convert(schema: &Value, value: Value) -> Value {
    match (schema["type"].as_str().unwrap_or_default(), as_json(&value), value) {
        ("array", Some(Value::Array(items)), _) | ("array", _, Value::Array(items)) => {
            items.into_iter().map(|item| convert(&schema["items"], item)).collect()
        }
        ("array", _, single) if !is_broken_list(&single) => json!([convert(&schema["items"], single)]),
        ("object", Some(meant @ Value::Object(_)), _) | ("integer" | "number", Some(meant @ Value::Number(_)), _) => {
            meant
        }
        ("boolean", _, Value::String(text)) => {
            text.to_ascii_lowercase().parse().map_or(Value::String(text), Value::Bool)
        }
        ("string", _, Value::Bool(truth)) => json!(truth.to_string()),
        ("string", _, Value::Number(number)) if !number.is_f64() || is_exact(&number.to_string()) => {
            json!(number.to_string())
        }
        (_, _, value) => value,
    }
}

/// Text such as `['a', 'b']` or `["a", "b"` is meant as a list, and must not become the only item of one.
fn is_broken_list(value: &Value) -> bool {
    value.as_str().map(str::trim).is_some_and(|text| {
        text.strip_prefix('[').is_some_and(|rest| rest.ends_with(']') || rest.trim_start().starts_with(['"', '\'']))
    })
}

fn is_exact(float: &str) -> bool {
    !float.contains('e') && float.bytes().filter(u8::is_ascii_digit).count() <= MAX_EXACT_DIGITS
}
