//! Finds the skills in a ZIP, a folder or the built-in samples.
//!
//! Invariant: nothing from the source is executed, and each skill is read whole or refused on its own.

mod archive;
mod samples;

use std::path::{Path, PathBuf};

use archive::Archive;
pub use samples::names as sample_names;
use walkdir::WalkDir;

use crate::error::{Kind, Result};
use crate::skill::{Files, INSTRUCTIONS_FILE, Skill, SkillName, is_litter};
use crate::store::{Snapshot, Source, folder};
use crate::text;

/// How deep below a folder skills are looked for.
const MAX_DEPTH: usize = 12;

/// An opened source.
pub struct Import {
    source: Source,
    /// What a skill at the source's root is called if its front matter does not say.
    root_name: String,
    contents: Contents,
}

enum Contents {
    Sample(Files),
    Folder(PathBuf),
    Archive(Archive),
}

/// A skill as it was read, not yet installed.
pub struct Candidate {
    pub snapshot: Snapshot,
    pub warnings: Vec<String>,
}

fn is_left_out(name: &str) -> bool {
    name == ".git" || is_litter(name)
}

impl Import {
    pub fn open(source: &str) -> Result<Self> {
        if let Some(name) = source.strip_prefix("sample:") {
            let contents = Contents::Sample(samples::files(name)?);
            return Ok(Self { source: Source { location: source.to_owned() }, root_name: name.to_owned(), contents });
        }
        let mut path = dunce::canonicalize(source).map_err(|error| {
            Kind::BadInput
                .because(format!("{} cannot be opened: {error}", text::quoted(source)))
                .hint(format!("Name a ZIP file, a folder, or a sample: sample:{}.", sample_names().join(", sample:")))
        })?;
        if path.is_file() && path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(INSTRUCTIONS_FILE)) {
            path.pop();
        }
        let root_name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let source = Source { location: path.to_string_lossy().into_owned() };
        let contents = if path.is_dir() { Contents::Folder(path) } else { Contents::Archive(Archive::open(&path)?) };
        Ok(Self { source, root_name, contents })
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The folders that hold a skill, with "" for the root. A skill inside another is part of that one.
    pub fn skill_folders(&self) -> Result<Vec<String>> {
        let mut folders = match &self.contents {
            Contents::Sample(_) => vec![String::new()],
            Contents::Folder(root) => skill_folders_under(root),
            Contents::Archive(archive) => archive.skill_folders(),
        };
        folders.sort_by(|one, other| Path::new(one).cmp(Path::new(other)));
        folders.dedup_by(|later, outer| Path::new(later).starts_with(outer));
        if folders.is_empty() {
            return Err(Kind::BadInput
                .because(format!("{} holds no skill", text::quoted(&self.source.location)))
                .hint("A skill is a folder with a SKILL.md file."));
        }
        Ok(folders)
    }

    pub fn read(&mut self, skill_folder: &str, rename: Option<&SkillName>) -> Result<Candidate> {
        let folder_name =
            skill_folder.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or(&self.root_name).to_owned();
        let shown = if skill_folder.is_empty() { &folder_name } else { skill_folder };
        let files = match &mut self.contents {
            Contents::Sample(files) => Ok(files.clone()),
            Contents::Folder(root) => folder::read(&root.join(skill_folder), is_left_out),
            Contents::Archive(archive) => archive.read(skill_folder),
        };
        files
            .and_then(|files| name(files, &folder_name, !skill_folder.is_empty(), rename))
            .map_err(|error| error.about(format!("{} was not added", text::quoted(shown))))
    }
}

fn name(files: Files, folder_name: &str, is_in_folder: bool, rename: Option<&SkillName>) -> Result<Candidate> {
    let front_matter = Skill::front_matter(&files).map_err(|problem| Kind::BadInput.because(problem.to_string()))?;
    let mut warnings = front_matter.warnings;
    if let Some(name) = front_matter.name.as_ref().filter(|name| is_in_folder && name.as_str() != folder_name) {
        warnings.push(format!("SKILL.md: the name {name} is not that of its folder, {}", text::quoted(folder_name)));
    }
    let name = rename.cloned().or(front_matter.name).or_else(|| SkillName::nearest(folder_name));
    let name =
        name.ok_or_else(|| Kind::BadInput.because("it has no usable name").hint("Give it one with --as NAME."))?;
    Ok(Candidate { snapshot: Snapshot::of(name, files), warnings })
}

fn skill_folders_under(root: &Path) -> Vec<String> {
    let holds_skill = |folder: &Path| {
        ["SKILL.md", "skill.md", "Skill.md", "SKILL.MD"].iter().any(|name| folder.join(name).symlink_metadata().is_ok())
    };
    if holds_skill(root) {
        return vec![String::new()];
    }
    let is_searched =
        |entry: &walkdir::DirEntry| entry.file_type().is_dir() && !entry.file_name().to_str().is_some_and(is_left_out);
    let folders = WalkDir::new(root).min_depth(1).max_depth(MAX_DEPTH).into_iter().filter_entry(is_searched).flatten();
    let relative = |entry: walkdir::DirEntry| {
        Some(entry.path().strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    folders.filter(|entry| holds_skill(entry.path())).filter_map(relative).collect()
}
