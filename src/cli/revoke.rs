use super::terminal::say;
use crate::admin::Admin;
use crate::error::Result;
use crate::skill::{Digest, ScriptName, SkillName};
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
    /// The scripts to revoke [default: all]
    scripts: Vec<ScriptName>,
    /// Also sign the revocation with this SSH key, so that it reaches other homes
    #[arg(long, value_name = "FILE", value_parser = super::paths::expanded)]
    key: Option<std::path::PathBuf>,
}

pub fn run(home: &Home, Args { skill, scripts, key }: &Args) -> Result<()> {
    let admin = Admin::new(home);
    let revoked = admin.revoke(skill, scripts)?;
    if let Some(key) = key {
        let digests = admin
            .sign_revocation(skill, scripts, key)
            .map_err(|error| error.detail("it is revoked in this home only"))?;
        let digests = text::list(digests.iter().map(Digest::short));
        say(&format!(
            "Signed the revocation of {skill} at {digests}. Only a reviewer's `skillgate approve {skill} --key FILE` lifts it."
        ));
        say(&format!("To pass it on: skillgate export {skill} --signed -o FILE"));
    } else if revoked.is_empty() {
        say(&format!("{skill} has no approved script. `skillgate disable {skill}` hides its text."));
    } else {
        say(&format!("Revoked {skill}/{}. Only `skillgate approve {skill}` undoes this.", text::list(revoked)));
    }
    Ok(())
}
