//! Says what became of a run's names: in warnings of our own, and by correcting those in the script's words.

use std::io::Read;
use std::path::{MAIN_SEPARATOR, Path};

use super::folders::Folders;
use super::masking::Masking;
use super::names::name_order;
use super::outputs::{Edits, Output, OutputKind, Selection};
use super::prepared::PreparedRun;
use super::publishing::Journal;
use super::renames::{Renames, as_python_escapes_it, relative_path};
use super::run_folder::{INPUTS, WORK};
use crate::store::{Home, folder};
use crate::text;

const MAX_NAMED: usize = 5;

/// A delivery that has been published.
pub struct Handover<'a> {
    pub selection: &'a Selection,
    pub journal: &'a Journal,
    pub folders: &'a Folders,
}

impl Handover<'_> {
    /// The name by which a caller can pass on what was staged as `staged`.
    pub fn name_of(&self, staged: &str) -> String {
        self.folders.name_of_output(&self.journal.final_name(staged))
    }

    pub fn warnings(&self, run: &PreparedRun, masking: &mut Masking) -> Vec<String> {
        let Selection { independent, edited_folders, made_harmless, cleaned, .. } = self.selection;
        let mut warnings: Vec<_> =
            self.journal.taken_name().and_then(|taken| self.clash_warning(taken, masking)).into_iter().collect();
        for (folder, Edits { changed, deleted }) in edited_folders {
            let (copy, changed) = (masking.name(&self.name_of(folder)), text::count(*changed, "file"));
            warnings.push(format!(
                "The script edited a copy of the folder, which is delivered whole as {copy}/ ({changed} changed or moved, \
                 {deleted} deleted). The original is unchanged."
            ));
        }
        let is_renamed =
            |name: &&String| !edited_folders.contains_key(*name) && self.journal.final_name(name) != **name;
        let mut renamed: Vec<_> =
            independent.iter().filter(is_renamed).map(|name| self.wanted_and_delivered(name, masking)).collect();
        renamed.sort_by_cached_key(|[taken, _]| name_order(taken));
        for [taken, instead] in renamed {
            warnings.push(format!("The name {taken} was taken, so this run's file is {instead}."));
        }
        for (loaded, harmless) in made_harmless.iter().take(MAX_NAMED) {
            let (loaded, instead) = (masking.name(loaded), masking.name(&self.name_of(harmless)));
            warnings.push(format!("Other programs load {loaded} by themselves, so this run's is {instead}."));
        }
        if self.selection.has_left_a_subfolder {
            warnings.push(
                "skillgate changes nothing in the user's subfolders, so what the script wrote there is not there. It has \
                 the names in `files`."
                    .to_owned(),
            );
        }
        if *cleaned > 0 {
            let names = text::count(*cleaned, "name");
            warnings.push(format!("In {names}, _ stands for a character that could hide or disguise the file."));
        }
        let programs = self.selection.outputs.iter().filter(|output| is_new_program(output, run)).count();
        if programs > 0 {
            let files = text::count(programs, "file");
            warnings.push(format!(
                "The script marked {files} as executable. A person must do that again, with `chmod +x`."
            ));
        }
        warnings
    }

    fn wanted_and_delivered(&self, staged: &str, masking: &mut Masking) -> [String; 2] {
        [self.folders.name_of_output(staged), self.name_of(staged)].map(|name| masking.name(&name))
    }

    fn clash_warning(&self, taken: &str, masking: &mut Masking) -> Option<String> {
        let is_moved = |name: &str| !self.selection.independent.iter().any(|own| Path::new(name).starts_with(own));
        let files =
            self.selection.outputs.iter().filter(|output| output.kind != OutputKind::Folder && is_moved(&output.name));
        let others = if files.clone().count() > 1 { ", and the other files moved with it" } else { "" };
        let file = &files.into_iter().find(|output| output.top() == taken)?.name;
        let [wanted, instead] = self.wanted_and_delivered(file, masking);
        Some(if file == taken {
            format!("The name {wanted} was taken, so this run's file is {instead}{others}.")
        } else {
            let folder = masking.name(&self.folders.name_of_output(taken));
            format!("The name {folder} was taken, so this run's {wanted} is {instead}{others}.")
        })
    }

    pub fn add_renames(&self, run: &PreparedRun, renames: &mut Renames) {
        let current = run.current_folder();
        for output in self.selection.outputs.iter().filter(|output| !output.is_carried_along()) {
            let (own, delivered) = (text::with_slashes(&output.own_name.to_string_lossy()), self.name_of(&output.name));
            renames.add(as_text(&run.folder.private().join(&output.source)), delivered.clone());
            if let Some(relative) = output.source.strip_prefix(WORK).ok().map(|place| relative_path(&current, place))
                && relative != own
            {
                renames.add(relative, delivered.clone());
            }
            if let Some(in_tmp) = output.path_in_tmp() {
                renames.add(as_text(&in_tmp), delivered.clone());
            }
            let is_changed = self.journal.final_name(&output.name) != own;
            if is_changed {
                renames.add(as_python_escapes_it(&own), as_python_escapes_it(&delivered));
            }
            renames.add(own.clone(), if is_changed { delivered } else { own });
        }
    }
}

/// A skill's files are all executable in a run, and so are copies of its templates. So the mark alone says too little.
fn is_new_program(output: &Output, run: &PreparedRun) -> bool {
    let starts_like_one = || {
        let mut start = [0; 4];
        let file = folder::open(run.folder.private()).and_then(|root| folder::open_plain_file(&root, &output.source));
        file.and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && (start.starts_with(b"#!") || &start == b"\x7fELF")
    };
    output.stamp.is_executable()
        && match output.kind {
            OutputKind::Folder => false,
            OutputKind::Own { was_program, .. } => !was_program,
            OutputKind::Made => starts_like_one(),
        }
}

/// The run folder is gone by the time a result is read, so no path into it is left.
pub fn add_run_folder_paths(run: &PreparedRun, folders: &Folders, home: &Home, renames: &mut Renames) {
    let folder = &run.folder;
    for input in &run.inputs.named {
        let name = input.file.name.trim_end_matches('/');
        if input.files.is_none() {
            renames.add_input_name(input.copy.file_name().unwrap_or_default().to_string_lossy().into_owned());
            renames.add_input_name(name.to_owned());
        }
        renames.add(as_text(&folder.inputs().join(&input.copy)), name.to_owned());
        renames.add(format!("{INPUTS}/{}", text::with_slashes(&as_text(&input.copy))), name.to_owned());
    }
    let output = folders.name_of_output("");
    let start =
        run.inputs.layout.mirror.iter().chain(&run.inputs.layout.start).map(|start| folder.inputs().join(start));
    for script_home in [folder.script_home(), home.state_of(run.approved.snapshot().name()).lasting_home()] {
        renames.add(as_text(&script_home), "~".to_owned());
    }
    for own in [folder.outputs(), folder.here()] {
        renames.add(format!("{}{MAIN_SEPARATOR}", own.display()), output.clone());
        renames.add(as_text(&own), if output.is_empty() { ".".to_owned() } else { output.clone() });
    }
    for own in start.chain([folder.inputs(), folder.work(), folder.private().to_owned()]) {
        for spelled in [as_text(&own), as_python_escapes_it(&as_text(&own))] {
            renames.add(format!("{spelled}{MAIN_SEPARATOR}"), String::new());
            renames.add(spelled, ".".to_owned());
        }
    }
}

fn as_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
