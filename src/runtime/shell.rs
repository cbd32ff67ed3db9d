//! Shell scripts. They run in the system's bash, and need no build.

use std::path::{Path, PathBuf};

use super::{Command, Runtime, has_crash_report, node, program_folders, python};
use crate::environment::Lease;
use crate::error::{Kind, Result};

pub struct Shell;

impl Runtime for Shell {
    fn require_installed(&self) -> Result<()> {
        find_bash().map(drop)
    }

    fn command(&self, entry: &Path, _: Option<&Lease>) -> Result<Command> {
        let arguments = vec![entry.to_string_lossy().into_owned()];
        Ok(Command { program: find_bash()?, arguments, variables: Vec::new() })
    }

    /// bash has no crash report, but many shell scripts hand their work to Python or Node. If that is not the skill's
    /// own, it leaves no report, and only what it printed shows the crash.
    fn has_crashed(&self, script_folder: &Path, stderr: &[u8]) -> bool {
        has_crash_report(script_folder) || python::has_traceback(stderr) || node::has_stack_trace(stderr)
    }
}

fn find_bash() -> Result<PathBuf> {
    if cfg!(windows) {
        return Err(Kind::NotReady
            .because("this is a shell script, and bash does not run in the sandbox on Windows")
            .hint("Run skillgate under WSL2 for this script."));
    }
    program_folders().iter().map(|folder| folder.join("bash")).find(|bash| bash.is_file()).ok_or_else(|| {
        Kind::NotReady.because("this is a shell script, and bash is not installed").hint("Install bash.")
    })
}
