//! What adding a skill would do, worked out before anything is changed.
//!
//! Invariant: accepting a proposal installs exactly its `next`.

use super::{Added, Admin, Candidate};
use crate::error::Result;
use crate::skill::{INSTRUCTIONS_FILE, SkillName, SkillPath};
use crate::store::{Editor, Record, Snapshot, Source};

pub struct Proposal {
    pub candidate: Candidate,
    pub source: Source,
    /// Whether a skill of this name is there, even one that cannot be read.
    pub has_namesake: bool,
    pub installed: Option<Snapshot>,
    pub record: Record,
    /// The version that would be installed.
    pub next: Snapshot,
    /// The manifest and lock files that were made here, with the manifest first.
    additions: Vec<(String, Vec<u8>)>,
    /// Whether it takes over the manifest that was made for the installed version.
    pub keeps_manifest: bool,
    /// A SKILL.md that comes alone replaces that file, and leaves the skill's others.
    pub replaces_only_instructions: bool,
}

impl Proposal {
    pub fn name(&self) -> &SkillName {
        self.next.name()
    }

    pub fn is_installed_already(&self) -> bool {
        self.installed.as_ref().map(Snapshot::digest) == Some(self.next.digest())
    }

    pub fn replaces_something(&self) -> bool {
        self.has_namesake && !self.is_installed_already()
    }

    /// Whether the installed files are not those that were added last.
    pub fn has_edits(&self) -> bool {
        self.installed.as_ref().is_some_and(|installed| self.record.last_added.as_ref() != Some(installed.digest()))
    }

    /// The installed files that the next version lacks.
    pub fn lost_files(&self) -> Vec<&SkillPath> {
        let installed = self.installed.iter().flat_map(|installed| installed.files().iter());
        installed.map(|(path, _)| path).filter(|path| self.next.files().get(path.as_str()).is_none()).collect()
    }

    /// Says so if the installed manifest does not outlast this.
    pub fn manifest_warning(&self) -> Option<&'static str> {
        let had_manifest = self.installed.as_ref().is_some_and(|installed| installed.files().has_manifest());
        if !had_manifest || self.keeps_manifest || self.replaces_only_instructions || self.is_installed_already() {
            None
        } else if !self.candidate.snapshot.files().has_manifest() {
            Some("this version has no manifest, and the previous one does not apply to it")
        } else if self.record.came_with_manifest {
            None
        } else {
            Some("this version has a manifest of its own, which replaces the one made here")
        }
    }

    pub fn additions(&self) -> &[(String, Vec<u8>)] {
        &self.additions
    }

    /// The same, with these files made for it.
    pub fn with_additions(self, additions: Vec<(String, Vec<u8>)>) -> Result<Self> {
        Ok(Self { next: self.candidate.with(&additions)?, additions, ..self })
    }
}

impl Admin {
    pub fn propose(&self, candidate: Candidate, source: &Source) -> Result<Proposal> {
        let name = candidate.snapshot.name();
        let (installed, record) = (self.home.snapshot(name).ok(), self.home.record(name)?);
        let has_namesake = self.home.require_installed(name).is_ok();
        if candidate.is_lone_file && has_namesake && installed.is_none() {
            self.home.snapshot(name).map_err(|error| {
                let error = error.about(format!("SKILL.md alone was not added, since {name} cannot be read"));
                error.hint("Mend the installed copy, or add the skill's whole folder to replace it.")
            })?;
        }
        let with_other_files = installed.as_ref().map(Snapshot::files).filter(|files| files.iter().count() > 1);
        let surroundings = with_other_files.filter(|_| candidate.is_lone_file);
        let (next, additions) = if let Some(files) = surroundings {
            let text = candidate.snapshot.files().get_in_any_case(INSTRUCTIONS_FILE).unwrap_or_default();
            // The installed file keeps its spelling.
            let mut paths = files.iter().map(|(path, _)| path.as_str());
            let path = paths.find(|path| path.eq_ignore_ascii_case(INSTRUCTIONS_FILE)).unwrap_or("SKILL.md");
            (Snapshot::of(name.clone(), files.with(path, text)?), Vec::new())
        } else {
            let additions = self.adopted_for(&candidate.snapshot)?;
            (candidate.with(&additions)?, additions)
        };
        Ok(Proposal {
            has_namesake,
            keeps_manifest: !additions.is_empty(),
            replaces_only_instructions: surroundings.is_some(),
            source: source.clone(),
            candidate,
            installed,
            record,
            next,
            additions,
        })
    }

    /// Replaces whatever is installed by now, unless the proposal was made of that skill's files.
    pub fn accept(&self, proposal: &Proposal) -> Result<Added> {
        if proposal.replaces_only_instructions {
            return self.accept_shown(proposal);
        }
        self.add(&proposal.candidate, &proposal.additions, &proposal.source)
    }

    /// For a proposal that a person has read. Refuses if the installed skill has changed since it was made.
    pub fn accept_shown(&self, proposal: &Proposal) -> Result<Added> {
        self.home.policy()?;
        let editor = Editor::open(&self.home)?;
        super::require_version(&editor, proposal.name(), proposal.installed.as_ref().map(Snapshot::digest))?;
        if proposal.replaces_only_instructions {
            let added = self.install_edit(&editor, proposal.next.clone())?;
            self.note_received(&editor, proposal)?;
            return Ok(added);
        }
        self.install_candidate(&editor, &proposal.candidate, &proposal.additions, &proposal.source)
    }

    /// If the lone SKILL.md is the skill's source, the next update must know that it has had this text.
    fn note_received(&self, editor: &Editor, proposal: &Proposal) -> Result<()> {
        let mut record = self.home.record(proposal.name())?;
        let is_followed = record.source.as_ref() == Some(&proposal.source);
        let added = record.last_added.as_ref().filter(|_| is_followed);
        let Some(selection) = added.and_then(|added| record.selections.get_mut(added)) else { return Ok(()) };
        selection.received = Some(proposal.candidate.snapshot.digest().clone());
        editor.save_record(proposal.name(), &record)
    }
}
