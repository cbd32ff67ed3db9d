//! Tells whether a program may be in the middle of saving a file.
//!
//! Half of a payment list is a valid payment list, and it does not change while its writer pauses. So it is not enough
//! that a file is the same before and after it is copied.

use std::path::Path;
use std::time::Duration;

use crate::run::stamp::Stamp;

/// A file that was written more recently than this is waited for.
pub const QUIET: Duration = Duration::from_millis(100);
/// The same for a file that is still open for writing. An editor holds its file open for hours, so this too must end.
pub const QUIET_WHILE_OPEN: Duration = Duration::from_secs(5);

pub fn is_being_saved(path: &Path, stamp: &Stamp) -> bool {
    // A time in the future comes from another machine's clock, and tells nothing.
    stamp.modified.elapsed().is_ok_and(|age| age < QUIET || age < QUIET_WHILE_OPEN && is_open_for_writing(path))
}

/// Linux refuses a read lease on a file that anyone has open for writing.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "leases have no safe wrapper")]
pub fn is_open_for_writing(path: &Path) -> bool {
    use std::os::fd::AsRawFd;

    use rustix::fs::{Mode, OFlags};
    const F_SETSIG: libc::c_int = 10;
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let Ok(file) = rustix::fs::open(path, flags, Mode::empty()) else { return false };
    // SAFETY: each of these requests takes an integer, and the descriptor is open.
    let request =
        |command: libc::c_int, value: libc::c_int| unsafe { libc::fcntl(file.as_raw_fd(), command, value) } == 0;
    // A writer that comes while the lease is held raises a signal. The usual one would end this process.
    if !request(F_SETSIG, libc::SIGURG) {
        return false;
    }
    if request(libc::F_SETLEASE, libc::F_RDLCK) {
        request(libc::F_SETLEASE, libc::F_UNLCK);
        return false;
    }
    std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN)
}

#[cfg(not(target_os = "linux"))]
pub fn is_open_for_writing(_: &Path) -> bool {
    false
}
