//! Reads a run's inputs as text, block by block, for masking to look for numbers and dates in.
//!
//! Invariant: what cannot be read as text is reported as unsearched, never taken to hold nothing. Memory does not grow
//! with a file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};

use super::copies::Inputs;
use super::office;
use crate::mask::{Block, Findings, MARGIN, Search};

const BLOCK: usize = 96 << 10;
/// From this size on, a second thread shares the work.
const LARGE: u64 = 4 << 20;
/// An archive that unpacks to more counts as unsearched.
const MAX_UNPACKED: u64 = 1 << 30;
/// These are text, but keep their content in an encoding of their own.
const ENCODED: [&str; 3] = ["eml", "mbox", "rtf"];

impl Inputs {
    /// `copies` is the folder of inputs. `more` is text that the run got in another way.
    pub fn search(&self, copies: &Path, more: &str, search: Search, has_unsearched_data: bool) -> Findings {
        let (lines, is_whole) = std::thread::scope(|scope| {
            let helper = (self.bytes() >= LARGE).then(|| {
                let (sender, blocks) = sync_channel(4);
                scope.spawn(|| blocks.into_iter().for_each(|block| search.scan(block)));
                sender
            });
            let mut scanner = Scanner { search: &search, helper, text: Vec::new(), start: 0, lines: 0, all_lines: 0 };
            let mut is_whole = scanner.text_from(more.as_bytes()).is_ok();
            for (place, file) in self.as_they_were(copies) {
                is_whole &= scanner.text_from(place.to_string_lossy().as_bytes()).is_ok();
                is_whole &= file.and_then(|file| scanner.file(&place, file)).is_ok();
            }
            (scanner.all_lines, is_whole)
        });
        search.finish(lines, !is_whole || has_unsearched_data)
    }
}

/// Cuts the text that is written to it into blocks. Flushing it ends a file or a sheet.
struct Scanner<'a> {
    search: &'a Search,
    helper: Option<SyncSender<Block>>,
    text: Vec<u8>,
    /// The bytes before this were searched, and are only the next block's margin.
    start: usize,
    lines: u64,
    all_lines: u64,
}

fn is_binary(start: &[u8]) -> bool {
    start.contains(&0) || memchr::memmem::find(&start[..start.len().min(1024)], b"%PDF-").is_some()
}

fn has_extension(name: &Path, extensions: &[&str]) -> bool {
    name.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

impl Scanner<'_> {
    fn file(&mut self, name: &Path, file: File) -> io::Result<()> {
        let mut file = BufReader::new(file);
        if file.fill_buf()?.starts_with(b"PK\x03\x04") {
            return self.archive(file);
        }
        if office::is_part(file.fill_buf()?) {
            return self.office_part(file);
        }
        self.plain(name, file)
    }

    fn archive(&mut self, file: impl Read + Seek) -> io::Result<()> {
        let (mut archive, mut room, mut outcome) = (zip::ZipArchive::new(file)?, MAX_UNPACKED, Ok(()));
        let is_document = office::MARKS_OF_A_DOCUMENT.iter().any(|name| archive.index_for_name(name).is_some());
        for index in 0..archive.len() {
            let member = archive.by_index(index)?;
            let (name, size) = (member.name()?.into_owned(), member.size());
            room = room.checked_sub(size).ok_or(io::ErrorKind::FileTooLarge)?;
            let mut member = BufReader::new(member.take(size));
            let searched = match is_document {
                true if office::is_decoration(&name) => Ok(()),
                true if has_extension(Path::new(&name), &["xml"]) => self.office_part(member),
                _ if member.fill_buf()?.starts_with(b"PK\x03\x04") => Err(io::ErrorKind::InvalidData.into()),
                _ => self.text_from(name.as_bytes()).and_then(|()| self.plain(Path::new(&name), member)),
            };
            outcome = outcome.and(searched);
        }
        outcome
    }

    fn office_part(&mut self, part: impl BufRead) -> io::Result<()> {
        office::write_text(part, self).and(self.flush())
    }

    fn plain(&mut self, name: &Path, mut file: impl BufRead) -> io::Result<()> {
        let start = file.fill_buf()?;
        if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(start).filter(|_| start.contains(&0)) {
            return super::decoding::decode(file, encoding, self).and_then(|is_text| {
                self.flush()?;
                if is_text { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
            });
        }
        if is_binary(start) || has_extension(name, &ENCODED) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.text_from(file)
    }

    fn text_from(&mut self, mut text: impl Read) -> io::Result<()> {
        while text.by_ref().take(BLOCK as u64).read_to_end(&mut self.text)? > 0 {
            self.scan_if_full();
        }
        self.flush()
    }

    fn scan_if_full(&mut self) {
        if self.text.len() < BLOCK {
            return;
        }
        let end = self.text.len() - MARGIN;
        let mut next = Vec::with_capacity(BLOCK + 3 * MARGIN);
        next.extend_from_slice(&self.text[end - MARGIN..]);
        self.scan_up_to(end);
        (self.text, self.start) = (next, MARGIN);
    }

    fn scan_up_to(&mut self, end: usize) {
        let block = Block { bytes: std::mem::take(&mut self.text), own: self.start..end, lines_before: self.lines };
        let lines = memchr::memchr_iter(b'\n', &block.bytes[block.own.clone()]).count() as u64;
        self.lines += lines;
        self.all_lines += lines;
        let left_to_us = match &self.helper {
            Some(helper) => match helper.try_send(block) {
                Ok(()) => return,
                Err(TrySendError::Full(block) | TrySendError::Disconnected(block)) => block,
            },
            None => block,
        };
        self.search.scan(left_to_us);
    }
}

impl Write for Scanner<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.text.extend_from_slice(bytes);
        self.scan_if_full();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.scan_up_to(self.text.len());
        (self.start, self.lines) = (0, 0);
        Ok(())
    }
}
