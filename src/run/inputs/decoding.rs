//! Turns the copy of a text file into UTF-8. Each file is decoded by itself, in memory that does not grow with it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8};

const CHUNK: usize = 64 << 10;
/// Guessing is slow, and learns little more after this many chunks that are not ASCII.
const CHUNKS_TO_GUESS_FROM: usize = 16;

pub enum Decoded {
    /// It was UTF-8 with no byte order mark, and is untouched.
    AsItWas,
    /// From Unicode, or from the encoding that the caller named.
    Converted,
    Guessed(&'static Encoding),
    /// It is not text in this encoding.
    Unreadable(&'static Encoding),
}

/// `named` applies only if the file is not Unicode.
pub fn decode_in_place(path: &Path, named: Option<&'static Encoding>) -> io::Result<Decoded> {
    let marked = Encoding::for_bom(open(path)?.fill_buf()?).map(|(encoding, _)| encoding);
    if marked.is_none() && decode(path, UTF_8, &mut io::sink())? {
        return Ok(Decoded::AsItWas);
    }
    let (encoding, outcome) = match marked.or(named) {
        Some(known) => (known, Decoded::Converted),
        None => guess(path).map(|guessed| (guessed, Decoded::Guessed(guessed)))?,
    };
    let mut converted = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    if !decode(path, encoding, &mut converted)? {
        return Ok(Decoded::Unreadable(encoding));
    }
    converted.persist(path)?;
    Ok(outcome)
}

fn open(path: &Path) -> io::Result<BufReader<File>> {
    Ok(BufReader::with_capacity(CHUNK, File::open(path)?))
}

/// Returns whether all of it was text. A zero byte is not: it shows a binary file, or UTF-16 that has no mark.
fn decode(path: &Path, encoding: &'static Encoding, output: &mut impl Write) -> io::Result<bool> {
    let (mut input, mut decoder, mut text) = (open(path)?, encoding.new_decoder_with_bom_removal(), vec![0; CHUNK]);
    loop {
        let bytes = input.fill_buf()?;
        let is_last = bytes.is_empty();
        let (result, read, written) = decoder.decode_to_utf8_without_replacement(bytes, &mut text, is_last);
        if matches!(result, DecoderResult::Malformed(..)) || text[..written].contains(&0) {
            return Ok(false);
        }
        output.write_all(&text[..written])?;
        input.consume(read);
        if is_last {
            return Ok(true);
        }
    }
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
