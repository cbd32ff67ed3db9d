//! Sorts what a script left behind into what the user gets and what they do not.
//!
//! Invariant: every file that the script made or changed is either selected or noted as lost. Only its scratch
//! files, caches and state are passed over.

mod edits;
mod leftovers;
mod losses;
mod selection;
mod temporary;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use leftovers::{Leftover, Shape};
pub use losses::Losses;
use losses::Reason;
pub use selection::{Edits, Output, OutputKind, Selection};
use temporary::Mentions;

use super::prepared::{NamedOutput, PreparedRun};
use super::run_folder::{self, HERE, HOME, INPUTS, OUTPUTS, STDOUT, TEMPORARY, WORK};
use super::stamp::Stamp;
use super::{names, skill_start};
use crate::error::{Error, Kind, Result};
use crate::runtime;
use crate::skill::manifest::Script;
use crate::text;

const MAX_FILES: usize = 1000;
const MAX_FOLDERS: usize = 5000;
/// Far above what a script is given and may make. It bounds the work that a runaway script causes.
const MAX_LEFTOVERS: usize = 200_000;

pub struct Sorted {
    pub selection: Selection,
    pub losses: Losses,
}

/// All that is in the script's folder, apart from what skillgate put there for it.
pub struct Leftovers {
    found: Vec<Leftover>,
    mentions: Mentions,
}

impl Leftovers {
    pub fn of(run: &PreparedRun, stderr: &[u8]) -> Result<Self> {
        let mentions = Mentions::of(run, stderr);
        let is_skipped = |place: &Path| match (place.strip_prefix(HOME), place.strip_prefix(TEMPORARY)) {
            (Ok(in_home), _) => !in_home.as_os_str().is_empty() && !run.has_state() && names::is_cache(in_home),
            // Any other script was told where its results go.
            (_, Ok(_)) if run.approved.script().command_line.is_none() => true,
            (_, Ok(below)) => below.iter().count() > 1 && !mentions.cover(place),
            _ => {
                place.to_str().is_some_and(|name| run_folder::GIVEN_FILES.contains(&name) || runtime::is_own_file(name))
            }
        };
        // The system's message could hold a name that the script chose.
        let mut found = leftovers::list(&run.folder.work(), is_skipped, MAX_LEFTOVERS)
            .map_err(|error| Error::from(std::io::Error::from(error.kind())).about("reading the script's files"))?;
        found.retain(|one| one.shape != Shape::Special || !skill_start::is_our_link(run, &one.place));
        // Most of the state is listed only so that whatever the script closed in it is open again.
        if run.has_state() && found.len() < MAX_LEFTOVERS {
            found.retain(|one| !one.place.starts_with(HOME) || is_saved_for_the_user(run, one));
        }
        Ok(Self { found, mentions })
    }

    /// For the log of a run that delivers nothing.
    pub fn all_lost(&self, run: &PreparedRun) -> Losses {
        let mut losses = Losses::default();
        let made = self.found.iter().filter(|one| one.shape != Shape::Folder && !is_untouched(run, one));
        for leftover in made.take(MAX_FILES) {
            losses.note(&leftover.place, Reason::RunFailed);
        }
        losses
    }

    pub fn sort(&self, run: &PreparedRun, has_printed: bool) -> Result<Sorted> {
        let script = run.approved.script();
        let mut sorter = Sorter { run, script, selection: Selection::default(), losses: Losses::default() };
        let below = |folder: &'static str| {
            self.found.iter().filter(move |one| one.place.parent().is_some_and(|parent| parent.starts_with(folder)))
        };
        sorter.add_made(below(OUTPUTS), Path::new(OUTPUTS));
        let mut sorted_folders = vec![OUTPUTS];
        if let Some(line) = &script.command_line {
            sorter.add_made(below(HERE), Path::new(HERE));
            sorter.add_from_inputs(&below(INPUTS).collect::<Vec<_>>());
            sorter.add_from_temporary(&below(TEMPORARY).collect::<Vec<_>>(), &self.mentions);
            sorted_folders.extend([HERE, INPUTS, TEMPORARY]);
            if line.stdout.is_delivered() && has_printed {
                let name = PathBuf::from(format!("{}{}", script.name, line.stdout_extension));
                let stamp = Stamp::of(&run.folder.stdout().metadata()?);
                sorter.selection.add_independent(vec![Output::new(&name, STDOUT.into(), stamp, OutputKind::Made)]);
            }
        }
        let is_sorted = |one: &Leftover| {
            one.place.parent().is_some_and(|parent| sorted_folders.iter().any(|folder| parent.starts_with(folder)))
        };
        for other in
            self.found.iter().filter(|one| one.shape != Shape::Folder && !is_sorted(one) && !is_untouched(run, one))
        {
            let reason = match other.place.starts_with(HOME) {
                true if run.has_state() => Reason::InState,
                true => Reason::InHome,
                false => Reason::Elsewhere,
            };
            sorter.losses.note(&other.place, reason);
        }
        let count = |kind| sorter.selection.outputs.iter().filter(|output| output.kind == kind).count();
        if count(OutputKind::Made) > MAX_FILES || self.found.len() >= MAX_LEFTOVERS {
            return Err(Kind::Limit.because("the script made more than 1,000 files"));
        }
        if count(OutputKind::Folder) > MAX_FOLDERS + run.inputs.places().count() {
            return Err(Kind::Limit.because("the script made more than 5,000 folders"));
        }
        Ok(Sorted { selection: sorter.selection, losses: sorter.losses })
    }
}

/// Whether this run put it where people look for results. In a state, nobody would.
fn is_saved_for_the_user(run: &PreparedRun, leftover: &Leftover) -> bool {
    let is_there = |folder: &&str| leftover.place.starts_with(Path::new(HOME).join(folder));
    let is_new = || {
        run.folder
            .request()
            .symlink_metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|start| leftover.stamp.modified >= start)
    };
    ["Downloads", "Desktop", "Documents"].iter().any(is_there) && is_new()
}

/// Whether it is a copy of the user's file that is still as it was.
fn is_untouched(run: &PreparedRun, leftover: &Leftover) -> bool {
    leftover.shape == Shape::File && run.is_untouched_copy(&Path::new(WORK).join(&leftover.place), &leftover.stamp)
}

struct Sorter<'a> {
    run: &'a PreparedRun,
    script: &'a Script,
    selection: Selection,
    losses: Losses,
}

impl Sorter<'_> {
    /// `root` is the place that stands for the output folder.
    fn add_made<'a>(&mut self, leftovers: impl Iterator<Item = &'a Leftover>, root: &Path) {
        let mut batch: Vec<_> = leftovers.filter_map(|leftover| self.select(leftover, root)).collect();
        let top = |output: &Output| PathBuf::from(output.own_name.iter().next().unwrap_or_default());
        let with_files: HashSet<_> = batch.iter().filter(|one| one.kind != OutputKind::Folder).map(top).collect();
        for empty in batch.extract_if(.., |output| !with_files.contains(&top(output))).collect::<Vec<_>>() {
            if self.is_empty_folder_of_its_own(&empty) {
                self.losses.note(&root.join(&empty.own_name), Reason::EmptyFolder);
            }
        }
        self.selection.add_together(batch);
    }

    /// A folder whose files were all lost is not counted again, nor one that skillgate made.
    fn is_empty_folder_of_its_own(&self, folder: &Output) -> bool {
        let is_named =
            |output: &NamedOutput| Path::new(WORK).join(&output.folder).join(output.name).starts_with(&folder.source);
        let was_there = self.run.named_outputs().iter().any(is_named)
            || folder
                .source
                .strip_prefix(Path::new(WORK).join(INPUTS))
                .is_ok_and(|place| self.run.inputs.was_given(place));
        !was_there
            && self.run.folder.private().join(&folder.source).read_dir().is_ok_and(|mut all| all.next().is_none())
    }

    /// A hidden name that may pass was declared by the manifest or by a format, whatever its ending is.
    fn is_declared(&self, name: &Path) -> bool {
        names::is_hidden(name) || self.script.outputs.allows(&text::with_slashes(&name.to_string_lossy()))
    }

    /// The output that a leftover becomes, unless it may not be delivered.
    fn select(&mut self, leftover: &Leftover, root: &Path) -> Option<Output> {
        let name = leftover.place.strip_prefix(root).ok()?;
        let is_withheld = names::is_withheld(name, &self.script.hidden);
        let verdict = match leftover.shape {
            Shape::Folder if is_withheld => return None,
            Shape::Folder => Ok(OutputKind::Folder),
            Shape::Special => Err(Reason::Special),
            Shape::File if is_withheld => Err(Reason::Hidden),
            Shape::File if self.is_declared(name) => Ok(OutputKind::Made),
            Shape::File => Err(Reason::UndeclaredType),
        };
        let kind = verdict.inspect_err(|reason| self.losses.note(&leftover.place, *reason)).ok()?;
        Some(Output::new(name, Path::new(WORK).join(&leftover.place), leftover.stamp, kind))
    }
}
