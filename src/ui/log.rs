//! Who did what, and one run in full.

use std::sync::Arc;

use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{visible, when};
use super::request::{Reply, Request};
use super::{Console, badges};
use crate::error::Result;
use crate::store::log::{self, LoggedFile, RunDetails, RunId};
use crate::text;

const MAX_SHOWN: usize = 500;

pub fn list(console: &Arc<Console>, _: &Request) -> Result<Reply> {
    let entries = log::entries(&console.home, MAX_SHOWN)?;
    let body = html! {
        h1 { "Log" }
        p.lead { "The latest " (MAX_SHOWN) " entries at most, newest first. " code { "skillgate log" } " has them all." }
        table.list.card {
            thead { tr { @for title in ["When", "Who", "Action", "What", "Version", "Details"] { th { (title) } } } }
            @for entry in entries.iter().rev() {
                tr {
                    td { (when(entry.at)) }
                    td { (visible(&entry.who())) }
                    td { (entry.action) }
                    td {
                        @match &entry.skill {
                            Some(skill) => a href={ "skills/" (skill) } { (entry.subject()) },
                            None => (visible(&entry.subject())),
                        }
                    }
                    td { @if let Some(digest) = &entry.digest { code { (digest.short()) } } }
                    td {
                        @if let Some(run) = &entry.run { a href={ "log/" (run.id) } { "Run " (run.id) } " " (badges::outcome(run.outcome)) " " }
                        @if let Some(file) = &entry.released { (file_facts(file)) }
                        (visible(entry.refusal.as_deref().or(entry.note.as_deref()).unwrap_or_default()))
                    }
                }
            }
        }
    };
    Ok(Reply::page("Log", body))
}

pub fn one(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Address {
        run: RunId,
    }
    let details = log::details(&console.home, &request.form::<Address>()?.run)?;
    let subject = details.entry.subject();
    Ok(Reply::page(&subject, html! { h1 { (subject) } (run(&details)) }))
}

fn file_facts(file: &LoggedFile) -> Markup {
    html! { (visible(&file.name)) " " span.hint title={ "SHA-256 " (file.sha256) } { (text::size(file.bytes)) ", " (file.sha256.short()) } }
}

/// A result on several lines. A failure's text stays as it is.
fn laid_out(answer: &str) -> String {
    serde_json::from_str::<serde_json::Value>(answer).map_or_else(|_| answer.to_owned(), |result| format!("{result:#}"))
}

pub fn run(details: &RunDetails) -> Markup {
    let entry = &details.entry;
    html! {
        .split {
            section.card #for-model {
                h3 { "What the model gets" }
                pre { (visible(&laid_out(&details.answer))) }
            }
            section.card #for-you {
                h3 { "What only you see" }
                @if let Some(original) = &details.original {
                    h4 { "Before masking" }
                    pre #original { (visible(&laid_out(original))) }
                    dl { @for (placeholder, value) in &details.masked { dt { code { (placeholder) } } dd { (visible(value)) } } }
                }
                dl {
                    dt { "When" } dd { (when(entry.at)) ", " (details.milliseconds) " ms" }
                    dt { "Exit code" } dd { @match details.exit_code { Some(code) => (code), None => "none" } }
                    dt { "Parameters" } dd { code { (visible(&serde_json::json!(details.parameters).to_string())) } }
                    @for run in entry.run.iter() {
                        @for file in &run.inputs { dt { "Input" } dd { (file_facts(file)) } }
                        @for file in &run.outputs { dt { "Output" } dd { (file_facts(file)) } }
                    }
                    @for file in &details.undelivered { dt { "Not delivered" } dd { (visible(&file.name)) " " span.hint { (file.reason) } } }
                    @for host in &details.hosts { dt { "Host" } dd { (visible(&host.target)) " " (visible(&host.verdict)) } }
                }
                @for (name, text) in &details.drafts { h4 { (visible(name)) } pre { (visible(text)) } }
                @for (title, printed) in [("stdout", &details.stdout), ("stderr", &details.stderr)] {
                    h4 { (title) }
                    @if printed.is_empty() { p.hint { "Nothing in the log." } } @else { pre { (visible(printed)) } }
                }
            }
        }
    }
}
