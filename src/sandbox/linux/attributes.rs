//! Changes a file's mode or times, or makes a folder with a narrow mode, for a script that has no mount namespace and
//! so may not do it itself.
//!
//! Invariant: the script's own call never goes on. The supervisor opens the file, checks that what it holds is inside
//! the run folder, and changes that, so nothing that the script swaps in meanwhile can matter.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Timespec, Timestamps, UTIME_NOW};
use rustix::io::Errno;

use super::caller::{Caller, lies_in, path_to};

/// The same on both architectures. libc does not name it on each.
const SYS_FCHMODAT2: libc::c_long = 452;
/// Every folder keeps these rights, so that the watchdog can measure it.
const MEASURABLE: Mode = Mode::RUSR.union(Mode::XUSR);

/// One of the calls that set a mode or times, in the form of the most general one.
pub struct Call {
    caller: Caller,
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
    /// Its mode.
    NewFolder(u64),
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
            #[cfg(target_arch = "x86_64")]
            libc::SYS_mkdir => (libc::AT_FDCWD, first, 0, Change::NewFolder(second)),
            libc::SYS_mkdirat => (first as i32, second, 0, Change::NewFolder(third)),
            _ => return None,
        };
        Some(Self { caller: Caller::of(call), start, path, flags, change })
    }

    pub fn carry_out_inside(&self, run_folder: &Path) -> Result<(), Errno> {
        let inside = |file: OwnedFd| if lies_in(&file, run_folder) { Ok(file) } else { Err(Errno::PERM) };
        let mode_of = |bits: u64| Mode::from_bits_truncate((bits & 0o1777) as u32);
        match self.change {
            Change::Mode(bits) => {
                let file = inside(self.open_target()?)?;
                match FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode) {
                    FileType::Symlink => Err(Errno::OPNOTSUPP),
                    FileType::Directory => rustix::fs::chmod(path_to(&file), mode_of(bits) | MEASURABLE),
                    _ => rustix::fs::chmod(path_to(&file), mode_of(bits)),
                }
            }
            Change::Times(address) => {
                let file = inside(self.open_target()?)?;
                rustix::fs::utimensat(CWD, path_to(&file), &self.times_at(address)?, AtFlags::empty())
            }
            Change::NewFolder(bits) => {
                let path = Path::new(".").join(self.caller.read_path(self.path)?);
                let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::EXIST)?;
                let parent = inside(self.caller.open(self.start, parent, OFlags::DIRECTORY)?)?;
                rustix::fs::mkdirat(parent, name, mode_of(bits) | MEASURABLE)
            }
        }
    }

    fn open_target(&self) -> Result<OwnedFd, Errno> {
        let path = if self.path == 0 { PathBuf::new() } else { self.caller.read_path(self.path)? };
        if self.path == 0 || path.as_os_str().is_empty() && self.flags & libc::AT_EMPTY_PATH != 0 {
            return self.caller.descriptor(self.start);
        }
        let follow = if self.flags & libc::AT_SYMLINK_NOFOLLOW == 0 { OFlags::empty() } else { OFlags::NOFOLLOW };
        self.caller.open(self.start, &path, follow)
    }

    fn times_at(&self, address: u64) -> Result<Timestamps, Errno> {
        let mut words = [0, UTIME_NOW, 0, UTIME_NOW].map(i64::to_ne_bytes);
        if address != 0 {
            self.caller.read(address, words.as_flattened_mut())?;
        }
        let [access_seconds, access_nanoseconds, seconds, nanoseconds] = words.map(i64::from_ne_bytes);
        Ok(Timestamps {
            last_access: Timespec { tv_sec: access_seconds, tv_nsec: access_nanoseconds },
            last_modification: Timespec { tv_sec: seconds, tv_nsec: nanoseconds },
        })
    }
}
