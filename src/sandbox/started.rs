//! Stays with a job from the server's side: collects its output, and ends it when it must stop.

use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::job::{Ending, Job, Outcome, Phase, Resource};
use super::proxy::Proxy;
use super::{Backend, Streams, Tree, backend, capture, failure};
use crate::error::Result;

/// How long a cancellation or a timeout can go unnoticed.
const TICK: Duration = Duration::from_millis(20);

/// Each back end keeps the time itself, from the program's start. This much later the server steps in.
const SET_UP: Duration = Duration::from_secs(if cfg!(windows) { 120 } else { 1 });

const MAX_EARLY_OUTPUT: u64 = 1 << 20;

type SystemTree = <backend::System as Backend>::Tree;

/// A job that is under way, or held. Dropping it ends it.
pub struct Started {
    /// `None` once it has ended for good.
    tree: Option<SystemTree>,
    streams: Streams,
    /// What a held job printed before its first run. Each run's output starts with it, as after a start of its own.
    early_stdout: Vec<u8>,
    early_stderr: Vec<u8>,
    has_run: bool,
    proxy: Option<Arc<Proxy>>,
    job: Job,
}

impl Started {
    pub(super) fn new(tree: SystemTree, streams: Streams, proxy: Option<Arc<Proxy>>, job: Job) -> Self {
        let (early_stdout, early_stderr) = (Vec::new(), Vec::new());
        Self { tree: Some(tree), streams, early_stdout, early_stderr, has_run: false, proxy, job }
    }

    /// `None` once the job has ended for good.
    pub fn phase(&self) -> Option<Phase> {
        self.tree.as_ref().map(Tree::phase)
    }

    /// The phase of a held job, after taking in what it has reported meanwhile.
    pub fn look(&mut self) -> Option<Phase> {
        // One report may only say that it has started.
        for _ in 0..2 {
            self.tree.take_if(|tree| !matches!(tree.wait(Duration::ZERO), Ok(None)));
        }
        self.phase()
    }

    /// Returns whether the held job can be run now. It gets as long to prepare as it has to run.
    pub fn wait_until_ready(&mut self, should_stop: &mut dyn FnMut() -> bool) -> bool {
        let began = Instant::now();
        while let Some(tree) = &mut self.tree {
            let is_ready = matches!(tree.phase(), Phase::Ready { .. });
            let is_alive = matches!(tree.wait(if is_ready { Duration::ZERO } else { TICK }), Ok(None));
            if !is_alive || !self.keep_early_output() || began.elapsed() >= self.job.timeout || should_stop() {
                self.tree = None;
            } else if is_ready {
                return true;
            }
        }
        false
    }

    /// Returns whether all of it was kept.
    fn keep_early_output(&mut self) -> bool {
        let keep = |stream: &mut dyn Read, kept: &mut Vec<u8>| {
            let room = MAX_EARLY_OUTPUT - kept.len() as u64;
            stream.take(room).read_to_end(kept).is_ok_and(|length| (length as u64) < room)
        };
        self.has_run
            || keep(&mut self.streams.stdout, &mut self.early_stdout)
                && keep(&mut self.streams.stderr, &mut self.early_stderr)
    }

    /// Lets a job that rests prepare another run. Nothing of the last run may be left in its folder.
    pub fn prepare_next_run(&mut self) {
        if let Some(tree) = self.tree.as_mut().filter(|tree| tree.phase() == Phase::Resting) {
            tree.release();
        }
    }

    /// Stays with the job as [`super::Sandbox::run`] does. A held one must be ready, and may rest afterwards.
    pub fn finish(
        &mut self,
        stdout: &mut (dyn Write + Send),
        should_stop: &mut dyn FnMut() -> bool,
    ) -> Result<Outcome> {
        let mut tree = self.tree.take().ok_or_else(|| failure("starting the script", "its sandbox has ended"))?;
        let (job, started) = (&self.job, Instant::now());
        if job.is_held {
            tree.release();
        }
        self.has_run = true;
        let printed = self.early_stdout.as_slice().chain(&mut self.streams.stdout);
        let messages = self.early_stderr.as_slice().chain(&mut self.streams.stderr);
        let overflowed = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let copied = scope.spawn(|| capture::copy_up_to(printed, stdout, job.max_stdout, &overflowed));
            let stderr = scope.spawn(|| capture::ends_of(messages));
            let ending = loop {
                match tree.wait(TICK) {
                    Ok(None) if overflowed.load(Ordering::Relaxed) => break Ok(Ending::Exceeded(Resource::Stdout)),
                    Ok(None) if started.elapsed() >= job.timeout + SET_UP => break Ok(Ending::TimedOut),
                    Ok(None) if should_stop() => break Ok(Ending::Stopped),
                    Ok(None) => {}
                    Ok(Some(ending)) => break Ok(ending),
                    Err(error) => break Err(error),
                }
            };
            let resting = Some(tree).filter(|tree| tree.phase() == Phase::Resting);
            let lost = |_| failure("reading the script's output", "the reader stopped");
            let stderr = stderr.join().map_err(lost)?;
            copied.join().map_err(lost)??;
            let has_overflowed = overflowed.load(Ordering::Relaxed);
            let ending = if has_overflowed { Ending::Exceeded(Resource::Stdout) } else { ending? };
            // Output that was left unread would become the next run's.
            self.tree = resting.filter(|_| !has_overflowed);
            let hosts = self.proxy.take().map(|proxy| proxy.decisions()).unwrap_or_default();
            Ok(Outcome { ending, stderr, duration: started.elapsed(), hosts })
        })
    }
}
