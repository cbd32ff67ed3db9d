//! The verb `try`, whose name Rust reserves.

use std::path::PathBuf;

use super::progress::with_progress;
use super::run::Call;
use super::{FolderArgs, log as log_command, terminal};
use crate::admin::{Admin, read_draft};
use crate::approval::ApprovedScript;
use crate::error::{Error, Kind, Result};
use crate::run::Runner;
use crate::skill::ScriptName;
use crate::skill::manifest::Network;
use crate::store::Home;
use crate::store::log::{self, RunId};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// Your skill's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    script: ScriptName,
    #[command(flatten)]
    call: Call,
    #[command(flatten)]
    folders: FolderArgs,
    /// Let the script reach its hosts without being asked
    #[arg(long)]
    allow_network: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(home: &Home, args: Args) -> Result<()> {
    let snapshot = read_draft(&args.folder)?;
    if dunce::canonicalize(&args.folder)?.starts_with(home.root()) {
        return Err(Kind::NotApproved
            .because("that folder is in skillgate's home, where scripts run only as approved")
            .hint("Use `skillgate approve` and `skillgate run`."));
    }
    let trial = ApprovedScript::trial(home, &snapshot, &args.script)?;
    let runner = Runner::new(home, &args.folders.into())?;
    if !args.allow_network {
        ask_about_hosts(&trial.script().network)?;
    }
    with_progress(|progress| Admin::new(home).build_for_trial(&trial).run(progress))?;
    let id = RunId::random();
    let result = args.call.make(runner, id.clone(), trial);
    match log::details(home, &id) {
        Ok(details) if args.json => {
            let mut shown = serde_json::json!(details);
            shown["result"] = serde_json::json!(result.as_ref().ok());
            terminal::json(&shown);
        }
        Ok(details) => log_command::print_run(&details),
        Err(error) if result.is_ok() => return Err(error),
        Err(_) if args.json => {
            terminal::json(&serde_json::json!({"result": null, "answer": result.as_ref().err().map(Error::for_model)}))
        }
        Err(_) => {}
    }
    result.map(drop)
}

fn ask_about_hosts(network: &Network) -> Result<()> {
    let risk = format!("This script gets your original data and may send it to {}", text::list(network.hosts()));
    if network.is_denied() || terminal::is_interactive() && terminal::confirm(&format!("{risk}. Run it?"))? {
        return Ok(());
    }
    Err(Kind::NotConfirmed.because(risk).hint("Say yes on a terminal, or pass --allow-network."))
}
