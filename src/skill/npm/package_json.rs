//! package.json, as far as it asks for packages.

use serde_json::{Map, Value};

use crate::error::{Kind, Result};
use crate::text;

const KEYS_WITH_RANGES: [&str; 5] =
    ["dependencies", "optionalDependencies", "peerDependencies", "devDependencies", "overrides"];

#[derive(Clone, Debug)]
pub struct PackageJson(Map<String, Value>);

impl PackageJson {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0)
            .map(Self)
            .map_err(|error| Kind::BadInput.because(format!("it is not a JSON object ({error})")).hint("Correct it."))
    }

    /// The name and range of each package that the scripts need.
    pub fn dependencies(&self) -> impl Iterator<Item = (&str, &str)> {
        let listed = self.0.get("dependencies").and_then(Value::as_object).into_iter().flatten();
        listed.filter_map(|(name, range)| Some((name.as_str(), range.as_str()?)))
    }

    /// Refuses what would make npm fetch from elsewhere than the registry, or read another folder.
    pub fn require_only_registry_packages(&self) -> Result<()> {
        let mut to_check: Vec<_> = KEYS_WITH_RANGES.iter().filter_map(|key| self.0.get_key_value(*key)).collect();
        while let Some((name, value)) = to_check.pop() {
            match value {
                Value::Object(inner) => to_check.extend(inner),
                Value::String(range) if !is_from_registry(range) => {
                    return Err(Kind::BadInput.because(not_from_registry(name)).hint(USE_THE_REGISTRY));
                }
                _ => {}
            }
        }
        if self.0.contains_key("workspaces") {
            return Err(Kind::BadInput
                .because("it has `workspaces`, whose links cannot be pinned")
                .hint("Remove that key, and import the skill's own files by their paths."));
        }
        Ok(())
    }
}

pub(super) const USE_THE_REGISTRY: &str = "Ask for a published version instead, or copy its code into the skill.";

pub(super) fn not_from_registry(name: &str) -> String {
    format!("{} comes from git, an address, a file or a link, which cannot be pinned", text::quoted(name))
}

/// True of a range, a tag, and an alias such as `npm:@scope/other@^2`. npm takes `owner/name` for a repository, and
/// `a.tgz` or `.` for a path.
pub(super) fn is_from_registry(range: &str) -> bool {
    let range = match range.strip_prefix("npm:") {
        Some(alias) => alias.trim_start_matches('@').split_once('@').map_or("", |(_, range)| range),
        None => range,
    };
    let is_archive = [".tgz", ".tar", ".tar.gz"].iter().any(|ending| range.to_ascii_lowercase().ends_with(ending));
    !range.contains([':', '/', '\\']) && !range.starts_with('.') && !is_archive
}
