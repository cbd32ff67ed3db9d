use super::terminal::say;
use crate::admin::Admin;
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
    let state = home.state_of(skill);
    // Taking the turn finishes a change that a kill cut short.
    drop(home.state_of(skill).try_turn()?);
    if state.current().exists() {
        say(&format!("The state of {skill} is in {}", state.current().display()));
    } else {
        say(&format!("{skill} has no state."));
    }
    for aside in state.set_aside_so_far()? {
        say(&format!("Set aside: {}", aside.display()));
    }
    Ok(())
}
