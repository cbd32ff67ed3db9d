//! Where each copy lies in the folder of inputs, where the script starts, and by which names it gets the copies.
//!
//! ```text
//! start_in: empty    in/refs.bib, in/2/refs.bib           it starts elsewhere, and gets absolute paths
//! start_in: files    in/<working folder>/data/refs.bib    it starts in that mirror, and gets data/refs.bib
//! start_in: skill    in/refs.bib, in/<skill>/SKILL.md     it starts in the skill's copy, and gets absolute paths
//! ```

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::plan::{Plan, Planned, folder_name};
use crate::approval::ApprovedScript;
use crate::run::folders::Folders;
use crate::skill::manifest::StartIn;
use crate::text;

/// Each path is below the folder of inputs.
#[derive(Default)]
pub struct Layout {
    /// The folder that stands for the user's working folder.
    pub mirror: Option<PathBuf>,
    /// The script's current folder, if it is among the inputs.
    pub start: Option<PathBuf>,
    /// The place for which each name of the call stands, whether or not anything is there yet.
    places: HashMap<String, PathBuf>,
    /// How often each name at the top has been used, in lower case for the disks that ignore it.
    uses: HashMap<String, usize>,
}

impl Layout {
    pub(super) fn new(approved: &ApprovedScript, plan: &Plan, folders: &Folders) -> Self {
        let mut layout = Self::default();
        match approved.script().start_in() {
            StartIn::Empty => {}
            StartIn::Skill => layout.start = Some(layout.free_place(approved.snapshot().name().as_str())),
            StartIn::Files | StartIn::Folder(_) => {
                // The folder's name is the user's too, and only a run with their files is masked.
                let has_users_files = plan.inputs.iter().any(|input| input.source().is_some());
                let name = folder_name(folders.workdir().filter(|_| has_users_files).unwrap_or(Path::new("")));
                let mirror = layout.free_place(&name);
                layout.places.extend(plan.new_paths.iter().map(|new| (new.name.clone(), mirror.join(&new.path))));
                (layout.mirror, layout.start) = (Some(mirror.clone()), Some(mirror));
            }
        }
        layout
    }

    /// Chooses the place of an input's copy.
    pub(super) fn add(&mut self, input: &Planned, start_in: &StartIn, is_alone: bool) -> PathBuf {
        let place = match self.mirror.as_ref().zip(input.below_workdir.as_ref()).filter(|_| !is_alone) {
            Some((mirror, below)) => mirror.iter().chain(below).collect(),
            None => self.free_place(&input.own_name()),
        };
        if matches!(start_in, StartIn::Folder(argument) if *argument == input.argument) {
            self.start = Some(place.clone());
        }
        self.places.insert(input.name.clone(), place.clone());
        place
    }

    fn free_place(&mut self, name: &str) -> PathBuf {
        // A file named like one of the numbered folders goes into one as well.
        let start = usize::from(name.bytes().all(|byte| byte.is_ascii_digit()));
        let uses = self.uses.entry(name.to_lowercase()).or_insert(start);
        *uses += 1;
        if *uses == 1 { name.into() } else { Path::new(&uses.to_string()).join(name) }
    }

    pub fn place_of(&self, name: &str) -> Option<&Path> {
        self.places.get(name).map(PathBuf::as_path)
    }

    /// What the script is given for the thing at `place`, which the caller typed as `name`.
    pub fn path_for_script(&self, name: &str, place: &Path, inputs_folder: &Path) -> String {
        let Some(relative) = self.start.as_ref().and_then(|start| place.strip_prefix(start).ok()) else {
            return inputs_folder.join(place).to_string_lossy().into_owned();
        };
        let is_as_typed = Path::new(name).iter().filter(|part| *part != ".").eq(relative);
        let path = if is_as_typed { name.to_owned() } else { text::with_slashes(&relative.to_string_lossy()) };
        match path.chars().next() {
            None => ".".to_owned(),
            // The script would take it for an option.
            Some('-' | '@') => format!("./{path}"),
            Some(_) => path,
        }
    }
}
