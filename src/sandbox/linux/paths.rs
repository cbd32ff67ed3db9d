//! Every path that a job may reach. Landlock and the mounts are both built from this one list.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::usage::children;
use crate::sandbox::{Job, Reach};

pub const SYSTEM_TMP: &str = "/tmp";
/// With namespaces, a job whose folder holds a folder of this name sees that as /tmp.
pub const TMP_IN_RUN_FOLDER: &str = "tmp";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub read: Vec<PathBuf>,
    devices: Vec<PathBuf>,
}

impl Policy {
    pub fn get() -> &'static Self {
        static POLICY: LazyLock<Policy> = LazyLock::new(|| {
            let policy: Policy = toml::from_str(include_str!("../../../sandbox/linux-paths.toml"))
                .expect("the built-in policy is valid");
            Policy { read: policy.read.iter().flat_map(|pattern| expand(pattern)).collect(), ..policy }
        });
        &POLICY
    }
}

/// The paths that a pattern names. A `*` matches within one name.
fn expand(pattern: &Path) -> Vec<PathBuf> {
    pattern.iter().fold(vec![PathBuf::new()], |folders, name| {
        let Some((start, end)) = name.to_str().and_then(|name| name.split_once('*')) else {
            return folders.iter().map(|folder| folder.join(name)).collect();
        };
        let matches = |path: &PathBuf| {
            let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(start));
            rest.is_some_and(|rest| rest.ends_with(end))
        };
        folders.iter().flat_map(|folder| children(folder)).filter(matches).collect()
    })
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
