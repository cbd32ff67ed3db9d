use super::terminal::say;
use crate::admin::Admin;
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
}

pub fn run(home: &Home, Args { skill }: &Args, is_active: bool) -> Result<()> {
    Admin::new(home).set_active(skill, is_active)?;
    say(&format!("{} {skill}.", if is_active { "Enabled" } else { "Disabled" }));
    Ok(())
}
