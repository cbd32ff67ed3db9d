//! Turns the copy of a text file into UTF-8. Each file is decoded by itself, in memory that does not grow with it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, ISO_2022_JP, UTF_8};

const CHUNK: usize = 64 << 10;
/// Guessing is slow, and learns little more after this many chunks that are not ASCII.
const CHUNKS_TO_GUESS_FROM: usize = 16;

pub enum Decoded {
    /// It was UTF-8 with no byte order mark, and is untouched.
    AsItWas,
    /// From Unicode, or from the encoding that the caller named.
    Converted,
    Guessed(&'static Encoding),
    /// Some lines are UTF-8 and some are not, so any one encoding would garble a part.
    Mixed {
        first_other_line: u64,
    },
    /// It is not text in this encoding.
    Unreadable(&'static Encoding),
}

/// `named` applies only if the file is not Unicode.
pub fn decode_in_place(path: &Path, named: Option<&'static Encoding>) -> io::Result<Decoded> {
    let marked = Encoding::for_bom(open(path)?.fill_buf()?).map(|(encoding, _)| encoding);
    // This encoding has only ASCII bytes, so its text also passes for UTF-8.
    let is_escaped = named == Some(ISO_2022_JP) && decode(open(path)?, ISO_2022_JP, &mut io::sink())?;
    if marked.is_none() && !is_escaped && decode(open(path)?, UTF_8, &mut io::sink())? {
        return Ok(Decoded::AsItWas);
    }
    let (encoding, outcome) = match marked.or(named) {
        Some(known) => (known, Decoded::Converted),
        None => guess(path).map(|guessed| (guessed, Decoded::Guessed(guessed)))?,
    };
    if marked.is_none() && encoding.is_ascii_compatible() {
        let Lines { utf_8, other, first_other } = count_lines(path)?;
        // A short line in Chinese or Ukrainian can be UTF-8 by chance, so a few of them do not overrule the caller.
        let is_doubtful = named.is_none() && encoding.is_single_byte();
        if other > 0 && (utf_8 >= other || utf_8 > 0 && is_doubtful) {
            return Ok(Decoded::Mixed { first_other_line: first_other });
        }
    }
    let mut converted = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    if !decode(open(path)?, encoding, &mut converted)? {
        return Ok(Decoded::Unreadable(encoding));
    }
    let before = path.metadata()?;
    converted.as_file().set_permissions(before.permissions())?;
    converted.as_file().set_modified(before.modified()?)?;
    converted.persist(path)?;
    Ok(outcome)
}

fn open(path: &Path) -> io::Result<BufReader<File>> {
    Ok(BufReader::with_capacity(CHUNK, File::open(path)?))
}

/// Returns whether all of it was text. A zero byte is not: it shows a binary file, or UTF-16 that has no mark.
pub fn decode(mut input: impl BufRead, encoding: &'static Encoding, output: &mut impl Write) -> io::Result<bool> {
    let (mut decoder, mut text) = (encoding.new_decoder_with_bom_removal(), vec![0; CHUNK]);
    loop {
        let bytes = input.fill_buf()?;
        let is_last = bytes.is_empty();
        let (result, read, written) = decoder.decode_to_utf8_without_replacement(bytes, &mut text, is_last);
        if matches!(result, DecoderResult::Malformed(..)) || memchr::memchr(0, &text[..written]).is_some() {
            return Ok(false);
        }
        output.write_all(&text[..written])?;
        input.consume(read);
        if is_last {
            return Ok(true);
        }
    }
}

/// Of a file's lines that are not plain ASCII, how many are UTF-8.
#[derive(Default)]
struct Lines {
    utf_8: u64,
    other: u64,
    first_other: u64,
}

fn count_lines(path: &Path) -> io::Result<Lines> {
    let (mut input, mut lines, mut line, mut number) = (open(path)?, Lines::default(), Vec::new(), 1);
    while input.by_ref().take(CHUNK as u64).read_until(b'\n', &mut line)? > 0 {
        if str::from_utf8(&line).is_ok() {
            lines.utf_8 += u64::from(!line.is_ascii());
        } else {
            lines.other += 1;
            if lines.other == 1 {
                lines.first_other = number;
            }
        }
        number += u64::from(line.ends_with(b"\n"));
        line.clear();
    }
    Ok(lines)
}

fn guess(path: &Path) -> io::Result<&'static Encoding> {
    let (mut input, mut detector) = (open(path)?, EncodingDetector::new(Iso2022JpDetection::Deny));
    let mut telling_chunks = 0;
    while telling_chunks < CHUNKS_TO_GUESS_FROM {
        let bytes = input.fill_buf()?;
        telling_chunks += usize::from(detector.feed(bytes, bytes.is_empty()));
        match bytes.len() {
            0 => break,
            length => input.consume(length),
        }
    }
    Ok(detector.guess(None, Utf8Detection::Deny))
}
