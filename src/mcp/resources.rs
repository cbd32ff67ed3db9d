//! The addresses and entries of the Skills extension (SEP-2640), made from the text that a session serves.

use base64::Engine;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{ResourceContents, Skill, SkillResource, SkillResources};

use crate::error::{Error, Kind, Result};
use crate::session::SkillText;
use crate::skill::{SkillName, SkillPath};
use crate::text;

/// What the extension requires hosts to cope with.
const MAX_FILES: usize = 512;
const MAX_BYTES: u64 = 16 << 20;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn missing(uri: &str) -> Error {
    Kind::BadInput.because(format!("there is nothing at {}", text::quoted(uri)))
}

pub fn skill_named_in(uri: &str) -> Result<SkillName> {
    let name = uri.strip_prefix("skill://").and_then(|rest| rest.split('/').next()?.parse().ok());
    name.ok_or_else(|| missing(uri))
}

/// The folder must be named as the front matter says, so a skill installed `--as` another name is one level down.
fn base(skill: &SkillText) -> String {
    let own = skill.front_matter().and_then(|front_matter| front_matter.name.as_ref());
    let below = own.filter(|own| *own != skill.name()).map(|own| format!("{own}/"));
    format!("skill://{}/{}", skill.name(), below.unwrap_or_default())
}

/// `None` for a skill that bends the format, since one invalid entry would fail the whole list.
pub fn entry(skill: &SkillText) -> Option<Skill> {
    let front_matter = skill.front_matter().filter(|front_matter| front_matter.is_strictly_valid)?;
    let base = base(skill);
    let uri = |path: &SkillPath| format!("{base}{}", utf8_percent_encode(path.as_str(), ESCAPED));
    let files: Vec<_> = skill.files().map(|(path, bytes)| SkillResource::from_bytes(uri(path), bytes)).collect();
    let fits = files.len() <= MAX_FILES && files.iter().map(|file| file.size).sum::<u64>() <= MAX_BYTES;
    let fields = serde_json::from_value(front_matter.fields.clone().into()).ok()?;
    Some(Skill::new(format!("{base}SKILL.md"), fields, SkillResources::Files(files)))
        .filter(|entry| fits && entry.validate().is_ok())
}

pub fn entry_at(skill: &SkillText, uri: &str) -> Result<Skill> {
    entry(skill).filter(|entry| entry.uri == uri).ok_or_else(|| missing(uri))
}

pub fn file_at(skill: &SkillText, uri: &str) -> Result<ResourceContents> {
    let escaped = uri.strip_prefix(&base(skill)).ok_or_else(|| missing(uri))?;
    let wanted: SkillPath = percent_decode_str(escaped).decode_utf8_lossy().parse().map_err(|_| missing(uri))?;
    let found = skill.files().find(|(path, bytes)| **path == wanted && bytes.len() as u64 <= MAX_BYTES);
    let (path, bytes) = found.ok_or_else(|| missing(uri))?;
    Ok(match std::str::from_utf8(bytes) {
        Ok(text) if path.has_extension(".md") => ResourceContents::text(text, uri).with_mime_type("text/markdown"),
        Ok(text) => ResourceContents::text(text, uri).with_mime_type("text/plain"),
        Err(_) => ResourceContents::blob(base64::prelude::BASE64_STANDARD.encode(bytes), uri)
            .with_mime_type("application/octet-stream"),
    })
}
