//! A skill's page: its name, its buttons and its problems, above the review.

use std::sync::Arc;

use maud::html;

use super::layout::{self, Tone, notice, visible};
use super::request::{Reply, Request};
use super::{Console, badges, review, settings};
use crate::approval::{Status, trusted};
use crate::error::Result;
use crate::store::Snapshot;

pub fn show(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let entry = console.catalog.entry(&request.skill()?)?;
    let (name, place) = (&entry.name, format!("skills/{}", entry.name));
    let installed = entry.snapshot.as_ref().map(Snapshot::digest);
    let can_roll_back = trusted::version_to_restore(&console.home, name, &entry.record, installed).is_some();
    let saved = console.catalog.settings(name);
    let has_settings = saved.as_ref().is_ok_and(|saved| !saved.is_empty())
        || entry.scripts.iter().any(|one| settings::savable(&one.script).next().is_some());
    let body = html! {
        .head {
            h1 { (name) " " (badges::skill(&entry)) }
            .actions {
                @if entry.problems.is_empty() && entry.scripts.iter().any(|script| script.status != Status::Approved) {
                    a.button href={ (place) "#decision" } { "Go to the decision" }
                }
                @if has_settings { a.button href={ (place) "/settings" } { "Settings" } }
                a.button href={ (place) "/edit" } { "Edit" }
                a.button href={ (place) "/export" } { "Export" }
                (layout::form(&format!("{place}/active"), &html! {
                    @if entry.record.disabled { button name="active" value="true" { "Enable" } }
                    @else { button name="active" value="false" { "Disable" } }
                }))
                @if can_roll_back { (layout::form(&format!("{place}/rollback"), &html! { button { "Roll back" } })) }
            }
        }
        @for snapshot in entry.snapshot.iter() { p.lead { (visible(snapshot.skill().description())) } }
        @for problem in &entry.problems { (notice(Tone::Bad, problem)) }
        @if let Err(damage) = &saved { (notice(Tone::Bad, &layout::sentence(damage))) }
        @if let Some(snapshot) = &entry.snapshot { (review::show(console, &entry, snapshot, saved.as_deref().unwrap_or_default())) }
    };
    Ok(Reply::page(name.as_str(), body))
}
