//! What a person is asked before a run.
//!
//! Invariant: each value from the model stays on its own line, in quotes, and can neither imitate nor
//! hide another line, whether the question is shown as plain text or as Markdown.

use serde_json::{Map, Value, json};

use super::inputs::Input;
use crate::approval::ApprovedScript;
use crate::text;

/// Longer values come last, so that they push nothing else out of view.
const LONG_VALUE: usize = 200;

pub fn compose(approved: &ApprovedScript, parameters: &Map<String, Value>, inputs: &[Input]) -> String {
    let script = approved.script();
    let mut lines = vec![format!("Version: {}", approved.snapshot().digest().short())];
    lines.push(if script.network.is_denied() {
        "Network: none".to_owned()
    } else {
        format!("Network: it gets your ORIGINAL data and may send it to {}", text::list(script.network.hosts()))
    });
    let files = inputs
        .iter()
        .map(|Input { file, .. }| format!("File: {} ({})", shown(&json!(file.name)), text::size(file.bytes)));
    let values = parameters.iter().map(|(name, value)| format!("Parameter {name}: {}", shown(value)));
    let (long, short): (Vec<_>, Vec<_>) = files.chain(values).partition(|line| line.len() > LONG_VALUE);
    if !long.is_empty() {
        lines.push(format!("Read to the end: {} last", text::count(long.len(), "long value")));
    }
    lines.extend(short.into_iter().chain(long));
    format!("Run {} on this computer?\n\n- {}", approved.id(), lines.join("\n- "))
}

/// The value as JSON in a code span, inside which Markdown means nothing. Escapes stand for what could end
/// the span, and for the runs of spaces that could wrap into a false line.
fn shown(value: &Value) -> String {
    let mut shown = String::from('`');
    for character in text::json(&value.to_string()).chars() {
        if character == '`' || character == ' ' && (shown.ends_with(' ') || shown.ends_with("\\u0020")) {
            text::json_escape(&mut shown, character);
        } else {
            shown.push(character);
        }
    }
    shown + "`"
}
