//! The launcher process: takes the order, enters the namespaces, and hands over to the supervisor.

use std::io;
use std::os::fd::AsFd;

use rustix::process::{Pid, WaitOptions, waitpid};

use super::channel::Channel;
use super::namespaces::Isolation;
use super::{Failure, Order, Report, Step, namespaces, supervisor};
use crate::sandbox::Ending;

pub fn launch() -> ! {
    let Ok(socket) = io::stdin().as_fd().try_clone_to_owned() else { std::process::exit(1) };
    let mut server = Channel::over(socket.into());
    let report = match serve(&mut server) {
        Ok(Some(ending)) => Report::Ended(ending),
        Ok(None) => exit(0),
        Err(failure) => Report::Failed(failure),
    };
    exit(i32::from(server.send(&report, None).is_err()))
}

/// Returns no ending in the process that only waits outside the pid namespace.
fn serve(server: &mut Channel) -> Result<Option<Ending>, Failure> {
    const STEP: &str = "reading the job";
    let isolation = server.receive().step(STEP)?.ok_or("there is none").step(STEP)?;
    // A failure waits for the order, so that the server is there to hear it.
    let entered = namespaces::enter(isolation);
    let order = server.receive::<Order>().step(STEP)?.ok_or("there is none").step(STEP)?;
    entered?;
    if isolation != Isolation::of(order.tier, order.is_installer()) {
        return Err("it needs other namespaces").step(STEP);
    }
    let nothing = std::fs::File::open("/dev/null").step("opening /dev/null")?;
    let input = order.job.stdin.as_ref().map(std::fs::File::open).transpose().step("opening stdin")?;
    rustix::stdio::dup2_stdin(input.as_ref().unwrap_or(&nothing)).step("replacing stdin")?;
    if order.tier.namespaces {
        namespaces::copy_mounts()?;
        // Only a child is born into the new pid namespace. As its first process, it takes all others with it.
        if let Some(first) = fork()? {
            release_output(&nothing)?;
            let _ = waitpid(Some(first), WaitOptions::empty());
            return Ok(None);
        }
    }
    supervisor::supervise(&order, server, &nothing).map(Some)
}

/// Lets go of the script's stdout and stderr, so that they close when the script's tree is dead.
pub fn release_output(nothing: &std::fs::File) -> Result<(), Failure> {
    rustix::stdio::dup2_stdout(nothing).and_then(|()| rustix::stdio::dup2_stderr(nothing)).step("releasing the output")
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
        -1 => Err(rustix::io::Errno::SRCH),
        group => Ok(group),
    }
}
