//! Gives inputs the digests that their copies would have, without making copies.

use std::io;
use std::path::PathBuf;

use super::contents::{self, Contents, Sources, refuse};
use super::copies::Input;
use super::plan::{Planned, plan_without};
use crate::error::Result;
use crate::skill::Digest;
use crate::skill::manifest::{self, Arguments, Script};
use crate::store::folder;

/// A file's digest and size, after the checks that a call would make of it.
pub fn hash_file(sources: &Sources, written: &str, name: &str, rule: &manifest::Inputs) -> Result<(Digest, u64)> {
    hash(&contents::file(sources, written, name, rule)?, written)
}

/// The inputs of a call, apart from those of one argument.
pub fn hash_all_but(argument: &str, script: &Script, arguments: &Arguments, sources: &Sources) -> Result<Vec<Input>> {
    let describe = |input: &Planned| {
        let (sha256, bytes) = hash(&input.contents, &input.written)?;
        Ok(Input::of(input, sha256, bytes, PathBuf::new(), sources.folders))
    };
    plan_without(Some(argument), script, arguments, sources)?.inputs.iter().map(describe).collect()
}

fn hash(contents: &Contents, written: &str) -> Result<(Digest, u64)> {
    let read = || match contents {
        Contents::File { source, .. } => Digest::of_copy(source.open()?, io::sink()),
        Contents::Draft(draft) => Digest::of_copy(draft.filled.as_bytes(), io::sink()),
        Contents::Folder { source, tree } => {
            let root = folder::open(&source.path())?;
            tree.digest(|below, _| Digest::of_copy(folder::open_plain_file(&root, below)?, io::sink()))
        }
    };
    // The system's own message could hold a name from inside a folder.
    read().map_err(|error: io::Error| {
        refuse(written, &format!("cannot be read: {}", error.kind()), "Check the file and its permissions.")
    })
}
