//! Installs a version, keeping what was adopted for the one before.

use std::path::PathBuf;

use super::{Admin, Build, Candidate, require_version};
use crate::approval::{Act, Review, Signatures, Signed};
use crate::error::Result;
use crate::skill::{Files, LockFile, lock_file, manifest, package_list};
use crate::store::log::{self, Action, Entry, Origin};
use crate::store::{Editor, Record, Snapshot, Source};
use crate::text;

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
    /// The manifest and lock files that were made for the installed version, if `update` needs them too. Each comes
    /// with its path, and the manifest is first.
    pub(super) fn adopted_for(&self, update: &Snapshot) -> Result<Vec<(String, Vec<u8>)>> {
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
        let mut additions = vec![(manifest::FILE, kept)];
        additions.extend(python_packages(installed.files(), update.files()));
        additions.extend(node_packages(installed.files(), update.files()));
        Ok(additions.into_iter().map(|(path, bytes)| (path.to_owned(), bytes.to_vec())).collect())
    }

    /// Under any policy, a person should know that someone has revoked this version.
    pub fn revocation_warning(&self, snapshot: &Snapshot) -> Option<String> {
        let name = snapshot.name();
        Signatures::is_contested(&self.home, snapshot.digest())
            .ok()?
            .then(|| format!("there is a signed revocation of this version of {name}; its review says whose"))
    }

    /// Installs a version, and records what the policy approves of it.
    pub fn add(&self, candidate: &Candidate, additions: &[(String, Vec<u8>)], source: &Source) -> Result<Added> {
        self.home.policy()?;
        self.install_candidate(&Editor::open(&self.home)?, candidate, additions, source)
    }

    /// The version that this one was adopted from, if that is still kept and nobody has edited this one.
    pub fn before_set_up(&self, installed: &Snapshot) -> Option<Snapshot> {
        let record = self.home.record(installed.name()).ok()?;
        let selection = record.selection().filter(|_| record.last_added.as_ref() == Some(installed.digest()))?;
        self.home.kept_snapshot(installed.name(), selection.received.as_ref()?)
    }

    /// Gives the installed version the manifest and lock files that were made for it, as if it had been added so.
    /// They take the place of those of an earlier set-up.
    pub fn adopt(&self, shown: &Snapshot, additions: &[(String, Vec<u8>)]) -> Result<Added> {
        self.home.policy()?;
        let editor = Editor::open(&self.home)?;
        require_version(&editor, shown.name(), Some(shown.digest()))?;
        let record = self.home.record(shown.name())?;
        let as_added = record.selection().filter(|_| record.last_added.as_ref() == Some(shown.digest()));
        let candidate = Candidate::of_installed(self.before_set_up(shown).as_ref().unwrap_or(shown), as_added);
        match record.source.as_ref().filter(|_| as_added.is_some()) {
            Some(source) => self.install_candidate(&editor, &candidate, additions, source),
            // It holds a person's edits, which must not go on record as its source's.
            None => self.install_edit(&editor, candidate.with(additions)?),
        }
    }

    pub(super) fn install_edit(&self, editor: &Editor, snapshot: Snapshot) -> Result<Added> {
        let installed = self.record_edit(editor, &snapshot)?;
        Ok(Added { build: self.build_if_approved(&snapshot)?, snapshot, installed })
    }

    pub(super) fn record_edit(&self, editor: &Editor, snapshot: &Snapshot) -> Result<Installed> {
        let before = editor.snapshot(snapshot.name()).ok();
        let installed = install(editor, snapshot, &self.home.record(snapshot.name())?)?;
        if installed != Installed::Unchanged {
            let entry = Entry::about(Action::Edit, snapshot.name(), Some(snapshot.digest()));
            log::append(&self.home, &Entry { note: Some(note_on_edit(before, snapshot)), ..entry })?;
        }
        Ok(installed)
    }

    pub(super) fn install_candidate(
        &self,
        editor: &Editor,
        candidate: &Candidate,
        additions: &[(String, Vec<u8>)],
        source: &Source,
    ) -> Result<Added> {
        let (received, snapshot) = (&candidate.snapshot, candidate.with(additions)?);
        let record = self.home.record(snapshot.name())?;
        self.file_signatures(editor, candidate)?;
        let installed = install(editor, &snapshot, &record)?;
        let mut updated = Record {
            source: Some(source.clone()),
            last_added: Some(snapshot.digest().clone()),
            came_with_manifest: received.files().has_manifest(),
            ..record.clone()
        };
        let selection = updated.selections.entry(snapshot.digest().clone()).or_default();
        selection.reference.clone_from(&candidate.reference);
        selection.folder.clone_from(&candidate.folder);
        selection.written_name = received.skill().front_matter.as_ref().and_then(|written| written.name.clone());
        selection.received = (!additions.is_empty()).then(|| received.digest().clone());
        if installed != Installed::Unchanged || updated != record {
            let action = if additions.is_empty() { Action::Add } else { Action::Adopt };
            let entry = Entry::about(action, snapshot.name(), Some(snapshot.digest()));
            let origin = Origin::of(source.clone(), self.home.root());
            let entry = Entry { note: Some(source.to_string()), origin: Some(origin), ..entry };
            self.commit(editor, snapshot.name(), &updated, &entry)?;
        }
        self.approve_by_policy(editor, &snapshot)?;
        Ok(Added { build: self.build_if_approved(&snapshot)?, snapshot, installed })
    }

    /// For a version that is not installed again. Its source may have gained a revocation all the same.
    pub(super) fn take_signatures(&self, candidate: &Candidate) -> Result<()> {
        self.file_signatures(&Editor::open(&self.home)?, candidate)
    }

    pub fn count_new_signatures(&self, candidate: &Candidate) -> usize {
        let is_new = |signed: &&Signed| {
            let folder = self.home.signatures_folder().join(signed.statement().digest.as_str());
            !folder.join(signed.file_name()).exists()
        };
        candidate.signatures.iter().filter(is_new).count()
    }

    fn file_signatures(&self, editor: &Editor, candidate: &Candidate) -> Result<()> {
        // Revocations first, so that no kill leaves an approval without the one that came with it.
        let (revocations, others): (Vec<_>, Vec<_>) =
            candidate.signatures.iter().partition(|one| one.statement().act == Act::Revoke);
        revocations.into_iter().chain(others).try_for_each(|signed| self.file(editor, signed))
    }
}

fn note_on_edit(before: Option<Snapshot>, after: &Snapshot) -> String {
    let start = if before.is_none() { "a new skill: " } else { "" };
    let files = Review::between(before, after).index().into_iter();
    let changes = text::list(files.filter_map(|file| Some(format!("{} {}", file.change?, file.path))));
    format!("{start}{}", text::cut(&changes, 1000))
}

/// The installed lock file unless the update has its own, and the list that `skillgate lock` made it from.
fn python_packages<'a>(installed: &'a Files, update: &Files) -> Vec<(&'a str, &'a [u8])> {
    let Some((name, lock)) = LockFile::find(installed).filter(|_| LockFile::is_in(installed)) else {
        return Vec::new();
    };
    if LockFile::is_in(update) {
        return Vec::new();
    }
    if LockFile::find(update).is_some() {
        // The update lists its packages under the lock file's usual name.
        return vec![(lock_file::OTHER_FILE, lock)];
    }
    let mut kept = vec![(name, lock)];
    if update.get_in_any_case(package_list::FILE).is_none() {
        kept.extend(installed.get_in_any_case(package_list::FILE).map(|list| (package_list::FILE, list)));
    }
    kept
}

/// Each installed package-lock.json that the update lacks, with its package.json if the update lacks that too.
fn node_packages<'a>(installed: &'a Files, update: &Files) -> Vec<(&'a str, &'a [u8])> {
    let is_missing = |path: &str| installed.get(path).is_some() && update.get(path).is_none();
    let is_needed = |path: &str| {
        let folder = path.strip_suffix("package-lock.json").or_else(|| path.strip_suffix("package.json"));
        let folder = folder.filter(|start| start.is_empty() || start.ends_with('/'));
        is_missing(path) && folder.is_some_and(|folder| is_missing(&format!("{folder}package-lock.json")))
    };
    installed.iter().map(|(path, bytes)| (path.as_str(), bytes)).filter(|(path, _)| is_needed(path)).collect()
}

pub(super) fn install(editor: &Editor, snapshot: &Snapshot, record: &Record) -> Result<Installed> {
    let current = editor.snapshot(snapshot.name()).ok().map(|current| current.digest().clone());
    if current.as_ref() == Some(snapshot.digest()) {
        return Ok(Installed::Unchanged);
    }
    let had_edits = current != record.last_added;
    Ok(editor.install(snapshot)?.map_or(Installed::New, |kept_at| Installed::Replaced { kept_at, had_edits }))
}
