//! JavaScript and TypeScript, in the real Node and the real sandbox.

#[cfg(unix)]
mod hosts;
mod lock_files;
mod packages;
mod scripts;
mod typescript;

use std::path::PathBuf;
use std::process::Command;

use crate::support::npm_registry::FileServer;
use crate::support::{Ran, World, skill_md, write};

/// The skill `t`, in a world with a registry of its own.
struct Project {
    world: World,
    registry: FileServer,
    source: PathBuf,
    /// Whether the Node that `tests/install-tools` fetched, if it had to, goes first on PATH.
    wants_later_node: bool,
}

impl Project {
    /// The script `main` is the first of the files. `keys` are more of its keys, on one line.
    fn new(keys: &str, files: &[(&str, &str)]) -> Self {
        let world = World::new();
        let entry = files[0].0;
        let source = world.root.join("sources/t");
        let project = Self { world, source, registry: FileServer::start(), wants_later_node: entry.ends_with("ts") };
        let parameters = "parameters: { properties: { n: { type: string, default: x } } }, args: [{ param: n }]";
        let script = format!("{{ name: main, description: Works, entry: {entry}, {parameters}, {keys} }}");
        project.write("SKILL.md", &skill_md("t"));
        project.write("skill-scripts.yaml", &format!("node: \">=20\"\nscripts:\n  - {script}\n"));
        for (path, content) in files {
            project.write(path, content);
        }
        project
    }

    /// Approved, and with what the script prints as its summary.
    fn installed(keys: &str, files: &[(&str, &str)]) -> Self {
        let project = Self::new(&format!("stdout: summary, {keys}"), files);
        project.install().ok();
        project
    }

    fn write(&self, path: &str, content: &str) {
        write(self.source.join(path), content);
    }

    fn read(&self, path: &str) -> String {
        crate::support::read(self.source.join(path))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.world.command(arguments);
        command.env("NPM_CONFIG_REGISTRY", format!("http://{}", self.registry.address));
        command.env("NPM_CONFIG_USERCONFIG", self.world.root.join("npmrc")).env("NPM_CONFIG_FETCH_RETRIES", "0");
        if self.wants_later_node {
            let installed = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/node/bin");
            let folder = std::env::var_os("TEST_NODE_FOLDER").unwrap_or_else(|| installed.into());
            let path = std::env::var_os("PATH").unwrap();
            let folders = [folder.into()].into_iter().chain(std::env::split_paths(&path));
            command.env("PATH", std::env::join_paths(folders).unwrap());
        }
        command
    }

    fn cli(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs a verb that takes the skill's folder.
    fn on_source(&self, verb: &str, more: &[&str]) -> Ran {
        self.cli(&[&[verb, self.source.to_str().unwrap()], more].concat())
    }

    fn approval(&self) -> Command {
        self.command(&["approve", "t", "--no-confirm", "--digest", &self.world.digest("t")])
    }

    /// Returns what `approve` did.
    fn install(&self) -> Ran {
        self.on_source("add", &[]).ok();
        self.approval().output().unwrap().into()
    }

    fn run(&self, n: &str) -> Ran {
        self.world.run(&["-p", &format!("n={n}")])
    }
}
