//! Drafts a manifest and a lock file for a skill that has scripts and neither.
//!
//! Invariant: the skill's scripts are parsed and never run, and even the parser is sandboxed. Nothing is fetched
//! before [`lock`], which takes the packages that a person has seen.

mod packages;

use std::fmt::Write;

use include_dir::{Dir, include_dir};
pub use packages::{Locked, Wanted, lock};
use serde::Deserialize;

use crate::error::{Kind, Result};
use crate::runtime::python::discovery;
use crate::sandbox::{Ending, Job, Sandbox};
use crate::skill::manifest::{DRAFT_MARK, Manifest, PythonRequirement};
use crate::skill::{Files, Language, LockFile};
use crate::store::folder::{self, Purpose};
use crate::store::{Home, create_private_folder};
use crate::text;

static READER: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/adopt/reader");
const OLDEST_READER: [u64; 3] = [3, 9, 0];

/// What the reader prints.
#[derive(Deserialize)]
struct Reading {
    python: String,
    scripts: Vec<Drafted>,
    skipped: Vec<Skipped>,
    packages: Vec<Wanted>,
    notes: Vec<String>,
}

#[derive(Deserialize)]
struct Drafted {
    name: String,
    entry: String,
    yaml: String,
}

#[derive(Deserialize)]
pub struct Skipped {
    pub path: String,
    pub why: String,
}

pub struct Draft {
    /// It has no problems, unless `scripts` is empty.
    pub manifest: String,
    pub python: PythonRequirement,
    pub scripts: Vec<String>,
    pub skipped: Vec<Skipped>,
    /// Empty if the skill has a lock file of its own.
    pub packages: Vec<Wanted>,
    /// The outside programs and hosts that the scripts seem to need.
    pub notes: Vec<String>,
}

pub fn is_adoptable(files: &Files) -> bool {
    !files.has_manifest() && files.iter().any(|(path, _)| Language::of(path).is_some())
}

pub fn draft(home: &Home, files: &Files) -> Result<Draft> {
    let Reading { python, scripts: entries, mut skipped, mut packages, notes } = read(home, files)?;
    if LockFile::is_in(files) {
        packages.clear();
    }
    let python = python.parse().or_else(|_| ">=3.9".parse())?;
    let python = if packages.is_empty() { python } else { packages::python_for_lock(python) };
    let head = format!(
        "{DRAFT_MARK} from reading the scripts. Check each line marked as a guess.\npython: {}\nscripts:\n",
        serde_json::json!(python.to_string())
    );
    let (mut manifest, mut scripts) = (head.clone(), Vec::new());
    for Drafted { name, entry, yaml } in entries {
        let mut problems = Vec::new();
        let alone = Manifest::parse(format!("{head}{yaml}").as_bytes(), files, &mut problems);
        let why = match (problems.first(), &alone.scripts[..]) {
            (Some(problem), _) => problem.to_string(),
            _ if manifest.len() + yaml.len() > crate::skill::MAX_YAML_BYTES - 1024 => "the manifest is full".to_owned(),
            (None, [script]) if script.network.is_denied() && script.command_line.is_some() => {
                let _ = write!(manifest, "{}{yaml}", if scripts.is_empty() { "" } else { "\n" });
                scripts.push(name);
                continue;
            }
            (None, _) => "it is not one command-line script".to_owned(),
        };
        skipped.push(Skipped { path: entry, why: format!("the draft of {name} is not valid: {why}") });
    }
    Ok(Draft { manifest, python, scripts, skipped, packages, notes })
}

fn read(home: &Home, files: &Files) -> Result<Reading> {
    // The newest parser knows the most syntax.
    let newest = discovery::installed().max_by_key(|python| python.version);
    let python = newest.filter(|python| python.version >= OLDEST_READER).ok_or_else(|| {
        Kind::NotReady.because("scripts are read with Python 3.9 or later, and none is installed").hint("Install one.")
    })?;
    let temporary = tempfile::Builder::new().prefix("skillgate-adopt-").tempdir()?;
    let [skill, reader, work] = ["skill", "reader", "work"].map(|name| temporary.path().join(name));
    folder::write(&skill, files, Purpose::Editing)?;
    [&reader, &work].into_iter().try_for_each(|folder| create_private_folder(folder))?;
    READER.files().try_for_each(|file| fs_err::write(reader.join(file.path()), file.contents()))?;
    let [skill, reader, work] = [skill, reader, work].map(|path| dunce::canonicalize(&path).unwrap_or(path));
    let (main, target) = (reader.join("main.py"), skill.to_string_lossy().into_owned());
    let arguments = ["-E", "-S", "-B", "-X", "utf8", &main.to_string_lossy(), &target];
    let readable = [python.readable(), vec![skill, reader]].concat();
    let job = Job { readable, ..Job::new(&python.executable, &arguments, &work) };
    let mut printed = Vec::new();
    let outcome = Sandbox::probe(&home.scratch_folder()?)?.run(&job, &mut printed, &mut || false)?;
    serde_json::from_slice(&printed).ok().filter(|_| outcome.ending == Ending::Exited(0)).ok_or_else(|| {
        let said = String::from_utf8_lossy(&outcome.stderr);
        let last = text::quoted(said.lines().last().unwrap_or_default());
        Kind::Refused
            .because(format!("reading the scripts ended as {:?}, with {last}", outcome.ending))
            .hint("Write skill-scripts.yaml by hand, and please report this as a bug.")
    })
}
