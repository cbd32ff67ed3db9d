//! The manifest's checked values: Python versions, extensions and hosts.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use pep440_rs::{Version, VersionSpecifiers};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Kind, Result};
use crate::skill::checked_string;
use crate::text;

pub const OLDEST_PYTHON: [u64; 3] = [3, 8, 0];

/// Such as 3.9 for the first release of that line, and else 3.9.2.
pub fn python_version_text([major, minor, micro]: [u64; 3]) -> String {
    if micro == 0 { format!("{major}.{minor}") } else { format!("{major}.{minor}.{micro}") }
}

/// A version such as "3.12", or a range such as ">=3.9".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PythonRequirement {
    written: String,
    specifiers: VersionSpecifiers,
}

impl PythonRequirement {
    pub fn allows(&self, version: [u64; 3]) -> bool {
        self.specifiers.contains(&Version::new(version))
    }

    /// The lowest version that it allows and skillgate can run, if there is one.
    pub fn lowest(&self) -> Option<[u64; 3]> {
        const MAX_PART: u64 = 99;
        let [major, oldest_minor, _] = OLDEST_PYTHON;
        let of_minor = |minor| (0..=MAX_PART).map(move |micro| [major, minor, micro]);
        (oldest_minor..=MAX_PART).flat_map(of_minor).find(|version| self.allows(*version))
    }

    /// The same text however the requirement was spaced or abbreviated.
    pub fn canonical(&self) -> String {
        self.specifiers.to_string().replace(' ', "")
    }
}

impl FromStr for PythonRequirement {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let written = written.trim();
        let is_bare = written.starts_with(|c: char| c.is_ascii_digit());
        let range = if is_bare { format!("=={}.*", written.trim_end_matches(".*")) } else { written.to_owned() };
        match range.parse::<VersionSpecifiers>() {
            Ok(specifiers) if !specifiers.is_empty() => Ok(Self { written: text::folded(written), specifiers }),
            _ => Err(Kind::BadInput.because(format!("{} is not a Python version or range", text::quoted(written)))),
        }
    }
}

impl fmt::Display for PythonRequirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.written)
    }
}

/// A file extension such as ".csv". It matches in any letter case.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct Extension(String);
checked_string!(Extension);

impl Extension {
    pub(super) fn text() -> Self {
        Self(".txt".to_owned())
    }

    pub fn matches(&self, name: &str) -> bool {
        name.to_ascii_lowercase().ends_with(&self.0)
    }
}

impl FromStr for Extension {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let bare = written.strip_prefix('.').unwrap_or(written);
        let is_part =
            |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "_-+".contains(c));
        if bare.len() <= 32 && bare.split('.').all(is_part) {
            return Ok(Self(format!(".{}", bare.to_ascii_lowercase())));
        }
        Err(Kind::BadInput.because(format!("{} is not a file extension", text::quoted(written))))
    }
}

/// A plain host name in lower case: no scheme, port, wildcard or address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Host(String);
checked_string!(Host);

impl FromStr for Host {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let name = written.strip_suffix('.').unwrap_or(written).to_ascii_lowercase();
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
                && !label.starts_with('-')
                && !label.ends_with('-')
        };
        // Every spelling of an IPv4 address, hex and octal included, ends in a label that starts with a digit.
        let ends_in_word =
            name.rsplit('.').next().is_some_and(|last| last.starts_with(|c: char| c.is_ascii_alphabetic()));
        if name.len() <= 253 && name.split('.').all(is_label) && ends_in_word {
            return Ok(Self(name));
        }
        Err(Kind::BadInput
            .because(format!("{} is not a plain host name", text::quoted(written)))
            .hint("Leave out the scheme, port and path; wildcards and IP addresses are not allowed."))
    }
}

/// The hosts that a script may reach. Empty means no network at all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Network(BTreeSet<Host>);

impl Network {
    pub fn hosts(&self) -> &BTreeSet<Host> {
        &self.0
    }

    pub fn is_denied(&self) -> bool {
        self.0.is_empty()
    }
}

impl TryFrom<String> for Network {
    type Error = Error;

    fn try_from(written: String) -> Result<Self> {
        match written.trim().strip_prefix("allowlist:").map(str::trim) {
            None if written.trim() == "deny" => Ok(Self::default()),
            None => Err(Kind::BadInput.because("this is neither `deny` nor `allowlist:` with hosts")),
            Some("") => Err(Kind::BadInput.because("the list of hosts is empty").hint("Name a host, or write `deny`.")),
            Some(hosts) => hosts.split(',').map(|host| host.trim().parse()).collect::<Result<_>>().map(Self),
        }
    }
}

/// Whether an `output` value is a relative path of visible names. A final `/` asks for a folder.
pub fn is_plain_path(value: &str) -> bool {
    value.len() <= 1000 && value.strip_suffix('/').unwrap_or(value).split('/').all(is_plain_name)
}

pub fn is_plain_name(name: &str) -> bool {
    (1..=200).contains(&name.len())
        && !name.starts_with(['.', '-', '@'])
        && crate::skill::is_portable_name(name)
        && !name.chars().any(text::could_disguise_a_name)
}
