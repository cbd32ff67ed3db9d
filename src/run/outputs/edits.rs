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
        let inputs = &self.run.inputs;
        let place_of = |input: &Input| Path::new(INPUTS).join(&input.copy);
        let mut loose = leftovers.to_vec();
        for input in &inputs.named {
            let place = place_of(input);
            match loose.iter().find(|one| one.place == place).map(|one| one.shape) {
                None => self.losses.note(&place, Reason::DeletedCopy),
                Some(Shape::Folder) if input.files.is_some() => {
                    let inside: Vec<_> = loose.extract_if(.., |one| one.place.starts_with(&place)).collect();
                    self.add_folder(input, &inside);
                }
                Some(_) => {}
            }
        }
        // A numbered folder that only holds a second input of the same name is none of the script's work.
        let holds_a_folder = |one: &Leftover| {
            inputs.named.iter().any(|input| input.files.is_some() && place_of(input).starts_with(&one.place))
        };
        let has_contents = |folder: &Leftover| loose.iter().any(|one| one.place.parent() == Some(&folder.place));
        let kept = loose.iter().filter(|one| one.shape != Shape::Folder || !holds_a_folder(one) || has_contents(one));
        let changed: Vec<_> = kept.copied().filter(|one| !is_untouched(self.run, one)).collect();
        self.add_made(changed.into_iter(), Path::new(INPUTS));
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
            return self.add_additions(inside);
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

    /// What is only added to the working folder belongs in that folder, and not in a copy of all of it.
    fn add_additions(&mut self, inside: &[&Leftover]) {
        let added = inside.iter().filter(|one| given(self.run, one).is_none());
        let with_their_folders: HashSet<_> = added.flat_map(|one| one.place.ancestors()).collect();
        let wanted = inside[1..].iter().copied().filter(|one| with_their_folders.contains(one.place.as_path()));
        self.add_made(wanted, &inside[0].place);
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
