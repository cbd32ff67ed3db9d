use super::progress;
use super::terminal::say;
use crate::admin::Admin;
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
}

pub fn run(home: &Home, Args { skill }: &Args) -> Result<()> {
    if !progress::wait_for(&Admin::new(home).rebuild(skill)?)? {
        say(&format!("{skill} needs no environment, so there is nothing to build."));
    }
    Ok(())
}
