//! The second half of the run path: wait for a slot, recheck, run, deliver, record.

use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::delivery::{self, Delivered, Receipt, Renamed, Staged};
use super::outputs::Outputs;
use super::{ConfirmedRun, PreparedRun, RunResult, Runner, harvest, invocation, repeats, slots};
use crate::environment::Lease;
use crate::error::{Error, Kind, Result};
use crate::runtime;
use crate::sandbox::{Ending, Job, Outcome, Started};
use crate::skill::manifest::Stdout;
use crate::store::log::{self, Action, Entry, HostDecision, LoggedFile, RunDetails};

/// How soon a revocation stops a script that is running.
const RECHECK_EVERY: Duration = Duration::from_millis(250);
const MAX_LOGGED_STDOUT: u64 = 1 << 20;

/// What the log keeps of a run, and the caller never sees.
#[derive(Default)]
struct Trace {
    outcome: Option<Outcome>,
    outputs: Vec<LoggedFile>,
}

impl Trace {
    fn exit_code(&self) -> Option<i32> {
        match self.outcome.as_ref()?.ending {
            Ending::Exited(code) => Some(code),
            _ => None,
        }
    }
}

impl Runner {
    /// Uses the confirmation up, and calls `on_start` when its turn has come. The run folder is deleted when this returns.
    pub fn execute(
        &self,
        confirmed: ConfirmedRun,
        cancel: &CancellationToken,
        on_start: &dyn Fn(),
    ) -> Result<RunResult> {
        let ConfirmedRun { mut run, was_asked } = confirmed;
        let mut trace = Trace::default();
        let attempt = self.attempt(&mut run, was_asked, cancel, on_start, &mut trace);
        let mut answer = attempt.map_err(|error| with_run_id(error, &run, &trace));
        if let (Err(error), Ok(result)) = (self.record(&run, trace, &answer), &mut answer) {
            result.warnings.push(format!("The run succeeded but is not in the log: {}.", error.kind()));
        }
        let PreparedRun { approved, folder, .. } = run;
        drop(folder);
        if let Some(spares) = self.spares.as_ref().filter(|_| answer.is_ok()) {
            spares.order(&approved, &self.sandbox()?);
        }
        answer
    }

    fn attempt(
        &self,
        run: &mut PreparedRun,
        was_asked: bool,
        cancel: &CancellationToken,
        on_start: &dyn Fn(),
        trace: &mut Trace,
    ) -> Result<RunResult> {
        let slot = slots::wait_for_slot(&self.home, run.id(), cancel)?;
        on_start();
        self.recheck_before_start(run, was_asked)?;
        let environment =
            runtime::environment(&self.home, run.approved.snapshot()).map(|wanted| wanted.lease()).transpose()?;
        let started = self.start(run, environment.as_ref())?;
        let mut stdout = fs_err::File::create_new(run.folder.stdout())?;
        let mut checked = Instant::now();
        let mut should_stop = || {
            let is_due = checked.elapsed() >= RECHECK_EVERY;
            if is_due {
                checked = Instant::now();
            }
            cancel.is_cancelled() || is_due && self.may_go_on(run, cancel).is_err()
        };
        let outcome = trace.outcome.insert(started.finish(&mut stdout, &mut should_stop)?);
        drop((slot, environment));
        self.may_go_on(run, cancel)?;
        let (mut result, outputs) = harvest::harvest(run, outcome)?;
        trace.outputs = self.deliver(run, &outputs, cancel, &mut result)?;
        harvest::complete_summary(run.approved.script(), &mut result);
        Ok(result)
    }

    /// With a waiting interpreter, the run moves into that one's folder.
    fn start(&self, run: &mut PreparedRun, environment: Option<&Lease>) -> Result<Started> {
        self.places.require_outside(environment.map_or(&[], |lease| &lease.paths().readable))?;
        let spare = self.spares.as_ref().zip(environment).and_then(|(spares, lease)| spares.take(&run.approved, lease));
        let Some(mut spare) = spare else {
            let mut job = invocation::stage(&run.approved, &run.folder, environment, &self.home.config()?)?;
            let (words, stdin) = invocation::stage_call(run)?;
            job.arguments.extend(words);
            return self.sandbox()?.start(&Job { stdin, ..job });
        };
        spare.folder.take_over(&run.folder)?;
        std::mem::swap(&mut run.folder, &mut spare.folder);
        let words: String = invocation::stage_call(run)?.0.iter().flat_map(|word| [word, "\0"]).collect();
        run.folder.write_for_script(runtime::ARGUMENTS_FILE, words.as_bytes())?;
        Ok(spare.started)
    }

    /// Minutes may have passed since the first check, in a question or in the queue.
    fn recheck_before_start(&self, run: &PreparedRun, was_asked: bool) -> Result<()> {
        let now = run.approved.reload(&self.home)?;
        if now.snapshot().digest() != run.approved.snapshot().digest() {
            return Err(Kind::Changed
                .because("another version was approved while the call waited")
                .hint("Call it again."));
        }
        if run.approved.needs_confirmation() != now.needs_confirmation() && !was_asked {
            return Err(Kind::NotConfirmed
                .because("the script's approval changed while the call waited")
                .hint("Call it again."));
        }
        Ok(())
    }

    /// A revocation stops a run. The approval of a newer version lets the approved one finish.
    fn may_go_on(&self, run: &PreparedRun, cancel: &CancellationToken) -> Result<()> {
        if cancel.is_cancelled() {
            return Err(super::cancelled());
        }
        match run.approved.recheck(&self.home) {
            Err(error) if error.kind() != Kind::Changed => Err(error),
            _ => Ok(()),
        }
    }

    fn deliver(
        &self,
        run: &PreparedRun,
        outputs: &Outputs,
        cancel: &CancellationToken,
        result: &mut RunResult,
    ) -> Result<Vec<LoggedFile>> {
        let folder_name = run.approved.script().name.as_str();
        let stage = || Staged::copy(outputs, &run.folder, self.places.output(), folder_name);
        let staged = (!outputs.is_empty()).then(stage).transpose()?;
        let _turn = delivery::take_turn(&self.home)?;
        let fingerprint = repeats::fingerprint(run);
        let mut first_warnings = Vec::new();
        let mut files = Vec::new();
        if let Some(staged) = staged {
            self.may_go_on(run, cancel)?;
            let entry = run.log_entry("interrupted while delivering", staged.files().to_vec());
            let receipt = Receipt { fingerprint: fingerprint.clone(), entry };
            let Delivered { files: delivered, renamed } = staged.publish(&run.folder, receipt)?;
            files.extend(
                delivered.into_iter().map(|file| LoggedFile { name: self.places.name_of_output(&file.name), ..file }),
            );
            first_warnings.extend(renamed.map(|Renamed { taken, instead }| {
                let others = if files.len() > 1 { ", and the other files moved with it" } else { "" };
                let folder = taken.split_once('/').map(|(folder, _)| self.places.name_of_output(folder));
                let (taken, instead) = (self.places.name_of_output(&taken), self.places.name_of_output(&instead));
                match folder {
                    Some(folder) => format!("The name {folder} was taken, so this run's {taken} is {instead}{others}."),
                    None => format!("The name {taken} was taken, so this run's file is {instead}{others}."),
                }
            }));
        }
        result.files = files.iter().map(|file| file.name.clone()).collect();
        first_warnings.extend(repeats::warning(&self.home, &fingerprint, self.places.output()));
        if let Err(error) = repeats::remember(&self.home, &fingerprint, run.id(), self.places.output(), &result.files) {
            first_warnings.push(format!("A repeat of this run will not be noticed: {}.", error.kind()));
        }
        result.warnings.splice(..0, first_warnings);
        Ok(files)
    }

    fn record(&self, run: &PreparedRun, trace: Trace, answer: &Result<RunResult>) -> std::io::Result<()> {
        let exit_code = trace.exit_code();
        let outcome = answer.as_ref().map_or_else(|error| error.kind().word(), |_| "ok");
        tracing::info!(run = %run.id(), script = %run.approved.id(), outcome);
        let entry = run.log_entry(outcome, trace.outputs);
        let was_delivered = answer.is_ok() && run.approved.script().stdout() == Stdout::File;
        let printed = (!was_delivered).then(|| harvest::printed(&run.folder.stdout(), MAX_LOGGED_STDOUT).ok());
        let (mut stdout, left_out) = printed.flatten().unwrap_or_default();
        if left_out > 0 {
            stdout.extend(format!("\n[{left_out} bytes left out]\n").bytes());
        }
        let (duration, stderr, hosts) =
            trace.outcome.map(|outcome| (outcome.duration, outcome.stderr, outcome.hosts)).unwrap_or_default();
        let details = RunDetails {
            entry,
            parameters: run.arguments.parameters().clone(),
            answer: answer.as_ref().map_or_else(Error::for_model, |result| serde_json::json!(result).to_string()),
            exit_code,
            hosts: hosts
                .into_iter()
                .map(|((target, verdict), times)| HostDecision { target, verdict, times })
                .collect(),
            milliseconds: duration.as_millis().try_into().unwrap_or(u64::MAX),
            stdout: String::from_utf8_lossy(&stdout).into_owned(),
            stderr: String::from_utf8_lossy(&stderr).into_owned(),
        };
        log::record_run(&self.home, run.id(), &details)
    }
}

impl PreparedRun {
    fn log_entry(&self, outcome: &str, outputs: Vec<LoggedFile>) -> Entry {
        let snapshot = self.approved.snapshot();
        let inputs = self.inputs.named.iter().map(|input| input.file.clone()).collect();
        Entry {
            scripts: vec![self.approved.script().name.clone()],
            note: self.approved.is_trial().then(|| "an author's trial".to_owned()),
            run: Some(log::Run { id: self.id().clone(), outcome: outcome.to_owned(), inputs, outputs }),
            ..Entry::now(Action::Run, snapshot.name(), Some(snapshot.digest()))
        }
    }
}

fn with_run_id(error: Error, run: &PreparedRun, trace: &Trace) -> Error {
    let id = run.id();
    let error = match trace.exit_code() {
        Some(code) if code != 0 => error.detail(format!("exit code {code}, run {id}")),
        _ => error.detail(format!("run {id}")),
    };
    if error.next_step().is_some() {
        return error;
    }
    error.hint(format!("Nothing was delivered. A person can read the script's output with `skillgate log {id}`."))
}
