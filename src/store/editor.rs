//! Changes the home's skills, records, settings and credentials.
//!
//! A skill is replaced in steps that any later process can finish:
//! 1. the new files are written to `pending/draft`, and renamed to `pending/in/<name>` once whole;
//! 2. `skills/<name>` is renamed to `pending/out/<name>`, and the new files take its place;
//! 3. what went out is filed under `versions/<digest>`.

use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, SystemTimeSpec};

use super::folder::{self, Purpose};
use super::{
    Durability, Home, Lock, Record, SavedCredentials, SavedValues, Snapshot, create_private_folder, if_exists,
    names_in, write_json,
};
use crate::error::Result;
use crate::skill::{Files, SkillName};

/// Holds the home's exclusive lock for as long as it lives.
pub struct Editor<'a> {
    home: &'a Home,
    _lock: Lock,
}

impl<'a> Editor<'a> {
    pub fn open(home: &'a Home) -> Result<Self> {
        let editor = Self { home, _lock: Lock::exclusive(&home.lock_path())? };
        editor.finish()?;
        Ok(editor)
    }

    pub(super) fn was_interrupted(home: &Home) -> Result<bool> {
        Ok(if_exists(fs_err::symlink_metadata(home.root().join("pending")))?.is_some())
    }

    fn pending(&self, step: &str) -> PathBuf {
        self.home.root().join("pending").join(step)
    }

    pub fn skill_names(&self) -> Result<Vec<SkillName>> {
        self.home.skill_names_unlocked()
    }

    pub fn snapshot(&self, name: &SkillName) -> Result<Snapshot> {
        self.home.snapshot_unlocked(name)
    }

    pub fn save_record(&self, name: &SkillName, record: &Record) -> Result<()> {
        Ok(write_json(&self.home.record_path(name), record, Durability::Flushed)?)
    }

    /// Replaces all of the skill's settings. With none, its file is deleted.
    pub fn save_settings(&self, name: &SkillName, values: SavedValues) -> Result<()> {
        self.home.write_saved_values(name, values)
    }

    /// Replaces all of the skill's credentials. With none, its file is deleted.
    pub fn save_credentials(&self, name: &SkillName, credentials: &SavedCredentials) -> Result<()> {
        self.home.write_credentials(name, credentials)
    }

    /// Returns where the version that was replaced is kept.
    pub fn install(&self, snapshot: &Snapshot) -> Result<Option<PathBuf>> {
        self.write_whole(snapshot.files(), &self.pending("in").join(snapshot.name().as_str()))?;
        self.finish()
    }

    /// Returns where the removed version is kept.
    pub fn uninstall(&self, name: &SkillName) -> Result<Option<PathBuf>> {
        self.take_out(name.as_str())?;
        self.finish()
    }

    pub fn keep_version(&self, snapshot: &Snapshot) -> Result<()> {
        if self.home.version(snapshot.digest()).is_none() {
            self.write_whole(snapshot.files(), &self.pending("out").join(snapshot.name().as_str()))?;
            self.finish()?;
        }
        Ok(())
    }

    fn write_whole(&self, files: &Files, target: &Path) -> Result<()> {
        let draft = self.pending("draft");
        let written = folder::write(&draft, files, Purpose::Editing).and_then(|()| move_to(&draft, target));
        if written.is_err() {
            let _ = self.finish();
        }
        Ok(written?)
    }

    fn take_out(&self, name: &str) -> Result<()> {
        if_exists(move_to(&self.home.skills_folder().join(name), &self.pending("out").join(name)))?;
        Ok(())
    }

    fn finish(&self) -> Result<Option<PathBuf>> {
        if !Self::was_interrupted(self.home)? {
            return Ok(None);
        }
        for name in names_in(&self.pending("in"))? {
            self.take_out(&name)?;
            move_to(&self.pending("in").join(&name), &self.home.skills_folder().join(&name))?;
        }
        let mut kept = None;
        for name in names_in(&self.pending("out"))? {
            kept = Some(self.file_away(&name)?);
        }
        folder::remove(&self.home.root().join("pending"))?;
        Ok(kept)
    }

    fn file_away(&self, name: &str) -> Result<PathBuf> {
        let outgoing = self.pending("out").join(name);
        let versions = self.home.versions_folder();
        let odd_name = || versions.join(format!("{name}-{}", uuid::Uuid::new_v4().simple()));
        // What its digest does not cover, such as a link or a note among the litter, is kept as it is.
        let is_all_there = |files: &Files| !outgoing.is_symlink() && count_personal(&outgoing) <= files.iter().count();
        let Some(files) = folder::read(&outgoing).ok().filter(is_all_there) else {
            let target = odd_name();
            move_to(&outgoing, &target)?;
            return Ok(target);
        };
        let digest = files.digest();
        let target = versions.join(digest.as_str());
        if self.home.version(&digest).is_some() {
            move_to(&outgoing, &self.pending("duplicate").join(name))?;
        } else {
            // Someone may have edited the kept copy, and that is theirs too.
            if_exists(move_to(&target, &odd_name()))?;
            move_to(&outgoing, &target)?;
        }
        // `prune` counts a version's age from when it was last put here.
        let _ = folder::open(&versions)
            .and_then(|versions| versions.set_mtime(digest.as_str(), SystemTimeSpec::SymbolicNow));
        Ok(target)
    }
}

/// The files that no program made by itself.
fn count_personal(folder: &Path) -> usize {
    let is_made = |name: &str| name == ".DS_Store" || Path::new(name).extension().is_some_and(|kind| kind == "pyc");
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
    files.filter(|file| !is_made(&file.file_name().to_string_lossy())).count()
}

fn move_to(from: &Path, to: &Path) -> std::io::Result<()> {
    to.parent().map_or(Ok(()), create_private_folder)?;
    super::rename(from, to)
}
