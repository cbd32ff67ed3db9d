//! What a person is shown before approving. Every string here is already safe to display.

use serde::Serialize;

use super::{FileChange, diff};
use crate::skill::manifest::{Script, Stdout, Type};
use crate::skill::{Digest, Files, Language, Skill, is_compiled};
use crate::store::Snapshot;
use crate::text;

/// Proof that this digest is the one displayed: approving takes a review, never a bare name.
pub struct Review {
    snapshot: Snapshot,
    base: Option<Snapshot>,
}

/// One thing that a skill may do now and could not before, or the reverse.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PermissionChange {
    pub subject: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Review {
    /// `approved` is the last approved version. Without one, every file is new.
    pub fn between(approved: Option<Files>, snapshot: &Snapshot) -> Self {
        let base = approved.map(|files| Snapshot::of(snapshot.name().clone(), files));
        Self { snapshot: snapshot.clone(), base }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn base_digest(&self) -> Option<&Digest> {
        self.base.as_ref().map(Snapshot::digest)
    }

    pub fn permission_changes(&self) -> Vec<PermissionChange> {
        let mut before = self.base.as_ref().map(|base| all_permissions(base.skill())).unwrap_or_default();
        let mut changes = Vec::new();
        for (subject, after) in all_permissions(self.snapshot.skill()) {
            let before = before.shift_remove(&subject);
            if before.as_ref() != Some(&after) {
                changes.push(PermissionChange { subject, before, after: Some(after) });
            }
        }
        let gone =
            before.into_iter().map(|(subject, before)| PermissionChange { subject, before: Some(before), after: None });
        changes.extend(gone);
        changes
    }

    pub fn file_changes(&self) -> Vec<FileChange> {
        diff::between(self.base.as_ref().map_or(&Files::default(), Snapshot::files), self.snapshot.files())
    }

    /// What deserves a reviewer's attention before the diff.
    pub fn notices(&self) -> Vec<String> {
        self.notices_for(|_| true)
    }

    pub fn notices_for(&self, is_chosen: impl Fn(&Script) -> bool) -> Vec<String> {
        let mut notices = Vec::new();
        for script in self.snapshot.skill().manifest.scripts.iter().filter(|script| is_chosen(script)) {
            if !script.network.is_denied() {
                let hosts = text::list(script.network.hosts());
                notices.push(format!("{} gets your original data and may send it to {hosts}.", script.name));
            }
            if script.stdout() == Stdout::Summary {
                notices.push(format!("{} SHOWS THE MODEL all that it prints, which may be your data.", script.name));
            }
            let is_passed = |name: &str| {
                script
                    .command_line
                    .as_ref()
                    .is_some_and(|line| line.passes(name) || line.stdin.as_deref() == Some(name))
            };
            let free = script.parameters.properties.iter().filter(|(name, one)| one.is_free_text() && is_passed(name));
            let free = text::list(free.map(|(name, _)| name));
            if !free.is_empty() {
                notices.push(format!(
                    "{} takes free text from the model in {free}. Check that it is not run as code.",
                    script.name
                ));
            }
        }
        let (mut compiled, mut binary) = (Vec::new(), Vec::new());
        for (path, bytes) in self.snapshot.files().iter() {
            let shown = text::line(path.as_str());
            if is_compiled(path, bytes) {
                compiled.push(shown);
            } else if diff::is_binary(path, bytes) {
                binary.push(shown);
            } else if let Some(notice) = Language::of(path).and_then(|language| language.review_notice(bytes)) {
                notices.push(format!("{shown} {notice}."));
            }
        }
        if !compiled.is_empty() {
            notices.push(format!("Compiled code, which you cannot review here: {}", text::list(compiled)));
        }
        if !binary.is_empty() {
            notices.push(format!(
                "Binary files, which are not shown and which a script could load as code: {}",
                text::list(binary)
            ));
        }
        notices
    }
}

/// What one script may do, as labelled lines.
pub fn permissions(script: &Script) -> Vec<(&'static str, String)> {
    let or = |text: String, empty: &str| if text.is_empty() { empty.to_owned() } else { text };
    let parameters = script
        .parameters
        .properties
        .keys()
        .map(|name| if script.parameters.must_be_given(name) { name.clone() } else { format!("[{name}]") });
    let of_parameters = script.parameters.properties.iter().filter_map(|(name, parameter)| match parameter.kind {
        Type::Folder => Some(format!("{name}: a folder")),
        _ => parameter.file_rule().map(|rule| format!("{name}: {rule}")),
    });
    let inputs: Vec<_> = script.inputs.iter().map(ToString::to_string).chain(of_parameters).collect();
    let mut lines = vec![("entry", script.entry.to_string()), ("parameters", or(text::list(parameters), "none"))];
    if let Some(line) = &script.command_line {
        let words =
            line.args.iter().map(ToString::to_string).chain(line.stdin.iter().map(|name| format!("< <{name}>")));
        lines.push(("arguments", or(words.collect::<Vec<_>>().join(" "), "none")));
        lines.push(("stdout", line.stdout.meaning().to_owned()));
    }
    lines.extend([
        ("inputs", or(inputs.join("; "), "none")),
        ("outputs", or(text::list(&script.outputs.extensions), "none")),
        ("hosts", or(text::list(script.network.hosts()), "none (no network)")),
        ("limits", format!("{} s, {}", script.timeout_seconds, script.limits)),
    ]);
    lines.into_iter().map(|(label, value)| (label, text::line(&value))).collect()
}

fn all_permissions(skill: &Skill) -> indexmap::IndexMap<String, String> {
    let mut all = indexmap::IndexMap::new();
    for script in &skill.manifest.scripts {
        all.extend(permissions(script).into_iter().map(|(label, value)| (format!("{}: {label}", script.name), value)));
    }
    all.extend(skill.manifest.python.iter().map(|python| ("python".to_owned(), python.to_string())));
    for package in skill.lock_file.packages() {
        let (name, pin) = package.requirement().split_once("==").unwrap_or_default();
        // A new hash for the same version is other code, so it must show as a change.
        let pin = format!("{pin} (hashes {})", &package.hashes_digest().as_str()[..8]);
        all.entry(format!("package {name}")).and_modify(|pins: &mut String| pins.extend([", ", &pin])).or_insert(pin);
    }
    all
}
