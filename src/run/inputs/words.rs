//! Finds the user's files in the words of a command line, of which nobody has said what they mean.
//!
//! Invariant: a word brings only what a `file` or `folder` parameter could name, and tells nothing about other paths.

use std::path::{Path, PathBuf};

use crate::run::drafts;
use crate::run::folders::Folders;
use crate::run::names::is_withheld;

/// Gives `resolve` each part of a word that could be a name, and puts its answers in their places.
///
/// Those parts are the whole word, else what follows `=`, `@` or a short option, else each item of a list with commas.
pub fn with_names_resolved(word: &str, resolve: &mut dyn FnMut(&str) -> Option<String>) -> String {
    let mut resolve = |name: &str| if name.is_empty() || name.starts_with('-') { None } else { resolve(name) };
    if let Some(whole) = resolve(word) {
        return whole;
    }
    let value_starts_at = match (word.find('='), word.as_bytes()) {
        (Some(sign), _) => sign + 1,
        (None, [b'@', ..]) => 1,
        // Without the extension, -la would be taken for the option -l and a file named a.
        (None, [b'-', letter, ..]) if letter.is_ascii_alphabetic() && looks_like_a_file(word) => 2,
        _ => 0,
    };
    let (head, value) = word.split_at(value_starts_at);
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
    /// It is copied anyway, with the folder in which the script starts.
    InCurrentFolder,
    Text,
}

pub fn meaning_of(name: &str, folders: &Folders) -> Meaning {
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
    let has_space = name.contains(char::is_whitespace);
    let is_pattern = !has_space && (name.contains("*.") || name == "*" || name.contains('/') && name.ends_with('*'));
    let leads_out = below.is_none() && !name.starts_with("/dev/") && folders.has_workdir() || name.starts_with("~/");
    let is_hidden = !has_space && below.as_ref().is_some_and(|path| is_withheld(path, &[]));
    if is_pattern || leads_out && !name.contains('\n') || is_hidden {
        return Meaning::OutOfReach;
    }
    if name.contains(',') { Meaning::Text } else { meaning_of_new_path(name, folders) }
}

/// A name with an extension, such as `hours.csv`.
pub fn looks_like_a_file(word: &str) -> bool {
    let starts_one = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic());
    word.split('.').skip(1).any(starts_one) && !word.contains("://") && word.len() <= 200
}

pub fn meaning_of_new_path(name: &str, folders: &Folders) -> Meaning {
    let Some(path) = folders.below_workdir(name) else { return Meaning::Text };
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
            ("-ia.csv", "-i<a.csv>"),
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
