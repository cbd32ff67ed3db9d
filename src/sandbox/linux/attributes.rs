//! Changes a file's mode or times for a script that has no mount namespace, and so may not do it itself.
//!
//! Invariant: the script's own call never goes on. The supervisor opens the file, checks that what it holds is inside
//! the run folder, and changes that, so nothing that the script swaps in meanwhile can matter.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Timespec, Timestamps, UTIME_NOW};
use rustix::io::Errno;

/// The same on both architectures. libc does not name it on each.
const SYS_FCHMODAT2: libc::c_long = 452;
const MAX_PATH: usize = 4096;

/// One of the calls that change a mode or times, in the form of the most general one.
pub struct Call {
    process: PathBuf,
    /// A descriptor of the script, or `AT_FDCWD`.
    start: i32,
    /// An address in the script's memory. Zero means the descriptor itself.
    path: u64,
    flags: i32,
    change: Change,
}

enum Change {
    Mode(u64),
    /// The address of the two times. Zero means now.
    Times(u64),
}

impl Call {
    /// `None` for any other system call.
    #[expect(clippy::cast_possible_truncation, reason = "the kernel reads these arguments as ints too")]
    pub fn of(call: &libc::seccomp_notif) -> Option<Self> {
        let [first, second, third, fourth, ..] = call.data.args;
        let (start, path, flags, change) = match libc::c_long::from(call.data.nr) {
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => (libc::AT_FDCWD, first, 0, Change::Mode(second)),
            libc::SYS_fchmod => (first as i32, 0, 0, Change::Mode(second)),
            libc::SYS_fchmodat => (first as i32, second, 0, Change::Mode(third)),
            SYS_FCHMODAT2 => (first as i32, second, fourth as i32, Change::Mode(third)),
            libc::SYS_utimensat => (first as i32, second, fourth as i32, Change::Times(third)),
            _ => return None,
        };
        Some(Self { process: PathBuf::from(format!("/proc/{}", call.pid)), start, path, flags, change })
    }

    pub fn carry_out_inside(&self, run_folder: &Path) -> Result<(), Errno> {
        let file = self.open_target()?;
        let held = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        if !std::fs::read_link(&held).is_ok_and(|real| real.starts_with(run_folder)) {
            return Err(Errno::PERM);
        }
        match (&self.change, FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode)) {
            (Change::Mode(_), FileType::Symlink) => Err(Errno::OPNOTSUPP),
            (Change::Mode(mode), kind) => {
                // The watchdog must be able to measure every folder.
                let kept_open = if kind.is_dir() { Mode::RUSR | Mode::XUSR } else { Mode::empty() };
                rustix::fs::chmod(&held, Mode::from_bits_truncate((mode & 0o1777) as u32) | kept_open)
            }
            (Change::Times(address), _) => {
                rustix::fs::utimensat(CWD, &held, &self.times_at(*address)?, AtFlags::empty())
            }
        }
    }

    fn open_target(&self) -> Result<OwnedFd, Errno> {
        let mut path = if self.path == 0 { PathBuf::new() } else { self.path_in_memory()? };
        // glibc names a descriptor in this way, and here it would be one of the supervisor's own.
        if let Ok(own) = path.strip_prefix("/proc/self") {
            path = self.process.join(own);
        }
        let start = match self.start {
            start if start == libc::AT_FDCWD || path.is_absolute() => self.process.join("cwd"),
            start => self.process.join(format!("fd/{start}")),
        };
        let handle_only = OFlags::PATH | OFlags::CLOEXEC;
        let start = rustix::fs::open(start, handle_only, Mode::empty()).map_err(|_| Errno::BADF)?;
        if self.path == 0 || path.as_os_str().is_empty() && self.flags & libc::AT_EMPTY_PATH != 0 {
            return Ok(start);
        }
        let follow = if self.flags & libc::AT_SYMLINK_NOFOLLOW == 0 { OFlags::empty() } else { OFlags::NOFOLLOW };
        rustix::fs::openat(start, path, handle_only | follow, Mode::empty())
    }

    fn memory(&self) -> Result<File, Errno> {
        File::open(self.process.join("mem")).map_err(|_| Errno::PERM)
    }

    fn path_in_memory(&self) -> Result<PathBuf, Errno> {
        let mut bytes = [0; MAX_PATH];
        // The read stops short at the end of the script's mapped memory.
        let length = self.memory()?.read_at(&mut bytes, self.path).map_err(|_| Errno::FAULT)?;
        let path = CStr::from_bytes_until_nul(&bytes[..length]).map_err(|_| Errno::NAMETOOLONG)?;
        Ok(OsStr::from_bytes(path.to_bytes()).into())
    }

    fn times_at(&self, address: u64) -> Result<Timestamps, Errno> {
        let mut words = [0, UTIME_NOW, 0, UTIME_NOW].map(i64::to_ne_bytes);
        if address != 0 {
            self.memory()?.read_exact_at(words.as_flattened_mut(), address).map_err(|_| Errno::FAULT)?;
        }
        let [access_seconds, access_nanoseconds, seconds, nanoseconds] = words.map(i64::from_ne_bytes);
        Ok(Timestamps {
            last_access: Timespec { tv_sec: access_seconds, tv_nsec: access_nanoseconds },
            last_modification: Timespec { tv_sec: seconds, tv_nsec: nanoseconds },
        })
    }
}
