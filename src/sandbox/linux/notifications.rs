//! Decides the system calls that the policy marks `ask`.
//!
//! Invariant: a call is let through by its numeric arguments alone, so the script has nothing to swap after the check.
//! One that names a path is carried out by `attributes` in its place.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;

use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, bind, socketpair};
use rustix::process::Pid;

use super::attributes;
use super::channel::Channel;
use super::messages::Report;
use super::processes::group_of;

pub struct Listener {
    descriptor: OwnedFd,
    /// Without links.
    run_folder: PathBuf,
}

impl Listener {
    pub fn new(descriptor: OwnedFd, run_folder: PathBuf) -> Self {
        Self { descriptor, run_folder }
    }

    /// Answers one waiting call of the script whose process group is `group`.
    pub fn answer(&self, group: Pid, server: &Channel) {
        // SAFETY: the structure holds only integers, and the kernel requires it to be zeroed.
        let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request writes one `seccomp_notif`.
        if unsafe { libc::ioctl(self.descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) } != 0 {
            return;
        }
        let [first, second, third, ..] = call.data.args.map(as_int);
        let mut reply = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
        let decision = if libc::c_long::from(call.data.nr) == libc::SYS_socket {
            match self.inject_socket(call.id, second, third, server) {
                Ok(()) => return,
                refusal => refusal,
            }
        } else if let Some(change) = attributes::Call::of(&call) {
            change.carry_out_inside(&self.run_folder)
        } else {
            may_signal(first, group).inspect(|()| reply.flags = CONTINUE)
        };
        if let Err(errno) = decision {
            reply.error = -errno.raw_os_error();
        }
        // SAFETY: this request reads one `seccomp_notif_resp`. It fails only if the caller has died.
        unsafe { libc::ioctl(self.descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const reply) };
    }

    /// Answers a request for a TCP socket with one end of a pair, and sends the other to the proxy.
    fn inject_socket(&self, id: u64, kind: i32, protocol: i32, server: &Channel) -> Result<(), Errno> {
        let options = libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC;
        if kind & !options != libc::SOCK_STREAM || !matches!(protocol, 0 | libc::IPPROTO_TCP) {
            return Err(Errno::PERM);
        }
        let flags = SocketFlags::from_bits_truncate((kind & libc::SOCK_NONBLOCK).cast_unsigned());
        let (script, proxy) = socketpair(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
        // Libraries index into a socket's address, so each end gets one. Neither end listens.
        bind(&script, &SocketAddrUnix::new_unnamed()).and_then(|()| bind(&proxy, &SocketAddrUnix::new_unnamed()))?;
        server.send_now(&Report::Connection, proxy.as_fd()).map_err(|_| Errno::NOBUFS)?;
        let addition = libc::seccomp_notif_addfd {
            id,
            flags: ADD_AND_ANSWER,
            srcfd: script.as_raw_fd().cast_unsigned(),
            newfd: 0,
            newfd_flags: (kind & libc::SOCK_CLOEXEC).cast_unsigned(),
        };
        // SAFETY: this request reads one `seccomp_notif_addfd`.
        match unsafe { libc::ioctl(self.descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw const addition) }
        {
            -1 => Err(Errno::MFILE),
            _ => Ok(()),
        }
    }
}

/// `SECCOMP_ADDFD_FLAG_SEND`: the new descriptor is the call's result.
const ADD_AND_ANSWER: u32 = 2;
/// `SECCOMP_USER_NOTIF_FLAG_CONTINUE`: let the kernel carry the call out.
const CONTINUE: u32 = 1;

#[expect(clippy::cast_possible_truncation, reason = "the kernel reads the argument as an int too")]
fn as_int(argument: u64) -> i32 {
    argument as i32
}

/// `target` is a process, a thread, or minus a group.
fn may_signal(target: i32, group: Pid) -> Result<(), Errno> {
    let is_inside = if target > 0 { group_of(target)? == group.as_raw_pid() } else { target == -group.as_raw_pid() };
    if is_inside { Ok(()) } else { Err(Errno::PERM) }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}
