//! What macOS and Windows share: this program starts itself again as the keeper of one confined tree.
//!
//! The keeper reads its order from stdin, and ends the tree when stdin closes, for whatever reason. It passes its own
//! stdout and stderr on, and leaves its report in a file that the job cannot reach.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use super::disk::folder_size;
use super::{Ending, Job, LAUNCH_ARGUMENT, Resource, Streams, Tree, failure};
use crate::error::Result;
use crate::process;

const TICK: Duration = Duration::from_millis(5);
const LOOK_EVERY: Duration = Duration::from_millis(50);

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub job: Job,
    pub proxy_port: Option<u16>,
    report: PathBuf,
}

type Report = Result<Ending, String>;

/// What each of the two systems provides. Dropping it ends the tree, and waits until it is gone.
pub trait Confinement: Sized {
    fn spawn_keeper(command: &mut Command) -> io::Result<Child> {
        command.spawn()
    }

    /// The program does not start unless every step succeeds.
    fn start(order: &Order) -> io::Result<Self>;

    fn ending(&mut self) -> io::Result<Option<Ending>>;

    /// The limit on memory, processes or CPU time that the tree has passed, if any.
    fn exceeded(&mut self) -> io::Result<Option<Resource>>;

    /// A folder that the system gives the job to write in, besides its own.
    fn extra_folder(&self) -> Option<PathBuf> {
        None
    }

    /// Ends what is left of a job whose keeper was killed.
    fn abandon(_: &Job) {}
}

pub struct Kept {
    keeper: Child,
    report: TempPath,
    job: Job,
    abandon: fn(&Job),
}

pub fn start<C: Confinement>(job: Job, proxy_port: Option<u16>) -> Result<(Kept, Streams)> {
    spawn::<C>(job, proxy_port).map_err(|error| failure("starting the launcher", error))
}

fn spawn<C: Confinement>(job: Job, proxy_port: Option<u16>) -> io::Result<(Kept, Streams)> {
    let report = tempfile::NamedTempFile::new()?.into_temp_path();
    let order = Order { job, proxy_port, report: report.to_path_buf() };
    let line = serde_json::to_string(&order)? + "\n";
    let mut command = process::command(std::env::current_exe()?);
    command.arg(LAUNCH_ARGUMENT).envs(process::system_variables()).stdin(Stdio::piped());
    let mut kept = Kept { keeper: C::spawn_keeper(&mut command)?, report, job: order.job, abandon: C::abandon };
    let Child { stdin: Some(stdin), stdout, stderr, .. } = &mut kept.keeper else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    stdin.write_all(line.as_bytes())?;
    let (stdout, stderr) = stdout.take().zip(stderr.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((kept, Streams { stdout: Box::new(stdout), stderr: Box::new(stderr) }))
}

impl Tree for Kept {
    fn wait(&mut self, patience: Duration) -> Result<Option<Ending>> {
        let deadline = Instant::now() + patience;
        while self.keeper.try_wait()?.is_none() {
            if Instant::now() >= deadline {
                return Ok(None);
            }
            std::thread::sleep(TICK);
        }
        let report = serde_json::from_slice::<Report>(&fs_err::read(&self.report)?);
        let report = report.map_err(|_| failure("supervising the script", "the supervisor was killed"))?;
        report.map(Some).map_err(|cause| failure("confining the script", cause))
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        // Waiting closes the keeper's stdin first.
        if !self.keeper.wait().is_ok_and(|status| status.success()) {
            (self.abandon)(&self.job);
        }
    }
}

/// The keeper's `main`.
pub fn launch<C: Confinement>() -> ! {
    let order = io::stdin().lines().next().and_then(|line| serde_json::from_str::<Order>(&line.ok()?).ok());
    let reported = order.is_some_and(|order| {
        let report: Report = keep::<C>(&order).map_err(|error| error.to_string());
        std::fs::write(&order.report, serde_json::json!(report).to_string()).is_ok()
    });
    std::process::exit(i32::from(!reported))
}

fn keep<C: Confinement>(order: &Order) -> io::Result<Ending> {
    let Job { folder, limits, timeout, .. } = &order.job;
    let allowed = folder_size(folder, u64::MAX).saturating_add(limits.disk_mb << 20);
    let mut tree = C::start(order)?;
    let extra = tree.extra_folder();
    let is_full = || {
        extra.iter().chain([folder]).map(|folder| folder_size(folder, allowed)).fold(0, u64::saturating_add) > allowed
    };
    let server = std::thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    let (started, mut next_look) = (Instant::now(), Instant::now() + LOOK_EVERY);
    loop {
        let (ending, now) = (tree.ending()?, Instant::now());
        if ending.is_some() || now >= next_look {
            if let Some(resource) = tree.exceeded()?.or_else(|| is_full().then_some(Resource::Disk)) {
                return Ok(Ending::Exceeded(resource));
            }
            next_look = Instant::now() + (now.elapsed() * 10).clamp(LOOK_EVERY, 10 * LOOK_EVERY);
        }
        match ending {
            Some(ending) => return Ok(ending),
            None if server.is_finished() => return Ok(Ending::Stopped),
            None if started.elapsed() >= *timeout => return Ok(Ending::TimedOut),
            None => std::thread::sleep(TICK),
        }
    }
}
