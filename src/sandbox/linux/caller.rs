//! The thread whose system call the supervisor is answering, as /proc shows it.
//!
//! Invariant: what is read here is a copy. The supervisor acts on the copy, and the script's own call never goes on.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

const MAX_PATH: usize = 4096;
const HANDLE_ONLY: OFlags = OFlags::PATH.union(OFlags::CLOEXEC);

pub struct Caller(PathBuf);

impl Caller {
    pub fn of(call: &libc::seccomp_notif) -> Self {
        Self(PathBuf::from(format!("/proc/{}", call.pid)))
    }

    fn memory(&self) -> Result<File, Errno> {
        File::open(self.0.join("mem")).map_err(|_| Errno::PERM)
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Errno> {
        self.memory()?.read_exact_at(bytes, address).map_err(|_| Errno::FAULT)
    }

    pub fn read_path(&self, address: u64) -> Result<PathBuf, Errno> {
        let mut bytes = [0; MAX_PATH];
        // The read stops short at the end of the script's mapped memory.
        let length = self.memory()?.read_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
        let path = CStr::from_bytes_until_nul(&bytes[..length]).map_err(|_| Errno::NAMETOOLONG)?;
        Ok(OsStr::from_bytes(path.to_bytes()).into())
    }

    /// A handle on what one of the caller's descriptors holds. `AT_FDCWD` gives its current folder.
    pub fn descriptor(&self, number: i32) -> Result<OwnedFd, Errno> {
        let name = if number == libc::AT_FDCWD { "cwd".to_owned() } else { format!("fd/{number}") };
        rustix::fs::open(self.0.join(name), HANDLE_ONLY, Mode::empty()).map_err(|_| Errno::BADF)
    }

    /// The flags of one of its descriptors, with `CLOEXEC` among them.
    pub fn flags_of(&self, number: i32) -> Result<OFlags, Errno> {
        let facts = std::fs::read_to_string(self.0.join(format!("fdinfo/{number}"))).map_err(|_| Errno::BADF)?;
        let octal = facts.lines().find_map(|line| line.strip_prefix("flags:")).ok_or(Errno::BADF)?;
        u32::from_str_radix(octal.trim(), 8).map(OFlags::from_bits_retain).map_err(|_| Errno::BADF)
    }

    /// A handle on the file that `path` names for the caller, seen from its descriptor `start`.
    pub fn open(&self, start: i32, path: &Path, flags: OFlags) -> Result<OwnedFd, Errno> {
        // glibc names a descriptor in this way, and here it would be one of the supervisor's own.
        let path = path.strip_prefix("/proc/self").map_or_else(|_| path.to_owned(), |own| self.0.join(own));
        let start = self.descriptor(if path.is_absolute() { libc::AT_FDCWD } else { start })?;
        rustix::fs::openat(start, path, HANDLE_ONLY | flags, Mode::empty())
    }
}

/// A path that leads to the very file that the supervisor holds, whatever becomes of its name.
pub fn path_to(held: &OwnedFd) -> PathBuf {
    PathBuf::from(format!("/proc/self/fd/{}", held.as_raw_fd()))
}

/// `folder` must have no links in it.
pub fn lies_in(held: &OwnedFd, folder: &Path) -> bool {
    std::fs::read_link(path_to(held)).is_ok_and(|real| real.starts_with(folder))
}
