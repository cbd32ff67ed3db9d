//! skillgate's own code in an environment, which an interpreter runs as it starts.
//!
//! It belongs to this program and not to a build, so it is compared and renewed before each run.

use std::io::{self, Write};
use std::path::Path;

/// Another run may be starting in this environment, so the file is replaced in one step.
pub fn renew(folder: &Path, name: &str, code: &str) -> io::Result<()> {
    let path = folder.join(name);
    if std::fs::read(&path).is_ok_and(|installed| installed == code.as_bytes()) {
        return Ok(());
    }
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(code.as_bytes())?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
