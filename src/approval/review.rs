//! What a person is shown before approving. Every string here is already safe to display.

use super::diff::{self, FileChange};
use super::index::{Index, IndexedFile};
use super::kinds::{FileKind, Kinds};
use super::permissions::{self, PermissionChange};
use crate::skill::manifest::{Script, Stdout};
use crate::skill::{Digest, Files, Language, is_compiled};
use crate::store::Snapshot;
use crate::text;

/// Proof that this digest is the one displayed: approving takes a review, never a bare name.
pub struct Review {
    snapshot: Snapshot,
    base: Option<Snapshot>,
}

impl Review {
    /// `base` is a version that the reader has seen. Without one, every file is new.
    pub fn between(base: Option<Snapshot>, snapshot: &Snapshot) -> Self {
        Self { snapshot: snapshot.clone(), base }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn base(&self) -> Option<&Snapshot> {
        self.base.as_ref()
    }

    pub fn is_update(&self) -> bool {
        self.base_digest().is_some_and(|base| base != self.snapshot.digest())
    }

    pub fn base_digest(&self) -> Option<&Digest> {
        self.base.as_ref().map(Snapshot::digest)
    }

    pub fn permission_changes(&self) -> Vec<PermissionChange> {
        permissions::changes(self.base.as_ref(), &self.snapshot)
    }

    /// Every file of either version, code first.
    pub fn index(&self) -> Vec<IndexedFile> {
        Index::between(self.base().map_or(&Files::default(), Snapshot::files), self.snapshot.files()).files()
    }

    /// The index, with what a person is shown of each file without asking.
    pub fn contents(&self) -> Vec<(IndexedFile, Option<FileChange>)> {
        Index::between(self.base().map_or(&Files::default(), Snapshot::files), self.snapshot.files()).with_contents()
    }

    /// Every change, large data too, in the order of the paths.
    pub fn file_changes(&self) -> Vec<FileChange> {
        diff::between(self.base.as_ref().map_or(&Files::default(), Snapshot::files), self.snapshot.files())
    }

    /// What deserves a reviewer's attention before the diff.
    pub fn notices(&self) -> Vec<String> {
        self.notices_for(|_| true)
    }

    pub fn notices_for(&self, is_chosen: impl Fn(&Script) -> bool) -> Vec<String> {
        let mut notices = Vec::new();
        for script in self.snapshot.skill().manifest.scripts.iter().filter(|script| is_chosen(script)) {
            if !script.network.is_denied() {
                let hosts = text::list(script.network.hosts());
                notices.push(format!("{} gets your original data and may send it to {hosts}.", script.name));
            }
            if !script.hidden.is_empty() {
                let names = text::line(&text::list(&script.hidden));
                notices.push(format!("{} may read and deliver hidden files in folders: {names}.", script.name));
            }
            if script.stdout() == Stdout::Summary {
                notices.push(format!("{} SHOWS THE MODEL all that it prints, which may be your data.", script.name));
            } else if let Some(revealed) = script.reveal.in_words() {
                notices.push(format!("{} reveals to the model: {revealed}.", script.name));
            }
            let is_passed = |name: &str| {
                script
                    .command_line
                    .as_ref()
                    .is_some_and(|line| line.passes(name) || line.stdin.as_deref() == Some(name))
            };
            let free = script.parameters.properties.iter().filter(|(name, one)| one.is_free_text() && is_passed(name));
            let free = text::list(free.map(|(name, _)| name));
            if !free.is_empty() {
                notices.push(format!(
                    "{} takes free text from the model in {free}. Check that it is not run as code.",
                    script.name
                ));
            }
        }
        notices.extend(self.notices_on_files());
        notices
    }

    fn notices_on_files(&self) -> Vec<String> {
        let kinds = Kinds::of(self.snapshot.files());
        let (mut notices, mut compiled, mut archives, mut binary) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        if let Some(path) = kinds.runs_text {
            notices
                .push(format!("{} seems to run text as code, so no data file is left out.", text::line(path.as_str())));
        }
        for (path, bytes) in self.snapshot.files().iter() {
            let shown = text::line(path.as_str());
            let kind = kinds.by_path[path];
            if kind == FileKind::Compiled || is_compiled(path, bytes) {
                compiled.push(shown);
            } else if kind == FileKind::Archive {
                archives.push(shown);
            } else if kind == FileKind::Binary {
                binary.push(shown);
            } else if let Some(notice) =
                Language::of_script(path, bytes).and_then(|language| language.review_notice(bytes))
            {
                notices.push(format!("{shown} {notice}."));
            }
        }
        if !compiled.is_empty() {
            notices.push(format!("Compiled code, which you cannot review here: {}", text::list(compiled)));
        }
        if !archives.is_empty() {
            notices
                .push(format!("Archives, which can hold code that you cannot review here: {}", text::list(archives)));
        }
        if !binary.is_empty() {
            notices.push(format!(
                "Binary files, which are not shown and which a script could load as code: {}",
                text::list(binary)
            ));
        }
        notices
    }
}
