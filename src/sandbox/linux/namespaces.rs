//! The stronger tier: private namespaces, and a root in which only the granted paths exist.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, fstat};
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags, mount, mount_bind, mount_change,
    mount_remount, move_mount, open_tree, unmount,
};
use rustix::process::{getegid, geteuid, pivot_root};
use rustix::thread::{UnshareFlags, unshare_unsafe};

use serde::{Deserialize, Serialize};

use super::account::Account;
use super::messages::{Failure, Order, Step, Tier};
use super::paths::{Access, SYSTEM_TMP};

/// The new root is assembled over this folder, which every system has. Its contents are taken first.
const NEW_ROOT: &str = "/dev";
const PLAIN: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);
const READ_ONLY: MountFlags = PLAIN.union(MountFlags::BIND).union(MountFlags::RDONLY);

/// The namespaces that do not depend on the job. A launcher is told this first, and enters them while it waits.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Isolation {
    None,
    KeepingTheNetwork,
    Whole,
}

impl Isolation {
    pub fn of(tier: Tier, is_installer: bool) -> Self {
        match (tier.namespaces, is_installer) {
            (false, _) => Self::None,
            (true, true) => Self::KeepingTheNetwork,
            (true, false) => Self::Whole,
        }
    }
}

pub fn enter(isolation: Isolation) -> Result<(), Failure> {
    if isolation == Isolation::None {
        return Ok(());
    }
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    let mut kinds = UnshareFlags::NEWUSER | UnshareFlags::NEWPID | UnshareFlags::NEWIPC;
    kinds.set(UnshareFlags::NEWNET, isolation == Isolation::Whole);
    // SAFETY: the descriptor table is not among what is unshared, and there is one thread.
    unsafe { unshare_unsafe(kinds) }.step("creating namespaces")?;
    std::fs::write("/proc/self/setgroups", "deny").step("fixing the groups")?;
    std::fs::write("/proc/self/uid_map", format!("{user} {user} 1")).step("mapping the user")?;
    std::fs::write("/proc/self/gid_map", format!("{group} {group} 1")).step("mapping the group")
}

/// Not before the job is known, since a copy of the mounts would grow stale and keep disks busy.
pub fn copy_mounts() -> Result<(), Failure> {
    // SAFETY: the descriptor table is not among what is unshared, and there is one thread.
    unsafe { unshare_unsafe(UnshareFlags::NEWNS) }.step("creating namespaces")
}

pub fn build_root(order: &Order) -> Result<(), Failure> {
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC).step("making mounts private")?;
    let layout = Layout::of(order);
    let Layout { mounts, links } = &layout;
    let mut trees = Vec::new();
    for (path, access) in mounts {
        trees.push(detached_copy(path, *access).step(format_args!("sharing {}", path.display()))?);
    }
    let tmp = order.private_tmp().map(|tmp| detached_copy(&tmp, Access::Write)).transpose().step("sharing /tmp")?;
    mount_empty(Path::new(NEW_ROOT)).step("mounting the new root")?;
    let mut ways_through_tmp = BTreeSet::new();
    if let Some(tmp) = tmp {
        attach(&tmp, &inside(Path::new(SYSTEM_TMP))).step("mounting /tmp")?;
        ways_through_tmp = layout.ways_through_tmp();
    }
    ways_through_tmp.iter().try_for_each(|way| mount_empty(&inside(way))).step("mounting inside /tmp")?;
    for (path, tree) in mounts.keys().zip(trees) {
        attach(&tree, &inside(path)).step(format_args!("mounting {}", path.display()))?;
    }
    for (path, target) in links {
        link(target, &inside(path)).step(format_args!("linking {}", path.display()))?;
    }
    if order.has_own_root() {
        write_account(&Account::of(&order.job)).step("writing the account")?;
    }
    mount_proc(order).step("mounting /proc")?;
    mount_shared_memory(order).step("mounting /dev/shm")?;
    std::env::set_current_dir(NEW_ROOT).step("entering the new root")?;
    pivot_root(".", ".").step("switching to the new root")?;
    unmount(".", UnmountFlags::DETACH).step("dropping the old root")?;
    let mut scaffolding = ways_through_tmp.iter().map(PathBuf::as_path).chain([Path::new("/")]);
    scaffolding.try_for_each(|folder| mount_remount(folder, READ_ONLY, "")).step("making the root read-only")
}

/// Each real path to mount, parents first, and each link by which one was named.
struct Layout {
    mounts: BTreeMap<PathBuf, Access>,
    links: BTreeMap<PathBuf, PathBuf>,
}

impl Layout {
    fn of(order: &Order) -> Self {
        let standard = [("fd", "fd"), ("stdin", "fd/0"), ("stdout", "fd/1"), ("stderr", "fd/2")];
        let mut links =
            BTreeMap::from(standard.map(|(name, to)| (Path::new("/dev").join(name), Path::new("/proc/self").join(to))));
        let mut all = BTreeMap::new();
        for (path, access) in order.granted().filter(|(path, _)| !path.starts_with("/proc")) {
            let Ok(real) = std::fs::canonicalize(path) else { continue };
            if real != path {
                links.insert(path.to_owned(), real.clone());
            }
            all.insert(real, access);
        }
        let mut mounts = all.clone();
        mounts.retain(|path, access| path.ancestors().skip(1).find_map(|parent| all.get(parent)) != Some(access));
        // A link inside a mounted folder, or behind another link, is there already.
        let named = links.clone();
        links.retain(|path, _| {
            !path.ancestors().skip(1).any(|parent| all.contains_key(parent) || named.contains_key(parent))
        });
        Self { mounts, links }
    }

    /// The folders right in /tmp that lead to a granted path, as when the home is there. Each becomes a read-only
    /// mount. As a plain folder the script could rename it, and so hide its run folder from the watchdog.
    fn ways_through_tmp(&self) -> BTreeSet<PathBuf> {
        let folders = self.mounts.keys().chain(self.links.keys()).flat_map(|path| path.ancestors().skip(1));
        let right_in_tmp = folders.filter(|folder| folder.parent() == Some(Path::new(SYSTEM_TMP)));
        right_in_tmp.filter(|folder| !self.mounts.contains_key(*folder)).map(Path::to_owned).collect()
    }
}

fn inside(path: &Path) -> PathBuf {
    Path::new(NEW_ROOT).join(path.strip_prefix("/").unwrap_or(path))
}

fn detached_copy(path: &Path, access: Access) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE;
    let tree = open_tree(CWD, path, flags)?;
    let attr_set = libc::MOUNT_ATTR_NOSUID
        | match access {
            Access::Read => libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NODEV,
            Access::Device => libc::MOUNT_ATTR_RDONLY,
            Access::Write => libc::MOUNT_ATTR_NODEV,
        };
    let change = libc::mount_attr { attr_set, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let whole = libc::AT_EMPTY_PATH | libc::AT_RECURSIVE;
    // SAFETY: the path is a C string, and `change` is as large as the size given.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            tree.as_raw_fd(),
            c"".as_ptr(),
            whole,
            &raw const change,
            size_of_val(&change),
        )
    };
    if result == 0 { Ok(tree) } else { Err(io::Error::last_os_error()) }
}

fn attach(tree: &OwnedFd, place: &Path) -> io::Result<()> {
    if FileType::from_raw_mode(fstat(tree)?.st_mode).is_dir() {
        std::fs::create_dir_all(place)?;
    } else if !place.exists() {
        place.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::File::create_new(place)?;
    }
    Ok(move_mount(tree, "", CWD, place, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?)
}

fn link(target: &Path, place: &Path) -> io::Result<()> {
    place.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    symlink(target, place)
}

fn mount_empty(place: &Path) -> io::Result<()> {
    std::fs::create_dir_all(place)?;
    Ok(mount("tmpfs", place, "tmpfs", PLAIN, c"mode=755,size=1m")?)
}

fn write_account(account: &Account) -> io::Result<()> {
    std::fs::create_dir_all(inside(Path::new("/etc")))?;
    account.files().iter().try_for_each(|(path, line)| std::fs::write(inside(Path::new(path)), line))
}

/// A /proc with this run's processes alone. Its files about the whole machine are covered, unless they are granted.
fn mount_proc(order: &Order) -> io::Result<()> {
    let (proc, empty_folder) = (inside(Path::new("/proc")), inside(Path::new("/var/empty")));
    std::fs::create_dir_all(&proc)?;
    mount("proc", &proc, "proc", PLAIN | MountFlags::NOEXEC | MountFlags::RDONLY, None)?;
    // An installer may read every file.
    if order.is_installer() {
        return Ok(());
    }
    std::fs::create_dir_all(&empty_folder)?;
    mount_bind(&empty_folder, &empty_folder)?;
    mount_remount(&empty_folder, READ_ONLY, "")?;
    let empty_file = inside(Path::new("/dev/null"));
    let granted: Vec<_> = order.granted().filter_map(|(path, _)| path.strip_prefix("/proc").ok()).collect();
    for entry in std::fs::read_dir(&proc)?.collect::<io::Result<Vec<_>>>()? {
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        // The links, such as `self` and `mounts`, lead into a process's folder.
        let is_about_the_run = kind.is_symlink() || name.as_encoded_bytes().iter().all(u8::is_ascii_digit);
        if !is_about_the_run && !granted.contains(&Path::new(&name)) {
            mount_bind(if kind.is_dir() { &empty_folder } else { &empty_file }, entry.path())?;
        }
    }
    Ok(())
}

/// Shared memory that no other program sees.
fn mount_shared_memory(order: &Order) -> io::Result<()> {
    let place = inside(Path::new("/dev/shm"));
    std::fs::create_dir_all(&place)?;
    let options = std::ffi::CString::new(format!("mode=700,size={}m,nr_inodes=4096", order.job.limits.memory_mb))?;
    Ok(mount("tmpfs", &place, "tmpfs", PLAIN, options.as_c_str())?)
}
