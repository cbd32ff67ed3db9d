//! What the runtimes share in looking for an installed interpreter.
//!
//! Version managers put shims on PATH, which depend on the current folder and may be dead. Their real
//! interpreters are looked up instead, and the one chosen is recorded, so a server needs no PATH.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;

use crate::process;
use crate::store::names_in;

/// A wrapper that hangs is passed over.
const PATIENCE: Duration = Duration::from_secs(20);

/// A folder that holds one version in each subfolder: the variable that moves the manager, its place in the
/// user's home otherwise, and the way from there.
pub type Manager = (&'static str, &'static str, &'static str);

/// PATH without version managers' shims.
pub fn folders_on_path() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).filter(|folder| folder.is_absolute() && !folder.ends_with("shims")).collect()
}

pub fn folder_of_manager((variable, default, below): Manager) -> Option<PathBuf> {
    let in_home = || Some(directories::BaseDirs::new()?.home_dir().join(default));
    Some(std::env::var_os(variable).map(PathBuf::from).or_else(in_home)?.join(below))
}

/// The subfolders of a manager's folder, newest first.
pub fn versions_in(folder: &Path) -> Vec<PathBuf> {
    let mut names = names_in(folder).unwrap_or_default();
    let numbers = |name: &String| name.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect::<Vec<u64>>();
    names.sort_by_cached_key(|name| Reverse(numbers(name)));
    names.iter().map(|name| folder.join(name)).collect()
}

/// Where an installation keeps its programs.
pub fn programs_of(prefix: &Path) -> PathBuf {
    prefix.join(if cfg!(windows) { "" } else { "bin" })
}

/// The real files behind those of these paths that exist, each once.
pub fn distinct_programs(paths: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
    let mut seen = HashSet::new();
    paths.flat_map(dunce::canonicalize).filter(move |program| seen.insert(program.clone()))
}

/// Runs an interpreter on code of ours that prints JSON.
pub fn ask<Answer: DeserializeOwned>(interpreter: &Path, arguments: &[&str]) -> Option<Answer> {
    let mut command = process::command(interpreter);
    command.envs(process::system_variables()).args(arguments);
    let mut child = command.stderr(std::process::Stdio::null()).spawn().ok()?;
    let deadline = Instant::now() + PATIENCE;
    while child.try_wait().ok()?.is_none() {
        if Instant::now() > deadline {
            process::end(&mut child);
            return None;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    serde_json::from_slice(&child.wait_with_output().ok()?.stdout).ok()
}
