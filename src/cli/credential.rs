use std::io::{IsTerminal, Read};

use super::terminal::{self, say};
use crate::admin::Admin;
use crate::catalog::{Catalog, CredentialEntry, CredentialStatus};
use crate::error::{Error, Kind, Result};
use crate::skill::SkillName;
use crate::store::Home;
use crate::text;

/// Far more than a value may have, so that a whole file piped in by mistake is refused without being read.
const MAX_PIPED_BYTES: u64 = 64 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// Without one, list every skill's credentials
    skill: Option<SkillName>,
    /// The variable that the manifest names; its value is read from a hidden prompt, or from stdin. Without one, list
    /// which are given
    // A plain string, since clap would quote a key that was typed here by mistake.
    env: Option<String>,
    #[arg(hide = true)]
    misplaced_value: Vec<String>,
    /// Delete the saved value
    #[arg(long, requires = "env")]
    remove: bool,
    /// Print the list as JSON
    #[arg(long, conflicts_with = "env")]
    json: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let (Some(skill), Some(env)) = (&args.skill, &args.env) else { return list(home, args) };
    if env.contains('=') || !args.misplaced_value.is_empty() {
        return Err(Kind::BadInput
            .because("the value cannot be an argument, which other programs and the shell's history can read")
            .hint(
                "Nothing was saved. Give the variable's name alone, then type the value at the prompt or pipe it in.",
            ));
    }
    home.require_installed(skill)?;
    let mut entries = Catalog::new(home).credentials(skill)?;
    entries.retain(|entry| args.remove || entry.status != CredentialStatus::Unused);
    let entry = entries.iter().find(|entry| entry.env.as_str() == env).ok_or_else(|| unknown(skill, &entries))?;
    if args.remove {
        Admin::new(home).remove_credential(skill, &entry.env)?;
        say(&format!("Deleted {env} of {skill}."));
        return Ok(());
    }
    let hosts = text::list(&entry.hosts);
    let value = read_value(&format!("{env} for {skill}, to be sent only to {hosts} (typing is hidden)"))?;
    Admin::new(home).give_credential(skill, &entry.env, &entry.hosts, value)?;
    say(&format!("Saved {env} for {skill}. It is sent only to {hosts}, over HTTPS, and the scripts get a stand-in."));
    Ok(())
}

/// It does not quote the name, which may be the key itself.
fn unknown(skill: &SkillName, entries: &[CredentialEntry]) -> Error {
    let hint = if entries.is_empty() {
        format!("Its manifest lists none under `credentials`; `skillgate show {skill}` says if that has problems.")
    } else {
        format!("It has these: {}.", text::list(entries.iter().map(|entry| &entry.env)))
    };
    Kind::BadInput.because(format!("{skill} has no credential of that name")).hint(hint)
}

fn read_value(prompt: &str) -> Result<String> {
    if std::io::stdin().is_terminal() {
        return terminal::ask_hidden(prompt);
    }
    let mut piped = Vec::new();
    std::io::stdin().take(MAX_PIPED_BYTES).read_to_end(&mut piped)?;
    // This also reads a file that was saved on Windows, with a byte order mark or as UTF-16.
    Ok(encoding_rs::UTF_8.decode(&piped).0.into_owned())
}

fn list(home: &Home, args: &Args) -> Result<()> {
    let catalog = Catalog::new(home);
    let mut entries = Vec::new();
    if let Some(skill) = &args.skill {
        entries = catalog.credentials(skill)?;
    } else {
        for skill in catalog.names()? {
            match catalog.credentials(&skill) {
                Ok(of_skill) => entries.extend(of_skill),
                Err(error) => terminal::warn(&error.to_string()),
            }
        }
    }
    if args.json {
        terminal::json(&entries);
    } else if entries.is_empty() {
        say("No script asks for a credential.");
    } else {
        let row = |entry: &CredentialEntry| {
            vec![entry.skill.to_string(), entry.env.to_string(), text::list(&entry.hosts), entry.status.to_string()]
        };
        terminal::table(&["SKILL", "VARIABLE", "SENT TO", "STATUS"], entries.iter().map(row).collect());
        for next_step in entries.iter().filter_map(CredentialEntry::next_step) {
            terminal::warn(&next_step);
        }
    }
    Ok(())
}
