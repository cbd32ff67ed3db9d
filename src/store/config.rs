//! config.toml, the home's configuration.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::num::{NonZeroU8, NonZeroU32};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::if_exists;
use crate::error::{Kind, Result};
use crate::skill::manifest::Host;

pub const FILE: &str = "config.toml";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub(super) approval: Option<Mode>,
    pub(super) reviewers: Option<PathBuf>,
    pub(super) allow_reading: Option<bool>,
    max_parallel_runs: Option<NonZeroU8>,
    max_input_mb: Option<NonZeroU32>,
    keep_output_days: Option<u32>,
    /// The certificates that scripts with hosts trust, in place of their usual ones. For a script with credentials
    /// they are added to the system's.
    pub ca_file: Option<PathBuf>,
    connect_to: BTreeMap<Endpoint, SocketAddr>,
}

/// Who may approve, from the weakest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    OnAdd,
    Local,
    TwoParty,
}

/// `host:port`, with the host in its plain form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Endpoint(String);

impl TryFrom<String> for Endpoint {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        let parts =
            written.rsplit_once(':').and_then(|(host, port)| host.parse::<Host>().ok().zip(port.parse::<u16>().ok()));
        parts.map(|(host, port)| Self(format!("{host}:{port}"))).ok_or("write the key as \"host:port\"")
    }
}

impl Config {
    pub fn connect_to(&self) -> BTreeMap<String, SocketAddr> {
        self.connect_to.iter().map(|(Endpoint(endpoint), address)| (endpoint.clone(), *address)).collect()
    }

    /// For all the inputs of one call together.
    pub fn max_input_bytes(&self) -> u64 {
        u64::from(self.max_input_mb.map_or(1024, NonZeroU32::get)) << 20
    }

    pub fn keep_output_days(&self) -> u32 {
        self.keep_output_days.unwrap_or(30)
    }

    pub fn max_parallel_runs(&self) -> u8 {
        self.max_parallel_runs.map_or(2, NonZeroU8::get)
    }
}

/// A missing file is an empty one.
pub(super) fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = if_exists(fs_err::read(path))?.unwrap_or_default();
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    toml::from_str(&text).map_err(|error| {
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        Kind::Refused
            .because(format!("{}: line {line}: {}", path.display(), error.message()))
            .hint("Correct that line, or delete it to get the default.")
    })
}
