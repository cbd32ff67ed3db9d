//! What a skill keeps between its runs, on its settings page.

use std::path::Path;
use std::sync::Arc;

use maud::{Markup, html};
use walkdir::WalkDir;

use super::layout::{self, Tone, visible};
use super::request::{Reply, Request};
use super::{Console, acts};
use crate::catalog::KeptState;
use crate::error::Result;
use crate::store::Snapshot;
use crate::text;

const MAX_LISTED_FILES: usize = 50;

pub fn section(console: &Console, snapshot: &Snapshot) -> Result<Markup> {
    let KeptState { current, set_aside } = console.catalog.state(snapshot.name())?;
    let keeps_state = snapshot.skill().manifest.scripts.iter().any(|script| script.state);
    Ok(html! {
        @if keeps_state || current.is_some() || !set_aside.is_empty() {
            h2 #state { "State" }
            p.hint { "What the scripts keep from one run to the next, such as the last invoice number." }
            .card.narrow {
                @if let Some(folder) = &current {
                    p { "It is in " code { (visible(&folder.to_string_lossy())) } }
                    (files_in(folder))
                    (layout::form(&format!("skills/{}/reset", snapshot.name()), &html! {
                        p.actions {
                            button.small.danger { "Reset the state" }
                            span.hint { "The next run starts with none. This one is set aside, not deleted." }
                        }
                    }))
                } @else { p { "There is none at present." } }
                @for folder in &set_aside { p.hint { "Set aside: " code { (visible(&folder.to_string_lossy())) } } }
            }
        }
    })
}

fn files_in(folder: &Path) -> Markup {
    let mut files =
        WalkDir::new(folder).sort_by_file_name().into_iter().flatten().filter(|one| !one.file_type().is_dir());
    html! {
        ul {
            @for file in files.by_ref().take(MAX_LISTED_FILES) {
                li {
                    code { (visible(&file.path().strip_prefix(folder).unwrap_or(file.path()).to_string_lossy())) }
                    @if let Ok(metadata) = file.metadata() { " " span.hint { (text::size(metadata.len())) } }
                }
            }
            @if files.next().is_some() { li { "and more" } }
        }
    }
}

pub fn reset(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let name = request.skill()?;
    console.home.require_installed(&name)?;
    let aside =
        console.admin.reset_state(&name)?.ok_or_else(|| acts::already(&format!("{name} has no state any more")))?;
    request.tell(Tone::Good, format!("The next run starts with no state. The old one is kept in {}.", aside.display()));
    Ok(Reply::Go(format!("skills/{name}/settings")))
}
