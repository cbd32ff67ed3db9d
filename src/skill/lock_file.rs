//! requirements.txt, as `skillgate lock` or `uv pip compile --generate-hashes` writes it.
//!
//! Invariant: every package is pinned and hashed, and no option or URL survives. The installer is given
//! [`LockFile::canonical`], never the author's file.

use std::collections::BTreeSet;

use pep440_rs::Operator;
use pep508_rs::{Requirement, VerbatimUrl, VersionOrUrl};

use super::manifest::{PythonRequirement, python_version_text};
use super::{Digest, Files, Problem};
use crate::text;

pub const FILE: &str = "requirements.txt";
/// Read in place of [`FILE`], for a skill whose own one is not a lock file and must stay as it is.
pub const OTHER_FILE: &str = "skill-scripts.lock";
const MAX_BYTES: usize = 4 << 20;
const MAX_REQUIREMENT_BYTES: usize = 1000;
const RELOCK: &str = "Lock the packages with `skillgate lock DIR`.";
const HEADER_START: &str = "# Locked by skillgate for Python ";
/// The comment at the top of uv's own lock files repeats its command line.
const UV_OPTION: &str = "--python-version";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LockFile {
    packages: BTreeSet<Package>,
    /// The lowest Python that it was made for, if a comment says so. Only advice rests on it.
    lowest_python: Option<[u64; 3]>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Package {
    /// `name==version`, then any environment marker.
    requirement: String,
    hashes: BTreeSet<Digest>,
}

impl LockFile {
    /// The name and bytes of the file that lists a skill's packages.
    pub fn find(files: &Files) -> Option<(&'static str, &[u8])> {
        [OTHER_FILE, FILE].into_iter().find_map(|name| Some((name, files.get_in_any_case(name)?)))
    }

    pub fn of(files: &Files, problems: &mut Vec<Problem>) -> Self {
        Self::find(files).map(|(name, bytes)| Self::parse(name, bytes, problems)).unwrap_or_default()
    }

    /// Whether the skill has a lock file, and nothing is wrong with it.
    pub fn is_in(files: &Files) -> bool {
        let mut problems = Vec::new();
        Self::of(files, &mut problems);
        problems.is_empty() && Self::find(files).is_some()
    }

    pub fn parse(name: &str, bytes: &[u8], problems: &mut Vec<Problem>) -> Self {
        let mut packages = BTreeSet::new();
        if bytes.len() > MAX_BYTES {
            problems.push(Problem::new(name, "it is larger than 4 MB", RELOCK));
            return Self::default();
        }
        let text = encoding_rs::UTF_8.decode(bytes).0;
        for (line, entry) in entries(&text) {
            match Package::parse(&entry) {
                Ok(package) => drop(packages.insert(package)),
                Err(why) => problems.push(Problem::new(format!("{name}: line {line}"), why, RELOCK)),
            }
        }
        Self { packages, lowest_python: lowest_python_in(&text) }
    }

    pub fn has(&self, name: &str) -> bool {
        self.packages.iter().any(|package| package.name() == name)
    }

    /// The first line of a lock file that skillgate writes.
    pub fn header(lowest_python: [u64; 3]) -> String {
        let version = python_version_text(lowest_python);
        format!("{HEADER_START}{version} and later, on every system. To change it, use `skillgate lock`.\n")
    }

    /// The Python that it was made for, if that is later than `version`.
    pub fn python_later_than(&self, version: [u64; 3]) -> Option<String> {
        self.lowest_python.filter(|lowest| *lowest > version && !self.is_empty()).map(python_version_text)
    }

    /// It builds on its author's machine, and fails on one that has only an earlier Python.
    pub fn warning_for(&self, python: &PythonRequirement) -> Option<String> {
        let locked_for = self.python_later_than(python.lowest()?)?;
        Some(format!(
            "the packages are locked for Python {locked_for} and later, but the manifest allows {python}; run \
             `skillgate lock DIR`, or write `python: \">={locked_for}\"`"
        ))
    }

    pub fn is_empty(&self) -> bool {
        self.packages.is_empty()
    }

    pub fn packages(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter()
    }

    /// One sorted line a package. Files that differ only in comments, order or wrapping give the same text.
    pub fn canonical(&self) -> String {
        let mut text = String::new();
        for package in &self.packages {
            text.push_str(&package.requirement);
            for hash in &package.hashes {
                text.extend([" --hash=sha256:", hash.as_str()]);
            }
            text.push('\n');
        }
        text
    }
}

fn lowest_python_in(text: &str) -> Option<[u64; 3]> {
    let mut comments = text.lines().take_while(|line| line.starts_with('#'));
    let rest =
        comments.find_map(|line| line.strip_prefix(HEADER_START).or_else(|| Some(line.split_once(UV_OPTION)?.1)))?;
    let version = rest.trim_start_matches([' ', '=']).split_whitespace().next()?;
    version.parse::<PythonRequirement>().ok()?.lowest()
}

/// The entries without comments and with continuations joined, each with the line on which it starts.
pub(super) fn entries(text: &str) -> Vec<(usize, String)> {
    let mut entries: Vec<(usize, String)> = Vec::new();
    let mut continues = false;
    for (number, line) in (1..).zip(text.lines()) {
        let starts_comment = |&(at, _): &(usize, &str)| at == 0 || line[..at].ends_with(char::is_whitespace);
        let code = line.match_indices('#').find(starts_comment).map_or(line, |(at, _)| &line[..at]).trim();
        let words = code.strip_suffix('\\').unwrap_or(code).trim();
        match entries.last_mut() {
            Some((_, entry)) if continues => entry.extend([" ", words]),
            _ if words.is_empty() => continue,
            _ => entries.push((number, words.to_owned())),
        }
        continues = code.ends_with('\\');
    }
    entries
}

impl Package {
    pub fn requirement(&self) -> &str {
        &self.requirement
    }

    /// In its normal form, such as `python-dateutil`.
    pub fn name(&self) -> &str {
        self.requirement.split_once("==").map_or(&self.requirement, |(name, _)| name)
    }

    /// The requirement with its marker, and without its version.
    pub fn unpinned(&self) -> String {
        match self.requirement.split_once(" ; ") {
            Some((_, marker)) => format!("{} ; {marker}", self.name()),
            None => self.name().to_owned(),
        }
    }

    pub fn hashes_digest(&self) -> Digest {
        Digest::of_parts(self.hashes.iter().map(|hash| hash.as_str().as_bytes()))
    }

    fn parse(entry: &str) -> Result<Self, String> {
        let mut words = entry.split_whitespace().peekable();
        let written = std::iter::from_fn(|| words.next_if(|word| !word.starts_with('-'))).collect::<Vec<_>>().join(" ");
        let mut hashes = BTreeSet::new();
        while let Some(word) = words.next() {
            let hash = if word == "--hash" { words.next() } else { word.strip_prefix("--hash=") };
            let option = word.split('=').next().unwrap_or(word);
            let hash = hash.ok_or_else(|| format!("the option {} is not allowed", text::quoted(option)))?;
            let digest = hash.strip_prefix("sha256:").and_then(|hex| hex.to_ascii_lowercase().parse().ok());
            hashes.insert(digest.ok_or_else(|| format!("{} is not a SHA-256 hash", text::quoted(hash)))?);
        }
        let requirement = pinned(&written)?;
        if hashes.is_empty() {
            return Err(format!("{requirement} has no --hash"));
        }
        Ok(Self { requirement, hashes })
    }
}

fn pinned(written: &str) -> Result<String, String> {
    let shown = text::quoted(written);
    if written.contains(['@', '/', '\\']) {
        return Err(format!("{shown} is a URL or a path, and only packages from the index are allowed"));
    }
    let unreadable = || format!("{shown} is not a requirement");
    // `$` and `#` would mean something to the installer, even inside a marker's quotes.
    if written.len() > MAX_REQUIREMENT_BYTES || !written.is_ascii() || written.contains(['$', '#']) {
        return Err(unreadable());
    }
    let requirement: Requirement<VerbatimUrl> = written.parse().map_err(|_| unreadable())?;
    let version = match &requirement.version_or_url {
        Some(VersionOrUrl::VersionSpecifier(specifiers)) => match &specifiers[..] {
            [only] if *only.operator() == Operator::Equal => Some(only.version()),
            _ => None,
        },
        _ => None,
    };
    let version = version.ok_or_else(|| format!("{shown} is not pinned to one version with =="))?;
    // Extras are dropped: a lock file lists what they bring in by name.
    let marker = written.split_once(';').map(|(_, marker)| format!(" ; {}", marker.trim())).unwrap_or_default();
    Ok(text::line(&format!("{}=={version}{marker}", requirement.name)))
}
