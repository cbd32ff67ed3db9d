//! The verb `try`, whose name Rust reserves.

use std::path::{Path, PathBuf};

use super::progress::with_progress;
use super::run::{Call, open_session, risk_of};
use super::{FolderArgs, log as log_command, terminal};
use crate::admin::{Admin, read_draft};
use crate::approval::ApprovedScript;
use crate::error::{Error, Kind, Result};
use crate::session::{Subject, Target};
use crate::skill::manifest::Network;
use crate::skill::{ScriptId, ScriptName};
use crate::store::log::{self, RunId};
use crate::store::{Home, Snapshot};

#[derive(clap::Args)]
pub struct Args {
    /// Your skill's folder
    #[arg(value_name = "DIR", value_parser = super::paths::expanded)]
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
    terminal::warn_of_each(snapshot.left_out());
    let session = open_session(home, args.folders)?;
    let trial = match admit(home, &args.folder, &snapshot, &args.script, args.allow_network) {
        Ok(trial) => trial,
        Err(error) => {
            let script = ScriptId { skill: snapshot.name().clone(), script: args.script };
            return session.refuse(Subject::Script(script), error).into_answer();
        }
    };
    let id = RunId::random();
    let result = args.call.make(&session, id.clone(), Target::Trial(Box::new(trial)));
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

/// Builds the environment too, which for an installed skill its approval does.
fn admit(
    home: &Home,
    folder: &Path,
    draft: &Snapshot,
    script: &ScriptName,
    allow_network: bool,
) -> Result<ApprovedScript> {
    if dunce::canonicalize(folder)?.starts_with(home.root()) {
        return Err(Kind::NotApproved
            .because("that folder is in skillgate's home, where scripts run only as approved")
            .hint("Use `skillgate approve` and `skillgate run`."));
    }
    let trial = ApprovedScript::trial(home, draft, script)?;
    if !allow_network {
        ask_about_hosts(&trial.script().network)?;
    }
    with_progress(|progress| Admin::new(home).build_for_trial(&trial).run(progress))
        // `rebuild` is for an installed skill, and each trial builds again by itself.
        .map_err(|error| error.hint("Once that is put right, run `skillgate try` again."))?;
    Ok(trial)
}

fn ask_about_hosts(network: &Network) -> Result<()> {
    let risk = risk_of(network);
    if network.is_denied() || terminal::is_interactive() && terminal::confirm(&format!("Run it? Note that {risk}."))? {
        return Ok(());
    }
    Err(Kind::NotConfirmed.because(risk).hint("Say yes on a terminal, or pass --allow-network."))
}
