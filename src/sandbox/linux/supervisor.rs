//! Starts the confined child and stays with its process tree.
//!
//! Invariant: when `supervise` returns, no process of the tree is left.

use std::fs::File;
use std::os::fd::AsFd;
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
use super::{Failure, Order, Report, Step};
use crate::sandbox::Ending;

const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };

pub fn supervise(order: &Order, server: &Channel, nothing: &File) -> Result<Ending, Failure> {
    set_child_subreaper(Some(getpid())).step("adopting orphans")?;
    let (mut from_child, to_supervisor) = Channel::pair().step("opening a channel")?;
    let mut watchdog = Watchdog::new(order);
    let Some(script) = fork()? else {
        let supervisor = Channel::over(to_supervisor);
        let Err(failure) = confine_and_execute(order, &supervisor);
        let _ = supervisor.send(&Progress::Err(failure), None);
        exit(127);
    };
    drop(to_supervisor);
    let tree = ProcessTree { script, has_namespace: order.tier.namespaces };
    release_output(nothing)?;
    if !order.tier.namespaces {
        server.send(&Report::Group(script.as_raw_pid()), None).step("reporting to the server")?;
    }
    // The channel closes when the child executes the program.
    while let Some(progress) = from_child.receive::<Progress>().step("confining the script")? {
        progress?;
    }
    let ending = watch(
        script,
        from_child.take_descriptor().map(Listener::new).as_ref(),
        server,
        &mut watchdog,
        order.job.timeout,
    )?;
    drop(tree);
    Ok(watchdog.last_look().map_or(ending, Ending::Exceeded))
}

fn watch(
    script: Pid,
    listener: Option<&Listener>,
    server: &Channel,
    watchdog: &mut Watchdog,
    timeout: Duration,
) -> Result<Ending, Failure> {
    let started = Instant::now();
    let exited = pidfd_open(script, PidfdFlags::empty()).step("watching the script")?;
    let sources = [server.as_fd(), exited.as_fd()].into_iter().chain(listener.map(AsFd::as_fd));
    let mut sources: Vec<_> = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
    loop {
        retry_on_intr(|| poll(&mut sources, Some(&TICK))).step("watching the script")?;
        if !sources[0].revents().is_empty() {
            return Ok(Ending::Stopped);
        }
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
            if pid == script {
                return Ok(ending_of(status));
            }
        }
        if let Some(listener) = listener.filter(|_| sources[2].revents().contains(PollFlags::IN)) {
            listener.answer(script, server);
        }
        // The server watches the time too, but it may have been suspended.
        if started.elapsed() >= timeout {
            return Ok(Ending::TimedOut);
        }
        if let Some(resource) = watchdog.look(script) {
            return Ok(Ending::Exceeded(resource));
        }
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
