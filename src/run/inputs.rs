//! Copies a call's files into its run folder.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use tokio_util::sync::CancellationToken;

use super::places::Places;
use crate::error::{Error, Kind, Result};
use crate::skill::Digest;
use crate::skill::manifest::Inputs;
use crate::store::create_private_folder;
use crate::store::log::LoggedFile;
use crate::text;

pub struct Input {
    /// Under the name that the caller gave.
    pub file: LoggedFile,
    /// Relative to the script's folder.
    pub copy: String,
}

pub struct Copier<'a> {
    places: &'a Places,
    work: &'a Path,
    cancel: &'a CancellationToken,
    /// How often each name has been used, in lower case for the disks that ignore it.
    uses: HashMap<String, usize>,
}

impl<'a> Copier<'a> {
    pub fn new(places: &'a Places, work: &'a Path, cancel: &'a CancellationToken) -> Self {
        Self { places, work, cancel, uses: HashMap::new() }
    }

    pub fn copy(&mut self, name: &str, rule: &Inputs) -> Result<Input> {
        if self.cancel.is_cancelled() {
            return Err(super::cancelled());
        }
        let refuse =
            |why: String, hint: &str| Kind::BadInput.because(format!("{} {why}", text::quoted(name))).hint(hint);
        let located = self.places.locate(name)?;
        let real = located.path();
        if real.is_dir() {
            return Err(refuse("is a folder".into(), "Name the files in it."));
        }
        let file_name =
            Path::new(name.strip_prefix("out:").unwrap_or(name)).file_name().unwrap_or_default().to_string_lossy();
        if !rule.accepts(&file_name) || !rule.accepts(&real.to_string_lossy()) {
            let wanted = text::list(&rule.extensions);
            return Err(refuse(
                format!("is not a file that this script takes ({wanted})"),
                "Save it in that format, or name another file.",
            ));
        }
        let unreadable = |error| refuse(format!("cannot be read: {error}"), "Check the file and its permissions.");
        let source = located.open().map_err(unreadable)?;
        let limit = rule.max_mb << 20;
        let too_large = || {
            refuse(format!("is larger than this script's limit of {} MB", rule.max_mb), "Split it into smaller files.")
        };
        if source.metadata().map_err(unreadable)?.len() > limit {
            return Err(too_large());
        }
        let copy = self.place_for(&file_name);
        let target = self.work.join(&copy);
        target.parent().map_or(Ok(()), create_private_folder)?;
        let copied =
            fs_err::File::create_new(target).and_then(|target| Digest::of_copy(source.take(limit + 1), target));
        let (sha256, bytes) =
            copied.map_err(|error| Error::from(error).about(format!("copying {}", text::quoted(name))))?;
        if bytes > limit {
            return Err(too_large());
        }
        Ok(Input { file: LoggedFile { name: name.to_owned(), sha256, bytes }, copy })
    }

    fn place_for(&mut self, file_name: &str) -> String {
        // A file named like one of the numbered folders goes into one as well.
        let start = usize::from(file_name.bytes().all(|byte| byte.is_ascii_digit()));
        let uses = self.uses.entry(file_name.to_lowercase()).or_insert(start);
        *uses += 1;
        if *uses == 1 { format!("in/{file_name}") } else { format!("in/{uses}/{file_name}") }
    }
}
