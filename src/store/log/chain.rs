//! Appends an entry, tied by hash to the one before it.
//!
//! A line ends with `,"number":N,"previous":"…","hash":"…"}`, and `hash` is that of all its bytes before `,"hash"`.
//! `log.head` notes the last entry that was written whole. That tells a line which a crash cut short, and which is
//! dropped, from one that was cut later, and whose loss stays visible.

use std::io::{self, Write};
use std::ops::ControlFlow;

use serde::Deserialize;

use super::entry::Entry;
use super::{lines, paths, seal};
use crate::skill::Digest;
use crate::store::{Home, Lock, if_exists};

const HASH_KEY: &str = ",\"hash\":\"";
const HASH_SUFFIX_LENGTH: usize = HASH_KEY.len() + 64 + "\"}".len();

/// A line's place in the chain.
#[derive(Deserialize)]
pub struct Link {
    pub number: u64,
    pub previous: Digest,
    pub hash: Digest,
}

impl Link {
    /// `None` for a line of format 1, or a damaged one.
    pub fn of(line: &[u8]) -> Option<Self> {
        let start = memchr::memmem::rfind(line, b",\"number\":")?;
        serde_json::from_slice(&[b"{", &line[start + 1..]].concat()).ok()
    }

    pub fn fits(&self, line: &[u8]) -> bool {
        let (body, suffix) = line.split_at(line.len().saturating_sub(HASH_SUFFIX_LENGTH));
        suffix.starts_with(HASH_KEY.as_bytes()) && Digest::of(body) == self.hash
    }
}

/// The newest entry, and the log's length after it.
pub struct Head {
    pub number: u64,
    pub hash: Digest,
    length: u64,
}

impl Head {
    /// The caller holds the log's lock.
    pub fn read(home: &Home) -> io::Result<Option<Self>> {
        let parse = |bytes: Vec<u8>| {
            let mut words = std::str::from_utf8(&bytes).ok()?.split_whitespace();
            let (number, hash, length) = (words.next()?, words.next()?, words.next()?);
            Some(Self { number: number.parse().ok()?, hash: hash.parse().ok()?, length: length.parse().ok()? })
        };
        Ok(if_exists(fs_err::read(paths::head(home)))?.and_then(parse))
    }

    /// It has a fixed size and is written in place, which is quick and needs no free space.
    fn write(&self, home: &Home) -> io::Result<()> {
        let mut file = fs_err::OpenOptions::new().write(true).create(true).open(paths::head(home))?;
        file.write_all(format!("{:020} {} {:020}\n", self.number, self.hash, self.length).as_bytes())
    }
}

pub fn append(home: &Home, entry: &Entry) -> io::Result<()> {
    let fields = serde_json::to_string(entry)?;
    let fields = fields.strip_suffix('}').unwrap_or(&fields);
    let _lock = Lock::exclusive(&paths::lock(home))?;
    let mut file = fs_err::OpenOptions::new().append(true).create(true).open(paths::entries(home))?;
    let length = file.metadata()?.len();
    let last = match Head::read(home)? {
        Some(head) if head.length == length => head,
        noted => find_head(home, &mut file, noted)?,
    };
    let number = last.number.saturating_add(1);
    let body = format!("{fields},\"number\":{number},\"previous\":\"{}\"", last.hash);
    let hash = Digest::of(body.as_bytes());
    let line = format!("{body}{HASH_KEY}{hash}\"}}\n");
    file.write_all(line.as_bytes())?;
    // The entry stands without this: the next append finds it at the end of the log.
    let _ = Head { number, hash, length: last.length + line.len() as u64 }.write(home);
    Ok(())
}

/// For a log that is not as `noted`: it is new, has format 1, met a crash or a full disk, or was changed by hand.
fn find_head(home: &Home, file: &mut fs_err::File, noted: Option<Head>) -> io::Result<Head> {
    let mut newest = None;
    lines::backwards(home, None, |line, _| {
        newest = Link::of(line);
        if newest.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    let newest = newest.filter(|link| noted.as_ref().is_none_or(|noted| link.number >= noted.number));
    let whole = lines::end(home)?.0;
    if whole < file.metadata()?.len() {
        if newest.is_some() {
            // No entry that was written whole is lacking, so this is the start of one whose append failed.
            fs_err::OpenOptions::new().write(true).open(paths::entries(home))?.set_len(whole)?;
        } else {
            file.write_all(b"\n")?;
        }
    }
    let (number, hash) = match (newest, noted) {
        (Some(link), Some(noted)) if link.number == noted.number => (noted.number, noted.hash),
        (Some(link), _) => (link.number, link.hash),
        // Going on from the noted entry keeps the gap in the chain.
        (None, Some(noted)) => (noted.number, noted.hash),
        (None, None) => {
            home.upgrade_format()?;
            seal::write(home)?
        }
    };
    Ok(Head { number, hash, length: file.metadata()?.len() })
}
