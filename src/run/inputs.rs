//! Copies a call's files and folders into its run folder.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_fs_ext::MetadataExt;
use cap_std::fs::File;
use tokio_util::sync::CancellationToken;
use walkdir::WalkDir;

use super::folders::{AllowedPath, Folders, is_hidden, is_marked_hidden};
use crate::error::{Error, Kind, Result};
use crate::skill::manifest::{self, Arguments, INPUTS, Script, Type};
use crate::skill::{Digest, Files, is_litter};
use crate::store::log::LoggedFile;
use crate::store::{create_private_folder, folder};
use crate::text;

pub struct Input {
    /// The argument that named it.
    pub argument: String,
    /// Under the name that the caller gave.
    pub file: LoggedFile,
    /// Below the folder of inputs.
    pub copy: PathBuf,
    /// For a folder, how many files were copied.
    pub files: Option<usize>,
}

/// A call's inputs, as they were before the script ran.
#[derive(Default)]
pub struct Inputs {
    pub named: Vec<Input>,
    /// Below the folder of inputs.
    pub working_folder_copies: Vec<PathBuf>,
    originals: HashMap<PathBuf, (Stamp, Digest)>,
    /// The hidden files and links in the folders.
    left_out: usize,
}

type Stamp = (u64, u64, SystemTime);

fn stamp(file: &File) -> std::io::Result<Stamp> {
    let metadata = file.metadata()?;
    Ok((metadata.ino(), metadata.len(), metadata.modified()?.into_std()))
}

impl Inputs {
    pub fn copy(
        script: &Script,
        arguments: &Arguments,
        folders: &Folders,
        target: &Path,
        cancel: &CancellationToken,
    ) -> Result<Self> {
        let mut copier = Copier { folders, target, cancel, uses: HashMap::new(), inputs: Self::default() };
        if let Some(rule) = &script.inputs {
            arguments.inputs().iter().try_for_each(|name| copier.file(INPUTS, name, rule))?;
        }
        for (argument, parameter) in &script.parameters.properties {
            let values = manifest::items(arguments.parameters().get(argument));
            let mut names = values.iter().filter_map(|value| value.as_str());
            match parameter.file_rule() {
                Some(rule) => names.try_for_each(|name| copier.file(argument, name, &rule))?,
                None if parameter.kind == Type::Folder => names.try_for_each(|name| copier.folder(argument, name))?,
                None => {}
            }
        }
        Ok(copier.inputs)
    }

    pub fn named_by<'a>(&'a self, argument: &'a str) -> impl Iterator<Item = &'a Input> {
        self.named.iter().filter(move |input| input.argument == argument)
    }

    /// Whether `file`, at this place below the folder of inputs, is still what was copied there.
    pub fn is_unchanged(&self, place: &Path, file: &File) -> bool {
        self.originals.get(place).is_some_and(|(original, digest)| {
            stamp(file).is_ok_and(|now| now == *original)
                || Digest::of_copy(file, std::io::sink()).is_ok_and(|(now, _)| now == *digest)
        })
    }

    pub fn warning(&self) -> Option<String> {
        let count = self.left_out;
        (count > 0).then(|| format!("The script did not get the folder's hidden files and links ({count})."))
    }
}

struct Copier<'a> {
    folders: &'a Folders,
    target: &'a Path,
    cancel: &'a CancellationToken,
    /// How often each name has been used, in lower case for the disks that ignore it.
    uses: HashMap<String, usize>,
    inputs: Inputs,
}

fn refuse(name: &str, why: &str, hint: &str) -> Error {
    Kind::BadInput.because(format!("{} {why}", text::quoted(name))).hint(hint)
}

impl Copier<'_> {
    fn file(&mut self, argument: &str, name: &str, rule: &manifest::Inputs) -> Result<()> {
        let located = self.folders.locate(name)?;
        let real = located.path();
        if real.is_dir() {
            return Err(refuse(name, "is a folder", "Name the files in it."));
        }
        let file_name =
            Path::new(name.strip_prefix("out:").unwrap_or(name)).file_name().unwrap_or_default().to_string_lossy();
        if !rule.accepts(&file_name) || !rule.accepts(&real.to_string_lossy()) {
            let why = format!("is not a file that this script takes ({})", text::list(&rule.extensions));
            return Err(refuse(name, &why, "Save it in that format, or name another file."));
        }
        let source = located.open().map_err(|error| {
            refuse(name, &format!("cannot be read: {error}"), "Check the file and its permissions.")
        })?;
        let copy = self.place_for(&file_name);
        let copied = self.transfer(source, &copy, rule.max_mb << 20);
        let (sha256, bytes) =
            copied.map_err(|error| error.about(format!("copying {}", text::quoted(name))))?.ok_or_else(|| {
                let why = format!("is larger than this script's limit of {} MB", rule.max_mb);
                refuse(name, &why, "Split it into smaller files.")
            })?;
        let file = LoggedFile { name: name.to_owned(), sha256, bytes };
        self.inputs.named.push(Input { argument: argument.to_owned(), file, copy, files: None });
        Ok(())
    }

    /// The names inside the folder are the user's data, so no message quotes one.
    fn folder(&mut self, argument: &str, name: &str) -> Result<()> {
        // Models send this for what they mean to leave out, and it must not hand over everything.
        if name.is_empty() {
            return Err(Kind::BadInput.because(format!("{argument} is empty")).hint("Name a folder, or leave it out."));
        }
        let located = self.folders.locate(name)?;
        let real = located.path();
        if !real.is_dir() {
            return Err(refuse(name, "is not a folder", "Name the folder that holds it."));
        }
        let about = |error: Error| error.about(format!("the folder {}", text::quoted(name)));
        let contents = self.survey(&located).map_err(about)?;
        let own_name = real.file_name().unwrap_or_default().to_string_lossy();
        let copy =
            self.place_for(Some(own_name.trim_start_matches('.')).filter(|name| !name.is_empty()).unwrap_or("folder"));
        create_private_folder(&self.target.join(&copy))?;
        self.inputs.working_folder_copies.extend(self.folders.is_workdir(&real).then(|| copy.clone()));
        let root = folder::open(&real)?;
        let (mut parts, mut bytes) = (Vec::new(), 0);
        for (relative, size) in contents {
            let place = copy.join(&relative);
            let Some(size) = size else {
                std::fs::create_dir(self.target.join(place)).map_err(|error| about(error.into()))?;
                continue;
            };
            let source = folder::open_plain_file(&root, &relative).map_err(|error| about(error.into()))?;
            let (digest, size) = self
                .transfer(source, &place, size)
                .map_err(about)?
                .ok_or_else(|| refuse(name, "is being written to", "Call again when that has ended."))?;
            parts.extend([relative.to_string_lossy().replace('\\', "/"), digest.to_string()]);
            bytes += size;
        }
        let sha256 = Digest::of_parts(parts.iter().map(String::as_bytes));
        let file = LoggedFile { name: name.to_owned(), sha256, bytes };
        self.inputs.named.push(Input { argument: argument.to_owned(), file, copy, files: Some(parts.len() / 2) });
        Ok(())
    }

    /// Each visible file with its size, and each visible folder, parents first.
    fn survey(&mut self, located: &AllowedPath) -> Result<Vec<(PathBuf, Option<u64>)>> {
        let root = located.path();
        let (mut found, mut bytes) = (Vec::new(), 0);
        let unreadable = |error: walkdir::Error| Error::from(std::io::Error::from(std::io::Error::from(error).kind()));
        let mut walk = WalkDir::new(&root).follow_root_links(false).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.map_err(unreadable)?;
            let (kind, name) = (entry.file_type(), entry.file_name());
            if is_hidden(name.as_ref())
                || is_marked_hidden(entry.path())
                || !(kind.is_file() || kind.is_dir())
                || self.folders.is_home(entry.path())
            {
                self.inputs.left_out += usize::from(!is_litter(&name.to_string_lossy()));
                if kind.is_dir() {
                    walk.skip_current_dir();
                }
                continue;
            }
            let size =
                kind.is_file().then(|| entry.metadata().map(|file| file.len())).transpose().map_err(unreadable)?;
            bytes += size.unwrap_or(0);
            found.push((entry.path().strip_prefix(&root).unwrap_or(entry.path()).to_owned(), size));
            Files::check_size(found.len(), bytes).map_err(|error| error.hint("Name a smaller folder."))?;
        }
        Ok(found)
    }

    /// The copy's digest and size, or `None` if the source is larger than `limit`.
    fn transfer(&mut self, source: File, place: &Path, limit: u64) -> Result<Option<(Digest, u64)>> {
        if self.cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        let (_, size, modified) = stamp(&source)?;
        #[cfg(unix)]
        let mode = cap_std::fs::MetadataExt::mode(&source.metadata()?);
        if size > limit {
            return Ok(None);
        }
        let path = self.target.join(place);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let copy = std::fs::File::create_new(path)?;
        let (digest, bytes) = Digest::of_copy(source.take(limit + 1), &copy)?;
        copy.set_modified(modified)?;
        // A script that packs or inspects files sees which are programs.
        #[cfg(unix)]
        copy.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode & 0o777 | 0o600))?;
        self.inputs.originals.insert(place.to_owned(), (stamp(&File::from_std(copy))?, digest.clone()));
        Ok((bytes <= limit).then_some((digest, bytes)))
    }

    fn place_for(&mut self, file_name: &str) -> PathBuf {
        // A file named like one of the numbered folders goes into one as well.
        let start = usize::from(file_name.bytes().all(|byte| byte.is_ascii_digit()));
        let uses = self.uses.entry(file_name.to_lowercase()).or_insert(start);
        *uses += 1;
        if *uses == 1 { file_name.into() } else { Path::new(&uses.to_string()).join(file_name) }
    }
}
