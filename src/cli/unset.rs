use super::settings::warn_of_problems;
use super::terminal::say;
use crate::admin::Admin;
use crate::error::Result;
use crate::skill::ScriptId;
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "SKILL/SCRIPT")]
    script: ScriptId,
    /// A parameter whose value is saved
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
}

pub fn run(home: &Home, Args { script, names }: &Args) -> Result<()> {
    Admin::new(home).unset(script, names)?;
    say(&format!("Unset {} for {script}.", text::list(names)));
    warn_of_problems(home, &script.skill);
    Ok(())
}
