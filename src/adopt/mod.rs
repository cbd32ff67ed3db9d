//! Drafts a manifest and lock files for a skill that has scripts and neither, and gives a review its hints.
//!
//! Invariant: the skill's scripts are parsed and never run, and even the parser is sandboxed. Nothing is fetched
//! before [`lock`] or [`lock_npm`], which take the packages that a person has seen. No host is allowed before
//! [`Draft::allow_hosts`].

mod hints;
mod neighbours;
mod npm;
mod packages;
mod reading;
mod wishes;

use std::collections::BTreeSet;

pub use hints::Hints;
pub use neighbours::Neighbours;
use npm::WantedFromNpm;
pub use npm::{LockedFromNpm, NpmWishes, lock_npm};
pub use packages::{Locked, Wanted, lock};
use reading::{Entry, Reading};
use serde::Deserialize;
use serde_json::json;
pub use wishes::{LockFiles, Wishes};

use crate::error::Result;
use crate::runtime::node::discovery;
use crate::skill::manifest::{self, Credential, DRAFT_MARK, Host, Manifest, NodeRequirement, PythonRequirement};
use crate::skill::{Files, Language, LockFile, MAX_YAML_BYTES, Skill, SkillPath, is_typescript};
use crate::store::Home;

/// Room for the head of the manifest and the comments on its hosts.
const SPARE_BYTES: usize = 16 << 10;

#[derive(Deserialize)]
pub struct Skipped {
    pub path: String,
    pub why: String,
}

/// The hosts that one script calls, with the keys that it would send them.
pub struct HostOffer {
    pub script: String,
    pub hosts: BTreeSet<Host>,
    pub credentials: Vec<Credential>,
}

pub struct Draft {
    /// It has no problems, unless `scripts` is empty. Its hosts are comments until they are allowed.
    pub manifest: String,
    pub python: PythonRequirement,
    pub node: Option<NodeRequirement>,
    pub scripts: Vec<String>,
    pub skipped: Vec<Skipped>,
    /// The libraries and tests.
    pub passed_over: Vec<String>,
    /// Empty if the skill has a lock file of its own.
    pub packages: Vec<Wanted>,
    pub npm_packages: NpmWishes,
    pub offers: Vec<HostOffer>,
    /// What the scripts seem to need, and the manifest does not give them.
    pub notes: Vec<String>,
    head: String,
    entries: Vec<Entry>,
}

impl Draft {
    /// For the scripts that a person has agreed to.
    pub fn allow_hosts(&mut self, scripts: &[String]) {
        self.manifest = manifest_text(&self.head, &self.entries, scripts);
    }
}

/// Also true of a script that cannot be run, so that adopting it gives the reason.
pub fn is_adoptable(files: &Files) -> bool {
    !files.has_manifest()
        && files.iter().any(|(path, bytes)| {
            Language::of(path).is_some() || path.has_extension(".ps1") || bytes.starts_with(b"#!/")
        })
}

pub fn draft(home: &Home, files: &Files, neighbours: &Neighbours) -> Result<Draft> {
    let Reading { python, scripts, mut skipped, passed_over, mut packages, mut notes } =
        reading::read(home, files, neighbours)?;
    if LockFile::is_in(files) {
        packages.clear();
    }
    let python = python.parse().or_else(|_| ">=3.9".parse())?;
    let python = if packages.is_empty() { python } else { packages::python_for_lock(python) };
    let head = head_for(&scripts, &python, files);
    let (mut entries, mut offers, mut size) = (Vec::new(), Vec::new(), SPARE_BYTES);
    for entry in without_other_runtimes(scripts, &head, files, &mut skipped)? {
        size += entry.yaml.len() + entry.network.iter().map(String::len).sum::<usize>();
        match check(&entry, &head, files) {
            Ok(offer) if size <= MAX_YAML_BYTES => {
                offers.extend(Some(offer).filter(|offer| !offer.hosts.is_empty()));
                entries.push(entry);
            }
            Ok(_) => skipped.push(Skipped { path: entry.path, why: "The manifest is full.".to_owned() }),
            Err(why) => {
                let why = format!("The draft of {} is not valid: {why}", entry.name);
                skipped.push(Skipped { path: entry.path, why });
            }
        }
    }
    let head = head_for(&entries, &python, files);
    let node: Option<NodeRequirement> = node_for(&entries).map(str::parse).transpose()?;
    if let Some(requirement) = node.clone() {
        let is_entry = |path: &SkillPath| entries.iter().any(|entry| entry.path == path.as_str());
        let runs_typescript = files.iter().any(|(path, _)| is_typescript(path) && is_entry(path));
        if let Err(missing) = (discovery::Wanted { requirement, runs_typescript }).find() {
            notes.push(missing.to_string());
        }
    }
    Ok(Draft {
        manifest: manifest_text(&head, &entries, &[]),
        python,
        node,
        scripts: entries.iter().map(|entry| entry.name.clone()).collect(),
        skipped,
        passed_over,
        packages,
        npm_packages: npm::wishes(entries.iter().flat_map(|entry| &entry.npm_packages), files),
        offers,
        notes,
        head,
        entries,
    })
}

/// The reader writes each as `>=` and a version of two digits, so the last in the alphabet is the strictest.
fn node_for(entries: &[Entry]) -> Option<&str> {
    entries.iter().filter_map(|entry| entry.node.as_deref()).max()
}

fn head_for(entries: &[Entry], python: &PythonRequirement, files: &Files) -> String {
    let mut lines = vec![format!("{DRAFT_MARK} from reading the scripts. Check each line marked as a guess.")];
    if entries.iter().any(|entry| entry.needs_python) || LockFile::find(files).is_some() {
        lines.push(format!("python: {}", json!(python.to_string())));
    }
    lines.extend(node_for(entries).map(|node| format!("node: {}", json!(node))));
    lines.join("\n") + "\nscripts:\n"
}

fn manifest_text(head: &str, entries: &[Entry], with_hosts: &[String]) -> String {
    let texts: Vec<_> = entries.iter().map(|entry| entry_text(entry, with_hosts.contains(&entry.name))).collect();
    format!("{head}{}", texts.join("\n"))
}

fn entry_text(Entry { yaml, network, .. }: &Entry, allows_hosts: bool) -> String {
    if network.is_empty() {
        return yaml.clone();
    }
    let (remark, start) = if allows_hosts {
        ("guess: the hosts that it calls", "    ")
    } else {
        ("It calls these hosts. To allow that, remove the # from what follows.", "    # ")
    };
    let lines: Vec<_> = network.iter().map(|line| format!("{start}{line}\n")).collect();
    format!("{yaml}    # {remark}\n{}", lines.concat())
}

/// Leaves out the scripts that need Bun or Deno.
fn without_other_runtimes(
    mut entries: Vec<Entry>,
    head: &str,
    files: &Files,
    skipped: &mut Vec<Skipped>,
) -> Result<Vec<Entry>> {
    if node_for(&entries).is_none() {
        return Ok(entries);
    }
    // The skill may have a manifest already, when only its packages are locked.
    let mut trial = Files::default();
    for (path, bytes) in files.iter().filter(|(path, bytes)| Language::of_script(path, bytes).is_some()) {
        trial.insert(path.clone(), bytes)?;
    }
    let skill = Skill::read(&trial.with(manifest::FILE, manifest_text(head, &entries, &[]).as_bytes())?);
    entries.retain(|entry| {
        let found = skill.other_runtimes.iter().find(|(name, _)| name.as_str() == entry.name);
        skipped.extend(found.map(|(_, other)| Skipped { path: entry.path.clone(), why: format!("It {other}.") }));
        found.is_none()
    });
    Ok(entries)
}

/// The entry must be one valid command-line script, which reaches no host until the lines for that are added.
fn check(entry: &Entry, head: &str, files: &Files) -> Result<HostOffer, String> {
    let parse = |allows_hosts| {
        let mut problems = Vec::new();
        let text = format!("{head}{}", entry_text(entry, allows_hosts));
        let mut alone = Manifest::parse(text.as_bytes(), files, &mut problems).scripts;
        match (problems.first(), alone.pop()) {
            (Some(problem), _) => Err(problem.to_string()),
            (None, Some(script)) if alone.is_empty() && script.command_line.is_some() => Ok(script),
            (None, _) => Err("it is not one command-line script".to_owned()),
        }
    };
    if !parse(false)?.network.is_denied() {
        return Err("it allows hosts by itself".to_owned());
    }
    let script = parse(true)?;
    Ok(HostOffer { script: entry.name.clone(), hosts: script.network.hosts().clone(), credentials: script.credentials })
}
