//! Brings the entries and run records of format 1 under the chain, without changing them.
//!
//! `log.seal` lists the hash of each, and the first chained entry has that file's hash as its `previous`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::ops::ControlFlow;

use super::entry::RunId;
use super::lines::{self, Position};
use super::paths;
use crate::skill::Digest;
use crate::store::{Durability, Home, if_exists, names_in, write_whole};

pub struct Seal {
    pub digest: Digest,
    pub lines: Vec<Digest>,
    pub records: BTreeMap<RunId, Digest>,
}

/// Seals all that is in the log now. Returns how many lines that is, and the seal's hash.
pub fn write(home: &Home) -> io::Result<(u64, Digest)> {
    let (mut listed, mut count) = (String::new(), 0);
    lines::forwards(home, Position::default(), |line| {
        count += 1;
        let _ = writeln!(listed, "{} {count}", Digest::of(line));
        Ok(ControlFlow::Continue(()))
    })?;
    for id in names_in(&paths::records(home))?.iter().filter_map(|name| paths::run_of_record(name)) {
        let record = fs_err::read(paths::record(home, &id))?;
        if !is_of_format_2(&record) {
            let _ = writeln!(listed, "{} logs/{id}.json", Digest::of(&record));
        }
    }
    if !listed.is_empty() {
        write_whole(&paths::seal(home), listed.as_bytes(), Durability::Flushed)?;
    }
    Ok((count, Digest::of(listed.as_bytes())))
}

/// Such a record was written with a chained entry. A seal must not cover up the loss of that entry.
pub fn is_of_format_2(record: &[u8]) -> bool {
    serde_json::from_slice::<serde_json::Value>(record).is_ok_and(|record| record.get("output_sha256").is_some())
}

/// A home that never had format 1 has no such file, which counts as an empty one.
pub fn read(home: &Home) -> io::Result<Seal> {
    let bytes = if_exists(fs_err::read(paths::seal(home)))?.unwrap_or_default();
    let mut seal = Seal { digest: Digest::of(&bytes), lines: Vec::new(), records: BTreeMap::new() };
    for (digest, name) in String::from_utf8_lossy(&bytes).lines().filter_map(|line| line.split_once(' ')) {
        // The chain notices a seal that was changed.
        let Ok(digest) = digest.parse() else { continue };
        match name.strip_prefix("logs/").and_then(paths::run_of_record) {
            Some(id) => drop(seal.records.insert(id, digest)),
            None => seal.lines.push(digest),
        }
    }
    Ok(seal)
}
