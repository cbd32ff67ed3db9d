//! Words the answer to a run. This is the only place where a result is put together, and the log gets the same text.
//!
//! Invariant: every text of the script's passes through `Masking`, after its names are corrected and before it is cut.

use serde_json::json;

use super::Session;
use super::view::{ModelView, RunResult};
use crate::error::{Error, Kind};
use crate::mask::{Context, Placeholders};
use crate::run::{DeliveredRun, Delivery, Masking, Told, name_order};
use crate::skill::manifest::{Script, Stdout};
use crate::store::log::RunId;
use crate::text;

const MAX_SUMMARY: usize = 4000;
const MAX_WARNINGS: usize = 50;
const MAX_MESSAGE: usize = 500;
const MAX_FILES_IN_SUMMARY: usize = 10;
const WROTE_TO_STDERR: &str =
    "The script wrote messages that are not shown here; `skillgate log` has them for a person.";

impl Session {
    pub(super) fn disclose(&self, delivered: DeliveredRun) -> ModelView<RunResult> {
        let mut answer = match delivered.delivery() {
            Ok(delivery) => Ok(success(&delivered, delivery)),
            Err(error) => Err(failure(&delivered, error)),
        };
        // A batch says once, for all its runs, that values are masked.
        let run = delivered.run();
        let told = told(&mut answer, delivered.placeholders(), Some(run.id()).filter(|_| !run.is_in_a_batch()));
        let approved = run.approved().clone();
        let recorded = delivered.record(&self.home, told);
        if let Err(error) = recorded {
            let ending = if answer.is_ok() { "succeeded but" } else { "failed and" };
            add_note(&mut answer, format!("The run {ending} is not in the log: {}.", error.kind()));
        }
        if answer.is_ok() {
            self.runner.expect_a_call(&approved);
        }
        ModelView::of_logged(answer)
    }
}

/// What the log keeps of an answer. One that has placeholders is first given a note on them, which points to `run`.
pub(super) fn told(answer: &mut Result<RunResult, Error>, placeholders: &Placeholders, run: Option<&RunId>) -> Told {
    let as_text = |answer: &Result<RunResult, Error>| {
        answer.as_ref().map_or_else(Error::for_model, |result| json!(result).to_string())
    };
    let masked = placeholders.values_in(&as_text(answer));
    // No value holds a double quote or a backslash, so an answer in JSON stays JSON.
    let original = (!masked.is_empty()).then(|| placeholders.restore(&as_text(answer)));
    if let Some(note) = run.filter(|_| original.is_some()).map(note_on_masking) {
        add_note(answer, note);
    }
    Told { answer: as_text(answer), original, masked }
}

pub(super) fn add_note(answer: &mut Result<RunResult, Error>, note: String) {
    match answer {
        Ok(result) => result.warnings.push(note),
        Err(error) => *error = error.clone().and_then_say(&note),
    }
}

fn note_on_masking(run: &RunId) -> String {
    format!(
        "The user's values are masked. Each placeholder works as its value in arguments, file names and drafts. A \
         person can see the values with `skillgate log {run}`."
    )
}

fn success(delivered: &DeliveredRun, delivery: &Delivery) -> RunResult {
    let Delivery { report, files, file_warnings } = delivery;
    let script = delivered.run().approved().script();
    let names = delivered.renames().rewriter();
    let (summary, metrics) = (names.text(&report.summary), names.object(&report.metrics));
    let warnings: Vec<_> = report.warnings.iter().take(MAX_WARNINGS).map(|warning| names.text(warning)).collect();
    let printed = delivered.printed_to_mask().map(|printed| names.text(&printed));

    let mut result = delivered.masked(|masking| {
        masking.reveal(&metrics);
        let shown: Vec<_> = files.iter().map(|file| masking.name(&file.name)).collect();
        let mut summary = masking.text(&summary, Context::Report, MAX_SUMMARY);
        if let Some(printed) = &printed {
            for file in files {
                masking.reveal_name_if_unmasked(&file.name);
            }
            let room = MAX_SUMMARY.saturating_sub(summary.chars().count() + 1);
            summary = [summary, masking.text(printed, Context::Printed, room)].join("\n").trim_start().into();
        }
        let warnings = warnings.iter().map(|warning| masking.text(warning, Context::Report, MAX_MESSAGE)).collect();
        RunResult { summary, warnings, metrics: masking.metrics(&metrics), files: shown, ..RunResult::default() }
    });
    // The edited folders stay in front.
    result.files.sort_by_cached_key(|name| (!name.ends_with('/'), name_order(name)));

    if result.summary.is_empty() && script.stdout() != Stdout::Json {
        result.summary = summary_of_files(script, &result.files);
    }
    result.scripts_warnings = file_warnings.len()..file_warnings.len() + result.warnings.len();
    result.warnings.splice(..0, file_warnings.iter().cloned());
    if let more @ 1.. = report.warnings.len().saturating_sub(MAX_WARNINGS) {
        result.warnings.push(format!("The script gave {more} more, which a person can read with `skillgate log`."));
    }
    if script.command_line.is_some() {
        result.metrics.insert("exit_code".into(), json!(delivered.exit_code()));
        if delivered.wrote_to_stderr() {
            result.warnings.push(WROTE_TO_STDERR.to_owned());
        }
    }
    result.warnings.extend(delivered.input_warnings());
    result
}

fn summary_of_files(script: &Script, files: &[String]) -> String {
    let is_in_a_listed_folder =
        |file: &String| files.iter().any(|folder| folder.ends_with('/') && folder != file && file.starts_with(folder));
    let files: Vec<_> = files.iter().filter(|file| !is_in_a_listed_folder(file)).collect();
    match files.len() {
        0 => format!("{} finished and made no file.", script.name),
        1..=MAX_FILES_IN_SUMMARY => format!("{} finished and made {}.", script.name, text::list(files)),
        count => format!("{} finished and made {count} files.", script.name),
    }
}

fn failure(delivered: &DeliveredRun, error: &Error) -> Error {
    let id = delivered.run().id();
    let masked = |text: &str, context, limit| {
        let text = delivered.renames().rewriter().text(text);
        delivered.masked(|masking: &mut Masking| masking.text(&text, context, limit))
    };
    let error = match error.kind() {
        Kind::Script => {
            let metrics = delivered.renames().rewriter().object(&delivered.metrics_of_failure());
            delivered.masked(|masking| masking.reveal(&metrics));
            Kind::Script.because(masked(error.cause(), Context::Report, MAX_MESSAGE))
        }
        _ => error.clone(),
    };
    let mut error = match delivered.exit_code() {
        Some(code) if code != 0 => error.detail(format!("exit code {code}, run {id}")),
        _ => error.detail(format!("run {id}")),
    };
    if error.next_step().is_none() {
        error = error
            .hint(format!("Nothing was delivered. A person can read the script's output with `skillgate log {id}`."));
    }
    if matches!(error.kind(), Kind::Script | Kind::Exit) {
        error = delivered.input_warnings().fold(error, |error, warning| error.and_then_say(&warning));
    }
    if error.kind() == Kind::Exit {
        error = delivered.hints_about_failure().fold(error, |error, hint| error.and_then_say(&hint));
    }
    // A run that was cancelled, or lost its approval, tells the model nothing.
    let is_the_scripts = matches!(error.kind(), Kind::Exit | Kind::Timeout | Kind::Limit | Kind::BadResult);
    match delivered.printed_to_mask().filter(|_| is_the_scripts) {
        Some(printed) => {
            error.and_then_say(&format!("It printed:\n{}", masked(&printed, Context::Printed, MAX_SUMMARY)))
        }
        None => error,
    }
}
