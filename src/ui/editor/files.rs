//! Creating, attaching, renaming and deleting a skill's files.

use std::sync::Arc;

use maud::{Markup, html};

use super::{OpenFile, save_files};
use crate::error::{Kind, Result};
use crate::skill::{Files, INSTRUCTIONS_FILE, SkillPath};
use crate::text;
use crate::ui::Console;
use crate::ui::layout::{self, visible};
use crate::ui::request::{Reply, Request};

pub(super) fn forms(file: &OpenFile) -> Markup {
    let is_needed = file.path.as_str().eq_ignore_ascii_case(INSTRUCTIONS_FILE);
    html! {
        h2 { "Files" }
        p.hint { "Each of these voids the approval. The version before it is kept in the home." }
        .split {
            div {
                (layout::form(&file.action("create-file"), &html! {
                    .card {
                        label.field { "New file" span.hint { "Its path in the skill, such as references/notes.md" } input name="to" required; }
                        button { "Create" }
                    }
                }))
                @if file.bytes().is_some() && !is_needed { (rename_and_delete(file)) }
            }
            (layout::form(&file.action("attach"), &html! {
                .card {
                    input type="hidden" name="path" value=(file.path);
                    label.field { "Files from this computer" span.hint { "One of the same name is replaced." } input type="file" name="files" multiple required; }
                    label.field {
                        "Folder"
                        select name="folder" { @for folder in ["references", "scripts", "assets"] { option { (folder) } } option value="" { "the skill's own" } }
                    }
                    button { "Attach" }
                }
            }))
        }
    }
}

fn rename_and_delete(file: &OpenFile) -> Markup {
    let content = html! {
        fieldset.card data-needs-saved-text {
            (file.hidden_fields())
            label.field { "New path" span.hint.while-unsaved { "Save your text first." } input name="to" value=(file.path) required; }
            .actions {
                button { "Rename" }
                button.danger formaction=(file.action("delete-file")) formnovalidate { "Delete " (visible(file.path.as_str())) }
            }
        }
    };
    layout::form(&file.action("rename-file"), &content)
}

/// `files` with one more, at the path that the form names.
fn with_new_file(files: &Files, request: &Request, content: &[u8]) -> Result<(Files, SkillPath)> {
    let path: SkillPath = request.text("to").trim().parse()?;
    if files.get_in_any_case(path.as_str()).is_some() {
        return Err(Kind::BadInput.because(format!("there is a file {path} already")).hint("Choose another name."));
    }
    Ok((files.with(path.as_str(), content)?, path))
}

pub fn create(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let file = OpenFile::of(console, request)?;
    let (files, path) = with_new_file(file.snapshot.files(), request, b"")?;
    save_files(console, request, &file, files, &format!("Created {path}."), &path)
}

pub fn rename(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let file = OpenFile::of(console, request)?;
    file.require_as_shown(request)?;
    let others = file.snapshot.files().without(file.path.as_str())?;
    let (files, path) = with_new_file(&others, request, file.bytes().unwrap_or_default())?;
    save_files(console, request, &file, files, &format!("Renamed {} to {path}.", file.path), &path)
}

pub fn delete(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let file = OpenFile::of(console, request)?;
    file.require_as_shown(request)?;
    let others = file.snapshot.files().without(file.path.as_str())?;
    save_files(console, request, &file, others, &format!("Deleted {}.", file.path), &INSTRUCTIONS_FILE.parse()?)
}

pub fn attach(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let file = OpenFile::of(console, request)?;
    let (mut files, mut names) = (file.snapshot.files().clone(), Vec::new());
    for upload in request.files("files") {
        Files::check_size(1, fs_err::metadata(request.path_of(upload))?.len())?;
        let path = format!("{}/{upload}", request.text("folder"));
        let path = path.trim_start_matches('/');
        let replaced = if files.get_in_any_case(path).is_some() { " in place of the one before" } else { "" };
        names.push(format!("{path}{replaced}"));
        files = files.with(path, &fs_err::read(request.path_of(upload))?)?;
    }
    save_files(console, request, &file, files, &format!("Attached {}.", text::list(names)), &file.path)
}
