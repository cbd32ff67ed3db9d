//! SHA-256 digests.

use std::io::{self, Read, Write};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::checked_string::checked_string;
use crate::error::{Error, Kind};

/// A SHA-256 digest in lower-case hex.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest(String);
checked_string!(Digest);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(hex::encode(Sha256::digest(bytes)))
    }

    /// Each part is prefixed with its length, so no two sequences of parts give the same stream.
    pub fn of_parts<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.len() as u64).to_be_bytes());
            hasher.update(part);
        }
        Self(hex::encode(hasher.finalize()))
    }

    /// Of a folder, from the path and digest of each file in it.
    pub fn of_tree(files: &[(String, Self)]) -> Self {
        Self::of_parts(files.iter().flat_map(|(path, digest)| [path.as_bytes(), digest.0.as_bytes()]))
    }

    /// Hashes while copying, so the digest is that of the copy. Also returns its size.
    pub fn of_copy(mut from: impl Read, mut to: impl Write) -> io::Result<(Self, u64)> {
        let mut hasher = Sha256::new();
        let mut buffer = vec![0; 128 << 10];
        let mut size = 0;
        loop {
            let length = from.read(&mut buffer)?;
            if length == 0 {
                return Ok((Self(hex::encode(hasher.finalize())), size));
            }
            hasher.update(&buffer[..length]);
            to.write_all(&buffer[..length])?;
            size += length as u64;
        }
    }

    /// Enough to tell versions apart by eye, though not to approve one.
    pub fn short(&self) -> &str {
        &self.0[..12]
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(hex: &str) -> Result<Self, Error> {
        if hex.len() == 64 && hex.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f')) {
            return Ok(Self(hex.to_owned()));
        }
        Err(Kind::BadInput.because("a SHA-256 digest has 64 hex digits"))
    }
}
