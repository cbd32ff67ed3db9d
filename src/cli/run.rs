use std::sync::Arc;

use super::log::{BEFORE_MASKING, unmasked};
use super::{FolderArgs, signals, terminal};
use crate::error::Result;
use crate::run::Folders;
use crate::session::{
    CallArguments, Caller, ConfirmationChannel, Progress, Question, Request, RunId, RunResult, Selection, Session,
    Target, Topic,
};
use crate::skill::ScriptId;
use crate::skill::manifest::{Assignment, Network};
use crate::store::{Home, log};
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

/// The person who typed the command has seen all that the question would show, except the script's hosts.
struct TypedCommand {
    knows_of_hosts: bool,
}

impl ConfirmationChannel for TypedCommand {
    async fn ask(&self, question: Question) -> Result<bool> {
        if let Topic::Run { network, .. } = &question.topic
            && !self.knows_of_hosts
            && !network.is_denied()
        {
            terminal::warn(&risk_of(network));
        }
        Ok(true)
    }

    fn report(&self, progress: Progress) {
        match progress {
            Progress::WaitingFor(running) => {
                let running = if running.is_empty() { "other scripts".to_owned() } else { text::list(running) };
                terminal::note(&format!(
                    "Waiting for its turn, behind {running}. `max_parallel_runs` in config.toml lets more run."
                ));
            }
            Progress::SettingsChanged => terminal::note("Its settings changed while it waited, so it starts over."),
            Progress::Queued | Progress::Running => {}
        }
    }
}

pub fn risk_of(network: &Network) -> String {
    format!("this script gets your original data and may send it to {}", text::list(network.hosts()))
}

pub fn open_session(home: &Home, folders: FolderArgs) -> Result<Arc<Session>> {
    Session::new(home, Caller::CommandLine, Folders::new(home, &folders.into())?, Selection::default())
}

impl Call {
    /// Ctrl-C cancels it.
    pub fn make(self, session: &Arc<Session>, id: RunId, target: Target) -> Result<RunResult> {
        // `try` asks about hosts before it builds the environment.
        let channel = TypedCommand { knows_of_hosts: matches!(target, Target::Trial(_)) };
        let arguments = CallArguments::Text { parameters: self.parameters, inputs: self.inputs };
        super::runtime()?.block_on(async {
            let request = Request { id, target, arguments, cancel: signals::cancelled_on_quit()? };
            session.call(request, channel).await.into_answer()
        })
    }
}

pub fn run(home: &Home, args: Args) -> Result<()> {
    let session = open_session(home, args.folders)?;
    let id = RunId::random();
    let result = args.call.make(&session, id.clone(), Target::Installed(args.script));
    // It goes to stderr, so that stdout stays exactly what a model gets.
    let original = log::details(home, &id).ok().and_then(|details| unmasked(&details));
    let original = original.map(|original| format!("{BEFORE_MASKING}:\n{}", terminal::behind_a_bar(&original)));
    match (result, original) {
        (Err(error), Some(original)) => return Err(error.and_then_say(&original)),
        (result, original) => {
            terminal::json(&result?);
            if let Some(original) = original {
                terminal::notes(&original);
            }
        }
    }
    Ok(())
}
