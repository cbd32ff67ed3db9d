//! Confines the child, step by step, and then becomes the script.
//!
//! Invariant: the program is executed only if every step succeeded.

use std::convert::Infallible;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{Resource, Rlimit, Signal, getrlimit, set_parent_process_death_signal, setrlimit, setsid};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

use super::channel::Channel;
use super::{Failure, Order, Release, Step, landlock, seccomp, watchdog};
use crate::process;
use crate::sandbox::HELD;
use crate::sandbox::disk::BLOCK;

const MAX_OPEN_FILES: u64 = 4096;

/// The child tells the supervisor `Ok`, the last time with its seccomp listener, or which step failed.
pub type Progress = Result<(), Failure>;

pub fn confine_and_execute(
    order: &Order,
    supervisor: &mut Channel,
    gate: Option<BorrowedFd>,
) -> Result<Infallible, Failure> {
    let job = &order.job;
    setsid().step("leaving the terminal's session")?;
    set_parent_process_death_signal(Some(Signal::KILL)).step("tying the script to its supervisor")?;
    close_inherited_descriptors().step("closing descriptors")?;
    gate.iter().try_for_each(|gate| fcntl_setfd(gate, FdFlags::empty())).step("passing on the gate")?;
    set_limits(order).step("setting limits")?;
    set_no_new_privs(true).step("forbidding new privileges")?;
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })
        .step("dropping capabilities")?;
    if order.tier.namespaces {
        supervisor.send(&Progress::Ok(()), None).step("waking the supervisor")?;
    }
    // An installer needs real sockets and file modes.
    let listener = if order.is_installer() { None } else { seccomp::install(order)? };
    if order.tier.namespaces {
        const STEP: &str = "waiting for the new root";
        supervisor.receive::<Release>().step(STEP)?.ok_or("the supervisor has gone").step(STEP)?;
    }
    std::env::set_current_dir(&job.start_in).step("entering the run folder")?;
    if order.tier.uses_landlock() {
        landlock::restrict(order)?;
    }
    supervisor.send(&Progress::Ok(()), listener.as_ref().map(AsFd::as_fd)).step("handing over the seccomp listener")?;
    let mut program = process::command(&job.program);
    program.args(&job.arguments).envs(&job.variables).envs(gate.map(|gate| (HELD, gate.as_raw_fd().to_string())));
    let error = program.stdin(Stdio::inherit()).stdout(Stdio::inherit()).stderr(Stdio::inherit()).exec();
    Err(error).step(format!("starting {}", job.program.display()))
}

/// Whatever started the server may have left descriptors open in it.
fn close_inherited_descriptors() -> io::Result<()> {
    // SAFETY: with this flag nothing is closed before `exec`, so no owned descriptor is invalidated.
    let result = unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// These lie just beyond the manifest's limits, so that the watchdog notices first and can name the limit.
fn set_limits(order: &Order) -> rustix::io::Result<()> {
    let limits = order.job.limits;
    let lower = |resource, value: u64| {
        let value = Some(getrlimit(resource).maximum.map_or(value, |ceiling| ceiling.min(value)));
        setrlimit(resource, Rlimit { current: value, maximum: value })
    };
    // 1, unlike 0, also keeps a crash from being piped to the system's collector with the user's data in it.
    lower(Resource::Core, 1)?;
    lower(Resource::Nofile, MAX_OPEN_FILES)?;
    lower(Resource::Cpu, limits.cpu_seconds + 2)?;
    lower(Resource::Fsize, (limits.disk_mb << 20) + BLOCK)?;
    // Outside a user namespace this would count all of the user's other processes.
    if order.tier.namespaces {
        lower(Resource::Nproc, 2 * watchdog::max_threads(limits))?;
    }
    Ok(())
}
