//! What a person is asked before a run.
//!
//! Invariant: each value from the model stays on its own lines, in quotes, and can neither imitate nor
//! hide another line, whether the question is shown as plain text or as Markdown.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::inputs::Input;
use crate::approval::ApprovedScript;
use crate::skill::ScriptId;
use crate::skill::manifest::{Network, Stdout};
use crate::text;

/// Longer values come last, so that they push nothing else out of view.
const LONG_VALUE: usize = 200;
/// Values are broken before a dialog would wrap or clip them, since a wrapped part could pass for a line of ours.
const COLUMNS: usize = 50;

/// The question about one prepared run. It holds the call's own words, and nothing from inside the user's files.
#[derive(Clone, Debug)]
pub struct Question {
    text: String,
    approved: ApprovedScript,
}

impl Question {
    pub(super) fn about(
        approved: &ApprovedScript,
        parameters: &Map<String, Value>,
        inputs: &[Input],
        destination: &Path,
    ) -> Self {
        Self { text: compose(approved, parameters, inputs, destination), approved: approved.clone() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn script(&self) -> ScriptId {
        self.approved.id()
    }

    pub fn network(&self) -> &Network {
        &self.approved.script().network
    }

    /// Whether approving the script with `--no-confirm` would spare the user this question.
    pub fn could_be_waived(&self) -> bool {
        self.approved.needs_confirmation() && self.network().is_denied()
    }
}

fn compose(approved: &ApprovedScript, parameters: &Map<String, Value>, inputs: &[Input], destination: &Path) -> String {
    let script = approved.script();
    let mut lines = vec![format!("Version: {}", approved.snapshot().digest().short())];
    lines.push(if script.network.is_denied() {
        "Network: none".to_owned()
    } else {
        format!("Network: it gets your ORIGINAL data and may send it to {}", text::list(script.network.hosts()))
    });
    if script.stdout() == Stdout::Summary {
        lines.push("Output: all that it prints is SHOWN TO THE MODEL".to_owned());
    }
    if script.has_outputs() || script.takes_a_folder() {
        let folder = shown(&json!(destination.to_string_lossy()));
        lines.push(format!("Writes: new files, replacing none, into {folder}"));
    }
    let files = inputs.iter().map(|Input { file, files, .. }| {
        let (name, size) = (shown(&json!(file.name)), text::size(file.bytes));
        match files {
            Some(count) => format!("Folder: {name} ({}, {size})", text::count(*count, "file")),
            None => format!("File: {name} ({size})"),
        }
    });
    let values = parameters.iter().map(|(name, value)| format!("Parameter {name}: {}", shown(value)));
    let (long, short): (Vec<_>, Vec<_>) = files.chain(values).partition(|line| line.len() > LONG_VALUE);
    if !long.is_empty() {
        lines.push(format!("Read to the end: {} last", text::count(long.len(), "long value")));
    }
    lines.extend(short.into_iter().chain(long));
    format!("Run {} on this computer?\n\n- {}", approved.id(), lines.join("\n- "))
}

/// The value as JSON in code spans, inside which Markdown means nothing. Escapes stand for what could end
/// a span, and for runs of spaces.
fn shown(value: &Value) -> String {
    let (mut shown, mut column, mut previous) = (String::from('`'), 0, '`');
    for character in text::json(&value.to_string()).chars() {
        if column >= COLUMNS {
            shown.push_str("`\n    … `");
            column = 0;
        }
        let before = shown.len();
        if character == '`' || character == ' ' && previous == ' ' {
            text::json_escape(&mut shown, character);
        } else {
            shown.push(character);
        }
        // Counting bytes allows for wide characters.
        column += shown.len() - before;
        previous = character;
    }
    shown + "`"
}
