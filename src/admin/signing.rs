//! Signs statements with `ssh-keygen`, which knows passphrases, agents and hardware keys, and files them.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use jiff::Timestamp;

use super::Admin;
use crate::approval::{Act, Grant, NAMESPACE, Review, Reviewers, Signatures, Signed, Statement, WAS_LISTED, trusted};
use crate::error::{Kind, Result};
use crate::skill::{Digest, ScriptName, SkillName};
use crate::store::log::{self, Action, Entry};
use crate::store::{Durability, Editor, Mode, Snapshot, names_in, write_whole};
use crate::{process, text};

impl Admin {
    /// The author's signature on the version that the review showed.
    pub fn sign(&self, review: &Review, key: &Path) -> Result<Signed> {
        let snapshot = review.snapshot();
        let scripts = Self::check_grant(review, &Grant { scripts: Vec::new(), no_confirm: false })?;
        let signed = sign(&statement(Act::Author, snapshot.name(), snapshot.digest(), scripts), key)?;
        self.file(&Editor::open(&self.home)?, &signed)?;
        let entry = Entry::about(Action::Sign, snapshot.name(), Some(snapshot.digest()));
        log::append(&self.home, &Entry { note: Some(signed.fingerprint()), ..entry })?;
        Ok(signed)
    }

    /// Refuses before a review what no reviewer's signature could mend.
    pub fn require_author(&self, snapshot: &Snapshot) -> Result<Signatures> {
        let signatures = Signatures::of(&self.home, snapshot.digest())?;
        if signatures.by_act(Act::Author).next().is_some() {
            return Ok(signatures);
        }
        Err(Kind::NotApproved
            .because(format!("this version of {} has no author's signature", snapshot.name()))
            .hint(format!("Its author must first run `skillgate sign {} --key FILE`.", snapshot.name()))
            .on_a_page("Its author must sign it first."))
    }

    pub(super) fn sign_approval(
        &self,
        snapshot: &Snapshot,
        scripts: &[ScriptName],
        no_confirm: bool,
        key: &Path,
    ) -> Result<Signed> {
        let signatures = self.require_author(snapshot)?;
        let lifts = signatures.by_act(Act::Revoke).map(Signed::id).collect();
        let unsigned = statement(Act::Approve, snapshot.name(), snapshot.digest(), scripts.to_vec());
        let signed = sign(&Statement { no_confirm, lifts, ..unsigned }, key)?;
        if signatures.is_by_an_author(&signed) {
            return Err(Kind::Refused.because("that key is the author's own").hint("A second person must approve it."));
        }
        self.require_listed(&signatures, signed)
    }

    /// The signatures of the installed version, and of every other that this home knows of the same skill.
    fn all_versions(&self, name: &SkillName) -> Result<Vec<(Digest, Signatures)>> {
        let record = self.home.record(name)?;
        let installed = self.home.snapshot(name).ok().map(|snapshot| snapshot.digest().clone());
        let own: Vec<_> = [installed, record.last_added, record.last_approved].into_iter().flatten().collect();
        let digests =
            names_in(&self.home.signatures_folder())?.into_iter().filter_map(|name| name.parse::<Digest>().ok());
        let mut all = digests
            .map(|digest| Ok((digest.clone(), Signatures::of(&self.home, &digest)?)))
            .collect::<Result<Vec<_>>>()?;
        // Its signers may know it by another name.
        let names_in = |signatures: &Signatures| {
            signatures.all().iter().map(|one| one.statement().skill.clone()).collect::<Vec<_>>()
        };
        let names: Vec<_> = all
            .iter()
            .filter(|(digest, _)| own.contains(digest))
            .flat_map(|(_, signed)| names_in(signed))
            .chain([name.clone()])
            .collect();
        all.retain(|(digest, signed)| own.contains(digest) || names_in(signed).iter().any(|name| names.contains(name)));
        Ok(all)
    }

    /// Signs a revocation for each version in which one of the scripts has an approval. Returns their digests.
    pub fn sign_revocation(&self, name: &SkillName, scripts: &[ScriptName], key: &Path) -> Result<Vec<Digest>> {
        let mut revoked = Vec::new();
        for (digest, signatures) in self.all_versions(name)? {
            let mut approved = signatures.ever_approved();
            approved.retain(|script| scripts.is_empty() || scripts.contains(script));
            if !approved.is_empty() || scripts.is_empty() && signatures.by_act(Act::Approve).next().is_some() {
                let signed =
                    self.require_listed(&signatures, sign(&statement(Act::Revoke, name, &digest, approved), key)?)?;
                self.file(&Editor::open(&self.home)?, &signed)?;
                let (scripts, note) =
                    (signed.statement().scripts.clone(), format!("signed by {}", signed.fingerprint()));
                let entry = Entry::about(Action::Revoke, name, Some(&digest));
                log::append(&self.home, &Entry { scripts, note: Some(note), ..entry })?;
                revoked.push(digest);
            }
        }
        if revoked.is_empty() {
            return Err(Kind::Refused
                .because(format!("this home knows no signed approval of {name} to revoke"))
                .hint("Add it from where its signatures are, then revoke it."));
        }
        Ok(revoked)
    }

    /// What a reviewer must read before signing: everything, except what a listed reviewer has vouched for.
    pub fn review_to_sign(&self, name: &SkillName) -> Result<Review> {
        let snapshot = self.home.snapshot(name)?;
        let is_vouched = |base: &Snapshot| {
            let manifest = &base.skill().manifest;
            Signatures::of(&self.home, base.digest()).is_ok_and(|signatures| {
                (!manifest.scripts.is_empty() || signatures.approval_of_text().is_ok())
                    && manifest.scripts.iter().all(|script| signatures.approval(&script.name).is_ok())
            })
        };
        let record = self.home.record(name)?;
        let older = trusted::newest_first(&record).into_iter().filter(|digest| *digest != snapshot.digest());
        let base = older.filter_map(|digest| self.home.kept_snapshot(name, digest)).find(is_vouched);
        Ok(Review::between(base, &snapshot))
    }

    fn require_listed(&self, signatures: &Signatures, signed: Signed) -> Result<Signed> {
        let policy = self.home.policy()?;
        match policy.reviewers.filter(|_| policy.mode == Mode::TwoParty && !signatures.is_listed(&signed)) {
            None => Ok(signed),
            Some(list) => Err(Kind::Refused
                .because(format!("the key {} is not among the reviewers", signed.fingerprint()))
                .hint(format!("Use a key that {} lists.", list.display()))),
        }
    }

    /// The statement is written last, so a kill leaves none without its signature.
    pub(super) fn file(&self, _: &Editor, signed: &Signed) -> Result<()> {
        let digest = &signed.statement().digest;
        let folder = self.home.signatures_folder().join(digest.as_str());
        let is_listed = || Reviewers::of(&self.home).is_ok_and(|reviewers| reviewers.lists(signed.key()));
        if signed.statement().act == Act::Revoke && is_listed() {
            write_whole(&folder.join(signed.file_name()).with_added_extension(WAS_LISTED), b"", Durability::Flushed)?;
        }
        for (name, bytes) in signed.files() {
            if !std::fs::read(folder.join(&name)).is_ok_and(|there| there == bytes) {
                write_whole(&folder.join(name), bytes, Durability::Flushed)?;
            }
        }
        Ok(())
    }

    /// What travels with this version: all that is signed about it, and the revocations of the skill's others.
    pub fn signatures_to_export(&self, snapshot: &Snapshot) -> Result<Vec<Signed>> {
        let mut all = Vec::new();
        for (digest, signatures) in self.all_versions(snapshot.name())? {
            if let Some(problem) = signatures.damage() {
                let name = snapshot.name();
                return Err(Kind::Refused.because(format!("{name} {problem}")).hint(problem.next_step(name) + "."));
            }
            let travels = |one: &&Signed| digest == *snapshot.digest() || one.statement().act == Act::Revoke;
            all.extend(signatures.all().iter().filter(travels).cloned());
        }
        if all.is_empty() {
            self.require_author(snapshot)?;
        }
        Ok(all)
    }
}

fn statement(act: Act, skill: &SkillName, digest: &Digest, scripts: Vec<ScriptName>) -> Statement {
    let (skill, digest) = (skill.clone(), digest.clone());
    Statement { act, skill, digest, scripts, no_confirm: false, lifts: Vec::new(), at: Timestamp::now() }
}

fn sign(statement: &Statement, key: &Path) -> Result<Signed> {
    let text = statement.text();
    let mut command = process::command("ssh-keygen");
    command.envs(process::variables(|_| true)).args(["-Y", "sign", "-q", "-n", NAMESPACE, "-f"]).arg(key);
    let mut signer = command.stdin(Stdio::piped()).spawn().map_err(|error| {
        Kind::Refused.because(format!("ssh-keygen could not be started: {error}")).hint("Install OpenSSH 8.1 or later.")
    })?;
    // If it has quit already, its own words say why.
    let _ = signer.stdin.take().map(|mut stdin| stdin.write_all(text.as_bytes()));
    let done = signer.wait_with_output()?;
    Signed::verify(text.as_bytes(), &done.stdout).ok_or_else(|| {
        let said = text::cut(&text::folded(&String::from_utf8_lossy(&done.stderr)), 300);
        Kind::Refused
            .because(format!("{} gave no usable signature (ssh-keygen: {said})", key.display()))
            .hint("Name a private key, or the .pub file of one in your agent. Certificates are not supported.")
    })
}
