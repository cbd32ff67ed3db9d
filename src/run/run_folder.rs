//! A run's folder in the home. It holds copies of the user's data, so it lives no longer than the run.
//!
//! ```text
//! runs/<id>/skill/   the approved bytes, read-only to the script
//! runs/<id>/work/    the script's folder: request.json, in/, out/, home/, tmp/, here/
//! runs/<id>/stdout   what the script prints
//! runs/<id>.lock     held while the run's process lives
//! ```

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Result;
use crate::store::log::RunId;
use crate::store::{Home, Lock, create_private_folder, folder, names_in};

pub const WORK: &str = "work";
pub const STDOUT: &str = "stdout";
/// These are inside [`WORK`].
pub const INPUTS: &str = "in";
pub const OUTPUTS: &str = "out";
pub const HERE: &str = "here";
pub const HOME: &str = "home";
pub const TEMPORARY: &str = "tmp";
pub const REQUEST: &str = "request.json";
pub const STDIN: &str = "stdin";
pub const CERTIFICATES: &str = "certificates.pem";
/// The files that skillgate writes for the script.
pub const GIVEN_FILES: [&str; 3] = [REQUEST, STDIN, CERTIFICATES];

pub struct RunFolder {
    id: RunId,
    path: PathBuf,
    /// Whatever clears the folder when it is dropped.
    _keeper: Arc<dyn Send + Sync>,
}

/// Deletes a folder that was made for one run, or for a waiting interpreter.
struct Owner {
    path: PathBuf,
    _lock: Lock,
}

fn runs(home: &Home) -> PathBuf {
    home.root().join("runs")
}

/// Held shared while a run's lock is made and taken, so that no sweep finds it free in between.
fn gate(home: &Home) -> PathBuf {
    home.root().join("runs.lock")
}

impl RunFolder {
    pub fn create(home: &Home, id: RunId) -> Result<Self> {
        let path = runs(home).join(id.as_str());
        let gate = Lock::shared(&gate(home))?;
        let owner = Owner { _lock: Lock::exclusive(&path.with_extension("lock"))?, path: path.clone() };
        drop(gate);
        Ok(Self { id, path, _keeper: Arc::new(owner) })
    }

    /// Moves the run with its inputs into the folder at `path`, which `lender` clears once the run has let go of it.
    pub fn move_to(&mut self, path: PathBuf, lender: Arc<dyn Send + Sync>) -> std::io::Result<()> {
        let own = std::mem::replace(self, Self { id: self.id.clone(), path, _keeper: lender });
        if own.inputs().exists() { fs_err::rename(own.inputs(), self.inputs()) } else { Ok(()) }
    }

    /// A waiting interpreter may have left a link under this name, which is refused and never followed.
    pub fn write_for_script(&self, name: &str, bytes: &[u8]) -> std::io::Result<()> {
        std::io::Write::write_all(&mut fs_err::File::create_new(self.work().join(name))?, bytes)
    }

    pub fn id(&self) -> &RunId {
        &self.id
    }

    /// The last part of its path, which is random and the same in any spelling of that path.
    pub fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or(self.id.as_str())
    }

    /// Out of the script's reach.
    pub fn private(&self) -> &Path {
        &self.path
    }

    pub fn skill(&self) -> PathBuf {
        self.path.join("skill")
    }

    pub fn work(&self) -> PathBuf {
        self.path.join(WORK)
    }

    pub fn request(&self) -> PathBuf {
        self.work().join(REQUEST)
    }

    pub fn outputs(&self) -> PathBuf {
        self.work().join(OUTPUTS)
    }

    pub fn inputs(&self) -> PathBuf {
        self.work().join(INPUTS)
    }

    /// Where a command-line script starts, since it expects to be alone there.
    pub fn here(&self) -> PathBuf {
        self.work().join(HERE)
    }

    pub fn stdout(&self) -> PathBuf {
        self.path.join(STDOUT)
    }

    pub fn script_home(&self) -> PathBuf {
        self.work().join(HOME)
    }

    pub fn temporary(&self) -> PathBuf {
        self.work().join(TEMPORARY)
    }
}

/// A folder for files on their way to a run or a skill. Like a run's, it is swept after a crash.
pub struct Uploads(RunFolder);

impl Uploads {
    pub fn new(home: &Home) -> Result<Self> {
        let uploads = Self(RunFolder::create(home, RunId::random())?);
        create_private_folder(&uploads.path())?;
        Ok(uploads)
    }

    pub fn path(&self) -> PathBuf {
        self.0.temporary()
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        if let Err(error) = remove(&self.path) {
            tracing::warn!("a run folder stays until the next start: {}", error.kind());
        }
    }
}

fn remove(path: &Path) -> std::io::Result<()> {
    folder::remove(path)?;
    folder::remove(&path.with_extension("lock"))
}

/// The folder of a run whose process died, claimed so that no other process cleans it up too.
pub struct Abandoned {
    path: PathBuf,
    _lock: Lock,
}

impl Abandoned {
    pub fn all(home: &Home) -> Result<impl Iterator<Item = Result<Self>>> {
        let locks = names_in(&runs(home))?.into_iter().map(|name| runs(home).join(name));
        let locks = locks.filter(|path| path.extension().is_some_and(|extension| extension == "lock"));
        Ok(locks.filter_map(|lock| Self::claim(home, &lock).transpose()))
    }

    fn claim(home: &Home, lock: &Path) -> Result<Option<Self>> {
        let _gate = Lock::exclusive(&gate(home))?;
        Ok(Lock::try_exclusive(lock)?.map(|held| Self { path: lock.with_extension(""), _lock: held }))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn remove(self) -> std::io::Result<()> {
        remove(&self.path)
    }
}
