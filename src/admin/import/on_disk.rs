//! Reads a skill from a source that is a folder.
//!
//! Invariant: below the source, nothing is listed or opened through a link. A file or folder that becomes one
//! meanwhile fails to open.

use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use super::is_left_out;
use super::links::{self, Content, Entry, SkillFiles};
use crate::error::{Error, Result};
use crate::skill::Files;
use crate::store::folder;
use crate::text;

pub fn read(source: &Path, skill_folder: &str) -> Result<SkillFiles> {
    let location = source.join(skill_folder);
    let skill = folder::open_plain_folder(&folder::open(source)?, Path::new(skill_folder))
        .map_err(|error| Error::from(error).about(location.display()))?;
    let entries = list(&skill, &location)?;
    links::read(entries, &text::with_slashes(&location.to_string_lossy()), |relative, take| {
        take(&mut folder::open_plain_file(&skill, relative).map_err(about(relative))?)
    })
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
