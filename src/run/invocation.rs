//! How a script is started, and how its ending is read. Everything else on the run path is the same for
//! every kind of script.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::PreparedRun;
use super::result::{MAX_STDOUT, Request, RunResult};
use crate::environment::Lease;
use crate::error::{Error, Kind, Result};
use crate::process;
use crate::sandbox::{Ending, Job, Reach, Resource, Rules};
use crate::skill::manifest::Script;
use crate::store::Config;
use crate::store::folder::{self, Purpose};

const CERTIFICATE_VARIABLES: [&str; 3] = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];
const SYSTEM_PROGRAMS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

/// Writes the approved bytes and the request into the run folder, and describes the job.
pub fn stage(run: &PreparedRun, environment: Option<&Lease>, config: &Config) -> Result<Job> {
    let (script, folder) = (run.approved.script(), &run.folder);
    folder::write(&folder.skill(), run.approved.snapshot().files(), Purpose::Running)?;
    let inputs = run.inputs.iter().map(|input| input.copy.as_str()).collect();
    let request = Request { parameters: run.arguments.parameters(), inputs };
    fs_err::write(folder.request(), serde_json::json!(request).to_string())?;
    let entry = text(&folder.skill().join(script.entry.as_str()));
    let (program, arguments) = match environment {
        Some(environment) if !script.is_shell() => {
            (environment.python(), vec!["-B".into(), "-X".into(), "utf8".into(), entry])
        }
        _ => (bash()?, vec![entry]),
    };
    let mut variables = variables(run, environment)?;
    let mut reach = Reach::Nothing;
    if !script.network.is_denied() {
        reach = Reach::Hosts(Rules { hosts: script.network.hosts().clone(), connect_to: config.connect_to() });
        if let Some(certificates) = &config.ca_file {
            let copy = folder.work().join("certificates.pem");
            fs_err::copy(certificates, &copy).map_err(|error| Error::from(error).about("ca_file in config.toml"))?;
            variables.extend(CERTIFICATE_VARIABLES.map(|name| (name.to_owned(), text(&copy))));
        }
    }
    Ok(Job {
        program,
        arguments,
        variables,
        folder: folder.work(),
        readable: environment.map(Lease::readable).into_iter().flatten().chain([folder.skill()]).collect(),
        stdin: None,
        reach,
        limits: script.limits,
        timeout: Duration::from_secs(script.timeout_seconds),
        max_stdout: MAX_STDOUT,
    })
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn bash() -> Result<PathBuf> {
    SYSTEM_PROGRAMS.iter().map(|folder| Path::new(folder).join("bash")).find(|bash| bash.is_file()).ok_or_else(|| {
        Kind::NotReady.because("this is a shell script, and bash is not installed").hint("Install bash.")
    })
}

fn variables(run: &PreparedRun, environment: Option<&Lease>) -> Result<BTreeMap<String, String>> {
    let mut variables = process::variables(|name| name == "LANG" || name == "TZ" || name.starts_with("LC_"));
    // The script's own children must speak UTF-8 too.
    variables.retain(|name, value| name == "TZ" || value.to_ascii_lowercase().replace('-', "").contains("utf8"));
    variables.entry("LANG".into()).or_insert_with(|| "C.UTF-8".into());
    variables.extend(process::system_variables());
    let programs = environment.map(Lease::programs).into_iter().chain(SYSTEM_PROGRAMS.map(PathBuf::from));
    let path = std::env::join_paths(programs).map_err(|error| {
        Kind::Refused
            .because(format!("the home's path cannot be put on PATH: {error}"))
            .hint("Choose another with --home.")
    })?;
    let ours = [
        ("PATH", path.into()),
        ("HOME", run.folder.script_home()),
        ("TMPDIR", run.folder.temporary()),
        ("CW_REQUEST", run.folder.request()),
        ("CW_OUTPUT_DIR", run.folder.outputs()),
    ];
    variables.extend(ours.map(|(name, path)| (name.to_owned(), text(&path))));
    Ok(variables)
}

pub fn interpret(script: &Script, ending: Ending, stdout: &[u8]) -> Result<RunResult> {
    match ending {
        Ending::Exited(0) => RunResult::from_stdout(stdout),
        // A script that gives a reason may also exit with a failure, as is the custom.
        Ending::Exited(_) => Err(RunResult::from_stdout(stdout)
            .err()
            .filter(|error| error.kind() == Kind::Script)
            .unwrap_or_else(|| Kind::Exit.because("the script failed"))),
        Ending::Signalled(signal) => Err(Kind::Exit.because(format!("the script was ended by signal {signal}"))),
        Ending::TimedOut => {
            Err(Kind::Timeout.because(format!("the script ran past its {} seconds", script.timeout_seconds)))
        }
        Ending::Exceeded(resource) => Err(exceeded(script, resource)),
        Ending::Stopped => Err(super::cancelled()),
    }
}

fn exceeded(script: &Script, resource: Resource) -> Error {
    let limits = script.limits;
    let (key, value) = match resource {
        Resource::Memory => ("memory_mb", limits.memory_mb),
        Resource::Processes => ("processes", limits.processes),
        Resource::Disk => ("disk_mb", limits.disk_mb),
        Resource::Cpu => ("cpu_seconds", limits.cpu_seconds),
        Resource::Stdout => return Kind::BadResult.because("the script printed more than 64 KiB"),
    };
    Kind::Limit.because(format!("the script passed its limit `{key}: {value}`"))
}
