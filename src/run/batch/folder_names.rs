//! Names the folder of each file's outputs after that file.
//!
//! ```text
//! march.csv, april.csv    march, april
//! a.csv, a.xlsx           a-csv, a-xlsx
//! x/a.csv, y/a.csv        x-a, y-a
//! ```
//!
//! Invariant: what is masked in a file's name is masked in its folder's.

use std::collections::HashMap;

use crate::mask::Masked;
use crate::run::names::{self, REPORT_NAME};
use crate::run::patterns::Match;

/// Leaves room for a number within what a disk takes.
const MAX_BYTES: usize = 240;

/// No two are the same, even on a disk that ignores letter case.
pub fn for_each_of(files: &[Match]) -> Vec<Masked> {
    let key = |name: &Masked| names::as_it_looks(&name.text).to_lowercase();
    let shared = shared_folders(files);
    let mut with_that_stem = HashMap::new();
    for file in files {
        *with_that_stem.entry(key(&joined(&file.parts[shared..], false))).or_insert(0) += 1;
    }
    let mut last_numbers = HashMap::from([(REPORT_NAME.to_owned(), 1)]);
    let name_for = |file: &Match| {
        let stem = joined(&file.parts[shared..], false);
        let wanted = if with_that_stem[&key(&stem)] == 1 { stem } else { joined(&file.parts[shared..], true) };
        let mut name = wanted.clone();
        while last_numbers.contains_key(&key(&name)) {
            let number = last_numbers.entry(key(&wanted)).and_modify(|number| *number += 1).or_insert(2);
            name.text = format!("{}-{number}", wanted.text);
        }
        last_numbers.insert(key(&name), 1);
        name
    };
    files.iter().map(name_for).collect()
}

/// How many folders at the start of their names all the files have in common.
fn shared_folders(files: &[Match]) -> usize {
    let is_shared = |depth: &usize| {
        files.iter().all(|file| depth + 1 < file.parts.len() && file.parts[*depth].text == files[0].parts[*depth].text)
    };
    (0..files.first().map_or(0, |first| first.parts.len())).take_while(is_shared).count()
}

/// The parts of a path with hyphens between them.
fn joined(parts: &[Masked], with_extension: bool) -> Masked {
    let mut name = Masked { text: String::new(), hidden: Vec::new() };
    for part in parts {
        if !name.text.is_empty() {
            name.text.push('-');
        }
        for (piece, is_hidden) in part.pieces() {
            let start = name.text.len();
            name.text.push_str(&cleaned(piece));
            name.hidden.extend(is_hidden.then_some(start..name.text.len()));
        }
    }
    // A dot inside a masked stretch is no extension's, and cutting there would tell of it.
    let has_extension = parts.last().is_some_and(|own| own.text.contains('.'));
    let dot = name.text.rfind('.').filter(|dot| has_extension && !name.hidden.iter().any(|range| range.contains(dot)));
    match dot {
        Some(dot) if with_extension => name.text.replace_range(dot..=dot, "-"),
        Some(dot) => name.text.truncate(dot),
        None => {}
    }
    // A masked stretch is never cut, since a clash with a name of the model's would then tell its first letters.
    let room = name.text.floor_char_boundary(MAX_BYTES);
    let room = name.hidden.iter().find(|range| range.contains(&room)).map_or(room, |range| range.start);
    // Windows drops a final dot or space.
    let end = name.text[..room].trim_end_matches(['.', ' ']).len();
    name.text.truncate(end);
    name.hidden.retain(|range| range.start < end);
    if let Some(last) = name.hidden.last_mut() {
        last.end = last.end.min(end);
    }
    if name.text.is_empty() {
        name.text.push('_');
    }
    name
}

fn cleaned(piece: &str) -> String {
    piece.replace(|character| crate::text::could_disguise_a_name(character) || character == '\\', "_")
}
