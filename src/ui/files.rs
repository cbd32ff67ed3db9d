//! The files of a review: their index, their contents, and the page that shows one on request.

use std::sync::Arc;

use maud::{Markup, html};
use serde::Deserialize;

use super::code::Painter;
use super::layout::marked;
use super::request::{Reply, Request};
use super::{Console, acts, hints, markdown};
use crate::approval::{Change, FileChange, IndexedFile, Review};
use crate::error::{Kind, Result};
use crate::store::Snapshot;
use crate::text;

/// Longer instructions are shown as they are written, which takes far fewer elements.
const MAX_RENDERED_BYTES: usize = 200 << 10;

type Listed = (IndexedFile, Option<FileChange>);

/// The index, the hints and then the contents. `here` is the address of the page, for the links within it.
pub fn show(console: &Console, review: &Review, here: &str) -> Markup {
    let (snapshot, all) = (review.snapshot(), review.contents());
    let (unchanged, changed): (Vec<_>, Vec<_>) = all.iter().enumerate().partition(|(_, (file, _))| file.is_unchanged());
    let mut painter = Painter::for_page(snapshot, all.iter().filter_map(|(_, shown)| shown.as_ref()));
    html! {
        h2 { (if review.is_update() { "Changes in files " } else { "Files " }) span.count { (if changed.is_empty() { all.len() } else { changed.len() }) } }
        @if !changed.is_empty() { .card { (index(review, &changed, here)) } }
        @if !unchanged.is_empty() {
            details.card.folded open[changed.is_empty()] {
                summary { (text::count(unchanged.len(), "file")) " as approved" }
                (index(review, &unchanged, here))
            }
            p { a href=(address(snapshot)) { "Show the whole review, with what is unchanged" } }
        }
        @if !changed.is_empty() {
            (hints::section(console, review))
            h2 { "Code, then instructions and data" }
        }
        @for (number, (file, shown)) in changed {
            @if let Some(shown) = shown {
                details.file.deferred[painter.is_long] #{ "file-" (number) } open {
                    summary { code { (marked(&file.path)) } span.hint { (file.kind) ", " (file.size) @if review.is_update() { ", " (file.state()) } } }
                    (contents(review, file, shown, &mut painter))
                }
            }
        }
    }
}

fn address(snapshot: &Snapshot) -> String {
    format!("skills/{}/file?digest={}", snapshot.name(), snapshot.digest())
}

fn address_of(snapshot: &Snapshot, file: &IndexedFile) -> String {
    let path: String = url::form_urlencoded::byte_serialize(file.file.as_str().as_bytes()).collect();
    format!("{}&path={path}", address(snapshot))
}

fn index(review: &Review, files: &[(usize, &Listed)], here: &str) -> Markup {
    /// The browser lays out only the groups of rows that are in sight.
    const ROWS: usize = 100;
    let snapshot = review.snapshot();
    html! {
        @for group in files.chunks(ROWS) {
            ul.index.deferred[files.len() > ROWS] {
                @for (number, (file, shown)) in group {
                    li {
                        @if shown.is_some() { a href={ (here) "#file-" (number) } { (marked(&file.path)) } }
                        @else if file.change == Some(Change::Removed) { span { (marked(&file.path)) } }
                        @else { a href=(address_of(snapshot, file)) { (marked(&file.path)) } }
                        span.hint {
                            (file.kind) ", " (file.size)
                            @if review.is_update() { ", " (file.state()) }
                            @if shown.is_none() && file.is_to_be_read() { ", " strong { "not shown below" } }
                        }
                    }
                }
            }
        }
    }
}

fn contents(review: &Review, file: &IndexedFile, shown: &FileChange, painter: &mut Painter) -> Markup {
    let bytes = review.snapshot().files().get(file.file.as_str()).unwrap_or_default();
    if file.is_main_instructions() && !review.is_update() && bytes.len() <= MAX_RENDERED_BYTES {
        return html! {
            .binary {
                p.hint { "Instructions for the model. " a href=(address_of(review.snapshot(), file)) { "Show them as written" } }
                (markdown::instructions(bytes))
            }
        };
    }
    painter.show(shown, review.is_update())
}

/// One file in full, or without a path the whole version, as for a first review.
pub fn on_request(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Query {
        path: Option<String>,
    }
    let snapshot = console.home.snapshot(&request.skill()?)?;
    acts::require_shown(request, &snapshot)?;
    let body = if let Some(path) = request.form::<Query>()?.path {
        let missing = || Kind::BadInput.because(format!("this version has no file {}", text::quoted(&path)));
        let file = FileChange::whole(snapshot.files(), &path).ok_or_else(missing)?;
        let mut painter = Painter::for_page(&snapshot, [&file]);
        html! { h1 { (marked(&file.path)) } .file { (painter.show(&file, false)) } }
    } else {
        html! {
            h1 { (snapshot.name()) ", version " (snapshot.digest().short()) }
            (show(console, &Review::between(None, &snapshot), &address(&snapshot)))
        }
    };
    let back = html! { p { a href={ "skills/" (snapshot.name()) } { "Back to " (snapshot.name()) } } };
    Ok(Reply::page(snapshot.name().as_str(), html! { (back) (body) }))
}
