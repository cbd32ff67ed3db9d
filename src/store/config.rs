//! config.toml, the home's settings.

use std::num::NonZeroU8;
use std::path::Path;

use serde::Deserialize;

use super::if_exists;
use crate::error::{Kind, Result};

pub const FILE: &str = "config.toml";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    max_parallel_runs: Option<NonZeroU8>,
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let bytes = if_exists(fs_err::read(path))?.unwrap_or_default();
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        toml::from_str(&text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            Kind::Refused
                .because(format!("{}: line {line}: {}", path.display(), error.message()))
                .hint("Correct that line, or delete it to get the default.")
        })
    }

    pub fn max_parallel_runs(&self) -> u8 {
        self.max_parallel_runs.map_or(2, NonZeroU8::get)
    }
}
