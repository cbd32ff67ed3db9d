//! Editing the text of one file.

use std::sync::Arc;

use maud::{Markup, html};

use super::{OpenFile, line_endings, save_files};
use crate::error::Result;
use crate::skill::{Files, INSTRUCTIONS_FILE, Skill};
use crate::text;
use crate::ui::layout::{self, Tone, badge, notice};
use crate::ui::request::{Reply, Request};
use crate::ui::{Console, markdown};

const MAX_EDITED_BYTES: usize = 1 << 20;

/// A browser would not hand back a NUL or a lone carriage return as it was.
fn editable(file: &OpenFile) -> Option<&str> {
    let is_whole = |text: &&str| text.len() <= MAX_EDITED_BYTES && !text.replace("\r\n", "").contains(['\0', '\r']);
    str::from_utf8(file.bytes().unwrap_or_default()).ok().filter(is_whole)
}

/// The skill's files with the form's text in place.
fn edited(file: &OpenFile, request: &Request) -> Result<Files> {
    let text = line_endings::as_in(editable(file).unwrap_or_default(), request.text("text"));
    file.snapshot.files().with(file.path.as_str(), text.as_bytes())
}

pub(super) fn form(file: &OpenFile) -> Markup {
    let Some(content) = editable(file) else {
        let (path, size) = (&file.path, text::size(file.bytes().unwrap_or_default().len() as u64));
        let why = "Only UTF-8 text of up to 1 MB can be edited here. To replace it, attach a file of the same name.";
        return notice(Tone::Warn, &format!("{path} has {size}. {why}"));
    };
    html! {
        .split {
            (layout::form(&file.action("edit"), &html! {
                (file.hidden_fields())
                // A parser drops one line break at the start of a text area.
                textarea name="text" rows="26" spellcheck="false" aria-label=(text::line(file.path.as_str()))
                    data-check=(file.action("check")) { "\n" (content) }
                p.actions { button.primary { "Save" } span.hint { "Saving a change voids the approval." } }
            }))
            #verdict aria-live="polite" { (verdict(file.snapshot.files())) }
        }
    }
}

fn verdict(files: &Files) -> Markup {
    let skill = Skill::read(files);
    html! {
        p.actions {
            @if skill.problems.is_empty() { (badge(Tone::Good, "valid")) } @else { (badge(Tone::Bad, text::count(skill.problems.len(), "problem"))) }
            @if let Some(head) = &skill.front_matter { span.hint { "The instructions take about " (head.tokens) " tokens." } }
        }
        @for problem in &skill.problems { (notice(Tone::Bad, &problem.to_string())) }
        @for warning in skill.warnings() { (notice(Tone::Quiet, warning)) }
        .card { (markdown::instructions(files.get_in_any_case(INSTRUCTIONS_FILE).unwrap_or_default())) }
    }
}

pub fn check(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    Ok(Reply::Fragment(verdict(&edited(&OpenFile::of(console, request)?, request)?)))
}

pub fn save(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let file = OpenFile::of(console, request)?;
    let is_meant_to_replace = request.text("replace") == replacing(&file);
    if !is_meant_to_replace && file.require_as_shown(request).is_err() {
        return Ok(Reply::Stay(conflict(&file)));
    }
    save_files(console, request, &file, edited(&file, request)?, "Saved.", &file.path)
}

/// The value of the button that saves over this version of the file. It is never empty, as a missing field is.
fn replacing(file: &OpenFile) -> String {
    format!("version {}", file.version())
}

/// The person's own text stays in the editor, above this.
fn conflict(file: &OpenFile) -> Markup {
    let what = if file.bytes().is_some() { "changed" } else { "deleted or renamed" };
    html! {
        (notice(Tone::Bad, &format!("Not saved: {} was {what} elsewhere since you opened it. Your text is still above.", file.path)))
        @if let Some(theirs) = editable(file).filter(|_| file.bytes().is_some()) {
            label.field { "What the file holds now" textarea readonly rows="10" { "\n" (theirs) } }
        }
        p.actions {
            button.danger name="replace" value=(replacing(file)) { "Keep my text instead" }
            span.hint { "First copy into your text whatever you want of the other." }
        }
    }
}
