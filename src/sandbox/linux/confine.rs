//! Every step of confinement, in the order in which it happens.
//!
//! The launcher isolates itself and forks. Its child gives up what a script may not have, while the launcher builds
//! the child's root. Invariant: the program is executed only if every step succeeded.

use std::convert::Infallible;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{
    Resource, Rlimit, Signal, WaitOptions, getpid, getrlimit, set_child_subreaper, set_parent_process_death_signal,
    setrlimit, setsid, waitpid,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

use super::channel::Channel;
use super::messages::{Failure, Order, Release, Report, Step};
use super::namespaces::{self, Isolation};
use super::processes::{ProcessTree, exit, fork, release_output};
use super::{landlock, seccomp, watchdog};
use crate::process;
use crate::sandbox::HELD;
use crate::sandbox::disk::BLOCK;

const MAX_OPEN_FILES: u64 = 4096;
/// Enough to keep keys out of swap, and too little to pin the machine's memory.
const MAX_LOCKED_BYTES: u64 = 1 << 20;

/// The child tells the supervisor `Ok`, the last time with its seccomp listener, or which step failed.
type Progress = Result<(), Failure>;

/// A program that has passed every step and is executing.
pub struct ConfinedScript {
    pub tree: ProcessTree,
    pub seccomp_listener: Option<OwnedFd>,
    /// The other end of the socket that [`HELD`] names.
    pub release: Option<UnixStream>,
}

/// First, the launcher enters the namespaces and takes its order. Also returns the null device, which a new root
/// would put out of reach.
pub fn isolate_launcher(server: &mut Channel) -> Result<(Order, File), Failure> {
    const STEP: &str = "reading the job";
    let isolation = server.receive().step(STEP)?.ok_or("there is none").step(STEP)?;
    // A failure waits for the order, so that the server is there to hear it.
    let entered = namespaces::enter(isolation);
    let order = server.receive::<Order>().step(STEP)?.ok_or("there is none").step(STEP)?;
    entered?;
    if isolation != Isolation::of(order.tier, order.is_installer()) {
        return Err("it needs other namespaces").step(STEP);
    }

    let null_device = File::open("/dev/null").step("opening /dev/null")?;
    let input = order.job.stdin.as_ref().map(File::open).transpose().step("opening stdin")?;
    rustix::stdio::dup2_stdin(input.as_ref().unwrap_or(&null_device)).step("replacing stdin")?;

    if order.tier.namespaces {
        namespaces::copy_mounts()?;
        // Only a child is born into the new pid namespace, so the child carries on and this process just waits.
        // When the first process of a namespace ends, the kernel ends all the others.
        if let Some(first) = fork()? {
            release_output(&null_device)?;
            let _ = waitpid(Some(first), WaitOptions::empty());
            exit(0);
        }
    }
    Ok((order, null_device))
}

/// Second, it forks the script's process, and builds the root while that process confines itself.
pub fn start_script(order: &Order, server: &Channel, null_device: &File) -> Result<ConfinedScript, Failure> {
    set_child_subreaper(Some(getpid())).step("adopting orphans")?;
    if !order.tier.namespaces && !order.is_installer() {
        // Before the fork, since Landlock lets a process look only into those that share its rules.
        landlock::restrict_supervisor(&order.job.folder)?;
    }
    let (mut child, childs_end) = Channel::pair().step("opening a channel")?;
    let (hold, release) = order.job.is_held.then(UnixStream::pair).transpose().step("opening a socket")?.unzip();
    let Some(script) = fork()? else {
        drop(child);
        let mut supervisor = Channel::over(childs_end);
        let Err(failure) = confine_and_execute(order, &mut supervisor, hold.as_ref().map(AsFd::as_fd));
        let _ = supervisor.send(&Progress::Err(failure), None);
        exit(127);
    };
    drop((childs_end, hold));
    let tree = ProcessTree { script, has_namespace: order.tier.namespaces };
    release_output(null_device)?;

    if order.tier.namespaces {
        // Sleep until the child speaks. The scheduler often puts a new child behind its parent on one core, but
        // moves a woken parent to a free one, so the two then work at the same time.
        child.is_ready(Duration::from_millis(1));
        // The child shares this mount namespace, so it gets the new root too.
        namespaces::build_root(order)?;
        // If the child has failed already, its report says how.
        let _ = child.send(&Release, None);
    } else {
        server.send(&Report::Group(script.as_raw_pid()), None).step("reporting to the server")?;
    }

    // The channel closes when the child executes the program.
    while let Some(progress) = child.receive::<Progress>().step("confining the script")? {
        progress?;
    }
    Ok(ConfinedScript { tree, seccomp_listener: child.take_descriptor(), release })
}

/// Third, in the child: each step gives something up for good, and the last one becomes the script.
fn confine_and_execute(
    order: &Order,
    supervisor: &mut Channel,
    hold: Option<BorrowedFd>,
) -> Result<Infallible, Failure> {
    let job = &order.job;
    setsid().step("leaving the terminal's session")?;
    set_parent_process_death_signal(Some(Signal::KILL)).step("tying the script to its supervisor")?;
    // SAFETY: with this flag nothing is closed before `exec`.
    unsafe { close_other_descriptors(libc::CLOSE_RANGE_CLOEXEC) }.step("closing descriptors")?;
    if let Some(hold) = hold {
        fcntl_setfd(hold, FdFlags::empty()).step("passing on the socket that holds the script")?;
    }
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
        if job.stdin.is_none() {
            // The one opened before is on the machine's writable /dev, where fchmod would change it for everyone.
            let read_only = File::open("/dev/null").step("opening /dev/null")?;
            rustix::stdio::dup2_stdin(read_only).step("replacing stdin")?;
        }
    }
    std::env::set_current_dir(&job.start_in).step("entering the run folder")?;
    if order.tier.uses_landlock() {
        landlock::restrict(order)?;
    }
    supervisor.send(&Progress::Ok(()), listener.as_ref().map(AsFd::as_fd)).step("handing over the seccomp listener")?;

    let mut program = process::command(&job.program);
    program.args(&job.arguments).envs(&job.variables).envs(hold.map(|hold| (HELD, hold.as_raw_fd().to_string())));
    let error = program.stdin(Stdio::inherit()).stdout(Stdio::inherit()).stderr(Stdio::inherit()).exec();
    Err(error).step(format!("starting {}", job.program.display()))
}

/// Closes all but the three standard streams.
///
/// # Safety
/// Nothing may own a descriptor that this closes.
pub unsafe fn close_other_descriptors(flags: libc::c_uint) -> io::Result<()> {
    // SAFETY: the call takes only numbers, and the caller answers for what it closes.
    let result = unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, flags) };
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
    lower(Resource::Memlock, MAX_LOCKED_BYTES)?;
    lower(Resource::Cpu, limits.cpu_seconds + 2)?;
    lower(Resource::Fsize, (limits.disk_mb << 20) + BLOCK)?;
    // Outside a user namespace this would count all of the user's other processes.
    if order.tier.namespaces {
        lower(Resource::Nproc, 2 * watchdog::max_threads(limits))?;
    }
    Ok(())
}
