//! Finds an installed skill again in the source that it was added from.
//!
//! Invariant: an update never takes a skill of another name, and never guesses between namesakes.

use std::path::Path;

use super::address::Address;
use super::{Candidate, Contents, Import, SAMPLE_PREFIX};
use crate::error::{Error, Kind, Result};
use crate::skill::{Digest, Skill, SkillName};
use crate::store::{Record, Snapshot, Source};
use crate::text;

impl Import {
    /// Whether the record of this source says where it is. Of a file that was uploaded to the console, it has only
    /// the name, which must not be taken for a path in the current folder.
    pub fn can_reopen(source: &Source) -> bool {
        let location = &source.location;
        source.commit.is_some() || location.starts_with(SAMPLE_PREFIX) || Path::new(location).is_absolute()
    }

    /// Opens a recorded source as it is now.
    pub fn reopen(source: &Source, reference: Option<&str>) -> Result<Self> {
        let location = &source.location;
        if source.commit.is_some() {
            return Self::repository(Address { url: location.clone(), reference: None, folder: None }, reference);
        }
        if location.starts_with(SAMPLE_PREFIX) {
            return Self::open(location, None);
        }
        if !Path::new(location).try_exists()? {
            return Err(Kind::BadInput
                .because(format!("its source {} is gone", text::quoted(location)))
                .hint("If it has moved, `skillgate add` from the new place records that."));
        }
        Self::local(location)
    }

    /// The source's present version of `installed`, under the name that it is installed as.
    pub fn read_again(&self, installed: &Snapshot, record: &Record) -> Result<Candidate> {
        let name = installed.name();
        let (folder, warning) = match record.selection() {
            Some(selection) => self.find_at(&selection.folder, selection.written_name.as_ref(), name)?,
            None => (self.find_by_name(installed, record)?, self.check_branch(name, record)?),
        };
        let copies = self.with_copies(&[folder].into(), self.all_folders()).concat();
        let mut candidate = self.candidate(&copies, Some(name), &[])?;
        // An update of hundreds of skills need not repeat what `show` says of each.
        candidate.warnings.retain(|warning| !installed.skill().warnings().contains(warning));
        candidate.warnings.extend(warning);
        Ok(candidate)
    }

    /// Returns the folder, and a warning if it is not the recorded one.
    fn find_at(&self, recorded: &str, written: Option<&SkillName>, name: &SkillName) -> Result<(&str, Option<String>)> {
        let all = self.all_folders();
        let Some(folder) = all.iter().find(|folder| *folder == recorded) else {
            let gone = format!("its source has no skill in {} any more", self.shown(recorded));
            // The one folder in a ZIP file often has the version in its name.
            return match all {
                [only] if self.written_name(only)?.as_ref() == written => {
                    Ok((only, Some(format!("{gone}, so it is taken from {}", self.shown(only)))))
                }
                _ => Err(add_by_hand(&gone, name)),
            };
        };
        match self.written_name(folder)? {
            Some(other) if written.is_some_and(|written| *written != other) => {
                Err(add_by_hand(&format!("the skill in {} is now named {other}", self.shown(folder)), name))
            }
            _ => Ok((folder, None)),
        }
    }

    /// For a skill whose folder in the source is not on record.
    fn find_by_name(&self, installed: &Snapshot, record: &Record) -> Result<&str> {
        let name = installed.name();
        let written = installed.skill().front_matter.as_ref().and_then(|front_matter| front_matter.name.as_ref());
        if let [only] = self.all_folders()
            && self.written_name(only)?.as_ref() == written
        {
            return Ok(only);
        }
        let wanted = written.unwrap_or(name);
        let is_namesake = |(_, own, _): &&(String, SkillName, Digest)| own == wanted;
        let namesakes: Vec<_> = self.identities().iter().filter(is_namesake).collect();
        let Some((first, _, digest)) = namesakes.first() else {
            return Err(add_by_hand(&format!("its source has no readable skill named {wanted}"), name));
        };
        if let Some((unchanged, ..)) = namesakes.iter().find(|(.., one)| Some(one) == record.last_added.as_ref()) {
            return Ok(unchanged);
        }
        if namesakes.iter().all(|(.., other)| other == digest) {
            return Ok(first);
        }
        let folders = self.listed(&namesakes.iter().map(|(folder, ..)| folder).collect::<Vec<_>>());
        Err(add_by_hand(&format!("it is not on record which of these it was added from: {folders}"), name))
    }

    /// With no ref on record, the default branch was fetched. It must at least have the commit that was added.
    fn check_branch(&self, name: &SkillName, record: &Record) -> Result<Option<String>> {
        let added = record.source.as_ref().and_then(|source| source.commit.as_ref());
        let (Some(added), Contents::Packed(repository)) = (added, &self.contents) else { return Ok(None) };
        if !repository.descends_from(added)? {
            return Err(Kind::BadInput
                .because(format!("its ref is not on record, and the default branch does not have its commit {added}"))
                .hint(format!(
                    "`skillgate add SOURCE --ref REF --skill NAME --as {name}` records the one to follow."
                )));
        }
        Ok(Some("no ref is on record, so updates follow the default branch; adding it again can choose another".into()))
    }

    fn written_name(&self, folder: &str) -> Result<Option<SkillName>> {
        let front_matter = Skill::front_matter(&self.files(folder)?.files);
        Ok(front_matter.map_err(|problem| Kind::BadInput.because(problem.to_string()))?.name)
    }

    fn all_folders(&self) -> &[String] {
        self.all_folders.get_or_init(|| self.skill_folders())
    }

    /// The folder, name and digest of each skill that can be read. It reads the whole source, so it does so once.
    fn identities(&self) -> &[(String, SkillName, Digest)] {
        let identify = |folder: &String| {
            let (name, digest) = self.identity(folder)?;
            Some((folder.clone(), SkillName::nearest(&name)?, digest))
        };
        self.identities.get_or_init(|| self.all_folders().iter().filter_map(identify).collect())
    }

    fn shown(&self, folder: &str) -> String {
        text::quoted(if folder.is_empty() { &self.root_name } else { folder })
    }
}

fn add_by_hand(cause: &str, name: &SkillName) -> Error {
    Kind::BadInput.because(cause).hint(format!(
        "`skillgate show {name}` gives the source, and `skillgate add SOURCE --skill PATH --as {name}` says which of \
         its skills to follow."
    ))
}
