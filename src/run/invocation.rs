//! How a script is started: its files, its words and its variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::PreparedRun;
use super::result::{MAX_STDOUT, Request};
use crate::environment::Lease;
use crate::error::{Error, Kind, Result};
use crate::process;
use crate::sandbox::{Job, Reach, Rules};
use crate::skill::manifest::{CommandLine, INPUTS, Stdout, Type};
use crate::store::folder::{self, Purpose};
use crate::store::{Config, create_private_folder};

const CERTIFICATE_VARIABLES: [&str; 3] = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

/// Writes the approved bytes and the request into the run folder, and describes the job.
pub fn stage(run: &PreparedRun, environment: Option<&Lease>, config: &Config) -> Result<Job> {
    let (script, folder) = (run.approved.script(), &run.folder);
    folder::write(&folder.skill(), run.approved.snapshot().files(), Purpose::Running)?;
    let inputs = run
        .inputs
        .named_by(INPUTS)
        .map(|input| format!("in/{}", text(&input.copy).replace(std::path::MAIN_SEPARATOR, "/")))
        .collect();
    let request = Request { parameters: run.arguments.parameters(), inputs };
    fs_err::write(folder.request(), serde_json::json!(request).to_string())?;
    let entry = text(&folder.skill().join(script.entry.as_str().replace('/', std::path::MAIN_SEPARATOR_STR)));
    let (program, mut arguments) = match environment {
        Some(environment) if !script.is_shell() => {
            (environment.python(), vec!["-B".into(), "-X".into(), "utf8".into(), entry])
        }
        _ => (bash()?, vec![entry]),
    };
    let (mut start_in, mut stdin) = (folder.work(), None);
    if let Some(line) = &script.command_line {
        start_in = folder.here();
        create_private_folder(&start_in)?;
        arguments.extend(words(run, line)?);
        stdin = line.stdin.as_deref().map_or(Ok(None), |name| stdin_file(run, name))?;
    }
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
        start_in,
        stdin,
        reach,
        limits: script.limits,
        timeout: Duration::from_secs(script.timeout_seconds),
        max_stdout: if script.stdout() == Stdout::Json { MAX_STDOUT } else { script.limits.disk_mb << 20 },
    })
}

/// Also makes the output folders that the script expects to find.
fn words(run: &PreparedRun, line: &CommandLine) -> Result<Vec<String>> {
    let (parameters, values) = (&run.approved.script().parameters, run.arguments.parameters());
    let output = |name: &str| {
        let is_output = parameters.properties.get(name)?.kind == Type::Output;
        values.get(name)?.as_str().filter(|_| is_output).map(|value| text(&run.folder.outputs().join(value)))
    };
    for folder in values.keys().filter_map(|name| output(name)).filter(|path| path.ends_with('/')) {
        create_private_folder(folder.as_ref())?;
    }
    line.words(parameters, values, |name| {
        run.inputs
            .named_by(name)
            .map(|input| text(&run.folder.inputs().join(&input.copy)))
            .chain(output(name))
            .collect()
    })
}

fn stdin_file(run: &PreparedRun, name: &str) -> Result<Option<PathBuf>> {
    if let Some(input) = run.inputs.named_by(name).next() {
        return Ok(Some(run.folder.inputs().join(&input.copy)));
    }
    let Some(content) = run.arguments.parameters().get(name).and_then(|value| value.as_str()) else { return Ok(None) };
    let path = run.folder.work().join("stdin");
    fs_err::write(&path, content)?;
    Ok(Some(path))
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn system_programs() -> Vec<PathBuf> {
    if cfg!(windows) {
        return vec![process::system_folder()];
    }
    let homebrew = cfg!(target_os = "macos").then_some("/opt/homebrew/bin");
    homebrew.into_iter().chain(["/usr/local/bin", "/usr/bin", "/bin"]).map(PathBuf::from).collect()
}

pub fn bash() -> Result<PathBuf> {
    if cfg!(windows) {
        return Err(Kind::NotReady
            .because("this is a shell script, and bash does not run in the sandbox on Windows")
            .hint("Run skillgate under WSL2 for this script."));
    }
    system_programs().iter().map(|folder| folder.join("bash")).find(|bash| bash.is_file()).ok_or_else(|| {
        Kind::NotReady.because("this is a shell script, and bash is not installed").hint("Install bash.")
    })
}

fn variables(run: &PreparedRun, environment: Option<&Lease>) -> Result<BTreeMap<String, String>> {
    let mut variables = process::variables(|name| name == "LANG" || name == "TZ" || name.starts_with("LC_"));
    // The script's own children must speak UTF-8 too.
    variables.retain(|name, value| name == "TZ" || value.to_ascii_lowercase().replace('-', "").contains("utf8"));
    variables.entry("LANG".into()).or_insert_with(|| "C.UTF-8".into());
    variables.extend(process::system_variables());
    let programs = environment.map(Lease::programs).into_iter().chain(system_programs());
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
    if cfg!(windows) {
        // There Python takes no notice of LANG.
        variables.insert("PYTHONUTF8".into(), "1".into());
        variables.extend(["TEMP", "TMP"].map(|name| (name.to_owned(), text(&run.folder.temporary()))));
    }
    Ok(variables)
}
