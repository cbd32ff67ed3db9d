//! The system's own programs, which every script may start.

use std::path::PathBuf;

use crate::process;

pub fn program_folders() -> Vec<PathBuf> {
    if cfg!(windows) {
        return vec![process::system_folder()];
    }
    let homebrew = cfg!(target_os = "macos").then_some("/opt/homebrew/bin");
    homebrew.into_iter().chain(["/usr/local/bin", "/usr/bin", "/bin"]).map(PathBuf::from).collect()
}
