//! Measures a job's folder, for its disk limit.

use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::Path;

use walkdir::WalkDir;

/// The least that a file or folder counts for, so that empty ones cannot be made without end.
pub const BLOCK: u64 = 4096;
const MAX_DEPTH: usize = 100;

pub fn charge(file: &Metadata) -> u64 {
    let length = file.len().max(BLOCK);
    #[cfg(unix)]
    let length = length.max(std::os::unix::fs::MetadataExt::blocks(file) * 512);
    length
}

/// Stops counting above `enough`. What is too deep or too closed to measure counts as too large.
pub fn folder_size(folder: &Path, enough: u64) -> u64 {
    let is_out_of_reach = |error: &std::io::Error| {
        // Windows also denies access to what is just being deleted.
        error.kind() == ErrorKind::InvalidFilename || cfg!(unix) && error.kind() == ErrorKind::PermissionDenied
    };
    let mut size = 0_u64;
    for entry in WalkDir::new(folder) {
        // Not the entry's own metadata, which on Windows is stale while the file is open.
        let measured =
            entry.map_err(std::io::Error::from).and_then(|entry| Ok((entry.depth(), entry.path().symlink_metadata()?)));
        match measured {
            Ok((depth, file)) if depth <= MAX_DEPTH => size = size.saturating_add(charge(&file)),
            Err(error) if !is_out_of_reach(&error) => {}
            _ => return u64::MAX,
        }
        if size > enough {
            break;
        }
    }
    size
}
