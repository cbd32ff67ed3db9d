//! Starts the confined child and stays with its process tree.
//!
//! Invariant: when `supervise` returns, no process of the tree is left.

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{
    Pid, PidfdFlags, Signal, WaitOptions, WaitStatus, getpid, kill_process, kill_process_group, pidfd_open,
    set_child_subreaper, wait,
};

use super::channel::Channel;
use super::confine::{Progress, confine_and_execute};
use super::launcher::{exit, fork, release_output};
use super::notifications::Listener;
use super::watchdog::Watchdog;
use super::{Failure, Order, Release, Report, Step, namespaces};
use crate::sandbox::{Ending, Resource};

const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
const TICK_WHILE_HELD: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// The server puts the inputs in place a moment before it releases the job.
const ARRIVAL: Duration = Duration::from_secs(1);

pub fn supervise(order: &Order, server: &mut Channel, nothing: &File) -> Result<Ending, Failure> {
    set_child_subreaper(Some(getpid())).step("adopting orphans")?;
    let (mut from_child, to_supervisor) = Channel::pair().step("opening a channel")?;
    let (gate, latch) = order.job.is_held.then(std::io::pipe).transpose().step("opening a pipe")?.unzip();
    let watchdog = Watchdog::new(order);
    let Some(script) = fork()? else {
        drop(from_child);
        let mut supervisor = Channel::over(to_supervisor);
        let Err(failure) = confine_and_execute(order, &mut supervisor, gate.as_ref().map(AsFd::as_fd));
        let _ = supervisor.send(&Progress::Err(failure), None);
        exit(127);
    };
    drop((to_supervisor, gate));
    let tree = ProcessTree { script, has_namespace: order.tier.namespaces };
    release_output(nothing)?;
    if order.tier.namespaces {
        // A new child often queues behind its parent, while a woken parent is given a free core.
        from_child.is_ready(Duration::from_millis(1));
        // Meanwhile the child loads its filter, which takes as long. Switching the root moves the child's too.
        namespaces::build_root(order)?;
        // If the child has failed already, its report says how.
        let _ = from_child.send(&Release, None);
    } else {
        server.send(&Report::Group(script.as_raw_pid()), None).step("reporting to the server")?;
    }
    // The channel closes when the child executes the program.
    while let Some(progress) = from_child.receive::<Progress>().step("confining the script")? {
        progress?;
    }
    let exited = pidfd_open(script, PidfdFlags::empty()).step("watching the script")?;
    let mut watch = Watch { script, exited, listener: from_child.take_descriptor().map(Listener::new), watchdog };
    if let Some(mut latch) = latch {
        let ending = watch.until_server_speaks(server, None)?;
        let has_inputs = ending == Ending::Exceeded(Resource::Disk) && server.is_ready(ARRIVAL);
        if ending != Ending::Stopped && !has_inputs || !matches!(server.receive(), Ok(Some(Release))) {
            return Ok(ending);
        }
        watch.watchdog.count_disk_from_now();
        // If the script has gone, the next look finds out how.
        let _ = latch.write_all(&[0]);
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
        let sources = [server.as_fd(), self.exited.as_fd()].into_iter().chain(self.listener.as_ref().map(AsFd::as_fd));
        let mut sources: Vec<_> = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
        // A release may have been read together with the order.
        while !server.has_unread() {
            retry_on_intr(|| poll(&mut sources, Some(&tick))).step("watching the script")?;
            if !sources[0].revents().is_empty() {
                break;
            }
            while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
                if pid == self.script {
                    return Ok(ending_of(status));
                }
            }
            if let Some(listener) = self.listener.as_ref().filter(|_| sources[2].revents().contains(PollFlags::IN)) {
                listener.answer(self.script, server);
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

/// Dropping it kills the script and its descendants, and waits until they are gone.
struct ProcessTree {
    script: Pid,
    has_namespace: bool,
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        if self.has_namespace && getpid().is_init() {
            // Group 1 is sent as -1: every other process of this namespace.
            let _ = kill_process_group(Pid::INIT, Signal::KILL);
        } else if kill_process_group(self.script, Signal::KILL).is_err() && wait(WaitOptions::NOHANG).is_ok() {
            // The child has not made its group yet.
            let _ = kill_process(self.script, Signal::KILL);
        }
        while !matches!(wait(WaitOptions::empty()), Err(Errno::CHILD)) {}
    }
}
