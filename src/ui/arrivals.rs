//! Skills that were read and are not installed yet: the page that asks which to take, and installing them.
//!
//! Invariant: what is installed is the bytes that the page described, in place of the version that it named.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use maud::{Markup, html};
use parking_lot::Mutex;
use serde::Deserialize;

use super::layout::{self, Tone, marked, notice, visible};
use super::request::{Reply, Request};
use super::{Console, acts, secret};
use crate::admin::{Added, Installed, Proposal, hidden_files_warning, key_warnings};
use crate::adopt::Neighbours;
use crate::approval::Review;
use crate::error::{Error, Kind, Result};
use crate::skill::SkillName;
use crate::text;

/// Older questions are forgotten, since each holds its skills' files.
const MAX_QUESTIONS: usize = 4;
/// How many characters a list of names may take in a message.
const MAX_LISTED: usize = 300;
/// More skills than this are reported in one sentence.
const MAX_REPORTS: usize = 8;

pub struct Arrival {
    pub proposal: Proposal,
    /// The modules around it in its ZIP, commit or upload, which adopting it must not take for public packages.
    pub neighbours: Arc<Neighbours>,
}

/// The arrivals that wait for an answer, each group under the id in its page's address.
#[derive(Default)]
pub struct Questions(Mutex<VecDeque<(String, Arc<[Arrival]>)>>);

impl Questions {
    fn get(&self, request: &Request) -> Result<Arc<[Arrival]>> {
        let found = self.0.lock().iter().find(|(id, _)| id == request.text("question")).map(|(_, all)| all.clone());
        found.ok_or_else(|| {
            Kind::BadInput
                .because("this question was answered already, or has expired")
                .hint("The Skills page shows what is installed. Add the skill again there if you need to.")
        })
    }

    fn forget(&self, request: &Request) {
        self.0.lock().retain(|(id, _)| id != request.text("question"));
    }
}

pub fn ask(console: &Console, arrivals: Vec<Arrival>) -> Reply {
    let (id, mut questions) = (secret(), console.questions.0.lock());
    questions.push_front((id.clone(), arrivals.into()));
    questions.truncate(MAX_QUESTIONS);
    Reply::Go(format!("add/{id}"))
}

pub fn show(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let (arrivals, action) = (console.questions.get(request)?, format!("add/{}", request.text("question")));
    Ok(match &arrivals[..] {
        [only] if only.proposal.replaces_something() => {
            Reply::page(format!("Replace {}?", only.proposal.name()), replace_one(console, &action, &only.proposal))
        }
        several => Reply::page("Choose skills", choose_among(&action, several)),
    })
}

fn replace_one(console: &Console, action: &str, proposal: &Proposal) -> Markup {
    let name = proposal.name();
    let what_follows = if console.admin.approves_on_add() && !proposal.replaces_only_instructions {
        "The policy here approves the new ones at once, with no review."
    } else {
        "You read the new ones next, before you approve them."
    };
    html! {
        h1 { "Replace " (name) "?" }
        p.lead { "Nothing has changed yet. The new version comes from " (visible(&proposal.source.to_string())) "." }
        (consequences(proposal))
        .card { (changes(proposal)) }
        (layout::form(action, &html! {
            p { "The present files are kept as an earlier version. " (what_follows) }
            p.actions {
                button.primary name="chosen" value="0" { "Replace " (name) }
                a.button href={ "skills/" (name) } { "Keep it as it is" }
            }
        }))
        h2 { "Or keep both" }
        (layout::form(action, &html! {
            input type="hidden" name="chosen" value="0";
            .side-by-side.narrow {
                label.field { span { "Another name for the new one" } input name="rename" required; }
                button { "Add under this name" }
            }
        }))
    }
}

fn choose_among(action: &str, arrivals: &[Arrival]) -> Markup {
    html! {
        h1 { "Choose the skills to add" }
        p.lead { "Nothing has been added yet." }
        (layout::form(action, &html! {
            p.actions { button.small type="button" data-tick-new { "Tick all that are new" } }
            ul.cards {
                @for (index, Arrival { proposal, .. }) in arrivals.iter().enumerate() {
                    li {
                        label.title {
                            input type="checkbox" name="chosen" value=(index) data-new[!proposal.has_namesake];
                            strong { (proposal.name()) }
                            @if proposal.replaces_something() { (layout::badge(Tone::Warn, "replaces the installed one")) }
                            @else if proposal.has_namesake { (layout::badge(Tone::Quiet, "installed already")) }
                        }
                        p { (visible(&text::cut(proposal.next.skill().description(), 240))) }
                        p.facts {
                            span { (text::count(proposal.next.files().iter().count(), "file")) }
                            span { "from " (visible(&proposal.source.location)) " " code { (visible(&proposal.candidate.folder)) } }
                        }
                        @if proposal.replaces_something() {
                            (consequences(proposal))
                            details { summary { "What changes" } (changes(proposal)) }
                        }
                    }
                }
            }
            p.actions { button.primary { "Add the ticked skills" } a.button href="." { "Cancel" } }
            (layout::working("Adding the skills."))
        }))
    }
}

/// What a person might not expect of a replacement.
fn consequences(proposal: &Proposal) -> Markup {
    let lost = proposal.lost_files();
    html! {
        @if proposal.installed.is_none() { (notice(Tone::Warn, "The installed copy cannot be read. All of it is replaced.")) }
        @if proposal.replaces_only_instructions { (notice(Tone::Quiet, "Only SKILL.md is replaced. The skill's other files stay.")) }
        @if !lost.is_empty() {
            @let names = text::cut(&text::list(&lost), MAX_LISTED);
            (notice(Tone::Warn, &format!("The skill would lose {}: {names}", text::count(lost.len(), "file"))))
        }
        @if proposal.has_edits() {
            (notice(Tone::Warn, "The installed copy has edits that were made here. Those in the files that change are replaced."))
        }
        @if let Some(warning) = proposal.manifest_warning() { (notice(Tone::Warn, &format!("Note that {warning}."))) }
        @if proposal.keeps_manifest {
            (notice(Tone::Quiet, "The manifest and the packages that were set up here are kept. Check that they fit the changes: a new script gets no tool until you add it to the manifest."))
        }
    }
}

fn changes(proposal: &Proposal) -> Markup {
    let review = Review::between(proposal.installed.clone(), &proposal.next);
    html! {
        dl {
            @for file in review.file_changes() { dt { (file.change) } dd { code { (marked(&file.path)) } } }
            @for change in review.permission_changes() {
                @let [before, after] = [&change.before, &change.after].map(|value| value.as_deref().unwrap_or("none"));
                dt { "Permission" } dd { (marked(&change.subject)) ": " del { (marked(before)) } " becomes " ins { (marked(after)) } }
            }
        }
    }
}

pub fn answer(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        #[serde(default)]
        chosen: BTreeSet<usize>,
    }
    let arrivals = console.questions.get(request)?;
    let chosen: Vec<_> = request.form::<Form>()?.chosen.into_iter().filter_map(|index| arrivals.get(index)).collect();
    let reply = match (&chosen[..], request.text("rename")) {
        ([], _) => return Err(Kind::BadInput.because("no skill is ticked").hint("Tick the ones to add.")),
        (_, "") => install(console, request, &chosen)?,
        ([first, ..], name) => install(console, request, &[&renamed(console, first, name.trim().parse()?)?])?,
    };
    console.questions.forget(request);
    Ok(reply)
}

fn renamed(console: &Console, Arrival { proposal, neighbours }: &Arrival, name: SkillName) -> Result<Arrival> {
    let proposal = console.admin.propose(proposal.candidate.renamed(name), &proposal.source)?;
    if proposal.has_namesake {
        let cause = format!("there is a skill named {} already", proposal.name());
        return Err(Kind::BadInput.because(cause).hint("Choose another name."));
    }
    Ok(Arrival { proposal, neighbours: neighbours.clone() })
}

/// It is an error only if none could be installed.
pub fn install(console: &Arc<Console>, request: &Request, arrivals: &[&Arrival]) -> Result<Reply> {
    let mut names = BTreeSet::new();
    if let Some(twin) = arrivals.iter().map(|arrival| arrival.proposal.name()).find(|name| !names.insert(*name)) {
        return Err(Kind::BadInput.because(format!("two of these skills are named {twin}")).hint("Tick one of them."));
    }
    let (mut added, mut failures) = (Vec::new(), Vec::new());
    for arrival in arrivals {
        match install_one(console, request, arrival) {
            Ok(report) => added.push((arrival.proposal.name(), report)),
            Err(error) => failures.push(error),
        }
    }
    if added.is_empty() {
        return Err(as_one(failures));
    }
    for failure in &failures {
        request.tell(Tone::Bad, layout::sentence(failure));
    }
    let message = if added.len() <= MAX_REPORTS {
        added.iter().map(|(_, report)| report.as_str()).collect::<Vec<_>>().join("\n")
    } else {
        let names = text::cut(&text::list(added.iter().map(|(name, _)| name)), MAX_LISTED);
        format!("{} are installed now: {names}", text::count(added.len(), "skill"))
    };
    request.tell(Tone::Good, message);
    Ok(if let [(only, _)] = &added[..] { Reply::to_skill(only) } else { Reply::Go(String::new()) })
}

/// Returns the sentence that reports it.
fn install_one(
    console: &Arc<Console>,
    request: &Request,
    Arrival { proposal, neighbours }: &Arrival,
) -> Result<String> {
    let Added { snapshot, installed, build } =
        console.admin.accept_shown(proposal).map_err(|error| match error.kind() {
            Kind::Changed => error.hint("Add the new version again, to see what it would replace now."),
            _ => error,
        })?;
    console.neighbours.lock().insert(snapshot.name().clone(), neighbours.clone());
    warn_of(console, request, proposal);
    for warning in
        hidden_files_warning(snapshot.files()).as_deref().into_iter().chain(console.admin.policy_report(&snapshot))
    {
        request.tell(Tone::Warn, format!("{}: {warning}", snapshot.name()));
    }
    acts::run_in_background(console, build);
    let report = installed.report(&snapshot);
    if installed != Installed::New {
        return Ok(report);
    }
    Ok(format!("{report} It has {}.", text::count(snapshot.files().iter().count(), "file")))
}

pub fn warn_of(console: &Console, request: &Request, Proposal { candidate, next, .. }: &Proposal) {
    // The skill's page shows its own warnings.
    let of_source = candidate.warnings.iter().filter(|warning| !next.skill().warnings().contains(warning)).cloned();
    for warning in of_source.chain(key_warnings(next.files())).chain(console.admin.revocation_warning(next)) {
        request.tell(Tone::Warn, format!("{}: {warning}", next.name()));
    }
}

/// The error for a form of which nothing could be taken, with a line for each reason.
pub fn as_one(mut reasons: Vec<Error>) -> Error {
    match reasons.len() {
        0 => Kind::BadInput.because("there is no file in that").hint("Drop a skill's folder or its ZIP file."),
        1 => reasons.remove(0),
        _ => Kind::BadInput.because(reasons.iter().map(layout::sentence).collect::<Vec<_>>().join("\n")),
    }
}
