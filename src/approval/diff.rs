//! The difference between two versions' files.
//!
//! Invariant: no byte of a text file is hidden. Only binary files are summarised, and no script counts as binary.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{ChangeTag, DiffableStr, TextDiff};

use crate::skill::{Digest, Files, Language, SkillPath};
use crate::text;

const CONTEXT_LINES: usize = 3;
/// For all files together. After this a diff is still complete, only not the shortest.
pub const PATIENCE: Duration = Duration::from_millis(500);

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

impl FileChange {
    /// All of one file, by its path or by the path as it is displayed.
    pub fn whole(files: &Files, written: &str) -> Option<Self> {
        let exact = files.iter().find(|(path, _)| path.as_str() == written);
        let (path, bytes) = exact.or_else(|| files.iter().find(|(path, _)| text::line(path.as_str()) == written))?;
        of_file(path, None, Some(bytes), Instant::now())
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        let hunks = if let Body::Hunks(hunks) = &self.body { &hunks[..] } else { &[] };
        hunks.iter().flatten()
    }

    pub fn text_bytes(&self) -> usize {
        self.lines().map(|line| line.text.len() + 1).sum()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Added,
    Changed,
    Removed,
}
serde_plain::derive_display_from_serialize!(Change);

impl Change {
    pub fn between(old: Option<&[u8]>, new: Option<&[u8]>) -> Option<Self> {
        match (old, new) {
            (None, Some(_)) => Some(Self::Added),
            (Some(_), None) => Some(Self::Removed),
            _ => (old != new).then_some(Self::Changed),
        }
    }
}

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
    /// The parts of `text` that differ from the line that it replaces, or that replaces it.
    #[serde(skip)]
    pub changed_words: Vec<Range<usize>>,
}

pub fn between(old: &Files, new: &Files) -> Vec<FileChange> {
    let paths: BTreeSet<_> = old.iter().chain(new.iter()).map(|(path, _)| path).collect();
    let deadline = Instant::now() + PATIENCE;
    let change = |path: &SkillPath| of_file(path, old.get(path.as_str()), new.get(path.as_str()), deadline);
    paths.into_iter().filter_map(change).collect()
}

pub fn of_file(path: &SkillPath, old: Option<&[u8]>, new: Option<&[u8]>, deadline: Instant) -> Option<FileChange> {
    let (change, shown) = (Change::between(old, new)?, new.or(old)?);
    let body = if is_binary(path, shown) {
        Body::Binary { bytes: shown.len() as u64, sha256: Digest::of(shown) }
    } else {
        let old = old.filter(|old| !is_binary(path, old));
        Body::Hunks(hunks(&decode(old.unwrap_or_default()), &decode(new.unwrap_or_default()), deadline))
    };
    Some(FileChange { path: text::line(path.as_str()), file: path.clone(), change, body })
}

/// A few stray bytes do not make a file binary, or they would hide the rest of it.
pub fn is_binary(path: &SkillPath, bytes: &[u8]) -> bool {
    let is_script = Language::of(path).is_some() || bytes.starts_with(b"#!");
    let is_prose = [".md", ".yaml", ".txt"].iter().any(|extension| path.has_extension(extension));
    if is_script || is_prose || memchr::memchr(0, bytes).is_none() {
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

/// Lines also end at a lone carriage return here, as they do for Python.
fn hunks(old: &str, new: &str, deadline: Instant) -> Vec<Vec<Line>> {
    if old.is_empty() && !new.is_empty() {
        return vec![
            new.tokenize_lines().into_iter().enumerate().map(|(index, text)| line('+', index, text)).collect(),
        ];
    }
    let diff = TextDiff::configure().deadline(deadline).diff_lines(old, new);
    let of_change = |change: similar::Change<&str>| {
        let sign = match change.tag() {
            ChangeTag::Equal => ' ',
            ChangeTag::Insert => '+',
            ChangeTag::Delete => '-',
        };
        line(sign, change.new_index().or(change.old_index()).unwrap_or_default(), change.value())
    };
    let groups = diff.grouped_ops(CONTEXT_LINES);
    groups.iter().map(|group| group.iter().flat_map(|op| diff.iter_changes(op)).map(of_change).collect()).collect()
}

fn line(sign: char, index: usize, written: &str) -> Line {
    let written = written.trim_end_matches('\n');
    // Nearly every line has nothing to spell out, and a review can have a million of them.
    let is_plain = written.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    let text = if is_plain { written.to_owned() } else { text::block(&written.replace('\r', "␍")) };
    Line { sign, number: index + 1, text, changed_words: Vec::new() }
}
