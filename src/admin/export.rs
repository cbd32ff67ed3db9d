//! Packs a skill as a standard Agent Skills ZIP, or puts its signatures into a copy of it.
//!
//! Invariant: the same files give the same bytes, which import to the same digest.

use std::io::{Cursor, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::import::{SIGNATURES_FOLDER, read_draft, require_kept};
use crate::approval::Signed;
use crate::error::{Kind, Result};
use crate::store::{Snapshot, folder};

pub fn zip(snapshot: &Snapshot, signatures: &[Signed]) -> Result<Vec<u8>> {
    snapshot.files().iter().try_for_each(|(path, _)| require_kept(path))?;
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::default())
        .system(System::Unix)
        .unix_permissions(0o644);
    let files = snapshot.files().iter().map(|(path, bytes)| (path.to_string(), bytes));
    let signatures = signatures.iter().flat_map(Signed::files);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files.chain(signatures.map(|(name, bytes)| (format!("{SIGNATURES_FOLDER}/{name}"), bytes))) {
        zip.start_file(format!("{}/{path}", snapshot.name()), options).map_err(std::io::Error::from)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish().map_err(std::io::Error::from)?.into_inner())
}

/// `copy` is the skill's folder in a repository.
pub fn signatures_into(copy: &Path, snapshot: &Snapshot, signatures: &[Signed]) -> Result<()> {
    if read_draft(copy)?.digest() != snapshot.digest() {
        return Err(Kind::Changed
            .because(format!("{} holds another version than the installed {}", copy.display(), snapshot.name()))
            .hint("Name the folder that it was added from, or a ZIP file to write."));
    }
    let target = copy.join(SIGNATURES_FOLDER);
    fs_err::create_dir_all(&target)?;
    // git must not convert their line endings.
    let files = signatures.iter().flat_map(Signed::files).chain([(".gitattributes".to_owned(), &b"* -text\n"[..])]);
    let is_there =
        |(name, bytes): &(String, &[u8])| std::fs::read(target.join(name)).is_ok_and(|there| there == *bytes);
    files.filter(|file| !is_there(file)).try_for_each(|(name, bytes)| folder::write_new(&target.join(name), bytes))
}
