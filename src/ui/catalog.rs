//! The first page: the skills, and adding one.

use std::sync::Arc;

use maud::{Markup, html};
use serde::Deserialize;

use super::badges::{self, SkillStanding};
use super::layout::{self, Tone, visible};
use super::request::{Reply, Request};
use super::{Console, acts};
use crate::admin::{Added, Found, Import, Installed, sample_names};
use crate::approval::Status;
use crate::catalog::Entry;
use crate::error::{Error, Result};
use crate::skill::SkillName;
use crate::text;

pub fn show(console: &Arc<Console>, _: &Request) -> Result<Reply> {
    let (mut waiting, mut settled) = (Vec::new(), Vec::new());
    for entry in console.catalog.entries()? {
        let rows = if SkillStanding::of(&entry).needs_a_person() { &mut waiting } else { &mut settled };
        rows.push(row(&entry));
    }
    let body = html! {
        h1 { "Skills" }
        p.lead { "A script runs only in the exact version that a person approved." }
        @for (title, rows) in [("Waiting for you", waiting), ("Installed", settled)] {
            @if !rows.is_empty() {
                h2 { (title) " " span.count { (rows.len()) } }
                ul.cards { @for row in rows { (row) } }
            }
        }
        h2 { "Add a skill" }
        (layout::form("add", &html! {
            label.drop {
                strong { "Drop a ZIP file here, or choose one" }
                span.hint { "Nothing in it runs until it is approved." }
                input type="file" name="zip" accept=".zip,.skill" multiple data-submit;
            }
            p.actions {
                span.hint { "Or add a sample:" }
                @for name in sample_names() { button name="sample" value=(name) { (name) } }
            }
        }))
    };
    Ok(Reply::page("Skills", body))
}

fn row(entry: &Entry) -> Markup {
    let approved = entry.scripts.iter().filter(|script| script.status == Status::Approved).count();
    let hosts: std::collections::BTreeSet<_> =
        entry.scripts.iter().flat_map(|one| one.script.network.hosts()).collect();
    html! {
        li {
            .title { a href={ "skills/" (entry.name) } { (entry.name) } (badges::skill(entry)) }
            @if let Some(snapshot) = &entry.snapshot {
                p { (visible(&text::cut(snapshot.skill().description(), 240))) }
                p.facts {
                    code { (snapshot.digest().short()) }
                    @if !entry.scripts.is_empty() {
                        span { (approved) " of " (text::count(entry.scripts.len(), "script")) " approved" }
                        span { (text::count(snapshot.skill().lock_file.packages().count(), "package")) }
                        @if hosts.is_empty() { span { "no network" } } @else { span.online { "reaches " (text::list(hosts)) } }
                    }
                    @if approved > 0 && entry.environment.as_ref().is_some_and(|state| !state.is_ready()) {
                        span { "environment " (badges::environment(entry)) }
                    }
                }
            }
        }
    }
}

pub fn add(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        #[serde(default)]
        sample: Vec<SkillName>,
    }
    let Form { sample: samples } = request.form()?;
    let open = |upload: &str| {
        let hide_folder =
            |error: Error| error.kind().because(error.to_string().replace(&*request.path_of("").to_string_lossy(), ""));
        Import::open(&request.path_of(upload).to_string_lossy(), None)
            .map(|import| import.named(upload))
            .map_err(hide_folder)
    };
    let samples = samples.iter().map(|sample| Import::open(&format!("sample:{sample}"), None));
    let (mut added, complain) = (Vec::new(), |error: Error| console.tell(Tone::Bad, layout::sentence(&error)));
    for import in request.files("zip").map(open).chain(samples).filter_map(|import| import.map_err(complain).ok()) {
        let Found { skills, warning } = import.find(&[]).map_err(complain).unwrap_or_default();
        if let Some(warning) = warning {
            console.tell(Tone::Warn, warning);
        }
        for copies in skills {
            let name = install(console, &import, &copies, &added).map_err(complain);
            added.extend(name);
        }
    }
    Ok(if let [only] = &added[..] { Reply::to_skill(only) } else { Reply::Go(String::new()) })
}

fn install(console: &Arc<Console>, import: &Import, copies: &[String], earlier: &[SkillName]) -> Result<SkillName> {
    let candidate = import.read(copies, None, earlier)?;
    let additions = console.admin.adopted_for(&candidate.snapshot)?;
    let Added { snapshot, installed, build } = console.admin.add(&candidate, &additions, import.source())?;
    let name = snapshot.name();
    let tone = if matches!(installed, Installed::Replaced { had_edits: true, .. }) { Tone::Warn } else { Tone::Good };
    console.tell(tone, installed.report(&snapshot));
    // The page shows the skill's own warnings.
    for warning in candidate.warnings.iter().filter(|warning| !snapshot.skill().warnings().contains(warning)) {
        console.tell(Tone::Warn, warning);
    }
    if let Some(warning) = console.admin.revocation_warning(&snapshot) {
        console.tell(Tone::Warn, warning);
    }
    acts::run_in_background(console, build);
    Ok(name.clone())
}
