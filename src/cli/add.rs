use super::adopt::{self as adoption, Guesses};
use super::terminal::{self, say};
use super::{progress, review};
use crate::admin::{Added, Admin, Candidate, Found, Import, Proposal, hidden_files_warning, key_warnings};
use crate::adopt::Neighbours;
use crate::approval::{Review, SignatureProblem, Signatures, Status};
use crate::catalog::{Catalog, Entry};
use crate::error::{Kind, Result};
use crate::skill::manifest::{self, Manifest};
use crate::skill::{SkillName, lock_file};
use crate::store::{Home, Mode, Snapshot};
use crate::{adopt, text};

#[derive(clap::Args)]
pub struct Args {
    /// A ZIP file, a folder, a SKILL.md by itself, a git URL, OWNER/REPO on GitHub, or sample:NAME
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
    let import = open(&args.source, args.reference.as_deref())?;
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
            let name = candidate.snapshot.name().clone();
            install(home, &import, candidate, args, may_ask).map(|()| name)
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

fn open(source: &str, reference: Option<&str>) -> Result<Import> {
    let Some(address) = Import::address_of_shorthand(source) else { return Import::open(source, reference) };
    terminal::note(&format!("There is no file or folder {source} here, so this fetches {address}"));
    Import::open(&address, reference).map_err(|error| error.and_then_say("If you meant a folder, check its path."))
}

fn install(home: &Home, import: &Import, candidate: Candidate, args: &Args, may_ask: bool) -> Result<()> {
    let admin = Admin::new(home);
    let mut proposal = admin.propose(candidate, import.source())?;
    let (name, received) = (proposal.name(), &proposal.candidate.snapshot);
    let question = format!("{name} has scripts but no manifest. Draft one by reading them?");
    let is_adopting = adopt::is_adoptable(received.files())
        && (args.adopt || !proposal.keeps_manifest && may_ask && terminal::confirm(&question)?);
    if is_adopting {
        say(&format!("Reading the scripts of {name}."));
        let neighbours =
            Neighbours::among(import.packed_paths()).and_on_disk(import.source(), &proposal.candidate.folder);
        let mut additions = proposal.additions().to_vec();
        complete(home, received, &neighbours, &args.guesses, &mut additions)?;
        proposal = proposal.with_additions(additions)?;
    }
    let added = admin.accept(&proposal)?;
    say_what_became_of_the_manifest(&proposal);
    say(&added.installed.report(&added.snapshot));
    if proposal.replaces_only_instructions {
        say("  Only SKILL.md was read, and the skill's other files stay. To replace them too, name the folder.");
    } else if proposal.candidate.is_lone_file {
        say("  Only SKILL.md was read. To add the files beside it too, name its folder.");
    }
    finish(home, &proposal.candidate, &added, is_adopting)
}

pub fn say_what_became_of_the_manifest(accepted: &Proposal) {
    if accepted.keeps_manifest && accepted.replaces_something() {
        terminal::print(&review::file_changes(&Review::between(accepted.installed.clone(), &accepted.next)));
        say(
            "\nThe adopted manifest is kept. Check that it fits the changes above; `add --adopt` locks the packages afresh.",
        );
        say("A new script gets no tool until you add it to the manifest; `add --adopt` names those that it lacks.");
    }
    if let Some(warning) = accepted.manifest_warning() {
        terminal::warn(&format!("{}: {warning}", accepted.name()));
    }
}

pub fn warn_of(candidate: &Candidate) {
    for warning in &candidate.warnings {
        terminal::warn(&format!("{}: {warning}", candidate.snapshot.name()));
    }
}

/// Gives the warnings and the next step, and builds the environment if the version is approved.
pub fn finish(home: &Home, candidate: &Candidate, Added { snapshot, build, .. }: &Added, was_read: bool) -> Result<()> {
    warn_of(candidate);
    if let Some(warning) = Admin::new(home).revocation_warning(snapshot) {
        terminal::warn(&warning);
    }
    super::settings::warn_of_problems(home, snapshot.name());
    super::needs::warn(home, snapshot);
    for warning in hidden_files_warning(snapshot.files()).into_iter().chain(key_warnings(snapshot.files())) {
        terminal::warn(&format!("{}: {warning}", snapshot.name()));
    }
    say_next_step(home, snapshot, was_read)?;
    progress::wait_for(build).map(drop)
}

/// Drafts a manifest unless one is kept in `additions`, and locks the packages afresh.
fn complete(
    home: &Home,
    received: &Snapshot,
    neighbours: &Neighbours,
    guesses: &Guesses,
    additions: &mut Vec<(String, Vec<u8>)>,
) -> Result<()> {
    let mut draft = adopt::draft(home, received.files(), neighbours)?;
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
        adoption::offer_hosts(&mut draft, guesses)?;
        additions.push((manifest::FILE.to_owned(), draft.manifest.clone().into_bytes()));
    }
    let again = "repeat this command with --adopt";
    let is_python_lock = |path: &str| [lock_file::FILE, lock_file::OTHER_FILE].contains(&path);
    for wishes in draft.wishes(received.files(), &python) {
        for (path, lock) in adoption::lock(home, received.files(), &wishes, guesses, again)? {
            additions.retain(|(kept, _)| *kept != path && !(is_python_lock(kept) && is_python_lock(&path)));
            additions.push((path, lock));
        }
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
        say(&format!("  {}", Admin::new(home).policy_report(snapshot).unwrap_or("It is approved.")));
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
