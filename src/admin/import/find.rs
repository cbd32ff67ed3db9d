//! Finds where a source has its skills. Repositories often copy or link a skill once for each client.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use walkdir::WalkDir;

use super::members::MemberKind;
use super::{Contents, Import, is_left_out, signatures_of};
use crate::error::{Kind, Result};
use crate::skill::{Digest, Skill, SkillName};
use crate::text;

/// How deep below a folder skills are looked for.
const MAX_DEPTH: usize = 12;
const MAX_NAMED: usize = 40;

#[derive(Default)]
pub struct Found {
    /// For each skill the folders of its identical copies, with "" for the root.
    pub skills: Vec<Vec<String>>,
    pub warning: Option<String>,
}

impl Import {
    /// Unless it is `wanted` by name or path, a skill inside another is part of that one.
    pub fn find(&self, wanted: &[String]) -> Result<Found> {
        let mut all = match &self.contents {
            Contents::Folder(root) if wanted.is_empty() && holds_skill(root) => vec![String::new()],
            _ => self.skill_folders(),
        };
        all.retain(|folder| Path::new(folder).starts_with(&self.within));
        if all.is_empty() {
            return Err(Kind::BadInput
                .because(format!("{} holds no skill", text::quoted(&self.source.location)))
                .hint("A skill is a folder with a SKILL.md file."));
        }
        let (mut chosen, mut aliases) = (IndexSet::new(), Vec::new());
        if wanted.is_empty() {
            let mut outer: Vec<_> = all.iter().map(String::as_str).collect();
            outer.dedup_by(|later, outer| Path::new(later).starts_with(outer));
            chosen.extend(self.without_aliases(outer, &mut aliases));
        }
        for wanted in wanted {
            let matches = self.without_aliases(self.matches(wanted, &all), &mut aliases);
            chosen.insert(self.only_skill_among(&matches, wanted, &all)?);
        }
        let count = text::count(aliases.len(), "folder");
        let warning = format!("passed over {count} with nothing but links: {}", self.listed(&aliases));
        Ok(Found { skills: self.with_copies(&chosen, &all), warning: (!aliases.is_empty()).then_some(warning) })
    }

    /// Every folder with a SKILL.md file, each before those inside it.
    pub(super) fn skill_folders(&self) -> Vec<String> {
        let mut all = match &self.contents {
            Contents::Loaded(_) => vec![String::new()],
            Contents::Folder(root) => skill_folders_under(root),
            Contents::Packed(container) => container.skill_folders(),
        };
        all.sort_by(|one, other| Path::new(one).cmp(Path::new(other)));
        all
    }

    /// With nothing else they stay, so that reading them names the link.
    fn without_aliases<'a>(&self, folders: Vec<&'a str>, passed_over: &mut Vec<&'a str>) -> Vec<&'a str> {
        let (aliases, others): (Vec<_>, Vec<_>) = folders.into_iter().partition(|folder| self.holds_only_links(folder));
        if others.is_empty() {
            return aliases;
        }
        passed_over.extend(aliases);
        others
    }

    fn holds_only_links(&self, folder: &str) -> bool {
        match &self.contents {
            Contents::Loaded(_) => false,
            Contents::Folder(root) => std::fs::read_dir(root.join(folder))
                .is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(|entry| entry.path().is_symlink()))),
            Contents::Packed(container) => container.under(folder).iter().all(|member| member.kind != MemberKind::File),
        }
    }

    /// By its whole path, else by the end of it, else by the name in its front matter.
    fn matches<'a>(&self, wanted: &str, all: &'a [String]) -> Vec<&'a str> {
        let path = wanted.trim_start_matches("./").trim_matches('/');
        let is_named = |folder: &str| {
            let name = self.files(folder).ok().and_then(|read| Skill::front_matter(&read.files).ok()?.name);
            name.is_some() && name == SkillName::nearest(wanted)
        };
        let tests: [&dyn Fn(&str) -> bool; 3] =
            [&|folder| folder == path, &|folder| Path::new(folder).ends_with(path), &is_named];
        let passing = |test: &&dyn Fn(&str) -> bool| -> Vec<_> {
            all.iter().map(String::as_str).filter(|folder| test(folder)).collect()
        };
        tests.iter().map(passing).find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn only_skill_among<'a>(&self, matches: &[&'a str], wanted: &str, all: &[String]) -> Result<&'a str> {
        let (cause, listed) = match matches {
            [] => ("no skill", self.listed(all)),
            [only] => return Ok(only),
            [first, others @ ..] => {
                let identity = self.identity(first);
                if others.iter().all(|other| self.identity(other) == identity) {
                    return Ok(first);
                }
                ("several skills", self.listed(matches))
            }
        };
        Err(Kind::BadInput
            .because(format!("the source has {cause} named {}", text::quoted(wanted)))
            .hint(format!("Give --skill one of: {listed}")))
    }

    /// What the copies of a skill share. `None` if it cannot be read.
    pub(super) fn identity(&self, folder: &str) -> Option<(String, Digest)> {
        let files = self.files(folder).ok()?.files;
        let name = Skill::front_matter(&files).ok()?.name;
        Some((name.map_or_else(|| self.folder_name(folder).to_owned(), |name| name.to_string()), files.digest()))
    }

    /// A skill is read here only to be compared, and a copy that was not chosen only if it brings signatures.
    pub(super) fn with_copies(&self, chosen: &IndexSet<&str>, all: &[String]) -> Vec<Vec<String>> {
        let is_signed = |folder: &&String| self.has_folder(&signatures_of(folder));
        let others: Vec<_> = all.iter().filter(|folder| !chosen.contains(folder.as_str())).filter(is_signed).collect();
        if chosen.len() == 1 && others.is_empty() {
            return vec![vec![chosen[0].to_owned()]];
        }
        let mut skills = IndexMap::<_, Vec<String>>::new();
        for &folder in chosen {
            skills.entry(self.identity(folder).ok_or(folder)).or_default().push(folder.to_owned());
        }
        for folder in others {
            if let Some(copies) = skills.get_mut(&self.identity(folder).ok_or(folder.as_str())) {
                copies.push(folder.clone());
            }
        }
        skills.into_values().collect()
    }

    pub(super) fn listed(&self, folders: &[impl AsRef<str>]) -> String {
        let shown = folders.iter().take(MAX_NAMED).map(AsRef::as_ref);
        let shown = text::list(shown.map(|folder| if folder.is_empty() { &self.root_name } else { folder }));
        text::line(&format!("{shown}{}", if folders.len() > MAX_NAMED { ", ..." } else { "" }))
    }
}

pub fn holds_skill(folder: &Path) -> bool {
    ["SKILL.md", "skill.md", "Skill.md", "SKILL.MD"].iter().any(|name| folder.join(name).symlink_metadata().is_ok())
}

fn skill_folders_under(root: &Path) -> Vec<String> {
    let is_searched =
        |entry: &walkdir::DirEntry| entry.file_type().is_dir() && !entry.file_name().to_str().is_some_and(is_left_out);
    let folders = WalkDir::new(root).max_depth(MAX_DEPTH).into_iter().filter_entry(is_searched).flatten();
    let relative = |entry: walkdir::DirEntry| Some(text::with_slashes(entry.path().strip_prefix(root).ok()?.to_str()?));
    folders.filter(|entry| holds_skill(entry.path())).filter_map(relative).collect()
}
