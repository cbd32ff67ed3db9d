//! The first page: adding a skill, and the list of skills with its search.

use std::collections::BTreeSet;
use std::sync::Arc;

use maud::{Markup, html};

use super::badges::{self, SkillStanding};
use super::layout::visible;
use super::request::{Reply, Request};
use super::{Console, add, environment};
use crate::approval::Status;
use crate::catalog::Entry;
use crate::error::Result;
use crate::text;

pub fn show(console: &Arc<Console>, _: &Request) -> Result<Reply> {
    let (mut waiting, mut settled, mut standings) = (Vec::new(), Vec::new(), BTreeSet::new());
    for entry in console.catalog.entries()? {
        let standing = SkillStanding::of(&entry);
        let rows = if standing.needs_a_person() { &mut waiting } else { &mut settled };
        rows.push(row(&entry, standing));
        standings.insert(standing);
    }
    let body = html! {
        h1 { "Skills" }
        p.lead {
            "A script runs only in the exact version that "
            @if console.admin.approves_on_add() { "was added or approved." } @else { "a person approved." }
        }
        (add::forms(console))
        @if !standings.is_empty() { (search(&standings)) }
        @for (title, rows) in [("Waiting for you", waiting), ("Installed", settled)] {
            @if !rows.is_empty() {
                section data-skills {
                    h2 { (title) " " span.count { (rows.len()) } }
                    ul.cards { @for row in rows { (row) } }
                }
            }
        }
        p.hint #no-match hidden { "No skill matches." }
    };
    Ok(Reply::page("Skills", body))
}

/// The page's script hides the rows that do not match.
fn search(standings: &BTreeSet<SkillStanding>) -> Markup {
    html! {
        search.side-by-side.skill-search {
            label.field { span { "Search" } input #skill-search type="search" placeholder="A name, a script, a host or any word"; }
            label.field {
                span { "Show" }
                select #standing {
                    option value="" { "all skills" }
                    @for standing in standings { option { (standing.words()) } }
                }
            }
        }
    }
}

fn row(entry: &Entry, standing: SkillStanding) -> Markup {
    let approved = entry.scripts.iter().filter(|script| script.status == Status::Approved).count();
    let hosts: BTreeSet<_> = entry.scripts.iter().flat_map(|one| one.script.network.hosts()).collect();
    let description = entry.snapshot.as_ref().map_or("", |snapshot| snapshot.skill().description());
    let scripts = text::list(entry.scripts.iter().map(|one| &one.id.script));
    let searched = text::line(&format!("{} {scripts} {} {description}", entry.name, text::list(&hosts)));
    html! {
        li data-words=(searched) data-standing=(standing.words()) {
            .title { a href={ "skills/" (entry.name) } { (entry.name) } (badges::skill(entry)) }
            @if let Some(snapshot) = &entry.snapshot {
                p { (visible(&text::cut(description, 240))) }
                p.facts {
                    code { (snapshot.digest().short()) }
                    @if !entry.scripts.is_empty() {
                        span { (approved) " of " (text::count(entry.scripts.len(), "script")) " approved" }
                        span { (text::count(snapshot.skill().lock_file.packages().count(), "package")) }
                        @if hosts.is_empty() { span { "no network" } } @else { span.online { "reaches " (text::list(hosts)) } }
                    }
                    @if approved > 0 && entry.environment.as_ref().is_some_and(|state| !state.is_ready()) {
                        span { (environment::in_brief(entry)) }
                    }
                }
            }
        }
    }
}
