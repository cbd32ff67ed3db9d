//! Words the answer to a run. This is the only place where a result is put together, and the log gets the same text.

use serde_json::json;

use super::Session;
use super::view::{ModelView, RunResult};
use crate::error::{Error, Kind};
use crate::run::{DeliveredRun, Delivery};
use crate::skill::manifest::{Script, Stdout};
use crate::text;

const MAX_FILES_IN_SUMMARY: usize = 10;
const WROTE_TO_STDERR: &str =
    "The script wrote messages that are not shown here; `skillgate log` has them for a person.";

impl Session {
    pub(super) fn disclose(&self, delivered: DeliveredRun) -> ModelView<RunResult> {
        let mut answer = match delivered.delivery() {
            Ok(delivery) => Ok(success(&delivered, delivery)),
            Err(error) => Err(failure(&delivered, error.clone())),
        };
        let approved = delivered.run().approved().clone();
        let told = answer.as_ref().map_or_else(Error::for_model, |result| json!(result).to_string());
        let recorded = delivered.record(&self.home, told);
        if let Ok(result) = &mut answer {
            if let Err(error) = recorded {
                result.warnings.push(format!("The run succeeded but is not in the log: {}.", error.kind()));
            }
            self.runner.expect_another_call(&approved);
        }
        ModelView::of_logged(answer)
    }
}

fn success(delivered: &DeliveredRun, delivery: &Delivery) -> RunResult {
    let Delivery { report, files, file_warnings, input_warnings } = delivery;
    let script = delivered.run().approved().script();
    let files: Vec<_> = files.iter().map(|file| file.name.clone()).collect();
    let names = delivered.renames().rewriter();
    let has_own_summary = !report.summary.is_empty() || script.stdout() == Stdout::Json;
    let summary = if has_own_summary { names.text(&report.summary) } else { summary_of_files(script, &files) };

    let mut warnings = file_warnings.clone();
    warnings.extend(report.warnings.iter().map(|warning| names.text(warning)));
    let mut metrics = names.object(&report.metrics);
    if script.command_line.is_some() {
        metrics.insert("exit_code".into(), json!(delivered.exit_code()));
        if delivered.wrote_to_stderr() {
            warnings.push(WROTE_TO_STDERR.to_owned());
        }
    }
    warnings.extend_from_slice(input_warnings);
    RunResult { summary, warnings, metrics, files, pending: None }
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

fn failure(delivered: &DeliveredRun, error: Error) -> Error {
    let id = delivered.run().id();
    let error = match error.kind() {
        Kind::Script => Kind::Script.because(delivered.renames().rewriter().text(error.cause())),
        _ => error,
    };
    let error = match delivered.exit_code() {
        Some(code) if code != 0 => error.detail(format!("exit code {code}, run {id}")),
        _ => error.detail(format!("run {id}")),
    };
    if error.next_step().is_some() {
        return error;
    }
    error.hint(format!("Nothing was delivered. A person can read the script's output with `skillgate log {id}`."))
}
