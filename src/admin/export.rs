//! Packs a skill as a standard Agent Skills ZIP.
//!
//! Invariant: the same files give the same bytes, which import to the same digest.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::import::is_left_out;
use crate::error::{Kind, Result};
use crate::store::Snapshot;
use crate::text;

pub fn zip(snapshot: &Snapshot) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::default())
        .system(System::Unix)
        .unix_permissions(0o644);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in snapshot.files().iter() {
        if let Some(part) = path.as_str().split('/').find(|part| is_left_out(part)) {
            return Err(Kind::Refused
                .because(format!("{} holds {}, which `add` would leave out", snapshot.name(), text::quoted(part)))
                .hint("Move that out of the installed folder."));
        }
        zip.start_file(format!("{}/{path}", snapshot.name()), options).map_err(std::io::Error::from)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish().map_err(std::io::Error::from)?.into_inner())
}
