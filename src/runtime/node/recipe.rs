//! Builds a Node environment: finds a Node, and lays out the folder.

use std::path::{Path, PathBuf};

use super::discovery::{Wanted, node_in};
use crate::environment::{Interpreter, Paths, Progress, Recipe};
use crate::error::Result;
use crate::skill::Digest;
use crate::store::{Home, create_private_folder};

pub const NAME: &str = "Node";

#[derive(Debug)]
pub struct NodeRecipe {
    pub wanted: Wanted,
}

fn root_in(folder: &Path) -> PathBuf {
    folder.join("node")
}

impl Recipe for NodeRecipe {
    fn name(&self) -> &'static str {
        NAME
    }

    fn key(&self) -> Digest {
        let language = if self.wanted.runs_typescript { "TypeScript" } else { "JavaScript" };
        Digest::of_parts([language.as_bytes(), self.wanted.requirement.canonical().as_bytes()])
    }

    fn build(&self, _home: &Home, folder: &Path, _progress: Progress) -> Result<Interpreter> {
        let interpreter = self.wanted.find()?.interpreter;
        let programs = root_in(folder).join("bin");
        create_private_folder(&programs)?;
        #[cfg(unix)]
        fs_err::os::unix::fs::symlink(&interpreter.executable, node_in(&programs))?;
        Ok(interpreter)
    }

    fn find_damage(&self, _folder: &Path, interpreter: &Interpreter) -> Option<String> {
        (!interpreter.executable.exists()).then(|| format!("its Node, {}, is gone", interpreter.executable.display()))
    }

    fn open(&self, folder: &Path, interpreter: &Interpreter) -> Result<Paths> {
        let root = root_in(folder);
        Ok(Paths {
            interpreter: interpreter.executable.clone(),
            programs: vec![root.join("bin")],
            readable: [vec![root.clone()], interpreter.readable()].concat(),
            root,
        })
    }
}
