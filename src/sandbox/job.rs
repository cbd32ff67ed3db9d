//! What to run, what it may reach, and how it ended.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::proxy::{Decisions, Rules};
use crate::process;
use crate::skill::manifest::Limits;

/// The variable that names a held job's socket to its supervisor.
///
/// When the program is prepared it writes one byte there. With `W` it then waits for a byte and does the run itself.
/// With `F` it has left a fork, as an orphan, which does that, and it waits for a byte to leave the next one.
pub const HELD: &str = "SKILLGATE_HELD";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// The whole environment.
    pub variables: BTreeMap<String, String>,
    /// The program may write here, and what it adds counts against the disk limit. Where a sandbox can give it a /tmp,
    /// that is the folder `tmp` in here, if there is one.
    pub folder: PathBuf,
    /// `folder`, or one inside it.
    pub start_in: PathBuf,
    /// What it may read and execute, besides the system's own files.
    pub readable: Vec<PathBuf>,
    /// A file to read as standard input. Without one it is empty.
    pub stdin: Option<PathBuf>,
    /// The program is started ahead of its time, and waits as [`HELD`] describes. A run's time and its use of the disk
    /// count from its release.
    pub is_held: bool,
    pub reach: Reach,
    pub limits: Limits,
    pub timeout: Duration,
    pub max_stdout: u64,
}

impl Job {
    /// A job with the default limits, which reaches nothing but `folder`.
    pub fn new(program: &Path, arguments: &[&str], folder: &Path) -> Self {
        const TIMEOUT_SECONDS: u64 = 60;
        Self {
            program: program.to_owned(),
            arguments: arguments.iter().map(|&argument| argument.to_owned()).collect(),
            variables: process::system_variables(),
            folder: folder.to_owned(),
            start_in: folder.to_owned(),
            readable: Vec::new(),
            stdin: None,
            is_held: false,
            reach: Reach::Nothing,
            limits: Limits::default_for(TIMEOUT_SECONDS),
            timeout: Duration::from_secs(TIMEOUT_SECONDS),
            max_stdout: 16 << 20,
        }
    }
}

/// Where a job stands. One that is not held is always running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Preparing,
    Ready {
        /// Whether the run is a fork's, so that more may follow.
        is_forked: bool,
    },
    Running,
    /// The run's processes are dead, and the program that forked them has been stopped since before it.
    Resting,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reach {
    /// No network at all.
    Nothing,
    /// These hosts, through a proxy. The rules stay with the proxy, outside the launcher.
    Hosts(#[serde(skip)] Rules),
    /// For uv and Python's compiler, never for code from a skill: the network, any file to read, and
    /// this cache to write.
    Installer { cache: PathBuf },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Resource {
    Memory,
    Processes,
    Disk,
    Cpu,
    Stdout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    Exceeded(Resource),
    TimedOut,
    /// The caller asked for it.
    Stopped,
}

#[derive(Debug)]
pub struct Outcome {
    pub ending: Ending,
    /// Its start and its end, if it is long.
    pub stderr: Vec<u8>,
    pub duration: Duration,
    pub hosts: Decisions,
}
