//! Which version of a skill can be trusted for a purpose: to compare with, to show to a model, or to restore.
//!
//! Invariant: a version is trusted by the approvals that hold for it today, never because it once had one.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::gate::{Approvals, Status};
use super::signatures::Signatures;
use crate::error::Result;
use crate::skill::{Digest, ScriptName, SkillName};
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
        let is_text_only = version.skill().manifest.scripts.is_empty();
        if (!approved_then.is_empty() || is_text_only && is_approved(home, &version)?)
            && declared.all(|name| was_read(name) && !record.revoked.contains(name))
            && !Signatures::is_contested(home, version.digest())?
        {
            return Ok(Some(version));
        }
    }
    Ok(None)
}

/// Whether one of the version's scripts is approved today or, if it has none, its text.
pub fn is_approved(home: &Home, version: &Snapshot) -> Result<bool> {
    if !version.skill().manifest.scripts.is_empty() {
        return Ok(Approvals::of(home, version)?.has_any());
    }
    if home.policy()?.mode == Mode::TwoParty {
        return Ok(Signatures::of(home, version.digest())?.approval_of_text().is_ok());
    }
    Ok(home.record(version.name())?.last_approved.as_ref() == Some(version.digest()))
}

/// The version whose text a model may read, if there is one.
///
/// A skill that was never approved is served as it is, since a person chose to add it. From its first approval on, only
/// an approved version is. Under two-party approval, that holds from the start.
pub fn version_to_serve(home: &Home, installed: &Snapshot) -> Result<Option<Snapshot>> {
    let record = home.record(installed.name())?;
    let was_added = record.last_added.as_ref() == Some(installed.digest());
    let needs_no_approval = match home.policy()?.mode {
        Mode::TwoParty => false,
        Mode::OnAdd if was_added && installed.skill().manifest.scripts.is_empty() => true,
        Mode::OnAdd | Mode::Local => record.last_approved.is_none(),
    };
    if needs_no_approval || is_approved(home, installed)? {
        return Ok(Some(installed.clone()));
    }
    Ok(first_approved(home, installed.name(), newest_first(&record)))
}

/// The version that `rollback` restores, unless that is the installed one. If no approval holds any more, it is still
/// the one approved last, so that an edit can be undone.
pub fn version_to_restore(
    home: &Home,
    name: &SkillName,
    record: &Record,
    installed: Option<&Digest>,
) -> Option<Digest> {
    let approved_at = |digest: &Digest| {
        record.approvals.values().filter(|approval| approval.digest == *digest).map(|approval| approval.at).max()
    };
    let mut others = newest_first(record);
    others.retain(|digest| Some(*digest) != installed);
    if record.last_approved.as_ref() == installed
        && let Some(own) = installed.and_then(approved_at)
    {
        // Only ever back, so that a second rollback does not bring in the update that the first one took out.
        others.retain(|digest| approved_at(digest) < Some(own));
    }
    let approved = first_approved(home, name, others).map(|version| version.digest().clone());
    approved.or_else(|| record.last_approved.clone().filter(|digest| Some(digest) != installed))
}

fn first_approved(home: &Home, name: &SkillName, digests: IndexSet<&Digest>) -> Option<Snapshot> {
    let mut kept = digests.into_iter().filter_map(|digest| home.kept_snapshot(name, digest));
    kept.find(|version| is_approved(home, version).unwrap_or(false))
}

/// Every version that the record has an approval for.
pub fn newest_first(record: &Record) -> IndexSet<&Digest> {
    let mut approvals: Vec<_> = record.approvals.values().collect();
    approvals.sort_by_key(|approval| std::cmp::Reverse(approval.at));
    record.last_approved.iter().chain(approvals.iter().map(|approval| &approval.digest)).collect()
}
