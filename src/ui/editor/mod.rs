//! The editor's page: one file of a skill, and the forms that change its files.
//!
//! Invariant: an act on a file names the bytes that the page showed of that file. Changes to other files do not matter.

pub mod files;
mod line_endings;
pub mod text;

use std::sync::Arc;

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Console;
use super::layout::{Tone, notice, visible};
use super::request::{Reply, Request};
use crate::approval::Status;
use crate::catalog::Entry;
use crate::error::{Kind, Result};
use crate::skill::{Digest, Files, INSTRUCTIONS_FILE, SkillName, SkillPath};
use crate::store::Snapshot;

/// The file that a request is about, in the skill as it is now. It need not exist.
struct OpenFile {
    snapshot: Snapshot,
    path: SkillPath,
}

impl OpenFile {
    fn of(console: &Console, request: &Request) -> Result<Self> {
        let snapshot = console.home.snapshot(&request.skill()?)?;
        let wanted = Some(request.text("path")).filter(|path| !path.is_empty()).unwrap_or(INSTRUCTIONS_FILE);
        let found = snapshot.files().iter().find(|(path, _)| path.as_str().eq_ignore_ascii_case(wanted));
        let path = found.map_or_else(|| wanted.parse(), |(path, _)| Ok(path.clone()))?;
        Ok(Self { snapshot, path })
    }

    fn bytes(&self) -> Option<&[u8]> {
        self.snapshot.files().get(self.path.as_str())
    }

    /// Empty for a file that does not exist.
    fn version(&self) -> String {
        self.bytes().map(|bytes| Digest::of(bytes).to_string()).unwrap_or_default()
    }

    /// Ties a form to this file as the page shows it.
    fn hidden_fields(&self) -> Markup {
        html! {
            input type="hidden" name="path" value=(self.path);
            input type="hidden" name="version" value=(self.version());
        }
    }

    fn require_as_shown(&self, request: &Request) -> Result<()> {
        if request.text("version") == self.version() {
            return Ok(());
        }
        Err(Kind::Changed.because(format!("{} has changed since it was shown to you, so nothing was done", self.path)))
    }

    fn action(&self, act: &str) -> String {
        format!("skills/{}/{act}", self.snapshot.name())
    }
}

fn address(skill: &SkillName, path: &SkillPath) -> String {
    format!("skills/{skill}/edit?path={}", utf8_percent_encode(path.as_str(), NON_ALPHANUMERIC))
}

/// Saves the skill with these files, says what was `done`, and goes on to the file `open`.
fn save_files(
    console: &Console,
    request: &Request,
    file: &OpenFile,
    files: Files,
    done: &str,
    open: &SkillPath,
) -> Result<Reply> {
    let (name, before) = (file.snapshot.name(), file.snapshot.digest());
    if console.admin.save(name, Some(before), files)?.digest() == before {
        request.tell(Tone::Good, "Nothing has changed.");
    } else {
        let is_waiting = |entry: Entry| entry.scripts.iter().any(|script| script.status != Status::Approved);
        let next = if console.catalog.entry(name).is_ok_and(is_waiting) {
            " This version runs only once it is approved."
        } else {
            ""
        };
        request.tell(Tone::Good, format!("{done}{next}"));
    }
    Ok(Reply::Go(address(name, open)))
}

pub fn show(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let file = OpenFile::of(console, request)?;
    let name = file.snapshot.name();
    let body = html! {
        .head { h1 { "Edit " (name) } a.button href={ "skills/" (name) } { "Back to the review" } }
        nav.tabs aria-label="Files" {
            @for (path, _) in file.snapshot.files().iter() {
                a href=(address(name, path)) aria-current=[(*path == file.path).then_some("page")] { (visible(path.as_str())) }
            }
        }
        @if file.bytes().is_none() { (notice(Tone::Quiet, &format!("The skill has no {}. Saving creates it.", file.path))) }
        (text::form(&file))
        (files::forms(&file))
    };
    Ok(Reply::page(format!("Edit {name}"), body))
}
