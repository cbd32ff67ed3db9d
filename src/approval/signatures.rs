//! Decides from signatures whether a script is approved.
//!
//! Invariant: they are read and verified anew for each decision. They are filed by digest and never deleted, so no
//! other name, older commit or `remove` gets around a revocation that this home has seen.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use super::reviewers::Reviewers;
use super::statement::{Act, Signed, Statement};
use crate::error::Result;
use crate::skill::{Digest, ScriptName, SkillName};
use crate::store::{Approval, Home, names_in};

/// Beside a revocation whose key was listed when it arrived. It then outlasts that reviewer's place on the list.
pub const WAS_LISTED: &str = "listed";

/// Why the signatures do not approve a script. It reads as words that follow the script's name.
#[derive(Clone, Debug)]
pub enum SignatureProblem {
    Damaged { folder: PathBuf },
    NoAuthor,
    NoReviewer,
    OwnAuthor,
    Unlisted,
    Revoked { by: String },
}

impl SignatureProblem {
    pub fn next_step(&self, skill: &SkillName) -> String {
        let approve = format!("`skillgate approve {skill} --key FILE`");
        match self {
            Self::Damaged { .. } => "Adding it again from its source mends that".to_owned(),
            Self::NoAuthor => {
                format!(
                    "It needs `skillgate sign {skill} --key FILE` from its author and {approve} from a listed reviewer"
                )
            }
            Self::NoReviewer | Self::OwnAuthor | Self::Unlisted => format!("It needs {approve} from a listed reviewer"),
            Self::Revoked { .. } => format!("Only a listed reviewer's {approve} lifts that"),
        }
    }
}

impl fmt::Display for SignatureProblem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged { folder } => {
                write!(formatter, "has a signature in {} that does not match its statement", folder.display())
            }
            Self::NoAuthor => formatter.write_str("has no author's signature for this version"),
            Self::NoReviewer => formatter.write_str("has no reviewer's signature for this version"),
            Self::OwnAuthor => formatter.write_str("was approved only by its own author"),
            Self::Unlisted => formatter.write_str("was approved by a key that is not among the reviewers"),
            Self::Revoked { by } => write!(formatter, "was revoked by {by}"),
        }
    }
}

/// All that is signed about one version.
pub struct Signatures {
    folder: PathBuf,
    signed: Vec<Signed>,
    has_invalid: bool,
    reviewers: Reviewers,
}

impl Signatures {
    pub fn of(home: &Home, digest: &Digest) -> Result<Self> {
        Self::read(home, digest, Reviewers::of(home)?)
    }

    /// Whether any key has revoked this version, and no approval has lifted that. It needs no list of reviewers.
    pub fn is_contested(home: &Home, digest: &Digest) -> Result<bool> {
        Ok(Self::read(home, digest, Reviewers::default())?.unlifted_revocations().next().is_some())
    }

    fn read(home: &Home, digest: &Digest, reviewers: Reviewers) -> Result<Self> {
        let folder = home.signatures_folder().join(digest.as_str());
        let (mut signed, mut has_invalid) = (Vec::new(), false);
        for file in names_in(&folder)?.iter().map(|name| folder.join(name)) {
            if file.extension().is_some_and(|extension| extension == "json") {
                let signature = fs_err::read(file.with_added_extension("sig")).unwrap_or_default();
                match Signed::verify(&fs_err::read(&file)?, &signature).filter(|one| one.statement().digest == *digest)
                {
                    Some(one) => signed.push(one),
                    // It may have been a revocation, which damage must not lift.
                    None => has_invalid = true,
                }
            }
        }
        Ok(Self { folder, signed, has_invalid, reviewers })
    }

    pub fn all(&self) -> &[Signed] {
        &self.signed
    }

    pub fn is_listed(&self, signed: &Signed) -> bool {
        self.reviewers.lists(signed.key())
    }

    fn signer(&self, signed: &Signed) -> String {
        self.reviewers.name_of(signed.key()).map_or_else(|| signed.fingerprint(), crate::text::line)
    }

    /// One line for each signature, oldest first.
    pub fn history(&self) -> Vec<String> {
        let mut signed: Vec<_> = self.signed.iter().collect();
        signed.sort_by_key(|one| one.statement().at);
        let line = |one: &&Signed| {
            let Statement { act, scripts, no_confirm, at, .. } = one.statement();
            let verb = match act {
                Act::Author => "wrote",
                Act::Approve if *no_confirm => "approved, without confirmation,",
                Act::Approve => "approved",
                Act::Revoke => "revoked",
            };
            let standing = if *act == Act::Author || self.is_listed(one) { "" } else { " (not a listed reviewer)" };
            let what = if scripts.is_empty() { "its text".to_owned() } else { crate::text::list(scripts) };
            format!("{}: {}{standing} {verb} {what}", at.strftime("%Y-%m-%d"), self.signer(one))
        };
        signed.iter().map(line).collect()
    }

    pub fn by_act(&self, act: Act) -> impl Iterator<Item = &Signed> {
        self.signed.iter().filter(move |signed| signed.statement().act == act)
    }

    pub fn is_by_an_author(&self, signed: &Signed) -> bool {
        self.by_act(Act::Author).any(|author| self.reviewers.are_one_person(author.key(), signed.key()))
    }

    pub fn damage(&self) -> Option<SignatureProblem> {
        self.has_invalid.then(|| SignatureProblem::Damaged { folder: self.folder.clone() })
    }

    /// The scripts that any key has approved, listed or not.
    pub fn ever_approved(&self) -> Vec<ScriptName> {
        let scripts: BTreeSet<_> = self.by_act(Act::Approve).flat_map(|one| &one.statement().scripts).collect();
        scripts.into_iter().cloned().collect()
    }

    /// The scripts with a revocation, by any key, that no approval has lifted.
    pub fn contested(&self) -> BTreeSet<&ScriptName> {
        self.unlifted_revocations().flat_map(|one| &one.statement().scripts).collect()
    }

    fn unlifted_revocations(&self) -> impl Iterator<Item = &Signed> {
        let is_lifted =
            |one: &Signed| self.by_act(Act::Approve).any(|approval| approval.statement().lifts.contains(&one.id()));
        self.by_act(Act::Revoke).filter(move |one| !is_lifted(one))
    }

    /// The newest approval of this script that counts.
    pub fn approval(&self, script: &ScriptName) -> Result<Approval, SignatureProblem> {
        self.approval_where(|statement| statement.scripts.contains(script))
    }

    /// The same for a skill that is instructions only, whose statements name no script.
    pub fn approval_of_text(&self) -> Result<Approval, SignatureProblem> {
        self.approval_where(|statement| statement.scripts.is_empty())
    }

    fn approval_where(&self, is_relevant: impl Fn(&Statement) -> bool) -> Result<Approval, SignatureProblem> {
        let about = |act| self.by_act(act).filter(|signed| is_relevant(signed.statement()));
        let was_listed =
            |signed: &Signed| self.folder.join(signed.file_name()).with_added_extension(WAS_LISTED).exists();
        let revocations: Vec<_> = about(Act::Revoke).filter(|one| self.is_listed(one) || was_listed(one)).collect();
        let unlifted =
            |approval: &Signed| revocations.iter().find(|one| !approval.statement().lifts.contains(&one.id()));
        self.damage().map_or(Ok(()), Err)?;
        if about(Act::Author).next().is_none() {
            return Err(SignatureProblem::NoAuthor);
        }
        let mut approvals: Vec<_> = about(Act::Approve).collect();
        approvals.sort_by_key(|signed| std::cmp::Reverse(signed.statement().at));
        let judge = |signed: &&Signed| match unlifted(signed) {
            _ if self.is_by_an_author(signed) => Err(SignatureProblem::OwnAuthor),
            _ if !self.is_listed(signed) => Err(SignatureProblem::Unlisted),
            Some(revocation) => Err(SignatureProblem::Revoked { by: self.signer(revocation) }),
            None => {
                let statement = signed.statement();
                let (digest, by) = (statement.digest.clone(), self.signer(signed));
                Ok(Approval { digest, no_confirm: statement.no_confirm, by, at: statement.at, is_by_policy: true })
            }
        };
        let mut verdicts = approvals.iter().map(judge);
        let newest = verdicts.next().unwrap_or(Err(SignatureProblem::NoReviewer));
        newest.or_else(|why| verdicts.flatten().next().ok_or(why))
    }
}
