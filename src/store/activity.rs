//! The calls that are under way, in every process that shares the home.
//!
//! Each call is a file in `activity/`, named after a lock that its session holds. The system frees that lock when the
//! process dies, so a killed process's calls are never shown. A call goes on even if it cannot be shown.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::log::{Client, RunId, Via};
use super::{Home, Lock, names_in};

/// A call's file starts with its stage, padded to this width so that it can be replaced in place.
const STAGE_WIDTH: usize = 24;
/// A lock file that is younger may be about to be locked.
const TIME_TO_LOCK: Duration = Duration::from_mins(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Preparing,
    WaitingForPerson,
    WaitingForState,
    WaitingForSlot,
    Running,
}

impl Stage {
    pub fn words(self) -> &'static str {
        match self {
            Self::Preparing => "reading its files",
            Self::WaitingForPerson => "waiting for a person's answer",
            Self::WaitingForState => "waiting for the skill's state",
            Self::WaitingForSlot => "waiting for a free slot",
            Self::Running => "running",
        }
    }

    fn padded(self) -> String {
        format!("{:STAGE_WIDTH$}", serde_plain::to_string(&self).unwrap_or_default())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub run: RunId,
    /// Such as `payroll/check` or `ask_to_read`.
    pub what: String,
    /// The same as `run` for the batch itself.
    pub batch: Option<RunId>,
    pub since: Timestamp,
    pub via: Via,
    pub client: Option<Client>,
    pub pid: u32,
}

impl Call {
    pub fn title(&self) -> String {
        match &self.batch {
            None => self.what.clone(),
            Some(batch) if *batch == self.run => format!("{}, a batch", self.what),
            Some(batch) => format!("{}, in batch {batch}", self.what),
        }
    }
}

#[derive(Serialize)]
pub struct UnderWay {
    #[serde(flatten)]
    pub call: Call,
    pub stage: Stage,
}

fn folder(home: &Home) -> PathBuf {
    home.root().join("activity")
}

/// Where one session shows its calls. It touches no file before the first.
#[derive(Default)]
pub struct Board(OnceLock<(PathBuf, Lock)>);

impl Board {
    pub fn show(&self, home: &Home, call: &Call) -> Activity {
        Activity(self.write(home, call).ok())
    }

    fn write(&self, home: &Home, call: &Call) -> io::Result<PathBuf> {
        if self.0.get().is_none() {
            sweep(home)?;
            let path = folder(home).join(format!("{}.lock", RunId::random()));
            let lock = Lock::exclusive(&path)?;
            self.0.get_or_init(|| (path, lock));
        }
        let (lock_path, _) = self.0.get().ok_or(io::ErrorKind::NotFound)?;
        let path = lock_path.with_extension(call.run.as_str());
        fs_err::write(&path, Stage::Preparing.padded() + &serde_json::to_string(call)?)?;
        Ok(path)
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        if let Some((path, _)) = self.0.get() {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// A call that is shown until this is dropped.
pub struct Activity(Option<PathBuf>);

impl Activity {
    pub fn enter(&self, stage: Stage) {
        if let Some(path) = &self.0 {
            let file = std::fs::File::options().write(true).open(path);
            let _ = file.and_then(|mut file| file.write_all(stage.padded().as_bytes()));
        }
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// Oldest first.
pub fn under_way(home: &Home) -> io::Result<Vec<UnderWay>> {
    let mut calls = Vec::new();
    for path in names_in(&folder(home))?.into_iter().map(|name| folder(home).join(name)) {
        let lock = path.with_extension("lock");
        if path != lock && Lock::is_held(&lock)? {
            calls.extend(read(&path));
        }
    }
    calls.sort_by_key(|found| found.call.since);
    Ok(calls)
}

/// `None` for a call that is just beginning or has just ended.
fn read(path: &Path) -> Option<UnderWay> {
    let content = std::fs::read_to_string(path).ok()?;
    let (stage, call) = content.split_at_checked(STAGE_WIDTH)?;
    Some(UnderWay { stage: serde_plain::from_str(stage.trim_end()).ok()?, call: serde_json::from_str(call).ok()? })
}

/// Deletes what dead processes left.
fn sweep(home: &Home) -> io::Result<()> {
    for path in names_in(&folder(home))?.into_iter().map(|name| folder(home).join(name)) {
        let age = path.metadata().and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok());
        if age > Some(TIME_TO_LOCK) && !Lock::is_held(&path.with_extension("lock"))? {
            let _ = std::fs::remove_file(path);
        }
    }
    Ok(())
}
