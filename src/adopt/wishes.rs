//! The lock files that a draft needs. A person confirms the guessed packages of each before it is made.

use super::{Draft, Locked, LockedFromNpm, Wanted, lock, lock_npm};
use crate::environment::Progress;
use crate::error::{Error, Result};
use crate::skill::manifest::{NodeRequirement, PythonRequirement};
use crate::skill::{Files, LockFile, package_list};
use crate::store::Home;

/// The packages for one lock file.
pub struct Wishes<'a> {
    pub packages: &'a [Wanted],
    registry: Registry<'a>,
}

enum Registry<'a> {
    Python(&'a PythonRequirement),
    Npm { node: &'a NodeRequirement, folder: &'a str },
}

#[derive(Default)]
pub struct LockFiles {
    /// By their paths in the skill.
    pub files: Vec<(String, Vec<u8>)>,
    /// A sentence for each package that could not be pinned.
    pub warnings: Vec<String>,
}

impl Draft {
    /// `python` is that of the manifest that will be used, which may be an earlier one than this draft.
    pub fn wishes<'a>(&'a self, files: &Files, python: &'a PythonRequirement) -> Vec<Wishes<'a>> {
        let mut all = Vec::new();
        // Even an empty lock file is needed beside a requirements.txt that is not one.
        if !LockFile::is_in(files) && (!self.packages.is_empty() || LockFile::find(files).is_some()) {
            all.push(Wishes { packages: &self.packages, registry: Registry::Python(python) });
        }
        if let Some(node) = &self.node {
            for (folder, packages) in &self.npm_packages {
                all.push(Wishes { packages, registry: Registry::Npm { node, folder } });
            }
        }
        all
    }
}

impl Wishes<'_> {
    pub fn registry_name(&self) -> &'static str {
        match self.registry {
            Registry::Python(_) => "Python",
            Registry::Npm { .. } => "npm",
        }
    }

    /// Pins `wanted`, which are those of the packages that a person agreed to.
    pub fn lock(&self, home: &Home, files: &Files, wanted: &[Wanted], progress: Progress) -> Result<LockFiles> {
        let (files, left_out) = match self.registry {
            Registry::Python(python) => {
                let Locked { text, left_out } = lock(home, python, wanted, progress)?;
                (vec![(package_list::file_for_lock(files).to_owned(), text.into_bytes())], left_out)
            }
            Registry::Npm { .. } if wanted.is_empty() => return Ok(LockFiles::default()),
            Registry::Npm { node, folder } => {
                let LockedFromNpm { files, left_out } = lock_npm(home, node, files, folder, wanted, progress)?;
                (files, left_out)
            }
        };
        let warn = |(Wanted { requirement, origin, .. }, why): &(Wanted, Error)| {
            format!("{requirement} is left out, though {origin}: {}", why.cause())
        };
        Ok(LockFiles { files, warnings: left_out.iter().map(warn).collect() })
    }
}
