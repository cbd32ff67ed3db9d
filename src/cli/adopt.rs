use std::path::PathBuf;

use super::progress::with_progress;
use super::terminal::{self, say};
use crate::admin::{read_draft, scaffold};
use crate::adopt::{self, Draft, HostOffer, LockFiles, Neighbours, Skipped, Wanted, Wishes};
use crate::error::{Error, Kind, Result};
use crate::skill::{Files, manifest};
use crate::store::{Home, folder};
use crate::text;

const MAX_PASSED_OVER: usize = 600;

#[derive(clap::Args)]
pub struct Args {
    /// The skill's folder
    #[arg(value_name = "DIR", value_parser = super::paths::expanded)]
    folder: PathBuf,
    #[command(flatten)]
    guesses: Guesses,
}

/// What to do with the package names and hosts that are guessed from the scripts. With no flag, a person is asked.
#[derive(clap::Args)]
pub struct Guesses {
    /// Accept the package names that are guessed from imports
    #[arg(short, long)]
    pub yes: bool,
    /// Lock only the packages that the skill declares
    #[arg(long = "no-guesses", conflicts_with = "yes")]
    pub declared_only: bool,
    /// Let each drafted script reach the hosts that it calls, with its credentials
    #[arg(long)]
    pub allow_hosts: bool,
}

pub fn run(home: &Home, Args { folder, guesses }: &Args) -> Result<()> {
    let snapshot = read_draft(folder)?;
    terminal::warn_of_each(snapshot.left_out());
    let (files, path) = (snapshot.files(), folder.join(manifest::FILE));
    let has_manifest = files.has_manifest();
    let is_installed = dunce::canonicalize(folder)?.starts_with(home.root());
    // The other installed skills are no part of this one's repository.
    let neighbours = if is_installed { Neighbours::default() } else { Neighbours::around(folder) };
    let mut draft = adopt::draft(home, files, &neighbours)?;
    if has_manifest && draft.wishes(files, &draft.python).is_empty() {
        return Err(folder::already_there(&path)
            .hint("Move it away to get a new draft. `skillgate lock DIR` changes the packages."));
    }
    if has_manifest {
        say(&format!("{} stays as it is.", path.display()));
    } else {
        report(&draft)?;
        offer_hosts(&mut draft, guesses)?;
        // An installed skill's folder holds only what is approved.
        if is_installed {
            folder::write_new(&path, draft.manifest.as_bytes())?;
        } else {
            folder::write_new(&path, scaffold::with_schema_line(&draft.manifest).as_bytes())?;
            let _ = folder::write_new(&folder.join(scaffold::SCHEMA_FILE), scaffold::SCHEMA.as_bytes());
        }
        say(&format!("Wrote {}. Read the lines marked as guesses.", path.display()));
    }
    let python = snapshot.skill().manifest.python.as_ref().unwrap_or(&draft.python);
    let again = format!("skillgate adopt {}", folder.display());
    let try_again = |error: Error| error.detail(format!("`{again}` tries the packages again"));
    for wishes in draft.wishes(files, python) {
        for (name, text) in lock(home, files, &wishes, guesses, &again).map_err(try_again)? {
            folder::write_new(&folder.join(&name), &text)?;
            say(&format!("Wrote {}.", folder.join(&name).display()));
        }
    }
    let then = if is_installed { format!("approve {}", snapshot.name()) } else { format!("add {}", folder.display()) };
    say(&format!("Next: skillgate check {}, then skillgate {then}", folder.display()));
    Ok(())
}

pub fn report(draft: &Draft) -> Result<()> {
    for Skipped { path, why } in &draft.skipped {
        terminal::warn(&format!("{path} is left out: {why}"));
    }
    if !draft.passed_over.is_empty() {
        let names = text::cut(&text::list(&draft.passed_over), MAX_PASSED_OVER);
        say(&text::line(&format!("Passed over as libraries or tests: {names}")));
    }
    for note in &draft.notes {
        terminal::warn(note);
    }
    if draft.scripts.is_empty() {
        let why = if draft.skipped.is_empty() { ", since its files are only libraries or tests" } else { "" };
        return Err(Kind::Refused
            .because(format!("no script could be drafted{why}"))
            .hint("Its instructions work without one; or write skill-scripts.yaml by hand."));
    }
    say(&format!("Drafted {}: {}.", text::count(draft.scripts.len(), "script"), text::list(&draft.scripts)));
    Ok(())
}

/// Shows the hosts that the scripts call, and allows those that the person agrees to.
pub fn offer_hosts(draft: &mut Draft, guesses: &Guesses) -> Result<()> {
    if draft.offers.is_empty() {
        return Ok(());
    }
    say("These scripts call hosts, and could send them whatever they are given:");
    for HostOffer { script, hosts, credentials } in &draft.offers {
        say(&format!("  {script}: {}", text::list(hosts)));
        for credential in credentials {
            say(&format!("    with the credential {credential}"));
        }
    }
    let scripts: Vec<_> = draft.offers.iter().map(|offer| offer.script.clone()).collect();
    let may_ask = terminal::is_interactive() && !guesses.yes && !guesses.declared_only;
    if guesses.allow_hosts || may_ask && terminal::confirm("Allow each script its hosts?")? {
        draft.allow_hosts(&scripts);
    } else {
        terminal::warn(&format!(
            "no host is allowed. They stand in {} as comments that you can enable; --allow-hosts drafts them enabled",
            manifest::FILE
        ));
    }
    Ok(())
}

/// The files that pin these packages, by their paths. None while the guesses wait for a yes; `again` is the command
/// that would give one.
pub fn lock(
    home: &Home,
    files: &Files,
    wishes: &Wishes,
    guesses: &Guesses,
    again: &str,
) -> Result<Vec<(String, Vec<u8>)>> {
    let Some(wanted) = confirmed(wishes.packages, guesses, again)? else { return Ok(Vec::new()) };
    let LockFiles { files, warnings } = with_progress(|progress| wishes.lock(home, files, &wanted, progress))?;
    terminal::warn_of_each(&warnings);
    Ok(files)
}

/// `None` if there are guesses and nobody to ask.
fn confirmed(packages: &[Wanted], guesses: &Guesses, again: &str) -> Result<Option<Vec<Wanted>>> {
    let (unsure, mut wanted): (Vec<_>, Vec<_>) = packages.iter().cloned().partition(|package| package.guessed);
    if unsure.is_empty() {
        return Ok(Some(wanted));
    }
    if guesses.declared_only {
        let names = text::list(unsure.iter().map(|package| &package.requirement));
        terminal::warn(&format!("these guesses are left out, so scripts that need one are not offered: {names}"));
        return Ok(Some(wanted));
    }
    say("These package names are guessed from imports. A wrong one could be a stranger's package:");
    for package in &unsure {
        say(&text::line(&format!("  {} ({})", package.requirement, package.origin)));
    }
    if !guesses.yes && !terminal::is_interactive() {
        terminal::warn(&format!(
            "no package was fetched or locked, so scripts that need one are not offered. If those names are right: {again} --yes"
        ));
        return Ok(None);
    }
    if guesses.yes || terminal::confirm("Are they all right?")? {
        return Ok(Some(packages.to_vec()));
    }
    for package in unsure {
        if terminal::confirm(&format!("Use {}?", package.requirement))? {
            wanted.push(package);
        }
    }
    Ok(Some(wanted))
}
