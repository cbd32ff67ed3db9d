//! Moves a skill's files between memory and a folder, and deletes folders.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, OpenOptions};
use walkdir::WalkDir;

use super::{create_private_folder, if_exists};
use crate::error::{Error, Kind, Result};
use crate::skill::{Files, SkillPath, is_litter};
use crate::text;

/// Reads a skill of the home, in which a link is an error. Litter is left out.
pub fn read(root: &Path) -> Result<Files> {
    let found = list(root)?;
    let root = open(root)?;
    let mut files = Files::default();
    for (path, relative) in found {
        let file = open_plain_file(&root, &relative).map_err(|error| Error::from(error).about(&path))?;
        files.insert(path, file)?;
    }
    Ok(files)
}

/// Whether reading the folder would give exactly `files`. It compares every byte, and keeps none.
pub fn holds(root: &Path, files: &Files) -> bool {
    let (Ok(found), Ok(root)) = (list(root), open(root)) else { return false };
    let is_same = |((path, relative), (expected, bytes)): (&(SkillPath, PathBuf), (&SkillPath, &[u8]))| {
        path == expected && open_plain_file(&root, relative).and_then(|file| has_bytes(file, bytes)).unwrap_or(false)
    };
    found.len() == files.iter().count() && found.iter().zip(files.iter()).all(is_same)
}

fn has_bytes(mut file: File, expected: &[u8]) -> io::Result<bool> {
    const CHUNK: usize = 64 << 10;
    let mut buffer = vec![0; expected.len().min(CHUNK)];
    for chunk in expected.chunks(CHUNK) {
        file.read_exact(&mut buffer[..chunk.len()])?;
        if buffer[..chunk.len()] != *chunk {
            return Ok(false);
        }
    }
    Ok(file.read(&mut [0])? == 0)
}

/// Each file of a skill, in the order of its path there, with its name on disk.
fn list(root: &Path) -> Result<Vec<(SkillPath, PathBuf)>> {
    let is_wanted = |entry: &walkdir::DirEntry| entry.file_name().to_str().is_none_or(|name| !is_litter(name));
    let mut found = Vec::new();
    let mut bytes = 0;
    for entry in WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_wanted) {
        let entry = entry.map_err(io::Error::from)?;
        if entry.file_type().is_dir() {
            continue;
        }
        let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
        if !entry.file_type().is_file() {
            return Err(not_a_plain_file(&relative.to_string_lossy()));
        }
        let path = skill_path(relative)?;
        // A backslash in a name parts it, which can bring out more of what is left out.
        if path.as_str().split('/').any(is_litter) {
            continue;
        }
        bytes += entry.metadata().map_err(io::Error::from)?.len();
        found.push((path, relative.to_owned()));
        Files::check_size(found.len(), bytes)?;
    }
    found.sort();
    Ok(found)
}

/// The path in the skill of the file with this name on disk.
pub fn skill_path(relative: &Path) -> Result<SkillPath> {
    let not_unicode = || {
        let cause = format!("the name {} is not Unicode", text::quoted(&relative.to_string_lossy()));
        Kind::BadInput.because(cause).hint("Rename the file.")
    };
    relative.to_str().ok_or_else(not_unicode)?.parse()
}

pub fn not_a_plain_file(path: &str) -> Error {
    Kind::BadInput
        .because(format!("{} is a link or a special file", text::quoted(path)))
        .hint("Replace it with a copy of what it points to, or delete it.")
}

pub fn open(path: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(path, cap_std::ambient_authority()).map_err(|error| {
        io::Error::new(error.kind(), format!("failed to open the folder `{}`: {error}", path.display()))
    })
}

/// Opens a folder below `root`. No link is followed on the way.
pub fn open_plain_folder(root: &Dir, relative: &Path) -> io::Result<Dir> {
    relative.iter().try_fold(root.try_clone()?, |parent, name| parent.open_dir_nofollow(name))
}

/// Opens a regular file below `root`. No link is followed on the way, and a FIFO cannot block.
pub fn open_plain_file(root: &Dir, relative: &Path) -> io::Result<File> {
    let mut parts = relative.iter();
    let name = parts.next_back().ok_or(io::ErrorKind::IsADirectory)?;
    let mut parent = None;
    for part in parts {
        parent = Some(parent.as_ref().unwrap_or(root).open_dir_nofollow(part)?);
    }
    let mut options = OpenOptions::new();
    options.read(true).follow(FollowSymlinks::No).nonblock(true);
    let file = parent.as_ref().unwrap_or(root).open_with(name, &options)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(file)
}

/// What a written copy of a skill is for.
#[derive(Clone, Copy)]
pub enum Purpose {
    Editing,
    /// Modes are not in the digest, so a run gives every file the same one, and helpers can be executed.
    Running,
}

#[cfg_attr(windows, expect(unused_variables, reason = "files have no modes there"))]
pub fn write(root: &Path, files: &Files, purpose: Purpose) -> io::Result<()> {
    let mut options = fs_err::OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        match purpose {
            Purpose::Editing => 0o600,
            Purpose::Running => 0o700,
        },
    );
    create_private_folder(root)?;
    let mut made = root.to_owned();
    for (path, bytes) in files.iter() {
        let target: PathBuf = root.iter().chain(path.as_str().split('/').map(AsRef::as_ref)).collect();
        if let Some(parent) = target.parent().filter(|parent| *parent != made) {
            create_private_folder(parent)?;
            parent.clone_into(&mut made);
        }
        options.open(&target)?.write_all(bytes)?;
    }
    Ok(())
}

/// Writes a file among the user's own. It appears whole, and never replaces one.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    let path = std::path::absolute(path)?;
    let about = |error: io::Error| match error.kind() {
        io::ErrorKind::AlreadyExists => already_there(&path),
        kind => Error::from(io::Error::from(kind)).about(path.display()),
    };
    let create = |draft: &Path| std::fs::File::create_new(draft);
    let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create).map_err(about)?;
    draft.write_all(bytes).map_err(about)?;
    draft.persist_noclobber(&path).map(drop).map_err(|failure| about(failure.error))
}

pub fn already_there(path: &Path) -> Error {
    Kind::Refused
        .because(format!("{} exists already, and skillgate overwrites nothing", path.display()))
        .hint("Move it away, or choose another name.")
}

/// Deletes a tree, following no link. A script can nest folders deeper than a path can name or a
/// recursion can follow, so what lies deep is first lifted to the top.
pub fn remove(path: &Path) -> io::Result<()> {
    match if_exists(fs_err::symlink_metadata(path))? {
        None => Ok(()),
        Some(metadata) if !metadata.is_dir() => fs_err::remove_file(path),
        Some(_) => {
            let top = open(path)?;
            while empty(&top, &top, 0)? {}
            drop(top);
            fs_err::remove_dir(path)
        }
    }
}

/// Returns whether anything was lifted, which needs another pass.
fn empty(folder: &Dir, top: &Dir, depth: usize) -> io::Result<bool> {
    const MAX_DEPTH: usize = 32;
    let mut lifted = false;
    for entry in folder.entries()?.collect::<io::Result<Vec<_>>>()? {
        let name = entry.file_name();
        // A script can close its own folders.
        #[cfg(unix)]
        if entry.file_type()?.is_dir() && cap_std::fs::MetadataExt::mode(&entry.metadata()?) & 0o700 != 0o700 {
            let open = <cap_std::fs::Permissions as cap_std::fs::PermissionsExt>::from_mode(0o700);
            folder.set_symlink_permissions(&name, open)?;
        }
        if !entry.file_type()?.is_dir() {
            folder.remove_file_or_symlink(name)?;
        } else if depth == MAX_DEPTH {
            folder.rename(name, top, uuid::Uuid::new_v4().to_string())?;
            lifted = true;
        } else {
            lifted |= empty(&folder.open_dir_nofollow(&name)?, top, depth + 1)?;
            folder.remove_dir(name)?;
        }
    }
    Ok(lifted)
}
