//! Who may approve, and whether a model may ask to read a file: the home's configuration, under the machine's policy.
//!
//! Invariant: the policy's path is fixed, and no configuration, flag or variable can make the result weaker than it says.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::config::{Config, Mode, read_toml};
use crate::error::{Kind, Result};

/// On Windows not in `ProgramData`, where any user can create a file.
pub const MACHINE_FILE: &str = if cfg!(windows) {
    r"C:\Program Files\skillgate\policy.toml"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/skillgate/policy.toml"
} else {
    "/etc/skillgate/policy.toml"
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Machine {
    approval: Option<Mode>,
    reviewers: Option<PathBuf>,
    allow_try: bool,
    allow_reading: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct Policy {
    pub mode: Mode,
    /// A file in OpenSSH's `allowed_signers` format.
    pub reviewers: Option<PathBuf>,
    /// Whether `try` may run what nobody has signed.
    pub allows_trials: bool,
    /// Whether `ask_to_read` is offered.
    pub allows_reading: bool,
}

impl Policy {
    pub(super) fn read(config: &Config, home: &Path) -> Result<Self> {
        let path = Path::new(MACHINE_FILE);
        let machine = match fs_err::symlink_metadata(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Machine::default(),
            _ => require_protected(path).and_then(|()| read_toml(path))?,
        };
        let is_imposed = machine.approval == Some(Mode::TwoParty);
        let reviewers = match machine.reviewers.map(|file| path.with_file_name("").join(file)) {
            Some(file) => require_protected(&file).map(|()| Some(file))?,
            None if is_imposed => None,
            None => config.reviewers.as_ref().map(|file| home.join(file)),
        };
        let mode = machine.approval.max(config.approval).unwrap_or(Mode::Local);
        if mode == Mode::TwoParty && reviewers.is_none() {
            let place = if is_imposed { MACHINE_FILE } else { "config.toml" };
            return Err(Kind::Refused
                .because(format!("{place} asks for two-party approval, and names no reviewers"))
                .hint("Add `reviewers = \"FILE\"` to it, with a file in the format of allowed_signers."));
        }
        let allows_reading = machine.allow_reading != Some(false) && config.allow_reading != Some(false);
        Ok(Self { mode, reviewers, allows_trials: !is_imposed || machine.allow_try, allows_reading })
    }
}

/// A policy that its subject can rewrite or swap is a mistake, and nothing runs under it.
fn require_protected(file: &Path) -> Result<()> {
    let real = fs_err::canonicalize(file)?;
    for path in file.ancestors().chain(real.ancestors()) {
        if is_open_to_users(&fs_err::metadata(path)?) {
            return Err(Kind::Refused
                .because(format!("the machine's policy rests on {}, which others than root can change", path.display()))
                .hint("An administrator must give it to root, and take away the others' right to write."));
        }
    }
    Ok(())
}

#[cfg(unix)]
fn is_open_to_users(file: &std::fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    // Inside a user namespace, as in a rootless container, the machine's root shows as this id.
    const UNMAPPED: u32 = 65534;
    let is_roots = file.uid() == 0 || file.uid() == UNMAPPED && rustix::process::geteuid().as_raw() != UNMAPPED;
    !is_roots || file.mode() & 0o022 != 0
}

/// Access lists are not examined, so the administrator keeps these files under Program Files.
#[cfg(windows)]
fn is_open_to_users(_: &std::fs::Metadata) -> bool {
    false
}
