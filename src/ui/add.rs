//! Reads skills from uploads, a git address or a sample, and checks a skill's source for an update.
//!
//! Invariant: each uploaded file or folder is a source by itself, and never sees what was dropped with it.

use std::sync::Arc;

use indexmap::IndexSet;
use maud::{Markup, html};
use serde::Deserialize;

use super::arrivals::{self, Arrival};
use super::layout::{self, Tone};
use super::request::{Reply, Request};
use super::{Console, acts};
use crate::admin::{Found, Import, UpdatePlan, sample_names};
use crate::adopt::Neighbours;
use crate::error::{Error, Kind, Result};
use crate::skill::SkillName;
use crate::text;

/// The skills of one form wait in memory until the person has chosen among them.
const MAX_WAITING_BYTES: u64 = 500 << 20;

pub fn forms(console: &Console) -> Markup {
    let what_follows = if console.admin.approves_on_add() {
        "The policy here approves whatever you add, with no review."
    } else {
        "Nothing in it runs until it is approved."
    };
    html! {
        h2 { "Add a skill" }
        .split.adding {
            (layout::form("add", &html! {
                label.drop {
                    strong { "Drop a ZIP file or a folder here" }
                    span.hint { "Or click to choose a ZIP file. " (what_follows) }
                    input #skill-files type="file" name="zip" accept=".zip,.skill,.md" multiple;
                }
                p.actions {
                    label.button.picker { "Choose a folder" input #skill-folder type="file" name="folder" webkitdirectory; }
                }
                (layout::working("Reading the files."))
            }))
            (layout::form("add", &html! {
                label.field {
                    span { "Git address" }
                    input name="address" required autocomplete="off" placeholder="The address of a repository, or of a folder in it";
                }
                .side-by-side {
                    label.field { span { "Branch, tag or commit " span.hint { "(optional)" } } input name="reference"; }
                    button { "Fetch" }
                }
                (layout::working("Fetching the repository."))
            }))
        }
        (layout::form("add", &html! {
            p.actions {
                span.hint { "Or add a sample:" }
                @for name in sample_names() { button.small name="sample" value=(name) { (name) } }
            }
        }))
    }
}

/// What the sources of one form hold.
#[derive(Default)]
struct Reading {
    arrivals: Vec<Arrival>,
    refusals: Vec<Error>,
    bytes: u64,
    /// Whether one source holds several skills, of which the person may want only some.
    has_choice: bool,
}

pub fn submit(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        sample: Option<SkillName>,
    }
    let mut reading = Reading::default();
    let folders: IndexSet<_> = request.files("folder").filter_map(|place| place.split('/').next()).collect();
    for place in request.files("zip").chain(folders) {
        let inside = request.files("folder").filter(|file| file.split('/').next() == Some(place));
        match open_upload(request, place) {
            Ok(import) => {
                let mut paths = import.packed_paths();
                paths.extend(inside.collect::<Vec<_>>());
                reading.take(console, request, &import, Neighbours::among(paths))?;
            }
            Err(error) => reading.refusals.push(error),
        }
    }
    if let Some(sample) = request.form::<Form>()?.sample {
        reading.take(console, request, &Import::open(&format!("sample:{sample}"), None)?, Neighbours::default())?;
    }
    if !request.text("address").is_empty() {
        let import = open_address(request.text("address").trim(), request.text("reference").trim())?;
        reading.take(console, request, &import, Neighbours::among(import.packed_paths()))?;
    }
    let Reading { arrivals, refusals, has_choice, .. } = reading;
    if arrivals.is_empty() {
        return Err(arrivals::as_one(refusals));
    }
    for refusal in &refusals {
        request.tell(Tone::Bad, layout::sentence(refusal));
    }
    if has_choice || arrivals.iter().any(|arrival| arrival.proposal.replaces_something()) {
        return Ok(arrivals::ask(console, arrivals));
    }
    arrivals::install(console, request, &arrivals.iter().collect::<Vec<_>>())
}

fn open_upload(request: &Request, place: &str) -> Result<Import> {
    // A file that came with a namesake is in a numbered folder.
    let (copy, name) = (request.path_of(place), place.rsplit('/').next().unwrap_or(place));
    Import::uploaded(&copy, name).map_err(|error| {
        let cause = error.cause().replace(&format!("{}: ", copy.display()), "");
        let cause = cause.replace(&*request.path_of("").to_string_lossy(), "");
        error
            .kind()
            .because(format!("{name} was not added: {cause}"))
            .hint("Drop a skill's whole folder, its ZIP file, or a SKILL.md by itself.")
    })
}

fn open_address(address: &str, reference: &str) -> Result<Import> {
    let address = Import::address_of_shorthand(address).unwrap_or_else(|| address.to_owned());
    Import::open(&address, Some(reference).filter(|reference| !reference.is_empty())).map_err(|error| {
        error.hint("Check the address and the branch. You can also download the ZIP file and drop it here.")
    })
}

impl Reading {
    /// A skill that cannot be read is refused by itself. Only too much of them all is an error.
    fn take(&mut self, console: &Console, request: &Request, import: &Import, neighbours: Neighbours) -> Result<()> {
        let Found { skills, warning } = import.find(&[]).unwrap_or_else(|error| {
            self.refusals.push(error);
            Found::default()
        });
        if let Some(warning) = warning {
            request.tell(Tone::Warn, warning);
        }
        self.has_choice |= skills.len() > 1;
        let neighbours = Arc::new(neighbours);
        for copies in skills {
            let candidate = import.read(&copies, None, &[]);
            match candidate.and_then(|candidate| console.admin.propose(candidate, import.source())) {
                Ok(proposal) => {
                    self.bytes += proposal.next.files().size();
                    self.has_choice |= self.arrivals.iter().any(|earlier| earlier.proposal.name() == proposal.name());
                    self.arrivals.push(Arrival { proposal, neighbours: neighbours.clone() });
                }
                Err(error) => self.refusals.push(error),
            }
            if self.bytes > MAX_WAITING_BYTES {
                return Err(Kind::BadInput
                    .because(format!("these skills hold more than {} together", text::size(MAX_WAITING_BYTES)))
                    .hint("Nothing was added. Give the folder of the one that you want."));
            }
        }
        Ok(())
    }
}

/// Fetches the skill's source. A new version is installed only after the person has seen what it changes.
pub fn check_for_update(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let name = request.skill()?;
    console.home.require_installed(&name)?;
    let UpdatePlan::Fetch { source, reference } = console.admin.plan_update(&name)? else {
        return Err(Kind::Refused
            .because(format!("there is no source to check for {name}"))
            .hint("Add the newer version on the Skills page."));
    };
    let with_hint =
        |error: Error| error.hint("Nothing was changed. If it has moved, add it from there on the Skills page.");
    let import = Import::reopen(&source, reference.as_deref()).map_err(with_hint)?;
    let update = console.admin.read_update(&import, &name).map_err(with_hint)?;
    if update.is_new() {
        let neighbours = Neighbours::among(import.packed_paths()).into();
        return Ok(arrivals::ask(console, vec![Arrival { proposal: update.proposal, neighbours }]));
    }
    let added = console.admin.update(&update)?;
    let edits = if update.keeps_edits() { " Your edits stay." } else { "" };
    request.tell(Tone::Good, format!("{name} is up to date.{edits}"));
    arrivals::warn_of(console, request, &update.proposal);
    if let Some(added) = added {
        acts::run_in_background(console, added.build);
    }
    Ok(Reply::to_skill(&name))
}
