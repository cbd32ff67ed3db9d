//! What a skill is: files, a digest, and what they say.
//!
//! Invariant: this module is pure. It touches no disk, process or terminal.

mod checked_string;
mod digest;
mod files;
pub mod front_matter;
mod javascript;
mod language;
pub mod lock_file;
pub mod manifest;
mod name;
pub mod npm;
mod other_runtimes;
pub mod package_list;
mod sources;
mod yaml;

use std::collections::BTreeMap;
use std::fmt;

pub(crate) use checked_string::checked_string;
pub use digest::Digest;
pub use files::{Files, SkillPath, is_litter, is_portable_name};
pub use front_matter::FrontMatter;
pub use language::{Language, is_compiled, is_typescript};
pub use lock_file::LockFile;
use manifest::Manifest;
pub use name::{ScriptId, ScriptName, SkillName};
pub use other_runtimes::OtherRuntime;
pub use sources::authors_text;
pub use yaml::MAX_BYTES as MAX_YAML_BYTES;

use crate::text;

/// The file that makes a folder a skill, in lower case. It is found in any letter case.
pub const INSTRUCTIONS_FILE: &str = "skill.md";

/// Something that stops a skill from being approved: where it is, what is wrong, and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem(String);

impl Problem {
    pub fn new(place: impl fmt::Display, what: impl fmt::Display, fix: &str) -> Self {
        let what = what.to_string();
        Self(text::line(format!("{place}: {}. {fix}", what.trim_end_matches('.')).trim_end()))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// What a skill's files say. With problems, it holds as much as could be read.
#[derive(Clone, Debug, Default)]
pub struct Skill {
    pub front_matter: Option<FrontMatter>,
    pub manifest: Manifest,
    /// Its Python packages.
    pub lock_file: LockFile,
    pub npm: Vec<npm::PackageSet>,
    /// The scripts that cannot run, since they need Bun or Deno.
    pub other_runtimes: BTreeMap<ScriptName, OtherRuntime>,
    pub problems: Vec<Problem>,
    warnings: Vec<String>,
}

impl Skill {
    pub fn read(files: &Files) -> Self {
        let mut skill = Self::default();
        match Self::front_matter(files) {
            Ok(front_matter) => {
                skill.warnings.clone_from(&front_matter.warnings);
                skill.front_matter = Some(front_matter);
            }
            Err(problem) => skill.problems.push(problem),
        }
        // Without a manifest nothing runs, so an unpinned requirements.txt is just another file.
        if let Some(bytes) = files.get_in_any_case(manifest::FILE) {
            skill.manifest = Manifest::parse(bytes, files, &mut skill.problems);
            skill.lock_file = LockFile::of(files, &mut skill.problems);
            skill
                .warnings
                .extend(skill.manifest.python.iter().filter_map(|python| skill.lock_file.warning_for(python)));
            skill.warnings.extend(package_list::warning_of_unlocked(files, &skill.lock_file));
            skill.npm = npm::read(&skill.manifest, files, &mut skill.problems, &mut skill.warnings);
            for script in &skill.manifest.scripts {
                if let Some(other) = other_runtimes::needed_by(&script.entry, files) {
                    skill.warnings.push(format!("{} {other}", script.name));
                    skill.other_runtimes.insert(script.name.clone(), other);
                }
            }
            skill.problems.extend(sources::misread_scripts(&skill.manifest, files));
            skill.warnings.extend(sources::own_modules_in_preload(&skill.manifest, files));
            skill.warnings.extend(sources::main_checks_of_a_later_node(&skill.manifest, files));
            skill.warnings.extend(sources::unknown_metrics_in_reveal(&skill.manifest, files));
        } else if files.get_in_any_case("skill-scripts.yml").is_some() {
            skill.problems.push(Problem::new(
                "skill-scripts.yml",
                "it is not read",
                "Rename it to skill-scripts.yaml.",
            ));
        }
        skill
    }

    pub fn front_matter(files: &Files) -> Result<FrontMatter, Problem> {
        let missing = || Problem::new("SKILL.md", "the file is missing", "Every skill needs one at its root.");
        FrontMatter::parse(files.get_in_any_case(INSTRUCTIONS_FILE).ok_or_else(missing)?)
    }

    pub fn description(&self) -> &str {
        self.front_matter.as_ref().map_or("", |front_matter| &front_matter.description)
    }

    /// Each one once, though a lock file may put it in several places.
    pub fn npm_packages(&self) -> Vec<&npm::NpmPackage> {
        let mut packages: Vec<_> = self.npm.iter().flat_map(|set| set.lock.packages()).collect();
        packages.sort_by_cached_key(|package| (package.title(), &package.integrity));
        packages.dedup_by_key(|package| (package.title(), package.integrity.clone()));
        packages
    }

    pub fn package_count(&self) -> usize {
        self.lock_file.packages().count() + self.npm_packages().len()
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
