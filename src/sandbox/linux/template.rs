//! A held program that forks a process for each run, and so is the template of them all.
//!
//! Invariant: it never runs while a run's files or processes exist, and shares no memory or open file with a run beyond
//! the standard streams. The kernel is asked about each of these, since the program holds a skill's packages. Where one
//! does not hold, the sandbox ends with the run.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::messages::Order;
use super::processes::{folder_of, members_of};
use super::usage::{Usage, children};

/// The three standard streams, and the socket to the supervisor.
const DESCRIPTORS: usize = 4;
const TIME_TO_STOP: Duration = Duration::from_secs(1);
const LOOK_AGAIN_AFTER: Duration = Duration::from_micros(20);

/// A template that is stopped.
pub struct Template {
    pub process: Pid,
    shared_memory: Option<SharedMemory>,
}

impl Template {
    /// Stops the program, and also returns the fork that it has left. `None` if that is not the only other process, or
    /// if the program has threads, which the fork lacks.
    pub fn stop(program: Pid, order: &Order) -> Option<(Self, Pid)> {
        kill_process(program, Signal::STOP).ok()?;
        let began = Instant::now();
        // A process can put off its stop, so this must not wait for ever.
        let (_, status) = loop {
            match waitpid(Some(program), WaitOptions::UNTRACED | WaitOptions::NOHANG).ok()? {
                Some(change) => break change,
                None if began.elapsed() > TIME_TO_STOP => return None,
                None => std::thread::sleep(LOOK_AGAIN_AFTER),
            }
        };
        let template = Self { process: program, shared_memory: SharedMemory::of(order) };
        let has_one_thread = Usage::of(&folder_of(program)).is_some_and(|usage| usage.threads == 1);
        match template.others(order)[..] {
            [fork] if status.stopped() && has_one_thread => Some((template, fork)),
            _ => None,
        }
    }

    /// Whether one run could leave anything in the template for the next. What cannot be read counts as a yes.
    pub fn shares_with_its_forks(&self) -> bool {
        let folder = folder_of(self.process);
        let has_private_memory = std::fs::read(folder.join("maps"))
            .is_ok_and(|maps| !String::from_utf8_lossy(&maps).lines().any(is_shared_and_changeable));
        !has_private_memory || children(&folder.join("fd")).count() != DESCRIPTORS
    }

    /// Whether the run that has ended left neither a process nor shared memory.
    ///
    /// A process cannot slip past this by forking. Its oldest ancestor is the supervisor's child, and stays listed
    /// until the supervisor collects it.
    pub fn is_left_alone(&self, order: &Order) -> bool {
        self.others(order).is_empty() && SharedMemory::of(order) == self.shared_memory
    }

    pub fn resume(self) {
        let _ = kill_process(self.process, Signal::CONT);
    }

    pub fn kill(self) {
        let _ = kill_process(self.process, Signal::KILL);
    }

    fn others(&self, order: &Order) -> Vec<Pid> {
        members_of(self.process, order.tier).filter(|member| *member != self.process).collect()
    }
}

/// For a line of `maps`. A read-only mapping of a system file, as glibc has one, is shared but holds nothing of a run.
fn is_shared_and_changeable(line: &str) -> bool {
    let Some(rights) = line.split_whitespace().nth(1) else { return true };
    rights.ends_with('s') && (rights.contains('w') || line.ends_with("(deleted)"))
}

/// Enough about the sandbox's /dev/shm to notice that a run has used it.
#[derive(PartialEq, Eq)]
struct SharedMemory {
    free_inodes: u64,
    changed: (i64, i64),
    mode: u32,
}

impl SharedMemory {
    fn of(order: &Order) -> Option<Self> {
        let folder = order.tier.namespaces.then_some(Path::new("/dev/shm"))?;
        let (space, facts) = (rustix::fs::statvfs(folder).ok()?, folder.metadata().ok()?);
        Some(Self { free_inodes: space.f_ffree, changed: (facts.ctime(), facts.ctime_nsec()), mode: facts.mode() })
    }
}
