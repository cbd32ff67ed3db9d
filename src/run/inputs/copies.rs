//! The copies of a call's inputs, and what they were before the script ran.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::contents::Contents;
use super::layout::Layout;
use super::plan::Planned;
use super::saving;
use crate::run::drafts::Draft;
use crate::run::folders::Folders;
use crate::run::stamp::Stamp;
use crate::skill::Digest;
use crate::store::folder;
use crate::store::log::LoggedFile;
use crate::text;

const MAX_NAMED: usize = 5;

pub struct Input {
    /// The argument that named it.
    pub argument: String,
    /// Under the name that the caller gave, with the digest of the user's own bytes.
    pub file: LoggedFile,
    /// Below the folder of inputs.
    pub copy: PathBuf,
    /// For a folder, how many files were copied.
    pub files: Option<usize>,
    pub is_working_folder: bool,
    pub draft: Option<Arc<Draft>>,
    /// The user's own file or folder. `None` for a draft.
    pub source: Option<PathBuf>,
    /// The user's own files that it stands for, as they were when they were copied.
    pub(super) sources: Vec<(PathBuf, Stamp)>,
}

impl Input {
    /// A draft is logged as the model wrote it. The hash of the filled text would let someone guess a short value.
    pub fn for_the_log(&self) -> LoggedFile {
        let Some(written) = self.draft.as_ref().map(|draft| draft.written.as_bytes()) else { return self.file.clone() };
        LoggedFile { sha256: Digest::of(written), bytes: written.len() as u64, ..self.file.clone() }
    }
}

impl Input {
    /// What a planned input becomes once its digest and size are known.
    pub(super) fn of(planned: &Planned, sha256: Digest, bytes: u64, copy: PathBuf, folders: &Folders) -> Self {
        let as_written = Some(planned.written.clone()).filter(|written| *written != planned.name);
        let file = LoggedFile { name: planned.name.clone(), as_written, sha256, bytes };
        let (files, draft) = match &planned.contents {
            Contents::File { .. } => (None, None),
            Contents::Folder { tree, .. } => (Some(tree.files.len()), None),
            Contents::Draft(draft) => (None, Some(draft.clone())),
        };
        let (argument, source, sources) = (planned.argument.clone(), planned.source(), planned.files());
        let is_working_folder = source.as_ref().is_some_and(|source| folders.is_workdir(source));
        Self { argument, file, copy, files, is_working_folder, draft, source, sources }
    }
}

/// A copy as it was when the script started.
pub(super) enum Original {
    Folder { mode: u32 },
    File(Stamp, Digest),
}

#[derive(Default)]
pub struct Inputs {
    pub named: Vec<Input>,
    pub layout: Layout,
    /// Each copied file and folder, by its place below the folder of inputs.
    pub(super) originals: BTreeMap<PathBuf, Original>,
    /// The hidden files and links in the folders.
    pub(super) left_out: usize,
    pub(super) lacks_a_report: bool,
    pub(super) lacks_results_of_batches: bool,
    pub(super) guesses: Vec<String>,
    pub(super) out_of_reach: Vec<String>,
    pub(super) not_found: Vec<String>,
    /// The words that could be plain text, and for which the script got a path.
    pub(super) replaced_words: Vec<String>,
}

impl Inputs {
    pub fn named_by<'a>(&'a self, argument: &'a str) -> impl Iterator<Item = &'a Input> {
        self.named.iter().filter(move |input| input.argument == argument)
    }

    pub fn bytes(&self) -> u64 {
        self.named.iter().map(|input| input.file.bytes).sum()
    }

    /// Whether there is more among them than the model's own drafts.
    pub fn has_users_files(&self) -> bool {
        self.named.iter().any(|input| input.draft.is_none())
    }

    /// The user's own file or folder, of which the script was given a copy at this place.
    pub fn original_of(&self, place: &Path) -> Option<PathBuf> {
        let input = self.named.iter().find(|input| place.starts_with(&input.copy) && self.was_given(place))?;
        Some(input.source.as_ref()?.iter().chain(place.strip_prefix(&input.copy).ok()?).collect())
    }

    /// Each of the user's files with its place, open and with the bytes that the script was given. The script may have
    /// changed its copy, and the user their own file; if both have, that is an error.
    pub(super) fn as_they_were(&self, copies: &Path) -> impl Iterator<Item = (PathBuf, io::Result<File>)> {
        let copies = folder::open(copies).ok();
        let if_still =
            |file: File, stamp: &Stamp| file.metadata().is_ok_and(|now| Stamp::of(&now) == *stamp).then_some(file);
        let files = self.named.iter().flat_map(|input| input.sources.iter().map(move |source| (input, source)));
        files.map(move |(input, (path, stamp))| {
            let below = input.source.as_ref().and_then(|source| path.strip_prefix(source).ok());
            let place: PathBuf = input.copy.iter().chain(below.into_iter().flatten()).collect();
            let copy = || {
                let file = folder::open_plain_file(copies.as_ref()?, &place).ok()?;
                if_still(file.into_std(), self.first_file(&place)?.0)
            };
            let own = || {
                let file = folder::open_plain_file(&folder::open(path.parent()?).ok()?, path.file_name()?.as_ref());
                if_still(file.ok()?.into_std(), stamp)
            };
            let file = copy().or_else(own).ok_or_else(|| io::ErrorKind::NotFound.into());
            (place, file)
        })
    }

    /// The place of each file and folder that the script was given.
    pub fn places(&self) -> impl Iterator<Item = &Path> {
        self.originals.keys().map(PathBuf::as_path)
    }

    pub fn was_given(&self, place: &Path) -> bool {
        self.originals.contains_key(place)
    }

    /// How the file at this place was when the script started.
    pub fn first_file(&self, place: &Path) -> Option<(&Stamp, &Digest)> {
        match self.originals.get(place)? {
            Original::File(stamp, digest) => Some((stamp, digest)),
            Original::Folder { .. } => None,
        }
    }

    /// Whether the file at `path`, whose place this is, is as it was copied. Saving the same bytes again changes nothing.
    pub fn is_unchanged(&self, place: &Path, path: &Path, now: &Stamp) -> bool {
        let Some((first, digest)) = self.first_file(place) else { return false };
        let was_redated = now.modified != first.modified && now.has_chosen_time();
        now == first
            || (now.size, now.mode) == (first.size, first.mode)
                && !was_redated
                && digest_of(path).is_ok_and(|now| now == *digest)
    }

    pub fn is_folder_with_another_mode(&self, place: &Path, now: &Stamp) -> bool {
        matches!(self.originals.get(place), Some(Original::Folder { mode }) if *mode != now.mode)
    }

    /// A writer can pause for longer than any call waits. If it has gone on since, or still may, the user must know.
    pub fn staleness_warning(&self) -> Option<String> {
        let is_stale = |(path, stamp): &(PathBuf, Stamp)| {
            path.metadata().is_ok_and(|now| (now.len(), now.modified().ok()) != (stamp.size, Some(stamp.modified)))
                || saving::is_open_for_writing(path)
        };
        let stale = self.named.iter().filter(|input| input.sources.iter().any(is_stale));
        let names = text::list(stale.map(|input| text::quoted(input.file.callers_name())).take(MAX_NAMED));
        (!names.is_empty()).then(|| {
            format!(
                "Changed after it was read, or still open for writing: {names}. The result may be from an unfinished \
                 or older version; have the user save and close it, and run again."
            )
        })
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.left_out > 0 {
            warnings.push(format!(
                "The script did not get the folder's hidden files and links ({}), so nothing that it delivers has them.",
                self.left_out
            ));
        }
        if self.lacks_a_report {
            warnings
                .push("The script got the folder without the reports of batches, which are for the user.".to_owned());
        }
        if self.lacks_results_of_batches {
            warnings.push(
                "The script got the folder without the results of this batch or any other. To give it such results, name \
                 their own folder."
                    .to_owned(),
            );
        }
        if !self.guesses.is_empty() {
            let more = self.guesses.len().saturating_sub(MAX_NAMED);
            let named = self.guesses.iter().take(MAX_NAMED).cloned().chain((more > 0).then(|| format!("{more} more")));
            warnings.push(format!(
                "Not Unicode, so the encoding was guessed: {}. If letters look wrong, call again with `encoding`.",
                text::list(named)
            ));
        }
        if !self.out_of_reach.is_empty() {
            warnings.push(format!(
                "The script got no file for {}. A word brings a file or folder only by its own, visible name in the working \
                 folder. If you meant one, do not rely on this result.",
                first_of(&self.out_of_reach)
            ));
        }
        if !self.replaced_words.is_empty() {
            warnings.push(format!(
                "The user has a file or folder named {}, so the script got the path of its copy in the place of that word.",
                first_of(&self.replaced_words)
            ));
        }
        warnings
    }

    /// For a run that failed. A script's own "no such file" goes to stderr, which the caller never sees.
    pub fn hint_about_words(&self) -> Option<String> {
        (!self.not_found.is_empty()).then(|| {
            format!(
                "The user has no file {}. If that was meant as an input, check its path with list_files, and give each \
                 option and name as a word of its own.",
                first_of(&self.not_found)
            )
        })
    }
}

fn first_of(words: &[String]) -> String {
    text::list(words.iter().take(MAX_NAMED).map(|word| text::quoted(word)))
}

pub fn digest_of(path: &Path) -> io::Result<Digest> {
    Ok(Digest::of_copy(File::open(path)?, io::sink())?.0)
}
