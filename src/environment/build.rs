//! Builds an environment. The state file is removed first and written last, so a killed build is never ready.

use std::time::Duration;

use super::uv::{self, Uv};
use super::{Environment, Interpreter, State, venv};
use crate::error::{Kind, Result};
use crate::sandbox::{Ending, Job, Sandbox};
use crate::store::{Durability, Lock, folder, if_exists, write_json};
use crate::text;

const RETRY: Duration = Duration::from_millis(25);
/// A look at the state holds the lock for an instant; only a run holds it this often in a row.
const LOOKS: usize = 8;

const NEED: &str = "the skill needs packages";

/// Told each step as it begins.
pub type Progress<'a> = &'a dyn Fn(&str);

impl Environment<'_> {
    /// Builds the environment unless it is ready. If another process is building it, waits for that one.
    pub fn ensure(&self, progress: Progress) -> Result<Interpreter> {
        if self.state() == State::Building {
            progress("Waiting for another build of the same environment");
        }
        let _lock = loop {
            if let State::Ready(interpreter) = self.state() {
                return Ok(interpreter);
            }
            if let Some(lock) = Lock::try_exclusive(&self.lock_path())? {
                break lock;
            }
            std::thread::sleep(RETRY);
        };
        match self.recorded_state() {
            State::Ready(interpreter) => Ok(interpreter),
            _ => self.build_locked(progress),
        }
    }

    /// Discards the environment and builds it again.
    pub fn rebuild(&self, progress: Progress) -> Result<Interpreter> {
        // What works is not discarded for a build that cannot start.
        if !self.lock_file.is_empty() && matches!(self.state(), State::Ready(_)) {
            uv::require(NEED)?;
        }
        for _ in 0..LOOKS {
            if let Some(_lock) = Lock::try_exclusive(&self.lock_path())? {
                return self.build_locked(progress);
            }
            std::thread::sleep(RETRY);
        }
        let why = if self.state() == State::Building { "it is being built" } else { "a script is running in it" };
        Err(Kind::Refused
            .because(format!("the environment of {} cannot be rebuilt while {why}", self.skill))
            .hint(format!("Run `skillgate rebuild {}` when that has ended.", self.skill)))
    }

    fn build_locked(&self, progress: Progress) -> Result<Interpreter> {
        if_exists(fs_err::remove_file(self.state_path()))?;
        folder::remove(&self.folder)?;
        let state = self.fill(progress).map_or_else(|error| State::Failed(error.to_string()), State::Ready);
        if !matches!(state, State::Ready(_)) {
            folder::remove(&self.folder)?;
        }
        write_json(&self.state_path(), &state, Durability::Flushed)?;
        self.require_ready(state)
    }

    fn fill(&self, progress: Progress) -> Result<Interpreter> {
        let interpreter = Interpreter::find(self.python).map_or_else(|| self.download_python(progress), Ok)?;
        venv::create(&self.root(), &interpreter)?;
        self.try_out(&interpreter)?;
        if !self.lock_file.is_empty() {
            let uv = Uv::new(self.home, NEED)?;
            progress(&format!(
                "Downloading and installing {}",
                text::count(self.lock_file.packages().count(), "package")
            ));
            uv.install_packages(&self.folder, &self.root(), self.lock_file)?;
            progress("Compiling bytecode");
            uv.compile(&self.folder, &self.root(), &interpreter)?;
            // The state file must not reach the disk before the packages do.
            #[cfg(target_os = "linux")]
            rustix::fs::syncfs(std::fs::File::open(&self.folder)?).map_err(std::io::Error::from)?;
        }
        Ok(interpreter)
    }

    /// A Python that needs a file outside its own folders would fail every run.
    fn try_out(&self, interpreter: &Interpreter) -> Result<()> {
        let job = Job {
            readable: interpreter.readable(),
            ..Job::new(&interpreter.executable, &["-I", "-S", "-c", ""], &self.folder)
        };
        let outcome = Sandbox::probe(&self.home.scratch_folder()?)?.run(&job, &mut std::io::sink(), &mut || false)?;
        if outcome.ending == Ending::Exited(0) {
            return Ok(());
        }
        let said = text::cut(&text::folded(&String::from_utf8_lossy(&outcome.stderr)), 300);
        Err(Kind::NotReady
            .because(format!("{} does not start in the sandbox ({said})", interpreter.executable.display()))
            .hint("Put another Python first on PATH."))
    }

    /// It goes into the environment's own folder, and so is removed with it.
    fn download_python(&self, progress: Progress) -> Result<Interpreter> {
        let found: std::collections::BTreeSet<_> = Interpreter::installed().map(|python| python.version).collect();
        let found = text::list(found.iter().map(|[major, minor, micro]| format!("{major}.{minor}.{micro}")));
        let need = format!(
            "no installed Python matches {} (found: {})",
            self.python,
            if found.is_empty() { "none" } else { &found }
        );
        let uv = Uv::new(self.home, &need)?;
        progress(&format!("Downloading Python {}", self.python));
        let folder = self.folder.join("python");
        uv.install_python(self.python, &folder).map_err(|error| error.about(&need))?;
        Interpreter::find_under(&folder, self.python)
            .ok_or_else(|| Kind::NotReady.because(need).hint("Install one that does."))
    }
}
