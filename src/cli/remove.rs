use super::terminal::say;
use crate::admin::Admin;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
}

pub fn run(home: &Home, Args { skill }: &Args) -> Result<()> {
    // A damaged file of settings or credentials must not keep a skill installed.
    let settings = Catalog::new(home).settings(skill).unwrap_or_default();
    let credentials = home.saved_credentials(skill).unwrap_or_default();
    let kept = Admin::new(home).remove(skill)?.map(|kept_at| format!(" Its files are kept in {}.", kept_at.display()));
    say(&format!("Removed {skill}.{}", kept.unwrap_or_default()));
    if !settings.is_empty() {
        let names = settings.iter().map(|setting| format!("{} of {}", setting.name, setting.script));
        say(&format!("Its settings are deleted: {}.", text::list(names)));
    }
    if !credentials.is_empty() {
        say(&format!("Its credentials are deleted: {}.", text::list(credentials.keys())));
    }
    Ok(())
}
