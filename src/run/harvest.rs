//! Reads how a script ended, and finds its report and its files.
//!
//! Invariant: what a script printed reaches the report only under `stdout: json` or `stdout: summary`.

use std::io::Read;
use std::path::Path;

use super::outputs::Outputs;
use super::prepared::PreparedRun;
use super::report::{MAX_STDOUT, MAX_SUMMARY, Report};
use crate::error::{Error, Kind, Result};
use crate::sandbox::{Ending, Outcome, Resource};
use crate::skill::manifest::{CommandLine, Script, Stdout, Type};
use crate::{runtime, text};

/// What a script that succeeded left behind.
pub struct Harvest {
    pub report: Report,
    pub outputs: Outputs,
}

/// The first `limit` bytes of what the script printed, and how many more there are.
pub fn printed(path: &Path, limit: u64) -> std::io::Result<(Vec<u8>, u64)> {
    let file = fs_err::File::open(path)?;
    let (size, mut start) = (file.metadata()?.len(), Vec::new());
    file.take(limit).read_to_end(&mut start)?;
    Ok((start, size.saturating_sub(limit)))
}

pub fn harvest(run: &PreparedRun, outcome: &Outcome) -> Result<Harvest> {
    let (script, folder) = (run.approved.script(), &run.folder);
    let code = exit_code(script, outcome.ending)?;
    let (stdout, _) = printed(&folder.stdout(), MAX_STDOUT)?;
    let verdict = script.command_line.as_ref().and_then(|line| line.exit_messages.get(&code));
    let has_crashed = || runtime::of(script.language).has_crashed(&folder.work(), &outcome.stderr);
    if code != 0 && (verdict.is_none() || has_crashed()) {
        return Err(failure(script, code, &stdout));
    }
    let report = match (script.stdout(), verdict) {
        (Stdout::Json, None) => Report::from_stdout(&stdout)?,
        (Stdout::Json, Some(verdict)) => {
            Report { summary: verdict.clone(), ..Report::from_stdout(&stdout).unwrap_or_default() }
        }
        (Stdout::Summary, _) => {
            let shown = format!("{}\n{}", verdict.map_or("", String::as_str), String::from_utf8_lossy(&stdout));
            Report { summary: text::cut(shown.trim(), MAX_SUMMARY), ..Report::default() }
        }
        _ => Report { summary: verdict.cloned().unwrap_or_default(), ..Report::default() },
    };
    let mut outputs = Outputs::new(folder.private())?;
    outputs.gather(&folder.outputs(), &script.outputs)?;
    if let Some(line) = &script.command_line {
        if code == 0 {
            require_named_outputs(run, &outputs)?;
        }
        gather_the_rest(run, line, !stdout.is_empty(), &mut outputs)?;
    }
    Ok(Harvest { report, outputs })
}

fn gather_the_rest(run: &PreparedRun, line: &CommandLine, has_printed: bool, outputs: &mut Outputs) -> Result<()> {
    let script = run.approved.script();
    outputs.gather(&run.folder.here(), &script.outputs)?;
    let mut changed =
        outputs.find(&run.folder.inputs(), &script.outputs, |place, file| run.inputs.is_unchanged(place, file))?;
    // What is made in a copy of the working folder belongs in that folder, not in a subfolder of its name.
    for copy in &run.inputs.working_folder_copies {
        let prefix = format!("{}/", text::with_slashes(&copy.to_string_lossy()));
        let inside = changed.extract_if(.., |(name, _)| name.starts_with(&prefix));
        outputs.extend(inside.map(|(name, place)| (name[prefix.len()..].to_owned(), place)).collect());
    }
    outputs.extend(changed);
    if line.stdout == Stdout::File && has_printed {
        outputs.extend(vec![(format!("{}{}", script.name, line.stdout_extension), "stdout".into())]);
    }
    Ok(())
}

fn require_named_outputs(run: &PreparedRun, outputs: &Outputs) -> Result<()> {
    let script = run.approved.script();
    let declared = script.parameters.properties.iter().filter(|(_, parameter)| parameter.kind == Type::Output);
    let given: Vec<_> =
        declared.filter_map(|(name, _)| Some((name, run.arguments.parameters().get(name)?.as_str()?))).collect();
    // A file belongs to the longest name that it starts with.
    let owner =
        |file: &str| given.iter().filter(|(_, value)| file.starts_with(value)).max_by_key(|(_, value)| value.len());
    if let Some((name, value)) = given.iter().find(|one| !outputs.names().any(|file| owner(file) == Some(one))) {
        let discarded = outputs.warning(&script.outputs).map(|warning| format!(". {warning}")).unwrap_or_default();
        return Err(
            Kind::BadResult.because(format!("the script left no file at {name}, {}{discarded}", text::quoted(value)))
        );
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

fn failure(script: &Script, code: i32, stdout: &[u8]) -> Error {
    // A script that gives a reason may also exit with a failure, as is the custom.
    let reason = (script.stdout() == Stdout::Json).then(|| Report::from_stdout(stdout).err()).flatten();
    reason.filter(|error| error.kind() == Kind::Script).unwrap_or_else(|| match (code, &script.command_line) {
        (2, Some(_)) => Kind::Exit.because("the script failed, in the way that often means its arguments do not fit"),
        _ => Kind::Exit.because("the script failed"),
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
