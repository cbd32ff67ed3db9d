use serde_json::{Map, Value, json};

use super::review;
use super::settings::warn_of_problems;
use super::terminal::{self, field};
use crate::approval::FileChange;
use crate::catalog::{Catalog, Entry, ScriptEntry, Setting};
use crate::environment::State;
use crate::error::{Kind, Result};
use crate::skill::SkillName;
use crate::skill::manifest::{Credential, Settings};
use crate::skill::npm::NpmPackage;
use crate::store::{Home, Snapshot};

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
    /// Print this file of the skill in full, such as one that a review only lists
    #[arg(long, value_name = "PATH", conflicts_with = "json")]
    file: Option<String>,
    /// Print the file only if the skill has this digest (32 or more hex digits)
    #[arg(long, value_name = "PREFIX", value_parser = review::digest_prefix, requires = "file")]
    digest: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    if let Some(path) = &args.file {
        return print_file(&home.snapshot(&args.skill)?, path, args.digest.as_deref());
    }
    let catalog = Catalog::new(home);
    let entry = catalog.entry(&args.skill)?;
    // If their file is damaged, the warning says so, and the rest is still worth showing.
    let settings = catalog.settings(&args.skill).unwrap_or_default();
    warn_of_problems(home, &args.skill);
    if args.json {
        terminal::json(&as_json(&entry, &settings));
        return Ok(());
    }
    match &entry.snapshot {
        Some(snapshot) => review::print_overview(snapshot),
        None => terminal::styled(terminal::BOLD, entry.name.as_str()),
    }
    field("folder", &home.skill_folder(&entry.name).to_string_lossy());
    if let Some(source) = &entry.record.source {
        field("source", &source.to_string());
    }
    field("active", if entry.record.disabled { "no" } else { "yes" });
    if entry.is_text_withheld() {
        let instead = match &entry.served {
            Some(served) => format!("models get that of the approved version {}", served.digest().short()),
            None => "models get none".to_owned(),
        };
        field("text", &format!("{instead} until this version is approved"));
    }
    match &entry.environment {
        Some(State::Ready(builds)) => {
            for built in &builds.0 {
                let place = built.interpreter.executable.display();
                field("environment", &format!("ready, {} at {place}", built.title()));
            }
        }
        Some(State::Failed(reason)) => field("environment", &format!("failed: {reason}")),
        Some(state) => field("environment", state.word()),
        None => {}
    }
    for script in &entry.scripts {
        review::print_script(&script.id, &script.script);
        for (index, (name, value)) in saved_for(script, &settings).iter().enumerate() {
            field(if index == 0 { "settings" } else { "" }, &format!("{name} = {value}"));
        }
        field("status", &status(&entry, script));
        if let Some(lack) = script.lack() {
            field("not offered", &lack.to_string());
        }
    }
    if let Some(snapshot) = &entry.snapshot {
        review::print_signatures(home, snapshot);
    }
    let warnings = entry.snapshot.as_ref().map_or(&[][..], |snapshot| snapshot.skill().warnings());
    terminal::bullets("Problems", &entry.problems);
    terminal::bullets("Warnings", warnings);
    Ok(())
}

fn print_file(snapshot: &Snapshot, path: &str, digest: Option<&str>) -> Result<()> {
    review::require_digest(snapshot, digest)?;
    let skill = snapshot.name();
    let file = FileChange::whole(snapshot.files(), path).ok_or_else(|| {
        Kind::BadInput
            .because(format!("{skill} has no file {}", crate::text::quoted(path)))
            .hint(format!("`skillgate diff {skill} --all` lists its files."))
    })?;
    let mut lines = vec![(terminal::BOLD, format!("{skill} at {}", snapshot.digest()))];
    review::file_lines(&file, &mut lines);
    terminal::page(&lines);
    Ok(())
}

fn status(entry: &Entry, script: &ScriptEntry) -> String {
    if let Some(why) = &script.signature_problem {
        return format!("{}: it {why}. {}.", entry.standing_of(script), why.next_step(&entry.name));
    }
    let Some(approval) = entry.record.approvals.get(&script.id.script) else {
        return entry.standing_of(script).to_string();
    };
    let terms = if approval.no_confirm { ", runs without confirmation" } else { "" };
    let when = crate::text::local_time(approval.at);
    format!(
        "{} ({} was approved by {} on {when}{terms})",
        entry.standing_of(script),
        approval.digest.short(),
        approval.by
    )
}

fn saved_for(script: &ScriptEntry, settings: &[Setting]) -> Map<String, Value> {
    let own = settings.iter().filter(|setting| setting.script == script.id.script);
    own.map(|setting| (setting.name.clone(), setting.value.clone())).collect()
}

fn as_json(entry: &Entry, settings: &[Setting]) -> Value {
    let mut shown = json!(entry.summary());
    shown["source"] = json!(entry.record.source);
    if let Some(skill) = entry.snapshot.as_ref().map(Snapshot::skill) {
        shown["description"] = json!(skill.description());
        shown["warnings"] = json!(skill.warnings());
        shown["python"] = json!(skill.manifest.python.as_ref().map(ToString::to_string));
        shown["packages"] = skill.lock_file.packages().map(|package| json!(package.requirement())).collect();
        shown["node"] = json!(skill.manifest.node.as_ref().map(ToString::to_string));
        let describe = |one: &NpmPackage| json!({"name": one.name, "version": one.version, "integrity": one.integrity});
        shown["npm_packages"] = skill.npm_packages().into_iter().map(describe).collect();
    }
    if let Some(State::Failed(reason)) = &entry.environment {
        shown["environment_failure"] = json!(reason);
    }
    for (index, one @ ScriptEntry { id, script, .. }) in entry.scripts.iter().enumerate() {
        let shown = &mut shown["scripts"][index];
        shown["description"] = json!(script.description);
        let saved = saved_for(one, settings);
        shown["arguments"] =
            script.advertised_schema(&script.check_settings(&saved).unwrap_or_else(|_| Settings::none()));
        shown["settings"] = json!(saved);
        shown["outputs"] = json!(script.outputs.extensions);
        shown["hosts"] = json!(script.network.hosts());
        let credential = |one: &Credential| json!({"env": one.env, "host": one.host});
        shown["credentials"] = script.credentials.iter().map(credential).collect();
        shown["programs"] = json!(script.programs);
        shown["state"] = json!(script.state);
        shown["not_ready"] = json!(one.lack().map(ToString::to_string));
        shown["timeout_seconds"] = json!(script.timeout_seconds);
        shown["limits"] = json!(script.limits);
        shown["approval"] = json!(entry.record.approvals.get(&id.script));
    }
    shown
}
