//! What the server, the supervisor and the script's process tell each other.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::paths::{Access, TMP_IN_RUN_FOLDER};
use crate::sandbox::{Ending, Job, Reach, failure};

/// The layers that this machine supports, beyond seccomp and dropped capabilities.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tier {
    pub namespaces: bool,
    pub landlock: u32,
}

impl Tier {
    /// Landlock 1 forbids renames across folders, so with that version only the mounts protect files.
    pub fn uses_landlock(self) -> bool {
        self.landlock >= 2
    }

    pub fn scopes_signals(self) -> bool {
        self.namespaces || self.landlock >= 6
    }

    /// Whether the kernel itself keeps a script to the unix sockets that its own processes have bound.
    pub fn scopes_sockets(self) -> bool {
        self.namespaces && self.landlock >= 9
    }
}

/// A compiled seccomp filter: each instruction's opcode, two jump offsets and constant.
pub type Filter = Vec<(u16, u8, u8, u32)>;

/// What the server sends the launcher.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub tier: Tier,
    pub job: Job,
    pub granted: Vec<(PathBuf, Access)>,
    pub filter: Filter,
}

impl Order {
    pub fn granted(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.granted.iter().map(|(path, access)| (path.as_path(), *access))
    }

    pub fn is_installer(&self) -> bool {
        matches!(self.job.reach, Reach::Installer { .. })
    }

    pub fn has_hosts(&self) -> bool {
        matches!(self.job.reach, Reach::Hosts(_))
    }

    /// Whether the job gets a /tmp and an account in a root of its own. An installer sees the machine's.
    pub fn has_own_root(&self) -> bool {
        self.tier.namespaces && !self.is_installer()
    }

    /// The folder that the job sees as /tmp, if it has one.
    pub fn private_tmp(&self) -> Option<PathBuf> {
        let folder = self.job.folder.join(TMP_IN_RUN_FOLDER);
        (self.has_own_root() && folder.symlink_metadata().is_ok_and(|found| found.is_dir())).then_some(folder)
    }
}

/// Lets the other side go on: a held job's supervisor, or a child that waits for its root.
#[derive(Serialize, Deserialize)]
pub struct Release;

/// What the supervisor sends back.
#[derive(Serialize, Deserialize)]
pub enum Report {
    /// The script's process group, for the server to end should the supervisor be killed.
    Group(i32),
    /// Comes with the proxy's end of a socket that the script asked for.
    Connection,
    /// A held job can be released.
    Ready {
        is_forked: bool,
    },
    /// A fork's run has ended. Nothing runs until the server lets the job prepare the next.
    Resting(Ending),
    Ended(Ending),
    Failed(Failure),
}

/// A step of confinement that did not work.
#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    step: String,
    cause: String,
}

impl From<Failure> for crate::error::Error {
    fn from(Failure { step, cause }: Failure) -> Self {
        failure(&step, cause)
    }
}

/// Names the step of confinement that an error belongs to.
pub trait Step<T> {
    fn step(self, step: impl Display) -> Result<T, Failure>;
}

impl<T, E: Display> Step<T> for Result<T, E> {
    fn step(self, step: impl Display) -> Result<T, Failure> {
        self.map_err(|cause| Failure { step: step.to_string(), cause: cause.to_string() })
    }
}
