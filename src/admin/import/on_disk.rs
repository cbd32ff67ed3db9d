//! Reads a skill from a source that is a folder.
//!
//! Invariant: below the source, nothing is listed or opened through a link. A file or folder that becomes one
//! meanwhile fails to open.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use super::links::{self, Content, Entry, SkillFiles};
use super::{SIGNATURES_FOLDER, is_left_out};
use crate::error::{Error, Result};
use crate::skill::Files;
use crate::store::folder;
use crate::text;

/// The endings of an `.env` file that shows which keys are needed, and holds none.
const TEMPLATES: [&str; 4] = [".example", ".sample", ".template", ".dist"];

pub fn read(source: &Path, skill_folder: &str) -> Result<SkillFiles> {
    let location = source.join(skill_folder);
    let skill = folder::open_plain_folder(&folder::open(source)?, Path::new(skill_folder))
        .map_err(|error| Error::from(error).about(location.display()))?;
    let mut entries = list(&skill, &location)?;
    // Signatures are for the digest of all the files.
    let is_signed = skill.symlink_metadata(SIGNATURES_FOLDER).is_ok();
    let private = entries.extract_if(.., |entry| !is_signed && is_env_file(entry.path.as_str()));
    let private: BTreeSet<_> = private.map(|entry| entry.path).collect();
    let mut read = links::read(entries, &text::with_slashes(&location.to_string_lossy()), |relative, take| {
        take(&mut folder::open_plain_file(&skill, relative).map_err(about(relative))?)
    })?;
    if !private.is_empty() {
        let names = text::line(&text::cut(&text::list(private), 300));
        read.left_out.push(format!("files that often hold your keys are left out: {names}"));
    }
    Ok(read)
}

fn is_env_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    name == ".env" || name.starts_with(".env.") && !TEMPLATES.iter().any(|ending| name.ends_with(ending))
}

fn list(skill: &Dir, location: &Path) -> Result<Vec<Entry<PathBuf>>> {
    let (mut entries, mut bytes) = (Vec::new(), 0);
    let mut folders = vec![PathBuf::new()];
    while let Some(parent) = folders.pop() {
        let opened = folder::open_plain_folder(skill, &parent).map_err(about(&parent))?;
        for found in opened.entries().map_err(about(&parent))? {
            let found = found?;
            let name = found.file_name();
            // A backslash in a name parts it, which can bring out more of what is left out.
            if name.to_string_lossy().split('\\').any(is_left_out) {
                continue;
            }
            let relative = parent.join(&name);
            let metadata = found.metadata().map_err(about(&relative))?;
            if metadata.is_dir() {
                folders.push(relative);
                continue;
            }
            let path = folder::skill_path(&relative)?;
            let content = if metadata.is_symlink() {
                let target = opened.read_link_contents(&name).map_err(about(&relative))?;
                Content::Link(relative_if_inside(&target, &parent, location))
            } else if metadata.is_file() {
                bytes += metadata.len();
                Content::File { size: metadata.len(), handle: relative }
            } else {
                return Err(folder::not_a_plain_file(path.as_str()));
            };
            entries.push(Entry { path, content });
            Files::check_size(entries.len(), bytes)?;
        }
    }
    Ok(entries)
}

/// `ln -s "$PWD/a.py" b.py` makes a link that stays inside the skill, though its target is absolute.
fn relative_if_inside(target: &Path, parent: &Path, location: &Path) -> String {
    let written = match target.strip_prefix(location) {
        Ok(inside) => format!("{}{}", "../".repeat(parent.iter().count()), inside.display()),
        Err(_) => target.display().to_string(),
    };
    text::with_slashes(&written)
}

fn about(relative: &Path) -> impl Fn(std::io::Error) -> Error {
    move |error| Error::from(error).about(text::quoted(&relative.to_string_lossy()))
}
