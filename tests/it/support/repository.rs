//! A real git repository to add skills from.

use std::path::PathBuf;

use super::{Ran, World, command};

pub struct Repository {
    pub root: PathBuf,
}

impl Repository {
    /// It is the folder that [`World::source`] writes into.
    pub fn of(world: &World) -> Self {
        Self::with_hash(world, "sha1")
    }

    pub fn with_hash(world: &World, hash: &str) -> Self {
        let repository = Self { root: world.root.join("sources") };
        std::fs::create_dir_all(&repository.root).unwrap();
        repository.git(&["init", "--quiet", "--initial-branch=main", "--object-format", hash]);
        repository
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = command("git");
        git.current_dir(&self.root).args(["-c", "user.name=test", "-c", "user.email=test@example.test"]);
        git.args(["-c", "commit.gpgsign=false", "-c", "core.autocrlf=false"]).args(arguments);
        Ran::from(git.output().unwrap()).ok().stdout.trim().to_owned()
    }

    pub fn commit(&self) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message=Change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn url(&self) -> String {
        format!("file:///{}", self.root.to_string_lossy().replace('\\', "/").trim_start_matches('/'))
    }
}
