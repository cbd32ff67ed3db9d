//! The state of a skill's environment, which the page follows while it is built.

use std::sync::Arc;

use maud::{Markup, html};

use super::layout::{self, visible};
use super::request::{Reply, Request};
use super::{Console, badges};
use crate::approval::Status;
use crate::catalog::Entry;
use crate::environment::State;
use crate::error::Result;

pub fn show(entry: &Entry) -> Markup {
    let is_building = entry.environment == Some(State::Building);
    let is_approved = entry.scripts.iter().any(|script| script.status == Status::Approved);
    html! {
        .actions data-poll=[is_building.then(|| format!("skills/{}/environment", entry.name))] {
            (badges::environment(entry))
            @match &entry.environment {
                Some(State::Ready(built)) => span { (built.title()) },
                Some(State::Failed(reason)) => span { (visible(reason)) },
                Some(State::Missing) if !is_approved => span.hint { "It is built when you approve." },
                _ => {},
            }
            @if is_approved && !is_building {
                (layout::form(&format!("skills/{}/rebuild", entry.name), &html! { button.small { "Rebuild" } }))
            }
        }
    }
}

pub fn state(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    Ok(Reply::Fragment(show(&console.catalog.entry(&request.skill()?)?)))
}
