//! Checks and measures one file, folder or draft that a call names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::error::{Error, Kind, Result};
use crate::run::drafts::{Draft, Drafts};
use crate::run::folders::{AllowedPath, Folders, is_marked_hidden};
use crate::run::names::{holds_results_of_a_batch, is_report, is_withheld};
use crate::run::stamp::Stamp;
use crate::skill::{Digest, Files, is_litter, manifest};
use crate::store::log::Via;
use crate::text;

/// Where the things that a call names are, and who asks for them.
pub struct Sources<'a> {
    pub folders: &'a Folders,
    pub drafts: &'a Drafts,
    pub via: Via,
    pub is_for_a_batch: bool,
}

impl Sources<'_> {
    /// A batch's report holds settings and masked names, which a script that reveals what it reads would tell a model.
    fn is_closed_report(&self, file: &Path) -> bool {
        matches!(self.via, Via::Mcp | Via::Agent) && is_report(file)
    }

    /// A batch's own results would change a folder that holds them after each run, and earlier ones for `resume`.
    fn is_left_out_of_a_batch(&self, folder: &Path) -> bool {
        self.is_for_a_batch && holds_results_of_a_batch(folder)
    }
}

#[derive(PartialEq)]
pub enum Contents {
    File { source: AllowedPath, stamp: Stamp, is_text: bool },
    Folder { source: AllowedPath, tree: Tree },
    Draft(Arc<Draft>),
}

/// Each path is below the folder. Parents come first.
#[derive(Default, PartialEq)]
pub struct Tree {
    /// With their modes. The first is the folder itself.
    pub folders: Vec<(PathBuf, u32)>,
    pub files: Vec<(PathBuf, Stamp)>,
    /// How many hidden files and links it has.
    pub left_out: usize,
    pub lacks_a_report: bool,
    pub lacks_results_of_batches: bool,
}

impl Tree {
    /// The digest and size of the whole, from those that `of_file` gives for each file.
    pub fn digest<E>(
        &self,
        mut of_file: impl FnMut(&Path, &Stamp) -> Result<(Digest, u64), E>,
    ) -> Result<(Digest, u64), E> {
        let (mut digests, mut bytes) = (Vec::new(), 0);
        for (below, stamp) in &self.files {
            let (digest, size) = of_file(below, stamp)?;
            digests.push((below.to_string_lossy().replace('\\', "/"), digest));
            bytes += size;
        }
        Ok((Digest::of_tree(&digests), bytes))
    }
}

pub fn file_name(name: &str) -> String {
    Path::new(name.strip_prefix("out:").unwrap_or(name)).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn refuse(name: &str, why: &str, hint: &str) -> Error {
    Kind::BadInput.because(format!("{} {why}", text::quoted(name))).hint(hint)
}

fn wrong_type(written: &str, rule: &manifest::Inputs, hint: &str) -> Error {
    refuse(written, &format!("is not a file that this script takes ({})", text::list(&rule.extensions)), hint)
}

pub fn draft(drafts: &Drafts, written: &str, own_name: &str, rule: &manifest::Inputs) -> Result<Contents> {
    if !rule.accepts(own_name) {
        return Err(wrong_type(written, rule, "Give the draft a name with that ending."));
    }
    let hint = "Drafts end with their server. Write it with draft_input, or name a file as ./draft:NAME.";
    drafts
        .get(own_name)
        .map(Contents::Draft)
        .ok_or_else(|| refuse(written, "is not a draft that this server has", hint))
}

pub fn file(sources: &Sources, written: &str, name: &str, rule: &manifest::Inputs) -> Result<Contents> {
    let source = sources.folders.locate(name, written)?;
    let real = source.path();
    if real.is_dir() {
        return Err(refuse(written, "is a folder", "Name the files in it."));
    }
    if sources.is_closed_report(&real) {
        let hint = "To read it, use ask_to_read. To pass the batch's outputs on, use the patterns in its `outputs`.";
        return Err(refuse(written, "is the report of a batch, which is for the user and is no input", hint));
    }
    if !rule.accepts(&file_name(name)) || !rule.accepts(&real.to_string_lossy()) {
        return Err(wrong_type(written, rule, "Save it in that format, or name another file."));
    }
    let found = source.open().and_then(|file| file.into_std().metadata());
    let stamp = Stamp::of(&found.map_err(|error| {
        refuse(written, &format!("cannot be read: {error}"), "Check the file and its permissions.")
    })?);
    if stamp.size > rule.max_mb << 20 {
        let why = format!("is larger than this script's limit of {} MB", rule.max_mb);
        return Err(refuse(written, &why, "Split it into smaller files."));
    }
    Ok(Contents::File { source, stamp, is_text: rule.is_text(&file_name(name)) })
}

/// The names inside the folder are the user's data, so no message quotes one.
pub fn folder(sources: &Sources, written: &str, name: &str, allowed_hidden: &[String]) -> Result<Contents> {
    let source = sources.folders.locate(name, written)?;
    if !source.path().is_dir() {
        return Err(refuse(written, "is not a folder", "Name the folder that holds it."));
    }
    let tree = survey(sources, &source.path(), allowed_hidden)
        .map_err(|error| error.about(format!("the folder {}", text::quoted(written))))?;
    Ok(Contents::Folder { source, tree })
}

fn survey(sources: &Sources, root: &Path, allowed_hidden: &[String]) -> Result<Tree> {
    let (mut tree, mut bytes) = (Tree::default(), 0);
    let unreadable = |error: walkdir::Error| Error::from(std::io::Error::from(std::io::Error::from(error).kind()));
    let mut walk = WalkDir::new(root).follow_root_links(false).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(unreadable)?;
        let (kind, relative) = (entry.file_type(), entry.path().strip_prefix(root).unwrap_or(entry.path()));
        let is_left_out = is_withheld(relative, allowed_hidden)
            || is_marked_hidden(entry.path())
            || !(kind.is_file() || kind.is_dir())
            || sources.folders.is_home(entry.path());
        if is_left_out && entry.depth() > 0 {
            tree.left_out += usize::from(!is_litter(&entry.file_name().to_string_lossy()));
            if kind.is_dir() {
                walk.skip_current_dir();
            }
            continue;
        }
        if kind.is_dir() && entry.depth() > 0 && sources.is_left_out_of_a_batch(entry.path()) {
            tree.lacks_results_of_batches = true;
            walk.skip_current_dir();
            continue;
        }
        if kind.is_file() && sources.is_closed_report(entry.path()) {
            tree.lacks_a_report = true;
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
