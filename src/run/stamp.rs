//! What the disk says about a file, by which a change to it is noticed without reading it.

use std::fs::Metadata;
use std::time::SystemTime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub modified: SystemTime,
    /// The permission bits.
    pub mode: u32,
    /// The inode, and the time of its last change, which unlike `modified` no program can set back.
    identity: (u64, i64, i64),
}

impl Stamp {
    #[cfg(unix)]
    pub fn of(file: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let (modified, identity) =
            (file.modified().unwrap_or(SystemTime::UNIX_EPOCH), (file.ino(), file.ctime(), file.ctime_nsec()));
        Self { size: file.len(), modified, mode: file.mode() & 0o777, identity }
    }

    #[cfg(windows)]
    pub fn of(file: &Metadata) -> Self {
        let modified = file.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Self { size: file.len(), modified, mode: 0o666, identity: (0, 0, 0) }
    }

    pub fn inode(&self) -> u64 {
        self.identity.0
    }

    pub fn is_executable(&self) -> bool {
        self.mode & 0o100 != 0
    }

    /// Whether a program chose the file's time. One that comes from writing is also the time of its last change.
    pub fn has_chosen_time(&self) -> bool {
        let modified = self.modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        cfg!(unix) && modified.as_secs().abs_diff(self.identity.1.unsigned_abs()) > 1
    }
}

#[cfg(unix)]
pub fn set_mode(path: &std::path::Path, mode: u32) -> std::io::Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(windows)]
#[expect(clippy::unnecessary_wraps, reason = "it has one type on every system")]
pub fn set_mode(_: &std::path::Path, _: u32) -> std::io::Result<()> {
    Ok(())
}
