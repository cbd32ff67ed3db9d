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
    let kept = Admin::new(home).remove(skill)?.map(|kept_at| format!(" Its files are kept in {}.", kept_at.display()));
    say(&format!("Removed {skill}.{}", kept.unwrap_or_default()));
    Ok(())
}
