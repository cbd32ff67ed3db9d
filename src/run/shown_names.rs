//! Keeps a delivered file's name masked wherever a model meets it again: in a listing, a warning or a question.
//!
//! Invariant: a name is noted in the home before its file appears.

use std::io;
use std::path::{Path, PathBuf};

use super::folders::{Folders, OUT};
use super::masking::Masking;
use super::names::{REPORT_NAME, name_order};
use super::outputs::{Output, Selection};
use super::prepared::PreparedRun;
use super::publishing::Journal;
use super::run_folder::{INPUTS, WORK};
use super::runner::Runner;
use crate::mask::{Masked, Placeholders};
use crate::store::{MaskedNames, Note};

/// Shows the names of files that are on disk already.
pub struct ShownNames<'a> {
    noted: MaskedNames,
    placeholders: &'a Placeholders,
    folders: &'a Folders,
}

impl Runner {
    pub fn shown_names(&self) -> ShownNames<'_> {
        ShownNames { noted: MaskedNames::of(&self.home), placeholders: &self.placeholders, folders: &self.folders }
    }

    /// For names that a model may be shown later, by any server. Their order must not tell what is masked in them.
    pub(super) fn in_shown_order(&self, mut names: Vec<String>) -> Vec<String> {
        let placeholders = Placeholders::default();
        let shown = ShownNames { placeholders: &placeholders, ..self.shown_names() };
        names.sort_by_cached_key(|name| name_order(&shown.name(name)));
        names
    }
}

impl ShownNames<'_> {
    /// The last part of a path that has no links.
    pub fn last_part(&self, path: &Path) -> String {
        self.placeholders.show(&self.masked(path), usize::MAX)
    }

    /// A name as a caller would write it, such as `out:2026/payslip.txt`.
    pub fn name(&self, name: &str) -> String {
        let (prefix, path) = name.split_at(if name.starts_with(OUT) { OUT.len() } else { 0 });
        let root = if prefix == OUT { Some(self.folders.output()) } else { self.folders.workdir() };
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        let show = |(part, end): (&str, usize)| match part {
            "" | "." => part.to_owned(),
            _ => self.last_part(&root.unwrap_or(Path::new("")).join(&path[..end])),
        };
        format!("{prefix}{}", path.split('/').zip(ends).map(show).collect::<Vec<_>>().join("/"))
    }

    pub(super) fn masked(&self, path: &Path) -> Masked {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let as_folder_of_a_batch = || {
            let note = self.noted.about(&Path::new(REPORT_NAME).join(&name))?;
            path.with_file_name(REPORT_NAME).exists().then_some(note)
        };
        match self.noted.about(path).or_else(as_folder_of_a_batch) {
            None => Masked { text: name, hidden: Vec::new() },
            Some(Note::Hidden(hidden)) => Masked::as_noted(name, hidden),
            Some(Note::AllHidden) => Masked::whole_name(name),
        }
    }

    /// Notes the folder for one file's outputs, in the folder `results` of a batch. A note on its name alone would also
    /// mask a folder of the user's, and so tell the model the value.
    pub(super) fn note_folder_of_a_batch(&mut self, results: &str, folder: &Masked) -> io::Result<()> {
        if folder.hidden.is_empty() {
            return Ok(());
        }
        self.noted.note(&format!("{results}/{}", folder.text), &folder.hidden)?;
        // This note holds beside any report, so it still does when the results are renamed.
        self.noted.note(&format!("{REPORT_NAME}/{}", folder.text), &folder.hidden)
    }

    /// Notes the masked names of a run's outputs: without a journal as they are staged, and with it as they appeared.
    pub(super) fn note(
        &mut self,
        run: &PreparedRun,
        selection: &Selection,
        journal: Option<&Journal>,
        masking: &mut Masking,
    ) -> io::Result<()> {
        let name_of = |output: &Output| match journal {
            Some(journal) => Some(journal.final_name(&output.name)).filter(|name| *name != output.name),
            None => Some(output.name.clone()),
        };
        let named: Vec<_> = selection.outputs.iter().filter_map(|output| Some((name_of(output)?, output))).collect();
        if named.is_empty() {
            return Ok(());
        }
        let notes = masking.together(run, |masking| {
            let note = |(name, output): &(String, &Output)| {
                let own = name.rsplit('/').next().unwrap_or(name);
                match original_of(run, output) {
                    None => (own.to_owned(), masking.part_of_name(own).hidden),
                    // With its folder, so that the note does not also mask the name of the user's own file.
                    Some(_) if output.is_listed() => (name.clone(), masking.part_of_name(own).hidden),
                    Some(original) => (name.clone(), self.masked(&original).hidden),
                }
            };
            named.iter().map(note).collect::<Vec<_>>()
        });
        for (path, hidden) in notes.iter().filter(|(_, hidden)| !hidden.is_empty()) {
            self.noted.note(path, hidden)?;
        }
        Ok(())
    }
}

/// For a file or folder that the script left where it was in the user's folder, the user's own.
fn original_of(run: &PreparedRun, output: &Output) -> Option<PathBuf> {
    let place = output.source.strip_prefix(Path::new(WORK).join(INPUTS)).ok()?;
    let keeps_its_name = output.name.contains('/') && Path::new(&output.name).file_name() == place.file_name();
    keeps_its_name.then(|| run.inputs.original_of(place))?
}
