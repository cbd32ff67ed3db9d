//! JavaScript and TypeScript. They run in an installed Node, with the packages of the skill's package-lock.json.

pub mod discovery;
mod recipe;

use std::path::Path;

use super::{Command, Runtime};
use crate::environment::{Lease, Recipe};
use crate::error::{Kind, Result};
use crate::skill::is_typescript;
use crate::store::Snapshot;

pub struct Node;

impl Runtime for Node {
    fn recipe(&self, skill: &Snapshot) -> Option<Box<dyn Recipe>> {
        let manifest = &skill.skill().manifest;
        let runs_typescript = manifest.scripts.iter().any(|script| is_typescript(&script.entry));
        let wanted = discovery::Wanted { requirement: manifest.node.clone()?, runs_typescript };
        Some(Box::new(recipe::NodeRecipe { wanted }))
    }

    fn command(&self, entry: &Path, environment: Option<&Lease>) -> Result<Command> {
        let paths = environment.and_then(|lease| lease.paths(recipe::NAME)).ok_or_else(|| {
            Kind::NotReady.because("the manifest names no Node").hint("Its author must add the key `node`.")
        })?;
        let arguments = vec![entry.to_string_lossy().into_owned()];
        Ok(Command { program: paths.interpreter.clone(), arguments, variables: Vec::new() })
    }

    fn has_crashed(&self, _script_folder: &Path, stderr: &[u8]) -> bool {
        String::from_utf8_lossy(stderr).contains("\n\nNode.js v")
    }
}
