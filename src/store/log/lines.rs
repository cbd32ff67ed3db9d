//! Reads the log's lines in either direction, holding only a block of them at a time.
//!
//! A last line without its line break is being written, or was cut short. It is not read.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

use serde::Deserialize;

use super::paths;
use crate::store::{Home, if_exists};

const BLOCK: usize = 64 << 10;

/// A place between two lines. It stays the same while the log grows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Position(pub(super) u64);

impl std::fmt::Display for Position {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

fn open(home: &Home) -> io::Result<Option<fs_err::File>> {
    if_exists(fs_err::File::open(paths::entries(home)))
}

/// The place after the last whole line.
pub fn end(home: &Home) -> io::Result<Position> {
    let Some(mut file) = open(home)? else { return Ok(Position(0)) };
    let mut end = file.metadata()?.len();
    let mut block = Vec::with_capacity(256);
    while end > 0 {
        let start = end.saturating_sub(256);
        block.clear();
        file.seek(SeekFrom::Start(start))?;
        (&mut file).take(end - start).read_to_end(&mut block)?;
        if let Some(line_break) = memchr::memrchr(b'\n', &block) {
            return Ok(Position(start + line_break as u64 + 1));
        }
        end = start;
    }
    Ok(Position(0))
}

/// Gives `visit` each line from `start` on, and returns the place after the last that it took.
pub fn forwards(
    home: &Home,
    start: Position,
    mut visit: impl FnMut(&[u8]) -> io::Result<ControlFlow<()>>,
) -> io::Result<Position> {
    let Some(mut file) = open(home)? else { return Ok(start) };
    file.seek(SeekFrom::Start(start.0))?;
    let (mut reader, mut line, mut position) = (BufReader::with_capacity(BLOCK, file), Vec::new(), start);
    loop {
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        let Some(whole) = line.strip_suffix(b"\n") else { return Ok(position) };
        if visit(whole)?.is_break() {
            return Ok(position);
        }
        position.0 += line.len() as u64;
    }
}

/// Gives `visit` each line before `before` and the place where it starts, newest first.
pub fn backwards(
    home: &Home,
    before: Option<Position>,
    mut visit: impl FnMut(&[u8], Position) -> ControlFlow<()>,
) -> io::Result<()> {
    let Some(mut file) = open(home)? else { return Ok(()) };
    let end = end(home)?;
    // The last line's own line break is left out.
    let mut unread = before.map_or(end, |before| before.min(end)).0.saturating_sub(1);
    // The end of a line whose start has not been read yet.
    let mut rest = Vec::new();
    while unread > 0 {
        // The block doubles within a long line, so that the line is not copied over and over.
        let start = unread.saturating_sub(BLOCK.max(rest.len()) as u64);
        let mut block = vec![0; usize::try_from(unread - start).map_err(io::Error::other)?];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut block)?;
        block.append(&mut rest);
        while let Some(line_break) = memchr::memrchr(b'\n', &block) {
            if visit(&block[line_break + 1..], Position(start + line_break as u64 + 1)).is_break() {
                return Ok(());
            }
            block.truncate(line_break);
        }
        (rest, unread) = (block, start);
    }
    if !rest.is_empty() {
        let _ = visit(&rest, Position(0));
    }
    Ok(())
}
