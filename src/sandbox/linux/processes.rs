//! Starts and ends processes inside the launcher, which has one thread.

use std::io;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, wait};

use super::messages::{Failure, Step, Tier};
use super::usage::children;

/// Lets go of the script's stdout and stderr, so that they close when the script's tree is dead.
pub fn release_output(null_device: &std::fs::File) -> Result<(), Failure> {
    rustix::stdio::dup2_stdout(null_device)
        .and_then(|()| rustix::stdio::dup2_stderr(null_device))
        .step("releasing the output")
}

/// Returns the child's id in the parent, and `None` in the child.
pub fn fork() -> Result<Option<Pid>, Failure> {
    // SAFETY: the launcher never starts a thread, so the child inherits no held lock and may allocate.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()).step("starting a process"),
        pid => Ok(Pid::from_raw(pid)),
    }
}

pub fn exit(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions, and unlike `exit` it runs no handler that a fork has duplicated.
    unsafe { libc::_exit(code) }
}

/// The process group of a process or thread. rustix's wrapper cannot return the 0 of a kernel thread.
pub fn group_of(pid: i32) -> rustix::io::Result<i32> {
    // SAFETY: the call takes and returns a number.
    match unsafe { libc::getpgid(pid) } {
        -1 => Err(Errno::SRCH),
        group => Ok(group),
    }
}

pub fn folder_of(process: Pid) -> PathBuf {
    PathBuf::from(format!("/proc/{}", process.as_raw_pid()))
}

/// Every process of the job whose program started as `group`, the dead that nobody has collected too.
pub fn members_of(group: Pid, tier: Tier) -> impl Iterator<Item = Pid> {
    let all = children(Path::new("/proc")).filter_map(|path| Pid::from_raw(path.file_name()?.to_str()?.parse().ok()?));
    all.filter(
        move |pid| if tier.namespaces { !pid.is_init() } else { group_of(pid.as_raw_pid()) == Ok(group.as_raw_pid()) },
    )
}

/// Dropping it kills the script and its descendants, and waits until they are gone.
pub struct ProcessTree {
    pub script: Pid,
    pub has_namespace: bool,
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
