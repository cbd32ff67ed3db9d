use super::terminal::{self, say};
use crate::catalog::{Catalog, Entry};
use crate::environment::State;
use crate::error::Result;
use crate::store::Home;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: &Home, args: &Args) -> Result<()> {
    let catalog = Catalog::new(home);
    if args.json {
        terminal::json(&catalog.entries()?.map(|entry| entry.summary()).collect::<Vec<_>>());
        return Ok(());
    }
    let mut rows = Vec::new();
    let mut troubled = Vec::new();
    for entry in catalog.entries()? {
        rows.extend(rows_of(&entry));
        troubled.extend(not_offered(&entry));
        if !entry.problems.is_empty() {
            let problems = text::count(entry.problems.len(), "problem");
            troubled.push(format!("{0} has {problems}: skillgate show {0}", entry.name));
        }
    }
    if rows.is_empty() {
        say("No skills are installed. Try: skillgate add sample:sepa-transfers");
    } else {
        terminal::table(&["SKILL/SCRIPT", "STATUS", "DIGEST", "ENVIRONMENT", "PACKAGES", "HOSTS"], rows);
    }
    for line in &troubled {
        terminal::warn(line);
    }
    for skill in catalog.names()? {
        super::settings::warn_of_problems(home, &skill);
    }
    Ok(())
}

/// The table shows what is wrong with an environment, but not what else an approved script lacks.
fn not_offered(entry: &Entry) -> Option<String> {
    let is_built = entry.environment.as_ref().is_none_or(State::is_ready);
    let lacking = text::list(entry.scripts.iter().filter(|script| script.lack().is_some()).map(|script| &script.id));
    (is_built && !lacking.is_empty())
        .then(|| format!("not offered yet: {lacking}. See why: skillgate show {}", entry.name))
}

fn rows_of(entry: &Entry) -> Vec<Vec<String>> {
    let digest = entry.snapshot.as_ref().map_or("-", |snapshot| snapshot.digest().short());
    let packages = entry.snapshot.as_ref().map_or(0, |snapshot| snapshot.skill().package_count());
    let disabled = if entry.record.disabled { ", disabled" } else { "" };
    if entry.scripts.is_empty() {
        let status = match (entry.problems.is_empty(), entry.is_text_withheld()) {
            (false, _) => "has problems",
            (true, true) => "text not approved",
            (true, false) if entry.snapshot.as_ref().is_some_and(|it| crate::adopt::is_adoptable(it.files())) => {
                "needs set-up"
            }
            (true, false) => "instructions only",
        };
        return vec![vec![entry.name.to_string(), format!("{status}{disabled}"), digest.to_owned()]];
    }
    let rows = entry.scripts.iter().map(|script| {
        let network = &script.script.network;
        vec![
            script.id.to_string(),
            format!("{}{disabled}", entry.standing_of(script)),
            digest.to_owned(),
            entry.environment_word().to_owned(),
            packages.to_string(),
            if network.is_denied() { "none".to_owned() } else { text::list(network.hosts()) },
        ]
    });
    rows.collect()
}
