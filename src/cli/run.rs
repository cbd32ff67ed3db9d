use serde_json::json;

use super::{FolderArgs, signals, terminal};
use crate::approval::ApprovedScript;
use crate::error::Result;
use crate::run::{Consent, RunResult, Runner};
use crate::skill::ScriptId;
use crate::skill::manifest::{Assignment, INPUTS};
use crate::store::Home;
use crate::store::log::RunId;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "SKILL/SCRIPT")]
    script: ScriptId,
    #[command(flatten)]
    call: Call,
    #[command(flatten)]
    folders: FolderArgs,
    /// The result is JSON with or without this
    #[arg(long, hide = true)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Call {
    /// A parameter; repeat it for each item of an array
    #[arg(short, long = "param", value_name = "NAME=VALUE")]
    parameters: Vec<Assignment>,
    /// An input file in the working folder (repeatable)
    #[arg(short, long = "input", value_name = "FILE")]
    inputs: Vec<String>,
}

impl Call {
    pub fn make(&self, runner: Runner, id: RunId, approved: ApprovedScript) -> Result<RunResult> {
        let mut arguments = approved.script().parameters.typed(&self.parameters)?;
        arguments.entry(INPUTS).or_insert(json!(self.inputs));
        signals::until_quit(move |cancel| {
            // The person who typed the command has seen all that the question would show.
            let confirmed = runner.prepare(id, approved, arguments, cancel)?.confirm(Consent::Given)?;
            runner.execute(confirmed, cancel, &|| {})
        })
    }
}

pub fn run(home: &Home, args: Args) -> Result<()> {
    let runner = Runner::new(home, &args.folders.into())?;
    let approved = runner.admit(&args.script)?;
    let network = &approved.script().network;
    if !network.is_denied() {
        terminal::warn(&format!(
            "this script gets your original data and may send it to {}",
            text::list(network.hosts())
        ));
    }
    terminal::json(&args.call.make(runner, RunId::random(), approved)?);
    Ok(())
}
