//! Decides the system calls that the policy marks `ask`.
//!
//! Invariant: a decision rests on the call's numeric arguments alone. No memory of the script is read, so
//! it has nothing to swap after the check.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use rustix::io::Errno;
use rustix::process::Pid;

use super::launcher::group_of;

pub struct Listener(OwnedFd);

impl Listener {
    pub fn new(descriptor: OwnedFd) -> Self {
        Self(descriptor)
    }

    /// Answers one waiting call of the script whose process group is `group`.
    pub fn answer(&self, group: Pid) {
        // SAFETY: the structure holds only integers, and the kernel requires it to be zeroed.
        let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request writes one `seccomp_notif`.
        if unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) } != 0 {
            return;
        }
        let mut reply = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
        match may_signal(as_int(call.data.args[0]), group) {
            Ok(()) => reply.flags = CONTINUE,
            Err(errno) => reply.error = -errno.raw_os_error(),
        }
        // SAFETY: this request reads one `seccomp_notif_resp`. It fails only if the caller has died.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const reply) };
    }
}

/// `SECCOMP_USER_NOTIF_FLAG_CONTINUE`: let the kernel carry the call out.
const CONTINUE: u32 = 1;

#[expect(clippy::cast_possible_truncation, reason = "the kernel reads the argument as an int too")]
fn as_int(argument: u64) -> i32 {
    argument as i32
}

/// `target` is a process, a thread, 0 for the caller's group, or minus a group.
fn may_signal(target: i32, group: Pid) -> Result<(), Errno> {
    let is_inside = match target {
        0 => true,
        ..0 => target == -group.as_raw_pid(),
        _ => group_of(target)? == group.as_raw_pid(),
    };
    if is_inside { Ok(()) } else { Err(Errno::PERM) }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
