use indexmap::IndexMap;
use serde_json::{Value, json};

use super::add;
use super::terminal::{self, say};
use crate::admin::{Admin, Import, Installed, Proposal, Update, UpdatePlan};
use crate::approval::{PermissionChange, Review};
use crate::error::{Error, Kind, Result};
use crate::skill::SkillName;
use crate::store::{Home, Source};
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

/// The skills that one fetch serves.
struct Group {
    source: Source,
    reference: Option<String>,
    skills: Vec<SkillName>,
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

impl Updater<'_> {
    /// Reports the skills for which there is nothing to fetch, and returns the others.
    fn group_by_source(&mut self, names: &[SkillName]) -> Vec<Group> {
        let mut groups = IndexMap::new();
        for name in names {
            match Admin::new(self.home).plan_update(name) {
                Ok(UpdatePlan::Fetch { source, reference }) => {
                    // A clone can be the source of one skill as a folder, and of another as a repository.
                    let key = (source.location.clone(), source.commit.is_some(), reference.clone());
                    let group = groups.entry(key).or_insert(Group { source, reference, skills: Vec::new() });
                    group.skills.push(name.clone());
                }
                Ok(UpdatePlan::Pinned { commit }) => {
                    self.say(&format!("{name} is pinned to the commit {commit}. `add` with another --ref moves it."));
                    self.rows.push(json!({"name": name, "status": "pinned"}));
                }
                Ok(UpdatePlan::NoSource { why }) => self.pass_over(name, why),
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
            let outcome = Admin::new(self.home).read_update(&import, name).and_then(|update| {
                if self.args.check {
                    self.check(&update);
                    Ok(())
                } else {
                    install(self.home, &update)
                }
            });
            if let Err(error) = outcome {
                self.fail(std::slice::from_ref(name), error);
            }
        }
    }

    fn check(&mut self, update: &Update) {
        let (admin, name) = (Admin::new(self.home), update.installed.name());
        let (proposal, next, is_new) = (&update.proposal, update.next(), update.is_new());
        let review = Review::between(Some(update.installed.clone()), next);
        let (files, new_signatures) = (review.file_changes(), admin.count_new_signatures(&proposal.candidate));
        if self.args.json {
            self.rows.push(json!({
                "name": name, "status": if is_new { "available" } else { "up_to_date" },
                "digest": update.installed.digest(), "new_digest": next.digest(),
                "commit": recorded_commit(proposal), "new_commit": proposal.source.commit,
                "has_edits": proposal.has_edits(), "new_signatures": new_signatures,
                "permissions": review.permission_changes(),
                "files": files.iter().map(|file| json!({"path": file.path, "change": file.change})).collect::<Vec<_>>(),
                "warnings": proposal.candidate.warnings,
            }));
            return;
        }
        if is_new {
            say(&format!(
                "{name} would change from {} to {}.",
                update.installed.digest().short(),
                next.digest().short()
            ));
            say_commits(proposal);
            for file in &files {
                terminal::field(&file.change.to_string(), &file.path);
            }
            print_permissions(&review);
            if proposal.has_edits() {
                say("  The installed copy has your edits. It would be kept whole among the home's versions.");
            }
        } else {
            say_up_to_date(update);
        }
        if new_signatures > 0 {
            say(&format!("  An update would bring {}.", text::count(new_signatures, "new signed statement")));
        }
        add::warn_of(&proposal.candidate);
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

fn install(home: &Home, update: &Update) -> Result<()> {
    let proposal = &update.proposal;
    let Some(added) = Admin::new(home).update(update)? else {
        say_up_to_date(update);
        add::warn_of(&proposal.candidate);
        return Ok(());
    };
    if added.installed == Installed::Unchanged {
        say_up_to_date(update);
    } else {
        add::say_what_became_of_the_manifest(proposal);
        say(&added.installed.report(&added.snapshot));
        say_commits(proposal);
    }
    add::finish(home, &proposal.candidate, &added, false)
}

fn say_up_to_date(update: &Update) {
    let reference = update.proposal.candidate.reference.as_ref();
    let with = reference.map_or(String::new(), |reference| format!(" with its ref {}", text::quoted(reference)));
    let edits = if update.keeps_edits() { " Your edits stay." } else { "" };
    say(&format!("{} is up to date{with}.{edits}", update.installed.name()));
}

fn recorded_commit(proposal: &Proposal) -> Option<&String> {
    proposal.record.source.as_ref()?.commit.as_ref()
}

fn say_commits(proposal: &Proposal) {
    if let (Some(before), Some(after)) = (recorded_commit(proposal), &proposal.source.commit) {
        terminal::field("commit", &format!("{before:.12} to {after:.12}"));
    }
}
