//! The copies of a call's inputs, and what they were before the script ran.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use tokio_util::sync::CancellationToken;

use super::decoding::{Decoded, decode_in_place};
use super::plan::{Contents, Planned, Tree, refuse};
use super::saving;
use crate::error::{Error, Result};
use crate::run::drafts::Draft;
use crate::run::folders::Folders;
use crate::run::stamp::{Stamp, set_mode};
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
    source: Option<PathBuf>,
    /// The user's own files that it stands for, as they were when they were copied.
    sources: Vec<(PathBuf, Stamp)>,
}

/// A copy as it was when the script started.
enum Original {
    Folder { mode: u32 },
    File(Stamp, Digest),
}

#[derive(Default)]
pub struct Inputs {
    pub named: Vec<Input>,
    /// Each copied file and folder, by its place below the folder of inputs.
    originals: BTreeMap<PathBuf, Original>,
    /// The hidden files and links in the folders.
    left_out: usize,
    guesses: Vec<String>,
}

impl Inputs {
    pub(super) fn copy(
        planned: &[Planned],
        encoding: Option<&'static Encoding>,
        folders: &Folders,
        target: &Path,
        cancel: &CancellationToken,
    ) -> Result<Self> {
        let mut copier = Copier { target, cancel, uses: HashMap::new(), inputs: Self::default() };
        for input in planned {
            let copy = copier.place_for(&input.own_name());
            let about = |error: Error| error.about(format!("copying {}", text::quoted(&input.written)));
            let ((sha256, bytes), files, draft) = match &input.contents {
                Contents::File { source, stamp, is_text } => {
                    let digest_and_size = copier.file(source.open()?, &copy, stamp).map_err(about)?;
                    if *is_text {
                        copier.decode(&input.written, &copy, encoding)?;
                    }
                    (digest_and_size, None, None)
                }
                Contents::Folder { source, tree } => {
                    (copier.folder(&source.path(), &copy, tree).map_err(about)?, Some(tree.files.len()), None)
                }
                Contents::Draft(draft) => (copier.draft(draft, &copy).map_err(about)?, None, Some(draft.clone())),
            };
            let as_written = Some(input.written.clone()).filter(|written| *written != input.name);
            let file = LoggedFile { name: input.name.clone(), as_written, sha256, bytes };
            let (argument, source, sources) = (input.argument.clone(), input.source(), input.files());
            let is_working_folder = source.as_ref().is_some_and(|source| folders.is_workdir(source));
            copier.inputs.named.push(Input { argument, file, copy, files, is_working_folder, draft, source, sources });
        }
        Ok(copier.inputs)
    }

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
        if !self.guesses.is_empty() {
            let more = self.guesses.len().saturating_sub(MAX_NAMED);
            let named = self.guesses.iter().take(MAX_NAMED).cloned().chain((more > 0).then(|| format!("{more} more")));
            warnings.push(format!(
                "Not Unicode, so the encoding was guessed: {}. If letters look wrong, call again with `encoding`.",
                text::list(named)
            ));
        }
        warnings
    }
}

pub fn digest_of(path: &Path) -> io::Result<Digest> {
    Ok(Digest::of_copy(File::open(path)?, io::sink())?.0)
}

struct Copier<'a> {
    target: &'a Path,
    cancel: &'a CancellationToken,
    /// How often each name has been used, in lower case for the disks that ignore it.
    uses: HashMap<String, usize>,
    inputs: Inputs,
}

impl Copier<'_> {
    fn file(&mut self, source: impl Read, place: &Path, original: &Stamp) -> Result<(Digest, u64)> {
        if self.cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        let path = self.target.join(place);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let copy = File::create_new(&path)?;
        // A file that grows meanwhile is copied again, so no more of it is read than was allowed for.
        let (digest, bytes) = Digest::of_copy(source.take(original.size), &copy)?;
        copy.set_modified(original.modified)?;
        // A script that packs or inspects files sees which are private, and which are programs.
        set_mode(&path, original.mode | 0o600)?;
        self.inputs.originals.insert(place.to_owned(), Original::File(Stamp::of(&copy.metadata()?), digest.clone()));
        Ok((digest, bytes))
    }

    fn draft(&mut self, draft: &Draft, place: &Path) -> Result<(Digest, u64)> {
        let path = self.target.join(place);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let copy = File::create_new(&path)?;
        let (digest, bytes) = Digest::of_copy(draft.filled.as_bytes(), &copy)?;
        // With an older time, a write in the same instant shows as a change.
        copy.set_modified(std::time::SystemTime::now() - saving::QUIET)?;
        self.inputs.originals.insert(place.to_owned(), Original::File(Stamp::of(&copy.metadata()?), digest.clone()));
        Ok((digest, bytes))
    }

    fn decode(&mut self, name: &str, place: &Path, named: Option<&'static Encoding>) -> Result<()> {
        let path = self.target.join(place);
        match decode_in_place(&path, named)? {
            Decoded::AsItWas => return Ok(()),
            Decoded::Converted => {}
            Decoded::Guessed(encoding) => {
                self.inputs.guesses.push(format!("{} as {}", text::quoted(name), encoding.name()))
            }
            Decoded::Mixed { first_other_line } => {
                let why = format!("is partly UTF-8, but line {first_other_line} is not");
                let hint = "The user must save all of it as UTF-8. If it is all in one other encoding, call again with that `encoding`.";
                return Err(refuse(name, &why, hint));
            }
            Decoded::Unreadable(encoding) => {
                let hint = "If it is text, call again with its `encoding`. A workbook or document must be saved as text first.";
                return Err(refuse(name, &format!("cannot be read as text in {}", encoding.name()), hint));
            }
        }
        self.inputs.originals.insert(place.to_owned(), Original::File(Stamp::of(&path.metadata()?), digest_of(&path)?));
        Ok(())
    }

    fn folder(&mut self, source: &Path, place: &Path, tree: &Tree) -> Result<(Digest, u64)> {
        for (below, mode) in &tree.folders {
            let place: PathBuf = place.iter().chain(below).collect();
            let path = self.target.join(&place);
            std::fs::create_dir_all(&path).and_then(|()| set_mode(&path, mode | 0o700))?;
            self.inputs.originals.insert(place, Original::Folder { mode: Stamp::of(&path.metadata()?).mode });
        }
        self.inputs.left_out += tree.left_out;
        let (root, mut digests, mut bytes) = (folder::open(source)?, Vec::new(), 0);
        for (below, stamp) in &tree.files {
            let (digest, size) = self.file(folder::open_plain_file(&root, below)?, &place.join(below), stamp)?;
            digests.push((below.to_string_lossy().replace('\\', "/"), digest));
            bytes += size;
        }
        Ok((Digest::of_tree(&digests), bytes))
    }

    fn place_for(&mut self, file_name: &str) -> PathBuf {
        // A file named like one of the numbered folders goes into one as well.
        let start = usize::from(file_name.bytes().all(|byte| byte.is_ascii_digit()));
        let uses = self.uses.entry(file_name.to_lowercase()).or_insert(start);
        *uses += 1;
        if *uses == 1 { file_name.into() } else { Path::new(&uses.to_string()).join(file_name) }
    }
}
