//! Keeps a delivered file's name masked wherever a model meets it again: in a listing, a warning or a question.
//!
//! Invariant: a name is noted in the home before its file appears.

use std::io;
use std::path::Path;

use super::folders::OUT;
use super::masking::Masking;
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
}

impl Runner {
    pub fn shown_names(&self) -> ShownNames<'_> {
        ShownNames { noted: MaskedNames::of(&self.home), placeholders: &self.placeholders }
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
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        let show = |(part, end): (&str, usize)| match part {
            "" | "." => part.to_owned(),
            _ => self.last_part(Path::new(&path[..end])),
        };
        format!("{prefix}{}", path.split('/').zip(ends).map(show).collect::<Vec<_>>().join("/"))
    }

    fn masked(&self, path: &Path) -> Masked {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match self.noted.about(path) {
            None => Masked { text: name, hidden: Vec::new() },
            Some(Note::Hidden(hidden)) => Masked::as_noted(name, hidden),
            Some(Note::AllHidden) => Masked::whole_name(name),
        }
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
        let hidden = masking.together(run, |masking| {
            let hidden = |(name, output): &(String, &Output)| match original_of(run, output) {
                Some(original) => self.masked(&original).hidden,
                None => masking.part_of_name(name.rsplit('/').next().unwrap_or(name)).hidden,
            };
            named.iter().map(hidden).collect::<Vec<_>>()
        });
        for ((name, _), hidden) in named.iter().zip(hidden).filter(|(_, hidden)| !hidden.is_empty()) {
            self.noted.note(name, &hidden)?;
        }
        Ok(())
    }
}

/// For a file or folder that the script left where it was in the user's folder, the user's own. Its name is shown as
/// that one's is.
fn original_of(run: &PreparedRun, output: &Output) -> Option<std::path::PathBuf> {
    let place = output.source.strip_prefix(Path::new(WORK).join(INPUTS)).ok()?;
    let keeps_its_name = output.name.contains('/') && Path::new(&output.name).file_name() == place.file_name();
    (keeps_its_name && !output.is_listed()).then(|| run.inputs.original_of(place))?
}
