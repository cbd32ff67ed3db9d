//! Finds the skills in a ZIP, a folder, a git repository or the built-in samples.
//!
//! Invariant: nothing from the source is executed, and each skill is read whole or refused on its own.

mod archive;
mod members;
mod repository;
mod samples;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use archive::Archive;
use members::Container;
use repository::{Address, Repository};
pub use samples::names as sample_names;
use walkdir::WalkDir;

use super::scaffold::SCHEMA_FILE;
use crate::approval::{Act, Signed};
use crate::error::{Kind, Result};
use crate::skill::{Digest, Files, INSTRUCTIONS_FILE, Skill, SkillName, SkillPath, is_litter};
use crate::store::{Snapshot, Source, folder};
use crate::text;

/// How deep below a folder skills are looked for.
const MAX_DEPTH: usize = 12;
const MAX_NAMED: usize = 40;
/// In a skill's folder, though no part of the skill or its digest.
pub const SIGNATURES_FOLDER: &str = ".skill-signatures";

/// An opened source.
pub struct Import {
    source: Source,
    /// What a skill at the source's root is called if its front matter does not say.
    root_name: String,
    /// The folder that the source's address points into.
    within: String,
    contents: Contents,
}

enum Contents {
    Sample(Files),
    Folder(PathBuf),
    Packed(Box<dyn Container>),
}

/// Where a source has its skills.
#[derive(Default)]
pub struct Found {
    /// With "" for the root.
    pub folders: Vec<String>,
    pub warning: Option<String>,
}

/// The skills that one command has added so far, as it received them.
pub type Taken = BTreeMap<SkillName, Digest>;

/// A skill as it was read, not yet installed.
pub struct Candidate {
    pub snapshot: Snapshot,
    pub warnings: Vec<String>,
    /// The valid ones among those that came with it.
    pub signatures: Vec<Signed>,
}

/// What belongs to an author's tools, and not to the skill.
pub(super) fn is_left_out(name: &str) -> bool {
    [".git", SCHEMA_FILE, SIGNATURES_FOLDER].contains(&name) || is_litter(name)
}

pub(super) fn require_kept(path: &SkillPath) -> Result<()> {
    match path.as_str().split('/').find(|part| is_left_out(part)) {
        None => Ok(()),
        Some(part) => Err(Kind::Refused
            .because(format!("{} is no part of a skill, since `add` leaves it out", text::quoted(part)))
            .hint("Move it out of the skill's folder.")),
    }
}

/// An author's folder, as `add` would read it, whatever is wrong with what it says.
pub fn read_draft(path: &Path) -> Result<Snapshot> {
    let import = Import::local(&path.to_string_lossy())?;
    let files = match &import.contents {
        Contents::Folder(root) if holds_skill(root) && path.is_dir() => import.files("")?,
        _ => {
            return Err(Kind::BadInput
                .because(format!("{} is not a folder with a SKILL.md file", path.display()))
                .hint("Name one skill's own folder; `skillgate new NAME` makes one."));
        }
    };
    let written = Skill::front_matter(&files).ok().and_then(|front_matter| front_matter.name);
    let name = written.or_else(|| SkillName::nearest(&import.root_name)).map_or_else(|| "skill".parse(), Ok)?;
    Ok(Snapshot::of(name, files))
}

impl Import {
    /// With a `reference`, a local folder is read as a repository too.
    pub fn open(source: &str, reference: Option<&str>) -> Result<Self> {
        if let Some(name) = source.strip_prefix("sample:").filter(|_| reference.is_none()) {
            let (source, contents) = (Source::at(source), Contents::Sample(samples::files(name)?));
            return Ok(Self { source, root_name: name.to_owned(), within: String::new(), contents });
        }
        if Address::is_url(source) {
            return Self::repository(Address::parse(source), reference);
        }
        let local = Self::local(source)?;
        let is_bare = |root: &Path| root.join("HEAD").is_file() && root.join("objects").is_dir();
        match &local.contents {
            Contents::Folder(root) if reference.is_none() && !is_bare(root) => Ok(local),
            Contents::Folder(_) => Self::repository(Address::parse(&local.source.location), reference),
            _ if reference.is_none() => Ok(local),
            _ => Err(Kind::BadInput.because("--ref is for git repositories").hint("Leave it out for a ZIP file.")),
        }
    }

    fn repository(address: Address, reference: Option<&str>) -> Result<Self> {
        let repository = Repository::fetch(&address, reference.or(address.reference.as_deref()))?;
        let root_name = address.url.rsplit(['/', ':']).next().unwrap_or_default().trim_end_matches(".git").to_owned();
        let source = Source { location: address.shown(), commit: Some(repository.commit.clone()) };
        let contents = Contents::Packed(Box::new(repository));
        Ok(Self { source, root_name, within: address.folder.unwrap_or_default(), contents })
    }

    fn local(source: &str) -> Result<Self> {
        let mut path = dunce::canonicalize(source).map_err(|error| {
            let samples = sample_names().join(", sample:");
            Kind::BadInput
                .because(format!("{} cannot be opened: {error}", text::quoted(source)))
                .hint(format!("Name a folder, a ZIP file, a git URL, or a sample: sample:{samples}."))
        })?;
        if path.is_file() && path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(INSTRUCTIONS_FILE)) {
            path.pop();
        }
        let root_name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let source = Source::at(&path.to_string_lossy());
        let contents =
            if path.is_dir() { Contents::Folder(path) } else { Contents::Packed(Box::new(Archive::open(&path)?)) };
        Ok(Self { source, root_name, within: String::new(), contents })
    }

    /// For a copy of a file, which should be on record under the original's name.
    #[must_use]
    pub fn named(self, location: &str) -> Self {
        Self { source: Source::at(location), ..self }
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Unless it is `wanted` by name or path, a skill inside another is part of that one.
    pub fn find(&self, wanted: &[String]) -> Result<Found> {
        let mut folders = match &self.contents {
            Contents::Sample(_) => vec![String::new()],
            Contents::Folder(root) if wanted.is_empty() && holds_skill(root) => vec![String::new()],
            Contents::Folder(root) => skill_folders_under(root),
            Contents::Packed(container) => container.skill_folders(),
        };
        folders.retain(|folder| Path::new(folder).starts_with(&self.within));
        folders.sort_by(|one, other| Path::new(one).cmp(Path::new(other)));
        if folders.is_empty() {
            return Err(Kind::BadInput
                .because(format!("{} holds no skill", text::quoted(&self.source.location)))
                .hint("A skill is a folder with a SKILL.md file."));
        }
        if wanted.is_empty() {
            folders.dedup_by(|later, outer| Path::new(later).starts_with(outer));
        }
        // Repositories point each client's folder at their skills. With nothing else, reading names the link.
        let (mut aliases, mut folders): (Vec<_>, Vec<_>) =
            folders.into_iter().partition(|folder| self.holds_only_links(folder));
        if folders.is_empty() {
            folders.append(&mut aliases);
        }
        if !wanted.is_empty() {
            let chosen: Result<indexmap::IndexSet<_>> =
                wanted.iter().map(|wanted| self.folder_of(wanted, &folders)).collect();
            return Ok(Found { folders: chosen?.into_iter().collect(), warning: None });
        }
        let warning = aliases.first().map(|first| {
            let count = text::count(aliases.len(), "folder");
            format!("passed over {count} with nothing but links, such as {}", text::quoted(first))
        });
        Ok(Found { folders, warning })
    }

    fn holds_only_links(&self, folder: &str) -> bool {
        match &self.contents {
            Contents::Sample(_) => false,
            Contents::Folder(root) => std::fs::read_dir(root.join(folder))
                .is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(|entry| entry.path().is_symlink()))),
            Contents::Packed(container) => container.holds_only_links(folder),
        }
    }

    fn folder_of(&self, wanted: &str, folders: &[String]) -> Result<String> {
        let path = wanted.trim_start_matches("./").trim_matches('/');
        let is_named = |folder: &str| {
            let name = self.files(folder).ok().and_then(|files| Skill::front_matter(&files).ok()?.name);
            name.is_some() && name == SkillName::nearest(wanted)
        };
        let tests: [&dyn Fn(&str) -> bool; 3] =
            [&|folder| folder == path, &|folder| Path::new(folder).ends_with(path), &is_named];
        let matches = |test: &&dyn Fn(&str) -> bool| folders.iter().filter(|folder| test(folder)).collect::<Vec<_>>();
        let found = tests.iter().map(matches).find(|found| !found.is_empty()).unwrap_or_default();
        // Repositories often hold the same skill once for each client.
        let digest = |folder: &str| self.files(folder).ok().map(|files| files.digest());
        let (cause, listed) = match found[..] {
            [first, ref others @ ..] if others.iter().all(|other| digest(other) == digest(first)) => {
                return Ok(first.clone());
            }
            [] => (format!("the source has no skill named {}", text::quoted(wanted)), folders.iter().collect()),
            _ => (format!("the source has several skills named {}", text::quoted(wanted)), found),
        };
        let more = if listed.len() > MAX_NAMED { ", ..." } else { "" };
        let listed = text::list(
            listed.iter().take(MAX_NAMED).map(|folder| if folder.is_empty() { &self.root_name } else { folder }),
        );
        Err(Kind::BadInput.because(cause).hint(format!("Give --skill one of: {}{more}", text::line(&listed))))
    }

    fn files(&self, skill_folder: &str) -> Result<Files> {
        match &self.contents {
            Contents::Sample(files) => Ok(files.clone()),
            Contents::Folder(root) => folder::read(&root.join(skill_folder), is_left_out),
            Contents::Packed(container) => container.read(skill_folder),
        }
    }

    fn with_signatures(&self, mut candidate: Candidate, skill_folder: &str) -> Result<Candidate> {
        let folder = format!("{skill_folder}/{SIGNATURES_FOLDER}").trim_start_matches('/').to_owned();
        let files = match &self.contents {
            Contents::Folder(root) if root.join(&folder).is_dir() => self.files(&folder)?,
            Contents::Packed(container) => container.read(&folder)?,
            _ => Files::default(),
        };
        let mut is_whole = true;
        for (path, text) in files.iter().filter(|(path, _)| path.has_extension(".json")) {
            let signed = files.get(&format!("{path}.sig")).and_then(|signature| Signed::verify(text, signature));
            if signed.is_none() {
                is_whole = false;
                let what = "does not match its signature, so no approval is taken from this source";
                candidate.warnings.push(format!("{SIGNATURES_FOLDER}/{path} {what}"));
            }
            candidate.signatures.extend(signed);
        }
        // What is damaged may have been a revocation.
        candidate.signatures.retain(|signed| is_whole || signed.statement().act != Act::Approve);
        Ok(candidate)
    }

    /// It may repeat one of the `earlier` skills, but not replace it.
    pub fn read(&self, skill_folder: &str, rename: Option<&SkillName>, earlier: &Taken) -> Result<Candidate> {
        let folder_name = skill_folder.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or(&self.root_name);
        let shown = if skill_folder.is_empty() { folder_name } else { skill_folder };
        self.files(skill_folder)
            .and_then(|files| name(files, folder_name, !skill_folder.is_empty(), rename))
            .and_then(|candidate| match candidate.snapshot.name() {
                name if earlier.get(name).is_some_and(|digest| digest != candidate.snapshot.digest()) => {
                    Err(Kind::BadInput
                        .because(format!("another skill in the source is also named {name}"))
                        .hint("Add it alone, with --skill PATH --as NAME."))
                }
                _ => self.with_signatures(candidate, skill_folder),
            })
            .map_err(|error| error.about(format!("{} was not added", text::quoted(shown))))
    }
}

fn name(files: Files, folder_name: &str, is_in_folder: bool, rename: Option<&SkillName>) -> Result<Candidate> {
    let front_matter = Skill::front_matter(&files).map_err(|problem| Kind::BadInput.because(problem.to_string()))?;
    let mut warnings = front_matter.warnings;
    if let Some(name) = front_matter.name.as_ref().filter(|name| is_in_folder && name.as_str() != folder_name) {
        warnings.push(format!("SKILL.md: the name {name} is not that of its folder, {}", text::quoted(folder_name)));
    }
    for (path, _) in files.iter().filter(|(_, bytes)| bytes.starts_with(b"version https://git-lfs")) {
        warnings.push(format!("{path} is only a Git LFS pointer; add a clone that has the file itself"));
    }
    let name = rename.cloned().or(front_matter.name).or_else(|| SkillName::nearest(folder_name));
    let name =
        name.ok_or_else(|| Kind::BadInput.because("it has no usable name").hint("Give it one with --as NAME."))?;
    Ok(Candidate { snapshot: Snapshot::of(name, files), warnings, signatures: Vec::new() })
}

fn holds_skill(folder: &Path) -> bool {
    ["SKILL.md", "skill.md", "Skill.md", "SKILL.MD"].iter().any(|name| folder.join(name).symlink_metadata().is_ok())
}

fn skill_folders_under(root: &Path) -> Vec<String> {
    let is_searched =
        |entry: &walkdir::DirEntry| entry.file_type().is_dir() && !entry.file_name().to_str().is_some_and(is_left_out);
    let folders = WalkDir::new(root).max_depth(MAX_DEPTH).into_iter().filter_entry(is_searched).flatten();
    let relative = |entry: walkdir::DirEntry| {
        Some(entry.path().strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    folders.filter(|entry| holds_skill(entry.path())).filter_map(relative).collect()
}
