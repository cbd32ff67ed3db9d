//! What reading a skill's code finds, for its review.
//!
//! Invariant: these are hints and never a verdict. Code that was not read is named. Every string is safe to display.

use std::collections::BTreeMap;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::json;

use super::reading;
use crate::approval::{FileKind, Review};
use crate::error::Result;
use crate::skill::{Files, Language, SkillPath};
use crate::store::{Home, Snapshot};
use crate::text;

/// This much code takes a second or two to read.
const MAX_READ_BYTES: usize = 400 << 10;
/// The reader begins no file after half of this.
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_NAMED_UNREAD: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Topic {
    Program,
    Host,
    Variable,
    Import,
}

impl Topic {
    fn label(self) -> &'static str {
        match self {
            Self::Program => "programs",
            Self::Host => "hosts",
            Self::Variable => "variables",
            Self::Import => "imports",
        }
    }
}

#[derive(Deserialize)]
struct Found {
    topic: Topic,
    name: String,
    line: Option<usize>,
}

/// By the path of each file that was read.
type Report = BTreeMap<String, Vec<Found>>;

pub struct Hint {
    pub name: String,
    /// The file and line where it is first found, and how many more files have it.
    pub place: String,
    /// A host that the manifest does not let this code reach.
    pub is_not_allowed: bool,
}

#[derive(Default)]
pub struct Hints {
    /// On an update, only those that the same file did not give before.
    pub by_topic: Vec<(&'static str, Vec<Hint>)>,
    /// Sentences on what was not found or not read.
    pub remarks: Vec<String>,
    pub has_failed: bool,
}

impl Hints {
    pub const CAUTION: &str = "Found by reading the code, not by running it. Code can do more than is listed here.";
    pub const NOT_ALLOWED: &str = "not allowed by the manifest";

    pub fn title(review: &Review) -> &'static str {
        if review.is_update() { "Hints that are new in this version" } else { "Hints from reading the code" }
    }

    /// A failure becomes a remark, since the review is complete without hints.
    pub fn of(home: &Home, review: &Review) -> Self {
        Self::find(home, review).unwrap_or_else(|error| Self {
            by_topic: Vec::new(),
            has_failed: true,
            remarks: vec![format!("No hints could be made: {}.", text::line(error.cause()))],
        })
    }

    fn find(home: &Home, review: &Review) -> Result<Self> {
        let snapshot = review.snapshot();
        let index = review.index();
        let to_read = index.iter().filter(|file| file.kind == FileKind::Code && file.is_to_be_read());
        let mut paths: Vec<_> = to_read.map(|file| &file.file).collect();
        let scripts = &snapshot.skill().manifest.scripts;
        paths.sort_by_key(|path| !scripts.iter().any(|script| script.entry == **path));
        let report = read(home, snapshot.files(), &paths)?;
        let earlier = review.base().map(|base| read(home, base.files(), &paths)).transpose()?.unwrap_or_default();

        let mut places: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
        for (path, all) in &report {
            let known = earlier.get(path).map_or(&[][..], Vec::as_slice);
            for found in
                all.iter().filter(|new| !known.iter().any(|old| old.topic == new.topic && old.name == new.name))
            {
                let of_topic = places.entry(found.topic).or_default();
                of_topic.entry(found.name.as_str()).or_default().push((path.as_str(), found.line));
            }
        }
        let mut hints = Self::default();
        for (topic, names) in places {
            let of_topic = names.into_iter().map(|(name, places)| Hint {
                name: text::line(&text::cut(name, 200)),
                is_not_allowed: topic == Topic::Host && places.iter().any(|(path, _)| !allows(snapshot, path, name)),
                place: in_words(&places),
            });
            hints.by_topic.push((topic.label(), of_topic.collect()));
        }
        if hints.by_topic.is_empty() && (paths.is_empty() || !report.is_empty()) {
            let new = if review.is_update() { "new " } else { "" };
            hints.remarks.push(format!("The code itself seems to name no {new}program, host, variable or import."));
        }
        paths.retain(|path| !report.contains_key(path.as_str()));
        hints.remarks.extend(remark_on_unread(&paths));
        Ok(hints)
    }
}

fn read(home: &Home, files: &Files, paths: &[&SkillPath]) -> Result<Report> {
    let (mut languages, mut room) = (IndexMap::new(), MAX_READ_BYTES);
    for path in paths {
        if let Some(bytes) = files.get(path.as_str()).filter(|bytes| bytes.len() <= room)
            && let Some(language) = Language::of_script(path, bytes)
        {
            room -= bytes.len();
            languages.insert(path.as_str(), format!("{language:?}"));
        }
    }
    if languages.is_empty() {
        return Ok(Report::new());
    }
    // The other scripts come along, so that an import of one is known to be the skill's own.
    let mut scripts = Files::default();
    for (path, bytes) in files.iter().filter(|(path, bytes)| Language::of_script(path, bytes).is_some()) {
        scripts.insert(path.clone(), bytes)?;
    }
    reading::run(home, "hints.py", &scripts, &json!(languages), TIMEOUT)
}

/// The entry of a script counts as that script's code. Any other file could be any script's.
fn allows(snapshot: &Snapshot, path: &str, host: &str) -> bool {
    let scripts = &snapshot.skill().manifest.scripts;
    let is_entry = scripts.iter().any(|script| script.entry.as_str() == path);
    let owners = scripts.iter().filter(|script| !is_entry || script.entry.as_str() == path);
    owners.flat_map(|script| script.network.hosts()).any(|allowed| allowed.as_str() == host)
}

fn in_words(places: &[(&str, Option<usize>)]) -> String {
    let (path, line) = places.iter().find(|(_, line)| line.is_some()).unwrap_or(&places[0]);
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    let more = match places.len() - 1 {
        0 => String::new(),
        others => format!(" and {}", text::count(others, "more file")),
    };
    format!("{}{line}{more}", text::line(path))
}

fn remark_on_unread(paths: &[&SkillPath]) -> Option<String> {
    let named = text::list(paths.iter().take(MAX_NAMED_UNREAD).map(|path| text::line(path.as_str())));
    let more = match paths.len() {
        0 => return None,
        1..=MAX_NAMED_UNREAD => String::new(),
        count => format!(" and {} more", count - MAX_NAMED_UNREAD),
    };
    Some(format!("Not read for hints (too much code, another language, or a syntax error): {named}{more}."))
}
