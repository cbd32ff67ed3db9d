use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal::{self, say};
use crate::catalog::Catalog;
use crate::environment::{Environment, Interpreter, Progress};
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
}

pub fn run(home: &Home, Args { skill }: &Args) -> Result<()> {
    let snapshot = Catalog::new(home).approved_snapshot(skill)?;
    let Some(environment) = Environment::of(home, &snapshot) else {
        say(&format!("{skill} needs no Python, so there is nothing to build."));
        return Ok(());
    };
    build(|progress| environment.rebuild(progress))
}

pub fn build(work: impl FnOnce(Progress) -> Result<Interpreter>) -> Result<()> {
    say(&format!("The environment is ready, with Python {}.", with_progress(work)?.version_text()));
    Ok(())
}

/// Shows the steps of `work`: beside a spinner on a terminal, else one on each line.
pub fn with_progress<T>(work: impl FnOnce(Progress) -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner().with_style(style);
    let done = work(&|step| {
        if spinner.is_hidden() {
            terminal::note(step);
        }
        spinner.set_message(step.to_owned());
        spinner.enable_steady_tick(Duration::from_millis(100));
    });
    spinner.finish_and_clear();
    done
}
