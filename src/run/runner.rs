//! What the runs of one caller share: the folders, the sandbox, the waiting interpreters, placeholders and drafts.

use std::sync::Arc;

use parking_lot::Mutex;

use super::drafts::Drafts;
use super::folders::Folders;
use super::inputs::Allowance;
use super::masking::Vocabularies;
use super::names;
use super::slots::Queue;
use super::waiting::InterpreterPool;
use crate::approval::ApprovedScript;
use crate::error::Result;
use crate::mask::{self, Placeholders};
use crate::sandbox::Sandbox;
use crate::skill::manifest::Arguments;
use crate::store::Home;

/// Runs approved scripts. It has no way to approve one.
pub struct Runner {
    pub(super) home: Home,
    pub(super) folders: Folders,
    sandbox: Mutex<Option<Arc<Sandbox>>>,
    pub(super) interpreters: Option<InterpreterPool>,
    pub(super) input_allowance: Allowance,
    pub(super) queue: Queue,
    pub(super) placeholders: Arc<Placeholders>,
    pub(super) drafts: Drafts,
    pub(super) vocabularies: Vocabularies,
}

impl Runner {
    pub fn new(home: &Home, folders: Folders) -> Result<Self> {
        home.config()?;
        Ok(Self {
            home: home.clone(),
            folders,
            sandbox: Mutex::default(),
            interpreters: None,
            input_allowance: Allowance::default(),
            queue: Queue::default(),
            placeholders: Arc::default(),
            drafts: Drafts::default(),
            vocabularies: Vocabularies::default(),
        })
    }

    /// For a process that serves many calls: each script that it runs gets an interpreter to wait for the next.
    #[must_use]
    pub fn with_waiting_interpreters(self) -> Self {
        Self { interpreters: Some(InterpreterPool::new(&self.home)), ..self }
    }

    /// Has an interpreter wait for this script, unless one does.
    pub fn expect_a_call(&self, approved: &ApprovedScript) {
        if let (Some(interpreters), Ok(sandbox)) = (&self.interpreters, self.sandbox()) {
            interpreters.start_for(approved, &sandbox);
        }
    }

    pub fn end_waiting_interpreters(&self) {
        if let Some(interpreters) = &self.interpreters {
            interpreters.close();
        }
    }

    pub fn placeholders(&self) -> &Placeholders {
        &self.placeholders
    }

    /// For a result of which the model may be told nothing. See [`Placeholders::inside`].
    pub fn placeholders_for_one_run(&self) -> Placeholders {
        Placeholders::inside(self.placeholders.clone())
    }

    /// Returns the name by which a call can take the draft.
    pub fn keep_draft(&self, name: &str, text: String) -> Result<String> {
        self.drafts.keep(name, text, &self.placeholders)
    }

    /// Does ahead what the first call would have to do. If the probe fails, that call tries again and says why.
    pub fn warm_up(&self) {
        let _ = self.sandbox();
        Arguments::load_validator();
        names::load_lists();
        mask::load_lists();
    }

    /// Probed at the first use. A failure is not kept, since its cause may pass.
    pub(super) fn sandbox(&self) -> Result<Arc<Sandbox>> {
        let mut probed = self.sandbox.lock();
        match &*probed {
            Some(sandbox) => Ok(sandbox.clone()),
            None => Ok(probed.insert(Arc::new(Sandbox::probe(&self.home.scratch_folder()?)?)).clone()),
        }
    }
}
