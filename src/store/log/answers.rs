//! Keeps what a model was told by a call that is no run.
//!
//! A short answer stands in its entry. A long one is a file named by its hash, so one that is given again takes no room.

use std::io::{self, Write};

use super::entry::Entry;
use super::{chain, paths};
use crate::error::{Kind, Result};
use crate::skill::Digest;
use crate::store::{Home, Lock, create_private_folder, if_exists};

const MAX_BYTES_IN_A_LINE: usize = 500;

pub fn append_with_answer(home: &Home, entry: Entry, answer: String) -> io::Result<()> {
    if answer.len() <= MAX_BYTES_IN_A_LINE {
        return chain::append(home, &Entry { answer: Some(answer), ..entry });
    }
    let digest = Digest::of(answer.as_bytes());
    let path = paths::answer(home, &digest);
    let _not_pruned_meanwhile = Lock::shared(&paths::answers_lock(home))?;
    if !path.exists() {
        let folder = path.parent().unwrap_or(home.root());
        create_private_folder(folder)?;
        // Several processes may be giving this answer, so each writes a file of its own first.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(answer.as_bytes())?;
        file.persist(&path)?;
    }
    chain::append(home, &Entry { answer_sha256: Some(digest), ..entry })
}

/// `None` if it is gone. `verify` finds out whether it was pruned.
pub fn long_answer(home: &Home, digest: &Digest) -> Result<Option<String>> {
    match if_exists(fs_err::read(paths::answer(home, digest)))? {
        Some(bytes) if Digest::of(&bytes) != *digest => {
            Err(Kind::Changed.because(format!("the answer {digest} was changed")))
        }
        found => Ok(found.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())),
    }
}
