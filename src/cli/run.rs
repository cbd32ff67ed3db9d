use serde_json::json;

use super::{FolderArgs, signals, terminal};
use crate::error::Result;
use crate::run::{Consent, Runner};
use crate::skill::ScriptId;
use crate::skill::manifest::{Assignment, INPUTS};
use crate::store::Home;
use crate::store::log::RunId;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "SKILL/SCRIPT")]
    script: ScriptId,
    /// A parameter; repeat it for each item of an array
    #[arg(short, long = "param", value_name = "NAME=VALUE")]
    parameters: Vec<Assignment>,
    /// An input file in the working folder (repeatable)
    #[arg(short, long = "input", value_name = "FILE")]
    inputs: Vec<String>,
    #[command(flatten)]
    folders: FolderArgs,
    /// The result is JSON with or without this
    #[arg(long, hide = true)]
    json: bool,
}

pub fn run(home: &Home, args: Args) -> Result<()> {
    let runner = Runner::new(home, &args.folders.into())?;
    let approved = runner.admit(&args.script)?;
    if !approved.script().network.is_denied() {
        terminal::warn(&format!(
            "this script gets your original data and may send it to {}",
            crate::text::list(approved.script().network.hosts())
        ));
    }
    let mut arguments = approved.script().parameters.typed(&args.parameters)?;
    arguments.entry(INPUTS).or_insert(json!(args.inputs));
    let result = signals::until_quit(move |cancel| {
        // The person who typed the command has seen all that the question would show.
        let confirmed = runner.prepare(RunId::random(), approved, arguments, cancel)?.confirm(Consent::Given)?;
        runner.execute(confirmed, cancel, &|| {})
    })?;
    terminal::json(&result);
    Ok(())
}
