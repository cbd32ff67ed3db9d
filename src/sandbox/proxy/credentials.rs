//! The credentials of one run, by the host that gets them.
//!
//! Invariant: they stay in the server's memory. Nothing here can be serialised, and `Debug` shows only the hosts.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::certificates::{self, Tls};
use super::echoes::{Echoes, Swap};
use super::reply::Failure;
use super::substitution::Binding;

#[derive(Clone, Default)]
pub struct Credentials(BTreeMap<String, Arc<BoundHost>>);

/// A host that gets at least one credential.
pub struct BoundHost {
    pub bindings: Vec<Binding>,
    pub tls: Tls,
    /// The last search that was built, and the logins that it was built for. A script seldom changes its login.
    last_search: Mutex<Option<(Vec<Swap>, Arc<Echoes>)>>,
}

impl Credentials {
    /// `own_roots` is PEM that is trusted besides the system's roots. Also returns the PEM that the script must trust.
    pub fn new(bindings: Vec<Binding>, own_roots: &[u8]) -> Result<(Self, String), Failure> {
        let mut by_host: BTreeMap<String, Vec<Binding>> = BTreeMap::new();
        for binding in bindings {
            by_host.entry(binding.credential.host.to_string()).or_default().push(binding);
        }
        let (tls, bundle) = certificates::set_up(by_host.keys().cloned().collect(), own_roots)?;
        let bind = |bindings| Arc::new(BoundHost { bindings, tls: tls.clone(), last_search: Mutex::default() });
        Ok((Self(by_host.into_iter().map(|(host, bindings)| (host, bind(bindings))).collect()), bundle))
    }

    pub(super) fn for_host(&self, host: &str) -> Option<Arc<BoundHost>> {
        self.0.get(host).cloned()
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}

impl BoundHost {
    /// What to look for in the answer to a request that carried these Basic logins.
    pub fn echoes(&self, logins: Vec<Swap>) -> Result<Arc<Echoes>, Failure> {
        let mut last = self.last_search.lock();
        if let Some((_, echoes)) = last.as_ref().filter(|(built_for, _)| *built_for == logins) {
            return Ok(echoes.clone());
        }
        let values: Vec<_> = self.bindings.iter().map(Binding::swap).collect();
        let echoes = Arc::new(Echoes::new(&values, &logins)?);
        *last = Some((logins, echoes.clone()));
        Ok(echoes)
    }
}
