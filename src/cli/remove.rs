use super::terminal::{self, say};
use crate::admin::Admin;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
    /// Also delete what is kept of its runs' stdout, stderr and masked values
    #[arg(long)]
    delete_output: bool,
}

pub fn run(home: &Home, Args { skill, delete_output }: &Args) -> Result<()> {
    let admin = Admin::new(home);
    if *delete_output && home.require_installed(skill).is_err() && admin.kept_output(skill)?.runs > 0 {
        return delete(&admin, skill);
    }
    // A damaged file of settings or credentials must not keep a skill installed.
    let settings = Catalog::new(home).settings(skill).unwrap_or_default();
    let credentials = home.saved_credentials(skill).unwrap_or_default();
    let kept = admin.remove(skill)?.map(|kept_at| format!(" Its files are kept in {}.", kept_at.display()));
    say(&format!("Removed {skill}.{}", kept.unwrap_or_default()));
    if !settings.is_empty() {
        let names = settings.iter().map(|setting| format!("{} of {}", setting.name, setting.script));
        say(&format!("Its settings are deleted: {}.", text::list(names)));
    }
    if !credentials.is_empty() {
        say(&format!("Its credentials are deleted: {}.", text::list(credentials.keys())));
    }
    let output = admin.kept_output(skill)?;
    if output.runs == 0 {
        return Ok(());
    }
    let question = format!("Delete {output} too? It can hold your data");
    if *delete_output || terminal::is_interactive() && terminal::confirm(&question)? {
        return delete(&admin, skill);
    }
    say(&format!("The log keeps {output}. `skillgate remove {skill} --delete-output` deletes it."));
    Ok(())
}

fn delete(admin: &Admin, skill: &SkillName) -> Result<()> {
    say(&format!("Deleted {}.", admin.delete_kept_output(skill)?));
    Ok(())
}
