//! Installs a version, keeping what was adopted for the one before.

use std::path::PathBuf;

use super::{Admin, Build, Candidate};
use crate::approval::{Act, Signatures};
use crate::error::Result;
use crate::skill::{LockFile, lock_file, manifest};
use crate::store::log::{Action, Entry, Origin};
use crate::store::{Editor, Record, Snapshot, Source};

/// A file that was made here for a skill that came without it.
pub type Addition = (&'static str, Vec<u8>);

pub struct Added {
    /// The version that is now installed.
    pub snapshot: Snapshot,
    pub installed: Installed,
    pub build: Build,
}

/// What installing a version did.
#[derive(Debug, PartialEq, Eq)]
pub enum Installed {
    New,
    Unchanged,
    Replaced { kept_at: PathBuf, had_edits: bool },
}

impl Installed {
    pub fn report(&self, snapshot: &Snapshot) -> String {
        let (name, digest) = (snapshot.name(), snapshot.digest().short());
        match self {
            Self::New => format!("Added {name} {digest}."),
            Self::Unchanged => format!("{name} {digest} is installed already."),
            Self::Replaced { kept_at, had_edits } => {
                let edits = if *had_edits { ", with your edits," } else { "" };
                format!("Updated {name} to {digest}. The previous files{edits} are kept in {}.", kept_at.display())
            }
        }
    }
}

impl Admin {
    /// The manifest and lock file that were made for the installed version, if `update` needs them too.
    pub fn adopted_for(&self, update: &Snapshot) -> Result<Vec<Addition>> {
        let Ok(installed) = self.home.snapshot(update.name()) else { return Ok(Vec::new()) };
        let entries = &installed.skill().manifest.scripts;
        let is_namesake =
            !entries.is_empty() && entries.iter().all(|one| update.files().get(one.entry.as_str()).is_none());
        let came_without = !self.home.record(update.name())?.came_with_manifest;
        let is_ours = |text: &[u8]| came_without || String::from_utf8_lossy(text).contains(manifest::DRAFT_MARK);
        let Some(kept) = installed
            .files()
            .get_in_any_case(manifest::FILE)
            .filter(|text| !update.files().has_manifest() && is_ours(text) && !is_namesake)
        else {
            return Ok(Vec::new());
        };
        let mut additions = vec![(manifest::FILE, kept.to_vec())];
        if let Some((name, lock)) = LockFile::find(installed.files()).filter(|_| LockFile::is_in(installed.files())) {
            if LockFile::find(update.files()).is_none() {
                additions.push((name, lock.to_vec()));
            } else if !LockFile::is_in(update.files()) {
                additions.push((lock_file::OTHER_FILE, lock.to_vec()));
            }
        }
        Ok(additions)
    }

    /// Under any policy, a person should know that someone has revoked this version.
    pub fn revocation_warning(&self, snapshot: &Snapshot) -> Option<String> {
        let name = snapshot.name();
        Signatures::is_contested(&self.home, snapshot.digest()).ok()?.then(|| {
            format!("there is a signed revocation of this version of {name}; `skillgate show {name}` says whose")
        })
    }

    /// Installs a version, and records what the policy approves of it.
    pub fn add(&self, candidate: &Candidate, additions: &[Addition], source: &Source) -> Result<Added> {
        let received = &candidate.snapshot;
        self.home.policy()?;
        let snapshot = additions.iter().try_fold(received.clone(), |snapshot, (path, bytes)| {
            snapshot.files().with(path, bytes).map(|files| Snapshot::of(received.name().clone(), files))
        })?;
        let editor = Editor::open(&self.home)?;
        let record = self.home.record(snapshot.name())?;
        // Revocations first, so that no kill leaves an approval without the one that came with it.
        let (revocations, others): (Vec<_>, Vec<_>) =
            candidate.signatures.iter().partition(|one| one.statement().act == Act::Revoke);
        for signed in revocations.into_iter().chain(others) {
            self.file(&editor, signed)?;
        }
        let installed = install(&editor, &snapshot, &record)?;
        let updated = Record {
            source: Some(source.clone()),
            last_added: Some(snapshot.digest().clone()),
            came_with_manifest: received.files().has_manifest(),
            ..record.clone()
        };
        if installed != Installed::Unchanged || updated != record {
            let action = if additions.is_empty() { Action::Add } else { Action::Adopt };
            let entry = Entry::about(action, snapshot.name(), Some(snapshot.digest()));
            let origin = Origin::of(source.clone(), self.home.root());
            let entry = Entry { note: Some(source.to_string()), origin: Some(origin), ..entry };
            self.commit(&editor, snapshot.name(), &updated, &entry)?;
        }
        self.approve_by_policy(&editor, &snapshot)?;
        Ok(Added { build: self.build_if_approved(&snapshot)?, snapshot, installed })
    }
}

pub(super) fn install(editor: &Editor, snapshot: &Snapshot, record: &Record) -> Result<Installed> {
    let current = editor.snapshot(snapshot.name()).ok().map(|current| current.digest().clone());
    if current.as_ref() == Some(snapshot.digest()) {
        return Ok(Installed::Unchanged);
    }
    let had_edits = current != record.last_added;
    Ok(editor.install(snapshot)?.map_or(Installed::New, |kept_at| Installed::Replaced { kept_at, had_edits }))
}
