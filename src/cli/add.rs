use super::terminal::{self, say};
use crate::admin::{Admin, Candidate, Import, Installed};
use crate::approval::Status;
use crate::catalog::Catalog;
use crate::error::{Kind, Result};
use crate::skill::SkillName;
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// A ZIP file, a folder, or sample:NAME
    pub source: String,
    /// Install it under this name, beside a namesake
    #[arg(long = "as", value_name = "NAME")]
    pub rename: Option<SkillName>,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let mut import = Import::open(&args.source)?;
    let folders = import.skill_folders()?;
    if args.rename.is_some() && folders.len() > 1 {
        return Err(Kind::BadInput
            .because(format!("--as names one skill, and the source holds {}", folders.len()))
            .hint("Add that skill's folder alone."));
    }
    let mut added = Vec::new();
    for folder in &folders {
        let outcome = import.read(folder, args.rename.as_ref()).and_then(|candidate| {
            let name = candidate.snapshot.name().clone();
            if added.contains(&name) {
                return Err(Kind::BadInput
                    .because(format!(
                        "{} was not added: another skill in the source is also named {name}",
                        text::quoted(folder)
                    ))
                    .hint("Add its folder alone, with --as NAME."));
            }
            install(home, &import, &candidate).map(|()| name)
        });
        match outcome {
            Ok(name) => added.push(name),
            Err(error) if folders.len() == 1 => return Err(error),
            Err(error) => terminal::report(&error),
        }
    }
    match folders.len() - added.len() {
        0 => Ok(()),
        refused => Err(Kind::BadInput
            .because(format!("{refused} of {} skills could not be added", folders.len()))
            .hint("The reasons are above; the others are installed.")),
    }
}

fn install(home: &Home, import: &Import, Candidate { snapshot, warnings }: &Candidate) -> Result<()> {
    let (name, digest) = (snapshot.name(), snapshot.digest().short());
    match Admin::new(home).add(snapshot, import.source())? {
        Installed::New => say(&format!("Added {name} {digest}.")),
        Installed::Unchanged => say(&format!("{name} {digest} is installed already.")),
        Installed::Replaced { kept_at, had_edits } => {
            let edits = if had_edits { ", which had edits that this version lacks," } else { "" };
            say(&format!("Updated {name} to {digest}. The previous files{edits} are kept in {}.", kept_at.display()));
        }
    }
    for warning in warnings {
        terminal::warn(&format!("{name}: {warning}"));
    }
    let entry = Catalog::new(home).entry(name)?;
    let waiting = entry.scripts.iter().filter(|script| script.status != Status::Approved).count();
    if !entry.problems.is_empty() {
        say("  It cannot be approved until these problems are fixed:");
        entry.problems.iter().for_each(|problem| say(&format!("  - {problem}")));
    } else if waiting > 0 {
        say(&format!("  To review and approve {}: skillgate approve {name}", text::count(waiting, "script")));
    } else if entry.scripts.is_empty() {
        say("  It declares no scripts, so it is instructions only.");
    }
    Ok(())
}
