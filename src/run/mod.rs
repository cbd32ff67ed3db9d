//! The run path. The command line and MCP both go through it, and there is no other.
//!
//! ```text
//! Runner::prepare(ApprovedScript, arguments) -> PreparedRun    checked, inputs copied
//! PreparedRun::confirm(Consent)              -> ConfirmedRun   good for one run
//! Runner::execute(ConfirmedRun)              -> RunResult      all that a model may see
//! ```

mod delivery;
mod execute;
mod inputs;
mod invocation;
mod outputs;
mod places;
mod question;
mod repeats;
mod result;
mod run_folder;
mod slots;

use std::sync::OnceLock;

use inputs::{Copier, Input};
use places::Places;
pub use places::{Area, Folders};
pub use result::{Printed, Request, RunResult};
use run_folder::RunFolder;
pub use run_folder::sweep;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::approval::ApprovedScript;
use crate::environment::Environment;
use crate::error::{Error, Kind, Result};
use crate::sandbox::Sandbox;
use crate::skill::ScriptId;
use crate::skill::manifest::Arguments;
use crate::store::Home;
use crate::store::log::{self, Action, Entry, RunId};

/// Runs approved scripts. It has no way to approve one.
pub struct Runner {
    home: Home,
    places: Places,
    sandbox: OnceLock<Sandbox>,
}

impl Runner {
    pub fn new(home: &Home, folders: &Folders) -> Result<Self> {
        home.config()?;
        Ok(Self { home: home.clone(), places: Places::new(home, folders)?, sandbox: OnceLock::new() })
    }

    /// Probed at the first run. A failure is not kept, since its cause may pass.
    fn sandbox(&self) -> Result<&Sandbox> {
        if let Some(sandbox) = self.sandbox.get() {
            return Ok(sandbox);
        }
        let sandbox = Sandbox::probe(&self.home.scratch_folder()?)?;
        Ok(self.sandbox.get_or_init(|| sandbox))
    }

    /// Reads the skill from disk, hashes it and checks the approval.
    pub fn admit(&self, id: &ScriptId) -> Result<ApprovedScript> {
        self.home.require_installed(&id.skill)?;
        ApprovedScript::load(&self.home, id).map_err(|error| log_refusal(&self.home, id, error))
    }

    /// Makes every check that can be made before anyone is asked, and copies the inputs.
    pub fn prepare(
        &self,
        approved: ApprovedScript,
        arguments: Map<String, Value>,
        cancel: &CancellationToken,
    ) -> Result<PreparedRun> {
        let script = approved.script();
        let arguments = script.check_arguments(arguments)?;
        check_ready(&self.home, &approved)?;
        self.sandbox()?;
        if !script.outputs.extensions.is_empty() {
            delivery::check_destination(self.places.output())?;
        }
        let folder = RunFolder::create(&self.home, RunId::random())?;
        let work = folder.work();
        let mut copier = Copier::new(&self.places, &work, cancel);
        let mut inputs = Vec::new();
        if let Some(rule) = &script.inputs {
            inputs = arguments.inputs().iter().map(|name| copier.copy(name, rule)).collect::<Result<_>>()?;
        }
        Ok(PreparedRun { approved, arguments, inputs, folder, home: self.home.clone() })
    }
}

/// Whether this machine has what the script needs.
pub fn check_ready(home: &Home, approved: &ApprovedScript) -> Result<()> {
    if let Some(why) = Sandbox::hosts_refusal().filter(|_| !approved.script().network.is_denied()) {
        return Err(Kind::NotReady.because(why).hint("Run skillgate under WSL2 for this script."));
    }
    Environment::of(home, approved.snapshot()).map_or(Ok(()), |wanted| wanted.require_ready(wanted.state()).map(drop))
}

/// A run that is fixed in every detail. Dropping it deletes the copies of its inputs.
pub struct PreparedRun {
    approved: ApprovedScript,
    arguments: Arguments,
    inputs: Vec<Input>,
    folder: RunFolder,
    home: Home,
}

/// On whose word a run goes ahead. None of these can come from a tool's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    /// A person said yes to [`PreparedRun::question`], or typed the command that starts the run.
    Given,
    /// A person was asked and did not say yes.
    Withheld,
    /// Nobody was asked, which is enough only for a script approved with `--no-confirm`.
    NotAsked,
}

impl PreparedRun {
    pub fn id(&self) -> &RunId {
        self.folder.id()
    }

    pub fn needs_confirmation(&self) -> bool {
        self.approved.needs_confirmation()
    }

    pub fn question(&self) -> String {
        question::compose(&self.approved, self.arguments.parameters(), &self.inputs)
    }

    pub fn confirm(self, consent: Consent) -> Result<ConfirmedRun> {
        let id = self.approved.id();
        let refusal = match consent {
            Consent::Withheld => Kind::NotConfirmed
                .because(format!("the user did not confirm {id}, so it did not run"))
                .hint("Call it again only if the user asks for that."),
            Consent::NotAsked if self.needs_confirmation() => Kind::NotConfirmed
                .because(format!("{id} needs the user's confirmation, and this client cannot ask for it"))
                .hint(format!(
                    "A person can use a client that supports elicitation, run it with `skillgate run {id}`, or approve it with `skillgate approve {} --no-confirm`.",
                    id.skill)),
            _ => return Ok(ConfirmedRun { run: self, was_asked: consent == Consent::Given }),
        };
        Err(log_refusal(&self.home, &id, refusal))
    }
}

/// Proof that exactly this run may go ahead, once.
pub struct ConfirmedRun {
    run: PreparedRun,
    was_asked: bool,
}

/// The home's owner should be able to see that something tried to run what it may not.
fn log_refusal(home: &Home, id: &ScriptId, error: Error) -> Error {
    let word = error.kind().word();
    tracing::info!(script = %id, outcome = word);
    let entry = Entry::now(Action::Refuse, &id.skill, None);
    let _ = log::append(home, &Entry { scripts: vec![id.script.clone()], note: Some(word.to_owned()), ..entry });
    error
}

fn cancelled() -> Error {
    Kind::Refused.because("the call was cancelled").hint("Nothing was delivered.")
}
