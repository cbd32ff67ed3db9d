use super::terminal::say;
use crate::admin::Admin;
use crate::error::Result;
use crate::skill::{ScriptName, SkillName};
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
    /// The scripts to revoke [default: all]
    scripts: Vec<ScriptName>,
}

pub fn run(home: &Home, Args { skill, scripts }: &Args) -> Result<()> {
    match Admin::new(home).revoke(skill, scripts)?.as_slice() {
        [] => say(&format!("{skill} has no approved script.")),
        revoked => {
            say(&format!("Revoked {skill}/{}. Only `skillgate approve {skill}` undoes this.", text::list(revoked)))
        }
    }
    Ok(())
}
