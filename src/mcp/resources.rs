//! The Skills extension (SEP-2640). Only skills' own visible files are resources; a user's files never are.

use base64::Engine;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{ListSkillsResult, Resource, ResourceContents, Skill, SkillResource, SkillResources};

use super::Server;
use crate::error::Result;
use crate::skill::{SkillName, SkillPath};
use crate::store::Snapshot;

const SKILLS_PER_PAGE: usize = 50;
/// What the extension requires hosts to cope with.
const MAX_FILES: usize = 512;
const MAX_BYTES: u64 = 16 << 20;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The folder must be named as the front matter says, so a skill installed `--as` another name is one level down.
fn base(snapshot: &Snapshot) -> String {
    let own = snapshot.skill().front_matter.as_ref().and_then(|front_matter| front_matter.name.as_ref());
    let below = own.filter(|own| *own != snapshot.name()).map(|own| format!("{own}/"));
    format!("skill://{}/{}", snapshot.name(), below.unwrap_or_default())
}

/// `None` for a skill that bends the format, since one invalid entry would fail the whole list.
fn entry(snapshot: &Snapshot) -> Option<Skill> {
    let front_matter = snapshot.skill().front_matter.as_ref().filter(|front_matter| front_matter.is_strictly_valid)?;
    let base = base(snapshot);
    let visible = snapshot.files().iter().filter(|(path, _)| !path.is_hidden());
    let files: Vec<_> = visible
        .map(|(path, bytes)| {
            SkillResource::from_bytes(format!("{base}{}", utf8_percent_encode(path.as_str(), ESCAPED)), bytes)
        })
        .collect();
    let fits = files.len() <= MAX_FILES && files.iter().map(|file| file.size).sum::<u64>() <= MAX_BYTES;
    let fields = serde_json::from_value(front_matter.fields.clone().into()).ok()?;
    Some(Skill::new(format!("{base}SKILL.md"), fields, SkillResources::Files(files)))
        .filter(|skill| fits && skill.validate().is_ok())
}

impl Server {
    /// The cursor is the last name of the page before.
    pub(super) fn skill_entries(&self, cursor: Option<&str>) -> Result<ListSkillsResult> {
        let listing = self.listing()?;
        let names: Vec<_> =
            listing.skills.iter().map(|skill| &skill.name).filter(|name| Some(name.as_str()) > cursor).collect();
        let entries = names.iter().take(SKILLS_PER_PAGE).filter_map(|name| entry(&self.served_skill(name).ok()?));
        let mut page = ListSkillsResult::with_all_items(entries.collect());
        page.next_cursor = (names.len() > SKILLS_PER_PAGE).then(|| names[SKILLS_PER_PAGE - 1].to_string());
        Ok(page)
    }

    pub(super) fn skill_resources(&self, cursor: Option<&str>) -> Result<(Vec<Resource>, Option<String>)> {
        let page = self.skill_entries(cursor)?;
        let resource = |skill: Skill| {
            Resource::new(skill.uri, skill.frontmatter.name)
                .with_description(skill.frontmatter.description)
                .with_mime_type("text/markdown")
        };
        Ok((page.skills.into_iter().map(resource).collect(), page.next_cursor))
    }

    fn skill_of(&self, uri: &str) -> Option<Snapshot> {
        let name: SkillName = uri.strip_prefix("skill://")?.split('/').next()?.parse().ok()?;
        self.served_skill(&name).ok()
    }

    pub(super) fn skill_entry(&self, uri: &str) -> Option<Skill> {
        entry(&self.skill_of(uri)?).filter(|skill| skill.uri == uri)
    }

    pub(super) fn skill_file(&self, uri: &str) -> Option<ResourceContents> {
        let snapshot = self.skill_of(uri)?;
        let path: SkillPath =
            percent_decode_str(uri.strip_prefix(&base(&snapshot))?).decode_utf8().ok()?.parse().ok()?;
        let bytes =
            snapshot.files().get(path.as_str()).filter(|bytes| !path.is_hidden() && bytes.len() as u64 <= MAX_BYTES)?;
        Some(match std::str::from_utf8(bytes) {
            Ok(text) => ResourceContents::text(text, uri).with_mime_type(if path.has_extension(".md") {
                "text/markdown"
            } else {
                "text/plain"
            }),
            Err(_) => ResourceContents::blob(base64::prelude::BASE64_STANDARD.encode(bytes), uri)
                .with_mime_type("application/octet-stream"),
        })
    }
}
