//! A skill's files, held in memory.
//!
//! Invariant: every path stays inside the skill, no two collide on any disk, and the whole is within limits.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::Digest;
use super::checked_string::checked_string;
use crate::error::{Error, Kind, Result};
use crate::text;

pub const MANIFEST_FILE: &str = "skill-scripts.yaml";
pub const MAX_FILES: usize = 5000;
pub const MAX_BYTES: u64 = 200 << 20;
const MAX_PATH_BYTES: usize = 1024;
const MAX_NAME_BYTES: usize = 255;

/// Whether a file or folder of this name is left out of the digest, and so out of every run.
pub fn is_litter(name: &str) -> bool {
    matches!(name, "__pycache__" | "__MACOSX" | ".DS_Store")
}

/// Whether one part of a path means a plain file on every system. Windows has devices such as `NUL.txt` in every
/// folder, reads `a:b` as a hidden stream of `a`, and drops a final dot or space.
pub fn is_portable_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_uppercase();
    let port = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT"));
    let is_device = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
        || port.is_some_and(|number| number.chars().count() == 1 && "0123456789¹²³".contains(number));
    !is_device && !name.ends_with(['.', ' ']) && !name.contains(['/', '\\', ':', '*', '?', '"', '<', '>', '|'])
}

fn case_folded(path: &str) -> String {
    path.to_uppercase().to_lowercase()
}

/// A path inside the skill, with `/` between its parts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct SkillPath(String);
checked_string!(SkillPath);

impl SkillPath {
    pub fn is_hidden(&self) -> bool {
        self.0.split('/').any(|part| part.starts_with('.'))
    }

    /// `extension` has its dot, and matches in any letter case.
    pub fn has_extension(&self, extension: &str) -> bool {
        self.0.to_lowercase().ends_with(extension)
    }

    /// Whether a path, as written, starts at a root or a drive on any system.
    pub fn is_absolute(written: &str) -> bool {
        written.starts_with(['/', '\\']) || matches!(written.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', ..])
    }

    /// Whether a path, as written, starts somewhere else or climbs.
    pub fn escapes(written: &str) -> bool {
        Self::is_absolute(written) || written.split(['/', '\\']).any(|part| part == "..")
    }
}

impl FromStr for SkillPath {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let refuse = |why: &str, fix: &str| {
            Err(Kind::BadInput.because(format!("the path {} {why}", text::quoted(written))).hint(fix))
        };
        if Self::escapes(written) {
            return refuse("leaves the skill", "Use a path inside the skill's folder, without \"..\".");
        }
        let parts: Vec<_> = written.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.is_empty() || written.chars().any(char::is_control) {
            return refuse("is empty or has a control character", "Give the file a plain name.");
        }
        if written.len() > MAX_PATH_BYTES || parts.iter().any(|part| part.len() > MAX_NAME_BYTES) {
            return refuse("is too long", "Keep a name within 255 bytes and a path within 1,024.");
        }
        if cfg!(windows) && !parts.iter().all(|part| is_portable_name(part)) {
            return refuse("cannot be a file on Windows", "Rename it.");
        }
        // macOS decomposes accents in names, and the digest must be the same everywhere.
        Ok(Self(parts.join("/").nfc().collect()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files {
    contents: BTreeMap<SkillPath, Vec<u8>>,
    /// Every file and folder by its case-folded path, with its real spelling.
    spellings: HashMap<String, String>,
    bytes: u64,
}

impl Files {
    /// Refuses a skill of this many files and bytes. Callers that know the totals ask before they read.
    pub fn check_size(files: usize, bytes: u64) -> Result<()> {
        let excess = if files > MAX_FILES {
            "more than 5,000 files"
        } else if bytes > MAX_BYTES {
            "more than 200 MB of files"
        } else {
            return Ok(());
        };
        Err(Kind::BadInput.because(format!("it has {excess}")).hint("Remove what the skill does not need."))
    }

    pub fn insert(&mut self, path: SkillPath, content: impl Read) -> Result<()> {
        self.claim(&path)?;
        let mut bytes = Vec::new();
        content.take(MAX_BYTES - self.bytes + 1).read_to_end(&mut bytes)?;
        Self::check_size(self.contents.len() + 1, self.bytes + bytes.len() as u64)?;
        self.bytes += bytes.len() as u64;
        self.contents.insert(path, bytes);
        Ok(())
    }

    fn claim(&mut self, path: &SkillPath) -> Result<()> {
        let whole = path.as_str();
        for end in whole.match_indices('/').map(|(end, _)| end).chain([whole.len()]) {
            let spelled = &whole[..end];
            let Some(earlier) = self.spellings.insert(case_folded(spelled), spelled.to_owned()) else {
                continue;
            };
            let is_shared_folder = earlier == spelled && end < whole.len() && self.get(spelled).is_none();
            if !is_shared_folder {
                let names = format!("{} and {}", text::quoted(&earlier), text::quoted(spelled));
                return Err(Kind::BadInput
                    .because(format!("the names {names} collide on a disk that ignores letter case"))
                    .hint("Rename one of them."));
            }
        }
        Ok(())
    }

    /// These files, with `path` added or replaced.
    pub fn with(&self, path: &str, content: &[u8]) -> Result<Self> {
        let mut files = self.without(path)?;
        files.insert(path.parse()?, content).map(|()| files)
    }

    pub fn without(&self, path: &str) -> Result<Self> {
        let mut files = Self::default();
        for (kept, bytes) in self.iter().filter(|(kept, _)| !kept.0.eq_ignore_ascii_case(path)) {
            files.insert(kept.clone(), bytes)?;
        }
        Ok(files)
    }

    pub fn size(&self) -> u64 {
        self.bytes
    }

    pub fn has_manifest(&self) -> bool {
        self.get_in_any_case(MANIFEST_FILE).is_some()
    }

    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.contents.get(&SkillPath(path.to_owned())).map(Vec::as_slice)
    }

    /// The file with this name, however its letters are cased.
    pub fn get_in_any_case(&self, path: &str) -> Option<&[u8]> {
        self.get(self.spellings.get(&case_folded(path))?)
    }

    /// In the order of the paths' bytes.
    pub fn iter(&self) -> impl Iterator<Item = (&SkillPath, &[u8])> {
        self.contents.iter().map(|(path, bytes)| (path, bytes.as_slice()))
    }

    pub fn digest(&self) -> Digest {
        Digest::of_parts(self.iter().flat_map(|(path, bytes)| [path.as_str().as_bytes(), bytes]))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn devices_streams_and_drives_are_not_portable_names() {
        for name in ["NUL", "nul.txt", "Con .tar.gz", "COM1", "lpt².x", "a.csv:secret", "C:", "a.", "a ", "a?"] {
            assert!(!super::is_portable_name(name), "{name}");
        }
        for name in ["null.txt", "console", "COM10", "com.example", "a b.csv", ".a"] {
            assert!(super::is_portable_name(name), "{name}");
        }
    }
}
