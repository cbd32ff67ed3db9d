//! Which version of a skill can be trusted for a purpose: to compare with, or to show to a model.
//!
//! Invariant: a version is trusted by the approvals that hold for it today, never because it once had one.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::gate::{Approvals, Status};
use super::signatures::Signatures;
use crate::error::Result;
use crate::skill::{Digest, ScriptName};
use crate::store::{Approval, Home, Mode, Record, Snapshot};

/// The version that a person need not read again to approve `scripts` in `installed`. An approval that the policy
/// `on-add` gave does not count, since nobody read anything for it.
pub fn base_for_approving(home: &Home, installed: &Snapshot, scripts: &[ScriptName]) -> Result<Option<Snapshot>> {
    let is_on_add = home.policy()?.mode == Mode::OnAdd;
    base(home, installed, scripts, |approval| !(is_on_add && approval.is_by_policy))
}

/// The version that `installed` is an update of, for the scripts that have any approval.
pub fn base_for_comparing(home: &Home, installed: &Snapshot) -> Result<Option<Snapshot>> {
    let scripts: Vec<_> = Approvals::of(home, installed)?.record().approvals.keys().cloned().collect();
    base(home, installed, &scripts, |_| true)
}

/// The oldest version in which each of `scripts` that it declares is approved, and nothing is revoked.
fn base(
    home: &Home,
    installed: &Snapshot,
    scripts: &[ScriptName],
    counts: impl Fn(&Approval) -> bool,
) -> Result<Option<Snapshot>> {
    let approved_in = |version: &Snapshot| -> Result<BTreeSet<ScriptName>> {
        let approvals = Approvals::of(home, version)?;
        let all = approvals.record().approvals.iter();
        let holding = all.filter(|(name, approval)| approvals.status(name) == Status::Approved && counts(approval));
        Ok(holding.map(|(name, _)| name.clone()).collect())
    };
    let record = home.record(installed.name())?;
    let approved_now = approved_in(installed)?;
    let mut chosen: Vec<_> = record.approvals.iter().filter(|(name, _)| scripts.contains(name)).collect();
    chosen.sort_by_key(|(_, approval)| approval.at);
    let mut older: IndexSet<_> = chosen.iter().map(|(_, approval)| &approval.digest).collect();
    older.extend(&record.last_approved);
    older.shift_remove(installed.digest());
    let older = older.into_iter().filter_map(|digest| home.kept_snapshot(installed.name(), digest));
    // With all of them approved in the installed version, no older one is of interest.
    let has_open_scripts = scripts.is_empty() || scripts.iter().any(|name| !approved_now.contains(name));
    for version in older.filter(|_| has_open_scripts).chain([installed.clone()]) {
        let approved_then = approved_in(&version)?;
        let mut declared = version.skill().manifest.scripts.iter().map(|script| &script.name);
        let was_read =
            |name: &ScriptName| !scripts.contains(name) || approved_then.contains(name) || approved_now.contains(name);
        if !approved_then.is_empty()
            && declared.all(|name| was_read(name) && !record.revoked.contains(name))
            && Signatures::of(home, version.digest())?.contested().is_empty()
        {
            return Ok(Some(version));
        }
    }
    Ok(None)
}

/// The version whose text a model may read, if there is one.
///
/// A skill that was never approved is served as it is, since a person chose to add it. Once it has been approved, an
/// update's text waits for its own approval. Under two-party approval, only signed text is served.
pub fn version_to_serve(home: &Home, installed: &Snapshot) -> Result<Option<Snapshot>> {
    let (record, mode) = (home.record(installed.name())?, home.policy()?.mode);
    let is_approved = |version: &Snapshot| -> Result<bool> {
        if mode == Mode::TwoParty {
            return Ok(Signatures::of(home, version.digest())?.approve_any_of(&version.skill().manifest));
        }
        let is_text_only = version.skill().manifest.scripts.is_empty();
        let is_last_approved = record.last_approved.as_ref() == Some(version.digest());
        Ok(is_text_only && is_last_approved || Approvals::of(home, version)?.has_any())
    };
    let is_installed = |digest: &Digest| digest == installed.digest();
    let needs_no_approval = match mode {
        Mode::TwoParty => false,
        Mode::OnAdd if record.last_added.as_ref().is_some_and(is_installed) => true,
        Mode::OnAdd | Mode::Local => record.last_approved.as_ref().is_none_or(is_installed),
    };
    if needs_no_approval || is_approved(installed)? {
        return Ok(Some(installed.clone()));
    }
    for digest in newest_first(&record) {
        if let Some(version) = home.kept_snapshot(installed.name(), digest)
            && is_approved(&version)?
        {
            return Ok(Some(version));
        }
    }
    Ok(None)
}

/// The version that `rollback` restores: the newest approved one besides the installed.
pub fn version_to_restore<'a>(record: &'a Record, installed: Option<&Digest>) -> Option<&'a Digest> {
    newest_first(record).into_iter().find(|digest| Some(*digest) != installed)
}

/// Every version that the record has an approval for.
pub fn newest_first(record: &Record) -> IndexSet<&Digest> {
    let mut approvals: Vec<_> = record.approvals.values().collect();
    approvals.sort_by_key(|approval| std::cmp::Reverse(approval.at));
    record.last_approved.iter().chain(approvals.iter().map(|approval| &approval.digest)).collect()
}
