//! Interpreters that wait, already sandboxed, for the next call of a script that has just run.
//!
//! Invariant: each has a run folder of its own and serves one call. Until then it has no input, and it never has a
//! network or a state. It is used only for a call that was admitted from the bytes on disk, and only if it holds those bytes.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use super::invocation;
use super::run_folder::RunFolder;
use crate::approval::{Approvals, ApprovedScript};
use crate::environment::Lease;
use crate::error::Result;
use crate::runtime;
use crate::sandbox::{Job, Sandbox, Started};
use crate::store::log::RunId;
use crate::store::{Home, folder};

const MAX_WAITING: usize = 3;
const LIFETIME: Duration = Duration::from_mins(5);
const CHECK_EVERY: Duration = Duration::from_secs(1);
/// About a thousand times what it takes to check a file and a megabyte.
const PAUSE_PER_FILE: Duration = Duration::from_millis(10);
const PAUSE_PER_MEGABYTE: Duration = Duration::from_secs(1);
/// A waiting interpreter's skill is kept in memory, and compared at every check.
const MAX_SKILL_BYTES: u64 = 8 << 20;

/// The fields drop in this order, so the interpreter is dead before its folder goes.
pub struct WaitingInterpreter {
    pub started: Started,
    pub folder: RunFolder,
    approved: ApprovedScript,
    links: Vec<folder::Link>,
    environment_built_at: SystemTime,
    since: Instant,
}

/// Oldest first, and `None` once the server is ending.
type Waiting = Mutex<Option<Vec<WaitingInterpreter>>>;
type StartRequest = (ApprovedScript, Arc<Sandbox>);

/// The waiting interpreters of one server, and the thread that starts and ends them.
pub struct InterpreterPool {
    waiting: Arc<Waiting>,
    requests: Sender<StartRequest>,
}

impl InterpreterPool {
    pub fn new(home: &Home) -> Self {
        let waiting = Arc::new(Mutex::new(Some(Vec::new())));
        let (requests, inbox) = channel();
        let (home, shared) = (home.clone(), waiting.clone());
        std::thread::spawn(move || serve_requests(&home, &shared, &inbox));
        Self { waiting, requests }
    }

    /// Starts one in the background, if this kind of script can have one.
    pub fn start_for(&self, approved: &ApprovedScript, sandbox: &Arc<Sandbox>) {
        let (script, files) = (approved.script(), approved.snapshot().files());
        let reads_stdin = script.command_line.as_ref().is_some_and(|line| line.stdin.is_some());
        let is_small = files.size() <= MAX_SKILL_BYTES;
        if Sandbox::CAN_HOLD && script.network.is_denied() && !script.state && !reads_stdin && is_small {
            let _ = self.requests.send((approved.clone(), sandbox.clone()));
        }
    }

    pub fn take(&self, approved: &ApprovedScript, environment: &Lease) -> Option<WaitingInterpreter> {
        let mut one = self.waiting.lock().as_mut()?.extract_if(.., |one| one.approved.id() == approved.id()).next()?;
        let is_current = one.environment_built_at == environment.built_at()
            && folder::holds_with_links(&one.folder.skill(), approved.snapshot().files(), &one.links);
        (is_current && one.started.is_waiting()).then_some(one)
    }

    /// Ends the interpreters, and starts no more.
    pub fn close(&self) {
        self.waiting.lock().take();
    }
}

fn serve_requests(home: &Home, waiting: &Waiting, inbox: &Receiver<StartRequest>) {
    let mut next_check = Instant::now();
    loop {
        let is_empty = waiting.lock().as_ref().is_none_or(Vec::is_empty);
        let timeout = if is_empty { LIFETIME } else { next_check.saturating_duration_since(Instant::now()) };
        match inbox.recv_timeout(timeout) {
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                end_stale_ones(home, waiting);
                next_check = Instant::now() + pause_between_checks(waiting);
            }
            Ok((approved, sandbox)) => {
                // Held throughout, so that a call that comes meanwhile waits for this one rather than starting its own.
                let Some(all) = &mut *waiting.lock() else { return };
                if all.iter().all(|one| one.approved.id() != approved.id()) {
                    all.drain(..all.len().saturating_sub(MAX_WAITING - 1));
                    // Without one the next call starts afresh, and reports whatever went wrong here.
                    if let Ok(Some(one)) = start(home, approved, &sandbox) {
                        all.push(one);
                    }
                }
                if is_empty {
                    next_check = Instant::now() + CHECK_EVERY;
                }
            }
        }
    }
}

/// A large skill is checked less often, so that an idle server stays idle. Each call checks it anyway.
///
/// The pause follows from the sizes. Timing a check would stretch it to minutes whenever the machine was briefly busy.
fn pause_between_checks(waiting: &Waiting) -> Duration {
    let pause_for = |one: &WaitingInterpreter| {
        let files = one.approved.snapshot().files();
        let (count, megabytes) = (u32::try_from(files.iter().count()), u32::try_from(files.size() >> 20));
        PAUSE_PER_FILE * count.unwrap_or(u32::MAX) + PAUSE_PER_MEGABYTE * megabytes.unwrap_or(u32::MAX)
    };
    waiting.lock().iter().flatten().map(pause_for).sum::<Duration>().clamp(CHECK_EVERY, LIFETIME)
}

fn start(home: &Home, approved: ApprovedScript, sandbox: &Sandbox) -> Result<Option<WaitingInterpreter>> {
    let script = approved.script();
    let Some(variables) = runtime::of(script.language).variables_for_waiting(script) else { return Ok(None) };
    Approvals::of(home, approved.snapshot())?.admit(&script.name)?;
    let Some(environment) = runtime::environment_for(home, approved.snapshot(), script) else { return Ok(None) };
    // The lease ends with this function, so that a waiting interpreter never keeps an environment from being rebuilt.
    let environment = environment.lease()?;
    let folder = RunFolder::create(home, RunId::random())?;
    let mut job =
        Job { is_held: true, ..invocation::stage(home, &approved, &folder, Some(&environment), &home.config()?)? };
    job.variables.extend(variables);
    let links = folder::links_in(&folder.skill())?;
    let (started, environment_built_at) = (sandbox.start(&job)?, environment.built_at());
    Ok(Some(WaitingInterpreter { started, folder, approved, links, environment_built_at, since: Instant::now() }))
}

/// The skills are read without holding the pool, which a call may want.
fn end_stale_ones(home: &Home, waiting: &Waiting) {
    let held: Vec<_> = waiting.lock().iter().flatten().map(|one| (one.since, one.approved.clone())).collect();
    for (since, approved) in held {
        let is_stale = since.elapsed() >= LIFETIME || approved.require_still_installed(home).is_err();
        if is_stale && let Some(all) = &mut *waiting.lock() {
            all.retain(|one| one.since != since);
        }
    }
}
