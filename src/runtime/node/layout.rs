//! Where things lie in a Node environment, and how a run finds them.
//!
//! ```text
//! node/bin/node                   a link to the installed Node
//! node/bin/npx                    starts a program of the locked packages
//! node/hooks/                     skillgate's own code
//! node/packages/0/node_modules/   the packages of the skill's first lock file, and so on
//! ```

use std::io;
use std::path::{Path, PathBuf};

use crate::runtime::own_code::renew;
use crate::skill::npm::PACKAGES_FOLDER;
use crate::store::create_private_folder;

pub const CRASH_HOOK: &str = "crash.cjs";
pub const MAIN_CHECK_HOOK: &str = "main_check.cjs";
pub const PROXY_HOOK: &str = "proxy.cjs";
pub const TYPESCRIPT_HOOK: &str = "typescript.cjs";
const HOOKS: [(&str, &str); 4] = [
    (CRASH_HOOK, include_str!("crash.cjs")),
    (MAIN_CHECK_HOOK, include_str!("main_check.cjs")),
    (PROXY_HOOK, include_str!("proxy.cjs")),
    (TYPESCRIPT_HOOK, include_str!("typescript.cjs")),
];

pub fn root_in(folder: &Path) -> PathBuf {
    folder.join("node")
}

pub fn hooks(root: &Path) -> PathBuf {
    root.join("hooks")
}

/// The folder in which npm installs the skill's lock file of this number.
pub fn project(root: &Path, index: usize) -> PathBuf {
    root.join("packages").join(index.to_string())
}

pub fn packages(root: &Path, index: usize) -> PathBuf {
    project(root, index).join(PACKAGES_FOLDER)
}

/// The folder for PATH that holds `node`. On Windows a link to a file needs a privilege, so it is Node's own.
pub fn programs(root: &Path, node: &Path) -> PathBuf {
    if cfg!(windows) { node.with_file_name("") } else { root.join("bin") }
}

pub fn create(root: &Path, node: &Path) -> io::Result<()> {
    create_private_folder(&hooks(root))?;
    create_programs(&programs(root, node), node)?;
    // Node looks upwards for this file, and would come to the user's own.
    fs_err::write(root.join(crate::skill::npm::PACKAGE_FILE), "{}")
}

#[cfg(unix)]
fn create_programs(folder: &Path, node: &Path) -> io::Result<()> {
    create_private_folder(folder)?;
    link(node, &folder.join("node"))?;
    fs_err::write(folder.join("npx"), include_str!("npx"))?;
    fs_err::set_permissions(folder.join("npx"), std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

#[cfg(windows)]
#[expect(clippy::unnecessary_wraps, reason = "it can fail on other systems")]
fn create_programs(_: &Path, _: &Path) -> io::Result<()> {
    Ok(())
}

pub fn renew_hooks(root: &Path) -> io::Result<()> {
    HOOKS.iter().try_for_each(|(name, code)| renew(&hooks(root), name, code))
}

#[cfg(unix)]
pub fn link(target: &Path, place: &Path) -> io::Result<()> {
    fs_err::os::unix::fs::symlink(target, place)
}

/// A junction, which links to a folder and needs no privilege. The paths go in variables, where `&` is no command.
#[cfg(windows)]
pub fn link(target: &Path, place: &Path) -> io::Result<()> {
    use std::os::windows::process::CommandExt;

    use crate::process;
    let mut mklink = process::command(process::system_folder().join("cmd.exe"));
    mklink.envs(process::system_variables()).env("PLACE", place).env("TARGET", target);
    let output = mklink.raw_arg(r#"/d /c mklink /J "%PLACE%" "%TARGET%""#).output()?;
    if output.status.success() { Ok(()) } else { Err(io::Error::other(String::from_utf8_lossy(&output.stderr))) }
}
