//! package-lock.json, in its versions 2 and 3.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize};

use super::package_json::{USE_THE_REGISTRY, is_from_registry, not_from_registry};
use crate::skill::Problem;
use crate::text;

const MAX_BYTES: usize = 4 << 20;
const RELOCK: &str = "Lock the packages anew with `skillgate lock DIR --upgrade`.";
/// The hashes that pin a package, the strongest first, each with its length in bytes. SHA-1 can be forged.
const HASHES: [(&str, usize); 3] = [("sha512-", 64), ("sha384-", 48), ("sha256-", 32)];
const TOP: &str = "node_modules/";
const NESTED: &str = "/node_modules/";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NpmLock {
    /// Without those for development. Each comes after the package that holds it.
    packages: Vec<NpmPackage>,
    /// What package.json asked for when the lock was made.
    ranges: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NpmPackage {
    /// Such as `node_modules/a/node_modules/@scope/b`.
    pub location: String,
    /// Its name in the registry. Under an alias, scripts import it by another.
    pub name: String,
    pub version: String,
    /// Such as `sha512-`, and the hash in base64.
    pub integrity: String,
    /// The programs that it puts into `.bin`, with their files.
    pub programs: BTreeMap<String, String>,
    systems: Systems,
    #[serde(skip)]
    pub needs_install_script: bool,
}

/// A system, in npm's words.
#[derive(Clone, Debug, Deserialize)]
pub struct Platform {
    os: String,
    cpu: String,
    libc: String,
}

/// The systems that a package is for. An empty list allows all, and `!` before a word rules that one out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Systems {
    #[serde(deserialize_with = "one_or_many")]
    os: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    cpu: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    libc: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Written {
    lockfile_version: u64,
    packages: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "npm's format has these flags")]
struct Entry {
    name: Option<String>,
    version: String,
    resolved: Option<String>,
    integrity: String,
    link: bool,
    dev: bool,
    extraneous: bool,
    optional: bool,
    in_bundle: bool,
    has_install_script: bool,
    dependencies: BTreeMap<String, String>,
    optional_dependencies: BTreeMap<String, String>,
    bin: BTreeMap<String, String>,
    #[serde(flatten)]
    systems: Systems,
}

impl NpmLock {
    pub fn parse(name: &str, bytes: &[u8], problems: &mut Vec<Problem>) -> Self {
        let entries = match read_entries(bytes) {
            Ok(entries) => entries,
            Err(why) => {
                problems.push(Problem::new(name, why, RELOCK));
                return Self::default();
            }
        };
        let mut lock = Self::default();
        let mut faults = Vec::new();
        for (location, entry) in entries.iter().filter(|(_, entry)| !entry.dev && !entry.extraneous) {
            faults.extend(faults_of_dependencies(location, entry, &entries));
            if location.is_empty() {
                lock.ranges =
                    entry.dependencies.clone().into_iter().chain(entry.optional_dependencies.clone()).collect();
            } else if !(entry.in_bundle && (entry.integrity.is_empty() || !lock.has_holder_of(location))) {
                // A bundled package comes inside the archive of another, whose hash covers it.
                match lock.read_package(location, entry) {
                    Ok(package) => lock.packages.push(package),
                    Err(fault) => faults.push(fault),
                }
            }
        }
        for problem in faults.into_iter().map(|(why, fix)| Problem::new(name, why, fix)) {
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        }
        lock
    }

    pub fn packages(&self) -> &[NpmPackage] {
        &self.packages
    }

    /// Leaves out those for other systems, with all that they hold.
    pub fn packages_for(&self, platform: &Platform) -> Vec<&NpmPackage> {
        let others: Vec<_> = self.packages.iter().filter(|package| !package.systems.allow(platform)).collect();
        let is_in = |package: &NpmPackage, other: &NpmPackage| {
            package.location.strip_prefix(&other.location).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.packages.iter().filter(|package| !others.iter().any(|other| is_in(package, other))).collect()
    }

    /// Whether a script can import a package by this name.
    pub fn has(&self, name: &str) -> bool {
        self.packages.iter().any(|package| package.location.strip_prefix(TOP) == Some(name))
    }

    pub(super) fn was_made_for(&self, name: &str, range: &str) -> bool {
        self.ranges.get(name).is_some_and(|locked| locked == range)
    }

    /// Files that differ only in addresses, layout or packages for development give the same text.
    pub fn canonical(&self) -> String {
        serde_json::json!(self.packages).to_string()
    }

    fn has_holder_of(&self, location: &str) -> bool {
        let (holder, _) = split_location(location);
        holder.is_empty() || self.packages.binary_search_by(|package| package.location.as_str().cmp(holder)).is_ok()
    }

    fn read_package(&self, location: &str, entry: &Entry) -> Result<NpmPackage, Fault> {
        let (_, imported_as) = split_location(location);
        let is_download = |address: &String| address.starts_with("https://") || address.starts_with("http://");
        if entry.link || !location.starts_with(TOP) || !entry.resolved.iter().all(is_download) {
            return Err((not_from_registry(imported_as), USE_THE_REGISTRY));
        }
        let (name, shown) = (entry.name.as_deref().unwrap_or(imported_as), text::quoted(imported_as));
        if !is_package_name(name) || !is_package_name(imported_as) || !is_exact_version(&entry.version) {
            return Err((format!("{shown} has no plain name and exact version"), RELOCK));
        }
        let integrity = strongest_hash(&entry.integrity)
            .ok_or_else(|| (format!("{shown} has no SHA-512 or SHA-256 `integrity` hash"), RELOCK))?;
        if !self.has_holder_of(location) {
            return Err((format!("{shown} lies inside a package that is not pinned"), RELOCK));
        }
        Ok(NpmPackage {
            location: location.to_owned(),
            name: name.to_owned(),
            version: entry.version.clone(),
            integrity: integrity.to_owned(),
            programs: entry.bin.clone(),
            systems: entry.systems.clone(),
            needs_install_script: entry.has_install_script && !entry.optional,
        })
    }
}

impl NpmPackage {
    /// The location of the package that holds it, which is empty at the top, and the name that it is imported by.
    pub fn holder_and_name(&self) -> (&str, &str) {
        split_location(&self.location)
    }

    /// Such as `yaml@2.8.1`, or `yaml@2.8.1 as config` under an alias.
    pub fn title(&self) -> String {
        let Self { name, version, .. } = self;
        match self.holder_and_name() {
            (_, alias) if alias != name => format!("{name}@{version} as {alias}"),
            _ => format!("{name}@{version}"),
        }
    }
}

impl Systems {
    fn allow(&self, platform: &Platform) -> bool {
        let allows = |list: &[String], ours: &str| {
            let is_ruled_out = list.iter().any(|word| word.strip_prefix('!') == Some(ours));
            let is_named = list.iter().any(|word| word == ours || word == "any");
            !is_ruled_out && (is_named || list.iter().all(|word| word.starts_with('!')))
        };
        allows(&self.os, &platform.os) && allows(&self.cpu, &platform.cpu) && allows(&self.libc, &platform.libc)
    }
}

/// What is wrong, and the fix.
type Fault = (String, &'static str);

fn read_entries(bytes: &[u8]) -> Result<BTreeMap<String, Entry>, String> {
    if bytes.len() > MAX_BYTES {
        return Err("it is larger than 4 MB".to_owned());
    }
    let written: Written = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0)
        .map_err(|error| format!("it is not a lock file of npm ({})", text::cut(&error.to_string(), 200)))?;
    match written.lockfile_version {
        2 | 3 => Ok(written.packages),
        other => Err(format!("its `lockfileVersion` is {other}, and only 2 and 3 are read")),
    }
}

fn faults_of_dependencies(location: &str, entry: &Entry, entries: &BTreeMap<String, Entry>) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (name, range) in entry.dependencies.iter().chain(&entry.optional_dependencies) {
        let found = find_as_node_does(location, name, entries);
        if !is_from_registry(range) && !found.is_some_and(|found| found.in_bundle) {
            faults.push((not_from_registry(name), USE_THE_REGISTRY));
        } else if found.is_none_or(|found| found.dev) && !entry.optional_dependencies.contains_key(name) {
            faults.push((format!("{} is needed, and not listed", text::quoted(name)), RELOCK));
        }
    }
    faults
}

/// Looks inside the package at `from`, and then inside each one that holds it.
fn find_as_node_does<'a>(mut from: &str, name: &str, entries: &'a BTreeMap<String, Entry>) -> Option<&'a Entry> {
    while !from.is_empty() {
        if let Some(entry) = entries.get(&format!("{from}{NESTED}{name}")) {
            return Some(entry);
        }
        (from, _) = split_location(from);
    }
    entries.get(&format!("{TOP}{name}"))
}

fn split_location(location: &str) -> (&str, &str) {
    location.rsplit_once(NESTED).unwrap_or_else(|| ("", location.strip_prefix(TOP).unwrap_or(location)))
}

fn is_package_name(name: &str) -> bool {
    let is_part = |part: &str| {
        (1..=214).contains(&part.len())
            && !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~".contains(c))
    };
    match name.strip_prefix('@').and_then(|scoped| scoped.split_once('/')) {
        Some((scope, name)) => is_part(scope) && is_part(name),
        None => is_part(name),
    }
}

fn is_exact_version(version: &str) -> bool {
    let numbers: Vec<_> = version.split(['-', '+']).next().unwrap_or_default().split('.').collect();
    numbers.len() == 3
        && numbers.iter().all(|number| number.parse::<u64>().is_ok())
        && version.chars().all(|c| c.is_ascii_alphanumeric() || "-+.".contains(c))
        && is_from_registry(version)
}

fn strongest_hash(integrity: &str) -> Option<&str> {
    HASHES.iter().find_map(|(start, length)| {
        let is_hash = |encoded: &str| STANDARD.decode(encoded).is_ok_and(|hash| hash.len() == *length);
        integrity.split_whitespace().find(|word| word.strip_prefix(start).is_some_and(is_hash))
    })
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Words {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Words::deserialize(deserializer)? {
        Words::One(word) => vec![word],
        Words::Many(words) => words,
    })
}
