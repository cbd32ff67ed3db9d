//! Creating a skill, editing its text files, and attaching more.

use std::sync::Arc;

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::layout::{self, Tone, badge, notice, visible};
use super::request::{Reply, Request};
use super::{Console, acts, markdown};
use crate::admin::scaffold;
use crate::error::{Kind, Result};
use crate::skill::{Files, INSTRUCTIONS_FILE, Skill, SkillName, SkillPath};
use crate::store::Snapshot;
use crate::text;

const MAX_EDITED_BYTES: usize = 1 << 20;

/// The editor's form, or the query that opens it.
#[derive(Deserialize)]
struct Edit {
    /// Empty means SKILL.md.
    #[serde(default)]
    path: String,
    #[serde(default)]
    text: String,
}

pub fn new_form(_: &Arc<Console>, _: &Request) -> Result<Reply> {
    let body = html! {
        h1 { "New skill" }
        p.lead { "It starts with a small script that counts words, for you to replace." }
        (layout::form("new", &html! {
            .card.narrow {
                label.field {
                    "Name" span.hint { "Lower-case letters, digits and hyphens" }
                    input name="name" required pattern="[a-z0-9]+(-[a-z0-9]+)*" maxlength="64" autofocus;
                }
                button.primary { "Create" }
            }
        }))
    };
    Ok(Reply::page("New skill", body))
}

pub fn create(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        name: SkillName,
    }
    let Form { name } = request.form()?;
    console.admin.save(&name, None, scaffold::files(&name)?)?;
    Ok(Reply::Go(format!("skills/{name}/edit")))
}

/// A browser would not hand back a NUL or a lone carriage return as it was.
fn editable(bytes: &[u8]) -> Option<&str> {
    let is_whole = |text: &&str| text.len() <= MAX_EDITED_BYTES && !text.replace("\r\n", "").contains(['\0', '\r']);
    str::from_utf8(bytes).ok().filter(is_whole)
}

/// The file that an edit is about, as the skill spells it.
fn path_in(files: &Files, edit: &Edit) -> Result<SkillPath> {
    let wanted = if edit.path.is_empty() { INSTRUCTIONS_FILE } else { &edit.path };
    let found = files.iter().find(|(path, _)| path.as_str().eq_ignore_ascii_case(wanted));
    found.map_or_else(|| wanted.parse(), |(path, _)| Ok(path.clone()))
}

/// The skill's files with the form's text in place. The file keeps its kind of line ending.
fn edited(files: &Files, edit: &Edit) -> Result<Files> {
    let path = path_in(files, edit)?;
    let has_crlf = files.get(path.as_str()).and_then(editable).is_some_and(|old| old.contains("\r\n"));
    files.with(path.as_str(), edit.text.replace('\n', if has_crlf { "\r\n" } else { "\n" }).as_bytes())
}

pub fn form(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let snapshot = console.home.snapshot(&request.skill()?)?;
    let path = path_in(snapshot.files(), &request.form()?)?;
    let text = editable(snapshot.files().get(path.as_str()).unwrap_or_default()).ok_or_else(|| {
        Kind::BadInput
            .because(format!("{path} is not UTF-8 text of at most 1 MB"))
            .hint("Edit it in the skill's folder.")
    })?;
    Ok(page(&snapshot, &path, text, None))
}

/// `unsaved` is a person's text that lost the race against another change.
fn page(snapshot: &Snapshot, path: &SkillPath, text: &str, unsaved: Option<&str>) -> Reply {
    let place = format!("skills/{}", snapshot.name());
    let body = html! {
        .head { h1 { "Edit " (snapshot.name()) } a.button href=(place) { "Back to the review" } }
        nav.tabs aria-label="Files" {
            @for (other, _) in snapshot.files().iter().filter(|(_, bytes)| editable(bytes).is_some()) {
                @let query = utf8_percent_encode(other.as_str(), NON_ALPHANUMERIC);
                a href={ (place) "/edit?path=" (query) } aria-current=[(other == path).then_some("page")] { (visible(other.as_str())) }
            }
        }
        // A parser drops one line break at the start of a text area.
        @if let Some(unsaved) = unsaved {
            label.field { "Your text, which was not saved" textarea #unsaved readonly rows="10" { "\n" (unsaved) } }
        }
        .split {
            (layout::form(&format!("{place}/edit"), &html! {
                (layout::shown(snapshot.digest()))
                input type="hidden" name="path" value=(path);
                textarea name="text" rows="26" spellcheck="false" aria-label=(text::line(path.as_str())) data-check={ (place) "/check" } { "\n" (text) }
                p.actions { button.primary { "Save" } span.hint { "Saving voids the approval." } }
            }))
            #verdict aria-live="polite" { (verdict(snapshot.files())) }
        }
        h2 { "Attach files" }
        (layout::form(&format!("{place}/attach"), &html! {
            .card.narrow {
                (layout::shown(snapshot.digest()))
                label.field { "Files" span.hint { "One of the same name is replaced; the previous version is kept." } input type="file" name="files" multiple required; }
                label.field {
                    "Folder"
                    select name="folder" { @for folder in ["references", "scripts", "assets"] { option { (folder) } } option value="" { "the skill's own" } }
                }
                button { "Attach" }
            }
        }))
    };
    Reply::page(format!("Edit {}", snapshot.name()), body)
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
    let files =
        console.home.snapshot(&request.skill()?).and_then(|snapshot| edited(snapshot.files(), &request.form()?));
    Ok(Reply::Fragment(
        files.map_or_else(|error| notice(Tone::Bad, &layout::sentence(&error)), |files| verdict(&files)),
    ))
}

pub fn save(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let (name, shown, edit) = (request.skill()?, acts::shown_digest(request)?, request.form()?);
    let now = console.home.snapshot(&name);
    let saved = now.clone().and_then(|now| console.admin.save(&name, Some(&shown), edited(now.files(), &edit)?));
    let (snapshot, unsaved) = match saved {
        Ok(saved) => {
            let message = if *saved.digest() == shown {
                "Nothing has changed."
            } else {
                "Saved. No approval of another version holds for this one."
            };
            console.tell(Tone::Good, message);
            (saved, None)
        }
        Err(error) => {
            console.tell(Tone::Bad, layout::sentence(&error));
            (now.unwrap_or_else(|_| Snapshot::of(name, Files::default())), Some(edit.text.as_str()))
        }
    };
    let path = path_in(snapshot.files(), &edit)?;
    Ok(page(&snapshot, &path, snapshot.files().get(path.as_str()).and_then(editable).unwrap_or_default(), unsaved))
}

pub fn attach(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        #[serde(default)]
        folder: String,
    }
    let Form { folder } = request.form()?;
    let snapshot = console.home.snapshot(&request.skill()?)?;
    acts::require_shown(request, &snapshot)?;
    let mut files = snapshot.files().clone();
    for upload in request.files("files") {
        Files::check_size(1, fs_err::metadata(request.path_of(upload))?.len())?;
        let path = format!("{folder}/{upload}");
        files = files.with(path.trim_start_matches('/'), &fs_err::read(request.path_of(upload))?)?;
    }
    console.admin.save(snapshot.name(), Some(snapshot.digest()), files)?;
    console.tell(
        Tone::Good,
        format!("Attached {}. No approval of another version holds for this one.", text::list(request.files("files"))),
    );
    Ok(Reply::Go(format!("skills/{}/edit", snapshot.name())))
}
