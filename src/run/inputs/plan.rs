//! Finds and measures a call's files and folders, before anything is copied.
//!
//! Two plans of one call are equal exactly if nothing that it names was saved in between.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Error, Kind, Result};
use crate::run::folders::{AllowedPath, Folders, is_marked_hidden};
use crate::run::names::is_withheld;
use crate::run::stamp::Stamp;
use crate::skill::manifest::{self, Arguments, INPUTS, Script, Type};
use crate::skill::{Files, is_litter};
use crate::text;

#[derive(PartialEq)]
pub struct Planned {
    pub argument: String,
    /// As the caller wrote it.
    pub name: String,
    pub source: AllowedPath,
    pub contents: Contents,
}

#[derive(PartialEq)]
pub enum Contents {
    File { stamp: Stamp, is_text: bool },
    Folder(Tree),
}

/// Each path is below the folder. Parents come first.
#[derive(Default, PartialEq)]
pub struct Tree {
    /// With their modes. The first is the folder itself.
    pub folders: Vec<(PathBuf, u32)>,
    pub files: Vec<(PathBuf, Stamp)>,
    /// How many hidden files and links it has.
    pub left_out: usize,
}

impl Planned {
    pub fn files(&self) -> Vec<(PathBuf, Stamp)> {
        let path = self.source.path();
        match &self.contents {
            Contents::File { stamp, .. } => vec![(path, *stamp)],
            Contents::Folder(tree) => tree.files.iter().map(|(below, stamp)| (path.join(below), *stamp)).collect(),
        }
    }

    /// What its copy is called.
    pub fn own_name(&self) -> String {
        match self.contents {
            Contents::File { .. } => file_name(&self.name),
            Contents::Folder(_) => match file_name(&self.source.path().to_string_lossy()).trim_start_matches('.') {
                "" => "folder".to_owned(),
                name => name.to_owned(),
            },
        }
    }
}

fn file_name(name: &str) -> String {
    Path::new(name.strip_prefix("out:").unwrap_or(name)).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn refuse(name: &str, why: &str, hint: &str) -> Error {
    Kind::BadInput.because(format!("{} {why}", text::quoted(name))).hint(hint)
}

pub fn plan(script: &Script, arguments: &Arguments, folders: &Folders) -> Result<Vec<Planned>> {
    let mut planned = Vec::new();
    if let Some(rule) = &script.inputs {
        for name in arguments.inputs() {
            planned.push(file(folders, INPUTS, name, rule)?);
        }
    }
    for (argument, parameter) in &script.parameters.properties {
        for name in manifest::items(arguments.parameters().get(argument)).iter().filter_map(|value| value.as_str()) {
            match parameter.file_rule() {
                Some(rule) => planned.push(file(folders, argument, name, &rule)?),
                None if parameter.kind == Type::Folder => {
                    planned.push(folder(folders, argument, name, &script.hidden)?)
                }
                None => {}
            }
        }
    }
    Ok(planned)
}

fn file(folders: &Folders, argument: &str, name: &str, rule: &manifest::Inputs) -> Result<Planned> {
    let source = folders.locate(name)?;
    let real = source.path();
    if real.is_dir() {
        return Err(refuse(name, "is a folder", "Name the files in it."));
    }
    if !rule.accepts(&file_name(name)) || !rule.accepts(&real.to_string_lossy()) {
        let why = format!("is not a file that this script takes ({})", text::list(&rule.extensions));
        return Err(refuse(name, &why, "Save it in that format, or name another file."));
    }
    let found = source.open().and_then(|file| file.into_std().metadata());
    let stamp =
        Stamp::of(&found.map_err(|error| {
            refuse(name, &format!("cannot be read: {error}"), "Check the file and its permissions.")
        })?);
    if stamp.size > rule.max_mb << 20 {
        let why = format!("is larger than this script's limit of {} MB", rule.max_mb);
        return Err(refuse(name, &why, "Split it into smaller files."));
    }
    let contents = Contents::File { stamp, is_text: rule.text };
    Ok(Planned { argument: argument.to_owned(), name: name.to_owned(), source, contents })
}

/// The names inside the folder are the user's data, so no message quotes one.
fn folder(folders: &Folders, argument: &str, name: &str, allowed_hidden: &[String]) -> Result<Planned> {
    let source = folders.locate(name)?;
    if !source.path().is_dir() {
        return Err(refuse(name, "is not a folder", "Name the folder that holds it."));
    }
    let tree = survey(folders, &source.path(), allowed_hidden)
        .map_err(|error| error.about(format!("the folder {}", text::quoted(name))))?;
    Ok(Planned { argument: argument.to_owned(), name: name.to_owned(), source, contents: Contents::Folder(tree) })
}

fn survey(folders: &Folders, root: &Path, allowed_hidden: &[String]) -> Result<Tree> {
    let (mut tree, mut bytes) = (Tree::default(), 0);
    let unreadable = |error: walkdir::Error| Error::from(std::io::Error::from(std::io::Error::from(error).kind()));
    let mut walk = WalkDir::new(root).follow_root_links(false).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(unreadable)?;
        let (kind, relative) = (entry.file_type(), entry.path().strip_prefix(root).unwrap_or(entry.path()));
        let is_left_out = is_withheld(relative, allowed_hidden)
            || is_marked_hidden(entry.path())
            || !(kind.is_file() || kind.is_dir())
            || folders.is_home(entry.path());
        if is_left_out && entry.depth() > 0 {
            tree.left_out += usize::from(!is_litter(&entry.file_name().to_string_lossy()));
            if kind.is_dir() {
                walk.skip_current_dir();
            }
            continue;
        }
        let stamp = Stamp::of(&entry.metadata().map_err(unreadable)?);
        if kind.is_dir() {
            tree.folders.push((relative.to_owned(), stamp.mode));
        } else {
            bytes += stamp.size;
            tree.files.push((relative.to_owned(), stamp));
        }
        let entries = (tree.files.len() + tree.folders.len()).saturating_sub(1);
        Files::check_size(entries, bytes).map_err(|error| error.hint("Name a smaller folder."))?;
    }
    Ok(tree)
}
