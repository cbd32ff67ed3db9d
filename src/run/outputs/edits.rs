//! Finds what a command-line script did to the copies of its inputs. A folder that it edited is delivered whole.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::leftovers::{Leftover, Shape};
use super::losses::Reason;
use super::selection::{Edits, Output, OutputKind};
use super::{MAX_FILES, Sorter, is_untouched};
use crate::run::inputs::{Input, digest_of};
use crate::run::names;
use crate::run::prepared::PreparedRun;
use crate::run::run_folder::{INPUTS, WORK};
use crate::run::stamp::Stamp;
use crate::skill::{Digest, is_litter};

impl Sorter<'_> {
    /// `leftovers` is all that is in the folder of inputs.
    pub(super) fn add_from_inputs(&mut self, leftovers: &[&Leftover]) {
        let (run, inputs) = (self.run, &self.run.inputs);
        let is_inside_another = |input: &Input| {
            inputs.named.iter().any(|other| other.copy != input.copy && input.copy.starts_with(&other.copy))
        };
        let (mut loose, mut seen) = (leftovers.to_vec(), HashSet::new());
        for input in inputs.named.iter().filter(|input| seen.insert(&input.copy) && !is_inside_another(input)) {
            let place = Path::new(INPUTS).join(&input.copy);
            match loose.iter().find(|one| one.place == place).map(|one| one.shape) {
                None => self.losses.note(&place, Reason::DeletedCopy),
                Some(Shape::Folder) if input.files.is_some() => {
                    let inside: Vec<_> = loose.extract_if(.., |one| one.place.starts_with(&place)).collect();
                    self.add_folder(input, &inside);
                }
                Some(_) => {}
            }
        }
        let is_work = |one: &Leftover| match one.shape {
            Shape::Folder => given(run, one).is_none(),
            _ => !is_untouched(run, one),
        };
        if let Some(start) = inputs.layout.mirror.as_ref().or(inputs.layout.start.as_ref()) {
            let start = Path::new(INPUTS).join(start);
            let mut inside: Vec<_> = loose.extract_if(.., |one| one.place.starts_with(&start)).collect();
            let work: Vec<_> = inside.iter().copied().filter(|one| is_work(one)).collect();
            // What is written beside data/a.csv would need a second folder named data, which helps nobody.
            let holds_all =
                |folder: &&Path| work.iter().all(|one| one.place.parent().is_some_and(|own| own.starts_with(folder)));
            let was_there = |folder: &&Path| folder.strip_prefix(INPUTS).is_ok_and(|own| inputs.was_given(own));
            let folders = work.first().into_iter().flat_map(|first| first.place.ancestors());
            let root = folders.filter(was_there).find(holds_all).unwrap_or(&start);
            inside.retain(|one| one.place != root);
            let before = self.selection.outputs.len();
            // Asking `is_work` again could hash a file a second time.
            let places: HashSet<_> = work.iter().map(|one| &one.place).collect();
            self.add_with_their_folders(&inside, |one| places.contains(&one.place), root);
            self.selection.has_left_a_subfolder = root != start && self.selection.outputs.len() > before;
        }
        self.add_with_their_folders(&loose, is_work, Path::new(INPUTS));
    }

    /// Adds the leftovers that are wanted, and the folders that lead to them from `root`.
    pub(super) fn add_with_their_folders(
        &mut self,
        all: &[&Leftover],
        is_wanted: impl Fn(&Leftover) -> bool,
        root: &Path,
    ) {
        let wanted: HashSet<_> =
            all.iter().filter(|one| is_wanted(one)).flat_map(|one| one.place.ancestors()).collect();
        self.add_made(all.iter().copied().filter(|one| wanted.contains(one.place.as_path())), root);
    }

    /// `inside` starts with the folder's copy itself.
    fn add_folder(&mut self, input: &Input, inside: &[&Leftover]) {
        let (run, place) = (self.run, &inside[0].place);
        let still_there: HashSet<_> =
            inside.iter().filter(|one| one.shape != Shape::Special).filter_map(|one| given(run, one)).collect();
        let is_gone =
            |own: &&Path| !still_there.contains(own) && !own.iter().any(|part| is_litter(&part.to_string_lossy()));
        let gone: Vec<_> = run.inputs.places().filter(|own| own.starts_with(&input.copy)).filter(is_gone).collect();
        let differs: Vec<_> = inside.iter().map(|one| is_changed(run, one)).collect();
        let has_edits = !gone.is_empty() || differs.contains(&true);
        if input.is_working_folder && !has_edits {
            // What is only added to the working folder belongs in that folder, and not in a copy of all of it.
            return self.add_with_their_folders(&inside[1..], |one| given(run, one).is_none(), place);
        }

        let root = place.parent().unwrap_or(place);
        let (mut missing, mut changed, mut batch) = (Missing::among(run, &gone), 0, Vec::new());
        for (leftover, is_changed) in inside.iter().zip(differs) {
            let name = leftover.place.strip_prefix(root).unwrap_or(&leftover.place);
            let in_place = given(run, leftover).and_then(|own| run.inputs.first_file(own)).map(|(stamp, _)| stamp);
            let first = match (leftover.shape, in_place) {
                (Shape::File, Some(first)) => Some(first),
                (Shape::File, None) if !names::is_withheld(name, &self.script.hidden) => missing.take_match(leftover),
                _ => None,
            };
            let Some(first) = first else {
                batch.extend(self.select(leftover, root));
                continue;
            };
            let is_changed_or_moved = is_changed || in_place.is_none();
            changed += usize::from(is_changed_or_moved);
            let is_listed = is_changed_or_moved && changed <= MAX_FILES && self.is_declared(name);
            let kind = OutputKind::Own { was_program: first.is_executable(), is_listed };
            batch.push(Output::new(name, Path::new(WORK).join(&leftover.place), leftover.stamp, kind));
        }
        let is_addition = |output: &Output| {
            output.kind == OutputKind::Made
                || output.kind == OutputKind::Folder && self.is_empty_folder_of_its_own(output)
        };
        if has_edits || batch.iter().any(is_addition) {
            let name = self.selection.add_independent(batch);
            self.selection.edited_folders.insert(name, Edits { changed, deleted: missing.count() });
        }
    }
}

/// Its place below the folder of inputs, if the script was given something there.
fn given<'a>(run: &PreparedRun, leftover: &'a Leftover) -> Option<&'a Path> {
    leftover.place.strip_prefix(INPUTS).ok().filter(|own| run.inputs.was_given(own))
}

/// Whether it is one of the user's files or folders, and no longer as it was.
fn is_changed(run: &PreparedRun, leftover: &Leftover) -> bool {
    given(run, leftover).is_some_and(|own| match leftover.shape {
        Shape::Folder if run.inputs.first_file(own).is_none() => {
            run.inputs.is_folder_with_another_mode(own, &leftover.stamp)
        }
        _ => !is_untouched(run, leftover),
    })
}

/// The user's files that are no longer in their places. One whose bytes turn up elsewhere in the folder was moved.
struct Missing<'a> {
    run: &'a PreparedRun,
    by_digest: HashMap<&'a Digest, Vec<&'a Stamp>>,
}

impl<'a> Missing<'a> {
    fn among(run: &'a PreparedRun, gone: &[&Path]) -> Self {
        let mut by_digest: HashMap<_, Vec<_>> = HashMap::new();
        for (stamp, digest) in gone.iter().filter_map(|own| run.inputs.first_file(own)) {
            by_digest.entry(digest).or_default().push(stamp);
        }
        Self { run, by_digest }
    }

    /// How the file was in its first place.
    fn take_match(&mut self, leftover: &Leftover) -> Option<&'a Stamp> {
        if self.by_digest.is_empty() {
            return None;
        }
        self.by_digest.get_mut(&digest_of(&self.run.folder.work().join(&leftover.place)).ok()?)?.pop()
    }

    fn count(&self) -> usize {
        self.by_digest.values().map(Vec::len).sum()
    }
}
