//! What the server tells clients that it has.
//!
//! Invariant: a listing is only ever shown. It may be a moment old, and no call is admitted by it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rmcp::model::Tool;
use tokio::sync::watch;

use super::{Options, Server, tools};
use crate::catalog::{Catalog, Entry, Stamp};
use crate::environment::State;
use crate::error::Result;
use crate::skill::manifest::Inputs;
use crate::skill::{ScriptId, SkillName};
use crate::text;

/// How long a listing is reused while no file has changed. Some changes, such as a Python being
/// uninstalled, leave no trace in the home.
const SHELF_LIFE: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_millis(400);
/// Claude Code cuts instructions at 2 KB.
const MAX_INSTRUCTIONS: usize = 2000;

#[derive(PartialEq)]
pub struct Listing {
    pub skills: Vec<ListedSkill>,
    /// Why the scripts that an agent was started with cannot run.
    obstacles: Vec<String>,
    is_settled: bool,
}

#[derive(PartialEq)]
pub struct ListedSkill {
    pub name: SkillName,
    pub description: String,
    pub scripts: Vec<ListedScript>,
}

#[derive(PartialEq)]
pub struct ListedScript {
    pub id: ScriptId,
    pub description: String,
    /// The kinds of file that it takes.
    pub takes: Vec<Inputs>,
    /// Its tool, or why it is not offered.
    pub tool: Result<Tool, String>,
}

impl Listing {
    fn read(catalog: &Catalog, options: &Options) -> Result<Self> {
        let mut listing = Self { skills: Vec::new(), obstacles: Vec::new(), is_settled: true };
        for name in catalog.names()?.into_iter().filter(|name| options.has_skill(name)) {
            let entry = catalog.read(name);
            listing.is_settled &= entry.environment != Some(State::Building);
            listing.skills.extend(listed(entry, options));
        }
        for id in options.agent.iter().flat_map(|agent| &agent.scripts) {
            if !listing.offered().any(|(script, _)| script.id == *id) {
                let why = catalog.offer(id).and_then(|approved| options.permit(approved)).err();
                listing.obstacles.extend(why.map(|why| format!("{id} cannot run: {}", why.for_model())));
            }
        }
        Ok(listing)
    }

    pub fn offered(&self) -> impl Iterator<Item = (&ListedScript, &Tool)> {
        self.skills
            .iter()
            .flat_map(|skill| &skill.scripts)
            .filter_map(|script| Some((script, script.tool.as_ref().ok()?)))
    }

    pub fn instructions(&self, options: &Options) -> String {
        let mut parts: Vec<_> = self.obstacles.iter().take(3).map(|obstacle| text::cut(obstacle, 300)).collect();
        let how = if options.compact {
            "Find one with list_skills, get its arguments from read_skill, and call run_skill_script."
        } else {
            "Call read_skill before you first use a skill."
        };
        parts.push(format!(
            "These skills run reviewed scripts on the user's private files, on their computer. {how} Name files by path \
             (list_files shows them) and never ask for their contents. You get a short result and the names of the \
             files made, which work as inputs. Tell the user every warning."
        ));
        let ending = |more: usize| {
            format!(
                "list_skills {}.",
                if more > 0 { format!("searches these and {more} more") } else { "shows their scripts".to_owned() }
            )
        };
        let mut room = MAX_INSTRUCTIONS.saturating_sub(
            parts.iter().map(|part| part.len() + 1).sum::<usize>() + ending(self.skills.len()).len() + 10,
        );
        let share = (room / self.skills.len().max(1)).max(100);
        let mut shown = 0;
        for skill in &self.skills {
            let line = text::cut(&format!("- {}: {}", skill.name, skill.description), share - 4);
            let Some(left) = room.checked_sub(line.len() + 1) else { break };
            (room, shown) = (left, shown + 1);
            parts.push(line);
        }
        parts.push(ending(self.skills.len() - shown));
        let all = parts.join("\n");
        all[..all.floor_char_boundary(MAX_INSTRUCTIONS)].to_owned()
    }
}

fn listed(entry: Entry, options: &Options) -> Option<ListedSkill> {
    let description = match &entry.snapshot {
        _ if entry.record.disabled => return None,
        Some(snapshot) => text::folded(snapshot.skill().description()),
        None => format!("It cannot be read; `skillgate show {}` says why.", entry.name),
    };
    let scripts = entry.scripts.into_iter().filter(|script| options.has_script(&script.id)).map(|script| {
        let offer = script.offer.and_then(|approved| options.permit(approved));
        ListedScript {
            id: script.id,
            description: text::folded(&script.script.description),
            takes: script.script.file_rules(),
            tool: offer.map(|approved| tools::of_script(&approved)).map_err(|why| why.for_model()),
        }
    });
    Some(ListedSkill { name: entry.name, description, scripts: scripts.collect() })
}

struct Kept {
    listing: Arc<Listing>,
    stamp: Stamp,
    at: Instant,
}

/// The latest listing, and a signal for when its tools change.
#[derive(Default)]
pub struct Shelf {
    kept: Mutex<Option<Kept>>,
    changes: watch::Sender<()>,
}

impl Shelf {
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }
}

impl Server {
    pub(super) fn listing(&self) -> Result<Arc<Listing>> {
        self.listing_within(SHELF_LIFE)
    }

    pub(super) fn listing_within(&self, age: Duration) -> Result<Arc<Listing>> {
        let mut kept = self.shelf.kept.lock();
        let stamp = self.catalog.stamp();
        if let Some(kept) =
            kept.as_ref().filter(|kept| kept.stamp == stamp && kept.listing.is_settled && kept.at.elapsed() < age)
        {
            return Ok(kept.listing.clone());
        }
        let listing = Arc::new(Listing::read(&self.catalog, &self.options)?);
        let earlier = kept.replace(Kept { listing: listing.clone(), stamp, at: Instant::now() });
        if earlier.is_some_and(|earlier| {
            !earlier.listing.offered().map(|(_, tool)| tool).eq(listing.offered().map(|(_, tool)| tool))
        }) {
            self.shelf.changes.send_replace(());
        }
        Ok(listing)
    }

    /// Looks at sizes and times rather than asking the system for events, which works on every disk and
    /// needs no watch for each folder. It takes at most a hundredth of the time.
    pub(super) async fn follow_the_home(self: Arc<Self>) {
        let mut pause = LOOK_EVERY;
        loop {
            tokio::time::sleep(pause).await;
            let began = Instant::now();
            if self.shelf.changes.receiver_count() > 0 {
                let _ = self.blocking(|server| server.listing_within(Duration::MAX)).await;
            }
            pause = (began.elapsed() * 100).clamp(LOOK_EVERY, Duration::from_secs(5));
        }
    }
}
