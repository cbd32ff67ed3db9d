//! The buttons on a skill's page.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use super::layout::Tone;
use super::request::{Reply, Request};
use super::{Console, decision};
use crate::admin::{Admin, Build, Installed, Restored, export};
use crate::approval::{Approvals, Grant, Review, Status, changed_meanwhile};
use crate::error::{Error, Kind, Result};
use crate::skill::{Digest, ScriptName, SkillName};
use crate::store::{Mode, Snapshot};
use crate::text;

/// The digest of the version that the page showed.
pub fn shown_digest(request: &Request) -> Result<Digest> {
    #[derive(Deserialize)]
    struct Form {
        digest: Digest,
    }
    Ok(request.form::<Form>()?.digest)
}

/// `None` if the page showed a skill that could not be read.
pub fn shown_digest_if_any(request: &Request) -> Result<Option<Digest>> {
    if request.text("digest").is_empty() { Ok(None) } else { shown_digest(request).map(Some) }
}

pub fn require_shown(request: &Request, snapshot: &Snapshot) -> Result<()> {
    if shown_digest(request)? == *snapshot.digest() { Ok(()) } else { Err(changed_meanwhile(snapshot.name())) }
}

pub fn approve(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        #[serde(default, rename = "script")]
        chosen: Vec<ScriptName>,
        #[serde(default)]
        no_confirm: Vec<ScriptName>,
        /// Every script that had a box to tick.
        #[serde(default)]
        listed: Vec<ScriptName>,
    }
    let (name, Form { chosen, no_confirm, listed }) = (request.skill()?, request.form()?);
    let review = console.catalog.review(&console.home.snapshot(&name)?, &chosen)?;
    require_shown(request, review.snapshot())?;
    if request.text("standings") != decision::standings(&console.catalog.entry(&name)?) {
        return Err(already(&format!("what is approved of {name} has changed since this page was shown")));
    }
    if review.snapshot().skill().manifest.scripts.is_empty() {
        let build = console.admin.approve(&review, &Grant { scripts: chosen, no_confirm: false }, None)?;
        request.tell(Tone::Good, format!("Approved the text at {}.", review.snapshot().digest().short()));
        run_in_background(console, build);
        return Ok(Reply::to_skill(&name));
    }
    let approvals = Approvals::of(&console.home, review.snapshot())?;
    let is_withdrawn = |script: &ScriptName| !chosen.contains(script) && approvals.status(script) == Status::Approved;
    let withdrawn: Vec<_> = listed.into_iter().filter(is_withdrawn).collect();
    if chosen.is_empty() && withdrawn.is_empty() {
        return Err(Kind::BadInput.because("no script is ticked").hint("Tick the ones to approve."));
    }
    if !chosen.is_empty() {
        approve_scripts(console, request, &review, &chosen, &no_confirm)?;
    }
    if !withdrawn.is_empty() {
        revoke_scripts(console, request, &name, &withdrawn)?;
    }
    Ok(Reply::to_skill(&name))
}

fn approve_scripts(
    console: &Arc<Console>,
    request: &Request,
    review: &Review,
    chosen: &[ScriptName],
    no_confirm: &[ScriptName],
) -> Result<()> {
    let (unasked, asked) = chosen.iter().cloned().partition(|script| no_confirm.contains(script));
    let mut grants = vec![Grant { scripts: asked, no_confirm: false }, Grant { scripts: unasked, no_confirm: true }];
    grants.retain(|grant| !grant.scripts.is_empty());
    for grant in &grants {
        Admin::check_grant(review, grant)?;
    }
    // Both grants are for one version, and so need the same build.
    let mut build = None;
    for grant in &grants {
        build = Some(console.admin.approve(review, grant, None)?);
    }
    request.tell(Tone::Good, format!("Approved {} at {}.", text::list(chosen), review.snapshot().digest().short()));
    if let Some(build) = build {
        run_in_background(console, build);
    }
    Ok(())
}

/// Waits only a moment, so that the next page shows a quick build as done and a slow one as begun.
pub fn run_in_background(console: &Arc<Console>, build: Build) {
    let (console, (done, ended)) = (console.clone(), std::sync::mpsc::channel::<()>());
    std::thread::spawn(move || {
        let _done = done;
        // The page shows a recorded failure by itself.
        if let Some(error) = build.run(&|_| {}).err().filter(|_| !build.is_recorded_as_failed()) {
            console.build_failures.lock().push(error);
        }
    });
    let _ = ended.recv_timeout(Duration::from_millis(400));
}

pub fn rebuild(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    let name = request.skill()?;
    require_shown(request, &console.home.snapshot(&name)?)?;
    run_in_background(console, console.admin.rebuild(&name)?);
    Ok(Reply::to_skill(&name))
}

/// It takes no digest, since a change to the skill is no reason to let a script go on.
pub fn revoke(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        revoke: ScriptName,
    }
    let (name, script) = (request.skill()?, request.form::<Form>()?.revoke);
    if !console.catalog.entry(&name)?.record.approvals.contains_key(&script) {
        return Err(already(&format!("{script} has no approval any more")));
    }
    revoke_scripts(console, request, &name, &[script])?;
    Ok(Reply::to_skill(&name))
}

/// For a button in a tab that is out of date.
pub fn already(what_is_so: &str) -> Error {
    Kind::Changed.because(format!("{what_is_so}, so nothing was done"))
}

fn revoke_scripts(console: &Console, request: &Request, name: &SkillName, scripts: &[ScriptName]) -> Result<()> {
    let revoked = console.admin.revoke(name, scripts)?;
    request.tell(Tone::Good, format!("Revoked {}. It stops at once, in running servers too.", text::list(revoked)));
    if console.home.policy()?.mode == Mode::TwoParty {
        request.tell(
            Tone::Warn,
            format!("That holds on this computer only. For everyone: `skillgate revoke {name} --key KEY_FILE`"),
        );
    }
    Ok(())
}

pub fn rollback(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        target: Digest,
    }
    let (name, shown) = (request.skill()?, shown_digest_if_any(request)?);
    let restored = console.admin.rollback_shown(&name, shown.as_ref(), request.form::<Form>()?.target)?;
    Ok(report_restored(request, &name, restored))
}

pub fn report_restored(
    request: &Request,
    name: &SkillName,
    Restored { digest, installed, warning }: Restored,
) -> Reply {
    request.tell(Tone::Good, format!("Version {} is back.", digest.short()));
    if let Installed::Replaced { kept_at, .. } = installed {
        request.tell(Tone::Quiet, format!("What it replaced is kept in {}.", kept_at.display()));
    }
    if let Some(warning) = warning {
        request.tell(Tone::Warn, warning);
    }
    Reply::to_skill(name)
}

pub fn set_active(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Form {
        active: bool,
    }
    let (name, Form { active }) = (request.skill()?, request.form()?);
    let entry = console.catalog.entry(&name)?;
    if entry.record.disabled != active {
        return Err(already(&format!("{name} is {} already", if active { "enabled" } else { "disabled" })));
    }
    // Disabling is safe for any version. Enabling lets one run, which must be the one that was shown.
    if active && entry.snapshot.as_ref().map(Snapshot::digest) != shown_digest_if_any(request)?.as_ref() {
        return Err(changed_meanwhile(&name));
    }
    console.admin.set_active(&name, active)?;
    Ok(Reply::to_skill(&name))
}

pub fn export(console: &Arc<Console>, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    struct Query {
        #[serde(default)]
        signed: bool,
    }
    let snapshot = console.home.snapshot(&request.skill()?)?;
    let is_signed = request.form::<Query>()?.signed;
    let signatures = if is_signed { console.admin.signatures_to_export(&snapshot)? } else { Vec::new() };
    let content = Box::new(std::io::Cursor::new(export::zip(&snapshot, &signatures)?));
    Ok(Reply::Download { name: format!("{}.zip", snapshot.name()), content })
}
