//! The files and folders that a run delivers, under names that can be delivered and that do not clash with each other.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::run::names;
use crate::run::run_folder::{TEMPORARY, WORK};
use crate::run::stamp::Stamp;

pub struct Output {
    /// Below the output folder, with `/` between its parts, unless the name is taken there.
    pub name: String,
    /// What the script called it.
    pub own_name: PathBuf,
    /// Below the run folder.
    pub source: PathBuf,
    /// A copy with its paths corrected, to deliver in its stead.
    pub corrected: Option<PathBuf>,
    pub stamp: Stamp,
    pub kind: OutputKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputKind {
    Folder,
    Made,
    /// The user's own file in an edited folder. A result lists it only if it changed and is of a declared type.
    Own {
        was_program: bool,
        is_listed: bool,
    },
}

/// How many of the user's files a script changed or moved, and how many it deleted.
pub struct Edits {
    pub changed: usize,
    pub deleted: usize,
}

impl Output {
    pub fn new(own_name: &Path, source: PathBuf, stamp: Stamp, kind: OutputKind) -> Self {
        Self { name: String::new(), own_name: own_name.to_owned(), source, corrected: None, stamp, kind }
    }

    /// What a script on Linux calls it, if it lies in the temporary folder.
    pub fn path_in_tmp(&self) -> Option<PathBuf> {
        Some(Path::new("/tmp").join(self.source.strip_prefix(Path::new(WORK).join(TEMPORARY)).ok()?))
    }

    pub fn is_carried_along(&self) -> bool {
        matches!(self.kind, OutputKind::Own { is_listed: false, .. })
    }

    /// Whether a result names it. Folders are named only as parts of their files' names.
    pub fn is_listed(&self) -> bool {
        self.kind != OutputKind::Folder && !self.is_carried_along()
    }

    pub fn top(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Selection {
    /// Parents come first.
    pub outputs: Vec<Output>,
    /// The names at the top that nothing else refers to, so a clash on one of them moves no other.
    pub independent: Vec<String>,
    pub edited_folders: IndexMap<String, Edits>,
    /// Each name that other programs would load, and what stands for it.
    pub made_harmless: Vec<(String, String)>,
    /// How many names had a character replaced.
    pub cleaned: usize,
    /// Whether what the script wrote into a subfolder of the user's is delivered at the top.
    pub has_left_a_subfolder: bool,
}

impl Selection {
    /// For files that may refer to each other. If one clashes with an earlier output, they all go into a folder.
    pub fn add_together(&mut self, mut batch: Vec<Output>) {
        self.name(&mut batch);
        let taken = self.tops();
        if batch.iter().any(|output| taken.contains(&output.top().to_lowercase())) {
            let folder = free_name("more", true, |name| taken.contains(name));
            for output in &mut batch {
                output.name = format!("{folder}/{}", output.name);
            }
        }
        self.outputs.extend(batch);
    }

    /// For one file, or one folder with its contents. Returns its name.
    pub fn add_independent(&mut self, mut batch: Vec<Output>) -> String {
        self.name(&mut batch);
        let (taken, wanted) = (self.tops(), batch[0].name.clone());
        let name = free_name(&wanted, batch[0].kind == OutputKind::Folder, |name| taken.contains(&name.to_lowercase()));
        for output in &mut batch {
            output.name.replace_range(..wanted.len(), &name);
        }
        self.outputs.extend(batch);
        self.independent.push(name.clone());
        name
    }

    fn tops(&self) -> HashSet<String> {
        self.outputs.iter().map(|output| output.top().to_lowercase()).collect()
    }

    /// A name that needs no change keeps it, and a changed one never takes another's.
    fn name(&mut self, batch: &mut [Output]) {
        let as_text = |path: &Path| crate::text::with_slashes(&path.to_string_lossy());
        let mut used: HashSet<_> = batch.iter().map(|output| as_text(&output.own_name)).collect();
        let loaded = batch.iter().filter(|output| names::is_loaded_by_programs(&as_text(&output.own_name)));
        let loaded: HashSet<_> =
            loaded.filter_map(|output| Some(PathBuf::from(output.own_name.iter().next()?))).collect();
        let mut folders: HashMap<PathBuf, String> = HashMap::new();
        for output in batch {
            let parent = output.own_name.parent().and_then(|parent| folders.get(parent));
            let prefix = parent.map(|parent| format!("{parent}/")).unwrap_or_default();
            let own = output.own_name.file_name().unwrap_or_default();
            let mut part = names::cleaned(own);
            // The user would not see it, and many programs load hidden files from the folder that they start in.
            if parent.is_none() && part.starts_with('.') {
                part.replace_range(..1, "_");
            }
            self.cleaned += usize::from(*part != *own);
            let is_loaded =
                loaded.contains(&output.own_name) || parent.is_none() && names::is_loaded_by_programs(&part);
            if is_loaded {
                part = names::made_harmless(&part);
            }
            let is_folder = output.kind == OutputKind::Folder;
            if *part != *own {
                part = free_name(&part, is_folder, |part| used.contains(&format!("{prefix}{part}")));
            }
            output.name = format!("{prefix}{part}");
            used.insert(output.name.clone());
            if is_loaded {
                self.made_harmless.push((names::cleaned(own), part));
            }
            if is_folder {
                folders.insert(output.own_name.clone(), output.name.clone());
            }
        }
    }
}

fn free_name(wanted: &str, is_folder: bool, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut name, mut number) = (wanted.to_owned(), 1);
    while is_taken(&name) {
        number += 1;
        name = names::numbered(wanted, number, is_folder);
    }
    name
}
