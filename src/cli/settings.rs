use super::terminal::{self, say};
use crate::catalog::{Catalog, Setting};
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    /// List only this skill's
    skill: Option<SkillName>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let catalog = Catalog::new(home);
    let skills = match &args.skill {
        Some(skill) => home.require_installed(skill).map(|()| vec![skill.clone()])?,
        None => catalog.names()?,
    };
    let mut settings = Vec::new();
    for skill in &skills {
        settings.extend(catalog.settings(skill)?);
    }
    if args.json {
        terminal::json(&settings);
    } else if settings.is_empty() {
        say("Nothing is saved. `skillgate set SKILL/SCRIPT NAME=VALUE` saves a parameter's value.");
    } else {
        let row = |setting: &Setting| vec![setting.id().to_string(), setting.name.clone(), setting.value.to_string()];
        terminal::table(&["SKILL/SCRIPT", "NAME", "VALUE"], settings.iter().map(row).collect());
        for problem in settings.iter().filter_map(problem_of) {
            terminal::warn(&problem);
        }
    }
    Ok(())
}

/// For the commands after which a setting may not fit the installed version, so that no call is the first to say so.
pub fn warn_of_problems(home: &Home, skill: &SkillName) {
    let problems = match Catalog::new(home).settings(skill) {
        Ok(settings) => settings.iter().filter_map(problem_of).collect(),
        Err(damage) => vec![damage.to_string()],
    };
    for problem in problems {
        terminal::warn(&problem);
    }
}

fn problem_of(setting: &Setting) -> Option<String> {
    let (id, name, why) = (setting.id(), &setting.name, setting.problem.as_ref()?);
    Some(format!(
        "the saved {name} does not fit this version of {id}: {why}. Replace it with `skillgate set`, or run \
         `skillgate unset {id} {name}`."
    ))
}
