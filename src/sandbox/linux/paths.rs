//! Every path that a job may reach. Landlock and the mounts are both built from this one list.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::sandbox::{Job, Reach};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub read: Vec<PathBuf>,
    devices: Vec<PathBuf>,
}

impl Policy {
    pub fn get() -> &'static Self {
        static POLICY: LazyLock<Policy> = LazyLock::new(|| {
            toml::from_str(include_str!("../../../sandbox/linux-paths.toml")).expect("the built-in policy is valid")
        });
        &POLICY
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Read,
    Device,
    Write,
}

/// Paths that this machine lacks are included, and skipped by whoever opens them.
pub fn granted(job: &Job) -> impl Iterator<Item = (&Path, Access)> {
    let policy = Policy::get();
    let read = policy.read.iter().chain(&job.readable).map(|path| (path.as_path(), Access::Read));
    let devices = policy.devices.iter().map(|path| (path.as_path(), Access::Device));
    let installer = match &job.reach {
        Reach::Installer { cache } => Some([(Path::new("/"), Access::Read), (cache.as_path(), Access::Write)]),
        _ => None,
    };
    read.chain(devices).chain([(job.folder.as_path(), Access::Write)]).chain(installer.into_iter().flatten())
}
