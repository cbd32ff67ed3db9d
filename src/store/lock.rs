//! Locks between processes. The system releases them when their holder dies, so none goes stale.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use super::{create_private_folder, if_exists};

/// Held until dropped.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    pub fn exclusive(path: &Path) -> io::Result<Self> {
        let file = open(path)?;
        file.lock()?;
        Ok(Self(file))
    }

    pub fn shared(path: &Path) -> io::Result<Self> {
        let file = open(path)?;
        file.lock_shared()?;
        Ok(Self(file))
    }

    pub fn try_exclusive(path: &Path) -> io::Result<Option<Self>> {
        let file = open(path)?;
        Ok(taken(file.try_lock())?.then(|| Self(file)))
    }

    pub fn try_shared(path: &Path) -> io::Result<Option<Self>> {
        let file = open(path)?;
        Ok(taken(file.try_lock_shared())?.then(|| Self(file)))
    }

    /// Whether someone holds this lock exclusively. Creates nothing.
    pub fn is_held(path: &Path) -> io::Result<bool> {
        let Some(file) = if_exists(File::open(path))? else { return Ok(false) };
        Ok(taken(file.try_lock_shared())?.then(|| Self(file)).is_none())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread is starting holds a copy for a moment.
        let _ = self.0.unlock();
    }
}

fn taken(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn open(path: &Path) -> io::Result<File> {
    let create =
        || fs_err::OpenOptions::new().read(true).write(true).create(true).open(path).map(fs_err::File::into_file);
    match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            path.parent().map_or(Ok(()), create_private_folder)?;
            create()
        }
        // A read-only home can still be listed.
        Err(error) => File::open(path).map_err(|_| error),
        opened => opened,
    }
}
