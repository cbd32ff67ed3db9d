//! How each language is built, started and read when it fails. A language has one module here.
//!
//! Invariant: the run path reaches a language only through [`Runtime`].

pub mod installer;
pub mod node;
mod own_code;
pub mod python;
mod search;
mod shell;
mod system;

use std::path::{Path, PathBuf};

pub use system::program_folders;

use crate::environment::{Environment, Lease, Recipe};
use crate::error::{Kind, Result};
use crate::sandbox::{Ending, Outcome, Resource};
use crate::skill::Language;
use crate::skill::manifest::Script;
use crate::store::{Home, Snapshot};

/// What a language provides. To add one, give it a [`Language`], a module, and a line in [`of`].
pub trait Runtime {
    /// How to build the environment that this version of a skill asks of this runtime, if it asks for one.
    fn recipe(&self, _skill: &Snapshot) -> Option<Box<dyn Recipe>> {
        None
    }

    /// Refuses if the machine lacks a program that no environment supplies.
    fn require_installed(&self) -> Result<()> {
        Ok(())
    }

    /// How to run the file `entry`. The call's own arguments are added after these.
    fn command(&self, entry: &Path, environment: Option<&Lease>) -> Result<Command>;

    /// What every script of a skill gets from this runtime, since a script can start another language's interpreter.
    fn stage(&self, _staging: &Staging) -> Result<Variables> {
        Ok(Variables::new())
    }

    /// The extra variables with which the script's interpreter can start ahead of a call, if it can. It must then
    /// wait as a held [`crate::sandbox::Job`] does, and read the call's arguments from [`ARGUMENTS_FILE`].
    fn variables_for_waiting(&self, _script: &Script) -> Option<Variables> {
        None
    }

    /// Whether a script that exited with a failure code crashed. If not, the code may be its own verdict.
    fn has_crashed(&self, script_folder: &Path, _stderr: &[u8]) -> bool {
        has_crash_report(script_folder)
    }
}

/// In the script's folder: what an interpreter of the skill's leaves there when it crashes. The first line is the
/// exception's class. Then come a line number and a path for each frame, the innermost first. Node may add `code` with
/// its name for the error, or `needs` with Bun or Deno.
pub const CRASH_REPORT: &str = "crashed";

fn has_crash_report(script_folder: &Path) -> bool {
    script_folder.join(CRASH_REPORT).symlink_metadata().is_ok()
}

/// In the script's folder: the current folder and the arguments for a waiting interpreter, each followed by a zero byte.
pub const ARGUMENTS_FILE: &str = "arguments";

pub type Variables = Vec<(String, String)>;

pub struct Command {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub variables: Variables,
}

/// A run that is about to start.
pub struct Staging<'a> {
    pub skill: &'a Snapshot,
    pub script: &'a Script,
    /// The run's read-only copy of the skill. The folder above it belongs to the run too.
    pub copy: &'a Path,
    pub environment: Option<&'a Lease>,
}

/// Returns the variables that the runtimes add to a run.
pub fn stage(staging: &Staging) -> Result<Variables> {
    let mut variables = Variables::new();
    for language in Language::ALL {
        variables.extend(of(language).stage(staging)?);
    }
    Ok(variables)
}

/// Refuses if no lock file pins a package that the script cannot do without, or if it was written for Bun or Deno.
pub fn require_packages(skill: &Snapshot, script: &Script) -> Result<()> {
    if let Some(other) = skill.skill().other_runtimes.get(&script.name) {
        return Err(Kind::NotReady
            .because(format!("{} {other}", script.name))
            .hint("Its author can replace that with what Node has."));
    }
    let in_python = |name: &str| skill.skill().lock_file.has(&name.to_ascii_lowercase().replace(['_', '.'], "-"));
    let in_npm = |name: &str| skill.skill().npm.iter().any(|set| set.lock.has(name));
    // Python and npm both have a `yaml`, and they are not the same.
    let is_pinned = |name: &&String| match script.language {
        Language::Python => in_python(name),
        Language::Node => in_npm(name),
        Language::Shell => in_python(name) || in_npm(name),
    };
    let missing = crate::text::list(script.packages.iter().filter(|name| !is_pinned(name)));
    if missing.is_empty() {
        return Ok(());
    }
    Err(Kind::NotReady
        .because(format!("{} needs {missing}, which the skill's lock file does not pin", script.name))
        .hint(format!(
            "A person can add that with `skillgate lock`; `skillgate show {}` names the folder.",
            skill.name()
        ))
        .on_a_page("If you left it out, choose “Set up again” on the skill's page. Without that button, its author must add it to its locked packages."))
}

/// How a script ended, given that an interpreter may enforce a limit before the sandbox does.
pub fn true_ending(outcome: &Outcome) -> Ending {
    let has_failed = matches!(outcome.ending, Ending::Signalled(_) | Ending::Exited(1..));
    if has_failed && node::has_run_out_of_memory(&outcome.stderr) {
        Ending::Exceeded(Resource::Memory)
    } else {
        outcome.ending
    }
}

pub fn of(language: Language) -> &'static dyn Runtime {
    match language {
        Language::Python => &python::Python,
        Language::Node => &node::Node,
        Language::Shell => &shell::Shell,
    }
}

/// Whether a runtime may leave this file in the script's folder, which is then none of the script's work.
pub fn is_own_file(name: &str) -> bool {
    [ARGUMENTS_FILE, CRASH_REPORT].contains(&name)
}

/// The environment that a skill asks for. All its scripts get it, so a shell script can start its Python or Node.
pub fn environment(home: &Home, skill: &Snapshot) -> Option<Environment> {
    let recipes = Language::ALL.into_iter().filter_map(|language| of(language).recipe(skill));
    Environment::new(home, skill.name(), recipes.collect())
}

/// What one script runs in. A machine without Node still runs the Python scripts of a skill that has both.
pub fn environment_for(home: &Home, skill: &Snapshot, script: &Script) -> Option<Environment> {
    let whole = environment(home, skill)?;
    // A shell script has no interpreter of its own, and may start any.
    let Some(own) = of(script.language).recipe(skill) else { return Some(whole) };
    Some(whole.without_failed_parts_besides(own.name()))
}
