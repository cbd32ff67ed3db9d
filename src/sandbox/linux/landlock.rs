//! Landlock: which files may be opened.

use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetStatus, Scope,
};

use super::account::{GROUPS_FILE, USERS_FILE};
use super::messages::{Failure, Order, Step};
use super::paths::Access;

/// The newest version whose rights the policy was written for.
const NEWEST: u32 = 9;
const STEP: &str = "applying Landlock";

/// The kernel's Landlock version, or 0 without Landlock.
pub fn version() -> u32 {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the kernel reads no memory.
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0_usize, ASK_VERSION) };
    u32::try_from(version).unwrap_or(0)
}

pub fn restrict(order: &Order) -> Result<(), Failure> {
    let abi = ABI::from(order.tier.landlock.min(NEWEST).cast_signed());
    let mut ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    ruleset = ruleset.handle_access(AccessFs::from_all(abi)).step(STEP)?;
    if abi >= ABI::V4 && !order.is_installer() {
        ruleset = ruleset.handle_access(AccessNet::from_all(abi)).step(STEP)?;
    }
    if abi >= ABI::V6 {
        ruleset = ruleset.scope(Scope::from_all(abi)).step(STEP)?;
    }
    let mut ruleset = ruleset.create().step(STEP)?;
    let private_tmp = order.private_tmp();
    let tmp = private_tmp.as_deref().map(|folder| (folder, Access::Write));
    for (path, access) in order.granted().chain(made_for_the_run(order)).chain(tmp) {
        // What cannot be opened is not granted, which is the safe side.
        let Ok(opened) = PathFd::new(path) else { continue };
        let mut rights = match access {
            Access::Read => AccessFs::from_read(abi),
            Access::Device => AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate,
            Access::Write => AccessFs::from_all(abi) & !(AccessFs::MakeChar | AccessFs::MakeBlock),
        };
        // A script needs this right only for sockets that other programs have bound.
        if !order.is_installer() {
            rights.remove(AccessFs::ResolveUnix);
        }
        if !path.is_dir() {
            rights &= AccessFs::from_file(abi);
        }
        ruleset = ruleset.add_rule(PathBeneath::new(opened, rights)).step(STEP)?;
    }
    enforce(ruleset)
}

/// What is in the new root without coming from the machine.
fn made_for_the_run(order: &Order) -> impl Iterator<Item = (&Path, Access)> {
    let paths =
        [("/dev/shm", Access::Write), ("/proc", Access::Read), (USERS_FILE, Access::Read), (GROUPS_FILE, Access::Read)];
    paths.into_iter().filter(|_| order.tier.namespaces).map(|(path, access)| (Path::new(path), access))
}

/// Without namespaces the supervisor binds the script's sockets. This lets it make them in the run folder alone.
pub fn restrict_supervisor(run_folder: &Path) -> Result<(), Failure> {
    // Rules that do not mention moving a file to another folder forbid it, and the script inherits these.
    let rights = AccessFs::MakeSock | AccessFs::Refer;
    let ruleset =
        Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(rights).step(STEP)?;
    let rule = PathBeneath::new(PathFd::new(run_folder).step(STEP)?, rights);
    enforce(ruleset.create().step(STEP)?.add_rule(rule).step(STEP)?)
}

fn enforce(ruleset: RulesetCreated) -> Result<(), Failure> {
    match ruleset.restrict_self().step(STEP)?.ruleset {
        RulesetStatus::FullyEnforced => Ok(()),
        _ => Err("the kernel did not enforce every rule").step(STEP),
    }
}
