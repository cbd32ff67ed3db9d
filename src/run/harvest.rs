//! Reads how a script ended, and finds its report and its files.
//!
//! Invariant: what a script printed reaches the report only under `stdout: json` or `stdout: summary`.

use std::io::Read;
use std::path::Path;

use super::crash;
use super::outputs::{Leftovers, OutputKind, Sorted};
use super::prepared::{NamedOutput, PreparedRun};
use super::report::{MAX_STDOUT, Report};
use super::run_folder::WORK;
use crate::error::{Error, Kind, Result};
use crate::sandbox::{Ending, Outcome, Resource};
use crate::skill::manifest::{Script, Stdout};
use crate::{runtime, text};

/// The first `limit` bytes of what the script printed, and how many more there are.
pub fn printed(path: &Path, limit: u64) -> std::io::Result<(Vec<u8>, u64)> {
    let file = fs_err::File::open(path)?;
    let (size, mut start) = (file.metadata()?.len(), Vec::new());
    file.take(limit).read_to_end(&mut start)?;
    Ok((start, size.saturating_sub(limit)))
}

pub fn harvest(run: &PreparedRun, outcome: &Outcome, leftovers: &Result<Leftovers>) -> Result<(Report, Sorted)> {
    let (script, folder) = (run.approved.script(), &run.folder);
    let code = exit_code(script, outcome.ending)?;
    let (stdout, _) = printed(&folder.stdout(), MAX_STDOUT)?;
    let verdict = script.command_line.as_ref().and_then(|line| line.exit_messages.get(&code));
    let has_crashed = || runtime::of(script.language).has_crashed(&folder.work(), &outcome.stderr);
    if code != 0 && (verdict.is_none() || has_crashed()) {
        return Err(failure(run, code, &stdout));
    }
    let report = match (script.stdout(), verdict) {
        (Stdout::Json, None) => Report::from_stdout(&stdout)?,
        (Stdout::Json, Some(verdict)) => {
            Report { summary: verdict.clone(), ..Report::from_stdout(&stdout).unwrap_or_default() }
        }
        (Stdout::Summary, _) => {
            let shown = format!("{}\n{}", verdict.map_or("", String::as_str), String::from_utf8_lossy(&stdout));
            Report { summary: shown.trim().to_owned(), ..Report::default() }
        }
        _ => Report { summary: verdict.cloned().unwrap_or_default(), ..Report::default() },
    };
    let sorted = leftovers.as_ref().map_err(Clone::clone)?.sort(run, !stdout.is_empty())?;
    if code == 0 {
        require_named_outputs(run, &sorted)?;
    }
    Ok((report, sorted))
}

fn require_named_outputs(run: &PreparedRun, sorted: &Sorted) -> Result<()> {
    let (script, given) = (run.approved.script(), run.named_outputs());
    // A file belongs to the longest name that it starts with.
    let owner = |file: &Path| {
        let is_owner = |output: &&NamedOutput| {
            let below = file.strip_prefix(Path::new(WORK).join(&output.folder));
            below.is_ok_and(|below| text::with_slashes(&below.to_string_lossy()).starts_with(output.name))
        };
        given.iter().filter(is_owner).max_by_key(|output| output.name.len()).map(|output| output.argument)
    };
    let made = sorted.selection.outputs.iter().filter(|output| output.kind == OutputKind::Made);
    let written: Vec<_> = made.filter_map(|output| owner(&output.source)).collect();
    if let Some(name) = given.iter().map(|output| output.argument).find(|argument| !written.contains(argument)) {
        let discarded =
            sorted.losses.warning(&script.outputs).map(|warning| format!(". {warning}")).unwrap_or_default();
        let written = text::list(run.arguments.names(name).iter().map(|(written, _)| text::quoted(written)));
        return Err(Kind::BadResult.because(format!("the script left no file at {name}, {written}{discarded}")));
    }
    Ok(())
}

fn exit_code(script: &Script, ending: Ending) -> Result<i32> {
    match ending {
        Ending::Exited(code) => Ok(code),
        Ending::Signalled(signal) => Err(Kind::Exit.because(format!("the script was ended by signal {signal}"))),
        Ending::TimedOut => {
            Err(Kind::Timeout.because(format!("the script ran past its {} seconds", script.timeout_seconds)))
        }
        Ending::Exceeded(resource) => Err(exceeded(script, resource)),
        Ending::Stopped => Err(Error::cancelled()),
    }
}

fn failure(run: &PreparedRun, code: i32, stdout: &[u8]) -> Error {
    let script = run.approved.script();
    // A script that gives a reason may also exit with a failure, as is the custom.
    let reason = (script.stdout() == Stdout::Json).then(|| Report::from_stdout(stdout).err()).flatten();
    if let Some(reason) = reason.filter(|error| error.kind() == Kind::Script) {
        return reason;
    }
    Kind::Exit.because(match (crash::describe(run), code, &script.command_line) {
        (Some(crash), ..) => format!("the script failed with {crash}"),
        (None, 2, Some(_)) => "the script failed, in the way that often means its arguments do not fit".to_owned(),
        (None, ..) => "the script failed".to_owned(),
    })
}

fn exceeded(script: &Script, resource: Resource) -> Error {
    let limits = script.limits;
    let (key, value) = match resource {
        Resource::Memory => ("memory_mb", limits.memory_mb),
        Resource::Processes => ("processes", limits.processes),
        Resource::Cpu => ("cpu_seconds", limits.cpu_seconds),
        Resource::Stdout if script.stdout() == Stdout::Json => {
            return Kind::BadResult.because("the script printed more than 64 KiB");
        }
        Resource::Disk | Resource::Stdout => ("disk_mb", limits.disk_mb),
    };
    Kind::Limit.because(format!("the script passed its limit `{key}: {value}`"))
}
