//! Stays with the script's process tree until it ends, passes a limit, or the server stops it.
//!
//! Invariant: when `supervise` returns, no process of the tree is left. When it reports that a held job rests, none is
//! left but the stopped template.
//!
//! A held job that forks goes round these steps:
//!
//! ```text
//! the program leaves a fork and says so    the supervisor stops the program, and reports Ready
//! the server sends Release                 a byte wakes the fork, which does the run
//! the fork ends                            the supervisor checks the template, and reports Resting
//! the server clears up and sends Release   a byte wakes the program, which is let go on
//! ```

use std::io::{Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, PidfdFlags, WaitOptions, WaitStatus, pidfd_open, wait};

use super::channel::Channel;
use super::confine::ConfinedScript;
use super::messages::{Failure, Order, Release, Report, Step};
use super::notifications::Listener;
use super::template::Template;
use super::watchdog::Watchdog;
use crate::sandbox::{Ending, Resource};

const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
const TICK_WHILE_HELD: Timespec = Timespec { tv_sec: 0, tv_nsec: 250_000_000 };
/// The server puts the inputs in place a moment before it releases the job.
const ARRIVAL: Duration = Duration::from_secs(1);
/// What a held program says when it has left a fork. See [`crate::sandbox::HELD`].
const HAS_FORKED: u8 = b'F';
const WATCHING: &str = "watching the script";
const REPORTING: &str = "reporting to the server";

pub fn supervise<'a>(
    ConfinedScript { tree, seccomp_listener, release }: ConfinedScript,
    watchdog: Watchdog<'a>,
    order: &'a Order,
    server: &'a mut Channel,
) -> Result<Ending, Failure> {
    let listener = seccomp_listener.map(|descriptor| Listener::new(descriptor, order));
    let listener = listener.transpose().step("finding the run folder")?;
    let script = Script::new(tree.script)?;
    let mut watch = Watch { order, server, program: tree.script, script, template: None, listener, watchdog };
    let ending = match release {
        Some(program) => watch.over_held_runs(&program)?,
        None => watch.until(Stage::Running)?.unwrap_or(Ending::Stopped),
    };
    drop(tree);
    Ok(watch.watchdog.last_look().map_or(ending, Ending::Exceeded))
}

/// The process whose end is the run's.
struct Script {
    process: Pid,
    exited: OwnedFd,
}

impl Script {
    fn new(process: Pid) -> Result<Self, Failure> {
        Ok(Self { process, exited: pidfd_open(process, PidfdFlags::empty()).step(WATCHING)? })
    }
}

#[derive(Clone, Copy)]
enum Stage<'a> {
    /// Until the held program writes to this socket.
    Preparing(&'a UnixStream),
    Waiting,
    Running,
}

struct Watch<'a> {
    order: &'a Order,
    server: &'a mut Channel,
    /// The process that was started, whose id is also the job's process group.
    program: Pid,
    script: Script,
    /// The program, for as long as it is known to be stopped.
    template: Option<Template>,
    listener: Option<Listener>,
    watchdog: Watchdog<'a>,
}

impl Watch<'_> {
    /// Returns the ending of the last run that this sandbox can have.
    fn over_held_runs(&mut self, mut program: &UnixStream) -> Result<Ending, Failure> {
        program.set_nonblocking(true).step(WATCHING)?;
        loop {
            if let Some(ending) = self.hold(program)? {
                return Ok(ending);
            }
            self.watchdog = Watchdog::new(self.order);
            // If the script has gone, the next look finds out how.
            let _ = program.write_all(&[0]);
            let ending = self.until(Stage::Running)?.unwrap_or(Ending::Stopped);
            if !self.can_rest_after(ending) {
                return Ok(ending);
            }
            self.server.send(&Report::Resting(ending), None).step(REPORTING)?;
            let (true, Some(template)) = (self.is_released(), self.template.take()) else { return Ok(Ending::Stopped) };
            self.script = Script::new(self.program)?;
            self.watchdog = Watchdog::new(self.order);
            let _ = program.write_all(&[0]);
            template.resume();
        }
    }

    /// Waits for the program to prepare a run, and for the server to release it. Returns an ending if that never comes.
    fn hold(&mut self, mut program: &UnixStream) -> Result<Option<Ending>, Failure> {
        let (ending, mut word) = (self.until(Stage::Preparing(program))?, [0]);
        if ending.is_some() || program.read_exact(&mut word).is_err() {
            return Ok(ending.or(Some(Ending::Stopped)));
        }
        if word == [HAS_FORKED] {
            let Some((template, fork)) = Template::stop(self.program, self.order) else {
                return Ok(Some(Ending::Stopped));
            };
            self.script = Script::new(fork)?;
            if template.shares_with_its_forks() {
                template.kill();
            } else {
                self.template = Some(template);
            }
        }
        self.server.send(&Report::Ready { is_forked: self.template.is_some() }, None).step(REPORTING)?;
        let ending = self.until(Stage::Waiting)?;
        // Inputs that the server has just put in place can look like a script that fills its disk.
        let has_inputs = ending == Some(Ending::Exceeded(Resource::Disk)) && self.server.is_ready(ARRIVAL);
        let is_released = (ending.is_none() || has_inputs) && self.is_released();
        Ok((!is_released).then_some(ending.unwrap_or(Ending::Stopped)))
    }

    fn is_released(&mut self) -> bool {
        matches!(self.server.receive(), Ok(Some(Release)))
    }

    fn can_rest_after(&mut self, ending: Ending) -> bool {
        let has_ended_by_itself = matches!(ending, Ending::Exited(_) | Ending::Signalled(_));
        let is_alone = self.template.as_ref().is_some_and(|template| template.is_left_alone(self.order));
        // Only now that the run is dead is it certain that nothing more will wake the template.
        self.collect_changes();
        has_ended_by_itself && is_alone && self.template.is_some() && self.watchdog.last_look().is_none()
    }

    /// `None` if the server, or a program that is preparing, has sent something or hung up.
    fn until(&mut self, stage: Stage) -> Result<Option<Ending>, Failure> {
        let (started, is_running) = (Instant::now(), matches!(stage, Stage::Running));
        let tick = if is_running { TICK } else { TICK_WHILE_HELD };
        while !self.server.has_unread() {
            let preparing = if let Stage::Preparing(program) = stage { Some(program.as_fd()) } else { None };
            let speakers: Vec<_> = [self.server.as_fd()].into_iter().chain(preparing).collect();
            let listened_to = self.listener.iter().flat_map(Listener::descriptors);
            let sources = speakers.iter().copied().chain([self.script.exited.as_fd()]).chain(listened_to);
            let mut sources: Vec<_> = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN)).collect();
            retry_on_intr(|| poll(&mut sources, Some(&tick))).step(WATCHING)?;
            let (speakers, others) = sources.split_at(speakers.len());
            let calls = others.get(1).map_or(PollFlags::empty(), PollFd::revents);
            if speakers.iter().any(|speaker| !speaker.revents().is_empty()) {
                break;
            }
            if let Some(ending) = self.collect_changes() {
                return Ok(Some(ending));
            }
            // It hangs up as the last process begins to exit, and would keep this loop spinning until that is over.
            self.listener.take_if(|_| calls.contains(PollFlags::HUP));
            if let Some(listener) = &mut self.listener {
                listener.answer(calls.contains(PollFlags::IN), self.program, self.server);
            }
            if is_running && started.elapsed() >= self.order.job.timeout {
                return Ok(Some(Ending::TimedOut));
            }
            let template = self.template.as_ref().map(|template| template.process);
            if let Some(resource) = self.watchdog.look(self.program, template) {
                return Ok(Some(Ending::Exceeded(resource)));
            }
        }
        Ok(None)
    }

    /// Collects the processes that have ended, and returns the script's ending if it is among them. A template that
    /// was woken is killed, since it could have looked at the run.
    fn collect_changes(&mut self) -> Option<Ending> {
        let (any_change, mut ending) = (WaitOptions::NOHANG | WaitOptions::UNTRACED | WaitOptions::CONTINUED, None);
        while let Ok(Some((process, status))) = wait(any_change) {
            let has_ended = status.exited() || status.signaled();
            let changed_template = self.template.take_if(|template| template.process == process);
            if let Some(template) = changed_template.filter(|_| !has_ended) {
                template.kill();
            }
            if has_ended && process == self.script.process {
                ending = Some(ending_of(status));
            }
        }
        ending
    }
}

fn ending_of(status: WaitStatus) -> Ending {
    status.exit_status().map_or_else(|| Ending::Signalled(status.terminating_signal().unwrap_or(0)), Ending::Exited)
}
