//! The files of a new skill, which runs as it is.

use crate::error::Result;
use crate::skill::{Files, SkillName, manifest};

/// The manifest's JSON Schema, for editors. It stays in the author's folder: `add` leaves it out.
pub const SCHEMA_FILE: &str = ".skill-scripts.schema.json";
pub const SCHEMA: &str = include_str!("../../../manifests/manifest.schema.json");
pub const SCRIPT: &str = "count_words";

pub fn with_schema_line(manifest: &str) -> String {
    format!("# yaml-language-server: $schema=./{SCHEMA_FILE}\n{manifest}")
}

pub fn files(name: &SkillName) -> Result<Files> {
    let instructions = include_str!("instructions.md").replace("NAME", &format!("\"{name}\""));
    let mut files = Files::default();
    for (path, content) in [
        ("SKILL.md", instructions.as_str()),
        (manifest::FILE, include_str!("manifest.yaml")),
        ("scripts/count_words.py", include_str!("count_words.py")),
    ] {
        files.insert(path.parse()?, content.as_bytes())?;
    }
    Ok(files)
}
