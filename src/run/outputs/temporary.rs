//! Tells a command-line script's results in its temporary folder from its scratch files.
//!
//! Many public scripts save to a place such as /tmp/report.html. Outside the sandbox the user would find it there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::Sorter;
use super::leftovers::{Leftover, Shape};
use super::losses::Reason;
use crate::run::prepared::PreparedRun;
use crate::run::report::{self, MAX_STDOUT};
use crate::run::run_folder::TEMPORARY;
use crate::text;

/// What the script printed and what it was told. A file that neither of them names was not meant to be found.
pub struct Mentions(Vec<u8>);

impl Mentions {
    pub fn of(run: &PreparedRun, stderr: &[u8]) -> Self {
        // Any other script's temporary folder is not looked at.
        if run.approved.script().command_line.is_none() {
            return Self(Vec::new());
        }
        let (stdout, _) = report::printed(&run.folder.stdout(), MAX_STDOUT).unwrap_or_default();
        let arguments = serde_json::json!(run.arguments.parameters()).to_string();
        Self([&stdout, stderr, arguments.as_bytes()].join(&b'\n'))
    }

    /// Whether they name this place below the script's folder, or the folder in `tmp` that holds it.
    pub fn cover(&self, place: &Path) -> bool {
        let top: PathBuf = place.iter().take(2).collect();
        memmem::find(&self.0, format!("/{}", text::with_slashes(&top.to_string_lossy())).as_bytes()).is_some()
    }
}

impl Sorter<'_> {
    /// `leftovers` has the top of the folder, and all that is mentioned.
    pub(super) fn add_from_temporary(&mut self, leftovers: &[&Leftover], mentions: &Mentions) {
        let (meant, others): (Vec<&Leftover>, Vec<&Leftover>) =
            leftovers.iter().partition(|one| mentions.cover(&one.place));
        // A script also names the scratch files that it works with, so only a type that it declares counts.
        let declared = meant.iter().filter(|one| one.shape == Shape::File && self.script.outputs.allows(&name_of(one)));
        let results: HashSet<_> = declared.map(|one| one.place.clone()).collect();
        self.add_with_their_folders(&meant, |one| results.contains(&one.place), Path::new(TEMPORARY));
        let is_left =
            |one: &&&Leftover| one.shape == Shape::File && !results.contains(&one.place) && !is_scratch_name(one);
        for file in meant.iter().chain(&others).filter(is_left) {
            self.losses.note(&file.place, Reason::Temporary);
        }
    }
}

fn name_of(leftover: &Leftover) -> String {
    leftover.place.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `tempfile`, `mktemp` and most programs mark their scratch files in one of these ways.
fn is_scratch_name(leftover: &Leftover) -> bool {
    let name = name_of(leftover);
    ["tmp", "."].iter().any(|start| name.starts_with(start))
        || [".tmp", ".lock", ".pid"].iter().any(|end| name.ends_with(end))
}
