//! Sums up the runs of a batch in one result, which is as short for a thousand files as for twenty.
//!
//! Invariant: it quotes only what the runs' own masked results say, and counts whatever it leaves out.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Map, json};

use crate::error::{Error, Kind, Result};
use crate::mask::Placeholders;
use crate::run::{Batch, ShownNames};
use crate::session::call::Progress;
use crate::session::view::RunResult;
use crate::text;

const MAX_FAILURES: usize = 5;
const MAX_SUMMARIES: usize = 5;
const MAX_KINDS_OF_WARNING: usize = 12;
const MAX_LISTED_FILES: usize = 20;
const MAX_QUOTE: usize = 400;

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

/// Warnings that differ only in their numbers, names and masked values.
struct SimilarWarnings {
    first: String,
    times: usize,
    files: usize,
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
    warnings: IndexMap<String, SimilarWarnings>,
    other_warnings: usize,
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
                self.add_warnings(ended, &result.warnings);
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

    fn add_warnings(&mut self, ended: &Ended, warnings: &[String]) {
        let mut of_this_file = HashSet::new();
        for warning in warnings {
            let kind = plain_words(warning);
            if self.warnings.len() >= MAX_KINDS_OF_WARNING && !self.warnings.contains_key(&kind) {
                self.other_warnings += 1;
                continue;
            }
            let first = || SimilarWarnings { first: ended.quote(warning), times: 0, files: 0 };
            let similar = self.warnings.entry(kind.clone()).or_insert_with(first);
            similar.times += 1;
            similar.files += usize::from(of_this_file.insert(kind));
        }
    }

    /// A batch in which no run succeeded is a failure. `report_error` says why the report is not finished.
    pub fn into_answer(self, batch: &Batch, report_error: Option<&io::Error>, names: &ShownNames) -> Result<RunResult> {
        let report = names.name(&batch.report_name());
        let mut warnings = self.shortfalls();
        warnings.extend(report_error.map(|error| {
            format!("The report could not be finished ({}). `skillgate log` has each run's details.", error.kind())
        }));
        warnings.extend(batch.warnings.iter().cloned());
        warnings.extend(self.grouped_warnings());
        if let Some(kind) = self.fault().filter(|_| self.succeeded == 0) {
            let error = kind.because(format!("no run succeeded ({}; batch {})", self.counts(batch), batch.id()));
            let error = error.hint(format!("{report} has each file's outcome."));
            return Err(warnings.iter().fold(error, |error, warning| error.and_then_say(warning)));
        }

        let folders = batch.earlier_folders.iter().chain((self.outputs > 0).then_some(&batch.folder));
        let patterns: Vec<_> = folders.map(|folder| format!("{}/*/**", names.name(folder))).collect();
        let mut summary =
            vec![format!("{} (batch {}). {report} has each file's result.", self.counts(batch), batch.id())];
        if !patterns.is_empty() {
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
        metrics.insert("outputs".to_owned(), json!(patterns));
        // A part of the outputs could be taken for all of them.
        let mut listed = if self.outputs <= MAX_LISTED_FILES { self.few_outputs } else { Vec::new() };
        listed.sort();
        let files = [report].into_iter().chain(listed.iter().map(|name| names.name(name))).collect();
        Ok(RunResult { summary: summary.join("\n"), warnings, metrics, files, pending: None })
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

    fn grouped_warnings(&self) -> impl Iterator<Item = String> {
        let in_words = |SimilarWarnings { first, times, files }: &SimilarWarnings| match times {
            1 => first.clone(),
            _ => format!("{times} warnings in {} are like this one of {first}", text::count(*files, "file")),
        };
        let others = text::count(self.other_warnings, "other warning");
        let others = (self.other_warnings > 0).then(|| format!("The report has {others}."));
        self.warnings.values().map(in_words).chain(others)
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

/// A warning without its numbers, placeholders and names of files.
fn plain_words(warning: &str) -> String {
    let words = warning.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ':', ';']));
    words.filter(|word| word.chars().all(char::is_alphabetic)).collect::<Vec<_>>().join(" ")
}
