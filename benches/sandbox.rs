//! What the sandbox adds to a bare start of the same script: `cargo bench --bench sandbox`.
#![expect(clippy::print_stdout, reason = "a benchmark reports")]

use std::time::{Duration, Instant};

use skillgate::error::Result;
use skillgate::process;
use skillgate::runtime::python::discovery;
use skillgate::sandbox::{self, Ending, Job, Sandbox};

const ROUNDS: usize = 200;

fn main() -> Result<()> {
    if std::env::args_os().nth(1).is_some_and(|first| first == sandbox::LAUNCH_ARGUMENT) {
        sandbox::launch();
    }
    let scratch = tempfile::tempdir()?;
    let python = discovery::find(&">=3.9".parse()?).expect("Python is installed");
    std::fs::write(scratch.path().join("script.py"), "import json\nprint(json.dumps({'summary': 'done'}))")?;
    let job = Job { readable: python.readable(), ..Job::new(&python.executable, &["script.py"], scratch.path()) };
    let sandbox = Sandbox::probe(scratch.path())?;
    let (mut bare, mut confined) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        bare.push(timed(|| {
            Ok(process::command(&job.program).args(&job.arguments).current_dir(&job.folder).output()?.status.success())
        })?);
        confined.push(timed(|| Ok(sandbox.run(&job, &mut Vec::new(), &mut || false)?.ending == Ending::Exited(0)))?);
    }
    let (bare, confined) = (median(bare), median(confined));
    println!("{}, Python {}", sandbox.describe().layers, python.version_text());
    println!(
        "bare {bare:.1} ms, sandboxed {confined:.1} ms, added {:.1} ms (medians of {ROUNDS}, interleaved)",
        confined - bare
    );
    Ok(())
}

fn timed(work: impl FnOnce() -> Result<bool>) -> Result<Duration> {
    // Lets the kernel finish dismantling the previous run, which would be charged to this one.
    std::thread::sleep(Duration::from_millis(20));
    let started = Instant::now();
    assert!(work()?);
    Ok(started.elapsed())
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}
