//! Connects a script's unix sockets for it, and without namespaces binds them too, so that they lead only to its own
//! processes. A read-only mount does not stop a connection, and Landlock does so only from version 9.
//!
//! Invariant: the script's own call never goes on. The supervisor makes a new socket from its copy of the address, and
//! that one takes the place of the script's.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, OFlags, StatxFlags, fstat, statat, statx, unlinkat};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, bind, connect, socket_with, socketpair};
use rustix::process::fchdir;

use super::account::{Account, Lookups, NSCD_SOCKET};
use super::caller::{Caller, lies_in, path_to};
use super::messages::Order;
use super::paths::{SYSTEM_TMP, TMP_IN_RUN_FOLDER};

const FAMILY_LENGTH: usize = size_of::<libc::sa_family_t>();
/// A new socket never blocks, since the supervisor must not. It gets the script's own flags later.
const FLAGS: SocketFlags = SocketFlags::NONBLOCK.union(SocketFlags::CLOEXEC);

pub enum Address {
    Path(PathBuf),
    Abstract(Vec<u8>),
    /// Of another family, such as an IP address.
    Other,
}

impl Address {
    pub fn read(caller: &Caller, place: u64, length: i32) -> Result<Self, Errno> {
        let mut whole = [0; size_of::<libc::sockaddr_un>()];
        let bytes = usize::try_from(length).ok().and_then(|length| whole.get_mut(..length)).ok_or(Errno::INVAL)?;
        caller.read(place, bytes)?;
        let (family, name) = bytes.split_first_chunk::<FAMILY_LENGTH>().ok_or(Errno::INVAL)?;
        if u16::from_ne_bytes(*family) != AddressFamily::UNIX.as_raw() {
            return Ok(Self::Other);
        }
        match name {
            [] => Err(Errno::INVAL),
            [0, name @ ..] => Ok(Self::Abstract(name.to_vec())),
            path => {
                let end = path.iter().position(|byte| *byte == 0).unwrap_or(path.len());
                Ok(Self::Path(OsStr::from_bytes(&path[..end]).into()))
            }
        }
    }
}

pub struct Sockets {
    /// Without links.
    pub run_folder: PathBuf,
    has_namespaces: bool,
    /// With namespaces, the ids of the mounts that were made for the run to write to.
    own_mounts: Vec<u64>,
    pub lookups: Lookups,
}

impl Sockets {
    /// With namespaces, the supervisor must be in the new root already.
    pub fn new(order: &Order) -> io::Result<Self> {
        let (run_folder, has_namespaces) = (std::fs::canonicalize(&order.job.folder)?, order.tier.namespaces);
        let own_folders = [run_folder.as_path(), Path::new(SYSTEM_TMP), Path::new("/dev/shm")];
        let own_mounts = own_folders.iter().filter(|_| has_namespaces).flat_map(|path| mount_of(CWD, path)).collect();
        Ok(Self { run_folder, has_namespaces, own_mounts, lookups: Lookups::new(Account::of(&order.job)) })
    }

    /// Fails with `EAGAIN` while the listener's queue is full.
    pub fn connected_to(&mut self, address: &Address, caller: &Caller) -> Result<OwnedFd, Errno> {
        match address {
            // The supervisor is in the run's network namespace, where every such name is the run's own.
            Address::Abstract(name) if self.has_namespaces => connected(&SocketAddrUnix::new_abstract_name(name)?),
            Address::Abstract(_) | Address::Other => Err(Errno::PERM),
            Address::Path(path) if !self.has_namespaces && path == Path::new(NSCD_SOCKET) => {
                let (scripts, ours) = socketpair(AddressFamily::UNIX, SocketType::STREAM, FLAGS, None)?;
                self.lookups.add(ours);
                Ok(scripts)
            }
            Address::Path(path) => {
                let path = self.moved_name(path).map_or_else(|| path.clone(), |name| self.own_tmp().join(name));
                let file = caller.open(libc::AT_FDCWD, &path, OFlags::empty())?;
                self.require_own(&file)?;
                connected(&SocketAddrUnix::new(path_to(&file))?)
            }
        }
    }

    /// Only without namespaces, where an abstract name would be open to every program on the machine.
    pub fn bound_to(&self, address: &Address, caller: &Caller) -> Result<OwnedFd, Errno> {
        let Address::Path(path) = address else { return Err(Errno::PERM) };
        let (folder, path) = match self.moved_name(path) {
            None => (caller.descriptor(libc::AT_FDCWD)?, path.as_path()),
            Some(name) => {
                let folder = caller.open(libc::AT_FDCWD, &self.own_tmp(), OFlags::DIRECTORY)?;
                self.require_own(&folder)?;
                // The script cannot remove its earlier socket, since it looks for that in /tmp.
                let earlier = statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW);
                if earlier.is_ok_and(|file| FileType::from_raw_mode(file.st_mode) == FileType::Socket) {
                    unlinkat(&folder, name, AtFlags::empty())?;
                }
                (folder, Path::new(name))
            }
        };
        // The path is used as it was given, because programs ask the socket for it and pass it on. The supervisor's own
        // Landlock rule keeps the new file inside the run folder.
        fchdir(folder)?;
        let socket = new_socket()?;
        bind(&socket, &SocketAddrUnix::new(path)?)?;
        Ok(socket)
    }

    /// `soffice` puts its socket right into /tmp, whatever `TMPDIR` says. Without namespaces that is the machine's, so
    /// such a name stands for one in the run's own temporary folder.
    fn moved_name<'a>(&self, path: &'a Path) -> Option<&'a OsStr> {
        path.file_name().filter(|_| !self.has_namespaces && path.parent() == Some(Path::new(SYSTEM_TMP)))
    }

    fn own_tmp(&self) -> PathBuf {
        self.run_folder.join(TMP_IN_RUN_FOLDER)
    }

    fn require_own(&self, file: &OwnedFd) -> Result<(), Errno> {
        let is_own = if self.has_namespaces {
            self.own_mounts.contains(&mount_of(file, Path::new(""))?)
        } else {
            lies_in(file, &self.run_folder)
        };
        if is_own { Ok(()) } else { Err(Errno::ACCESS) }
    }
}

/// The flags of the socket that the caller has under this number.
pub fn flags_of_socket(caller: &Caller, number: i32) -> Result<OFlags, Errno> {
    match FileType::from_raw_mode(fstat(caller.descriptor(number)?)?.st_mode) {
        FileType::Socket => caller.flags_of(number),
        _ => Err(Errno::NOTSOCK),
    }
}

/// The id of the mount that `path` lies on. An empty path stands for `start` itself.
fn mount_of(start: impl AsFd, path: &Path) -> Result<u64, Errno> {
    let facts = statx(start, path, AtFlags::EMPTY_PATH, StatxFlags::MNT_ID)?;
    if facts.stx_mask & StatxFlags::MNT_ID.bits() == 0 { Err(Errno::NOSYS) } else { Ok(facts.stx_mnt_id) }
}

fn new_socket() -> Result<OwnedFd, Errno> {
    socket_with(AddressFamily::UNIX, SocketType::STREAM, FLAGS, None)
}

fn connected(address: &SocketAddrUnix) -> Result<OwnedFd, Errno> {
    let socket = new_socket()?;
    connect(&socket, address)?;
    Ok(socket)
}
