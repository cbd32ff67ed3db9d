//! The run path. The command line and MCP both go through it, and there is no other.
//!
//! ```text
//! Runner::prepare(ApprovedScript, arguments) -> PreparedRun    checked, inputs copied
//! PreparedRun::confirm(Consent)              -> ConfirmedRun   good for one run
//! Runner::execute(ConfirmedRun)              -> RunResult      all that a model may see
//! ```

mod delivery;
mod directory;
mod execute;
mod harvest;
mod inputs;
mod invocation;
mod outputs;
mod places;
mod question;
mod repeats;
mod result;
mod run_folder;
mod slots;
mod spares;

use std::sync::Arc;

use inputs::Inputs;
use parking_lot::Mutex;
pub use places::{Area, Folders, Places};
pub use result::{Printed, Request, RunResult};
use run_folder::RunFolder;
pub use run_folder::{Uploads, sweep};
use serde_json::{Map, Value};
use spares::Spares;
use tokio_util::sync::CancellationToken;

use crate::approval::ApprovedScript;
use crate::error::{Error, Kind, Result};
use crate::runtime;
use crate::sandbox::Sandbox;
use crate::skill::ScriptId;
use crate::skill::manifest::Arguments;
use crate::store::Home;
use crate::store::log::{self, Action, Entry, RunId};

/// Runs approved scripts. It has no way to approve one.
pub struct Runner {
    home: Home,
    places: Places,
    sandbox: Mutex<Option<Arc<Sandbox>>>,
    spares: Option<Spares>,
}

impl Runner {
    pub fn new(home: &Home, folders: &Folders) -> Result<Self> {
        home.config()?;
        Ok(Self { home: home.clone(), places: Places::new(home, folders)?, sandbox: Mutex::default(), spares: None })
    }

    /// For a process that serves many calls: each script that it runs gets an interpreter to wait for the next.
    #[must_use]
    pub fn with_spares(self) -> Self {
        Self { spares: Some(Spares::new(&self.home)), ..self }
    }

    pub fn dismiss_spares(&self) {
        self.spares.iter().for_each(Spares::dismiss);
    }

    /// For files that a person hands over, in place of a working folder.
    pub fn for_uploads(home: &Home, uploads: &Uploads, output_dir: Option<std::path::PathBuf>) -> Result<Self> {
        let mut runner = Self::new(home, &Folders { output_dir, ..Folders::default() })?;
        runner.places.take_inputs_from(uploads);
        Ok(runner)
    }

    pub fn places(&self) -> &Places {
        &self.places
    }

    /// Takes what is done once off the first call's time. If the probe fails, that call tries again and says why.
    pub fn warm_up(&self) {
        let _ = self.sandbox();
        Arguments::load_validator();
    }

    /// Probed at the first use. A failure is not kept, since its cause may pass.
    fn sandbox(&self) -> Result<Arc<Sandbox>> {
        let mut probed = self.sandbox.lock();
        match &*probed {
            Some(sandbox) => Ok(sandbox.clone()),
            None => Ok(probed.insert(Arc::new(Sandbox::probe(&self.home.scratch_folder()?)?)).clone()),
        }
    }

    /// Reads the skill from disk, hashes it and checks the approval.
    pub fn admit(&self, id: &ScriptId) -> Result<ApprovedScript> {
        self.home.require_installed(&id.skill)?;
        ApprovedScript::load(&self.home, id).map_err(|error| log_refusal(&self.home, id, error))
    }

    /// Makes every check that can be made before anyone is asked, and copies the inputs.
    pub fn prepare(
        &self,
        id: RunId,
        approved: ApprovedScript,
        arguments: Map<String, Value>,
        cancel: &CancellationToken,
    ) -> Result<PreparedRun> {
        let script = approved.script();
        let arguments = script.check_arguments(arguments)?;
        check_ready(&self.home, &approved)?;
        self.sandbox()?;
        if script.may_deliver() {
            delivery::check_destination(self.places.output())?;
        }
        let folder = RunFolder::create(&self.home, id)?;
        let inputs = Inputs::copy(script, &arguments, &self.places, &folder.inputs(), cancel)?;
        Ok(PreparedRun { approved, arguments, inputs, folder, home: self.home.clone() })
    }
}

/// Whether this machine has what the script needs.
pub fn check_ready(home: &Home, approved: &ApprovedScript) -> Result<()> {
    if let Some(why) = Sandbox::hosts_refusal().filter(|_| !approved.script().network.is_denied()) {
        return Err(Kind::NotReady.because(why).hint("Run skillgate under WSL2 for this script."));
    }
    runtime::of(approved.script().language).require_installed()?;
    runtime::environment(home, approved.snapshot())
        .map_or(Ok(()), |wanted| wanted.require_ready(wanted.state()).map(drop))
}

/// A run that is fixed in every detail. Dropping it deletes the copies of its inputs.
pub struct PreparedRun {
    approved: ApprovedScript,
    arguments: Arguments,
    inputs: Inputs,
    folder: RunFolder,
    home: Home,
}

/// On whose word a run goes ahead. None of these can come from a tool's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    /// A person said yes to [`PreparedRun::question`], typed the command that starts the run, or named the
    /// script when starting an unattended server.
    Given,
    /// A person was asked and did not say yes.
    Withheld,
    /// A person had to be asked, and there was no way to.
    Unobtainable,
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
        question::compose(&self.approved, self.arguments.parameters(), &self.inputs.named)
    }

    pub fn confirm(self, consent: Consent) -> Result<ConfirmedRun> {
        let id = self.approved.id();
        let refusal = match consent {
            Consent::Withheld => Kind::NotConfirmed
                .because(format!("the user did not confirm {id}, so it did not run"))
                .hint("Call it again only if the user asks for that."),
            Consent::Given => return Ok(ConfirmedRun { run: self, was_asked: true }),
            Consent::NotAsked if !self.needs_confirmation() => return Ok(ConfirmedRun { run: self, was_asked: false }),
            Consent::NotAsked | Consent::Unobtainable => {
                let can_waive = self.needs_confirmation() && self.approved.script().network.is_denied();
                let waive = if can_waive {
                    format!(" Or they can approve it with `skillgate approve {} {} --no-confirm`.", id.skill, id.script)
                } else {
                    String::new()
                };
                Kind::NotConfirmed
                    .because(format!("{id} needs the user's confirmation, but this client cannot ask and no dialog can be shown"))
                    .hint(format!("A person can use a client with elicitation, give the server a desktop (on Linux, DISPLAY and zenity), or use `skillgate run {id}`.{waive}"))
            }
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
