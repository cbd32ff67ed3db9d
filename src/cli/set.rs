use super::settings::warn_of_problems;
use super::terminal::say;
use crate::admin::Admin;
use crate::error::Result;
use crate::skill::ScriptId;
use crate::skill::manifest::Assignment;
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "SKILL/SCRIPT")]
    script: ScriptId,
    /// A parameter and its value; repeat the name for each item of an array
    #[arg(value_name = "NAME=VALUE", required = true)]
    values: Vec<Assignment>,
}

pub fn run(home: &Home, Args { script, values }: &Args) -> Result<()> {
    let names = Admin::new(home).set(script, values)?;
    say(&format!(
        "Saved {} for {script}. Every run gets what is saved, and a model sees only the names.",
        text::list(names)
    ));
    warn_of_problems(home, &script.skill);
    Ok(())
}
