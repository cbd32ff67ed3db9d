//! Reads skills from a ZIP file, straight into memory. No path from the archive touches the disk.

use std::io::BufReader;
use std::path::Path;

use zip::ZipArchive;
use zip::result::ZipError;

use super::is_left_out;
use crate::error::{Error, Kind, Result};
use crate::skill::{Files, INSTRUCTIONS_FILE, SkillPath};
use crate::store::folder::not_a_plain_file;
use crate::text;

pub struct Archive {
    zip: ZipArchive<BufReader<fs_err::File>>,
    members: Vec<Member>,
}

struct Member {
    index: usize,
    /// With forward slashes, and otherwise as the archive has it.
    path: String,
    size: u64,
    is_link: bool,
}

impl Member {
    /// Its path inside the skill in `folder`, if it belongs to that one.
    fn below(&self, folder: &str) -> Option<&str> {
        if folder.is_empty() { Some(&self.path) } else { self.path.strip_prefix(folder)?.strip_prefix('/') }
    }
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let about = |error: Error| error.about(path.display());
        if !path.is_file() {
            return Err(about(Kind::BadInput.because("it is neither a file nor a folder").hint("Name a ZIP file.")));
        }
        let zip = ZipArchive::new(BufReader::new(fs_err::File::open(path)?)).map_err(|_| {
            about(
                Kind::BadInput
                    .because("it is not a ZIP file, or is cut short")
                    .hint("Name a skill's folder or a whole ZIP file."),
            )
        })?;
        let members = list(&zip).map_err(about)?;
        let archive = Self { zip, members };
        let folders = archive.skill_folders();
        // What escapes from inside a skill refuses that skill. This would escape from the archive itself.
        let is_stray = |member: &&Member| {
            SkillPath::escapes(&member.path) && folders.iter().all(|folder| member.below(folder).is_none())
        };
        if let Some(stray) = archive.members.iter().find(is_stray) {
            stray.path.parse::<SkillPath>().map_err(about)?;
        }
        Ok(archive)
    }

    pub fn skill_folders(&self) -> Vec<String> {
        let inside = self.members.iter().filter(|member| !SkillPath::escapes(&member.path));
        let split = inside.map(|member| member.path.rsplit_once('/').unwrap_or(("", &member.path)));
        split
            .filter(|(_, name)| name.eq_ignore_ascii_case(INSTRUCTIONS_FILE))
            .map(|(folder, _)| folder.to_owned())
            .collect()
    }

    pub fn read(&mut self, folder: &str) -> Result<Files> {
        let members: Vec<_> = self.members.iter().filter_map(|member| Some((member, member.below(folder)?))).collect();
        Files::check_size(members.len(), members.iter().fold(0, |sum, (member, _)| member.size.saturating_add(sum)))?;
        let mut files = Files::default();
        for (member, path) in members {
            let checked: SkillPath = path.parse()?;
            if member.is_link {
                return Err(not_a_plain_file(path));
            }
            let about = |error: Error| error.about(text::quoted(path));
            let content = self.zip.by_index(member.index).map_err(unreadable).map_err(about)?;
            // Only reading can fail as an I/O error here, and then the archive is damaged.
            files.insert(checked, content).map_err(|error| match error.kind() {
                Kind::BadInput => error,
                _ => about(Kind::BadInput.because(format!("it is damaged: {}", error.cause())).hint(REMAKE)),
            })?;
        }
        Ok(files)
    }
}

const REMAKE: &str = "Download or create the ZIP file again, or unpack it and add the folder.";

#[expect(clippy::needless_pass_by_value, reason = "it is used with map_err")]
fn unreadable(error: ZipError) -> Error {
    Kind::BadInput.because(format!("it cannot be read as a ZIP file: {error}")).hint(REMAKE)
}

fn list(zip: &ZipArchive<BufReader<fs_err::File>>) -> Result<Vec<Member>> {
    if zip.has_duplicate_names() {
        return Err(Kind::BadInput.because("it holds two files of the same name").hint(REMAKE));
    }
    let mut members = Vec::new();
    for index in 0..zip.len() {
        let entry = zip.by_index_data(index).map_err(unreadable)?;
        let path = entry.name().map_err(unreadable)?.replace('\\', "/");
        if !path.ends_with('/') && !path.split('/').any(is_left_out) {
            let path = path.trim_start_matches("./").to_owned();
            members.push(Member { index, path, size: entry.size(), is_link: entry.is_symlink() });
        }
    }
    Ok(members)
}
