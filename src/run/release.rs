//! A delivered file that the model asks to read, and the question about it.
//!
//! Invariant: the file is read before the question, so a yes covers exactly those bytes. The question holds none of them.

use std::collections::BTreeSet;
use std::io::Read;

use super::question::Question;
use super::runner::Runner;
use crate::error::{Kind, Result};
use crate::skill::Digest;
use crate::store::log::{self, LoggedFile};
use crate::text;

const MAX_TEXT_BYTES: usize = 32 << 10;
const MAX_PICTURE_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub enum Content {
    Text(String),
    Picture { media_type: &'static str, bytes: Vec<u8> },
}

/// Nobody has agreed to it yet.
pub struct Release {
    pub file: LoggedFile,
    pub content: Content,
    pub question: Question,
}

impl Runner {
    pub fn prepare_release(&self, written: &str, reason: &str) -> Result<Release> {
        let refuse =
            |why: &str, hint: &str| Kind::BadInput.because(format!("{} {why}", text::quoted(written))).hint(hint);
        let name = self.placeholders.fill(written, &mut BTreeSet::new())?;
        let source = self.folders.locate(&name, written)?;
        let mut bytes = Vec::new();
        let read = source.open().and_then(|file| file.take(MAX_PICTURE_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|error| refuse(&format!("cannot be read: {error}"), "Name one file from a result's `files`."))?;
        let too_large = || {
            let hint = "Run a script that makes a shorter file, or have the user open it.";
            refuse("is too large: a text may have 32 KB, and a picture 1 MB", hint)
        };
        if bytes.len() > MAX_PICTURE_BYTES {
            return Err(too_large());
        }

        let file = LoggedFile::new(name, Digest::of(&bytes), bytes.len() as u64);
        let path = source.path();
        let origin = log::run_that_delivered(&self.home, path.file_name().unwrap_or_default(), &file.sha256)?;
        let origin = origin.ok_or_else(|| {
            let hint = "Only such a file can be released. Run a script that makes one with what you need.";
            refuse("is not a file that a run delivered, or was changed since", hint)
        })?;
        let content = match (media_type(&bytes), encoding_rs::UTF_8.decode(&bytes)) {
            (Some(media_type), _) => Content::Picture { media_type, bytes: bytes.clone() },
            (None, (text, _, is_garbled)) if is_garbled || text.contains('\0') || text.starts_with("%PDF-") => {
                let hint = "Run a script that turns it into one of those, or have the user open it.";
                return Err(refuse("is neither Unicode text nor a PNG, JPEG, GIF or WebP picture", hint));
            }
            _ if bytes.len() > MAX_TEXT_BYTES => return Err(too_large()),
            (None, (text, ..)) => Content::Text(text.into_owned()),
        };
        let names = self.shown_names();
        let inputs = origin.run.iter().flat_map(|run| &run.inputs).map(|input| names.name(input.callers_name()));
        let question = Question::about_release(written, file.bytes, &origin, &inputs.collect::<Vec<_>>(), reason);
        Ok(Release { file, content, question })
    }
}

/// Of the kinds of picture that models take.
fn media_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}
