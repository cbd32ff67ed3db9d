//! Interpreters that wait, already sandboxed, for the next call of a script.
//!
//! A run borrows one together with its folder. If the run was a fork of it, the interpreter comes back afterwards.

mod interpreter;
mod inventory;

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use interpreter::LIFETIME;
pub use interpreter::WaitingInterpreter;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use crate::approval::ApprovedScript;
use crate::environment::Lease;
use crate::sandbox::{Phase, Sandbox};
use crate::skill::ScriptId;
use crate::store::Home;

/// How many scripts can have interpreters waiting at one time.
pub const MAX_WAITING_SCRIPTS: usize = 6;
/// For one script. It gets several only while its calls overlap, or come faster than one interpreter starts.
const MAX_FOR_A_SCRIPT: usize = 16;
/// Of an interpreter whose script has a newer one waiting.
const LIFETIME_OF_A_SPARE: Duration = Duration::from_secs(10);
const CHECK_EVERY: Duration = Duration::from_secs(1);
/// About a thousand times what it takes to check a file and a megabyte.
const PAUSE_PER_FILE: Duration = Duration::from_millis(10);
const PAUSE_PER_MEGABYTE: Duration = Duration::from_secs(1);
/// A waiting interpreter's skill is kept in memory, and compared at every check.
const MAX_SKILL_BYTES: u64 = 8 << 20;

/// Those that no run has borrowed: the longest idle first, and `None` once the server is ending.
type Waiting = Mutex<Option<Vec<WaitingInterpreter>>>;

/// Asks that this many interpreters wait for a script.
struct Request {
    approved: ApprovedScript,
    sandbox: Arc<Sandbox>,
    count: usize,
}

/// The waiting interpreters of one server, and the thread that starts and ends them.
pub struct InterpreterPool {
    waiting: Arc<Waiting>,
    requests: Sender<Request>,
}

impl InterpreterPool {
    pub fn new(home: &Home) -> Self {
        let waiting = Arc::new(Mutex::new(Some(Vec::new())));
        let (requests, inbox) = channel();
        let (home, shared) = (home.clone(), waiting.clone());
        std::thread::spawn(move || serve_requests(&home, &shared, &inbox));
        Self { waiting, requests }
    }

    /// Starts one in the background, if none waits and this kind of script can have one.
    pub fn start_for(&self, approved: &ApprovedScript, sandbox: &Arc<Sandbox>) {
        let (script, files) = (approved.script(), approved.snapshot().files());
        let reads_stdin = script.command_line.as_ref().is_some_and(|line| line.stdin.is_some());
        let is_small = files.size() <= MAX_SKILL_BYTES;
        if Sandbox::CAN_HOLD && script.network.is_denied() && !script.state && !reads_stdin && is_small {
            self.request(approved, sandbox, 1);
        }
    }

    fn request(&self, approved: &ApprovedScript, sandbox: &Arc<Sandbox>, count: usize) {
        let _ = self.requests.send(Request { approved: approved.clone(), sandbox: sandbox.clone(), count });
    }

    /// Waits for one that is still starting, since a new start would take longer.
    pub fn borrow(
        &self,
        approved: &ApprovedScript,
        environment: &Lease,
        sandbox: &Arc<Sandbox>,
        should_stop: &mut dyn FnMut() -> bool,
    ) -> Option<Arc<Loan>> {
        let mut one = take(self.waiting.lock().as_mut()?, &approved.id())?;
        let had_to_wait = one.started.look() == Some(Phase::Preparing);
        if !one.wait_until_ready_for(approved, environment, should_stop) {
            return None;
        }
        if !one.is_forked() {
            // This one will not come back. If calls come faster than one starts, two start side by side.
            self.request(approved, sandbox, if had_to_wait { 2 } else { 1 });
        }
        Some(Arc::new(Loan { interpreter: Mutex::new(Some(one)), pool: Arc::downgrade(&self.waiting) }))
    }

    /// Ends the interpreters, and starts no more.
    pub fn close(&self) {
        self.waiting.lock().take();
    }
}

/// An interpreter that a run has borrowed. Dropping it clears the run away.
pub struct Loan {
    interpreter: Mutex<Option<WaitingInterpreter>>,
    pool: Weak<Waiting>,
}

impl Loan {
    pub fn interpreter(&self) -> MappedMutexGuard<'_, WaitingInterpreter> {
        MutexGuard::map(self.interpreter.lock(), |one| one.as_mut().expect("only the drop takes it"))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let (Some(mut one), Some(pool)) = (self.interpreter.get_mut().take(), self.pool.upgrade())
            && one.prepare_next_run()
            && let Some(all) = &mut *pool.lock()
        {
            add(all, one);
        }
    }
}

/// Prefers the one that came back last, so that the spares fall idle. Else the one that has been starting longest.
fn take(all: &mut Vec<WaitingInterpreter>, script: &ScriptId) -> Option<WaitingInterpreter> {
    let is_for_it = |one: &WaitingInterpreter| one.approved.id() == *script;
    let came_back = all.iter().rposition(|one| is_for_it(one) && one.has_run());
    Some(all.remove(came_back.or_else(|| all.iter().position(is_for_it))?))
}

fn count_for(all: &[WaitingInterpreter], script: &ScriptId) -> usize {
    all.iter().filter(|one| one.approved.id() == *script).count()
}

/// Makes room by ending those of the script that was used longest ago, and those of an earlier version.
fn add(all: &mut Vec<WaitingInterpreter>, new: WaitingInterpreter) {
    let (script, digest) = (new.approved.id(), new.approved.snapshot().digest());
    all.retain(|one| one.approved.id() != script || one.approved.snapshot().digest() == digest);
    if count_for(all, &script) < MAX_FOR_A_SCRIPT {
        all.push(new);
    }
    let latest: Vec<_> = newest_of_each_script(all).take(MAX_WAITING_SCRIPTS).map(|one| one.approved.id()).collect();
    all.retain(|one| latest.contains(&one.approved.id()));
}

/// The script that was used last comes first.
fn newest_of_each_script(all: &[WaitingInterpreter]) -> impl Iterator<Item = &WaitingInterpreter> {
    let is_newest = |(index, one): &(usize, &WaitingInterpreter)| count_for(&all[index + 1..], &one.approved.id()) == 0;
    all.iter().enumerate().rev().filter(is_newest).map(|(_, one)| one)
}

fn serve_requests(home: &Home, waiting: &Waiting, inbox: &Receiver<Request>) {
    let mut next_check = None::<Instant>;
    loop {
        let timeout = next_check.map_or(LIFETIME, |due| due.saturating_duration_since(Instant::now()));
        match inbox.recv_timeout(timeout) {
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                end_stale_ones(home, waiting);
                next_check = Some(Instant::now() + pause_between_checks(waiting));
            }
            Ok(Request { approved, sandbox, count }) => {
                // Held throughout, so that a call that comes meanwhile waits for these rather than starting its own.
                let Some(all) = &mut *waiting.lock() else { return };
                for _ in count_for(all, &approved.id())..count {
                    // Without one the next call starts afresh, and reports whatever went wrong here.
                    if let Ok(Some(one)) = WaitingInterpreter::start(home, approved.clone(), &sandbox) {
                        add(all, one);
                    }
                }
                next_check.get_or_insert_with(|| Instant::now() + CHECK_EVERY);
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
    let waiting = waiting.lock();
    let pause: Duration = newest_of_each_script(waiting.as_deref().unwrap_or_default()).map(pause_for).sum();
    pause.clamp(CHECK_EVERY, LIFETIME)
}

/// The skills are read without holding the pool, which a call may want.
fn end_stale_ones(home: &Home, waiting: &Waiting) {
    let newest: Vec<_> = newest_of_each_script(waiting.lock().as_deref().unwrap_or_default())
        .map(|one| (one.idle_since, one.approved.clone()))
        .collect();
    for (idle_since, approved) in newest {
        let is_stale = idle_since.elapsed() >= LIFETIME || approved.require_still_installed(home).is_err();
        let must_end = |one: &WaitingInterpreter| {
            let is_idle_spare = one.idle_since < idle_since && one.idle_since.elapsed() >= LIFETIME_OF_A_SPARE;
            one.approved.id() == approved.id() && (is_idle_spare || is_stale && one.idle_since <= idle_since)
        };
        if let Some(all) = &mut *waiting.lock() {
            all.retain(|one| !must_end(one));
        }
    }
}
