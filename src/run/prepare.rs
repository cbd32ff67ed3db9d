//! The first step: every check that can be made before anyone is asked, and the copies of the inputs.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::inputs::{self, Sources};
use super::prepared::PreparedRun;
use super::run_folder::RunFolder;
use super::runner::Runner;
use super::settings::settings_of;
use super::{network, programs};
use crate::approval::ApprovedScript;
use crate::error::Result;
use crate::mask::Placeholders;
use crate::runtime;
use crate::skill::manifest::{Arguments, Script};
use crate::store::log::{Attribution, RunId, Via};
use crate::store::{Home, Snapshot};

/// An admitted call, whose arguments are not checked yet.
pub struct Call {
    pub id: RunId,
    pub via: Via,
    pub approved: ApprovedScript,
    pub arguments: Map<String, Value>,
}

impl Runner {
    pub fn prepare(&self, call: Call, cancel: &CancellationToken) -> Result<PreparedRun> {
        self.check_and_copy(call, false, cancel)
    }

    /// For a run of a batch, whose patterns were expanded before. Each name now stands for itself.
    pub(super) fn prepare_in_batch(&self, call: Call, cancel: &CancellationToken) -> Result<PreparedRun> {
        self.check_and_copy(call, true, cancel)
    }

    /// Also returns the values of the placeholders. Patterns are expanded if `patterns_of` says whose they are.
    pub(super) fn check_call(
        &self,
        approved: &ApprovedScript,
        arguments: Map<String, Value>,
        patterns_of: Option<Via>,
    ) -> Result<(Arguments, BTreeSet<String>)> {
        let (mut secrets, mut filled_bytes) = (BTreeSet::new(), 0);
        let settings = settings_of(&self.home, approved)?;
        let arguments = approved.script().check_arguments(
            arguments,
            settings,
            &|names, takes, warnings| match patterns_of {
                Some(via) => self.expand(names, takes, via, warnings),
                None => Ok(names),
            },
            &mut |text| {
                let filled = self.placeholders.fill(text, &mut secrets)?;
                filled_bytes += filled.len();
                Placeholders::check_size(filled_bytes).map(|()| filled)
            },
        )?;
        check_ready(&self.home, approved)?;
        self.sandbox()?;
        Ok((arguments, secrets))
    }

    fn check_and_copy(&self, call: Call, is_for_a_batch: bool, cancel: &CancellationToken) -> Result<PreparedRun> {
        let Call { id, via, approved, arguments } = call;
        let patterns_of = (!is_for_a_batch).then_some(via);
        let (arguments, mut secrets) = self.check_call(&approved, arguments, patterns_of)?;
        if approved.script().has_outputs() {
            self.folders.destination().check()?;
        }
        let folder = RunFolder::create(&self.home, id)?;
        let reserve = |bytes| self.input_allowance.take(bytes, self.home.config()?.max_input_bytes());
        let sources = Sources { folders: &self.folders, drafts: &self.drafts, via, is_for_a_batch };
        let (inputs, share) = inputs::copy(&approved, &arguments, &sources, &folder.inputs(), reserve, cancel)?;
        secrets.extend(inputs.named.iter().flat_map(|input| &input.draft).flat_map(|draft| draft.values.clone()));
        let destination = self.folders.output().to_owned();
        Ok(PreparedRun {
            approved,
            arguments,
            secrets,
            inputs,
            folder,
            via,
            attribution: Attribution::default(),
            destination,
            delivered_to: self.folders.for_the_log(),
            batch: None,
            _share_of_disk: share,
        })
    }
}

/// Whether this machine has what the script needs.
pub fn check_ready(home: &Home, approved: &ApprovedScript) -> Result<()> {
    network::check_ready(home, approved)?;
    check_installed(approved.snapshot(), approved.script())?;
    if let Some(environment) = runtime::environment_for(home, approved.snapshot(), approved.script()) {
        environment.require_ready(environment.state())?;
    }
    Ok(())
}

/// Whether the programs and packages are there that no build would supply. This can be told before an approval.
pub fn check_installed(skill: &Snapshot, script: &Script) -> Result<()> {
    programs::folders_of(script)?;
    runtime::require_packages(skill, script)?;
    runtime::of(script.language).require_installed()
}
