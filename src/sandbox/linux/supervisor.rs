//! Stays with the script's process tree until it ends, passes a limit, or the server stops it.
//!
//! Invariant: when `supervise` returns, no process of the tree is left.

use std::io::Write;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, PidfdFlags, WaitOptions, WaitStatus, pidfd_open, wait};

use super::channel::Channel;
use super::confine::ConfinedScript;
use super::messages::{Failure, Order, Release, Step};
use super::notifications::Listener;
use super::watchdog::Watchdog;
use crate::sandbox::{Ending, Resource};

const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
const TICK_WHILE_HELD: Timespec = Timespec { tv_sec: 0, tv_nsec: 250_000_000 };
/// The server puts the inputs in place a moment before it releases the job.
const ARRIVAL: Duration = Duration::from_secs(1);

pub fn supervise(
    ConfinedScript { tree, seccomp_listener, release }: ConfinedScript,
    watchdog: Watchdog,
    order: &Order,
    server: &mut Channel,
) -> Result<Ending, Failure> {
    let exited = pidfd_open(tree.script, PidfdFlags::empty()).step("watching the script")?;
    let listener = seccomp_listener.map(|descriptor| Listener::new(descriptor, order));
    let listener = listener.transpose().step("finding the run folder")?;
    let mut watch = Watch { script: tree.script, exited, listener, watchdog };
    if let Some(mut release) = release {
        let ending = watch.until_server_speaks(server, None)?;
        // Inputs that the server has just put in place can look like a script that fills its disk.
        let has_inputs = ending == Ending::Exceeded(Resource::Disk) && server.is_ready(ARRIVAL);
        if ending != Ending::Stopped && !has_inputs || !matches!(server.receive(), Ok(Some(Release))) {
            return Ok(ending);
        }
        watch.watchdog.count_disk_from_now();
        // If the script has gone, the next look finds out how.
        let _ = release.write_all(&[0]);
    }
    let ending = watch.until_server_speaks(server, Some(order.job.timeout))?;
    drop(tree);
    Ok(watch.watchdog.last_look().map_or(ending, Ending::Exceeded))
}

struct Watch<'a> {
    script: Pid,
    exited: OwnedFd,
    listener: Option<Listener>,
    watchdog: Watchdog<'a>,
}

impl Watch<'_> {
    /// [`Ending::Stopped`] means that the server has sent something or hung up. A held job has no `timeout`.
    fn until_server_speaks(&mut self, server: &Channel, timeout: Option<Duration>) -> Result<Ending, Failure> {
        let (started, tick) = (Instant::now(), if timeout.is_some() { TICK } else { TICK_WHILE_HELD });
        // A release may have been read together with the order.
        while !server.has_unread() {
            let listened_to = self.listener.iter().flat_map(Listener::descriptors);
            let sources = [server.as_fd(), self.exited.as_fd()].into_iter().chain(listened_to);
            let mut sources: Vec<_> = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
            retry_on_intr(|| poll(&mut sources, Some(&tick))).step("watching the script")?;
            let has_new_call = sources.get(2).is_some_and(|calls| calls.revents().contains(PollFlags::IN));
            if !sources[0].revents().is_empty() {
                break;
            }
            while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
                if pid == self.script {
                    return Ok(ending_of(status));
                }
            }
            if let Some(listener) = &mut self.listener {
                listener.answer(has_new_call, self.script, server);
            }
            if timeout.is_some_and(|timeout| started.elapsed() >= timeout) {
                return Ok(Ending::TimedOut);
            }
            if let Some(resource) = self.watchdog.look(self.script) {
                return Ok(Ending::Exceeded(resource));
            }
        }
        Ok(Ending::Stopped)
    }
}

fn ending_of(status: WaitStatus) -> Ending {
    status.exit_status().map_or_else(|| Ending::Signalled(status.terminating_signal().unwrap_or(0)), Ending::Exited)
}
