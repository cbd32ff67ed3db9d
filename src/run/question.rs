//! What a person is asked before a run, or before a file is released.
//!
//! Invariant: each value from the model stays on its own lines, in quotes, and can neither imitate nor
//! hide another line, whether the question is shown as plain text or as Markdown.

use std::path::Path;

use serde_json::{Value, json};

use super::inputs::Input;
use crate::approval::ApprovedScript;
use crate::mask::has_placeholder;
use crate::skill::ScriptId;
use crate::skill::manifest::{Arguments, Network, Stdout};
use crate::store::log::Entry;
use crate::text;

/// Longer values come last, so that they push nothing else out of view.
const LONG_VALUE: usize = 200;
/// Values are broken before a dialog would wrap or clip them, since a wrapped part could pass for a line of ours.
const COLUMNS: usize = 50;

const MAX_REASON: usize = 300;
const MAX_SOURCES: usize = 5;
/// More files than this, as a pattern easily brings, would push the parameters out of view.
const MANY_INPUTS: usize = 10;
const MAX_NAMED_OF_A_BATCH: usize = 5;

/// The files of a batch.
pub(super) struct ManyFiles<'a> {
    /// The argument that gets each of them.
    pub argument: &'a str,
    pub pattern: &'a str,
    pub names: Vec<&'a str>,
    pub bytes: u64,
}

impl ManyFiles<'_> {
    fn lines(&self) -> Vec<String> {
        let (count, size) = (text::count(self.names.len(), "file"), text::size(self.bytes));
        let mut lines =
            vec![format!("Once for each of: {count} ({size} in all) matching {}", shown(&json!(self.pattern)))];
        lines.extend(self.names.iter().take(MAX_NAMED_OF_A_BATCH).map(|name| format!("For: {}", shown(&json!(name)))));
        if let more @ 1.. = self.names.len().saturating_sub(MAX_NAMED_OF_A_BATCH) {
            lines.push(format!("For: {more} more"));
        }
        lines
    }
}

/// It holds the call's own words, and nothing from the user's settings or from inside their files.
#[derive(Clone, Debug)]
pub struct Question {
    text: String,
    pub topic: Topic,
}

#[derive(Clone, Debug)]
pub enum Topic {
    Run {
        script: ScriptId,
        network: Network,
        /// Whether approving the script with `--no-confirm` would spare the user this question.
        could_be_waived: bool,
    },
    Release,
}

impl Question {
    pub(super) fn about_run(
        approved: &ApprovedScript,
        arguments: &Arguments,
        inputs: &[Input],
        batch: Option<&ManyFiles>,
        destination: &Path,
    ) -> Self {
        let network = approved.script().network.clone();
        let could_be_waived =
            approved.needs_confirmation() && network.is_denied() && inputs.iter().all(|input| input.draft.is_none());
        let topic = Topic::Run { script: approved.id(), network, could_be_waived };
        Self { text: compose(approved, arguments, inputs, batch, destination), topic }
    }

    /// The saved values are not shown, so without this line the question would look like the one just answered.
    #[must_use]
    pub fn after_settings_changed(self) -> Self {
        Self { text: format!("Your saved settings changed while this call waited.\n\n{}", self.text), ..self }
    }

    /// `origin` is the run that delivered the file, and `sources` are that run's inputs.
    pub(super) fn about_release(name: &str, bytes: u64, origin: &Entry, sources: &[String], reason: &str) -> Self {
        let run = origin.run.as_ref().map_or("", |run| run.id.as_str());
        let mut lines = vec![
            format!("File: {} ({})", shown(&json!(name)), text::size(bytes)),
            format!("Made by: {} at {}, in run {run}", origin.subject(), text::local_time(origin.at)),
        ];
        lines.extend(sources.iter().take(MAX_SOURCES).map(|source| format!("Made from: {}", shown(&json!(source)))));
        if sources.len() > MAX_SOURCES {
            lines.push(format!("Made from: {} more", sources.len() - MAX_SOURCES));
        }
        let settings = text::list(origin.run.iter().flat_map(|run| &run.settings));
        if !settings.is_empty() {
            lines.push(format!("Made from: your saved {settings}"));
        }
        match origin.run.as_ref().map_or(0, |run| run.placeholders) {
            0 if sources.is_empty() && settings.is_empty() => lines.push("Made from: none of your files".to_owned()),
            0 => {}
            count => lines.push(format!("Made from: {} of yours, masked so far", text::count(count, "value"))),
        }
        lines.push("The assistant gets ALL OF IT, UNMASKED. Open the file first if you are not sure".to_owned());
        if has_placeholder(name) {
            lines.push(format!("Its whole name is in `skillgate log {run}`"));
        }
        lines.push(format!("The assistant's reason: {}", shown(&json!(text::cut(reason, MAX_REASON)))));
        Self { text: format!("Let the assistant read this file?\n\n- {}", lines.join("\n- ")), topic: Topic::Release }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the box says that the person must tick, and the button.
    pub fn labels(&self) -> (&'static str, &'static str) {
        match self.topic {
            Topic::Run { .. } => ("Yes, run it", "Run"),
            Topic::Release => ("Yes, let it read the file", "Release"),
        }
    }
}

fn compose(
    approved: &ApprovedScript,
    arguments: &Arguments,
    inputs: &[Input],
    batch: Option<&ManyFiles>,
    destination: &Path,
) -> String {
    let (script, mut parameters) = (approved.script(), arguments.values_as_written());
    parameters.retain(|name, _| batch.is_none_or(|batch| batch.argument != name));
    let of_batch = batch.map(ManyFiles::lines).unwrap_or_default();
    let mut lines = vec![format!("Version: {}", approved.snapshot().digest().short())];
    lines.push(if script.network.is_denied() {
        "Network: none".to_owned()
    } else {
        format!("Network: it gets your ORIGINAL data and may send it to {}", text::list(script.network.hosts()))
    });
    lines.extend(script.credentials.iter().map(|credential| format!("Acts with your key: {credential}")));
    if script.state {
        lines.push("State: it reads what the skill has kept from earlier runs, and can change that".to_owned());
    }
    if script.stdout() == Stdout::Summary {
        lines.push("Output: all that it prints is SHOWN TO THE MODEL".to_owned());
    } else if let Some(revealed) = script.reveal.in_words() {
        lines.push(format!("Reveals to the model: {revealed}"));
    }
    if script.has_outputs() || script.takes_a_folder() || batch.is_some() {
        let folder = shown(&json!(destination.to_string_lossy()));
        lines.push(format!("Writes: new files, replacing none, into {folder}"));
    }
    if !arguments.settings().is_empty() {
        let (names, skill) = (text::list(arguments.settings().names()), approved.snapshot().name());
        lines.push(format!("Saved by you: {names} (`skillgate settings {skill}` shows the values)"));
    }
    let files = inputs.iter().map(|Input { file, files, draft, .. }| {
        let (name, size) = (shown(&json!(file.callers_name())), text::size(file.bytes));
        match (files, draft) {
            // Its size would tell how long the values of its placeholders are.
            (_, Some(draft)) => format!("Draft {name}, WRITTEN BY THE ASSISTANT: {}", shown_draft(&draft.written)),
            (Some(count), _) => format!("Folder: {name} ({}, {size})", text::count(*count, "file")),
            (None, _) => format!("File: {name} ({size})"),
        }
    });
    let values = parameters.iter().map(|(name, value)| format!("Parameter {name}: {}", shown(value)));
    let has_one =
        |input: &Input| input.file.as_written.is_some() || input.draft.iter().any(|one| !one.values.is_empty());
    if inputs.iter().any(has_one) || has_placeholder(&json!([parameters, of_batch]).to_string()) {
        lines.push("Each `<<…>>` stands for a value of yours that the assistant has not seen".to_owned());
    }
    let details: Vec<_> = if inputs.len() > MANY_INPUTS {
        let size = text::size(inputs.iter().filter(|input| input.draft.is_none()).map(|input| input.file.bytes).sum());
        lines.push(format!("Inputs: {} ({size} in all), each named below", inputs.len()));
        values.chain(files).collect()
    } else {
        files.chain(values).collect()
    };
    let (long, short): (Vec<_>, Vec<_>) = of_batch.into_iter().chain(details).partition(|line| line.len() > LONG_VALUE);
    if !long.is_empty() {
        lines.push(format!("Read to the end: {} last", text::count(long.len(), "long value")));
    }
    lines.extend(short.into_iter().chain(long));
    let times = batch.map(|batch| format!(" {}", text::count(batch.names.len(), "time"))).unwrap_or_default();
    format!("Run {}{times} on this computer?\n\n- {}", approved.id(), lines.join("\n- "))
}

fn shown(value: &Value) -> String {
    in_code_spans(&text::json(&value.to_string()))
}

/// A draft is often JSON itself, and unreadable with its quotes escaped. Marks stand for its line breaks and indents.
fn shown_draft(draft: &str) -> String {
    in_code_spans(&format!("«{}»", text::line(&draft.replace('\n', "↵").replace("  ", "··"))))
}

/// Inside code spans Markdown means nothing. Escapes stand for what could end a span, and for runs of spaces.
fn in_code_spans(line: &str) -> String {
    let (mut shown, mut column, mut previous) = (String::from('`'), 0, '`');
    for character in line.chars() {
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
