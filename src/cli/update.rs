use indexmap::IndexMap;
use serde_json::{Value, json};

use super::add;
use super::terminal::{self, say};
use crate::admin::{Admin, Candidate, Import, Installed};
use crate::approval::{PermissionChange, Review};
use crate::error::{Error, Kind, Result};
use crate::skill::SkillName;
use crate::store::log::Origin;
use crate::store::{Home, Record, Snapshot, Source};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// Without one, every skill
    skill: Option<SkillName>,
    /// Only say what would change
    #[arg(long)]
    check: bool,
    /// Print JSON
    #[arg(long, requires = "check")]
    json: bool,
}

/// What to do about a skill, going by its record alone.
enum Plan {
    Fetch { source: Source, reference: Option<String> },
    Pinned { commit: String },
    NoSource { why: &'static str },
}

/// The skills that one fetch serves.
struct Group {
    source: Source,
    reference: Option<String>,
    skills: Vec<SkillName>,
}

/// An installed skill beside what its source has now.
struct Update {
    installed: Snapshot,
    record: Record,
    source: Source,
    candidate: Candidate,
}

struct Updater<'a> {
    home: &'a Home,
    args: &'a Args,
    /// One for each skill, for `--json`.
    rows: Vec<Value>,
    failures: Vec<(SkillName, Error)>,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let names = match &args.skill {
        Some(name) => home.require_installed(name).map(|()| vec![name.clone()])?,
        None => home.skill_names()?,
    };
    let mut updater = Updater { home, args, rows: Vec::new(), failures: Vec::new() };
    if names.is_empty() {
        updater.say("No skills are installed.");
    }
    for group in updater.group_by_source(&names) {
        updater.fetch(&group);
    }
    if args.json {
        updater.rows.sort_by_key(|row| row["name"].to_string());
        terminal::json(&updater.rows);
    }
    match &updater.failures[..] {
        [] => Ok(()),
        [(_, error)] if args.skill.is_some() => Err(error.clone()),
        failures => {
            let failed = text::cut(&text::list(failures.iter().map(|(name, _)| name)), 400);
            Err(Kind::BadInput
                .because(format!("{} of {} failed: {failed}", failures.len(), text::count(names.len(), "skill")))
                .hint("The reasons are above; the others are done."))
        }
    }
}

fn plan(home: &Home, name: &SkillName) -> Result<Plan> {
    let record = home.record(name)?;
    let reference = record.selection().and_then(|selection| selection.reference.clone());
    let Some(source) = record.source else {
        return Ok(Plan::NoSource { why: "it was made in the console or by hand" });
    };
    if !Import::can_reopen(&source) {
        return Ok(Plan::NoSource { why: "it was uploaded to the console" });
    }
    if let Origin::Home(_) = Origin::of(source.clone(), home.root()) {
        return Ok(Plan::NoSource { why: "it was added from a copy in skillgate's home" });
    }
    // Git takes no fewer than four digits for a commit, so a branch named `1` or `dev` is none.
    let names_it = |commit: &&String| {
        reference
            .as_ref()
            .is_some_and(|reference| reference.len() >= 4 && commit.starts_with(&reference.to_lowercase()))
    };
    if let Some(commit) = source.commit.as_ref().filter(names_it) {
        return Ok(Plan::Pinned { commit: commit.clone() });
    }
    Ok(Plan::Fetch { source, reference })
}

impl Updater<'_> {
    /// Reports the skills for which there is nothing to fetch, and returns the others.
    fn group_by_source(&mut self, names: &[SkillName]) -> Vec<Group> {
        let mut groups = IndexMap::new();
        for name in names {
            match plan(self.home, name) {
                Ok(Plan::Fetch { source, reference }) => {
                    // A clone can be the source of one skill as a folder, and of another as a repository.
                    let key = (source.location.clone(), source.commit.is_some(), reference.clone());
                    let group = groups.entry(key).or_insert(Group { source, reference, skills: Vec::new() });
                    group.skills.push(name.clone());
                }
                Ok(Plan::Pinned { commit }) => {
                    self.say(&format!("{name} is pinned to the commit {commit}. `add` with another --ref moves it."));
                    self.rows.push(json!({"name": name, "status": "pinned"}));
                }
                Ok(Plan::NoSource { why }) => self.pass_over(name, why),
                Err(error) => self.fail(std::slice::from_ref(name), error),
            }
        }
        groups.into_values().collect()
    }

    /// That is a failure only if the skill was asked for by name.
    fn pass_over(&mut self, name: &SkillName, why: &str) {
        let cause = format!("{name} has no source to fetch: {why}");
        if self.args.skill.is_some() {
            let hint = format!("`skillgate add SOURCE --as {name}` replaces it, and records that source.");
            self.failures.push((name.clone(), Kind::BadInput.because(cause).hint(hint)));
        } else {
            self.say(&format!("{cause}."));
        }
        self.rows.push(json!({"name": name, "status": "no_source"}));
    }

    fn fetch(&mut self, Group { source, reference, skills }: &Group) {
        if source.commit.is_some() {
            let at = reference.as_ref().map_or(String::new(), |reference| format!(" at {reference}"));
            terminal::note(&format!("Fetching {}{at}", source.location));
        }
        let import = match Import::reopen(source, reference.as_deref()) {
            Ok(import) => import,
            Err(error) => return self.fail(skills, error),
        };
        for name in skills {
            let outcome = Update::read(self.home, &import, name)
                .and_then(|update| if self.args.check { self.check(&update) } else { update.install(self.home) });
            if let Err(error) = outcome {
                self.fail(std::slice::from_ref(name), error);
            }
        }
    }

    fn check(&mut self, update: &Update) -> Result<()> {
        let (admin, name) = (Admin::new(self.home), update.installed.name());
        let next = if update.keeps_edits() {
            update.installed.clone()
        } else {
            update.candidate.with(&admin.adopted_for(&update.candidate.snapshot)?)?
        };
        let is_new = next.digest() != update.installed.digest();
        let review = Review::between(Some(update.installed.clone()), &next);
        let (files, new_signatures) = (review.file_changes(), admin.count_new_signatures(&update.candidate));
        if self.args.json {
            self.rows.push(json!({
                "name": name, "status": if is_new { "available" } else { "up_to_date" },
                "digest": update.installed.digest(), "new_digest": next.digest(),
                "commit": update.recorded_commit(), "new_commit": update.source.commit,
                "has_edits": update.has_edits(), "new_signatures": new_signatures,
                "permissions": review.permission_changes(),
                "files": files.iter().map(|file| json!({"path": file.path, "change": file.change})).collect::<Vec<_>>(),
                "warnings": update.candidate.warnings,
            }));
            return Ok(());
        }
        if is_new {
            say(&format!(
                "{name} would change from {} to {}.",
                update.installed.digest().short(),
                next.digest().short()
            ));
            update.say_commits();
            for file in &files {
                terminal::field(&file.change.to_string(), &file.path);
            }
            print_permissions(&review);
            if update.has_edits() {
                say("  The installed copy has your edits. It would be kept whole among the home's versions.");
            }
        } else {
            update.say_up_to_date();
        }
        if new_signatures > 0 {
            say(&format!("  An update would bring {}.", text::count(new_signatures, "new signed statement")));
        }
        add::warn_of(&update.candidate);
        Ok(())
    }

    /// A repository that cannot be fetched is reported once for all its skills.
    fn fail(&mut self, names: &[SkillName], error: Error) {
        for name in names {
            self.rows.push(json!({"name": name, "status": "failed", "error": error.to_string()}));
        }
        let error = error.about(text::cut(&text::list(names), 400));
        if self.args.skill.is_none() {
            terminal::report(&error);
        }
        self.failures.extend(names.iter().map(|name| (name.clone(), error.clone())));
    }

    fn say(&self, message: &str) {
        if !self.args.json {
            say(message);
        }
    }
}

fn print_permissions(review: &Review) {
    let changes = review.permission_changes();
    if changes.is_empty() {
        terminal::field("permissions", "unchanged");
    }
    for PermissionChange { subject, before, after } in &changes {
        let [before, after] = [before, after].map(|value| value.as_deref().unwrap_or("none"));
        terminal::field("permission", &format!("{subject}: {after} (was {before})"));
    }
}

impl Update {
    /// An installed copy that cannot be read is not replaced, since its adopted manifest could not be carried over.
    fn read(home: &Home, import: &Import, name: &SkillName) -> Result<Self> {
        let (installed, record) = (home.snapshot(name)?, home.record(name)?);
        let candidate = import.read_again(&installed, &record)?;
        Ok(Self { installed, record, source: import.source().clone(), candidate })
    }

    fn has_edits(&self) -> bool {
        self.record.last_added.as_ref() != Some(self.installed.digest())
    }

    /// If the source has nothing new, installing it again would only undo a person's edits.
    fn keeps_edits(&self) -> bool {
        let received = self.record.selection().and_then(|selection| selection.received.as_ref());
        self.has_edits() && received.or(self.record.last_added.as_ref()) == Some(self.candidate.snapshot.digest())
    }

    fn install(&self, home: &Home) -> Result<()> {
        let admin = Admin::new(home);
        if self.keeps_edits() {
            admin.take_signatures(&self.candidate)?;
            self.say_up_to_date();
            add::warn_of(&self.candidate);
            return Ok(());
        }
        let adopted = admin.adopted_for(&self.candidate.snapshot)?;
        let added = admin.add(&self.candidate, &adopted, &self.source)?;
        if added.installed == Installed::Unchanged {
            self.say_up_to_date();
        } else {
            let with_kept = (!adopted.is_empty()).then_some(&added.snapshot);
            add::say_what_became_of_the_manifest(&self.installed, &self.record, &self.candidate, with_kept);
            say(&added.installed.report(&added.snapshot));
            self.say_commits();
        }
        add::finish(home, &self.candidate, &added, false)
    }

    fn say_up_to_date(&self) {
        let reference = self.candidate.reference.as_ref();
        let with = reference.map_or(String::new(), |reference| format!(" with its ref {}", text::quoted(reference)));
        let edits = if self.keeps_edits() { " Your edits stay." } else { "" };
        say(&format!("{} is up to date{with}.{edits}", self.installed.name()));
    }

    fn recorded_commit(&self) -> Option<&String> {
        self.record.source.as_ref()?.commit.as_ref()
    }

    fn say_commits(&self) {
        if let (Some(before), Some(after)) = (self.recorded_commit(), &self.source.commit) {
            terminal::field("commit", &format!("{before:.12} to {after:.12}"));
        }
    }
}
