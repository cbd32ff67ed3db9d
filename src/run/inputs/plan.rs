//! Finds a call's files and folders, before anything is copied.
//!
//! Two plans of one call have equal inputs exactly if nothing that it names was saved in between.

use std::path::{Path, PathBuf};

use super::contents::{Contents, Sources, draft, file, file_name, folder, refuse};
use super::words::{Meaning, looks_like_a_file, meaning_of, meaning_of_new_path, with_names_resolved};
use crate::error::Result;
use crate::run::drafts;
use crate::run::names::{is_hidden, is_withheld};
use crate::run::stamp::Stamp;
use crate::skill::manifest::{self, Arguments, INPUTS, Script, StartIn, Type};

#[derive(Default)]
pub struct Plan {
    pub inputs: Vec<Planned>,
    pub new_paths: Vec<NewPath>,
    /// The words that are written like paths, and bring nothing.
    pub out_of_reach: Vec<String>,
    /// Those that are written like files, of which the user has none. They may be outputs, or mistakes.
    pub not_found: Vec<String>,
}

/// A word that names nothing yet, inside a folder of the user's. Both paths are below the working folder.
pub struct NewPath {
    pub name: String,
    pub path: PathBuf,
    pub existing_folder: PathBuf,
}

#[derive(PartialEq)]
pub struct Planned {
    pub argument: String,
    /// As the caller wrote it. A message quotes only this.
    pub written: String,
    /// With the values of its placeholders.
    pub name: String,
    pub below_workdir: Option<PathBuf>,
    pub contents: Contents,
}

impl Planned {
    /// The user's own files that it stands for.
    pub fn files(&self) -> Vec<(PathBuf, Stamp)> {
        match &self.contents {
            Contents::File { source, stamp, .. } => vec![(source.path(), *stamp)],
            Contents::Folder { source, tree } => {
                let path = source.path();
                tree.files.iter().map(|(below, stamp)| (path.join(below), *stamp)).collect()
            }
            Contents::Draft(_) => Vec::new(),
        }
    }

    pub fn bytes(&self) -> u64 {
        match &self.contents {
            Contents::File { stamp, .. } => stamp.size,
            Contents::Folder { tree, .. } => tree.files.iter().map(|(_, stamp)| stamp.size).sum(),
            Contents::Draft(draft) => draft.filled.len() as u64,
        }
    }

    /// `None` for a draft.
    pub fn source(&self) -> Option<PathBuf> {
        match &self.contents {
            Contents::File { source, .. } | Contents::Folder { source, .. } => Some(source.path()),
            Contents::Draft(_) => None,
        }
    }

    /// What its copy is called.
    pub fn own_name(&self) -> String {
        match &self.contents {
            Contents::File { .. } => file_name(&self.name),
            Contents::Folder { source, .. } => folder_name(&source.path()),
            Contents::Draft(_) => self.name[drafts::PREFIX.len()..].to_owned(),
        }
    }
}

/// What the copy of a folder is called. It is never hidden.
pub fn folder_name(folder: &Path) -> String {
    match file_name(&folder.to_string_lossy()).trim_start_matches('.') {
        "" => "folder".to_owned(),
        name => name.to_owned(),
    }
}

pub fn plan(script: &Script, arguments: &Arguments, sources: &Sources) -> Result<Plan> {
    plan_without(None, script, arguments, sources)
}

pub fn plan_without(left_out: Option<&str>, script: &Script, arguments: &Arguments, sources: &Sources) -> Result<Plan> {
    let mut planner = Planner { script, arguments, sources, plan: Plan::default() };
    if let Some(rule) = script.inputs.as_ref().filter(|_| left_out != Some(INPUTS)) {
        planner.add_each(INPUTS, Some(rule))?;
    }
    for (argument, parameter) in &script.parameters.properties {
        match parameter.single().kind {
            _ if left_out == Some(argument) => {}
            Type::File | Type::Folder => planner.add_each(argument, parameter.file_rule().as_ref())?,
            // A saved word is only text. As a file's name it would show in the question and the result.
            Type::Word if !arguments.settings().has(argument) => planner.add_words(argument)?,
            Type::Output => planner.add_output(argument),
            _ => {}
        }
    }
    Ok(planner.plan)
}

struct Planner<'a> {
    script: &'a Script,
    arguments: &'a Arguments,
    sources: &'a Sources<'a>,
    plan: Plan,
}

impl Planner<'_> {
    /// Without a rule for files, the argument names folders.
    fn add_each(&mut self, argument: &str, rule: Option<&manifest::Inputs>) -> Result<()> {
        self.arguments
            .names(argument)
            .into_iter()
            .try_for_each(|(written, name)| self.add(argument, written, name, rule))
    }

    fn add(&mut self, argument: &str, written: &str, name: &str, rule: Option<&manifest::Inputs>) -> Result<()> {
        let Sources { folders, drafts, .. } = self.sources;
        let contents = match (rule, name.strip_prefix(drafts::PREFIX)) {
            (Some(rule), Some(own_name)) => draft(drafts, written, own_name, rule)?,
            (Some(rule), None) => file(self.sources, written, name, rule)?,
            (None, Some(_)) => return Err(refuse(written, "is a draft, and no folder", "Name a folder.")),
            (None, None) => folder(self.sources, written, name, &self.script.hidden)?,
        };
        let below_workdir = folders.below_workdir(name);
        let (argument, written, name) = (argument.to_owned(), written.to_owned(), name.to_owned());
        self.plan.inputs.push(Planned { argument, written, name, below_workdir, contents });
        Ok(())
    }

    fn add_output(&mut self, argument: &str) {
        for (_, name) in self.arguments.names(argument) {
            if let Meaning::New { path, existing_folder } = meaning_of_new_path(name, self.sources.folders)
                && !matches!(self.script.start_in(), StartIn::Folder(folder) if !self.arguments.names(folder).is_empty())
            {
                self.plan.new_paths.push(NewPath { name: name.to_owned(), path, existing_folder });
            }
        }
    }

    fn add_words(&mut self, argument: &str) -> Result<()> {
        for (written_word, word) in self.arguments.names(argument) {
            let mut found = Vec::new();
            with_names_resolved(word, &mut |name| {
                let meaning = self.meaning_of(name);
                let is_a_name = !matches!(meaning, Meaning::Text | Meaning::OutOfReach);
                found.push((name.to_owned(), meaning));
                is_a_name.then(String::new)
            });
            if looks_like_a_file(word)
                && found.iter().all(|(_, meaning)| matches!(meaning, Meaning::Text | Meaning::New { .. }))
            {
                self.plan.not_found.push(written_word.to_owned());
            }
            for (name, meaning) in found {
                // A part of a word with placeholders could be a part of their values.
                let written = if written_word == word { &name } else { written_word };
                match meaning {
                    _ if self.plan.inputs.iter().any(|input| input.name == name) => {}
                    Meaning::File => self.add(argument, written, &name, Some(&manifest::Inputs::any_file()))?,
                    Meaning::Folder => self.add(argument, written, &name, None)?,
                    Meaning::New { path, existing_folder } => {
                        self.plan.new_paths.push(NewPath { name, path, existing_folder });
                    }
                    Meaning::OutOfReach => self.plan.out_of_reach.push(written_word.to_owned()),
                    Meaning::Text | Meaning::InCurrentFolder => {}
                }
            }
        }
        self.plan.out_of_reach.dedup();
        Ok(())
    }

    /// A script that starts inside one of the user's folders looks there first, and that folder is copied whole.
    fn meaning_of(&self, name: &str) -> Meaning {
        let folders = self.sources.folders;
        if let StartIn::Folder(argument) = self.script.start_in()
            && let [(_, start)] = self.arguments.names(argument)[..]
            && Path::new(name).is_relative()
        {
            let is_hidden_and_copied = is_hidden(Path::new(name)) && !is_withheld(Path::new(name), &self.script.hidden);
            if is_hidden_and_copied || folders.locate(&format!("{start}/{name}"), name).is_ok() {
                return Meaning::InCurrentFolder;
            }
        }
        meaning_of(name, folders)
    }
}
