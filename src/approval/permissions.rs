//! What a version may do, and how that differs from another. Every string here is safe to display.
//!
//! Invariant: no change to a manifest's meaning or to a package's hashes leaves the list of changes empty.

use indexmap::IndexMap;
use serde::Serialize;

use crate::skill::manifest::{self, Key, Script, Type};
use crate::store::Snapshot;
use crate::text;

/// The manifest keys that a labelled line spells out in full. Any other key is compared as it is written, so a key
/// that is missing here shows twice, and never not at all.
const KEYS_WITH_A_LINE: [&str; 28] = [
    "python",
    "node",
    "name",
    "entry",
    "stdin",
    "stdout",
    "start_in",
    "start_in.param",
    "network",
    "credentials",
    "programs",
    "packages",
    "state",
    "timeout_seconds",
    "inputs",
    "inputs.min",
    "inputs.max",
    "inputs.extensions",
    "inputs.max_mb",
    "inputs.text",
    "hidden",
    "reveal",
    "outputs.extensions",
    "outputs.whole_folders",
    "limits.memory_mb",
    "limits.processes",
    "limits.disk_mb",
    "limits.cpu_seconds",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Entry,
    Parameters,
    Arguments,
    Folder,
    Stdout,
    Inputs,
    Outputs,
    Hidden,
    Reveals,
    Hosts,
    Credentials,
    Programs,
    Packages,
    State,
    Limits,
}
serde_plain::derive_display_from_serialize!(Topic);

/// One thing that a skill may do now and could not before, or the reverse.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PermissionChange {
    pub subject: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// What one script may do, as labelled lines.
pub fn permissions(script: &Script) -> Vec<(Topic, String)> {
    let or = |text: String, empty: &str| if text.is_empty() { empty.to_owned() } else { text };
    let parameters = script
        .parameters
        .properties
        .keys()
        .map(|name| if script.parameters.must_be_given(name) { name.clone() } else { format!("[{name}]") });
    let of_parameters =
        script.parameters.properties.iter().filter_map(|(name, parameter)| match parameter.single().kind {
            Type::Folder => Some(format!("{name}: a folder")),
            Type::Word => Some(format!("{name}: any options, and the files and folders that they name")),
            _ => parameter.file_rule().map(|rule| format!("{name}: {rule}")),
        });
    let inputs: Vec<_> = script.inputs.iter().map(ToString::to_string).chain(of_parameters).collect();
    let mut lines =
        vec![(Topic::Entry, script.entry.to_string()), (Topic::Parameters, or(text::list(parameters), "none"))];
    if let Some(line) = &script.command_line {
        let words =
            line.args.iter().map(ToString::to_string).chain(line.stdin.iter().map(|name| format!("< <{name}>")));
        lines.push((Topic::Arguments, or(words.collect::<Vec<_>>().join(" "), "none")));
        lines.extend(line.start_in.in_words().map(|place| (Topic::Folder, format!("starts in {place}"))));
        lines.push((Topic::Stdout, line.stdout.meaning().to_owned()));
    }
    lines.extend([
        (Topic::Inputs, or(inputs.join("; "), "none")),
        (Topic::Outputs, or(script.outputs.to_string(), "none")),
        (Topic::Hosts, or(text::list(script.network.hosts()), "none (no network)")),
        (Topic::Limits, format!("{} s, {}", script.timeout_seconds, script.limits)),
    ]);
    let credentials: Vec<_> = script.credentials.iter().map(ToString::to_string).collect();
    let state = if script.state { "keeps its home folder between runs, with anything that it saves there" } else { "" };
    let shown_if_set = [
        (Topic::Credentials, credentials.join("; ")),
        (Topic::Programs, text::list(&script.programs)),
        (Topic::Packages, text::list(&script.packages)),
        (Topic::State, state.to_owned()),
        (Topic::Hidden, text::list(&script.hidden)),
    ];
    lines.extend(shown_if_set.into_iter().filter(|(_, value)| !value.is_empty()));
    lines.extend(script.reveal.in_words().map(|revealed| (Topic::Reveals, revealed)));
    lines.into_iter().map(|(topic, value)| (topic, text::line(&value))).collect()
}

pub fn changes(base: Option<&Snapshot>, snapshot: &Snapshot) -> Vec<PermissionChange> {
    let mut earlier = base.map(everything).unwrap_or_default();
    let mut changes = Vec::new();
    for (subject, after) in everything(snapshot) {
        let before = earlier.shift_remove(&subject);
        if before.as_ref() != Some(&after) {
            changes.push(PermissionChange { subject, before, after: Some(after) });
        }
    }
    for (subject, before) in earlier {
        changes.push(PermissionChange { subject, before: Some(before), after: None });
    }
    changes
}

/// Each thing that the version may do, by its subject.
fn everything(snapshot: &Snapshot) -> IndexMap<String, String> {
    let skill = snapshot.skill();
    let mut all = IndexMap::new();
    let mut note = |subject: String, value: String| {
        // A package can be pinned once for each system.
        all.entry(subject).and_modify(|earlier: &mut String| earlier.extend([", ", &value])).or_insert(value);
    };
    for script in &skill.manifest.scripts {
        for (topic, value) in permissions(script) {
            note(format!("{}: {topic}", script.name), value);
        }
    }
    let keys = manifest::keys_in(snapshot.files().get_in_any_case(manifest::FILE).unwrap_or_default());
    for Key { script, path, value } in keys.into_iter().filter(|key| !KEYS_WITH_A_LINE.contains(&key.path.as_str())) {
        let owner = script.map(|script| script + ": ").unwrap_or_default();
        note(text::line(&format!("{owner}{path}")), text::line(&value));
    }
    if let Some(python) = &skill.manifest.python {
        note("python".to_owned(), python.to_string());
    }
    for package in skill.lock_file.packages() {
        let (name, pin) = package.requirement().split_once("==").unwrap_or_default();
        // A new hash for the same version is other code. A shortened digest could be matched on purpose.
        note(format!("package {name}"), format!("{pin} (hashes {})", package.hashes_digest()));
    }
    if let Some(node) = &skill.manifest.node {
        note("node".to_owned(), node.to_string());
    }
    for set in &skill.npm {
        for package in set.lock.packages() {
            // One package can lie in several places, each with its own version.
            let subject = text::line(&format!("package {}{}", set.folder, package.location));
            note(subject, format!("{} ({})", package.title(), package.integrity));
        }
    }
    all
}
