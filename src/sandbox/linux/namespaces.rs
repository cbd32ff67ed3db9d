//! The stronger tier: private namespaces, and a root in which only the granted paths exist.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, fstat};
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags, mount, mount_change, mount_remount,
    move_mount, open_tree, unmount,
};
use rustix::process::{getegid, geteuid, pivot_root};
use rustix::thread::{UnshareFlags, unshare_unsafe};

use serde::{Deserialize, Serialize};

use super::messages::{Failure, Order, Step, Tier};
use super::paths::Access;

/// The new root is assembled over this folder, which every system has. Its contents are taken first.
const NEW_ROOT: &str = "/dev";
const PLAIN: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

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
    let Layout { mounts, links } = Layout::of(order);
    let mut trees = Vec::new();
    for (path, access) in &mounts {
        trees.push(detached_copy(path, *access).step(format_args!("sharing {}", path.display()))?);
    }
    mount("tmpfs", NEW_ROOT, "tmpfs", PLAIN, c"mode=755,size=1m").step("mounting the new root")?;
    for (path, tree) in mounts.keys().zip(trees) {
        attach(&tree, &inside(path)).step(format_args!("mounting {}", path.display()))?;
    }
    for (path, target) in links {
        link(&target, &inside(&path)).step(format_args!("linking {}", path.display()))?;
    }
    mount_special(order)?;
    std::env::set_current_dir(NEW_ROOT).step("entering the new root")?;
    pivot_root(".", ".").step("switching to the new root")?;
    unmount(".", UnmountFlags::DETACH).step("dropping the old root")?;
    mount_remount("/", PLAIN | MountFlags::BIND | MountFlags::RDONLY, "").step("making the root read-only")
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

/// A /proc that shows this run alone, and shared memory that no other program sees.
fn mount_special(order: &Order) -> Result<(), Failure> {
    let (proc, memory) = (inside(Path::new("/proc")), inside(Path::new("/dev/shm")));
    std::fs::create_dir_all(&proc).and_then(|()| std::fs::create_dir_all(&memory)).step("making mount points")?;
    // Without Landlock, nothing else would keep the script from the machine-wide parts of /proc.
    let shown = (!order.tier.uses_landlock()).then_some(c"subset=pid");
    mount("proc", &proc, "proc", PLAIN | MountFlags::NOEXEC | MountFlags::RDONLY, shown).step("mounting /proc")?;
    let options = format!("mode=700,size={}m,nr_inodes=4096", order.job.limits.memory_mb);
    let options = std::ffi::CString::new(options).step("mounting /dev/shm")?;
    mount("tmpfs", &memory, "tmpfs", PLAIN, options.as_c_str()).step("mounting /dev/shm")
}
