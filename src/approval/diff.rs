//! The difference between two versions' files.
//!
//! Invariant: no byte of a text file is hidden. Only binary files are summarised, and no script counts as binary.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::skill::{Digest, Files, Language, SkillPath};
use crate::text;

const CONTEXT_LINES: usize = 3;
/// After this the diff is still complete, only not the shortest.
const PATIENCE: Duration = Duration::from_millis(300);

#[derive(Clone, Debug, Serialize)]
pub struct FileChange {
    /// Safe to display.
    pub path: String,
    #[serde(skip)]
    pub file: SkillPath,
    pub change: Change,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Added,
    Changed,
    Removed,
}
serde_plain::derive_display_from_serialize!(Change);

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Hunks(Vec<Vec<Line>>),
    Binary { bytes: u64, sha256: Digest },
}

#[derive(Clone, Debug, Serialize)]
pub struct Line {
    /// `+`, `-` or a space.
    pub sign: char,
    /// In the new file, or for a removed line in the old.
    pub number: usize,
    pub text: String,
}

pub fn between(old: &Files, new: &Files) -> Vec<FileChange> {
    let paths: BTreeSet<_> = old.iter().chain(new.iter()).map(|(path, _)| path).collect();
    paths.into_iter().filter_map(|path| change(path, old.get(path.as_str()), new.get(path.as_str()))).collect()
}

fn change(path: &SkillPath, old: Option<&[u8]>, new: Option<&[u8]>) -> Option<FileChange> {
    let (change, shown) = match (old, new) {
        (None, Some(new)) => (Change::Added, new),
        (Some(old), None) => (Change::Removed, old),
        (Some(old), Some(new)) if old != new => (Change::Changed, new),
        _ => return None,
    };
    let body = if is_binary(path, shown) {
        Body::Binary { bytes: shown.len() as u64, sha256: Digest::of(shown) }
    } else {
        let old = old.filter(|old| !is_binary(path, old));
        Body::Hunks(hunks(&decode(old.unwrap_or_default()), &decode(new.unwrap_or_default())))
    };
    Some(FileChange { path: text::line(path.as_str()), file: path.clone(), change, body })
}

/// A few stray bytes do not make a file binary, or they would hide the rest of it.
pub fn is_binary(path: &SkillPath, bytes: &[u8]) -> bool {
    let is_script = Language::of(path).is_some() || bytes.starts_with(b"#!");
    let is_prose = [".md", ".yaml", ".txt"].iter().any(|extension| path.has_extension(extension));
    if is_script || is_prose || !bytes.contains(&0) {
        return false;
    }
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    let invalid: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    invalid + bytes.iter().filter(|byte| is_control(byte)).count() > bytes.len() / 10
}

fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "<0x{byte:02X}>");
        }
    }
    text
}

fn hunks(old: &str, new: &str) -> Vec<Vec<Line>> {
    // Lines also end at a lone carriage return here, as they do for Python.
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    let line = |change: similar::Change<&str>| Line {
        sign: match change.tag() {
            ChangeTag::Equal => ' ',
            ChangeTag::Insert => '+',
            ChangeTag::Delete => '-',
        },
        number: change.new_index().or(change.old_index()).unwrap_or_default() + 1,
        text: text::block(&change.value().trim_end_matches('\n').replace('\r', "␍")),
    };
    let groups = diff.grouped_ops(CONTEXT_LINES);
    groups.iter().map(|group| group.iter().flat_map(|op| diff.iter_changes(op)).map(line).collect()).collect()
}
