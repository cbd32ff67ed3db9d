//! Finds the user's files in the words of a command line, of which nobody has said what they mean.
//!
//! Invariant: a word brings only what a `file` or `folder` parameter could name, and tells nothing about other paths.

use std::path::{Path, PathBuf};

use crate::run::drafts;
use crate::run::folders::Folders;
use crate::run::names::is_withheld;

/// Gives `resolve` each part of a word that could be a name, and puts its answers in their places.
///
/// Those parts are the whole word, else what follows `=` or `@`, else each item of a list with commas.
pub fn with_names_resolved(word: &str, resolve: &mut dyn FnMut(&str) -> Option<String>) -> String {
    let mut resolve = |name: &str| if name.is_empty() || name.starts_with('-') { None } else { resolve(name) };
    if let Some(whole) = resolve(word) {
        return whole;
    }
    let (head, value) = word.split_at(word.find('=').map_or(usize::from(word.starts_with('@')), |sign| sign + 1));
    if !head.is_empty()
        && let Some(resolved) = resolve(value)
    {
        return format!("{head}{resolved}");
    }
    if !value.contains(',') {
        return word.to_owned();
    }
    let items: Vec<_> = value.split(',').map(|item| resolve(item).unwrap_or_else(|| item.to_owned())).collect();
    format!("{head}{}", items.join(","))
}

pub enum Meaning {
    File,
    Folder,
    /// Something that the script may create in one of the user's folders. Both paths are below the working folder.
    New {
        path: PathBuf,
        existing_folder: PathBuf,
    },
    /// It is written like a path or a pattern, for which no copy is made.
    OutOfReach,
    Text,
}

pub fn meaning_of(name: &str, folders: &Folders, allowed_hidden: &[String]) -> Meaning {
    if name.starts_with(drafts::PREFIX) {
        return Meaning::File;
    }
    if let Ok(found) = folders.locate(name, name) {
        return if found.path().is_dir() { Meaning::Folder } else { Meaning::File };
    }
    if Folders::has_prefix(name) {
        // It can only be a file, so the caller gets the usual reason why it cannot be used.
        return Meaning::File;
    }
    let below = folders.below_workdir(name);
    let is_pattern = name.contains("*.") || name.ends_with("/*");
    let leads_out = below.is_none() && !name.starts_with("/dev/") && folders.has_workdir() || name.starts_with("~/");
    let is_hidden = below.as_ref().is_some_and(|path| is_withheld(path, allowed_hidden));
    if !name.contains(char::is_whitespace) && (is_pattern || leads_out || is_hidden) {
        return Meaning::OutOfReach;
    }
    let Some(path) = below.filter(|_| !name.contains(',')) else { return Meaning::Text };
    let is_folder = |folder: &&Path| {
        let name = Folders::plain_name(&folder.to_string_lossy());
        folders.locate(&name, &name).is_ok_and(|found| found.path().is_dir())
    };
    match path.ancestors().skip(1).find(is_folder).map(Path::to_owned) {
        Some(folder) if !folder.as_os_str().is_empty() || Path::new(name).is_absolute() => {
            Meaning::New { path, existing_folder: folder }
        }
        _ => Meaning::Text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_wherever_a_command_line_puts_one() {
        let known = ["a.csv", "b.csv", "x=1,2.csv"];
        let mut resolve = |name: &str| known.contains(&name).then(|| format!("<{name}>"));
        for (word, expected) in [
            ("a.csv", "<a.csv>"),
            ("--a.csv=a.csv", "--a.csv=<a.csv>"),
            ("@a.csv", "@<a.csv>"),
            ("--from=a.csv,c.csv,b.csv", "--from=<a.csv>,c.csv,<b.csv>"),
            ("x=1,2.csv", "<x=1,2.csv>"),
            ("data.csv", "data.csv"),
            ("", ""),
        ] {
            assert_eq!(with_names_resolved(word, &mut resolve), expected);
        }
    }
}
