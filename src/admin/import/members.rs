//! The list of files in a ZIP or a commit, and how a skill is cut out of it.

use std::io::Read;

use super::is_left_out;
use crate::error::Result;
use crate::skill::{Files, INSTRUCTIONS_FILE, SkillPath};
use crate::store::folder::not_a_plain_file;

pub struct Member {
    /// By which its container finds it.
    pub index: usize,
    /// With forward slashes, and otherwise as the container has it.
    pub path: String,
    pub size: u64,
    pub is_link: bool,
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
    fn open(&self, member: &Member, take: &mut dyn FnMut(&mut dyn Read) -> Result<()>) -> Result<()>;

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

    fn read(&self, folder: &str) -> Result<Files> {
        let below = self.under(folder).iter().filter_map(|member| Some((member, member.below(folder)?)));
        let members: Vec<_> = below.filter(|(_, path)| !path.split(['/', '\\']).any(is_left_out)).collect();
        Files::check_size(members.len(), members.iter().fold(0, |sum, (member, _)| member.size.saturating_add(sum)))?;
        let mut files = Files::default();
        for (member, path) in members {
            let checked: SkillPath = path.parse()?;
            if member.is_link {
                return Err(not_a_plain_file(path));
            }
            self.open(member, &mut |content| files.insert(checked.clone(), content))?;
        }
        Ok(files)
    }
}
