//! Shows slow work while it goes on.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal::{self, say};
use crate::admin::Build;
use crate::environment::Progress;
use crate::error::Result;

/// Waits for a build. Returns whether there was anything to build.
pub fn wait_for(build: &Build) -> Result<bool> {
    let Some(environment) = with_progress(|progress| build.run(progress))? else { return Ok(false) };
    say(&format!("The environment is ready, with {}.", environment.title()));
    Ok(true)
}

/// A bar for the files of a batch. It is drawn only on a terminal, once it has a length.
pub fn bar_of_files() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, about {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::no_length().with_style(style)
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
