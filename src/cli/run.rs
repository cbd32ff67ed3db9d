use std::sync::Arc;

use indicatif::ProgressBar;

use super::log::{BEFORE_MASKING, unmasked};
use super::{FolderArgs, progress, signals, terminal};
use crate::error::{Kind, Result};
use crate::run::Folders;
use crate::session::{
    CallArguments, Caller, ConfirmationChannel, Each, Progress, Question, Request, RunId, RunResult, Selection,
    Session, Target, Topic,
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
    /// Run once for each file that this matches, such as 'exports/*.csv' (in quotes)
    #[arg(long, value_name = "PATTERN")]
    each: Option<String>,
    /// With --each: leave out the files that the same command has done before
    #[arg(long, requires = "each")]
    resume: bool,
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
    /// An input file in the working folder, or a pattern for several (repeatable)
    #[arg(short, long = "input", value_name = "FILE")]
    inputs: Vec<String>,
}

/// The person who typed the command has seen all that the question would show, except the script's hosts.
struct TypedCommand {
    knows_of_hosts: bool,
    /// For a batch.
    bar: ProgressBar,
}

impl ConfirmationChannel for TypedCommand {
    async fn ask(&self, question: Question) -> Result<log::Decision> {
        if let Topic::Run { network, .. } = &question.topic
            && !self.knows_of_hosts
            && !network.is_denied()
        {
            terminal::warn(&risk_of(network));
        }
        Ok(log::Decision::Confirmed)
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
            Progress::Files { done, total } => {
                self.bar.set_length(total as u64);
                self.bar.set_position(done as u64);
            }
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
        let channel = TypedCommand { knows_of_hosts: matches!(target, Target::Trial(_)), bar: ProgressBar::hidden() };
        super::runtime()?.block_on(async { session.call(self.request(id, target)?, channel).await.into_answer() })
    }

    fn make_for_each(self, session: &Arc<Session>, id: RunId, target: Target, each: Each) -> Result<RunResult> {
        let bar = progress::bar_of_files();
        let channel = TypedCommand { knows_of_hosts: false, bar: bar.clone() };
        super::runtime()?.block_on(async {
            let answer = session.call_for_each(self.request(id, target)?, each, channel).await;
            bar.finish_and_clear();
            session.close().await;
            answer.into_answer()
        })
    }

    /// Must be called inside the runtime.
    fn request(self, id: RunId, target: Target) -> Result<Request> {
        let arguments = CallArguments::Text { parameters: self.parameters, inputs: self.inputs };
        Ok(Request { id, target, arguments, cancel: signals::cancelled_on_quit()? })
    }
}

pub fn run(home: &Home, args: Args) -> Result<()> {
    let (id, target) = (RunId::random(), Target::Installed(args.script));
    let Some(pattern) = args.each else {
        let result = args.call.make(&open_session(home, args.folders)?, id.clone(), target);
        return print(home, &id, result);
    };
    let session = Session::for_a_typed_batch(home, Folders::new(home, &args.folders.into())?)?;
    let result = args.call.make_for_each(&session, id.clone(), target, Each { pattern, resume: args.resume });
    let count = |name: &str| result.as_ref().ok().and_then(|result| result.metrics.get(name)?.as_u64()).unwrap_or(0);
    let (failed, left) = (count("failed"), count("left"));
    print(home, &id, result)?;
    if failed + left == 0 {
        return Ok(());
    }
    let kind = if left > 0 { Kind::Refused } else { Kind::Script };
    Err(kind
        .because(format!("the batch is not complete: {failed} failed, {left} not run"))
        .hint("Its report says why. The same command with --resume runs only those files."))
}

fn print(home: &Home, id: &RunId, result: Result<RunResult>) -> Result<()> {
    // It goes to stderr, so that stdout stays exactly what a model gets.
    let original = log::details(home, id).ok().and_then(|details| unmasked(&details));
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
