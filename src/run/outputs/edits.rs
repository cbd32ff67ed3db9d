//! Finds what a command-line script did to the copies of its inputs. A folder that it edited is delivered whole.

use std::collections::HashSet;
use std::path::Path;

use super::leftovers::{Leftover, Shape};
use super::losses::Reason;
use super::selection::{Output, OutputKind};
use super::{Sorter, is_untouched};
use crate::run::inputs::Input;
use crate::run::run_folder::{INPUTS, WORK};
use crate::skill::is_litter;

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
        let (inputs, place) = (&self.run.inputs, &inside[0].place);
        let given = |leftover: &Leftover| {
            leftover.place.strip_prefix(INPUTS).ok().map(Path::to_owned).filter(|own| inputs.was_given(own))
        };
        let still_there: HashSet<_> =
            inside.iter().filter(|one| one.shape != Shape::Special).filter_map(|one| given(one)).collect();
        let is_gone =
            |own: &Path| !still_there.contains(own) && !own.iter().any(|part| is_litter(&part.to_string_lossy()));
        let deletions = inputs.places().filter(|own| own.starts_with(&input.copy) && is_gone(own)).count();
        let kind_if_given = |leftover: &Leftover| {
            let first = inputs.first_stamp(&given(leftover)?).filter(|_| leftover.shape == Shape::File)?;
            let was_program = first.mode & 0o100 != 0;
            let is_untouched = is_untouched(self.run, leftover);
            Some(if is_untouched { OutputKind::Untouched { was_program } } else { OutputKind::Edited { was_program } })
        };
        let kinds: Vec<_> = inside.iter().map(|leftover| kind_if_given(leftover)).collect();
        let has_edits = deletions > 0 || kinds.iter().any(|kind| matches!(kind, Some(OutputKind::Edited { .. })));

        // What is only added to the working folder belongs in that folder, and not in a copy of all of it.
        if input.is_working_folder && !has_edits {
            let added = inside.iter().zip(&kinds).skip(1).filter(|(_, kind)| kind.is_none()).map(|(one, _)| *one);
            let added: Vec<_> = added.collect();
            let holds_an_addition = |folder: &Leftover| {
                added.iter().any(|one| given(one).is_none() && one.place.starts_with(&folder.place))
            };
            let wanted: Vec<_> =
                added.iter().copied().filter(|one| given(one).is_none() || holds_an_addition(one)).collect();
            return self.add_made(wanted.into_iter(), place);
        }
        let root = place.parent().unwrap_or(place);
        let mut batch = Vec::new();
        for (leftover, kind) in inside.iter().zip(kinds) {
            let name = leftover.place.strip_prefix(root).unwrap_or(&leftover.place);
            batch.extend(match kind {
                Some(kind) => Some(Output::new(name, Path::new(WORK).join(&leftover.place), leftover.stamp, kind)),
                None => self.select(leftover, root),
            });
        }
        if has_edits || batch.iter().any(|output| output.kind == OutputKind::Made) {
            let name = self.selection.add_independent(batch);
            self.selection.edited_folders.insert(name, deletions);
        }
    }
}
