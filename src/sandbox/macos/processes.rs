//! Finds, measures and ends a job's processes.
//!
//! A process can leave its group and its parent, but never its sandbox. So a job's processes are those that are
//! sandboxed, may write the job's folder, and may not write the folder above it.

use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::Duration;

use rustix::process::{Pid, Signal, getpgid, kill_process, kill_process_group};

const FILTER_NONE: c_int = 0;
const FILTER_PATH: c_int = 1;
const MAX_PROCESSES: usize = 1 << 15;

// From libSystem. The first two are not in Apple's public headers; WebKit declares them the same way.
unsafe extern "C" {
    /// 0 if the operation is allowed and 1 if not. With no operation, 1 if the process is sandboxed.
    fn sandbox_check(pid: libc::pid_t, operation: *const c_char, filter: c_int, ...) -> c_int;
    safe static SANDBOX_CHECK_NO_REPORT: c_int;
    fn mach_timebase_info(fraction: *mut [u32; 2]) -> c_int;
}

/// What tells one job's processes from all others.
pub struct Mark {
    folder: CString,
    above: CString,
}

impl Mark {
    pub fn of(folder: &Path) -> io::Result<Self> {
        let (above, name) = folder.parent().zip(folder.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        let above = std::fs::canonicalize(above)?;
        let text = |path: &Path| CString::new(path.as_os_str().as_bytes());
        Ok(Self { folder: text(&above.join(name))?, above: text(&above)? })
    }

    /// The live processes, newest first, each judged only when it is asked for.
    pub fn members(&self) -> io::Result<impl Iterator<Item = (i32, Usage)>> {
        // Nobody may write a folder that is gone, so every process would seem a stranger.
        if !std::fs::symlink_metadata(OsStr::from_bytes(self.folder.as_bytes()))?.is_dir() {
            return Err(io::Error::other("the run folder was replaced"));
        }
        let mut pids = vec![0_i32; MAX_PROCESSES];
        let size = c_int::try_from(size_of_val(&pids[..])).map_err(io::Error::other)?;
        // SAFETY: the buffer has the size in bytes that is given.
        let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size) };
        pids.truncate(usize::try_from(count).ok().filter(|count| *count > 0).ok_or_else(io::Error::last_os_error)?);
        let is_member = |&pid: &i32| {
            // SAFETY: without a filter, nothing is read after the third argument.
            let is_sandboxed = pid > 1 && unsafe { sandbox_check(pid, null(), FILTER_NONE) } == 1;
            is_sandboxed && check_write(pid, &self.folder) == 0 && check_write(pid, &self.above) == 1
        };
        Ok(pids.into_iter().filter(is_member).filter_map(|pid| Some((pid, usage(pid)?))))
    }

    /// A process may fork and exit between two looks, so its group goes too, and one empty look is not enough.
    pub fn kill_all(&self) {
        let own_group = getpgid(None).ok();
        let kill = |pid: &Pid| {
            if let Some(group) = getpgid(Some(*pid)).ok().filter(|group| Some(*group) != own_group) {
                let _ = kill_process_group(group, Signal::KILL);
            }
            kill_process(*pid, Signal::KILL).is_ok()
        };
        let mut empty_looks = 0;
        while empty_looks < 3 {
            let members = self.members().into_iter().flatten().filter_map(|(pid, _)| Pid::from_raw(pid));
            empty_looks = if members.filter(kill).count() == 0 { empty_looks + 1 } else { 0 };
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

fn check_write(pid: i32, path: &CStr) -> c_int {
    // SAFETY: the path filter takes one more argument, a C string, and both strings outlive the call.
    unsafe { sandbox_check(pid, c"file-write-data".as_ptr(), FILTER_PATH | SANDBOX_CHECK_NO_REPORT, path.as_ptr()) }
}

pub struct Usage {
    pub bytes: u64,
    pub nanoseconds: u64,
}

/// `None` once the process has exited.
fn usage(pid: i32) -> Option<Usage> {
    let mut fraction = [1, 1];
    // SAFETY: zeros are a valid `rusage_info_v2`, which is what this flavour fills in. The time base is two `u32`s.
    let (result, usage) = unsafe {
        let mut usage: libc::rusage_info_v2 = std::mem::zeroed();
        mach_timebase_info(&raw mut fraction);
        (libc::proc_pid_rusage(pid, libc::RUSAGE_INFO_V2, (&raw mut usage).cast()), usage)
    };
    // On Apple silicon the times are not nanoseconds.
    let nanoseconds = (usage.ri_user_time + usage.ri_system_time) * u64::from(fraction[0]) / u64::from(fraction[1]);
    (result == 0 && usage.ri_proc_exit_abstime == 0).then_some(Usage { bytes: usage.ri_phys_footprint, nanoseconds })
}

/// Asks for another process's arguments and variables.
pub fn read_arguments(pid: i32) -> io::Result<()> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid];
    let mut buffer = vec![0_u8; 128 << 10];
    let mut size = buffer.len();
    // SAFETY: the name has three parts, the buffer has `size` bytes, and nothing is written to the kernel.
    let result =
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, buffer.as_mut_ptr().cast(), &raw mut size, null_mut(), 0) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Whatever started the server may have left descriptors open in it.
pub fn close_descriptors_on_exec() -> io::Result<()> {
    for entry in std::fs::read_dir("/dev/fd")? {
        if let Some(descriptor @ 3..) = entry?.file_name().to_str().and_then(|name| name.parse::<c_int>().ok()) {
            // SAFETY: setting this flag closes nothing now, so no owned descriptor is invalidated.
            if unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) } == -1 {
                return Err(io::Error::last_os_error());
            }
        }
    }
    Ok(())
}
