//! Starts launchers, and keeps one waiting, since loading this program and making its namespaces take half of a
//! sandbox's set-up.
//!
//! Invariant: a waiting launcher knows of no job, and exits when the server's end of its channel closes.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::channel::Channel;
use super::namespaces::Isolation;
use crate::process;
use crate::sandbox::LAUNCH_ARGUMENT;

/// A new process tends to take its parent's core, so the run that just ended gets this long to answer first.
const HEAD_START: Duration = Duration::from_millis(3);

pub struct Launcher {
    pub process: Child,
    pub channel: Channel,
}

impl Launcher {
    pub fn spawn(isolation: Isolation) -> io::Result<Self> {
        let (channel, theirs) = Channel::pair()?;
        // This path is the running program even after an upgrade has replaced its file.
        let mut command = process::command("/proc/self/exe");
        command.arg0("skillgate").arg(LAUNCH_ARGUMENT).stdin(OwnedFd::from(theirs)).process_group(0);
        channel.send(&isolation, None)?;
        Ok(Self { process: command.spawn()?, channel })
    }
}

pub struct WaitingLauncher {
    isolation: Isolation,
    waiting: Mutex<Option<Launcher>>,
}

impl WaitingLauncher {
    pub fn new(isolation: Isolation) -> Arc<Self> {
        Arc::new(Self { isolation, waiting: Mutex::default() })
    }

    pub fn take(&self) -> io::Result<Launcher> {
        let waiting = self.waiting.lock().take();
        let alive =
            waiting.and_then(|mut launcher| matches!(launcher.process.try_wait(), Ok(None)).then_some(launcher));
        alive.map_or_else(|| Launcher::spawn(self.isolation), Ok)
    }

    /// Unless one waits. If this fails, the next job starts its own and reports why.
    pub fn start_next(&self) {
        let mut place = self.waiting.lock();
        *place = place.take().or_else(|| Launcher::spawn(self.isolation).ok());
    }

    /// In the background, collects a launcher that has done its job and starts the next. The kernel takes
    /// milliseconds to dismantle namespaces, which nobody need wait for.
    pub fn replace(self: &Arc<Self>, mut used: Child) {
        let owner = Arc::downgrade(self);
        std::thread::spawn(move || {
            let _ = used.wait();
            std::thread::sleep(HEAD_START);
            if let Some(owner) = owner.upgrade() {
                owner.start_next();
            }
        });
    }
}

impl Drop for WaitingLauncher {
    fn drop(&mut self) {
        if let Some(Launcher { mut process, .. }) = self.waiting.get_mut().take() {
            process::end(&mut process);
        }
    }
}
