//! The folders that a caller can name, and the names by which it does.
//!
//! Invariant: no name or link leads out of these folders, to a hidden file, or into the home.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use super::destination::{Destination, gone};
use super::drafts;
use super::names::{self, is_hidden, is_withheld};
use super::run_folder::Uploads;
use crate::error::{Error, Kind, Result};
use crate::sandbox::Sandbox;
use crate::skill::is_portable_name;
use crate::store::log::DeliveredTo;
use crate::store::{Home, folder, names_in};
use crate::text;

pub const OUT: &str = "out:";
pub const KB: &str = "kb:";

/// The folders as the person who started skillgate wrote them.
#[derive(Clone, Debug, Default)]
pub struct FolderOptions {
    pub workdir: Option<PathBuf>,
    pub output_dir: Option<PathBuf>,
    pub areas: Vec<ReadOnlyFolder>,
}

/// An area: a folder whose files a caller names as `kb:AREA/path`. It is written `AREA=DIR`.
#[derive(Clone, Debug)]
pub struct ReadOnlyFolder {
    pub name: String,
    pub folder: PathBuf,
}

impl FromStr for ReadOnlyFolder {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        match written.split_once('=') {
            Some((name, folder)) if is_name(name) => Ok(Self { name: name.to_owned(), folder: folder.into() }),
            _ => Err(Kind::BadInput.because("write it as AREA=DIR, with letters, digits and hyphens in AREA")),
        }
    }
}

/// The folders of [`FolderOptions`], checked and with their links resolved.
#[derive(Clone, Debug)]
pub struct Folders {
    home: PathBuf,
    workdir: Option<PathBuf>,
    output: PathBuf,
    destination: Destination,
    /// Where `destination` is below `output`: nothing, or a path that ends in `/`.
    subfolder: String,
    areas: BTreeMap<String, PathBuf>,
    are_areas_closed: bool,
    /// A file that neither the caller nor a script may read.
    secret: Option<PathBuf>,
}

/// Proof that a name leads to something that the caller may use.
#[derive(PartialEq)]
pub struct AllowedPath {
    root: PathBuf,
    /// Without links.
    relative: PathBuf,
}

impl AllowedPath {
    pub fn path(&self) -> PathBuf {
        self.root.join(&self.relative)
    }

    /// Follows no link, so one that was swapped in since the check is an error.
    pub fn open(&self) -> std::io::Result<cap_std::fs::File> {
        folder::open_plain_file(&folder::open(&self.root)?, &self.relative)
    }
}

impl Folders {
    pub fn new(home: &Home, options: &FolderOptions) -> Result<Self> {
        let workdir = options.workdir.as_deref().map(|folder| existing_folder("--workdir", folder)).transpose()?;
        let output = match (&options.output_dir, &workdir) {
            (Some(output), _) => real_path(output)?,
            (None, Some(workdir)) => workdir.clone(),
            (None, None) => real_path(&documents_folder()?.join("skillgate"))?,
        };
        let mut areas = BTreeMap::new();
        for ReadOnlyFolder { name, folder } in &options.areas {
            if areas.insert(name.clone(), existing_folder("--kb", folder)?).is_some() {
                return Err(Kind::BadInput.because(format!("two areas are named {name}")).hint("Rename one."));
            }
        }
        if let Some(inside) =
            workdir.iter().chain([&output]).chain(areas.values()).find(|folder| folder.starts_with(home.root()))
        {
            return Err(elsewhere(inside, "skillgate's home"));
        }
        let destination = Destination::at(&output);
        let folders = Self {
            home: home.root().to_owned(),
            workdir,
            output,
            destination,
            subfolder: String::new(),
            areas,
            are_areas_closed: false,
            secret: None,
        };
        folders.require_outside(&Sandbox::system_paths())?;
        Ok(folders)
    }

    /// Takes inputs from files that a person handed over. Theirs is the only folder in the home that can be named.
    #[must_use]
    pub fn with_uploads(self, uploads: &Uploads) -> Self {
        Self { workdir: Some(uploads.path()), ..self }
    }

    /// For a caller whose runs nobody confirms.
    #[must_use]
    pub fn with_areas_closed(self) -> Self {
        Self { are_areas_closed: true, ..self }
    }

    /// Refuses if the caller could name `file`, and from now on any script that could read it.
    pub fn with_secret(self, file: &Path) -> Result<Self> {
        let file = real_path(file)?;
        if let Some(open) =
            self.workdir.iter().chain([&self.output]).chain(self.areas.values()).find(|open| file.starts_with(open))
        {
            return Err(elsewhere(&file, &format!("{}, whose files the model can name", open.display())));
        }
        // The home's folders hold skills, environments and runs, which are served or which scripts read.
        if file.starts_with(&self.home) && file.parent() != Some(&self.home) {
            return Err(elsewhere(&file, "a folder of skillgate's home"));
        }
        let folders = Self { secret: Some(file), ..self };
        folders.require_outside(&Sandbox::system_paths())?;
        Ok(folders)
    }

    /// For a run that delivers into `subfolder`, a new folder whose parent is below the output folder.
    pub(super) fn delivering_into(&self, subfolder: &str) -> Self {
        let destination = Destination::new_folder(&self.output.join(subfolder).components().collect::<PathBuf>());
        Self { destination, subfolder: format!("{subfolder}/"), ..self.clone() }
    }

    /// Refuses if a script that is granted `readable` could thereby read the user's folders.
    pub(super) fn require_outside(&self, readable: &[PathBuf]) -> Result<()> {
        for private in
            self.workdir.iter().chain([&self.output, &self.home]).chain(self.areas.values()).chain(&self.secret)
        {
            if let Some(granted) = readable.iter().find(|granted| private.starts_with(granted)) {
                return Err(elsewhere(private, &format!("{}, which scripts can read", granted.display())));
            }
        }
        Ok(())
    }

    /// Where files are delivered. It may not exist yet.
    pub fn output(&self) -> &Path {
        self.destination.path()
    }

    pub(super) fn for_the_log(&self) -> DeliveredTo {
        DeliveredTo { folder: self.output().to_string_lossy().into_owned(), prefix: self.name_of_output("") }
    }

    pub(super) fn destination(&self) -> &Destination {
        &self.destination
    }

    /// The name by which a caller can pass on a delivered file. `relative` is below the output folder.
    pub fn name_of_output(&self, relative: &str) -> String {
        let relative = format!("{}{relative}", self.subfolder);
        let below_workdir = self.workdir.as_ref().and_then(|workdir| self.output.strip_prefix(workdir).ok());
        let Some(folder) = below_workdir.filter(|folder| !is_hidden(folder)).and_then(Path::to_str) else {
            return format!("{OUT}{relative}");
        };
        let name = format!("{}/{relative}", text::with_slashes(folder));
        Self::plain_name(name.trim_start_matches('/'))
    }

    /// A path in the working folder, written so that it is not taken for one elsewhere.
    pub(super) fn plain_name(name: &str) -> String {
        if Self::has_prefix(name) { format!("./{name}") } else { name.to_owned() }
    }

    pub(super) fn has_prefix(name: &str) -> bool {
        [OUT, KB, drafts::PREFIX].iter().any(|prefix| name.starts_with(prefix))
    }

    /// The path below the working folder that a name spells, whether or not it exists. No link is resolved.
    pub(super) fn below_workdir(&self, name: &str) -> Option<PathBuf> {
        let (root, path) = self.split(name, name).ok().filter(|_| !name.starts_with(drafts::PREFIX))?;
        let parts = Path::new(path).strip_prefix(root).unwrap_or(Path::new(path)).components();
        let parts = parts.filter(|part| *part != Component::CurDir);
        let stays_inside = parts.clone().all(|part| matches!(part, Component::Normal(_)));
        (self.is_workdir(root) && stays_inside).then(|| parts.collect())
    }

    pub(super) fn workdir(&self) -> Option<&Path> {
        self.workdir.as_deref()
    }

    pub(super) fn is_home(&self, path: &Path) -> bool {
        path == self.home
    }

    pub(super) fn is_workdir(&self, path: &Path) -> bool {
        self.workdir.as_deref() == Some(path)
    }

    pub(super) fn has_workdir(&self) -> bool {
        self.workdir.is_some()
    }

    /// The folders besides the working folder that a caller can name.
    pub(super) fn other_roots(&self) -> Vec<String> {
        let areas = self.areas.keys().filter(|_| !self.are_areas_closed).map(|area| format!("{KB}{area}/"));
        areas.chain((self.output.is_dir() && self.name_of_output("") == OUT).then(|| OUT.to_owned())).collect()
    }

    /// `written` is the same name with its placeholders, and is all that a message quotes.
    pub fn locate(&self, name: &str, written: &str) -> Result<AllowedPath> {
        let (root, path) = self.split(name, written)?;
        self.locate_in(root, Path::new(path), written)
    }

    /// `name` is what the caller wrote, for messages.
    fn locate_in(&self, root: &Path, written: &Path, name: &str) -> Result<AllowedPath> {
        let refuse = |why: &str, hint: &str| Kind::BadInput.because(format!("{} {why}", text::quoted(name))).hint(hint);
        let outside =
            || refuse("is outside the folders that skillgate may read", "Name a file inside the working folder.");
        let relative = written.strip_prefix(root).unwrap_or(written);
        if !relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(outside());
        }
        if cfg!(windows) && !relative.iter().all(|part| part == "." || is_portable_name(&part.to_string_lossy())) {
            return Err(refuse("names a device or a stream", "Name a plain file."));
        }
        let hidden =
            || refuse("is hidden or in a hidden folder", "Hidden files cannot be used; copy it to a visible name.");
        if is_withheld(relative, &[]) {
            return Err(hidden());
        }
        let (path, missing) = match dunce::canonicalize(root.join(relative)) {
            Ok(path) => (path, None),
            // The part that exists is judged first, so that a link cannot be used to probe what lies outside.
            Err(error) => (real_path(&root.join(relative)).map_err(|_| outside())?, Some(error)),
        };
        let relative = path
            .strip_prefix(root)
            .ok()
            .filter(|_| !path.starts_with(&self.home) || root.starts_with(&self.home))
            .ok_or_else(outside)?;
        match missing {
            _ if is_withheld(relative, &[]) || path.ancestors().take(relative.iter().count()).any(is_marked_hidden) => {
                Err(hidden())
            }
            Some(_) if !root.exists() && self.is_workdir(root) => Err(gone(root)),
            Some(error) if error.kind() == std::io::ErrorKind::NotFound => match &look_alikes(root, relative)[..] {
                [] => Err(refuse(
                    "does not exist",
                    "Check the name and its letter case; it is relative to the working folder.",
                )),
                [only] => self.locate_in(root, only, name),
                _ => Err(refuse(
                    "does not exist, and several names differ from it only in their spaces, accents or apostrophes",
                    "Copy the name from list_files, or have the user rename one.",
                )),
            },
            Some(error) => {
                Err(refuse(&format!("cannot be opened: {error}"), "Check the name and the file's permissions."))
            }
            None => Ok(AllowedPath { root: root.to_owned(), relative: relative.to_owned() }),
        }
    }

    fn split<'a>(&self, name: &'a str, written: &str) -> Result<(&Path, &'a str)> {
        if let Some(relative) = name.strip_prefix(OUT) {
            return Ok((&self.output, relative));
        }
        if let Some(rest) = name.strip_prefix(KB) {
            if self.are_areas_closed {
                return Err(Kind::Refused
                    .because("a server started with --agent takes no kb: inputs")
                    .hint("Name a file in the working folder."));
            }
            let (area, relative) = rest.split_once('/').unwrap_or((rest, ""));
            let root = self.areas.get(area).ok_or_else(|| {
                let hint = match text::list(self.areas.keys()) {
                    areas if areas.is_empty() => "A person can add one with `--kb AREA=DIR`.".to_owned(),
                    areas => format!("The areas are {areas}."),
                };
                let area = written.trim_start_matches(KB).split('/').next().unwrap_or_default();
                Kind::BadInput.because(format!("there is no area {}", text::quoted(area))).hint(hint)
            })?;
            return Ok((root, relative));
        }
        let workdir = self.workdir.as_deref().ok_or_else(|| {
            Kind::BadInput
                .because(format!("there is no working folder to take {} from", text::quoted(written)))
                .hint("A person must start skillgate with `--workdir DIR`; `--workdir .` is the current folder.")
        })?;
        Ok((workdir, name))
    }
}

/// The paths that `relative` could mean, with its first missing part replaced by a name that looks the same.
fn look_alikes(root: &Path, relative: &Path) -> Vec<PathBuf> {
    let Some(existing) = relative.ancestors().find(|start| root.join(start).exists()) else { return Vec::new() };
    let mut rest = relative.strip_prefix(existing).unwrap_or(relative).iter();
    let Some(missing) = rest.next() else { return Vec::new() };
    let wanted = names::as_it_looks(&missing.to_string_lossy());
    let present = names_in(&root.join(existing)).unwrap_or_default().into_iter();
    let alike = present.filter(|name| **name != *missing && names::as_it_looks(name) == wanted);
    alike.map(|name| existing.iter().chain([name.as_ref()]).chain(rest.clone()).collect()).collect()
}

fn elsewhere(folder: &Path, container: &str) -> Error {
    Kind::Refused.because(format!("{} is inside {container}", folder.display())).hint("Choose a folder somewhere else.")
}

/// macOS and Windows also hide by a mark, as they do Library and `AppData`.
#[cfg(target_os = "macos")]
pub fn is_marked_hidden(path: &Path) -> bool {
    use std::os::macos::fs::MetadataExt;
    path.symlink_metadata().is_ok_and(|file| file.st_flags() & libc::UF_HIDDEN != 0)
}

#[cfg(windows)]
pub fn is_marked_hidden(path: &Path) -> bool {
    use std::os::windows::fs::MetadataExt;
    let hidden = windows_sys::Win32::Storage::FileSystem::FILE_ATTRIBUTE_HIDDEN;
    path.symlink_metadata().is_ok_and(|file| file.file_attributes() & hidden != 0)
}

#[cfg(target_os = "linux")]
pub fn is_marked_hidden(_: &Path) -> bool {
    false
}

fn existing_folder(flag: &str, folder: &Path) -> Result<PathBuf> {
    dunce::canonicalize(folder).ok().filter(|real| real.is_dir()).ok_or_else(|| {
        Kind::BadInput
            .because(format!("{flag} {} is not a folder", folder.display()))
            .hint("Create it, or name another.")
    })
}

/// The path with its links resolved, as far as it exists.
fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let mut missing = Vec::new();
    let mut existing = path.as_path();
    while let (Err(_), Some(name), Some(parent)) =
        (existing.symlink_metadata(), existing.file_name(), existing.parent())
    {
        missing.push(name);
        existing = parent;
    }
    let real = dunce::simplified(&fs_err::canonicalize(existing)?).to_owned();
    Ok(missing.into_iter().rev().fold(real, |path, name| path.join(name)))
}

fn documents_folder() -> Result<PathBuf> {
    let user = directories::UserDirs::new().ok_or_else(|| {
        Kind::Refused.because("this user has no documents folder").hint("Give --workdir or --output-dir.")
    })?;
    Ok(user.document_dir().map_or_else(|| user.home_dir().join("Documents"), Path::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_may_not_be_where_a_script_reads() {
        let temporary = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(temporary.path()).unwrap();
        let home = crate::store::open(&root.join("home")).unwrap();
        let options = FolderOptions { output_dir: Some(root.join("results")), ..FolderOptions::default() };
        let with_secret = |file: PathBuf| Folders::new(&home, &options).unwrap().with_secret(&file);

        let folders = with_secret(root.join("python/token")).unwrap();
        assert!(folders.require_outside(&[root.join("node")]).is_ok());
        assert!(folders.require_outside(&[root.join("python")]).is_err());
        #[cfg(target_os = "linux")]
        assert!(with_secret("/usr/share/token".into()).is_err());
    }
}
