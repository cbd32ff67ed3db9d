//! Fixes a batch before anyone is asked: which files, with which bytes, for which script and arguments.

use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

use super::earlier::Done;
use super::folder_names;
use crate::approval::ApprovedScript;
use crate::error::{Error, Kind, Result};
use crate::mask::Masked;
use crate::run::confirm::Consent;
use crate::run::inputs::{self, Input, Sources};
use crate::run::prepare::Call;
use crate::run::question::{ManyFiles, Question};
use crate::run::runner::Runner;
use crate::skill::Digest;
use crate::skill::manifest::{Arguments, INPUTS, Inputs, Script};
use crate::store::log::{Attribution, LoggedFile, RunId, Via};
use crate::text;

const MAX_FILES: usize = 10_000;

/// Which files a batch is for.
#[derive(Clone)]
pub struct Each {
    pub pattern: String,
    /// Leave out the files that an earlier batch of the same job has done.
    pub resume: bool,
}

/// What all the runs of a batch share.
pub(super) struct Terms {
    pub id: RunId,
    pub via: Via,
    /// Set when the batch is confirmed.
    pub attribution: Attribution,
    pub approved: ApprovedScript,
    /// With the first file in the place of each.
    pub arguments: Arguments,
    pub open: OpenArgument,
    /// The inputs that every run gets.
    pub others: Vec<Input>,
    /// The same for batches with the same code, parameters and other inputs.
    pub job: Digest,
}

pub(super) struct MatchedFile {
    /// As `list_files` gives it.
    pub shown: String,
    pub name: String,
    /// Its digest and size, or why it cannot be used.
    pub hashed: Result<(Digest, u64)>,
    /// For its outputs.
    pub folder: Masked,
    pub done_earlier: Option<Done>,
}

impl MatchedFile {
    pub fn for_the_log(&self) -> Option<LoggedFile> {
        let (sha256, bytes) = self.hashed.clone().ok()?;
        let as_written = Some(self.shown.clone()).filter(|shown| *shown != self.name);
        Some(LoggedFile { name: self.name.clone(), as_written, sha256, bytes })
    }
}

pub struct PreparedBatch {
    pub(super) terms: Terms,
    pub(super) pattern: String,
    pub(super) files: Vec<MatchedFile>,
    pub(super) warnings: Vec<String>,
}

/// Proof that each file of this batch may have one run.
pub struct ConfirmedBatch {
    pub(super) batch: PreparedBatch,
    pub(super) consent: Consent,
}

impl PreparedBatch {
    fn to_run(&self) -> impl Iterator<Item = &MatchedFile> {
        self.files.iter().filter(|file| file.done_earlier.is_none())
    }

    /// Whether earlier batches have done all of it.
    pub fn has_nothing_to_run(&self) -> bool {
        self.to_run().next().is_none()
    }

    pub fn approved(&self) -> &ApprovedScript {
        &self.terms.approved
    }

    pub fn needs_confirmation(&self) -> bool {
        let Terms { approved, others, .. } = &self.terms;
        !self.has_nothing_to_run()
            && (approved.needs_confirmation() || others.iter().any(|input| input.draft.is_some()))
    }

    pub fn confirm(mut self, consent: Consent, attribution: Attribution) -> Result<ConfirmedBatch> {
        consent.require(self.needs_confirmation(), &self.terms.approved)?;
        self.terms.attribution = attribution;
        Ok(ConfirmedBatch { batch: self, consent })
    }
}

impl Runner {
    pub fn prepare_batch(&self, call: Call, each: Each, cancel: &CancellationToken) -> Result<PreparedBatch> {
        let Call { id, via, approved, mut arguments } = call;
        let script = approved.script();
        let open = OpenArgument::of(script, &arguments)?;
        let matches = self.matches(&each.pattern, &open.rule, via, MAX_FILES)?;
        open.fill(&mut arguments, &matches.files[0].shown);
        let (arguments, _) = self.check_call(&approved, arguments, Some(via))?;
        // Even a script without outputs has a report.
        self.folders.destination().check()?;

        let sources = Sources { folders: &self.folders, drafts: &self.drafts, via, is_for_a_batch: true };
        let others = inputs::hash_all_but(&open.name, script, &arguments, &sources)?;
        let mut parameters = arguments.values();
        parameters.shift_remove(&open.name);
        let digests: Vec<_> = others.iter().map(|input| &input.file.sha256).collect();
        let job = json!([approved.snapshot().digest(), script.name, parameters, digests, self.folders.output()]);
        let job = Digest::of(job.to_string().as_bytes());

        let mut earlier =
            if each.resume { self.earlier_successes(&job, &approved, &matches.files)? } else { [].into() };
        let (folders, mut files, mut changed) = (folder_names::for_each_of(&matches.files), Vec::new(), 0);
        for (file, folder) in matches.files.into_iter().zip(folders) {
            if cancel.is_cancelled() {
                return Err(Error::cancelled());
            }
            let hashed = inputs::hash_file(&sources, &file.shown, &file.name, &open.rule);
            let successes = earlier.remove(&file.path).unwrap_or_default();
            // A file that cannot be hashed may have changed, so it is not done. Its run says why it cannot be used.
            let is_current = |done: &Done| hashed.as_ref().is_ok_and(|(now, _)| *now == done.sha256);
            let has_changed = hashed.is_ok() && successes.last().is_some_and(|newest| !is_current(newest));
            let done_earlier = successes.into_iter().rfind(|done| is_current(done) && self.has_its_outputs(done));
            changed += usize::from(has_changed && done_earlier.is_none());
            files.push(MatchedFile { shown: file.shown, name: file.name, hashed, folder, done_earlier });
        }
        let mut warnings: Vec<_> = matches.warnings.into_iter().chain(arguments.warnings()).collect();
        if changed > 0 {
            warnings.push(format!(
                "{} changed after an earlier batch and ran again. That batch's folder still has the outdated results.",
                text::count(changed, "file")
            ));
        }
        let terms = Terms { id, via, attribution: Attribution::default(), approved, arguments, open, others, job };
        Ok(PreparedBatch { terms, pattern: each.pattern, files, warnings })
    }

    pub fn question_about(&self, batch: &PreparedBatch) -> Question {
        let Terms { approved, arguments, open, others, .. } = &batch.terms;
        let files = ManyFiles {
            argument: &open.name,
            pattern: &batch.pattern,
            names: batch.to_run().map(|file| file.shown.as_str()).collect(),
            bytes: batch.to_run().flat_map(|file| &file.hashed).map(|(_, bytes)| bytes).sum(),
        };
        Question::about_run(approved, arguments, others, Some(&files), self.folders.output())
    }
}

/// The argument that gets each file in turn.
pub(super) struct OpenArgument {
    pub name: String,
    rule: Inputs,
    is_list: bool,
}

impl OpenArgument {
    /// `inputs`, else the one file parameter that the call leaves out, else the one of those that it must give.
    fn of(script: &Script, given: &Map<String, Value>) -> Result<Self> {
        let is_left_out =
            |name: &str| given.get(name).is_none_or(|value| value.is_null() || *value == json!([]) || value == "");
        let mut open: Vec<_> =
            script.arguments_with_files().filter(|(name, rule)| is_left_out(name) && rule.min <= 1).collect();
        let names = text::list(open.iter().map(|(name, _)| name));
        if open.first().is_some_and(|(name, _)| *name == INPUTS) {
            open.truncate(1);
        } else if open.len() > 1 {
            open.retain(|(name, _)| script.parameters.must_be_given(name));
        }
        match &open[..] {
            [(name, rule)] => {
                let is_list = script.parameters.properties.get(*name).is_none_or(|one| one.items.is_some());
                Ok(Self { name: (*name).to_owned(), rule: rule.clone(), is_list })
            }
            _ if names.is_empty() => Err(Kind::BadInput
                .because(format!("{} has no open argument that takes a single file", script.name))
                .hint("Leave out the argument that is to get each file. If there is none, call the script by itself.")),
            _ => Err(Kind::BadInput
                .because(format!("each file could go to any of {names}"))
                .hint("Give all of them but the one that is to get each file.")),
        }
    }

    pub fn fill(&self, arguments: &mut Map<String, Value>, file: &str) {
        arguments.insert(self.name.clone(), if self.is_list { json!([file]) } else { json!(file) });
    }
}
