//! Reads a path from a flag. A client starts the server with no shell, so nothing has expanded it.

use std::path::{Path, PathBuf};

use crate::error::{Kind, Result};
use crate::run::ReadOnlyFolder;

/// Expands `~`, and refuses a variable, which would otherwise become a folder of that very name.
pub fn expanded(written: &str) -> Result<PathBuf> {
    if let Some(variable) = written.split(['/', '\\']).find_map(|part| variable_in(part, Path::new(written))) {
        return Err(Kind::BadInput
            .because(format!("{variable} is a variable that nothing has expanded"))
            .hint("Write the folder's full path in its place."));
    }
    let Ok(below) = Path::new(written).strip_prefix("~") else { return Ok(written.into()) };
    let user = directories::BaseDirs::new()
        .ok_or_else(|| Kind::BadInput.because("this user has no home folder for ~").hint("Write the full path."))?;
    Ok(user.home_dir().join(below))
}

pub fn area(written: &str) -> Result<ReadOnlyFolder> {
    let area: ReadOnlyFolder = written.parse()?;
    Ok(ReadOnlyFolder { folder: expanded(&area.folder.to_string_lossy())?, ..area })
}

/// `$NAME`, `%NAME%` and `~NAME` are real names on some disks, so they count only where the path does not exist.
fn variable_in<'a>(part: &'a str, whole: &Path) -> Option<&'a str> {
    if let Some(start) = part.find("${") {
        return part[start..].split_inclusive('}').next();
    }
    let is_name = |name: &str| name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    let looks_like_one = part.strip_prefix('$').is_some_and(is_name)
        || part.strip_prefix('%').is_some_and(|rest| is_name(rest) && rest.ends_with('%'))
        || part.strip_prefix('~').is_some_and(is_name) && whole.starts_with(part);
    let exists = || whole.ancestors().any(|folder| folder.ends_with(part) && folder.exists());
    (looks_like_one && !exists()).then_some(part)
}
