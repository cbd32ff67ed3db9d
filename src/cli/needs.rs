//! Tells a person what a skill's scripts still need from them, so that no call is the first to say so.

use super::terminal;
use crate::catalog::{Catalog, CredentialEntry};
use crate::run::check_installed;
use crate::store::{Home, Snapshot};

pub fn warn(home: &Home, skill: &Snapshot) {
    let (name, scripts) = (skill.name(), &skill.skill().manifest.scripts);
    let mut needs: Vec<_> = scripts
        .iter()
        .filter_map(|script| check_installed(skill, script).err())
        .map(|error| error.to_string())
        .collect();
    if scripts.iter().any(|script| !script.credentials.is_empty()) {
        match Catalog::new(home).credentials(name) {
            Ok(credentials) => needs.extend(credentials.iter().filter_map(CredentialEntry::next_step)),
            Err(damage) => needs.push(damage.to_string()),
        }
    }
    needs.dedup();
    for need in needs {
        terminal::warn(&format!("{name}: {need}"));
    }
}
