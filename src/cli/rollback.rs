use super::terminal::say;
use crate::admin::{Admin, Installed};
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
}

pub fn run(home: &Home, Args { skill }: &Args) -> Result<()> {
    let (digest, installed) = Admin::new(home).rollback(skill)?;
    let restored = format!("Restored {skill} {}, the version approved last.", digest.short());
    say(&match installed {
        Installed::Unchanged => format!("{skill} is already {}, the version approved last.", digest.short()),
        Installed::New => restored,
        Installed::Replaced { kept_at, .. } => format!("{restored} What it replaced is kept in {}.", kept_at.display()),
    });
    Ok(())
}
