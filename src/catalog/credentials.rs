//! Which credentials a skill asks for, and which of them a person has given. No value leaves this module.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Catalog;
use crate::error::Result;
use crate::skill::SkillName;
use crate::skill::manifest::{Credential, Host, Script, VariableName};
use crate::text;

/// An element of `credential --json`.
#[derive(Serialize)]
pub struct CredentialEntry {
    pub skill: SkillName,
    pub env: VariableName,
    /// One for each script at most, since scripts may name one variable with different hosts.
    pub hosts: BTreeSet<Host>,
    pub status: CredentialStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CredentialStatus {
    Given,
    Missing,
    /// It was given, but the installed version names a host that the person was not shown.
    HostChanged,
    /// It was given, and the installed version does not ask for it.
    Unused,
}
serde_plain::derive_display_from_serialize!(CredentialStatus);

impl CredentialEntry {
    /// What a person should do about it, if anything.
    pub fn next_step(&self) -> Option<String> {
        let (env, hosts) = (&self.env, text::list(&self.hosts));
        let command = format!("skillgate credential {} {env}", self.skill);
        match self.status {
            CredentialStatus::Given => None,
            CredentialStatus::Missing => Some(format!("{env} for {hosts} is not given yet. Run `{command}`.")),
            CredentialStatus::HostChanged => {
                Some(format!("this version sends {env} to {hosts}, which is new. If that is right, run `{command}`."))
            }
            CredentialStatus::Unused => Some(format!("no script asks for {env}. `{command} --remove` deletes it.")),
        }
    }
}

impl Catalog {
    /// None if the saved ones cannot be read, which the script's offer reports.
    pub(super) fn missing_credentials(&self, skill: &SkillName, script: &Script) -> Vec<VariableName> {
        if script.credentials.is_empty() {
            return Vec::new();
        }
        let Ok(saved) = self.home.saved_credentials(skill) else { return Vec::new() };
        let is_given =
            |wanted: &Credential| saved.get(&wanted.env).is_some_and(|one| one.hosts().contains(&wanted.host));
        script.credentials.iter().filter(|wanted| !is_given(wanted)).map(|wanted| wanted.env.clone()).collect()
    }

    /// Those that the installed version asks for, approved or not, and then those that are only saved.
    pub fn credentials(&self, skill: &SkillName) -> Result<Vec<CredentialEntry>> {
        let installed = self.home.snapshot(skill)?;
        let mut wanted: BTreeMap<VariableName, BTreeSet<Host>> = BTreeMap::new();
        for credential in installed.skill().manifest.scripts.iter().flat_map(|script| &script.credentials) {
            wanted.entry(credential.env.clone()).or_default().insert(credential.host.clone());
        }
        let mut saved = self.home.saved_credentials(skill)?;
        let mut entries = Vec::new();
        for (env, hosts) in wanted {
            let status = match saved.remove(&env) {
                Some(given) if given.hosts().is_superset(&hosts) => CredentialStatus::Given,
                Some(_) => CredentialStatus::HostChanged,
                None => CredentialStatus::Missing,
            };
            entries.push(CredentialEntry { skill: skill.clone(), env, hosts, status });
        }
        for (env, given) in saved {
            let hosts = given.hosts().clone();
            entries.push(CredentialEntry { skill: skill.clone(), env, hosts, status: CredentialStatus::Unused });
        }
        Ok(entries)
    }
}
