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
    /// Also sign the revocation with this SSH key, so that it reaches other homes
    #[arg(long, value_name = "FILE")]
    key: Option<std::path::PathBuf>,
}

pub fn run(home: &Home, Args { skill, scripts, key }: &Args) -> Result<()> {
    let admin = Admin::new(home);
    match admin.revoke(skill, scripts)?.as_slice() {
        [] => say(&format!("{skill} has no approved script.")),
        revoked => {
            say(&format!("Revoked {skill}/{}. Only `skillgate approve {skill}` undoes this.", text::list(revoked)))
        }
    }
    if let Some(key) = key {
        admin.sign_revocation(skill, scripts, key)?;
        say(&format!("The revocation is signed. To pass it on: skillgate export {skill} --signed -o FILE"));
    }
    Ok(())
}
