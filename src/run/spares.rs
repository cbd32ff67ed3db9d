//! Interpreters that wait, already sandboxed, for the next call of a script that has just run.
//!
//! Invariant: each has a run folder of its own and serves one call. Until then it has no input, and it never has a
//! network. It is used only for a call that was admitted from the bytes on disk, and only if it holds those bytes.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use super::invocation;
use super::run_folder::RunFolder;
use crate::approval::ApprovedScript;
use crate::environment::Lease;
use crate::error::Result;
use crate::runtime;
use crate::sandbox::{Job, Sandbox, Started};
use crate::store::log::RunId;
use crate::store::{Home, folder};

const MAX_SPARES: usize = 3;
const LIFETIME: Duration = Duration::from_mins(5);
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// A spare's skill is kept in memory, and hashed at every look.
const MAX_SKILL_BYTES: usize = 8 << 20;

/// The fields drop in this order: the interpreter is dead before its folder goes.
pub struct Spare {
    pub started: Started,
    pub folder: RunFolder,
    approved: ApprovedScript,
    environment_built_at: SystemTime,
    since: Instant,
}

/// Oldest first, and `None` once they are dismissed.
type Pool = Mutex<Option<Vec<Spare>>>;

pub struct Spares {
    pool: Arc<Pool>,
    orders: Sender<(ApprovedScript, Arc<Sandbox>)>,
}

impl Spares {
    pub fn new(home: &Home) -> Self {
        let (pool, (orders, inbox)) = (Arc::new(Mutex::new(Some(Vec::new()))), channel());
        let (home, tended) = (home.clone(), pool.clone());
        std::thread::spawn(move || tend(&home, &tended, &inbox));
        Self { pool, orders }
    }

    /// Starts one in the background, if this kind of script can have one.
    pub fn order(&self, approved: &ApprovedScript, sandbox: &Arc<Sandbox>) {
        let (script, files) = (approved.script(), approved.snapshot().files());
        let is_fed = script.command_line.as_ref().is_some_and(|line| line.stdin.is_some());
        let is_small = files.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() <= MAX_SKILL_BYTES;
        if Sandbox::CAN_HOLD && script.network.is_denied() && !is_fed && is_small {
            let _ = self.orders.send((approved.clone(), sandbox.clone()));
        }
    }

    pub fn take(&self, approved: &ApprovedScript, environment: &Lease) -> Option<Spare> {
        let mut spare =
            self.pool.lock().as_mut()?.extract_if(.., |spare| spare.approved.id() == approved.id()).next()?;
        let is_current = spare.environment_built_at == environment.built_at()
            && folder::read(&spare.folder.skill(), |_| false)
                .is_ok_and(|staged| staged == *approved.snapshot().files());
        (is_current && spare.started.is_waiting()).then_some(spare)
    }

    pub fn dismiss(&self) {
        self.pool.lock().take();
    }
}

fn tend(home: &Home, pool: &Pool, inbox: &Receiver<(ApprovedScript, Arc<Sandbox>)>) {
    let mut next_look = Instant::now();
    loop {
        let is_empty = pool.lock().as_ref().is_none_or(Vec::is_empty);
        let patience = if is_empty { LIFETIME } else { next_look.saturating_duration_since(Instant::now()) };
        match inbox.recv_timeout(patience) {
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                drop_stale(home, pool);
                next_look = Instant::now() + LOOK_EVERY;
            }
            Ok((approved, sandbox)) => {
                // Held throughout, so that a call that comes meanwhile waits for this one rather than starting its own.
                let Some(spares) = &mut *pool.lock() else { return };
                if spares.iter().all(|spare| spare.approved.id() != approved.id()) {
                    spares.drain(..spares.len().saturating_sub(MAX_SPARES - 1));
                    // Without one the next call starts afresh, and reports whatever went wrong here.
                    spares.extend(start(home, approved, &sandbox).ok().flatten());
                }
                if is_empty {
                    next_look = Instant::now() + LOOK_EVERY;
                }
            }
        }
    }
}

fn start(home: &Home, approved: ApprovedScript, sandbox: &Sandbox) -> Result<Option<Spare>> {
    let script = approved.script();
    let Some(variables) = runtime::of(script.language).variables_for_waiting(script) else { return Ok(None) };
    approved.recheck(home)?;
    let Some(environment) = runtime::environment(home, approved.snapshot()) else { return Ok(None) };
    // The lease ends here, so that a spare never keeps an environment from being rebuilt.
    let (environment, folder) = (environment.lease()?, RunFolder::create(home, RunId::random())?);
    let mut job = Job { is_held: true, ..invocation::stage(&approved, &folder, Some(&environment), &home.config()?)? };
    job.variables.extend(variables);
    let (started, environment_built_at) = (sandbox.start(&job)?, environment.built_at());
    Ok(Some(Spare { started, folder, approved, environment_built_at, since: Instant::now() }))
}

/// The skills are read without holding the pool, which a call may want.
fn drop_stale(home: &Home, pool: &Pool) {
    let held: Vec<_> = pool.lock().iter().flatten().map(|spare| (spare.since, spare.approved.clone())).collect();
    for (since, approved) in held {
        let is_same = |now: ApprovedScript| now.snapshot().digest() == approved.snapshot().digest();
        if since.elapsed() >= LIFETIME || !approved.reload(home).is_ok_and(is_same) {
            pool.lock().iter_mut().for_each(|spares| spares.retain(|spare| spare.since != since));
        }
    }
}
