//! Who did what, a page at a time, with the search and what is under way.

use std::sync::Arc;

use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::result::plain_name;
use crate::error::{Kind, Result};
use crate::skill::Digest;
use crate::store::activity::{self, UnderWay};
use crate::store::log::{self, Entry, Filter, Page, Position, Via};
use crate::text;
use crate::ui::layout::{self, Tone, notice, visible, when};
use crate::ui::request::{Reply, Request};
use crate::ui::{Console, badges};

const PAGE_SIZE: usize = 100;
const MAX_FILES_IN_A_ROW: usize = 3;
const OUTCOMES: [(&str, &str); 4] = [("", "Any"), ("ok", "Succeeded"), ("failed", "Failed"), ("refused", "Refused")];

/// The search form as it was filled in.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Search {
    words: String,
    skill: String,
    since: String,
    outcome: String,
    /// The hash of a file that was chosen.
    content: String,
}

impl Search {
    fn filter(&self) -> Result<Filter> {
        fn given(value: &str) -> Option<&str> {
            Some(value.trim()).filter(|value| !value.is_empty())
        }
        Ok(Filter {
            skill: given(&self.skill).map(str::parse).transpose()?,
            since: given(&self.since).map(log::parse_since).transpose()?,
            outcome: given(&self.outcome).map(str::parse).transpose()?,
            file_name: None,
            file_content: given(&self.content).map(str::parse).transpose()?,
            search: self.words.clone(),
        })
    }

    fn address(&self) -> String {
        format!("log?{}", serde_html_form::to_string(self).unwrap_or_default())
    }
}

pub fn list(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Place {
        before: Option<Position>,
    }
    let (search, Place { before }): (Search, _) = (request.form()?, request.form()?);
    let found = search.filter().and_then(|filter| log::page(&console.home, &filter, before, PAGE_SIZE));
    let body = html! {
        .head { h1 { "Log" } a.button href="log/verify" { "Verify" } }
        p.lead { "Who did what, newest first." }
        (under_way(&activity::under_way(&console.home)?))
        (search_forms(console, &search)?)
        @if !search.content.is_empty() {
            p { "Runs that took or made the file you chose, under any name. " a href="log" { "Show everything" } }
        }
        @match found {
            Err(error) => (notice(Tone::Bad, &layout::sentence(&error))),
            Ok(Page { entries, .. }) if entries.is_empty() => p.card { "No entry matches." },
            Ok(Page { entries, older }) => {
                table.list.card #entries {
                    thead { tr { @for title in ["When", "Who", "Action", "What", "Version", "Details"] { th { (title) } } } }
                    @for entry in &entries { (row(entry, &search)) }
                }
                .actions {
                    @if before.is_some() { a.button href=(search.address()) { "Newest" } }
                    @if let Some(older) = older { a.button href={ (search.address()) "&before=" (older) } { "Older" } }
                }
            }
        }
    };
    Ok(Reply::page("Log", body))
}

fn under_way(calls: &[UnderWay]) -> Markup {
    html! {
        @if !calls.is_empty() {
            section.card #under-way {
                h3 { "Under way now" }
                @for UnderWay { call, stage } in calls {
                    p {
                        strong { (call.title()) } " is " (stage.words()) ". "
                        span.hint { "Began " (when(call.since)) @if let Some(client) = &call.client { ", from " (visible(&client.to_string())) } }
                    }
                }
            }
        }
    }
}

fn search_forms(console: &Console, search: &Search) -> Result<Markup> {
    Ok(html! {
        .card {
            form.log-search method="get" action="log" role="search" {
                label.field.wide { "Search" input type="search" name="words" value=(search.words) placeholder="A file's name, a run, a person"; }
                label.field { "Skill" input name="skill" value=(search.skill) list="skill-names" placeholder="Any"; }
                datalist #skill-names { @for name in console.home.skill_names()? { option value=(name) {} } }
                label.field { "Since" input name="since" value=(search.since) placeholder="A date, or 2h"; }
                label.field {
                    "Outcome"
                    select name="outcome" { @for (value, words) in OUTCOMES { option value=(value) selected[search.outcome == value] { (words) } } }
                }
                @if !search.content.is_empty() { input type="hidden" name="content" value=(search.content); }
                button.primary { "Search" }
            }
            (layout::form("log/find", &html! {
                .actions {
                    label { "Or choose a file, even a renamed one: " input type="file" name="file" required; }
                    button { "Find its runs" }
                }
            }))
        }
    })
}

fn row(entry: &Entry, search: &Search) -> Markup {
    html! {
        tr {
            td { (when(entry.at)) }
            td {
                (visible(&entry.who()))
                @if let Some(client) = &entry.attribution.client { .hint { (visible(&client.to_string())) } }
            }
            td { (entry.action) }
            td {
                @match &entry.skill {
                    Some(skill) => a href={ "skills/" (skill) } { (visible(&entry.subject())) },
                    None => (visible(&entry.subject())),
                }
            }
            td { @if let Some(digest) = &entry.digest { code { (digest.short()) } } }
            td {
                @if let Some(doubt) = entry.doubt { p.notice.bad { "Do not rely on this entry: " (doubt.words()) "." } }
                @if let Some(run) = &entry.run {
                    a href={ "log/" (run.id) } { "Run " (run.id) } " " (badges::outcome(run.outcome))
                    (files("Took", &run.inputs, search))
                    (files("Made", &run.outputs, search))
                } @else {
                    (files("Released", entry.released.as_slice(), search))
                    @if entry.refusal.is_some() {
                        span.hint { @if matches!(entry.via, Some(Via::Cli | Via::Console)) { "The person was told: " } @else { "The model was told: " } }
                    }
                    (visible(entry.refusal.as_deref().or(entry.note.as_deref()).unwrap_or_default()))
                    @if let Some(confirmation) = &entry.attribution.confirmation { .hint { (confirmation) } }
                }
                @if let Some(answer) = &entry.answer { details { summary { "What the model was told" } pre { (visible(answer)) } } }
                @if let Some(digest) = &entry.answer_sha256 { div { a href={ "log/answers/" (digest) } { "What the model was told" } } }
            }
        }
    }
}

/// The first few, with those that were searched for in front.
fn files(verb: &str, files: &[log::LoggedFile], search: &Search) -> Markup {
    let words = search.words.trim().to_lowercase();
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_cached_key(|file| {
        (file.sha256.as_str() != search.content, !file.name.to_lowercase().contains(&words))
    });
    let names = text::list(files.iter().take(MAX_FILES_IN_A_ROW).map(|file| plain_name(file)));
    html! {
        @if !files.is_empty() {
            .hint { (verb) " " (visible(&names)) @if files.len() > MAX_FILES_IN_A_ROW { " and " (files.len() - MAX_FILES_IN_A_ROW) " more" } }
        }
    }
}

/// The chosen file is only hashed, and is deleted with the request.
pub fn find_file(_: &Arc<Console>, request: &Request) -> Result<Reply> {
    let place = request.files("file").next().ok_or_else(|| Kind::BadInput.because("no file was chosen"))?;
    let (digest, _) = Digest::of_copy(fs_err::File::open(request.path_of(place))?, std::io::sink())?;
    Ok(Reply::Go(Search { content: digest.to_string(), ..Search::default() }.address()))
}

pub fn answer(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    const TITLE: &str = "What the model was told";
    let answer = log::long_answer(&console.home, &request.text("sha256").parse()?)?;
    let gone = "this answer is no longer kept. If it was deleted by hand and not pruned, verifying the log says so.";
    let answer = answer.ok_or_else(|| Kind::BadInput.because(gone))?;
    Ok(Reply::page(TITLE, html! { h1 { (TITLE) } .card { pre { (visible(&answer)) } } }))
}
