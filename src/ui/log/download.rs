//! Serves a delivered file, or a folder as a ZIP.
//!
//! Invariant: what is sent is a private copy whose hash is the logged one, so it is what the run made.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;
use std::sync::Arc;

use maud::html;
use serde::Deserialize;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::error::{Kind, Result};
use crate::run::digest_of_folder;
use crate::skill::Digest;
use crate::store::log::{self, DeliveredTo, LoggedFile, RunId};
use crate::text;
use crate::ui::Console;
use crate::ui::layout::{Tone, notice};
use crate::ui::request::{Reply, Request};

pub fn download(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Address {
        run: RunId,
        index: usize,
    }
    let Address { run: id, index } = request.form()?;
    let run = log::details(&console.home, &id)?.entry.run;
    let found = run.as_ref().and_then(|run| run.outputs.get(index).zip(run.destination.as_ref()));
    let (output, destination) = found.ok_or_else(|| Kind::BadInput.because("this run has no such file"))?;
    let path = destination.path_of(output);
    let mut name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let unavailable = |why: &str| {
        const TITLE: &str = "Nothing to download";
        let why = format!("The result {} {why}.", text::quoted(&output.name));
        Reply::page(
            TITLE,
            html! { h1 { (TITLE) } (notice(Tone::Bad, &why)) p { a href={ "log/" (id) } { "Back to the run" } } },
        )
    };

    let mut copy = tempfile::tempfile_in(console.home.scratch_folder()?)?;
    let digest = if path.is_dir() {
        let digest = pack(&path, &name, &mut copy)?;
        name.push_str(".zip");
        digest
    } else if path.is_file() {
        Digest::of_copy(fs_err::File::open(&path)?, &mut copy)?.0
    } else {
        return Ok(unavailable(&format!("is no longer in {}. It was moved, renamed or deleted", destination.folder)));
    };
    if digest != output.sha256 {
        return Ok(unavailable("was changed after the run, so it is no longer what the run made"));
    }
    copy.rewind()?;
    Ok(Reply::Download { name, content: Box::new(copy) })
}

/// Why there is nothing to download, as far as that shows without reading the file.
pub(super) fn obstacle(destination: &DeliveredTo, output: &LoggedFile) -> Option<&'static str> {
    match destination.path_of(output).metadata() {
        Ok(found) if found.is_dir() || found.len() == output.bytes => None,
        Ok(_) => Some("changed since the run"),
        Err(_) => Some("moved or deleted"),
    }
}

fn pack(folder: &Path, name: &str, into: &mut File) -> io::Result<Digest> {
    let mut zip = ZipWriter::new(into);
    let digest = digest_of_folder(folder, |below, path| {
        let file = fs_err::File::open(path)?;
        let is_large = file.metadata()?.len() >= u64::from(u32::MAX);
        // It only travels within this computer, so compressing it would save no time.
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(is_large);
        zip.start_file(format!("{name}/{below}"), options)?;
        Ok(Digest::of_copy(file, &mut zip)?.0)
    })?;
    zip.finish()?;
    Ok(digest)
}
