//! Sums up the runs of a batch in one result, which is as short for a thousand files as for twenty.
//!
//! Invariant: it quotes only what the runs' own masked results say, and counts whatever it leaves out.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use serde_json::{Map, json};

use super::warnings::GroupedWarnings;
use crate::error::{Error, Kind, Result};
use crate::mask::Placeholders;
use crate::run::{Batch, ShownNames, name_order};
use crate::session::call::Progress;
use crate::session::view::RunResult;
use crate::text;

const MAX_FAILURES: usize = 5;
const MAX_SUMMARIES: usize = 5;
const MAX_LISTED_FILES: usize = 20;
const MAX_QUOTE: usize = 400;
const NO_PATTERNS: &str = "There is no `outputs`: the earlier batches' folders also hold outdated results or other files, \
    and no short patterns leave those out. To pass all the results on, make the same call without `resume`, or have the \
    user remove what the report does not list and resume again.";

/// One file's run, or its refusal.
pub struct Ended {
    pub row: usize,
    /// As `list_files` gives it.
    pub name: String,
    pub answer: Result<RunResult>,
    /// Those of its answer. The server keeps only the ones that are quoted.
    pub placeholders: Arc<Placeholders>,
}

impl Ended {
    fn quote(&self, said: &str) -> String {
        format!("{}: {}", text::quoted(&self.name), self.placeholders.pass_on(&text::cut(said, MAX_QUOTE)))
    }
}

#[derive(Default)]
pub struct Tally {
    total: usize,
    succeeded: usize,
    failed: usize,
    stopped_by: Option<Error>,
    /// The first ones, by their rows.
    failures: BTreeMap<usize, (Kind, String)>,
    summaries: BTreeMap<usize, String>,
    /// These are kept apart, so that a script's many warnings cannot push out one about a lost file.
    own_warnings: GroupedWarnings,
    scripts_warnings: GroupedWarnings,
    outputs: usize,
    /// The real names of the outputs, while they are few.
    few_outputs: Vec<String>,
}

impl Tally {
    pub fn of(total: usize) -> Self {
        Self { total, ..Self::default() }
    }

    pub fn progress(&self) -> Progress {
        Progress::Files { done: self.succeeded + self.failed, total: self.total }
    }

    /// The first reason stays.
    pub fn stop(&mut self, reason: Error) {
        self.stopped_by.get_or_insert(reason);
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped_by.is_some()
    }

    fn left(&self) -> usize {
        self.total - self.succeeded - self.failed
    }

    /// What kept the batch from doing every file, if anything did.
    pub fn fault(&self) -> Option<Kind> {
        let stop = self.stopped_by.as_ref().filter(|_| self.left() > 0).map(Error::kind);
        stop.or_else(|| self.failures.values().next().map(|(kind, _)| *kind))
    }

    pub fn add(&mut self, ended: &Ended) {
        match &ended.answer {
            Ok(result) => {
                self.succeeded += 1;
                keep_first(&mut self.summaries, MAX_SUMMARIES, ended.row, || ended.quote(&result.summary));
                self.add_warnings(ended, result);
                self.outputs += result.files.len();
                if self.outputs <= MAX_LISTED_FILES {
                    self.few_outputs.extend(result.files.iter().map(|name| ended.placeholders.restore(name)));
                }
            }
            Err(error) => {
                self.failed += 1;
                keep_first(&mut self.failures, MAX_FAILURES, ended.row, || {
                    (error.kind(), ended.quote(&error.for_model()))
                });
            }
        }
    }

    fn add_warnings(&mut self, ended: &Ended, RunResult { warnings, scripts_warnings, files, .. }: &RunResult) {
        let names: Vec<_> = [&ended.name].into_iter().chain(files).map(String::as_str).collect();
        let own = warnings[..scripts_warnings.start].iter().chain(&warnings[scripts_warnings.end..]);
        self.own_warnings.add(own, &names, |warning| ended.quote(warning));
        self.scripts_warnings.add(&warnings[scripts_warnings.clone()], &names, |warning| ended.quote(warning));
    }

    /// A batch in which no run succeeded is a failure. `report_error` says why the report is not finished.
    pub fn into_answer(self, batch: &Batch, report_error: Option<&io::Error>, names: &ShownNames) -> Result<RunResult> {
        let report = names.name(&batch.report_name());
        let mut warnings = self.shortfalls();
        warnings.extend(report_error.map(|error| {
            format!("The report could not be finished ({}). `skillgate log` has each run's details.", error.kind())
        }));
        warnings.extend(batch.warnings.iter().cloned());
        warnings.extend(self.own_warnings.lines().chain(self.scripts_warnings.lines()));
        if let Some(kind) = self.fault().filter(|_| self.succeeded == 0) {
            let error = kind.because(format!("no run succeeded ({}; batch {})", self.counts(batch), batch.id()));
            let error = error.hint(format!("{report} has each file's outcome."));
            return Err(warnings.iter().fold(error, |error, warning| error.and_then_say(warning)));
        }

        let patterns = batch.patterns_for_outputs(self.outputs > 0, names);
        if patterns.is_none() {
            warnings.insert(0, NO_PATTERNS.to_owned());
        }
        let mut summary =
            vec![format!("{} (batch {}). {report} has each file's result.", self.counts(batch), batch.id())];
        if patterns.as_ref().is_some_and(|patterns| !patterns.is_empty()) {
            summary.push(
                "Each file's outputs are in a folder named after it. To pass them all on, give the patterns in \
                 `outputs` as inputs."
                    .to_owned(),
            );
        }
        summary.extend(self.summaries.values().cloned());
        summary
            .extend((self.succeeded > MAX_SUMMARIES).then(|| format!("And {} more.", self.succeeded - MAX_SUMMARIES)));

        let mut metrics = Map::new();
        for (name, count) in [("succeeded", self.succeeded), ("failed", self.failed), ("left", self.left())] {
            metrics.insert(name.to_owned(), json!(count));
        }
        metrics.extend((batch.done_earlier > 0).then(|| ("done_earlier".to_owned(), json!(batch.done_earlier))));
        metrics.extend(patterns.map(|patterns| ("outputs".to_owned(), json!(patterns))));
        // A part of the outputs could be taken for all of them.
        let listed = if self.outputs <= MAX_LISTED_FILES { self.few_outputs } else { Vec::new() };
        let mut files: Vec<_> = listed.iter().map(|name| names.name(name)).collect();
        files.sort_by_cached_key(|name| name_order(name));
        files.insert(0, report);
        Ok(RunResult { summary: summary.join("\n"), warnings, metrics, files, ..RunResult::default() })
    }

    /// Such as "200 files: 198 succeeded, 2 failed".
    fn counts(&self, batch: &Batch) -> String {
        let if_any = [(self.left(), "not run"), (batch.done_earlier, "done earlier")];
        let counts = [(self.succeeded, "succeeded"), (self.failed, "failed")].into_iter();
        let counts = counts.chain(if_any.into_iter().filter(|(count, _)| *count > 0));
        let counts = text::list(counts.map(|(count, what)| format!("{count} {what}")));
        format!("{}: {counts}", text::count(self.total + batch.done_earlier, "file"))
    }

    /// The files that have no result, and how to do them.
    fn shortfalls(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(reason) = self.stopped_by.as_ref().filter(|_| self.left() > 0) {
            let (left, kind, cause) = (text::count(self.left(), "file"), reason.kind(), reason.cause());
            lines.push(format!("The batch stopped with {left} left: {kind}: {cause}."));
        }
        lines.extend(self.failures.values().map(|(_, failure)| format!("Failed on {failure}")));
        if self.failed > MAX_FAILURES {
            lines.push(format!("The report has the {} other failures.", self.failed - MAX_FAILURES));
        }
        if !lines.is_empty() {
            lines.push("The same call with `resume` runs only the files that have no result yet.".to_owned());
        }
        lines
    }
}

/// Keeps the values of the `limit` lowest rows, in whatever order the runs end.
fn keep_first<T>(kept: &mut BTreeMap<usize, T>, limit: usize, row: usize, value: impl FnOnce() -> T) {
    if kept.range(..row).count() < limit {
        kept.insert(row, value());
    }
    if kept.len() > limit {
        kept.pop_last();
    }
}
