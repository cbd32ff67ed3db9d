use std::path::PathBuf;

use super::progress::with_progress;
use super::terminal::{self, say};
use crate::admin::{Addition, read_draft, scaffold};
use crate::adopt::{self, Draft, Locked, Skipped, Wanted};
use crate::error::{Kind, Result};
use crate::skill::manifest::{self, PythonRequirement};
use crate::skill::{Files, LockFile, package_list};
use crate::store::{Home, folder};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// The skill's folder
    #[arg(value_name = "DIR", value_parser = super::paths::expanded)]
    folder: PathBuf,
    #[command(flatten)]
    guesses: Guesses,
}

/// What to do with package names that are guessed from imports. With neither flag, a person is asked.
#[derive(clap::Args)]
pub struct Guesses {
    /// Accept the package names that are guessed from imports
    #[arg(short, long)]
    pub yes: bool,
    /// Lock only the packages that the skill declares
    #[arg(long, conflicts_with = "yes")]
    pub no_guesses: bool,
}

pub fn run(home: &Home, Args { folder, guesses }: &Args) -> Result<()> {
    let snapshot = read_draft(folder)?;
    terminal::warn_of_each(snapshot.left_out());
    let (files, path) = (snapshot.files(), folder.join(manifest::FILE));
    let has_manifest = files.has_manifest();
    let is_installed = dunce::canonicalize(folder)?.starts_with(home.root());
    let draft = adopt::draft(home, files)?;
    if has_manifest && !needs_lock(files, &draft) {
        return Err(folder::already_there(&path)
            .hint("Move it away to get a new draft. `skillgate lock DIR` changes the packages."));
    }
    if has_manifest {
        say(&format!("{} stays as it is.", path.display()));
    } else {
        report(&draft)?;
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
    let locked = lock(home, files, &draft, python, guesses, &again);
    if let Some((name, text)) = locked.map_err(|error| error.detail(format!("`{again}` tries the packages again")))? {
        folder::write_new(&folder.join(name), &text)?;
        say(&format!("Wrote {}.", folder.join(name).display()));
    }
    let then = if is_installed { format!("approve {}", snapshot.name()) } else { format!("add {}", folder.display()) };
    say(&format!("Next: skillgate check {}, then skillgate {then}", folder.display()));
    Ok(())
}

/// Even an empty lock file is needed beside a requirements.txt that is not one.
pub fn needs_lock(files: &Files, draft: &Draft) -> bool {
    !LockFile::is_in(files) && (!draft.packages.is_empty() || LockFile::find(files).is_some())
}

pub fn report(draft: &Draft) -> Result<()> {
    for Skipped { path, why } in &draft.skipped {
        terminal::warn(&format!("{path} is left out: {why}"));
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

/// The lock file and its name, unless none is needed or the guesses wait for a yes. `again` is the command that
/// would give one.
pub fn lock(
    home: &Home,
    files: &Files,
    draft: &Draft,
    python: &PythonRequirement,
    guesses: &Guesses,
    again: &str,
) -> Result<Option<Addition>> {
    if !needs_lock(files, draft) {
        return Ok(None);
    }
    let Some(wanted) = confirmed(&draft.packages, guesses)? else {
        terminal::warn(&format!(
            "no package was fetched or locked, so scripts that need one will fail. If those names are right: {again} --yes"
        ));
        return Ok(None);
    };
    let Locked { text, left_out } = with_progress(|progress| adopt::lock(home, python, &wanted, progress))?;
    for (Wanted { requirement, origin, .. }, why) in left_out {
        terminal::warn(&format!("{requirement} is left out, though {origin}: {}", why.cause()));
    }
    Ok(Some((package_list::file_for_lock(files), text.into_bytes())))
}

/// `None` if there are guesses and nobody to ask.
fn confirmed(packages: &[Wanted], guesses: &Guesses) -> Result<Option<Vec<Wanted>>> {
    let (unsure, mut wanted): (Vec<_>, Vec<_>) = packages.iter().cloned().partition(|package| package.guessed);
    if unsure.is_empty() || guesses.no_guesses {
        return Ok(Some(wanted));
    }
    say("These package names are guessed from imports. A wrong one could be a stranger's package:");
    for package in &unsure {
        say(&text::line(&format!("  {} ({})", package.requirement, package.origin)));
    }
    if !guesses.yes && !terminal::is_interactive() {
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
