//! Reads skills from a ZIP file, straight into memory. No path from the archive touches the disk.

use std::cell::RefCell;
use std::io::BufReader;
use std::path::Path;

use zip::ZipArchive;
use zip::result::ZipError;

use super::links::Take;
use super::members::{Container, Member, MemberKind};
use crate::error::{Error, Kind, Result};
use crate::skill::SkillPath;
use crate::text;

pub struct Archive {
    zip: RefCell<ZipArchive<BufReader<fs_err::File>>>,
    members: Vec<Member>,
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
        let archive = Self { zip: zip.into(), members };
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
}

impl Container for Archive {
    fn members(&self) -> &[Member] {
        &self.members
    }

    fn open(&self, member: &Member, take: Take) -> Result<()> {
        let about = |error: Error| error.about(text::quoted(&member.path));
        let mut zip = self.zip.borrow_mut();
        let mut content = zip.by_index(member.index).map_err(unreadable).map_err(about)?;
        // Only reading can fail as an I/O error here, and then the archive is damaged.
        take(&mut content).map_err(|error| match error.kind() {
            Kind::BadInput => error,
            _ => about(Kind::BadInput.because(format!("it is damaged: {}", error.cause())).hint(REMAKE)),
        })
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
        if !path.ends_with('/') {
            let path = path.trim_start_matches("./").to_owned();
            let kind = if entry.is_symlink() { MemberKind::Link } else { MemberKind::File };
            members.push(Member { index, path, size: entry.size(), kind });
        }
    }
    members.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(members)
}
