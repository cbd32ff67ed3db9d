use super::terminal::say;
use crate::admin::Admin;
use crate::catalog::{Catalog, KeptState};
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
    /// Set the state aside, so that the next run starts with none
    #[arg(long)]
    reset: bool,
}

pub fn run(home: &Home, Args { skill, reset }: &Args) -> Result<()> {
    home.require_installed(skill)?;
    if *reset {
        match Admin::new(home).reset_state(skill)? {
            Some(aside) => {
                say(&format!("The next run of {skill} starts with no state. It was moved to {}", aside.display()))
            }
            None => say(&format!("{skill} has no state.")),
        }
        return Ok(());
    }
    let KeptState { current, set_aside } = Catalog::new(home).state(skill)?;
    match current {
        Some(folder) => say(&format!("The state of {skill} is in {}", folder.display())),
        None => say(&format!("{skill} has no state.")),
    }
    for aside in set_aside {
        say(&format!("Set aside: {}", aside.display()));
    }
    Ok(())
}
