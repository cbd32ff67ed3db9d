//! The credentials of one run, by the host that gets them.
//!
//! Invariant: they stay in the server's memory. Nothing here can be serialised, and `Debug` shows only the hosts.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::certificates::{self, Tls};
use super::echoes::Echoes;
use super::reply::Failure;
use super::substitution::Binding;

#[derive(Clone, Default)]
pub struct Credentials(BTreeMap<String, Arc<BoundHost>>);

/// A host that gets at least one credential.
pub struct BoundHost {
    pub bindings: Vec<Binding>,
    pub tls: Tls,
    /// Built once and from the values alone, since building it takes much memory.
    pub echoes: Echoes,
}

impl Credentials {
    /// `own_roots` is PEM that is trusted besides the system's roots. Also returns the PEM that the script must trust.
    pub fn new(bindings: Vec<Binding>, own_roots: &[u8]) -> Result<(Self, String), Failure> {
        let mut by_host: BTreeMap<String, Vec<Binding>> = BTreeMap::new();
        for binding in bindings {
            by_host.entry(binding.credential.host.to_string()).or_default().push(binding);
        }
        let (tls, bundle) = certificates::set_up(by_host.keys().cloned().collect(), own_roots)?;
        let mut bound = BTreeMap::new();
        for (host, bindings) in by_host {
            let echoes = Echoes::new(&bindings.iter().map(Binding::swap).collect::<Vec<_>>())?;
            bound.insert(host, Arc::new(BoundHost { bindings, tls: tls.clone(), echoes }));
        }
        Ok((Self(bound), bundle))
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
