use super::terminal::say;
use crate::admin::{Admin, Installed, Restored};
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
}

pub fn run(home: &Home, Args { skill }: &Args) -> Result<()> {
    let Restored { digest, installed, changed_scripts } = Admin::new(home).rollback(skill)?;
    let restored = format!("Restored {skill} to the approved version {}.", digest.short());
    say(&match installed {
        Installed::Unchanged => format!("{skill} is already {}, the version approved last.", digest.short()),
        Installed::New => restored,
        Installed::Replaced { kept_at, .. } => format!("{restored} What it replaced is kept in {}.", kept_at.display()),
    });
    if !changed_scripts.is_empty() {
        let scripts = text::list(changed_scripts);
        say(&format!("Approved in another version only, and so `changed` now: {scripts}."));
    }
    Ok(())
}
