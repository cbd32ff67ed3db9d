//! What a person signs, in the signature format of OpenSSH.
//!
//! Invariant: a [`Signed`] exists only if its signature is valid for exactly its bytes.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, PublicKey, SshSig};

use crate::skill::{Digest, ScriptName, SkillName};

/// Keeps a signature made for another purpose, such as a commit, from counting here.
pub const NAMESPACE: &str = "skillgate";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    Author,
    Approve,
    Revoke,
}
serde_plain::derive_display_from_serialize!(Act);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statement {
    pub act: Act,
    /// Only for people to read. The digest decides, whatever a home calls the skill.
    pub skill: SkillName,
    pub digest: Digest,
    pub scripts: Vec<ScriptName>,
    pub no_confirm: bool,
    /// The revocations that this approval knows of and lifts. Clocks decide nothing about them.
    pub lifts: Vec<Digest>,
    pub at: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Signed {
    statement: Statement,
    key: KeyData,
    text: Vec<u8>,
    signature: Vec<u8>,
}

impl Statement {
    pub fn text(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }
}

impl Signed {
    pub fn verify(text: &[u8], signature: &[u8]) -> Option<Self> {
        let parsed = SshSig::from_pem(signature).ok()?;
        let key = parsed.public_key().clone();
        PublicKey::from(key.clone()).verify(NAMESPACE, text, &parsed).ok()?;
        Some(Self {
            statement: serde_json::from_slice(text).ok()?,
            key,
            text: text.into(),
            signature: signature.into(),
        })
    }

    pub fn statement(&self) -> &Statement {
        &self.statement
    }

    pub fn key(&self) -> &KeyData {
        &self.key
    }

    pub fn fingerprint(&self) -> String {
        self.key.fingerprint(HashAlg::Sha256).to_string()
    }

    pub fn id(&self) -> Digest {
        Digest::of_parts([&self.text[..], self.fingerprint().as_bytes()])
    }

    pub fn file_name(&self) -> String {
        format!("{}-{}.json", self.statement.act, &self.id().as_str()[..32])
    }

    /// The signature and then the statement, by their file names, as `ssh-keygen -Y verify` takes them.
    pub fn files(&self) -> [(String, &[u8]); 2] {
        [(self.file_name() + ".sig", &self.signature), (self.file_name(), &self.text)]
    }
}
