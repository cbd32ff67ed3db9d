use super::adopt::{self as adoption, Guesses};
use super::terminal::{self, say};
use super::{progress, review};
use crate::admin::{Added, Addition, Admin, Candidate, Found, Import, Installed};
use crate::approval::{Review, SignatureProblem, Signatures, Status};
use crate::catalog::{Catalog, Entry};
use crate::error::{Kind, Result};
use crate::skill::SkillName;
use crate::skill::manifest::{self, Manifest};
use crate::store::{Home, Mode, Snapshot};
use crate::{adopt, text};

#[derive(clap::Args)]
pub struct Args {
    /// A ZIP file, a folder, a git URL, or sample:NAME
    source: String,
    /// The branch, tag or commit of a git repository
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Add only this skill, by name or by its path in the source (repeatable)
    #[arg(long = "skill", value_name = "NAME")]
    skills: Vec<String>,
    /// Install it under this name, beside a namesake
    #[arg(long = "as", value_name = "NAME")]
    rename: Option<SkillName>,
    /// Draft a manifest for scripts that have none, without being asked
    #[arg(long)]
    adopt: bool,
    #[command(flatten)]
    guesses: Guesses,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let import = Import::open(&args.source, args.reference.as_deref())?;
    let Found { skills, warning } = import.find(&args.skills)?;
    if let Some(warning) = &warning {
        terminal::warn(warning);
    }
    if args.rename.is_some() && skills.len() > 1 {
        return Err(Kind::BadInput
            .because(format!("--as names one skill, and the source holds {}", skills.len()))
            .hint("Choose it with --skill NAME."));
    }
    let may_ask = terminal::is_interactive() && (skills.len() == 1 || !args.skills.is_empty());
    let mut added = Vec::new();
    for copies in &skills {
        let outcome = import.read(copies, args.rename.as_ref(), &added).and_then(|candidate| {
            install(home, &import, &candidate, args, may_ask).map(|()| candidate.snapshot.name().clone())
        });
        match outcome {
            Ok(name) => added.push(name),
            Err(error) if skills.len() == 1 => return Err(error),
            Err(error) => terminal::report(&error),
        }
    }
    match skills.len() - added.len() {
        0 => Ok(()),
        refused => Err(Kind::BadInput
            .because(format!("{refused} of {} skills could not be added", skills.len()))
            .hint("The reasons are above; the others are installed.")),
    }
}

fn install(home: &Home, import: &Import, candidate: &Candidate, args: &Args, may_ask: bool) -> Result<()> {
    let (admin, name) = (Admin::new(home), candidate.snapshot.name());
    let before = home.snapshot(name).ok();
    let mut additions = admin.adopted_for(&candidate.snapshot)?;
    let is_kept = !additions.is_empty();
    let question = format!("{name} has scripts but no manifest. Draft one by reading them?");
    let is_adopting = adopt::is_adoptable(candidate.snapshot.files())
        && (args.adopt || !is_kept && may_ask && terminal::confirm(&question)?);
    if is_adopting {
        say(&format!("Reading the scripts of {name}."));
        complete(home, &candidate.snapshot, &args.guesses, &mut additions)?;
    }
    let Added { snapshot, installed, build } = admin.add(candidate, &additions, import.source())?;
    match before.filter(|_| installed != Installed::Unchanged) {
        Some(before) if is_kept => {
            terminal::print(&review::file_changes(&Review::between(Some(before), &snapshot)));
            say(
                "\nThe adopted manifest is kept. Check that it fits the changes above; --adopt locks the packages afresh.",
            );
        }
        Some(before) if before.files().has_manifest() && !snapshot.files().has_manifest() => {
            terminal::warn("this version has no manifest, and the previous one does not apply to it");
        }
        _ => {}
    }
    say(&installed.report(&snapshot));
    for warning in &candidate.warnings {
        terminal::warn(&format!("{name}: {warning}"));
    }
    if let Some(warning) = admin.revocation_warning(&snapshot) {
        terminal::warn(&warning);
    }
    super::settings::warn_of_problems(home, name);
    say_next_step(home, &snapshot, is_adopting)?;
    progress::wait_for(&build).map(drop)
}

/// Drafts a manifest unless one is kept in `additions`, and locks the packages afresh.
fn complete(home: &Home, received: &Snapshot, guesses: &Guesses, additions: &mut Vec<Addition>) -> Result<()> {
    let draft = adopt::draft(home, received.files())?;
    let mut python = draft.python.clone();
    if let Some((_, kept)) = additions.first() {
        let kept = Manifest::parse(kept, received.files(), &mut Vec::new());
        let is_new = |name: &&String| kept.scripts.iter().all(|script| script.name.as_str() != *name);
        for name in draft.scripts.iter().filter(is_new) {
            terminal::warn(&format!(
                "the kept manifest lacks {name}; delete it from the installed folder to get a new draft"
            ));
        }
        python = kept.python.unwrap_or(python);
    } else if let Err(error) = adoption::report(&draft) {
        terminal::warn(&error.to_string());
        return Ok(());
    } else {
        additions.push((manifest::FILE, draft.manifest.clone().into_bytes()));
    }
    let again = "repeat this command with --adopt";
    if let Some(lock_file) = adoption::lock(home, received.files(), &draft, &python, guesses, again)? {
        additions.splice(1.., [lock_file]);
    }
    Ok(())
}

fn say_next_step(home: &Home, snapshot: &Snapshot, was_read: bool) -> Result<()> {
    let name = snapshot.name();
    let entry = Catalog::new(home).entry(name)?;
    let waiting = entry.scripts.iter().filter(|script| script.status != Status::Approved).count();
    if !entry.problems.is_empty() {
        say("  It cannot be approved until these problems are fixed:");
        for problem in &entry.problems {
            say(&format!("  - {problem}"));
        }
    } else if let Some((script, why)) =
        entry.scripts.iter().find_map(|one| Some((&one.id.script, one.signature_problem.as_ref()?)))
    {
        say(&format!("  Approval here takes two people, and {script} {why}. {}.", why.next_step(name)));
    } else if waiting > 0 {
        say(&format!("  To review and approve {}: skillgate approve {name}", text::count(waiting, "script")));
    } else if let Some(why) = unsigned_text(home, &entry, snapshot)? {
        say(&format!("  Approval here takes two people, and its text {why}. {}.", why.next_step(name)));
    } else if entry.is_text_withheld() {
        say(&format!("  Models do not get this version's text until it is approved: skillgate approve {name}"));
    } else if adopt::is_adoptable(snapshot.files()) && !was_read {
        say("  Its scripts have no manifest, so it is instructions only. To draft one, add it again with --adopt.");
    } else if entry.scripts.is_empty() {
        say("  It declares no scripts, so it is instructions only.");
    } else {
        say("  It is approved.");
    }
    Ok(())
}

/// Under two-party approval, what a skill without scripts lacks before its text is served.
fn unsigned_text(home: &Home, entry: &Entry, snapshot: &Snapshot) -> Result<Option<SignatureProblem>> {
    if !entry.scripts.is_empty() || home.policy()?.mode != Mode::TwoParty {
        return Ok(None);
    }
    Ok(Signatures::of(home, snapshot.digest())?.approval_of_text().err())
}
