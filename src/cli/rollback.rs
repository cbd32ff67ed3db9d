use super::terminal::say;
use crate::admin::{Admin, Installed, Restored};
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
}

pub fn run(home: &Home, Args { skill }: &Args) -> Result<()> {
    let Restored { digest, installed, warning } = Admin::new(home).rollback(skill)?;
    let restored = format!("Restored {skill} to version {}.", digest.short());
    say(&match installed {
        Installed::Unchanged => format!("{skill} is already at version {}.", digest.short()),
        Installed::New => restored,
        Installed::Replaced { kept_at, .. } => format!("{restored} What it replaced is kept in {}.", kept_at.display()),
    });
    if let Some(warning) = warning {
        say(&warning);
    }
    super::settings::warn_of_problems(home, skill);
    Ok(())
}
