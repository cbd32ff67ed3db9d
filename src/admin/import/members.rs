//! The list of files in a ZIP or a commit, and how a skill is cut out of it.

use std::io::Read;

use super::is_left_out;
use super::links::{self, Content, Entry, SkillFiles, Take};
use crate::error::Result;
use crate::skill::{Files, INSTRUCTIONS_FILE, SkillPath};

/// Linux allows no longer target of a link.
const MAX_TARGET_BYTES: u64 = 4096;

pub struct Member {
    /// By which its container finds it.
    pub index: usize,
    /// With forward slashes, and otherwise as the container has it.
    pub path: String,
    pub size: u64,
    pub kind: MemberKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemberKind {
    File,
    /// Its bytes are its target.
    Link,
    Submodule,
}

impl Member {
    /// Its path inside the skill in `folder`, if it belongs to that one.
    pub fn below(&self, folder: &str) -> Option<&str> {
        if folder.is_empty() { Some(&self.path) } else { self.path.strip_prefix(folder)?.strip_prefix('/') }
    }
}

pub trait Container {
    /// Sorted by path.
    fn members(&self) -> &[Member];

    /// Hands `take` the bytes of one member.
    fn open(&self, member: &Member, take: Take) -> Result<()>;

    /// Whether this is `commit`, or a later one in the same history.
    fn descends_from(&self, _commit: &str) -> Result<bool> {
        Ok(false)
    }

    fn skill_folders(&self) -> Vec<String> {
        let inside = self.members().iter().filter(|member| !SkillPath::escapes(&member.path));
        let split = inside.map(|member| member.path.rsplit_once('/').unwrap_or(("", &member.path)));
        split
            .filter(|(folder, name)| {
                name.eq_ignore_ascii_case(INSTRUCTIONS_FILE) && !folder.split('/').any(is_left_out)
            })
            .map(|(folder, _)| folder.to_owned())
            .collect()
    }

    fn under(&self, folder: &str) -> &[Member] {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let rest = &self.members()[self.members().partition_point(|member| member.path < prefix)..];
        &rest[..rest.partition_point(|member| member.path.starts_with(&prefix))]
    }

    fn read(&self, folder: &str) -> Result<SkillFiles> {
        let below = self.under(folder).iter().filter_map(|member| Some((member, member.below(folder)?)));
        let members: Vec<_> = below.filter(|(_, path)| !path.split(['/', '\\']).any(is_left_out)).collect();
        Files::check_size(members.len(), members.iter().fold(0, |sum, (member, _)| member.size.saturating_add(sum)))?;
        let mut entries = Vec::new();
        for (member, path) in members {
            let path = path.parse()?;
            let content = match member.kind {
                MemberKind::File => Content::File { size: member.size, handle: member },
                MemberKind::Link => Content::Link(self.target_of(member)?),
                MemberKind::Submodule => Content::Submodule,
            };
            entries.push(Entry { path, content });
        }
        links::read(entries, folder, |member, take| self.open(member, take))
    }

    fn target_of(&self, link: &Member) -> Result<String> {
        let mut target = Vec::new();
        self.open(link, &mut |content| {
            content.take(MAX_TARGET_BYTES).read_to_end(&mut target)?;
            Ok(())
        })?;
        Ok(String::from_utf8_lossy(&target).into_owned())
    }
}
