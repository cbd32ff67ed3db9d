use serde_json::{Value, json};

use super::review;
use super::terminal::{self, field};
use crate::catalog::{Catalog, Entry, ScriptEntry};
use crate::environment::State;
use crate::error::Result;
use crate::skill::SkillName;
use crate::store::Home;

#[derive(clap::Args)]
pub struct Args {
    skill: SkillName,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let entry = Catalog::new(home).entry(&args.skill)?;
    if args.json {
        terminal::json(&as_json(&entry));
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
        Some(State::Ready(built)) => {
            field("environment", &format!("ready, {} at {}", built.title(), built.interpreter.executable.display()))
        }
        Some(State::Failed(reason)) => field("environment", &format!("failed: {reason}")),
        Some(state) => field("environment", state.word()),
        None => {}
    }
    for script in &entry.scripts {
        review::print_script(&script.id, &script.script);
        field("status", &status(&entry, script));
    }
    if let Some(snapshot) = &entry.snapshot {
        review::print_signatures(home, snapshot);
    }
    let warnings = entry.snapshot.as_ref().map_or(&[][..], |snapshot| snapshot.skill().warnings());
    terminal::bullets("Problems", &entry.problems);
    terminal::bullets("Warnings", warnings);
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

fn as_json(entry: &Entry) -> Value {
    let mut shown = json!(entry.summary());
    shown["source"] = json!(entry.record.source);
    if let Some(skill) = entry.snapshot.as_ref().map(crate::store::Snapshot::skill) {
        shown["description"] = json!(skill.description());
        shown["warnings"] = json!(skill.warnings());
        shown["python"] = json!(skill.manifest.python.as_ref().map(ToString::to_string));
        shown["packages"] = skill.lock_file.packages().map(|package| json!(package.requirement())).collect();
    }
    if let Some(State::Failed(reason)) = &entry.environment {
        shown["environment_failure"] = json!(reason);
    }
    for (index, ScriptEntry { id, script, .. }) in entry.scripts.iter().enumerate() {
        let shown = &mut shown["scripts"][index];
        shown["description"] = json!(script.description);
        shown["arguments"] = script.advertised_schema();
        shown["outputs"] = json!(script.outputs.extensions);
        shown["hosts"] = json!(script.network.hosts());
        shown["timeout_seconds"] = json!(script.timeout_seconds);
        shown["limits"] = json!(script.limits);
        shown["approval"] = json!(entry.record.approvals.get(&id.script));
    }
    shown
}
